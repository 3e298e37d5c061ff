from git_agentscm.git.errors import command_line, count
from git_agentscm.interfaces.render import lists
from git_agentscm.interfaces.render.series import rebase, restack
from git_agentscm.interfaces.terminal import Terminal
from git_agentscm.series.commands.import_ import ImportResult

_SOURCES = {"quilt": "the folder", "mbox": "mails and patch files", "stgit": "StGit"}


def import_(out: Terminal, result: ImportResult) -> lists.Hints:
    some = count(len(result.patches), "patch") if result.patches else "no new or changed patch"
    out.line(out.did("Imported", "Would import"), f" {some} from {_SOURCES.get(result.kind, result.kind)}.")
    lists.some(out, result.patches, "    ", 10)
    lists.labelled(out, "disabled", result.disabled, limit=10)
    lists.labelled(out, "removed", result.removed, limit=10)
    if result.forecast:
        out.gap()
        return rebase.rebase_plan(out, result.forecast)
    hints = restack.done(out, result)
    if not result.rebase:
        return hints
    out.gap()
    rebase.rebase(out, result.rebase)
    hints = [(command_line("range-diff"), "to see what changed in the patches")]
    if result.rebase.guessed:
        hints = lists.REVIEW_GUESSES[:1]
    if result.kind == "quilt":
        hints.append((command_line("export", "DIR"), "to write them back to the folder"))
    return hints
