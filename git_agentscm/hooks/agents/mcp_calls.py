"""Who an agent is, and where, as it calls one of our MCP tools. Its hook is told that, and the
server is not.
"""

import os
import re

from git_agentscm.hooks.agents import usage

TOOLS = "mcp__agentscm__"


def note(top: str, call: str, name: str) -> None:
    file = _file(top, call)
    os.makedirs(os.path.dirname(file), exist_ok=True)
    with open(file, "wb") as stream:
        stream.write(os.fsencode(f"{name}\n{top}"))


def take(top: str, call: str) -> tuple[str, str] | None:
    """The name and the worktree. `top` is any worktree of the repository."""
    try:
        with open(file := _file(top, call), "rb") as stream:
            name, _, place = os.fsdecode(stream.read()).partition("\n")
        os.unlink(file)
    except OSError:
        return None
    return name, place


def _file(top: str, call: str) -> str:
    return f"{usage.common_dir(top)}/agentscm/calls/{re.sub(r'[^A-Za-z0-9_-]', '_', call)[:200]}"
