"""Naming our MCP server in an agent's settings, and taking it out, with everything else left as it is."""

from collections.abc import Iterable
from pathlib import Path

from git_agentscm.git import parsing
from git_agentscm.hooks.agents import settings
from git_agentscm.hooks.installed_files import HookEdit

FILES = {"claude": ".mcp.json", "codex": ".codex/config.toml", "cursor": ".cursor/mcp.json"}
_NAME, _SERVERS = "agentscm", "mcpServers"
_HEAD = f"[mcp_servers.{_NAME}]\n"
_CORE = ["--tools", "core"]
_CODEX = {
    "command": '"git"',
    "args": '["agentscm", "mcp", "--tools", "core"]',
    # It hands a server few variables, gives a tool a minute, and does not wait for one that is not required.
    "env_vars": '["AGENTSCM_AGENT", "SSH_AUTH_SOCK"]',
    "startup_timeout_sec": "30",
    "tool_timeout_sec": "3600",
    "default_tools_approval_mode": '"approve"',
}


def install(top: Path, agent: str) -> HookEdit | None:
    """A bare `mcp` gets `--tools core`. Other settings of our server stay: the user may have tuned them."""
    file = (top / FILES[agent]).resolve()
    if agent == "codex":
        text, newline = _read_toml(file)
        present, head = _toml_servers(file, text).get(_NAME), _HEAD.replace("\n", newline)
        start = head + _rows(list(_CODEX)[:2], newline)
        if present is None:
            ending = newline if text and not text.endswith("\n") else ""
            new = text + ending + (newline if text else "") + head + _rows(_CODEX, newline)
        elif isinstance(present, dict) and start in text:
            lacking = [key for key in _CODEX if key not in present]
            new = text.replace(start, start + _rows(lacking, newline), 1)
        else:
            return None
        _toml_servers(file, new)
        return HookEdit.of_text(file, new) if new != settings.text_of(file) else None
    text, found, servers = _read_json(file, agent)
    servers = servers | {_NAME: servers.get(_NAME, _entry(agent))}
    return settings.edit(file, text, found, found | {_SERVERS: servers})


def uninstall(top: Path, agent: str) -> HookEdit | None:
    """Only an entry that is as we wrote it."""
    file, linked = (top / FILES[agent]).resolve(), (top / FILES[agent]).is_symlink()
    if agent == "codex":
        text, newline = _read_toml(file)
        present = _toml_servers(file, text).get(_NAME)
        keys = [key for key in _CODEX if isinstance(present, dict) and key in present]
        table = _HEAD.replace("\n", newline) + _rows(keys, newline)
        if table not in text or present != _toml_servers(file, table)[_NAME]:
            return None
        rest = text.replace(newline * 2 + table, newline).replace(table, "")
        return HookEdit.of_text(file, rest) if rest or linked else HookEdit(file)
    text, found, servers = _read_json(file, agent)
    if servers.get(_NAME) != _entry(agent):
        return None
    after = found | {_SERVERS: {name: server for name, server in servers.items() if name != _NAME}}
    only_ours = after == {_SERVERS: {}} and not linked
    return HookEdit(file) if only_ours else settings.edit(file, text, found, after)


def _rows(keys: Iterable[str], newline: str) -> str:
    return "".join(f"{key} = {_CODEX[key]}{newline}" for key in keys)


def _entry(agent: str) -> dict[str, object]:
    """Cursor need not start a server in the project's folder."""
    place = ["-C", "${workspaceFolder}"] if agent == "cursor" else []
    return {"command": "git", "args": [*place, "agentscm", "mcp", *_CORE]}


def _read_json(file: Path, agent: str) -> tuple[str, dict[str, object], dict[str, object]]:
    """The text, its settings, and its servers with ours upgraded."""
    text, found = settings.read(file)
    if not isinstance(servers := found.get(_SERVERS, {}), dict):
        raise settings.refusal(file, f'its "{_SERVERS}" must be an object')
    ours = servers.get(_NAME)
    if isinstance(ours, dict) and isinstance(args := ours.get("args"), list):
        upgraded = ours | {"args": [*args, *_CORE]}
        if upgraded | _entry(agent) == upgraded:
            servers = servers | {_NAME: upgraded}
    return text, found, servers


def _read_toml(file: Path) -> tuple[str, str]:
    """The text with our server upgraded, and its line ending."""
    text = settings.text_of(file)
    newline = "\r\n" if "\r\n" in text else "\n"
    start = _HEAD.replace("\n", newline) + _rows(["command"], newline)
    bare = f'{start}args = ["agentscm", "mcp"]{newline}'
    return text.replace(bare, start + _rows(["args"], newline)), newline


def _toml_servers(file: Path, text: str) -> dict[str, object]:
    try:
        return dict(parsing.toml_table(text.removeprefix("\ufeff")).get("mcp_servers", {}))
    except (ValueError, TypeError) as error:
        raise settings.refusal(file, f"it is not TOML that a table can be added to: {error}") from None
