"""Remove the hooks again."""

from git_agentscm.commands.hook import _files
from git_agentscm.commands.hook._files import INSTALLED, PROGRAM, HookArguments, HookFiles
from git_agentscm.core.command import Context, Effects, Write
from git_agentscm.core.terminal import Hints, Terminal
from git_agentscm.git.errors import command_line
from git_agentscm.hooks.git import installation


def run(ctx: Context, args: HookArguments) -> Write[HookFiles]:
    """Removes what `hook install` added, and puts back the hooks that were there before."""
    repo = ctx.repo
    files, edits = _files.prepare(repo, args, "removed")

    def apply() -> None:
        if not args.agent:
            repo.run("config", "--local", "--unset-all", INSTALLED, ok=(0, 5))
        for edit in edits:
            edit.apply()
        folder, names = repo.git_path("hooks"), (*installation.NAMES, installation.SERVER)
        if not any(installation.uninstall(folder / name) for name in names):
            repo.run("config", "--local", "--unset-all", PROGRAM, ok=(0, 5))

    return Write.of(files, Effects(writes=_files.written(files)), apply)


def show(out: Terminal, result: HookFiles) -> Hints:
    _files.files(out, result, out.did("Removed", "Would remove"), "Not installed:")
    if result.agents or any(file.hook == "pre-receive" for file in result.files):
        return []
    return [(command_line("hook", "uninstall", "--agent"), "to remove the agents' hooks")]
