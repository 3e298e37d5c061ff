"""The series as the branch has it now: the stored record, brought up to date in memory."""

from collections.abc import Sequence
from dataclasses import dataclass

from git_agentscm.core.command import Context
from git_agentscm.core.forks import binding as bindings
from git_agentscm.core.forks.binding import Binding
from git_agentscm.git import history, refs
from git_agentscm.git.errors import Error, command_line, count, git_command, unmet
from git_agentscm.git.repository import Repository
from git_agentscm.series.model import operation, own_commits, patch_identity, record, shape, stray_guesses
from git_agentscm.series.model.own_commits import OwnCommits
from git_agentscm.series.model.record import Series
from git_agentscm.series.model.upstream import UpstreamLink


@dataclass(frozen=True)
class StoredSeries:
    binding: Binding
    # The commit that holds `record`.
    state: str
    record: Series

    @property
    def link(self) -> UpstreamLink:
        return UpstreamLink(self.binding.upstream_remote, self.record.upstream.ref)


@dataclass(frozen=True)
class Current(StoredSeries):
    series: Series
    own: OwnCommits

    @property
    def has_merged(self) -> bool:
        """Whether it takes upstream by merges, and has done so. Its patches then are history."""
        return self.series.method == "merge" and self.own.merges_upstream

    def graph(self, repo: Repository) -> shape.Shape:
        return shape.of(repo, self.own, self.series.tip, self.series.patches)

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


def find(repo: Repository, branch: str | None = None) -> StoredSeries | None:
    binding = bindings.of_branch(repo, branch) if branch else bound(repo)
    found = record.stored(repo, binding.series) if binding else None
    return StoredSeries(binding, *found) if binding and found else None


def require(repo: Repository) -> StoredSeries:
    if stored := find(repo):
        return stored
    binding = bound(repo)
    operation.refuse_unfinished(repo, binding.series if binding else None)
    raise not_initialized(repo)


def not_initialized(repo: Repository) -> Error:
    branch = refs.current_branch(repo)
    others = [found.branch for found in bindings.everywhere(repo).values() if found.branch != branch]
    if (queue := f"{bindings.QUEUE}{branch}") in others:
        message = f"the patches of {branch} are commits on {queue}"
        return Error("not_initialized", message, suggest=git_command("switch", queue))
    return Error(
        "not_initialized",
        f"branch {branch} has no series" if branch else "HEAD is detached, so there is no series",
        causes=[f"branches that have one: {', '.join(others)}"] if others else [],
        suggest=command_line("init") if branch else "git branch",
    )


def load(ctx: Context) -> Current:
    if not (stored := find(ctx.repo, ctx.branch) if ctx.branch else require(ctx.repo)):
        raise Error("not_initialized", f"branch {ctx.branch} has no series")
    return follow(ctx, stored)


def tip_of(repo: Repository, branch: str) -> str:
    if tip := refs.get(repo, refs.HEADS + branch):
        return tip
    raise unmet(f"branch {branch} has no commits", "git status")


def follow(
    ctx: Context, stored: StoredSeries, also_upstream: Sequence[str] = (), *, tip: str | None = None
) -> Current:
    """Take in whatever plain git has done to the branch since the record was written, or to get to `tip`."""
    repo, old = ctx.repo, stored.record
    _mention_manifest(ctx, old)
    tip = tip or tip_of(repo, stored.binding.branch)
    if tip == old.tip:
        found = own_commits.measure(repo, tip, old.bases)
        matching = patch_identity.match(repo, old.patches, found.commits)
    else:
        found, matching = _remeasure(ctx, stored, tip, also_upstream)
    patches = patch_identity.patches_for(found.commits, matching.found)
    for patch in patches:
        if rivals := matching.ambiguous.get(patch.commit):
            ctx.notice(
                "patch_identity_ambiguous",
                f"{patch.commit[:10]} cannot be told apart from {', '.join(p.name for p in rivals)}, "
                f"so it counts as a new patch, {patch.name}.",
                patch=patch.name,
                commit=patch.commit,
                commits=[rival.commit for rival in rivals],
            )
    base_name = old.base_name if found.base == old.base else history.tagged(repo).get(found.base)
    series = old.replacing(
        base=found.base, base_name=base_name, other_bases=found.other_bases, tip=tip, patches=patches
    )
    if tip != old.tip:
        back = [off for off in old.waiting if off.commit in found.parents]
        series = series.replacing(disabled=[off for off in old.disabled if off not in back])
        series = stray_guesses.marked(repo, series, old, found)
    return Current(stored.binding, stored.state, old, series, found)


def _mention_manifest(ctx: Context, series: Series) -> None:
    asked, kept = ctx.manifest, series.documents and series.documents.manifest
    if asked and not (kept and ctx.repo.cwd / asked == ctx.repo.cwd / kept):
        ctx.notice(
            "manifest_unused", f"The series is kept in refs/agentscm, and {asked} is not generated from it."
        )
    ctx.manifest = None


def _remeasure(
    ctx: Context, stored: StoredSeries, tip: str, also_upstream: Sequence[str]
) -> tuple[OwnCommits, patch_identity.Matching]:
    repo, old = ctx.repo, stored.record
    seen = stored.link.last_seen(repo)
    upstream = [*old.bases, *([seen] if seen else []), *also_upstream]
    found = own_commits.measure(repo, tip, upstream)
    if any(patch.commit == found.base for patch in old.patches):
        # Upstream merged these very commits. They stay until a rebase drops them, and says so.
        found = own_commits.measure(repo, tip, old.bases)
    matching = patch_identity.match(repo, old.patches, found.commits)
    below = _below_known_patches(found, matching)
    if below and (release := _release_among(repo, below, found.base, stored)):
        return own_commits.measure(repo, tip, [*upstream, release]), matching
    if below:
        ctx.notice(
            "base_uncertain",
            f"Counting {count(len(below), 'new commit')} below the known patches as the series' own. "
            f"Any that are upstream's stop counting once {stored.link.name} is fetched.",
            commit=below[0],
        )
    return found, matching


def _below_known_patches(found: OwnCommits, matching: patch_identity.Matching) -> list[str]:
    lowest = next((commit.oid for commit in found.commits if commit.oid in matching.found), None)
    below: list[str] = []
    if lowest and lowest != found.commits[0].oid:
        while found.parents[lowest] and (lowest := found.parents[lowest][0]) in found.parents:
            below.append(lowest)
    return below


def upstream_branches(repo: Repository, stored: StoredSeries) -> list[str]:
    """Their tips as last fetched. In the fork's own repository, other branches may be anybody's."""
    link = stored.link
    if link.remote in (bindings.LOCAL, bindings.downstream(repo, stored.binding)):
        return [tip for tip in [link.last_seen(repo)] if tip]
    return list(refs.read(repo, f"refs/remotes/{link.remote}/").values())


def _release_among(repo: Repository, below: list[str], base: str, stored: StoredSeries) -> str | None:
    """A tag or another branch of upstream that the patches were rebased onto with plain git."""
    unknown_upstream = set(history.walk(repo, below[:1], [base, *upstream_branches(repo, stored)]))
    tagged = history.tagged(repo)
    return next((commit for commit in below if commit in tagged or commit not in unknown_upstream), None)


def idle(ctx: Context) -> Current:
    now = load(ctx)
    operation.refuse_unfinished(ctx.repo, now.series.id)
    return now
