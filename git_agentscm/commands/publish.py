"""Push the branch and its series at once, erasing nobody's work."""

import re
from collections.abc import Sequence
from typing import Annotated, Literal

from pydantic import Field

from git_agentscm.checks import sharing as evidence
from git_agentscm.checks.gates import Gate
from git_agentscm.checks.notes import Notes
from git_agentscm.commands import _gates, _outgoing
from git_agentscm.commands._outgoing import Leaving
from git_agentscm.commands._publish import gate_check
from git_agentscm.commands._publish.gate_check import Passage
from git_agentscm.core import branch_move
from git_agentscm.core.command import (
    Absent,
    Acting,
    Cli,
    Committing,
    Context,
    Effects,
    Planned,
    PlanOnly,
    Write,
)
from git_agentscm.core.declarations import CommandLine, flag, option
from git_agentscm.core.forks.binding import PROPOSALS
from git_agentscm.core.terminal import Terminal
from git_agentscm.git import commits, refs, remotes
from git_agentscm.git.error_details import RemoteDetails
from git_agentscm.git.errors import Error, LostRace, command_line, count, git_command, invalid, unmet
from git_agentscm.series.adoption import own_branch
from git_agentscm.series.model import current, operation
from git_agentscm.series.remote import force_check, pending_push, reviewing, shared_resolutions
from git_agentscm.series.remote.pending_push import PendingPush
from git_agentscm.store import documents, outbox, push, retry, transition, unions
from git_agentscm.store.model import Model, Oid, Text, Word
from git_agentscm.store.push import Parcel

Override = Annotated[
    Text | None,
    Cli(metavar="REASON"),
    Field(description="Publish although gates are not satisfied. Who and why is published as evidence."),
]


class PublishArguments(Committing, Acting):
    append: bool = flag(
        "Publish a rewrite as a fast-forward, by a merge that has your tree and the old tip as its second "
        "parent."
    )
    replace: Word | None = option(
        None,
        "COMMIT",
        "Replace the remote's branch although it holds other people's work, provided that its tip is "
        "COMMIT. That tip gets a recovery tag.",
    )
    override: Override = None


class PublishResult(Model):
    """`lease` is the tip that the remote's branch must still have; null means that it must not exist."""

    type: Literal["publish"] = "publish"
    remote: str
    branch: str
    head: Oid
    patch_count: int
    lease: Oid | None
    fast_forward: bool
    up_to_date: bool
    recovery_tags: list[str]
    refspecs: list[str]
    leases: dict[str, Oid | None]
    gates: list[Gate]
    overridden: list[str]
    atomic: PlanOnly[Literal[True]] = True
    leaving: PlanOnly[Leaving | Absent] = None


def run(ctx: Context, args: PublishArguments) -> Write[PublishResult]:
    """The branch, the series' record, its recovery tags and its evidence go in one atomic push, each under an
    explicit lease. A commit that was amended or dropped before it was ever published stays in this clone. If
    the remote's branch has a commit that this series never held, the commit is named and nothing is pushed.
    Publishing again after any failure is safe.

    The branch's tip must satisfy the gates of the policy that is published there; see `gate status`.
    """
    repo, stored = ctx.repo, current.require(ctx.repo)
    if stored.record.branch.startswith(PROPOSALS):
        problem = f"{stored.binding.branch} is a proposal, which is proposed again or promoted"
        raise unmet(problem, command_line("publish", "--propose"))
    if args.replace and not re.fullmatch("[0-9a-f]{7,}", args.replace):
        raise invalid(
            "replace", "--replace takes a commit id of at least 7 digits, since a ref could move meanwhile"
        )
    operation.refuse_unfinished(repo, stored.binding.series)
    stored = own_branch.under_present_name(ctx, stored)
    draft = pending_push.prepare(ctx, stored, append=args.append, replace=args.replace)
    return carry_out(ctx, draft, args.override)


def carry_out(
    ctx: Context, draft: PendingPush, override: str | None, *, promoting: bool = False
) -> Write[PublishResult]:
    repo, remote, series = ctx.repo, draft.remote, draft.series
    reviewing.refuse_waiting(series.waiting)
    updates = [update.swap for update in (draft.branch, draft.state, *draft.tags)]
    push.check(remote, core := Parcel(updates, draft.public.disabled, for_review=promoting))
    passage = gate_check.enforce(ctx, draft, override)
    local = [update for update in draft.before + draft.after if update.old != update.new]

    def facts(parcel: Parcel, leaving: Leaving | None = None) -> PublishResult:
        sent = parcel.updates if parcel.moves else []
        return PublishResult(
            remote=remote.name,
            branch=series.branch,
            head=series.tip,
            patch_count=len(series.patches),
            lease=draft.branch.old,
            fast_forward=draft.fast_forward,
            up_to_date=not sent,
            recovery_tags=[tag.ref for tag in draft.tags],
            refspecs=list(map(remotes.refspec, sent)),
            leases={ref: old for ref, old, _ in sent},
            gates=passage.gates,
            overridden=[record.name for record in passage.overrides],
            leaving=leaving,
        )

    def plan() -> Planned[PublishResult]:
        records = _records(ctx, draft, passage)
        parcel = push.joined([core, *records.values()])
        taken_in = {unions.EVIDENCE: gate_check.evidence_of_both(ctx, draft)}
        taken_in |= {ref: new for ref, sent in records.items() for _, _, new in sent.updates}
        here = [ref for ref, new in taken_in.items() if new != refs.get(repo, ref)]
        effects = Effects(
            reads=[f"refs on {remote.name}"],
            writes=[*(f"{ref} on {remote.name}" for ref, old, new in parcel.updates if old != new), *here],
            hooks=["pre-push"] if parcel.moves else [],
            ref_updates=local,
        )
        return facts(parcel, _outgoing.of(remote, parcel)), effects

    def attempt() -> tuple[Parcel, dict[str, Parcel]]:
        """Only a race for the evidence or the resolutions is run again. One for the branch is the user's."""
        records = _records(ctx, draft, passage)
        parcel = push.joined([core, *records.values()])
        try:
            push.send(remote, parcel)
        except LostRace:
            if any(remote.listed.get(ref) != old for ref, old, _ in core.updates):
                raise force_check.overtaken(remote, draft.ours, draft.branch) from None
            raise
        return parcel, records

    def apply() -> PublishResult:
        refs.swap(repo, [update.swap for update in draft.before], "publish")
        try:
            parcel, records = retry.until_won(attempt)
        except Error as error:
            # What the record names counts as held, so a push that failed must not stay in it.
            if error.code != "publication_uncertain" and remote.listed.get(draft.branch.ref) != series.tip:
                refs.swap(repo, [update.inverse.swap for update in draft.before], "publish")
            _advise(error, draft, ["publish", "--promote"] if promoting else ["publish"])
            raise
        for ref, sent in records.items():
            outbox.note_sent(remote, ref, sent)
        if parcel.moves or local:
            _conclude(ctx, draft)
        return facts(parcel)

    return Write(plan, apply)


def _conclude(ctx: Context, draft: PendingPush) -> None:
    """This clone follows the push. A branch that someone has gone on with meanwhile stays."""
    repo, ours, series = ctx.repo, draft.ours, draft.series
    before, after = ([u for u in some if u.old != u.new] for some in (draft.before, draft.after))
    if move := operation.branch_update(after):
        try:
            branch_move.rehearse(repo, move)
        except Error as error:
            ctx.notice("branch_not_moved", f"This clone's {ours.binding.branch} stays: {error.message}.")
            after.remove(move)
    summary = f"publish to {draft.remote.name}/{series.branch}"
    journal = operation.begin(repo, ours.binding, "publish", summary, ours.series.tip)
    states = (ours.state, *(update.new for update in before if update.ref == series.ref))
    journal.save(keep=states, id=draft.id, ref_updates=after, earlier_updates=before)
    ctx.operation_id = draft.id
    transition.complete(journal, None)


def _records(ctx: Context, draft: PendingPush, passage: Passage) -> dict[str, Parcel]:
    """By ref: the evidence on the series' commits, with any that a gate rests on, and the resolutions."""
    repo, remote, series = ctx.repo, draft.remote, draft.series
    notes = gate_check.evidence_of_both(ctx, draft)
    if passage.overrides:
        notes = Notes(repo, notes).after(notes, passage.overrides)
    found = {}
    if notes != remote.value(unions.EVIDENCE):
        own = commits.read_many(repo, [series.tip, *(patch.commit for patch in series.patches)])
        # A record's id begins as its tree's does.
        starts = (
            *(commit.tree for commit in own),
            *(gate.record[:8] for gate in passage.gates if gate.record),
        )
        found[unions.EVIDENCE] = evidence.parcel(remote, notes, lambda tree: tree.startswith(starts))
    if refs.get(repo, unions.RESOLUTIONS):
        try:
            shared_resolutions.fetched(remote)
        except Error as error:
            error.raise_unless(*documents.UNREADABLE)
            ctx.notice("resolutions_not_sent", f"Your resolutions stay here: {error.message}.")
        else:
            both = outbox.take_in(remote, unions.RESOLUTIONS, planning=ctx.planning).commit
            found[unions.RESOLUTIONS] = shared_resolutions.parcel(remote, both, series.tip)
    return found


def _advise(error: Error, draft: PendingPush, again: Sequence[str]) -> None:
    append = command_line(*again, "--append")
    if error.retryable and not error.suggest:
        error.suggest = command_line(*again)
    elif isinstance(error.details, RemoteDetails) and (
        blamed := [cause for cause in error.causes if cause.startswith(f"{draft.branch.ref}: ")]
    ):
        error.causes.append(f"if the branch accepts only fast-forwards: {append}")
        error.suggest = append if "fast-forward" in blamed[0] else error.suggest


def show_plan(out: Terminal, plan: PublishResult) -> None:
    show(out, plan.replacing(recovery_tags=[]))
    if plan.leaving:
        _outgoing.leaving(out, plan.leaving)
    if plan.refspecs:
        out.paragraph(git_command("push", "--atomic", plan.remote))
    for refspec, (ref, lease) in zip(plan.refspecs, plan.leases.items(), strict=True):
        out.line("    ", ("dim", f"--force-with-lease={ref}:{lease or ''}"))
        out.line("    ", refspec)


def show(out: Terminal, facts: PublishResult) -> None:
    verb = out.did("Published", "Would publish")
    where, patches = f"{facts.remote}/{facts.branch}", count(facts.patch_count, "patch")
    if facts.lease is None:
        how = "a new branch"
    elif facts.lease == facts.head:
        how = "the branch was there already"
    else:
        how = f"{'a fast-forward from' if facts.fast_forward else 'replacing'} {facts.lease[:10]}"
    if facts.up_to_date:
        out.line(("bold", where), f" and its series are already published, at {facts.head[:10]}.")
    else:
        out.line(f"{verb} {patches} to ", ("bold", where), f" at {facts.head[:10]} ({how}).")
    _gates.rows(out, facts.gates)
    out.labelled("recovery", facts.recovery_tags, limit=4)


COMMAND_LINE = CommandLine(shortcuts={"--propose": ("pr.propose", {}), "--promote": ("pr.promote", {})})
