"""The name that a series is published under. Until the remote has had it, that follows `git branch -m`."""

from git_agentscm.core.command import Context
from git_agentscm.core.forks import binding
from git_agentscm.git import refs
from git_agentscm.git.repository import Repository
from git_agentscm.series.adoption import own_branch
from git_agentscm.series.model.current import StoredSeries
from git_agentscm.series.remote import published


def present(repo: Repository, stored: StoredSeries) -> str:
    bound, recorded = stored.binding, stored.record.branch
    if recorded in (bound.branch, binding.chosen_name(repo, bound.branch)):
        return recorded
    fetched = refs.get(repo, f"refs/remotes/{binding.downstream(repo, bound)}/{recorded}")
    if fetched or published.last_exchanged(repo, bound):
        return recorded
    return bound.branch if refs.renamed(repo).get(recorded) == bound.branch else recorded


def follow(ctx: Context, stored: StoredSeries) -> StoredSeries:
    """The series under its present name. A plan moves no ref."""
    repo = ctx.repo
    if (name := present(repo, stored)) == stored.record.branch:
        return stored
    setup = own_branch.adopt(ctx, name, own_branch.InitRequest(downstream_branch=name), stored)
    if not ctx.planning:
        # In this order the branch has a series at every moment.
        refs.swap(repo, [update.swap for update in setup.updates if update.new], "rename")
        binding.save(repo, setup.now.binding)
        refs.swap(repo, [update.swap for update in setup.updates if not update.new], "rename")
    return setup.now
