"""`patch drop`, `disable`, `enable`, `move` and `squash`: which patches there are, and in what order."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Annotated, Literal, TypeVar

from pydantic import Field

from git_agentscm.core.command import Cli, Committing, Context, Write
from git_agentscm.git import commits, messages
from git_agentscm.git.commits import Commit
from git_agentscm.git.errors import invalid
from git_agentscm.git.repository import Repository
from git_agentscm.git.text import squeezed
from git_agentscm.series.model import (
    active_patch,
    fixup_targets,
    metadata,
    own_commits,
    patch_identity,
    record,
    shape,
    trailers,
)
from git_agentscm.series.model.current import Current
from git_agentscm.series.model.operation import Todo
from git_agentscm.series.model.patch_arguments import NamedPatch, Text
from git_agentscm.series.model.record import DisabledPatch, Patch
from git_agentscm.series.rewrite import restack
from git_agentscm.series.rewrite.restack import Restack, Restacked
from git_agentscm.series.rewrite.steps import fixups
from git_agentscm.series.rewrite.steps.topics import Beside
from git_agentscm.store.model import Word


class Rearranging(Committing):
    reason: Annotated[Text | None, Cli(("-r", "--reason"), "TEXT")] = Field(
        None, description="Why; kept in the series' history."
    )
    autostash: bool | None = Field(
        None,
        description="Set uncommitted changes aside, and put them back at the end. Default: rebase.autoStash.",
    )


class Arranging(Rearranging):
    patch: NamedPatch
    more: Annotated[list[Word], Cli(positional=True, metavar="PATCH")] = Field(
        [], max_length=1000, description="Further patches."
    )

    @property
    def names(self) -> list[str]:
        return list(dict.fromkeys([self.patch, *self.more]))


class MoveArguments(Arranging):
    before: Annotated[Word | None, Cli(metavar="PATCH")] = Field(None, description="Put it below this patch.")
    after: Annotated[Word | None, Cli(metavar="PATCH")] = Field(None, description="Put it above this patch.")
    position: Annotated[int | None, Cli(metavar="N")] = Field(
        None, ge=1, description="Make it the Nth patch, counting from the base."
    )


class SquashArguments(Arranging):
    into: Annotated[Word | None, Cli(metavar="PATCH")] = Field(
        None,
        description="The patch that takes it in. Default: the one that a fixup names, or else the one below.",
    )
    message: Annotated[Text | None, Cli(("-m", "--message"), "TEXT")] = Field(
        None, description="The message of the result. Default: both messages."
    )


class ArrangeResult(Restacked):
    """`patch` names what it was done to, with commas between several. `patches` are the names afterwards."""

    patch: str
    summary: str
    patches: list[str]


class DropResult(ArrangeResult):
    type: Literal["patch_drop"] = "patch_drop"


class DisableResult(ArrangeResult):
    type: Literal["patch_disable"] = "patch_disable"


class EnableResult(ArrangeResult):
    type: Literal["patch_enable"] = "patch_enable"


class MoveResult(ArrangeResult):
    type: Literal["patch_move"] = "patch_move"


class SquashResult(ArrangeResult):
    type: Literal["patch_squash"] = "patch_squash"


def drop(ctx: Context, args: Arranging) -> Write[DropResult]:
    """The patch stays reachable from the recovery tag, and `log` shows the reason. A draft or a disabled
    patch can be dropped too.
    """
    repo, now = ctx.repo, restack.prepare(ctx)
    off = [patch for patch in now.series.disabled if {patch.name, patch.id}.intersection(args.names)]
    rest = [name for name in args.names if all(name not in (patch.name, patch.id) for patch in off)]
    targets = {
        each.id: each for each in (active_patch.target(repo, now.series, name) for name in rest)
    }.values()
    names = ", ".join([*(patch.name for patch in off), *(target.name for target in targets)])
    job = job_for(ctx, now, "drop", names, args)
    job.change(disabled=[patch for patch in now.series.disabled if patch not in off])
    for patch in off:
        job.record_dropped(patch, "dropped")
    for target in targets:
        if target.patch:
            restack.refuse_bookkeeping(now.series, target.patch)
            job.remove(target.patch, "dropped")
        elif args.more:
            job.also.append(active_patch.update(repo, now.series, None))
        else:
            job.only([active_patch.update(repo, now.series, None)])
    return change(job, names, DropResult)


def disable(ctx: Context, args: Arranging) -> Write[DisableResult]:
    """The branch loses the patch, and the series keeps it, with its place and the reason, for
    `patch enable`.
    """
    now = restack.prepare(ctx)
    patches, ids = _movable(ctx, now, args.names), [patch.id for patch in now.series.patches]
    job = job_for(ctx, now, "disable", _listed(patches), args)
    for patch in patches:
        below = ids[: ids.index(patch.id)]
        off = DisabledPatch(**dict(patch), reason=job.reason or "", after=below[-1] if below else None)
        job.remove(patch, "disabled")
        job.change(disabled=[*job.after.disabled, off])
    return change(job, _listed(patches), DisableResult)


def enable(ctx: Context, args: Arranging) -> Write[EnableResult]:
    """The patch goes back above the one that it followed, or on top if that one is gone. A topic's merge
    comes back with it.
    """
    now = restack.prepare(ctx)
    disabled = {patch.id: patch for patch in now.series.disabled}
    wanted = {active_patch.find(ctx.repo, now.series.disabled, name).id for name in args.names}
    # One that followed another of them goes back after that one has.
    back = sorted(
        (disabled[key] for key in disabled if key in wanted), key=lambda off: len(_below(off, disabled))
    )
    job, names = (
        job_for(ctx, now, "enable", _listed(back), args),
        {patch.name for patch in now.series.patches},
    )
    enabled = []
    for off in back:
        del disabled[off.id]
        after, ids = _below(off, disabled)[-1], [item.patch.id for item in job.todo]
        place = 0 if after is None else ids.index(after) + 1 if after in ids else len(ids)
        name = patch_identity.claim(off.name, names)
        enabled.append(patch := Patch(id=off.id, name=name, commit=off.commit, subject=off.subject))
        if off.id not in ids and all(item.source != off.commit for item in job.todo):
            job.todo.insert(place, Todo(patch=patch, source=off.commit))
            _into_its_topic(ctx.repo, now, job, off)
    job.change(disabled=list(disabled.values()))
    return change(job, _listed(enabled), EnableResult)


def _into_its_topic(repo: Repository, now: Current, job: Restack, off: DisabledPatch) -> None:
    """As the series was before it was disabled, if this clone still has that."""
    rewrites = (r for r in reversed(now.series.history) if any(gone.id == off.id for gone in r.dropped))
    if not (before := next((r.before for r in rewrites), None)) or not repo.objects.info(before):
        return
    was = record.read(repo, before, f"the series before {off.name} was disabled")
    old = shape.of(repo, own_commits.measure(repo, was.tip, was.bases), was.tip, was.patches)
    # A merge that had a change of its own has become a patch.
    if off.id in old.topics() and old.merges.keys().isdisjoint(item.patch.id for item in job.todo):
        job.shape = job.shape or shape.of(repo, now.own, now.series.tip, now.series.patches)
        old.redirect({was.base: now.series.base})
        job.shape.put_back(off.id, old)
        job.beside[off.id] = Beside("kept")


def _below(off: DisabledPatch, disabled: dict[str, DisabledPatch]) -> list[str | None]:
    """The ids of what it followed, down to one that is not disabled."""
    found = [off.after]
    while (last := found[-1]) in disabled and last and len(found) <= len(disabled):
        found.append(disabled[last].after)
    return found


def move(ctx: Context, args: MoveArguments) -> Write[MoveResult]:
    """Several patches keep their order. With --before or --after, they join the other patch's topic. If
    patches depend on each other's lines, it stops at the conflict as a rebase does.
    """
    if sum(each is not None for each in (args.before, args.after, args.position)) != 1:
        raise invalid(None, "give one of --before, --after and --position")
    now = restack.prepare(ctx)
    patches = _movable(ctx, now, args.names)
    job = job_for(ctx, now, "move", _listed(patches), args)
    items = [job.todo.pop(job.place(patch.id)) for patch in patches]
    beside = Beside("listed")
    if args.position is not None:
        if (place := args.position - 1) > len(job.todo):
            raise invalid("position", f"the last position is {len(job.todo) + 1}")
    elif (other := active_patch.find(ctx.repo, now.series.patches, args.before or args.after)) in patches:
        raise invalid("before" if args.before else "after", f"{other.name} cannot go beside itself")
    else:
        place = job.place(other.id) + (args.after is not None)
        beside = Beside("before" if args.before else "after", other.id)
    job.todo[place:place] = items
    if args.position is None or [item.patch for item in job.todo] != now.series.patches:
        job.beside = {patches[0].id: beside} | {
            new.id: Beside("after", old.id) for old, new in pairwise(patches)
        }
    return change(job, _listed(patches), MoveResult)


def squash(ctx: Context, args: SquashArguments) -> Write[SquashResult]:
    """The patch that takes the others in keeps its name, place, author and trailers, and gains their scopes,
    checks and trailers. Another author is credited with Co-authored-by. A `fixup!` leaves no words.
    """
    repo, now = ctx.repo, restack.prepare(ctx)
    gone = _movable(ctx, now, args.names)
    into = _movable(ctx, now, [args.into or _taker(repo, now, gone)])[0]
    if into in gone:
        raise invalid("into", f"{into.name} cannot be squashed into itself")
    job = job_for(ctx, now, "squash", f"{_listed(gone)} into {into.name}", args)
    kept = commits.read(repo, into.commit)
    words = trailers.reworded(repo, kept, _joint_message(repo, kept, gone, args.message)) or kept.oid
    for patch in gone:
        job.remove(patch, "squashed", into.id)
    # The earlier ones are applied first, since the later may build on them.
    sources = [each.commit for each in now.series.patches if each == into or each in gone]
    result, place = into.model_copy(update={"subject": commits.read(repo, words).subject}), job.place(into.id)
    job.todo[place : place + 1] = [
        Todo(patch=result, source=s, words=words, folds=bool(n)) for n, s in enumerate(sources)
    ]
    job.describe(into.id, metadata.joined(repo, now.series, [into, *gone]))
    return change(job, into.name, SquashResult)


def _taker(repo: Repository, now: Current, gone: list[Patch]) -> str:
    patches = now.series.patches
    if any(map(fixup_targets.is_fixup, gone)):
        named = set(map(fixup_targets.of(repo, patches).get, (patch.id for patch in gone)))
        if len(named) == 1 and (target := named.pop()):
            return target
        raise invalid(
            "into",
            "these do not all name one earlier patch: use --into to name the patch to squash them into",
        )
    if gone[0] == patches[0]:
        raise invalid(
            "into", f"{gone[0].name} is the first patch: use --into to name the patch to squash it into"
        )
    before = patches[patches.index(gone[0]) - 1]
    topics = shape.of(repo, now.own, now.series.tip, patches).topic_names()
    if topics.get(before.id) != topics.get(gone[0].id):
        issue = (
            f"the patch before {gone[0].name} is in another topic: name the patch to squash into, with --into"
        )
        raise invalid("into", issue)
    return before.id


def _joint_message(repo: Repository, kept: Commit, gone: list[Patch], given: str | None) -> str:
    folded = commits.read_many(repo, [patch.commit for patch in gone if fixup_targets.is_fixup(patch)])
    others = commits.read_many(repo, [patch.commit for patch in gone if not fixup_targets.is_fixup(patch)])
    message = fixups.message_after(repo, kept.message, folded)
    every = [message, *(commit.message for commit in others)]
    parts = [messages.split(repo, trailers.without(each)) for each in every]
    texts = [messages.split(repo, given)] if given else parts
    rows = [row for each in (*texts, *parts) for row in each.trailers]
    rows += messages.co_authors(kept.author_name, [commit.author_name for commit in others])
    said = {
        key: next(filter(None, (trailers.read(each)[key] for each in every)), None) for key in trailers.KEYS
    }
    joint = messages.joined("\n\n".join(each.text for each in texts), rows)
    return trailers.edited(repo, trailers.forwarded_once(joint), said)


def _movable(ctx: Context, now: Current, names: list[str]) -> list[Patch]:
    """In the order of the series."""
    wanted = [active_patch.find(ctx.repo, now.series.patches, name) for name in names]
    for patch in wanted:
        restack.refuse_bookkeeping(now.series, patch)
    return [patch for patch in now.series.patches if patch in wanted]


def _listed(patches: Sequence[Patch]) -> str:
    return ", ".join(patch.name for patch in patches)


def job_for(ctx: Context, now: Current, kind: str, what: str, args: Rearranging) -> Restack:
    job = Restack(ctx, now, kind, f"{kind} {what}")
    job.reason, job.autostash = squeezed(args.reason or "") or None, args.autostash
    return job


ResultT = TypeVar("ResultT", bound=ArrangeResult)


def change(job: Restack, name: str, result_type: type[ResultT]) -> Write[ResultT]:
    def outcome(done: Restacked) -> ResultT:
        patches = job.result.patches if done.new_tip else [item.patch for item in job.todo]
        names = list(dict.fromkeys(patch.name for patch in patches))
        return result_type(**dict(done), patch=name, summary=job.summary, patches=names)

    return job.write(outcome)
