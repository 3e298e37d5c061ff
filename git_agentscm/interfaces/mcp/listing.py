"""The list of tools. Making it loads every command, and clients wait for it, so a repository keeps it."""

from pathlib import Path
from typing import Any

import pydantic

import git_agentscm
from git_agentscm.git.repository import Repository
from git_agentscm.interfaces.mcp.tools import TOOLS, Tool
from git_agentscm.interfaces.protocol.catalog import COMMANDS
from git_agentscm.store import cache

_CACHE = "tools"


def described(repo: Repository | None) -> list[dict[str, Any]]:
    """One for each of `TOOLS`."""
    sources = sorted(Path(git_agentscm.__file__).parent.rglob("*.py"))
    key = [git_agentscm.__version__, pydantic.VERSION, *(file.stat().st_mtime_ns for file in sources)]
    known, found = (repo and cache.read(repo, _CACHE)) or (None, [])
    if known != key:
        found = list(map(_described, TOOLS))
        if repo:
            cache.write(repo, _CACHE, [key, found])
    return list(found)


def _described(tool: Tool) -> dict[str, Any]:
    return {
        "name": f"agentscm_{tool.name}",
        "title": COMMANDS[tool.declared].summary,
        "description": tool.description,
        "inputSchema": tool.input_schema,
        "outputSchema": tool.output_schema,
        "annotations": {
            "readOnlyHint": tool.reads_only,
            "destructiveHint": tool.runs or tool.displaces,
            "idempotentHint": tool.reads_only or tool.idempotent,
            "openWorldHint": tool.runs or tool.on_forge or tool.declared.startswith(("lease.", "propose")),
        },
    }
