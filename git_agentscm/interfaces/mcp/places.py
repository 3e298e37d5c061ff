"""The worktree in which a tool is to act. A client starts the server once, and its agent may move on."""

import contextlib
from pathlib import Path
from urllib.parse import unquote, urlsplit

import anyio
from mcp import MCPError, types
from mcp.server import ServerRequestContext

from git_agentscm.git.disk import spelling
from git_agentscm.git.errors import invalid
from git_agentscm.hooks.agents import mcp_calls, usage

_CALLS = ("claudecode/toolUseId", "callId")
_SECONDS = 5


async def find(request: ServerRequestContext, given: object, home: Path) -> tuple[Path, str]:
    """By the call's own argument, else by the agent's hook, else by the client's roots. Also gives the name
    that the hook knows the agent by, if that is not the worktree's. `home` is where the server was started.
    """
    home = spelling.real(home)
    meta = dict(request.meta or {})
    call = next((value for key in _CALLS if isinstance(value := meta.get(key), str)), None)
    name, noted = (mcp_calls.take(str(home), call) if call else None) or ("", "")
    if given is not None:
        if not isinstance(given, str) or "\0" in given or not (place := _worktree(home, home / given)):
            raise invalid("worktree", "worktree must be a folder in a worktree of the server's repository")
        return place, name
    if noted and (place := _worktree(home, Path(noted))):
        return place, name
    rooted = {_worktree(home, root) for root in await _roots(request)} - {None}
    if len(rooted) == 1 and (place := rooted.pop()) and place != home:
        return place, name
    if noted or (rooted and home not in rooted) or (call and any(home.glob(".claude/worktrees/*/.git"))):
        raise invalid("worktree", "it is unclear in which worktree you work: give its path as `worktree`")
    return home, name


def _worktree(home: Path, folder: Path) -> Path | None:
    """The top of the worktree that holds `folder`, if that is of the same repository as `home`."""
    top = usage.worktree_of(str(spelling.real(folder))) if folder.is_dir() else None
    if top and spelling.real(usage.common_dir(top)) == spelling.real(usage.common_dir(str(home))):
        return Path(top)
    return None


async def _roots(request: ServerRequestContext) -> list[Path]:
    session = request.session
    if session.can_send_request and session.client_capabilities and session.client_capabilities.roots:
        with anyio.move_on_after(_SECONDS), contextlib.suppress(MCPError):
            found = await session.send_request(types.ListRootsRequest(), types.ListRootsResult)
            return [Path(unquote(urlsplit(str(root.uri)).path)) for root in found.roots]
    return []
