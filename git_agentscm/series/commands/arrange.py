"""`patch drop`, `disable`, `enable`, `move` and `squash`: which patches there are, and in what order."""

from typing import Annotated, Literal, TypeVar

from pydantic import Field

from git_agentscm.core.command import Change, Cli, Committing, Context
from git_agentscm.git import commits, messages
from git_agentscm.git.errors import invalid
from git_agentscm.git.text import squeezed
from git_agentscm.series.model import active_patch, metadata, patch_identity, trailers
from git_agentscm.series.model.current import Current
from git_agentscm.series.model.operation import Todo
from git_agentscm.series.model.patch_arguments import NamedPatch, Text
from git_agentscm.series.model.record import DisabledPatch, Metadata, Patch
from git_agentscm.series.rewrite import restack
from git_agentscm.series.rewrite.restack import Restack, Restacked, RestackPlan
from git_agentscm.store.model import Model, Word


class Arranging(Committing):
    patch: NamedPatch
    reason: Annotated[Text | None, Cli(("-r", "--reason"), "TEXT")] = Field(
        None, description="Why; kept in the series' history."
    )
    autostash: bool | None = Field(
        None,
        description="Set uncommitted changes aside, and put them back at the end. Default: rebase.autoStash.",
    )


class MoveArguments(Arranging):
    before: Annotated[Word | None, Cli(metavar="PATCH")] = Field(None, description="Put it below this patch.")
    after: Annotated[Word | None, Cli(metavar="PATCH")] = Field(None, description="Put it above this patch.")
    position: Annotated[int | None, Cli(metavar="N")] = Field(
        None, ge=1, description="Make it the Nth patch, counting from the base."
    )


class SquashArguments(Arranging):
    into: Annotated[Word | None, Cli(metavar="PATCH")] = Field(
        None, description="The patch that takes it in. Default: the one below it."
    )
    message: Annotated[Text | None, Cli(("-m", "--message"), "TEXT")] = Field(
        None, description="The message of the result. Default: both messages."
    )


class Arranged(Model):
    """`patches` are the names afterwards, oldest first."""

    patch: str
    summary: str
    patches: list[str]


class ArrangeResult(Arranged, Restacked):
    pass


class ArrangePlan(Arranged, RestackPlan):
    pass


class DropResult(ArrangeResult):
    type: Literal["patch_drop"] = "patch_drop"


class DropPlan(ArrangePlan):
    type: Literal["patch_drop_plan"] = "patch_drop_plan"


class DisableResult(ArrangeResult):
    type: Literal["patch_disable"] = "patch_disable"


class DisablePlan(ArrangePlan):
    type: Literal["patch_disable_plan"] = "patch_disable_plan"


class EnableResult(ArrangeResult):
    type: Literal["patch_enable"] = "patch_enable"


class EnablePlan(ArrangePlan):
    type: Literal["patch_enable_plan"] = "patch_enable_plan"


class MoveResult(ArrangeResult):
    type: Literal["patch_move"] = "patch_move"


class MovePlan(ArrangePlan):
    type: Literal["patch_move_plan"] = "patch_move_plan"


class SquashResult(ArrangeResult):
    type: Literal["patch_squash"] = "patch_squash"


class SquashPlan(ArrangePlan):
    type: Literal["patch_squash_plan"] = "patch_squash_plan"


def drop(ctx: Context, args: Arranging) -> Change[DropPlan, DropResult]:
    """The patch stays reachable from the recovery tag, and `log` shows the reason. A draft or a disabled
    patch can be dropped too.
    """
    now = restack.prepare(ctx)
    if off := next((patch for patch in now.series.disabled if args.patch in (patch.name, patch.id)), None):
        job = _job(ctx, now, "drop", off.name, args)
        job.record_dropped(off, "dropped")
        job.change(disabled=[patch for patch in now.series.disabled if patch is not off])
        return _change(job, off.name, DropPlan, DropResult)
    target = active_patch.target(ctx.repo, now.series, args.patch)
    job = _job(ctx, now, "drop", target.name, args)
    if target.patch:
        restack.refuse_bookkeeping(now.series, target.patch)
        job.remove(target.patch, "dropped")
    else:
        job.only([active_patch.update(ctx.repo, now.series, None)])
    return _change(job, target.name, DropPlan, DropResult)


def disable(ctx: Context, args: Arranging) -> Change[DisablePlan, DisableResult]:
    """The branch loses the patch, and the series keeps it, with its place and the reason, for
    `patch enable`.
    """
    now = restack.prepare(ctx)
    patch = _movable(ctx, now, args.patch)
    job = _job(ctx, now, "disable", patch.name, args)
    place = job.place(patch.id)
    off = DisabledPatch(
        **dict(patch), reason=job.reason or "", after=job.todo[place - 1].patch.id if place else None
    )
    job.remove(patch, "disabled")
    job.change(disabled=[*now.series.disabled, off])
    return _change(job, patch.name, DisablePlan, DisableResult)


def enable(ctx: Context, args: Arranging) -> Change[EnablePlan, EnableResult]:
    """The patch goes back above the one that it followed, or on top if that one is gone."""
    now = restack.prepare(ctx)
    disabled = {patch.id: patch for patch in now.series.disabled}
    off = disabled.pop(active_patch.find(ctx.repo, now.series.disabled, args.patch).id)
    job, after = _job(ctx, now, "enable", off.name, args), off.after
    for _ in disabled:
        after = disabled[after].after if after in disabled else after
    ids = [item.patch.id for item in job.todo]
    place = 0 if after is None else ids.index(after) + 1 if after in ids else len(ids)
    name = patch_identity.claim(off.name, {patch.name for patch in now.series.patches})
    patch = Patch(id=off.id, name=name, commit=off.commit, subject=off.subject)
    if off.id not in ids and all(item.source != off.commit for item in job.todo):
        job.todo.insert(place, Todo(patch=patch, source=off.commit))
    job.change(disabled=list(disabled.values()))
    return _change(job, name, EnablePlan, EnableResult)


def move(ctx: Context, args: MoveArguments) -> Change[MovePlan, MoveResult]:
    """If patches depend on each other's lines, it stops at the conflict as a rebase does."""
    if sum(each is not None for each in (args.before, args.after, args.position)) != 1:
        raise invalid(None, "give one of --before, --after and --position")
    now = restack.prepare(ctx)
    patch = _movable(ctx, now, args.patch)
    job = _job(ctx, now, "move", patch.name, args)
    item = job.todo.pop(job.place(patch.id))
    if args.position is not None:
        if (place := args.position - 1) > len(job.todo):
            raise invalid("position", f"the last position is {len(job.todo) + 1}")
    elif (other := active_patch.find(ctx.repo, now.series.patches, args.before or args.after)) == patch:
        raise invalid("before" if args.before else "after", f"{patch.name} cannot go beside itself")
    else:
        place = job.place(other.id) + (args.after is not None)
    job.todo.insert(place, item)
    return _change(job, patch.name, MovePlan, MoveResult)


def squash(ctx: Context, args: SquashArguments) -> Change[SquashPlan, SquashResult]:
    """The patch that takes the other in keeps its name, place, author and trailers, and gains its scope,
    checks and trailers. Another author is credited with Co-authored-by.
    """
    repo, now = ctx.repo, restack.prepare(ctx)
    patch, patches = _movable(ctx, now, args.patch), now.series.patches
    if not args.into and patch == patches[0]:
        raise invalid("into", f"{patch.name} is the first patch: say with --into which one takes it in")
    into = _movable(ctx, now, args.into or patches[patches.index(patch) - 1].id)
    if into == patch:
        raise invalid("into", f"{patch.name} cannot be squashed into itself")
    job = _job(ctx, now, "squash", f"{patch.name} into {into.name}", args)
    kept, gone = commits.read_many(repo, [into.commit, patch.commit])
    parts = [messages.split(repo, trailers.without(each.message)) for each in (kept, gone)]
    texts = [messages.split(repo, args.message)] if args.message else parts
    rows = [row for each in (*texts, *parts) for row in each.trailers]
    rows += messages.co_authors(kept.author_name, [gone.author_name])
    text = messages.joined("\n\n".join(each.text for each in texts), rows)
    said = {
        key: value or trailers.read(gone.message)[key] for key, value in trailers.read(kept.message).items()
    }
    words = trailers.reworded(repo, kept, trailers.edited(repo, text, said)) or kept.oid
    made = commits.read(repo, words)
    job.remove(patch, "squashed", into.id)
    # The earlier of the two is applied first, since the later may build on it.
    sources = [each.commit for each in patches if each in (into, patch)]
    result, place = into.model_copy(update={"subject": made.subject}), job.place(into.id)
    job.todo[place : place + 1] = [
        Todo(patch=result, source=s, words=words, folds=bool(n)) for n, s in enumerate(sources)
    ]
    first, second = metadata.of(repo, now.series, [into, patch])
    scope = (
        list(dict.fromkeys(first.scope + second.scope))
        if first.scope_declared or second.scope_declared
        else None
    )
    names = {check.name for check in first.checks}
    more = [
        c.model_copy(update={"name": patch_identity.claim(c.name, names)})
        for c in second.checks
        if c not in first.checks
    ]
    job.describe(into.id, Metadata(kind=first.kind, scope=scope, checks=first.checks + more))
    return _change(job, into.name, SquashPlan, SquashResult)


def _movable(ctx: Context, now: Current, wanted: str) -> Patch:
    restack.refuse_bookkeeping(now.series, patch := active_patch.find(ctx.repo, now.series.patches, wanted))
    return patch


def _job(ctx: Context, now: Current, kind: str, what: str, args: Arranging) -> Restack:
    job = Restack(ctx, now, kind, f"{kind} {what}")
    job.reason, job.autostash = squeezed(args.reason or "") or None, args.autostash
    return job


PlanT = TypeVar("PlanT", bound=ArrangePlan)
ResultT = TypeVar("ResultT", bound=ArrangeResult)


def _change(
    job: Restack, name: str, plan_type: type[PlanT], result_type: type[ResultT]
) -> Change[PlanT, ResultT]:
    def plan() -> PlanT:
        names = list(dict.fromkeys(item.patch.name for item in job.todo))
        return plan_type(**dict(job.plan()), patch=name, summary=job.summary, patches=names)

    def apply() -> ResultT:
        done = job.apply()
        return result_type(
            **dict(done), patch=name, summary=job.summary, patches=[p.name for p in job.result.patches]
        )

    return Change(plan, apply)
