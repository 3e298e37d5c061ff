"""The last patch, which owns the generated files.

They are regenerated, never merged: the patch is replayed without them, and they are added again at the end.
Whatever else it holds is the user's, and is replayed like any patch.
"""

from collections.abc import Sequence

from git_agentscm.git import commits, diffs, text, trees
from git_agentscm.git.commits import Writer
from git_agentscm.git.repository import Repository
from git_agentscm.series.generated import documents
from git_agentscm.series.model.operation import PatchFate, Todo
from git_agentscm.series.model.record import DocumentSettings, Patch, Series
from git_agentscm.store.documents import blob

_MESSAGE = """\
Keep the fork's generated documents

Downstream-Reason: Own the generated documents of the patch series.
Upstream-Status: Inappropriate [downstream tooling]
Drop-When: The fork no longer keeps these documents.
"""


def stripped(repo: Repository, todo: Todo, *settings: DocumentSettings | None) -> Todo:
    """`todo` without the files that are generated under any of `settings`."""
    source = commits.read(repo, todo.source)
    changed = diffs.differences(repo, [f"{source.oid} {source.parents[0]}"])[0].files
    generated = (path for path in changed if any(documents.is_generated(s, path) for s in settings))
    edits = {path: changed[path][0] for path in generated}
    if not edits:
        return todo
    bare = commits.private_writer(repo).copy(source, trees.edit(repo, source.tree, edits), source.parents)
    return todo.replacing(source=bare)


def moved_last(repo: Repository, todo: Sequence[Todo], before: Series, after: Series) -> list[Todo]:
    def is_its(item: Todo) -> bool:
        return before.is_bookkeeping(item.patch) or after.is_bookkeeping(item.patch)

    its = [stripped(repo, item, before.documents, after.documents) for item in todo if is_its(item)]
    return [item for item in todo if not is_its(item)] + its


def regenerate(
    repo: Repository, writer: Writer, series: Series, done: list[PatchFate], head: str, tips: Sequence[str]
) -> tuple[list[PatchFate], str]:
    """`done` and `head` with the documents of `series` in the last patch, which is made if it is missing.

    `tips` are what the branch held before. A commit of theirs that is just what is needed is used again.
    """
    assert series.documents
    top = commits.read(repo, head)
    files = documents.generate(repo, series, [commits.tree_of(repo, tip) for tip in tips])
    entries = {path: blob(repo, content) for path, content in files.items()}
    tree, own = trees.edit(repo, top.tree, entries), next(filter(series.is_bookkeeping, done), None)
    if own and own.new_commit == head:
        earlier = {(c.tree, c.parents, c.message): c.oid for c in commits.read_many(repo, tips[::-1])}
        new = earlier.get((tree, top.parents, top.message)) or writer.copy(top, tree, top.parents)
        return [own.replacing(new_commit=new) if fate is own else fate for fate in done], new
    new, others = writer.create(tree, [head], _MESSAGE), [fate for fate in done if fate is not own]
    if own and own.new_commit:  # The user committed on top of it at a stop, and it is an ordinary patch now.
        others = [f.replacing(id=own.new_commit[:12]) if f is own else f for f in done]
    name = text.claim_name(series.documents.name, {fate.name for fate in others})
    patch = Patch(id=series.documents.patch, name=name, commit=new, subject=_MESSAGE.partition("\n")[0])
    return [*others, PatchFate(**dict(patch), fate="clean", new_commit=new)], new


def changed(repo: Repository, old_tip: str, new_tip: str, *settings: DocumentSettings | None) -> list[str]:
    """The generated files that differ between two tips."""
    found = diffs.between(repo, old_tip, new_tip) if any(settings) else []
    return [each.path for each in found if any(documents.is_generated(s, each.path) for s in settings)]
