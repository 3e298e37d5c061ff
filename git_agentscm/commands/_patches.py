"""What the verbs of `patch` share: the arguments and outcome of rearranging, and their text."""

from collections.abc import Sequence

from git_agentscm.commands import _restack
from git_agentscm.core.command import Committing, Context, Write
from git_agentscm.core.declarations import argument
from git_agentscm.core.terminal import Hints, Terminal
from git_agentscm.git.errors import command_line, count
from git_agentscm.git.text import squeezed
from git_agentscm.series.model import active_patch
from git_agentscm.series.model.current import Current
from git_agentscm.series.model.metadata import PatchInfo
from git_agentscm.series.model.patch_arguments import Autostash, HistoryReason, NamedPatch
from git_agentscm.series.model.record import Patch
from git_agentscm.series.rewrite import restack
from git_agentscm.series.rewrite.restack import Restack, Restacked
from git_agentscm.store.model import Word


class Rearranging(Committing):
    reason: HistoryReason = None
    autostash: Autostash = None


class Arranging(Rearranging):
    patch: NamedPatch
    more: list[Word] = argument([], "PATCH", "Further patches.", max_length=1000)

    @property
    def names(self) -> list[str]:
        return list(dict.fromkeys([self.patch, *self.more]))


class ArrangeResult(Restacked):
    """`patch` names what it was done to, with commas between several. `patches` are the names afterwards."""

    patch: str
    summary: str
    patches: list[str]


def movable(ctx: Context, now: Current, names: list[str]) -> list[Patch]:
    """In the order of the series."""
    wanted = [active_patch.find(ctx.repo, now.series.patches, name) for name in names]
    for patch in wanted:
        restack.refuse_bookkeeping(now.series, patch)
    return [patch for patch in now.series.patches if patch in wanted]


def listed(patches: Sequence[Patch]) -> str:
    return ", ".join(patch.name for patch in patches)


def job_for(ctx: Context, now: Current, kind: str, what: str, args: Rearranging) -> Restack:
    job = Restack(ctx, now, kind, f"{kind} {what}")
    job.reason, job.autostash = squeezed(args.reason or "") or None, args.autostash
    job.carry_from = None
    return job


def change(job: Restack, name: str) -> Write[ArrangeResult]:
    def outcome(done: Restacked) -> ArrangeResult:
        patches = job.result.patches if done.new_tip else [item.patch for item in job.todo]
        names = list(dict.fromkeys(patch.name for patch in patches))
        return ArrangeResult(**dict(done), patch=name, summary=job.summary, patches=names)

    return job.write(outcome)


REFRESH = [(command_line("patch", "refresh"), "to capture what you have staged")]


def show_profile(out: Terminal, about: PatchInfo, *, trailers: bool = True) -> None:
    out.labelled("kind", [about.kind])
    said = {"purpose": about.purpose, "upstream": about.upstream_status, "drop when": about.drop_when}
    for label, text in said.items():
        out.labelled(label, [text] if text and trailers else [])
    out.labelled("made by", about.run.split("\n") if about.run else [])
    out.labelled("scope", about.scope, limit=10)
    out.labelled("checks", [f"{check.name}: {check.run}" for check in about.checks])


def show(out: Terminal, result: ArrangeResult) -> Hints:
    verb, _, what = result.summary.partition(" ")
    past = {"drop": "Dropped", "squash": "Squashed", "pick": "Picked"}.get(verb, f"{verb.title()}d")
    left = count(len(result.patches), "patch")
    ending = out.did(f". {result.branch} has {left}.", f", leaving {left}.")
    out.line(out.did(past, f"Would {verb}"), " ", ("bold", what), ending)
    return _restack.done(out, result)
