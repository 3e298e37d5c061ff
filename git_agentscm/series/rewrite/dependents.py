"""Moving, with a rebase, the local branches that were built on the series."""

from itertools import takewhile

from git_agentscm.core.command import Context
from git_agentscm.core.forks import binding
from git_agentscm.git import commits, history, refs
from git_agentscm.git.checkout import uncommitted, worktree
from git_agentscm.git.commits import Commit
from git_agentscm.git.errors import git_command
from git_agentscm.git.repository import Repository
from git_agentscm.series.model import patch_identity
from git_agentscm.series.model.operation import RewriteProgress, SeriesOperation, Todo
from git_agentscm.series.model.record import Series
from git_agentscm.series.rewrite.replay import Replay
from git_agentscm.store import recovery
from git_agentscm.store.journal import RefUpdate

_TIPS = 200


def tips_of(series: Series) -> list[str]:
    """Its tip, and those that it has had on this base. A branch on an older base is a line of its own."""
    since = takewhile(lambda rewrite: rewrite.old_base in (series.base, None), reversed(series.history))
    earlier = (r.old_tip for r in since if r.old_base and r.has_old_tip and r.old_tip != series.base)
    return list(dict.fromkeys([series.tip, *earlier]))[:_TIPS]


def find(repo: Repository, series: Series) -> dict[str, str]:
    """The tips of branches that have some of the series and commits of their own, and carry no series."""
    tips = tips_of(series)
    starts = [series.patches[0].commit if series.patches else series.tip, *tips[1:]]
    bound = {each.ref for each in binding.everywhere(repo).values()}
    options = (
        "--format=%(refname) %(objectname)",
        *(f"--contains={start}" for start in starts),
        *(f"--no-merged={tip}" for tip in tips),
    )
    rows = (row.split(" ") for row in repo.rows("for-each-ref", *options, refs.HEADS))
    return {ref: oid for ref, oid in rows if ref not in bound}


def move(ctx: Context, operation: SeriesOperation, progress: RewriteProgress, head: str) -> list[RefUpdate]:
    """`head` is the series' new tip. A branch that cannot follow cleanly stays, with a notice."""
    repo, series, updates = ctx.repo, progress.was(ctx.repo), list[RefUpdate]()
    # The new place of each old commit. That of a dropped patch is the patch below it.
    new, moved, below = {fate.commit: fate.new_commit for fate in progress.done}, {}, progress.onto
    for patch in series.patches:
        below = moved[patch.commit] = new.get(patch.commit) or below
    moved |= {fate.commit: fate.new_commit for fate in progress.done if fate.is_merge and fate.new_commit}
    moved |= dict.fromkeys(tips_of(series), head)
    for number, (ref, tip) in enumerate(find(repo, series).items(), 1):
        name = ref.removeprefix(refs.HEADS)
        place = uncommitted.other_checkout(repo, name)
        own = commits.read_many(repo, history.walk(repo, [tip], tips_of(series), "--reverse"))
        problem = place and f"it is checked out in {place}"
        if command := worktree.reserved(repo).get(ref):
            problem = f"git {command} has reserved it"
        if problem := problem or _replay(ctx, progress, own, moved):
            there, fork = ["-C", str(place)] if place else [], (own[0].parents or [series.tip])[0]
            mend = git_command(*there, "rebase", "--onto", operation.branch, fork[:12], name)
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


def _replay(ctx: Context, progress: RewriteProgress, own: list[Commit], moved: dict[str, str]) -> str | None:
    """As the series' own patches are. Branches that share commits go on sharing them, by `moved`."""
    repo, todo = ctx.repo, list(map(Todo.of, patch_identity.patches_for(own, {})))
    run = Replay(repo, progress.old_base, progress.onto, todo)
    for commit, item in zip(own, todo, strict=True):
        if commit.oid in moved:
            continue
        if len(commit.parents) != 1 or commit.parents[0] not in moved:
            return "it has merges"
        onto = commits.read(repo, moved[commit.parents[0]])
        step = run.step(item, onto.tree)
        if step.fate == "conflict":
            return f"{commit.oid[:10]} conflicts in {', '.join(step.merge.paths)}"
        moved[commit.oid] = onto.oid if step.drops else ctx.writer().copy(commit, step.tree, [onto.oid])
    return None
