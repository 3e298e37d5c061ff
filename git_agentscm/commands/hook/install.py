"""Install git's hooks, or a coding agent's, keeping what is there."""

import importlib.util
import shutil
import sysconfig

from git_agentscm.commands.hook import _files
from git_agentscm.commands.hook._files import INSTALLED, PROGRAM, HookArguments, HookFiles
from git_agentscm.core.command import Context, Effects, Write
from git_agentscm.core.terminal import Hints, Terminal
from git_agentscm.git.errors import command_line, missing_extra


def run(ctx: Context, args: HookArguments) -> Write[HookFiles]:
    """Installs git's pre-commit and pre-push hooks, wherever core.hooksPath says. A hook that is already
    there is kept, and still runs. With --agent, adds its hooks, our MCP server and permission to use our
    tools to that agent's settings here. With --server, installs pre-receive, which enforces gates and reviews
    on every push.
    """
    repo = ctx.repo
    files, edits = _files.prepare(repo, args, "installed")
    scope = "" if args.agent else repo.text("config", "--show-scope", "core.hooksPath", ok=(0, 1))
    if scope.startswith(("global", "system")):
        said = "core.hooksPath is not this repository's own setting, so others may share these hooks."
        ctx.notice("hooks_shared", said)
    if files.mcp_files and not importlib.util.find_spec("mcp"):
        ctx.notice("extra_missing", f"The MCP server cannot start yet: {missing_extra('mcp').suggest}")

    def apply() -> None:
        for edit in edits:
            edit.apply()
        # The scripts fall back on it, and the agents' hook takes it as the sign that we are used here.
        beside_python = shutil.which("git-agentscm", path=sysconfig.get_path("scripts"))
        repo.configure(PROGRAM, beside_python or shutil.which("git-agentscm") or "git-agentscm")
        if not args.agent:
            repo.configure(INSTALLED, "true")

    return Write.of(files, Effects(writes=[*_files.written(files), f"config {PROGRAM}"]), apply)


def show(out: Terminal, result: HookFiles) -> Hints:
    _files.files(out, result, out.did("Installed", "Would install"), "Already installed:")
    if out.planning:
        return []
    if "generic" in result.agents:
        hook = command_line("hook", "agent", "generic")
        out.line(f"Have your agent run `{hook}` before each edit and at its end.")
    if "codex" in result.agents:
        out.line("Codex runs a new hook only once you have trusted it there, with /hooks.")
        out.line("Its sandbox lets it commit only if you start it with --add-dir and the git directory.")
    if any(file.hook == "pre-receive" for file in result.files):
        return [("git config --add agentscm.protect GLOB", "to name the branches; the default is HEAD's")]
    if result.agents:
        return [(command_line("lease", "list"), "to see what the agents hold")]
    return [(command_line("hook", "install", "--agent"), "to have coding agents take leases as they edit")]
