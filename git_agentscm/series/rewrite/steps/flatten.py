"""Turning a branch with merges into a line of patches on its own base, ending at exactly the same tree."""

from collections.abc import Sequence

from git_agentscm.core.command import Context
from git_agentscm.git import commits, history, messages
from git_agentscm.git.merging import conflicts
from git_agentscm.git.repository import Repository
from git_agentscm.series.model.operation import Todo
from git_agentscm.series.model.own_commits import OwnCommits
from git_agentscm.series.model.patch_identity import Namer
from git_agentscm.series.model.record import Patch
from git_agentscm.series.rewrite import replay
from git_agentscm.series.rewrite.steps.topics import Steps
from git_agentscm.series.rewrite.upstreamed import UpstreamChanges

_MESSAGE = """\
Keep what only the merges held

This branch had merge commits. Replaying its other commits in a line does
not give the tree of {tip}. This patch is the difference:
conflict resolutions, and changes that were made in the merges themselves.
"""
_DIFFERENCE = """\
Carry the fork's changes

This is all that the fork differs in from the upstream commit that it last
merged.
"""


def difference(repo: Repository, own: OwnCommits, tip: str) -> list[Todo]:
    """As one patch, without what later commits and merges have replaced. The last commit gives its author."""
    last = own.commits[-1] if own.commits else commits.read(repo, tip)
    others = messages.co_authors(last.author_name, [commit.author_name for commit in own.commits])
    message = messages.joined(_DIFFERENCE, others)
    whole = commits.private_writer(repo).create(commits.tree_of(repo, tip), [own.base], message, last.author)
    return [Todo(patch=Namer([]).patch(commits.read(repo, whole), "fork"), source=whole)]


def line_up(
    ctx: Context, own: OwnCommits, tip: str, patches: Sequence[Patch], onto: str | None = None
) -> Steps:
    """`onto` is the base on which the branch is to get this line, and with it any new patch. Those are
    `done` that the base already has, since the branch merged them back from upstream.
    """
    repo, originals = ctx.repo, list(map(Todo.of, patches))
    if not own.merges:
        return Steps([], originals, own.base)
    oldest = history.common_ancestor(repo, own.footings) or own.base
    run = replay.Replay(repo, oldest, own.base, originals)
    later = UpstreamChanges(repo, oldest, onto, own.commits) if onto else run.upstream
    writer, line = commits.private_writer(repo), Steps([], [], own.base)
    head, tree, goal = own.base, commits.tree_of(repo, own.base), commits.tree_of(repo, tip)
    for number, todo in enumerate(originals, 1):
        ctx.progress("Flattening", number, len(originals))
        step = run.step(todo, tree)
        result = conflicts.forced(repo, step.merge, goal) if step.fate == "conflict" else step.tree
        if onto and step.fate == "upstreamed" and not later.still_has(step.source):
            line.todo.append(todo)  # It changes nothing here, and has its say on the new base.
            continue
        if step.drops:
            line.done.append(run.describe(step))
            continue
        # A patch whose lines a merge has carried elsewhere stays, empty, for the sake of its message.
        tree = result
        head = todo.source if step.source.parents == (head,) else writer.copy(step.source, tree, [head])
        line.todo.append(Todo(patch=todo.patch, source=head))
    if tree != goal:
        message = _MESSAGE.format(tip=tip[:12])
        message = messages.vetted(repo, message) if onto and not ctx.planning else message
        residual = commits.read(repo, writer.create(goal, [head], message))
        patch = Namer(patches).patch(residual, "merge-resolutions").replacing(commit=tip)
        line.todo.append(Todo(patch=patch, source=residual.oid, from_merges=True))
    return line
