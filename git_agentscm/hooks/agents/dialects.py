"""What each agent sends to a hook, and how it wants to be answered."""

import os
import re
from typing import Any, Literal, NamedTuple

from git_agentscm.core.agent_session import AgentSession
from git_agentscm.hooks.agents import mcp_calls

AGENTS = ("claude", "codex", "cursor", "generic")

Kind = Literal["start", "prompt", "edit", "edited", "command", "commanded", "call", "stop", "end"]
_EVENTS: dict[str, Kind] = {
    **dict.fromkeys(("SessionStart", "SubagentStart", "sessionStart", "subagentStart", "start"), "start"),
    **dict.fromkeys(("UserPromptSubmit", "beforeSubmitPrompt", "prompt"), "prompt"),
    **dict.fromkeys(("PreToolUse", "preToolUse", "edit"), "edit"),
    **dict.fromkeys(("PostToolUse", "PostToolUseFailure", "postToolUse", "postToolUseFailure"), "edited"),
    "command": "command",
    "commanded": "commanded",
    **dict.fromkeys(("Stop", "SubagentStop", "subagentStop", "stop"), "stop"),
    **dict.fromkeys(("SessionEnd", "sessionEnd", "end"), "end"),
}
SHELLS = ("Bash", "Shell")
# Other tools name files too, and only read them.
_EDITORS = ("Edit", "MultiEdit", "Write", "NotebookEdit", "StrReplace", "Delete", "EditNotebook")
_PATH_FIELDS = ("file_path", "notebook_path", "path", "target_notebook")
_PATCHED = r"(?m)^[ \t]*\*\*\* (?:(?:Add|Update|Delete) File|Move to): (.*\S)"


class HookEvent(NamedTuple):
    """`paths` are absolute: the files of an edit, or else the folders that the agent worked in."""

    kind: Kind
    client: str
    session: AgentSession | None
    paths: list[str]
    # A reply takes the form of the event, since Cursor also runs hooks that were set up for Claude Code.
    name: str
    message: dict[str, Any]

    @property
    def call(self) -> str:
        """The id of a call of a tool."""
        return str(self.message.get("tool_use_id", ""))

    @property
    def may_continue(self) -> bool:
        """Not if the user or an error ended the turn, or if it only went on because a hook asked."""
        again = self.message.get("stop_hook_active") or self.message.get("loop_count")
        return self.message.get("status", "completed") == "completed" and not again

    @property
    def is_compaction(self) -> bool:
        return self.kind == "start" and self.text("source") == "compact"

    @property
    def is_opening(self) -> bool:
        """The session is new, resumed or forked. No hook here has seen what it did until now."""
        return self.kind == "start" and not self.is_compaction

    @property
    def is_heard(self) -> bool:
        """Cursor shows its agent no answer to these."""
        return self.kind != "end" and self.name not in ("beforeSubmitPrompt", "subagentStart")

    @property
    def turn(self) -> str:
        return self.text("prompt_id", "turn_id", "generation_id")

    @property
    def words(self) -> str:
        """The prompt, or the last reply. Claude Code also submits its news of a background task."""
        said = self.text("prompt" if self.kind == "prompt" else "last_assistant_message")
        return "" if said.startswith("<task-notification>") else said

    @property
    def transcript(self) -> str:
        is_subagent = self.session and self.session.subagent
        return self.text("agent_transcript_path" if is_subagent else "transcript_path")

    def text(self, *fields: str) -> str:
        return next((said for field in fields if isinstance(said := self.message.get(field), str)), "")


def read(agent: str, message: dict[str, Any]) -> HookEvent | None:
    """None for an event that we have no use for. A malformed message may raise anything."""
    if agent not in AGENTS:
        raise ValueError(f"the agent must be one of {', '.join(AGENTS)}")
    name = message.get("hook_event_name") or message["event"]
    # Claude Code's own helpers, such as the one that summarises a session, stop as subagents of no type.
    if not (kind := _EVENTS.get(name)) or (name == "SubagentStop" and message.get("agent_type") == ""):
        return None
    client, tool = "cursor" if "cursor_version" in message else agent, str(message.get("tool_name"))
    session = _session(client, name, message)
    named = (message.get("cwd"), *message.get("workspace_roots", ()))
    paths = [folder for folder in named if folder] or ["."]
    if kind == "edit" and tool.startswith(mcp_calls.TOOLS):
        kind = "call"
    elif kind in ("edit", "edited") and tool in SHELLS:
        kind = "command" if kind == "edit" else "commanded"
    elif kind in ("edit", "edited"):
        paths = [os.path.join(paths[0], path) for path in _edited(name, message)]
    return HookEvent(kind, client, session, list(dict.fromkeys(map(os.path.realpath, paths))), name, message)


def _session(client: str, name: str, message: dict[str, Any]) -> AgentSession | None:
    key, subagent = message.get("conversation_id") or message.get("session_id"), message.get("agent_id")
    if name.startswith("subagent"):
        # A subagent of Cursor edits as a conversation of its own, which only its stop may name.
        child = message.get("child_conversation_id")
        key = child or message.get("parent_conversation_id") or key
        subagent = None if child else message.get("subagent_id") or "subagent"
    return AgentSession(f"{client}:{key}", str(subagent or "")) if key else None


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
    return {"decision": "deny", "reason": text}


def context(event: HookEvent, text: str) -> dict[str, object]:
    if event.name[0].isupper():
        return {"hookSpecificOutput": {"hookEventName": event.name, "additionalContext": text}}
    return {"additional_context": text}


def continuation(event: HookEvent, text: str) -> dict[str, object]:
    if event.message.get("hook_event_name") in ("stop", "subagentStop"):
        return {"followup_message": text}
    return {"decision": "block", "reason": text}
