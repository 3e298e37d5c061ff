"""Reading on in the transcript of Claude Code or Codex: what was said, the model, and the tokens."""

import json
import stat
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal, NamedTuple

# How much one hook reads. It has a few seconds.
MAX_BYTES = 16 << 20

Kind = Literal["prompt", "reply", "tool_input", "tool_output"]
GapReason = Literal["unreadable", "cut_short", "too_large", "unknown_shape", "store_full"]


class Said(NamedTuple):
    """`key` is the id of its turn, or of its call of a tool."""

    kind: Kind
    text: str
    key: str = ""


class TokenCount(NamedTuple):
    input_tokens: int
    output_tokens: int
    cached_tokens: int


@dataclass
class Reading:
    """`offset` is where the next one begins. `tokens` is by the model's answer, which can take
    several rows.
    """

    offset: int
    said: list[Said] = field(default_factory=list)
    tokens: dict[str, TokenCount] = field(default_factory=dict)
    model: str = ""
    turn: str = ""
    gaps: set[GapReason] = field(default_factory=set)


def read(path: str, offset: int) -> Reading:
    found = Reading(offset)
    try:
        rows = _rows(path, found)
    except (OSError, ValueError):
        found.gaps.add("unreadable")
        return found
    understood = False
    for number, row in enumerate(rows):
        try:
            data = json.loads(row)
            understood |= _of_codex(data, found) if "payload" in data else _of_claude(data, found, number)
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
            stream.seek(facts.st_size - MAX_BYTES)
            stream.readline(MAX_BYTES)
        else:
            stream.seek(start)
        *rows, rest = stream.read(MAX_BYTES).split(b"\n")
        found.offset = stream.tell() - len(rest)
    if rest.strip():
        found.gaps.add("cut_short")
    return [row for row in rows if row.strip()]


def _of_claude(row: dict[str, Any], found: Reading, number: int) -> bool:
    if row.get("type") not in ("user", "assistant"):
        return "sessionId" in row
    message, asked = row["message"], row["type"] == "user"
    found.turn = str(row.get("promptId") or found.turn)
    content = message["content"]
    for block in [{"type": "text", "text": content}] if isinstance(content, str) else content:
        if block["type"] == "text" and not row.get("isMeta"):
            found.said.append(Said("prompt" if asked else "reply", str(block["text"]), found.turn))
        elif block["type"] == "tool_use":
            found.said.append(_call(block["name"], block["input"], block.get("id")))
        elif block["type"] == "tool_result":
            found.said.append(Said("tool_output", _text(block.get("content")), str(block.get("tool_use_id"))))
    if not asked and (model := str(message.get("model", ""))) != "<synthetic>":
        found.model = model or found.model
        if usage := message.get("usage"):
            cached = ("cache_read_input_tokens", "cache_creation_input_tokens")
            found.tokens[str(message.get("id") or f"{found.offset} {number}")] = _count(usage, cached)
    return True


def _of_codex(row: dict[str, Any], found: Reading) -> bool:
    payload, kind = row["payload"], row["type"]
    if kind == "turn_context":
        found.turn, found.model = str(payload.get("turn_id", "")), str(payload.get("model", ""))
    elif kind == "token_usage_record":
        key = payload.get("response_id") or f"{found.offset} {len(found.tokens)}"
        found.tokens[str(key)] = _count(payload["usage"], ("cached_input_tokens",))
    elif kind == "response_item":
        found.said += _codex_item(payload, found.turn)
    return kind in ("session_meta", "turn_context", "response_item")


def _codex_item(item: dict[str, Any], turn: str) -> Iterator[Said]:
    if item["type"] == "message" and item["role"] in ("user", "assistant"):
        text = _text(item["content"])
        # It puts its own context, and that of hooks, into the user's mouth.
        if not text.startswith(
            ("<environment_context>", "<hook_prompt", "<user_instructions>", "# AGENTS.md")
        ):
            yield Said("prompt" if item["role"] == "user" else "reply", text, turn)
    elif item["type"] in ("function_call", "custom_tool_call"):
        yield _call(item["name"], item.get("arguments") or item.get("input"), item.get("call_id"))
    elif item["type"] in ("function_call_output", "custom_tool_call_output"):
        yield Said("tool_output", _text(item["output"]), str(item.get("call_id")))


def _call(tool: object, given: object, key: object) -> Said:
    arguments = given if isinstance(given, str) else json.dumps(given, ensure_ascii=False)
    return Said("tool_input", f"{tool} {arguments}", str(key))


def _text(content: Any) -> str:
    """Images are left out."""
    if isinstance(content, list):
        return "\n".join(str(part["text"]) for part in content if "text" in part)
    return str(content or "")


def _count(usage: dict[str, Any], cached: tuple[str, ...]) -> TokenCount:
    numbers = [usage.get(name) or 0 for name in ("input_tokens", "output_tokens", *cached)]
    if not all(type(number) is int and 0 <= number < 10**10 for number in numbers):
        raise ValueError("it is no count of tokens")
    return TokenCount(numbers[0], numbers[1], sum(numbers[2:]))
