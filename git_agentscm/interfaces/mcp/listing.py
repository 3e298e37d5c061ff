"""The list of tools. Making it loads every command, and clients wait for it, so a repository keeps it."""

from pathlib import Path
from typing import Any, TypedDict

import pydantic

import git_agentscm
from git_agentscm.core.declarations import Tool
from git_agentscm.git.errors import command_line
from git_agentscm.git.repository import Repository
from git_agentscm.interfaces.mcp import tools
from git_agentscm.interfaces.protocol import catalog, registry
from git_agentscm.interfaces.protocol.registry import Command
from git_agentscm.store import cache

_CACHE = "tools"


class ToolOffer(TypedDict):
    command: str
    on_forge: bool
    tool: dict[str, Any]


def offers(repo: Repository | None) -> list[ToolOffer]:
    sources = sorted(Path(git_agentscm.__file__).parent.rglob("*.py"))
    key = [git_agentscm.__version__, pydantic.VERSION, *(file.stat().st_mtime_ns for file in sources)]
    known, found = (repo and cache.read(repo, _CACHE)) or (None, [])
    if known != key:
        found = [
            ToolOffer(command=each.name, on_forge=each.tool.on_forge, tool=_described(each, each.tool))
            for each in registry.every()
            if each.tool
        ]
        if repo:
            cache.write(repo, _CACHE, [key, found])
    return list(found)


def _described(command: Command, tool: Tool) -> dict[str, Any]:
    reads_only = command.planned is None
    return {
        "name": f"agentscm_{tool.name}",
        "title": catalog.summary(command.name),
        # Codex's search takes the whole name for one word, so the description repeats the parts.
        "description": f"{tool.name}: {tool.description} (`{command_line(*command.name.split('.'))}`)",
        "inputSchema": tools.input_schema(command, tool),
        "outputSchema": tools.output_schema(command),
        "annotations": {
            "readOnlyHint": reads_only,
            "destructiveHint": tool.runs or tool.displaces,
            "idempotentHint": reads_only or tool.idempotent,
            "openWorldHint": tool.runs or tool.on_forge or command.name.startswith(("lease.", "propose")),
        },
    }
