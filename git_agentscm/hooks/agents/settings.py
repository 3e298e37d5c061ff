"""Adding our entries to an agent's settings, and taking them out, with everything else left as it is."""

import json
import re
from pathlib import Path
from typing import Any

from git_agentscm.git.error_details import PathDetails
from git_agentscm.git.errors import Error, unmet
from git_agentscm.hooks.agents import mcp_calls, permissions
from git_agentscm.hooks.agents.dialects import SHELLS
from git_agentscm.hooks.installed_files import HookEdit, template

FILES = {"claude": ".claude/settings.json", "codex": ".codex/hooks.json", "cursor": ".cursor/hooks.json"}
MAX_BYTES = 4 << 20


def install(top: Path, agent: str) -> HookEdit | None:
    """An event that already calls us is left alone, since the user may have tuned it."""
    file, wanted = (top / FILES[agent]).resolve(), json.loads(template(f"{agent}.json"))
    text, settings = read(file)
    hooks = dict(settings.get("hooks", {}))
    for event, entries in wanted["hooks"].items():
        present = hooks.get(event, [])
        own = [entry for entry in present if _without_ours([entry]) != [entry]]
        served = {_purpose(entry) for entry in own}
        if missing_entries := [entry for entry in entries if _purpose(entry) not in served]:
            hooks[event] = [*present, *missing_entries]
    missing = {key: value for key, value in wanted.items() if key not in settings}
    after = settings | missing | {"hooks": hooks}
    return edit(file, text, settings, permissions.granted(after) if agent == "claude" else after)


def _purpose(entry: dict[str, Any]) -> str:
    matcher = str(entry.get("matcher"))
    return "tools" if mcp_calls.TOOLS in matcher else "shell" if matcher in SHELLS else "the rest"


def calls_us(top: Path, agent: str) -> bool:
    hooks = read((top / FILES[agent]).resolve())[1].get("hooks", {})
    return any(_without_ours(entries) != entries for entries in hooks.values())


def uninstall(top: Path, agent: str) -> HookEdit | None:
    file = (top / FILES[agent]).resolve()
    text, settings = read(file)
    before = settings.get("hooks", {})
    hooks = {event: rest for event, some in before.items() if (rest := _without_ours(some)) or not some}
    if hooks == before:
        return None
    after = {key: value for key, value in (settings | {"hooks": hooks}).items() if key != "hooks" or hooks}
    after = permissions.revoked(after)
    only_ours = after.keys() <= {"version"} and not (top / FILES[agent]).is_symlink()
    return HookEdit(file) if only_ours else edit(file, text, settings, after)


def _without_ours(entries: list[Any]) -> list[Any]:
    kept = []
    for entry in entries:
        inner = entry.get("hooks") if isinstance(entry, dict) else None
        if inner and isinstance(inner, list):
            kept += [entry | {"hooks": rest}] if (rest := _without_ours(inner)) else []
        elif not (isinstance(entry, dict) and "agentscm hook agent" in str(entry.get("command"))):
            kept.append(entry)
    return kept


def refusal(file: Path, problem: str) -> Error:
    message = f"{file} cannot be edited, so nothing was changed: {problem}"
    return unmet(message, details=PathDetails([str(file)]))


def text_of(file: Path) -> str:
    if file.exists() and file.stat().st_size > MAX_BYTES:
        raise refusal(file, f"it is larger than the limit of {MAX_BYTES} bytes")
    try:
        return file.read_bytes().decode() if file.exists() else ""
    except ValueError as error:
        raise refusal(file, f"it is not in UTF-8: {error}") from None


def read(file: Path) -> tuple[str, dict[str, Any]]:
    def unique(pairs: list[tuple[str, object]]) -> dict[str, object]:
        if len(found := dict(pairs)) < len(pairs):
            raise refusal(file, "a key is given twice")
        return found

    text = text_of(file)
    try:
        settings = json.loads(text.removeprefix("\ufeff").rstrip() or "{}", object_pairs_hook=unique)
        json.dumps(settings, allow_nan=False)
    except (ValueError, RecursionError) as error:
        raise refusal(file, f"it is not plain JSON in UTF-8: {error}") from None
    hooks = settings.get("hooks", {}) if isinstance(settings, dict) else None
    if not isinstance(hooks, dict) or not all(isinstance(entries, list) for entries in hooks.values()):
        raise refusal(file, 'it must be an object whose "hooks" has a list for each event')
    return text, settings


def edit(file: Path, text: str, before: dict[str, Any], after: dict[str, Any]) -> HookEdit | None:
    """In the file's own indentation and line ends, so that a diff shows only our entries."""
    if after == before:
        return None
    indent = re.search(r"\n([ \t]+)\S", text)
    new = json.dumps(after, indent=indent[1] if indent else 2, ensure_ascii=False) + "\n"
    mark = "\ufeff" if text.startswith("\ufeff") else ""
    return HookEdit.of_text(file, mark + new.replace("\n", "\r\n" if "\r\n" in text else "\n"))
