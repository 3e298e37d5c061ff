from git_agentscm.git.errors import command_line
from git_agentscm.hooks.commands import HookFiles
from git_agentscm.interfaces.render import lists
from git_agentscm.interfaces.terminal import Terminal


def hook_install(out: Terminal, result: HookFiles) -> lists.Hints:
    _files(out, result, out.did("Installed", "Would install"), "Already installed:")
    if out.planning:
        return []
    if "generic" in result.agents:
        out.line(
            f"Have your agent run `{command_line('hook', 'agent', 'generic')}` before each edit and "
            "at its end."
        )
    if "codex" in result.agents:
        out.line("Codex runs a new hook only once you have trusted it there, with /hooks.")
        out.line("Its sandbox lets it commit only if you start it with --add-dir and the git directory.")
    if any(file.hook == "pre-receive" for file in result.files):
        return [("git config --add agentscm.protect GLOB", "to name the branches; the default is HEAD's")]
    if result.agents:
        return [(command_line("lease", "list"), "to see what the agents hold")]
    return [(command_line("hook", "install", "--agent"), "to have coding agents take leases as they edit")]


def hook_uninstall(out: Terminal, result: HookFiles) -> lists.Hints:
    _files(out, result, out.did("Removed", "Would remove"), "Not installed:")
    if result.agents or any(file.hook == "pre-receive" for file in result.files):
        return []
    return [(command_line("hook", "uninstall", "--agent"), "to remove the agents' hooks")]


def _files(out: Terminal, result: HookFiles, changed: str, unchanged: str) -> None:
    for file in result.files:
        out.line(
            f"{unchanged if file.action == 'unchanged' else changed} the ",
            ("bold", file.hook),
            f" hook, in {file.path}",
        )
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
