"""A change as separate hunks, of which any can be applied without the others."""

from collections.abc import Iterable
from itertools import groupby
from typing import NamedTuple

from git_agentscm.git import commits, diffs, trees
from git_agentscm.git.merging.hunks import lines_of
from git_agentscm.git.repository import Repository
from git_agentscm.git.trees import Entry
from git_agentscm.resolve import edits
from git_agentscm.resolve.edits import Edit


class FileHunk(NamedTuple):
    """Without an `edit` it is the whole file, which becomes `entry`: one that is new, deleted or binary.
    With `is_mode`, only its mode changes.
    """

    path: str
    edit: Edit | None
    entry: Entry | None
    is_mode: bool = False

    @property
    def line(self) -> int | None:
        return self.edit.start + 1 if self.edit else None


def between(repo: Repository, commit: str, tree: str) -> list[FileHunk]:
    found, old_tree = [], commits.tree_of(repo, commit)
    for path in (change.path for change in diffs.between(repo, old_tree, tree)):
        old, new = (trees.entry_at(repo, each, path) for each in (old_tree, tree))
        texts = [repo.objects.read(each.oid) for each in (old, new) if each and each.mode.startswith("100")]
        if old and new and len(texts) == 2 and not any(b"\0" in text for text in texts):
            if old.mode != new.mode:
                found.append(FileHunk(path, None, old._replace(mode=new.mode), is_mode=True))
            hunks = diffs.hunks_of_path(repo, old_tree, tree, path)
            found += [FileHunk(path, edit, new) for edit in edits.of_hunks(hunks, lines_of(texts[1]))]
        else:
            found.append(FileHunk(path, None, new))
    return found


def applied(repo: Repository, commit: str, hunks: Iterable[FileHunk]) -> str:
    """The tree of `commit` with these hunks."""
    tree, changes = commits.tree_of(repo, commit), dict[str, Entry | None]()
    in_order = sorted(hunks, key=lambda hunk: (hunk.path, hunk.line or 0))
    for path, group in groupby(in_order, lambda hunk: hunk.path):
        own = list(group)
        changes[path] = start = trees.entry_at(repo, tree, path) if own[0].edit else own[0].entry
        if start and (some := [hunk.edit for hunk in own if hunk.edit]):
            lines = lines_of(repo.objects.read(start.oid))
            new = edits.applied(lines, some, 0, len(lines))
            changes[path] = start._replace(oid=repo.objects.write("blob", b"".join(new)))
    return trees.edit(repo, tree, changes)
