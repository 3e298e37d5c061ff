"""Moving, with a rebase, the local branches that were built on the series."""

from collections.abc import Mapping

from git_agentscm.command import Context
from git_agentscm.git import commits, history, refs, worktree
from git_agentscm.git.commits import Writer
from git_agentscm.git.merge import Merger
from git_agentscm.git.repository import Repository
from git_agentscm.series import binding
from git_agentscm.series.operation import SeriesOperation
from git_agentscm.store import recovery
from git_agentscm.store.journal import RefUpdate


def find(repo: Repository, tip: str, first_patch: str) -> dict[str, str]:
    """The tips of branches that have some of the series and commits of their own, and carry no series."""
    bound = {each.ref for each in binding.everywhere(repo).values()}
    options = ("--format=%(refname) %(objectname)", f"--contains={first_patch}", f"--no-merged={tip}")
    rows = (row.split(" ") for row in repo.text("for-each-ref", *options, refs.HEADS).splitlines())
    return {ref: oid for ref, oid in rows if ref not in bound}


def move(
    ctx: Context,
    merger: Merger,
    writer: Writer,
    operation: SeriesOperation,
    tips: Mapping[str, str],
    moved: dict[str, str],
) -> list[RefUpdate]:
    """`moved` has the new place of each old commit. A branch that cannot follow cleanly stays,
    with a notice.
    """
    repo, updates = ctx.repo, list[RefUpdate]()
    for number, (ref, tip) in enumerate(tips.items(), 1):
        name = ref.removeprefix(refs.HEADS)
        place = worktree.other_checkout(repo, name)
        if (
            problem := f"it is checked out in {place}"
            if place
            else _replay(repo, merger, writer, operation, tip, moved)
        ):
            mend = f"git rebase --onto {operation.branch} {operation.old_tip[:12]} {name}"
            ctx.notice(
                "dependent_not_moved",
                f"Left {name} where it was, since {problem}. To move it: {mend}",
                commit=tip,
            )
            continue
        updates.append(
            recovery.tag(repo, f"{operation.id}-{number}", tip, f"{name} before {operation.summary}")
        )
        updates.append(RefUpdate(ref=ref, old=tip, new=moved[tip]))
    return updates


def _replay(
    repo: Repository,
    merger: Merger,
    writer: Writer,
    operation: SeriesOperation,
    tip: str,
    moved: dict[str, str],
) -> str | None:
    """Branches that share commits go on sharing them, since `moved` learns each."""
    for commit in commits.read_many(repo, history.walk(repo, [tip], [operation.old_tip], "--reverse")):
        if commit.oid in moved:
            continue
        if len(commit.parents) != 1 or commit.parents[0] not in moved:
            return "it has merges"
        onto = commits.read(repo, moved[commit.parents[0]])
        merge = merger.pick(commit, onto.tree)
        if not merge.clean:
            return f"{commit.oid[:10]} conflicts in {', '.join(merge.paths)}"
        moved[commit.oid] = writer.copy(commit, merge.tree, [onto.oid])
    return None
