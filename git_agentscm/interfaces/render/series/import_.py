from git_agentscm.git.errors import command_line, count
from git_agentscm.interfaces.render import lists
from git_agentscm.interfaces.render.series import rebase, restack
from git_agentscm.interfaces.terminal import Terminal
from git_agentscm.series.commands.import_ import Imported, ImportPlan, ImportResult

_SOURCES = {"quilt": "the folder", "mbox": "mails and patch files", "stgit": "StGit"}


def import_(out: Terminal, result: ImportResult) -> lists.Hints:
    _names(out, result, "Imported")
    hints = restack.done(out, result)
    if not result.rebase:
        return hints
    out.gap()
    rebase.rebase(out, result.rebase)
    reading = (
        lists.REVIEW_GUESSES[:1]
        if result.rebase.guessed
        else [(command_line("range-diff"), "to see what changed in the patches")]
    )
    return [*reading, (command_line("export", "DIR"), "to write them back")]


def import_plan(out: Terminal, plan: ImportPlan) -> None:
    _names(out, plan, "Would import")
    if plan.forecast:
        out.gap()
        rebase.rebase_plan(out, plan.forecast)
    else:
        restack.planned(out, plan)


def _names(out: Terminal, facts: Imported, verb: str) -> None:
    out.line(f"{verb} {count(len(facts.patches), 'patch')} from {_SOURCES.get(facts.kind, facts.kind)}.")
    lists.some(out, facts.patches, "    ", 10)
    lists.labelled(out, "disabled", facts.disabled, limit=10)
    lists.labelled(out, "removed", facts.removed, limit=10)
