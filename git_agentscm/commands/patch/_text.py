from git_agentscm.commands import _restack
from git_agentscm.commands.patch._arrangement import ArrangeResult
from git_agentscm.core import lists
from git_agentscm.core.terminal import Terminal
from git_agentscm.git.errors import command_line, count
from git_agentscm.series.model.metadata import PatchInfo

REFRESH = [(command_line("patch", "refresh"), "to capture what you have staged")]


def profile(out: Terminal, about: PatchInfo, *, trailers: bool = True) -> None:
    lists.labelled(out, "kind", [about.kind])
    said = {"purpose": about.purpose, "upstream": about.upstream_status, "drop when": about.drop_when}
    for label, text in said.items():
        lists.labelled(out, label, [text] if text and trailers else [])
    lists.labelled(out, "scope", about.scope, limit=10)
    lists.labelled(out, "checks", [f"{check.name}: {check.run}" for check in about.checks])


def arranged(out: Terminal, result: ArrangeResult) -> lists.Hints:
    verb, _, what = result.summary.partition(" ")
    past = {"drop": "Dropped", "squash": "Squashed", "pick": "Picked"}.get(verb, f"{verb.title()}d")
    left = count(len(result.patches), "patch")
    ending = out.did(f". {result.branch} has {left}.", f", leaving {left}.")
    out.line(out.did(past, f"Would {verb}"), " ", ("bold", what), ending)
    return _restack.done(out, result)
