"""Reading on in the transcript of Claude Code or Codex: what was said, the model, and the tokens."""

import json
import re
import stat
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path
from typing import Any, Literal, NamedTuple

# How much one hook reads. It has a few seconds.
MAX_BYTES = 16 << 20
# How a text begins that a client has put into the user's mouth.
_INJECTED = r"\s*<[a-z_-]+[ >]|# AGENTS\.md|\[Request interrupted"

Kind = Literal["prompt", "reply", "tool_input", "tool_output"]
GapReason = Literal["unreadable", "cut_short", "too_large", "unknown_shape", "store_full"]


class Said(NamedTuple):
    """`key` is the id of its turn, or of its call of a tool. `time` and `folder` are its row's, if known."""

    kind: Kind
    text: str
    key: str = ""
    time: float = 0
    folder: str = ""


class TokenCount(NamedTuple):
    """`input_tokens` are without the cached ones, which are those read and those written."""

    input_tokens: int
    output_tokens: int
    cached_tokens: int
    cache_read_tokens: int | None = None
    cache_write_tokens: int | None = None


@dataclass
class Reading:
    """`offset` is where the next one begins. `tokens` is by the model's answer, which can take
    several rows, and `models` has who gave it. `costs` are running totals, by the start of the session, which
    a resumed or forked one keeps, and by model.
    """

    offset: int
    folder: str
    said: list[Said] = field(default_factory=list)
    tokens: dict[str, TokenCount] = field(default_factory=dict)
    models: dict[str, str] = field(default_factory=dict)
    costs: dict[str, float] = field(default_factory=dict)
    model: str = ""
    turn: str = ""
    time: float = 0
    gaps: set[GapReason] = field(default_factory=set)

    def note(self, kind: Kind, text: str, key: object = None) -> None:
        if kind != "prompt" or not re.match(_INJECTED, text):
            self.said.append(Said(kind, text, str(key or self.turn), self.time, self.folder))

    def note_tokens(self, key: str, count: TokenCount) -> None:
        self.tokens[key], self.models[key] = count, self.model

    def note_call(self, tool: object, given: object, key: object) -> None:
        arguments = given if isinstance(given, str) else json.dumps(given, ensure_ascii=False)
        self.note("tool_input", f"{tool} {arguments}", key)


def read(path: str, offset: int, folder: str) -> Reading:
    found = Reading(offset, folder)
    try:
        rows = _rows(path, found)
    except (OSError, ValueError):
        found.gaps.add("unreadable")
        return found
    understood = False
    for number, row in enumerate(rows):
        try:
            data = json.loads(row)
            found.time = datetime.fromisoformat(data["timestamp"]).timestamp() if "timestamp" in data else 0
            reader = _of_codex if "payload" in data else _of_claude
            understood |= reader(data, found, f"{path} {found.offset} {number}")
        except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
            found.gaps.add("unknown_shape")
    if rows and not understood and not offset:
        found.gaps.add("unknown_shape")
    return found


def _rows(path: str, found: Reading) -> list[bytes]:
    if not stat.S_ISREG((facts := Path(path).stat()).st_mode):
        raise ValueError("it is no file")
    start = found.offset if found.offset <= facts.st_size else 0
    with Path(path).open("rb") as stream:
        if facts.st_size - start > MAX_BYTES:
            found.gaps.add("too_large")
            found.folder = ""
            stream.seek(facts.st_size - MAX_BYTES)
            stream.readline(MAX_BYTES)
        else:
            stream.seek(start)
        *rows, rest = stream.read(MAX_BYTES).split(b"\n")
        found.offset = stream.tell() - len(rest)
    if rest.strip():
        found.gaps.add("cut_short")
    return [row for row in rows if row.strip()]


def _of_claude(row: dict[str, Any], found: Reading, place: str) -> bool:
    # For a model whose price it does not know, it has only a guess.
    if row.get("type") == "cost-state" and not row.get("hasUnknownModelCost"):
        for model, used in row["modelUsage"].items():
            found.costs[f"{int(row.get('startTime', 0))} {model}"] = float(used["costUSD"])
    if row.get("type") not in ("user", "assistant"):
        return "sessionId" in row
    message, asked = row["message"], row["type"] == "user"
    found.turn = str(row.get("promptId") or found.turn)
    found.folder = str(row.get("cwd", ""))
    content = message["content"]
    for block in [{"type": "text", "text": content}] if isinstance(content, str) else content:
        if block["type"] == "text" and not (row.get("isMeta") or row.get("isCompactSummary")):
            found.note("prompt" if asked else "reply", str(block["text"]))
        elif block["type"] == "tool_use":
            found.note_call(block["name"], block["input"], block.get("id"))
        elif block["type"] == "tool_result":
            found.note("tool_output", _text(block.get("content")), block.get("tool_use_id"))
    if not asked and (model := str(message.get("model", ""))) != "<synthetic>":
        found.model = model or found.model
        if usage := message.get("usage"):
            count = _count(usage, "cache_read_input_tokens", "cache_creation_input_tokens")
            found.note_tokens(str(message.get("id") or place), count)
    return True


def _of_codex(row: dict[str, Any], found: Reading, place: str) -> bool:
    payload, kind = row["payload"], row["type"]
    if kind == "turn_context":
        found.turn, found.model = str(payload.get("turn_id", "")), str(payload.get("model", ""))
        found.folder = str(payload.get("cwd", ""))
    elif kind == "token_usage_record":
        count = _count(payload["usage"], "cached_input_tokens", "cache_write_input_tokens")
        fresh = max(count.input_tokens - count.cached_tokens, 0)  # Codex has them among its input.
        found.note_tokens(str(payload.get("response_id") or place), count._replace(input_tokens=fresh))
    elif kind == "response_item" and not (row.get("metadata") or {}).get("compaction_output"):
        _codex_item(payload, found)
    return kind in ("session_meta", "turn_context", "response_item")


def _codex_item(item: dict[str, Any], found: Reading) -> None:
    if item["type"] == "message" and item["role"] in ("user", "assistant"):
        found.note("prompt" if item["role"] == "user" else "reply", _text(item["content"]))
    elif item["type"] in ("function_call", "custom_tool_call"):
        found.note_call(item["name"], item.get("arguments") or item.get("input"), item.get("call_id"))
    elif item["type"] in ("function_call_output", "custom_tool_call_output"):
        found.note("tool_output", _text(item["output"]), item.get("call_id"))


def _text(content: Any) -> str:
    """Images are left out."""
    if isinstance(content, list):
        return "\n".join(str(part["text"]) for part in content if "text" in part)
    return str(content or "")


def _count(usage: dict[str, Any], *cached: str) -> TokenCount:
    numbers = [usage.get(name) or 0 for name in ("input_tokens", "output_tokens", *cached)]
    if not all(type(number) is int and 0 <= number < 10**10 for number in numbers):
        raise ValueError("it is no count of tokens")
    return TokenCount(numbers[0], numbers[1], sum(numbers[2:]), *map(usage.get, cached))
