"""What each agent sends to a hook, and how it wants to be answered."""

import os
import re
from typing import Any, Literal, NamedTuple

from git_agentscm.hooks.agents import mcp_calls

AGENTS = ("claude", "codex", "cursor", "generic")

Kind = Literal["edit", "edited", "end", "start", "stop", "call"]
_EVENTS: dict[str, Kind] = {
    "PreToolUse": "edit",
    "preToolUse": "edit",
    "edit": "edit",
    "postToolUse": "edited",
    "SessionEnd": "end",
    "sessionEnd": "end",
    "end": "end",
    "SessionStart": "start",
    "sessionStart": "start",
    "start": "start",
    "Stop": "stop",
    "stop": "stop",
}
# Other tools name files too, and only read them.
_EDITORS = ("Edit", "MultiEdit", "Write", "NotebookEdit", "StrReplace", "Delete", "EditNotebook")
_PATH_FIELDS = ("file_path", "notebook_path", "path", "target_notebook")
_PATCHED = r"(?m)^[ \t]*\*\*\* (?:(?:Add|Update|Delete) File|Move to): (.*\S)"


class HookEvent(NamedTuple):
    """`paths` are absolute: the files of an edit, or else the folders that the agent worked in."""

    kind: Kind
    session: str | None
    paths: list[str]
    # A reply takes the form of the event, since Cursor also runs hooks that were set up for Claude Code.
    name: str
    generic: bool
    # False if the user, or an error, ended the turn.
    completed: bool
    # The id of a call of one of our MCP tools.
    call: str = ""


def read(agent: str, message: dict[str, Any]) -> HookEvent | None:
    """None for an event that we have no use for. A malformed message may raise anything."""
    if agent not in AGENTS:
        raise ValueError(f"the agent must be one of {', '.join(AGENTS)}")
    name = message.get("hook_event_name") or message["event"]
    if not (kind := _EVENTS.get(name)):
        return None
    session = message.get("conversation_id") or message.get("session_id")
    named = (message.get("cwd"), *message.get("workspace_roots", ()))
    paths = [folder for folder in named if folder] or ["."]
    if kind == "edit" and str(message.get("tool_name")).startswith(mcp_calls.TOOLS):
        kind = "call"
    if kind in ("edit", "edited"):
        paths = [os.path.join(paths[0], path) for path in _edited(name, message)]
    resolved = list(dict.fromkeys(map(os.path.realpath, paths)))
    generic, completed = not message.get("hook_event_name"), message.get("status", "completed") == "completed"
    call = str(message.get("tool_use_id", ""))
    return HookEvent(
        kind, f"{agent}:{session}" if session else None, resolved, name, generic, completed, call
    )


def _edited(name: str, message: dict[str, Any]) -> list[str]:
    if name == "edit":
        return message["paths"] if isinstance(message["paths"], list) else []
    tool, given = message["tool_name"], message["tool_input"]
    if tool == "apply_patch":
        return re.findall(_PATCHED, given["command"])
    return [given[field] for field in _PATH_FIELDS if field in given][:1] if tool in _EDITORS else []


def refusal(event: HookEvent, text: str) -> dict[str, object]:
    """There is no reply that allows: it would skip the user's own permission prompt."""
    if event.name == "PreToolUse":
        decision = {"permissionDecision": "deny", "permissionDecisionReason": text}
        return {"hookSpecificOutput": {"hookEventName": event.name, **decision}}
    if event.name == "preToolUse":
        return {"permission": "deny", "user_message": text, "agent_message": text}
    return {"additional_context": text} if event.kind == "edited" else {"decision": "deny", "reason": text}


def context(event: HookEvent, text: str) -> dict[str, object]:
    if event.name == "SessionStart":
        return {"hookSpecificOutput": {"hookEventName": event.name, "additionalContext": text}}
    return {"additional_context": text}


def continuation(event: HookEvent, text: str) -> dict[str, object]:
    return (
        {"decision": "block", "reason": text}
        if event.name == "Stop" or event.generic
        else {"followup_message": text}
    )
