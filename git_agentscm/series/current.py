"""The series as the branch has it now: the stored record, brought up to date in memory."""

from collections.abc import Sequence
from dataclasses import dataclass

from git_agentscm.command import Context
from git_agentscm.errors import Error, command_line
from git_agentscm.git import history, refs
from git_agentscm.git.repository import Repository
from git_agentscm.series import binding as bindings
from git_agentscm.series import identity, operation, record, shape
from git_agentscm.series.binding import Binding
from git_agentscm.series.record import Series
from git_agentscm.series.shape import Shape
from git_agentscm.series.upstream import Link


@dataclass(frozen=True)
class Stored:
    binding: Binding
    # The commit that holds `record`.
    state: str
    record: Series

    @property
    def link(self) -> Link:
        return Link(self.binding.upstream_remote, self.record.upstream.ref)


@dataclass(frozen=True)
class Current(Stored):
    series: Series
    shape: Shape

    def saved(self, repo: Repository) -> str:
        """A commit that holds `series`. No ref moves."""
        if self.series == self.record:
            return self.state
        return record.write(repo, self.series, [self.state], "follow the branch")


def bound(repo: Repository) -> Binding | None:
    """The checked-out branch's series. With HEAD detached, the one being rebased here, or the only one."""
    if branch := refs.current_branch(repo):
        return bindings.of_branch(repo, branch)
    everywhere = bindings.everywhere(repo)
    if running := operation.unfinished(repo, None):
        return everywhere.get(running.operation.subject)
    return next(iter(everywhere.values())) if len(everywhere) == 1 else None


def find(repo: Repository) -> Stored | None:
    binding = bound(repo)
    found = record.stored(repo, binding.series) if binding else None
    return Stored(binding, *found) if binding and found else None


def require(repo: Repository) -> Stored:
    if stored := find(repo):
        return stored
    binding = bound(repo)
    operation.refuse_unfinished(repo, binding.series if binding else None)
    raise not_initialized(repo)


def not_initialized(repo: Repository) -> Error:
    branch = refs.current_branch(repo)
    others = [found.branch for found in bindings.everywhere(repo).values() if found.branch != branch]
    return Error(
        "not_initialized",
        f"branch {branch} has no series" if branch else "HEAD is detached, so there is no series",
        causes=[f"branches that have one: {', '.join(others)}"] if others else [],
        suggest=command_line("init") if branch else "git branch",
    )


def load(ctx: Context) -> Current:
    return follow(ctx, require(ctx.repo))


def tip_of(repo: Repository, branch: str) -> str:
    if tip := refs.get(repo, refs.HEADS + branch):
        return tip
    raise Error("precondition_failed", f"branch {branch} has no commits", suggest="git status")


def follow(ctx: Context, stored: Stored, also_upstream: Sequence[str] = ()) -> Current:
    """Take in whatever plain git has done to the branch since the record was written."""
    repo, old = ctx.repo, stored.record
    tip = tip_of(repo, stored.binding.branch)
    if tip == old.tip:
        found = shape.measure(repo, tip, [old.base])
        matching = identity.match(repo, old.patches, found.commits)
    else:
        found, matching = _remeasure(repo, stored, tip, also_upstream)
    patches = identity.patches_for(found.commits, matching.found)
    for patch in patches:
        if rivals := matching.ambiguous.get(patch.commit):
            ctx.notice(
                "patch_identity_ambiguous",
                f"{patch.commit[:10]} cannot be told from others like {', '.join(p.name for p in rivals)}, "
                f"so it counts as a new patch, {patch.name}.",
                patch=patch.name,
                commit=patch.commit,
                commits=[rival.commit for rival in rivals],
            )
    base_name = old.base_name if found.base == old.base else history.tagged(repo).get(found.base)
    changes = {"base": found.base, "base_name": base_name, "tip": tip, "patches": patches}
    return Current(stored.binding, stored.state, old, old.model_copy(update=changes), found)


def _remeasure(
    repo: Repository, stored: Stored, tip: str, also_upstream: Sequence[str]
) -> tuple[Shape, identity.Matching]:
    old = stored.record
    seen = stored.link.last_seen(repo)
    upstream = [old.base, *([seen] if seen else []), *also_upstream]
    found = shape.measure(repo, tip, upstream)
    if any(patch.commit == found.base for patch in old.patches):
        # Upstream merged these very commits. They stay until a rebase drops them, and says so.
        found = shape.measure(repo, tip, [old.base])
    matching = identity.match(repo, old.patches, found.commits)
    if release := _release_below(repo, found, matching, stored.link):
        found = shape.measure(repo, tip, [*upstream, release])
    return found, matching


def _release_below(repo: Repository, found: Shape, matching: identity.Matching, link: Link) -> str | None:
    """A tag or another branch of upstream that the patches were rebased onto with plain git."""
    lowest = next((commit.oid for commit in found.commits if commit.oid in matching.found), None)
    if lowest is None or lowest == found.commits[0].oid:
        return None
    below: list[str] = []
    while found.parents[lowest] and (lowest := found.parents[lowest][0]) in found.parents:
        below.append(lowest)
    branches = refs.read(repo, f"refs/remotes/{link.remote}/").values()
    unknown_upstream = set(history.walk(repo, below[:1], [found.base, *branches]))
    tagged = history.tagged(repo)
    return next((commit for commit in below if commit in tagged or commit not in unknown_upstream), None)
