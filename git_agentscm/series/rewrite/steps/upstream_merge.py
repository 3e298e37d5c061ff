"""Taking upstream by a merge, which rewrites nothing."""

from collections.abc import Sequence

from git_agentscm.core.command import Context
from git_agentscm.git import commits, committing, history, text
from git_agentscm.git.merging import causes, remerge
from git_agentscm.git.merging.merge import OURS, THEIRS, Merger, real_path
from git_agentscm.git.repository import Repository
from git_agentscm.series.model import shape
from git_agentscm.series.model.operation import PatchFate, Todo
from git_agentscm.series.model.own_commits import OwnCommits
from git_agentscm.series.model.record import Patch
from git_agentscm.series.model.upstream import NewBase
from git_agentscm.series.rewrite.steps import mechanical
from git_agentscm.series.rewrite.steps.topics import Steps
from git_agentscm.series.rewrite.upstreamed import UpstreamChanges


def steps(
    repo: Repository, own: OwnCommits, tip: str, patches: Sequence[Patch], target: NewBase, branch: str
) -> Steps:
    message = f"Merge {'tag ' if target.tag else ''}'{target.name}' into {branch}\n"
    author = committing.author(repo) if repo.committer else None
    made = commits.private_writer(repo).create(
        commits.tree_of(repo, tip), [tip, target.commit], message, author
    )
    merge = shape.as_patch(commits.read(repo, made))
    merge = merge.replacing(name=text.claim_name(merge.name, {patch.name for patch in patches}))
    takers = taken(repo, own, own.base, target.commit)
    done = [
        PatchFate(
            **dict(patch),
            fate="upstreamed" if patch.commit in takers else "clean",
            upstream_commit=takers.get(patch.commit),
            new_commit=patch.commit,
        )
        for patch in patches
    ]
    return Steps(done, [Todo(patch=merge, source=made, words=made, is_merge=True, joins=target.commit)], tip)


def prepared(ctx: Context, todo: Todo, commands: Sequence[tuple[str, str]]) -> Todo:
    """The merge as a pick of what upstream changed, once the fork's commands have run on both ends."""
    repo, words = ctx.repo, commits.read(ctx.repo, todo.source)
    ours, theirs = words.parents
    plain = repo.shared(Merger).of_commits(ours, theirs)
    pick = commits.read(repo, remerge.as_pick(repo, words, ours, theirs, plain, {}))
    old, new = commits.tree_of(repo, pick.parents[0]), pick.tree
    for name, command in commands:
        old = mechanical.output(ctx, name, command, old, "the merge base")
        new = mechanical.output(ctx, name, command, new, "upstream's side")
    writer = commits.private_writer(repo)
    source = writer.copy(words, new, [writer.copy(words, old, pick.parents)])
    return todo.replacing(source=source, prepared=True)


def taken(repo: Repository, own: OwnCommits, since: str, until: str) -> dict[str, str]:
    """By a patch's commit, the upstream commit in that span that made just its change, if that stands."""
    upstream = UpstreamChanges(repo, since, until, own.commits)
    return {commit.oid: taker for commit in own.commits if (taker := upstream.verdict(commit).kept_from)}


def taken_so_far(repo: Repository, own: OwnCommits) -> dict[str, str]:
    """The same for all of upstream that the branch has merged."""
    oldest = history.common_ancestor(repo, own.footings) if own.merges_upstream else None
    return taken(repo, own, oldest, own.base) if oldest else {}


def blamed(repo: Repository, fates: Sequence[PatchFate], todo: Todo) -> list[PatchFate]:
    """With the patches that made the fork's side of the merge's conflicts as in conflict: in those paths,
    and with upstream's commits that made the other side there.
    """
    tip, onto = commits.read(repo, todo.patch.commit).parents
    top, source, merger = commits.read(repo, tip), commits.read(repo, todo.source), repo.shared(Merger)
    merge = merger.pick(source, top.tree) if todo.prepared else merger.of_commits(tip, onto)

    def makers(side: int, newest: str, stop: str) -> dict[str, list[str]]:
        commit = commits.read(repo, newest)
        searches = {
            real_path(path): causes.search(repo, merge._replace(conflicts={path: stages}), side, commit, stop)
            for path, stages in merge.conflicts.items()
        }
        return dict(zip(searches, repo.map(lambda search: search(), searches.values()), strict=True))

    own, upstreams, found = makers(OURS, tip, onto), makers(THEIRS, onto, tip), []
    for fate in fates:
        paths = sorted(path for path in own if fate.commit in own[path])
        cause = list(dict.fromkeys(commit for path in paths for commit in upstreams[path]))
        found.append(
            fate.replacing(fate="conflict", paths=paths, conflicting_commits=cause) if paths else fate
        )
    return found
