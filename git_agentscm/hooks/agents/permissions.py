"""What Claude Code may do without asking: our tools, and the commands that neither approve nor land."""

from typing import Any

from git_agentscm.hooks.agents import mcp_calls

_COMMANDS = (
    *("status", "report", "collisions", "inbox", "verify", "gate status", "propose", "sync"),
    *("lease list", "lease acquire", "lease renew", "lease release"),
    *("work brief", "work status", "work list", "work show", "work search", "work why"),
    *("work add", "work ready", "work claim", "work start", "work checkpoint", "work finish", "work wait"),
    *("review list", "review show", "review diff", "review comment", "timeline list", "timeline capture"),
    *("memory list", "memory search", "memory load", "memory activate", "activity"),
    *("memory store", "skill list", "skill status", "skill evidence"),
)
RULES = (f"{mcp_calls.TOOLS}*", *(f"Bash(git agentscm {command}:*)" for command in _COMMANDS))


def granted(settings: dict[str, Any]) -> dict[str, Any]:
    """Settings that have some of ours stay as they are, since the user may have tuned them."""
    permissions, allowed = _parts(settings)
    if allowed is None or any(rule in RULES for rule in allowed):
        return settings
    return settings | {"permissions": permissions | {"allow": [*allowed, *RULES]}}


def revoked(settings: dict[str, Any]) -> dict[str, Any]:
    permissions, allowed = _parts(settings)
    if not allowed or (rest := [rule for rule in allowed if rule not in RULES]) == allowed:
        return settings
    return _with(settings, "permissions", _with(permissions, "allow", rest))


def _parts(settings: dict[str, Any]) -> tuple[dict[str, Any], list[object] | None]:
    """None if they have a shape that we do not know."""
    permissions = settings.get("permissions", {})
    allowed = permissions.get("allow", []) if isinstance(permissions, dict) else None
    return permissions, allowed if isinstance(allowed, list) else None


def _with(table: dict[str, Any], key: str, value: object) -> dict[str, Any]:
    """Without the key, if the value is empty."""
    return {name: each for name, each in (table | {key: value}).items() if name != key or value}
