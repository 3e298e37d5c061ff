import re
from dataclasses import replace
from typing import Annotated, Literal

from pydantic import Field

from git_agentscm.command import Acting, Change, Cli, Context, Plan
from git_agentscm.errors import Error, invalid
from git_agentscm.evidence.gates import Gate
from git_agentscm.git import refs, remotes
from git_agentscm.model import Model, Oid, Text, Word
from git_agentscm.series import current, delivery, operation, publication
from git_agentscm.series.publication import Draft
from git_agentscm.sharing import gating
from git_agentscm.store import actor, journal, oplog, unions

Override = Annotated[
    Text | None,
    Cli(metavar="REASON"),
    Field(description="Publish although gates are not satisfied. Who and why is published as evidence."),
]


class PublishArguments(Acting):
    append: bool = Field(
        False,
        description="Publish a rewrite as a fast-forward, by a merge that has your tree and the old tip "
        "as its second parent.",
    )
    replace: Annotated[Word | None, Cli(metavar="COMMIT")] = Field(
        None,
        description="Replace the remote's branch although it holds other people's work, provided that "
        "its tip is COMMIT. That tip gets a recovery tag.",
    )
    override: Override = None


class Publication(Model):
    """`lease` is the tip that the remote's branch must still have; null means that it must not exist."""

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


class PublishResult(Publication):
    type: Literal["publish"] = "publish"


class PublishPlan(Publication, Plan):
    type: Literal["publish_plan"] = "publish_plan"
    atomic: Literal[True] = True


def publish(ctx: Context, args: PublishArguments) -> Change[PublishPlan, PublishResult]:
    """The branch, the series' record and its recovery tags go in one atomic push, each under an explicit
    lease. If the remote's branch has a commit that this series never held, the commit is named and nothing
    is pushed. Publishing again after any failure is safe.

    The branch's tip must satisfy the gates of the policy that is published there; see `gate status`.
    """
    repo, stored = ctx.repo, current.require(ctx.repo)
    if args.replace and not re.fullmatch("[0-9a-f]{7,}", args.replace):
        raise invalid("replace", "--replace takes a commit id of at least 7 digits; a ref could move unseen")
    operation.refuse_unfinished(repo, stored.binding.series)
    draft = publication.prepare(ctx, stored, append=args.append, replace=args.replace)
    return carry_out(
        ctx, draft, actor.identify(repo, args.identity).name, args.override, replacing=bool(args.replace)
    )


def carry_out(
    ctx: Context, draft: Draft, me: str, override: str | None, *, replacing: bool = False
) -> Change[PublishPlan, PublishResult]:
    repo, passage = ctx.repo, gating.enforce(ctx, draft, me, override)
    parcel, series = replace(draft.delivery, updates=[*draft.delivery.updates, *passage.there]), draft.series
    branch, state, *tags = parcel.updates
    local = [update for update in draft.before + draft.after if update.old != update.new]
    sent = parcel.updates if any(update.old != update.new for update in parcel.updates) else []
    facts = Publication(
        remote=parcel.remote,
        branch=series.branch,
        head=series.tip,
        patch_count=len(series.patches),
        lease=branch.old,
        fast_forward=draft.fast_forward,
        up_to_date=not sent,
        recovery_tags=[tag.ref for tag in tags if tag.ref.startswith(f"{parcel.prefix}/recovery/")],
        refspecs=[remotes.refspec(update.swap) for update in sent],
        leases={update.ref: update.old for update in sent},
        gates=passage.gates,
        overridden=passage.overridden,
    )

    def plan() -> PublishPlan:
        return PublishPlan(
            **dict(facts),
            reads=[f"refs on {parcel.remote}"],
            writes=[f"{update.ref} on {parcel.remote}" for update in sent if update.old != update.new],
            hooks=["pre-push"] if sent else [],
            ref_updates=[*local, *passage.here],
        )

    def apply() -> PublishResult:
        if sent and not state.old:
            delivery.refuse_hidden(repo, parcel)
        refs.swap(repo, [update.swap for update in draft.before], "publish")
        try:
            if sent:
                delivery.send(repo, parcel, draft.ours)
        except Error as error:
            # What the record names counts as held, so a --replace that failed must not stay in it.
            if replacing and error.code != "publication_uncertain":
                refs.swap(repo, [(update.ref, update.new, update.old) for update in draft.before], "publish")
            raise
        refs.swap(repo, [update.swap for update in draft.after], "publish")
        for pushed in passage.here:
            unions.absorb(repo, pushed.ref, pushed.new)
        if sent or local:
            ctx.operation_id = draft.id
            entry = oplog.LogEntry(
                id=draft.id,
                kind="publish",
                subject=series.id,
                summary=f"publish to {parcel.remote}/{series.branch}",
                outcome="done",
                finished_at=journal.now(),
                branch=draft.ours.binding.branch,
                ref_updates=local,
            )
            oplog.append(repo, entry, [draft.state])
        return PublishResult(**dict(facts))

    return Change(plan, apply)
