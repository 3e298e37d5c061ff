"""Make one patch of two."""

from git_agentscm.commands import _patches
from git_agentscm.commands._patches import ArrangeResult, Arranging
from git_agentscm.core.command import Context, Write
from git_agentscm.core.declarations import option
from git_agentscm.git import commits, messages
from git_agentscm.git.commits import Commit
from git_agentscm.git.errors import invalid
from git_agentscm.git.repository import Repository
from git_agentscm.series.model import fixup_targets, metadata, trailers
from git_agentscm.series.model.current import Current
from git_agentscm.series.model.operation import Todo
from git_agentscm.series.model.patch_arguments import Text
from git_agentscm.series.model.record import Patch
from git_agentscm.series.rewrite import restack
from git_agentscm.series.rewrite.steps import fixups
from git_agentscm.store.model import Word


class SquashArguments(Arranging):
    into: Word | None = option(
        None,
        "PATCH",
        "The patch that takes it in. Default: the one that a fixup names, or else the one below.",
    )
    message: Text | None = option(
        None, "-m --message TEXT", "The message of the result. Default: both messages."
    )


def run(ctx: Context, args: SquashArguments) -> Write[ArrangeResult]:
    """The patch that takes the others in keeps its name, place, author and trailers, and gains their scopes,
    checks and trailers. Another author is credited with Co-authored-by. A `fixup!` leaves no words.
    """
    repo, now = ctx.repo, restack.prepare(ctx)
    gone = _patches.movable(ctx, now, args.names)
    into = _patches.movable(ctx, now, [args.into or _taker(repo, now, gone)])[0]
    if into in gone:
        raise invalid("into", f"{into.name} cannot be squashed into itself")
    job = _patches.job_for(ctx, now, "squash", f"{_patches.listed(gone)} into {into.name}", args)
    kept = commits.read(repo, into.commit)
    words = trailers.reworded(repo, kept, _joint_message(repo, kept, gone, args.message)) or kept.oid
    for patch in gone:
        job.remove(patch, "squashed", into.id)
    # The earlier ones are applied first, since the later may build on them.
    sources = [each.commit for each in now.series.patches if each == into or each in gone]
    result, place = into.replacing(subject=commits.read(repo, words).subject), job.place(into.id)
    job.todo[place : place + 1] = [
        Todo(patch=result, source=s, words=words, folds=bool(n)) for n, s in enumerate(sources)
    ]
    job.describe(into.id, metadata.joined(repo, now.series, [into, *gone]))
    return _patches.change(job, into.name)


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
    topics = now.graph(repo).topic_names()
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
