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
    back = (
        [(command_line("export", "DIR"), "to write them back to the folder")]
        if result.kind == "quilt"
        else []
    )
    return [*reading, *back]


def import_plan(out: Terminal, plan: ImportPlan) -> None:
    _names(out, plan, "Would import")
    if plan.forecast:
        out.gap()
        rebase.rebase_plan(out, plan.forecast)
    else:
        restack.planned(out, plan)


def _names(out: Terminal, facts: Imported, verb: str) -> None:
    some = count(len(facts.patches), "patch") if facts.patches else "no new or changed patch"
    out.line(f"{verb} {some} from {_SOURCES.get(facts.kind, facts.kind)}.")
    lists.some(out, facts.patches, "    ", 10)
    lists.labelled(out, "disabled", facts.disabled, limit=10)
    lists.labelled(out, "removed", facts.removed, limit=10)
