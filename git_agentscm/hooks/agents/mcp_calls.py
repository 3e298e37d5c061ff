"""Where an agent is as it calls one of our MCP tools. Its hook is told that, and the server is not."""

import os
import re

from git_agentscm.hooks.agents import usage

TOOLS = "mcp__agentscm__"


def note(top: str, call: str) -> None:
    file = _file(top, call)
    os.makedirs(os.path.dirname(file), exist_ok=True)
    with open(file, "wb") as stream:
        stream.write(os.fsencode(top))


def take(top: str, call: str) -> str | None:
    """`top` is any worktree of the repository."""
    try:
        with open(file := _file(top, call), "rb") as stream:
            place = os.fsdecode(stream.read())
        os.unlink(file)
    except OSError:
        return None
    return place


def _file(top: str, call: str) -> str:
    return f"{usage.common_dir(top)}/agentscm/calls/{re.sub(r'[^A-Za-z0-9_-]', '_', call)[:200]}"
