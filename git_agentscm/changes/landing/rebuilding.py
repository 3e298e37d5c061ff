"""Building again a result that a queue has checked, perhaps in another clone."""

from dataclasses import replace

from git_agentscm.changes.landing.queue_entries import Part, QueueEntry
from git_agentscm.changes.landing.results import SetAside
from git_agentscm.changes.landing.rules import Policies
from git_agentscm.changes.landing.strategies import Builder
from git_agentscm.changes.news import News
from git_agentscm.changes.review import authority as authorities
from git_agentscm.changes.review.authority import Authority, Home
from git_agentscm.checks import revisions
from git_agentscm.core.command import Context
from git_agentscm.git import history, refs
from git_agentscm.git.errors import invalid, unmet
from git_agentscm.resolve.standing import Standing


def merged(ctx: Context, head: str, name: str) -> tuple[str, str]:
    """The commit that `name` stands for, which is fetched if need be, and `head` merged into that."""
    repo = ctx.repo

    def is_on_a_branch() -> bool:
        commit, tips = repo.resolve(f"{name}^{{commit}}"), refs.read(repo, refs.HEADS, "refs/remotes/")
        return bool(commit and history.reaches(repo, list(tips.values()), commit))

    if not is_on_a_branch() and not ctx.planning:
        News(ctx).wait(0)
    onto = revisions.commit(repo, name, "onto")
    if not is_on_a_branch():  # Its commands are to run, and a message from anyone may have named it.
        raise invalid("onto", f"{name} is on no branch, here or on the remote")
    authority = Authority(repo, Home(), authorities.of_branch(repo, None))
    authority.head, authority.standing = onto, Standing(repo, onto, ctx, needs_trust=False)
    strategy = Policies(authority).at(onto).land.strategy
    builder = Builder(replace(ctx, planning=True), authority, strategy)
    try:
        built = builder.build(QueueEntry(head[:12], [Part(head, None, base=onto)], None), onto)
    except SetAside as why:
        raise unmet(f"{head[:10]} cannot be merged into {name}: {why.message}") from None
    return onto, built.commit if built else onto
