"""Which files `hook install` and `hook uninstall` edit, and the text for them."""

from pathlib import Path
from typing import Annotated, Literal

from pydantic import Field

from git_agentscm.core.command import Arguments, Cli
from git_agentscm.core.declarations import flag
from git_agentscm.core.terminal import Terminal
from git_agentscm.git.errors import invalid, unmet
from git_agentscm.git.repository import Repository
from git_agentscm.hooks.agents import local_settings, mcp_settings, settings
from git_agentscm.hooks.git import installation
from git_agentscm.hooks.installed_files import HookEdit
from git_agentscm.store.model import Model

PROGRAM, INSTALLED = "agentscm.program", "agentscm.hooks"

Action = Literal["installed", "removed"]
_EDITORS = {
    "installed": (installation.install, settings.install, mcp_settings.install, local_settings.install),
    "removed": (installation.uninstall, settings.uninstall, mcp_settings.uninstall, local_settings.uninstall),
}


class HookArguments(Arguments):
    agent: Annotated[
        list[Literal["claude", "codex", "cursor", "generic", "auto"]], Cli(metavar="[AGENT]", bare="auto")
    ] = Field(
        [],
        description="The hooks of claude, codex, cursor or generic, instead of git's. Can be "
        "repeated. Without a name: each agent that has a folder here, or else claude.",
    )
    server: bool = flag("The pre-receive hook instead, in a repository that is pushed to.")


class HookFile(Model):
    """`path` is relative to the root if it lies below that. `kept` is where a hook that was there now is."""

    hook: str
    path: str
    action: Literal["installed", "removed", "unchanged"]
    kept: str | None = None
    restored: bool = False


class HookFiles(Model):
    """`mcp_files` are where the agents find the MCP server. `local_files` are not to be committed."""

    agents: list[str]
    files: list[HookFile]
    mcp_files: list[HookFile]
    local_files: list[str]


def prepare(repo: Repository, args: HookArguments, action: Action) -> tuple[HookFiles, list[HookEdit]]:
    for_git, for_agent, for_mcp, for_claude = _EDITORS[action]
    edits: list[HookEdit] = []

    def shown(path: Path) -> str:
        return str(path.relative_to(repo.cwd) if path.is_relative_to(repo.cwd) else path)

    def noted(name: str, path: Path, edit: HookEdit | None) -> HookFile:
        if not edit:
            return HookFile(hook=name, path=shown(path), action="unchanged")
        edits.append(edit)
        kept = shown(edit.keep_as) if edit.keep_as else None
        return HookFile(hook=name, path=shown(path), action=action, kept=kept, restored=bool(edit.restore))

    if args.agent and args.server:
        raise invalid("server", "--agent and --server do not go together")
    if args.agent and repo.bare:
        raise unmet("a bare repository has no files for an agent to edit")
    present = [name for name, file in settings.FILES.items() if (repo.cwd / file).parent.is_dir()]
    named = (present or ["claude"] if name == "auto" else [name] for name in args.agent)
    agents = list(dict.fromkeys(each for names in named for each in names))
    known = [agent for agent in agents if agent in settings.FILES]
    if agents:
        files = [
            noted(agent, repo.cwd / settings.FILES[agent], for_agent(repo.cwd, agent)) for agent in known
        ]
    else:
        folder = installation.folder(repo)
        names = [installation.SERVER] if args.server else installation.NAMES
        files = [noted(name, folder / name, for_git(folder / name)) for name in names]
    servers = [
        noted(agent, repo.cwd / mcp_settings.FILES[agent], for_mcp(repo.cwd, agent)) for agent in known
    ]
    local = for_claude(repo) if "claude" in agents else []
    local_files = [shown(edit.file) for edit in local]
    return HookFiles(agents=agents, files=files, mcp_files=servers, local_files=local_files), edits + local


def written(facts: HookFiles) -> list[str]:
    changed = [file.path for file in (*facts.files, *facts.mcp_files) if file.action != "unchanged"]
    return changed + facts.local_files


def files(out: Terminal, result: HookFiles, changed: str, unchanged: str) -> None:
    for file in result.files:
        verb = unchanged if file.action == "unchanged" else changed
        out.line(f"{verb} the ", ("bold", file.hook), f" hook, in {file.path}")
        if file.kept and ".edited-" in file.kept:
            out.line(f"    it had been edited, and is kept as {file.kept}")
        elif file.kept:
            out.line(f"    the hook from before still runs, from {file.kept}")
        if file.restored:
            out.line("    the hook from before takes its place again")
    for file in result.mcp_files:
        out.line(f"{unchanged if file.action == 'unchanged' else changed} the MCP server, in {file.path}")
    for path in result.local_files:
        if path.endswith(".json"):
            out.line(f"{changed} permission to use our tools in this clone, in {path}")
