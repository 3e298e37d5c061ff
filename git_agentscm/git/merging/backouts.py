"""Did later history back a commit's change out, or only edit it?

Each hunk is followed through the versions of its file. Whatever might be a back-out counts as one.
"""

import re
from collections.abc import Iterable
from typing import NamedTuple

from git_agentscm.git import commits, diffs, trees
from git_agentscm.git.commits import Commit
from git_agentscm.git.merging.hunks import Lines, lines_of
from git_agentscm.git.repository import Repository

# Among repeated lines, a diff can show the same edit a little higher or lower.
_NEAR = 3


class _Edit(NamedTuple):
    """The lines `old` became `new`. `start` and `end` are its place in the version that is looked at."""

    start: int
    end: int
    old: Lines
    new: Lines


def first(repo: Repository, commit: Commit, paths: Iterable[str], tip: str) -> str | None:
    """A commit up to `tip` that takes back some of what `commit` did to `paths`."""
    for path in sorted(paths):
        edits = _edits(_version(repo, commit.oid, path), _version(repo, commit.parents[0], path))
        hunks = [edit._replace(old=edit.new, new=edit.old) for edit in edits]
        if found := _follow(repo, commit, commit, path, hunks, tip):
            return found
    return None


def _follow(
    repo: Repository, origin: Commit, start: Commit, path: str, hunks: list[_Edit], tip: str
) -> str | None:
    """Git leaves out the side of a merge that had no say in the file. If `start` is there, it was lost."""
    places = {start.oid: hunks}
    walk = ("--literal-pathspecs", "rev-list", "--topo-order", "--reverse", "--parents")
    rows = [row.split() for row in repo.rows(*walk, tip, "--not", *start.parents, "--", path)]
    for oid, *parents in rows:
        if not (known := [parent for parent in parents if parent in places]):
            continue
        commit, name = commits.read(repo, oid), path
        if not trees.entry_at(repo, commit.tree, path):
            name = diffs.renames(repo, known[0], oid).get(path, path)
        for parent in known:
            before, after = _version(repo, parent, path), _version(repo, oid, name)
            edits, old = _edits(before, after), places[parent]
            # A merge that rewrites the lines has preferred those of a side that never had them.
            overruled = known != parents and any(_overlap(hunk, edit) for hunk in old for edit in edits)
            if not overruled and not any(_is_undone(hunk, edits, before, after) for hunk in old):
                places[oid] = [_moved(hunk, edits) for hunk in old]
        if oid not in places or f"This reverts commit {origin.oid}" in commit.message:
            return oid
        if name != path:
            return _follow(repo, origin, commit, name, places[oid], tip)
    return None if rows and rows[-1][0] in places else tip


def _version(repo: Repository, commit: str, path: str) -> Lines:
    """Its mode counts as a first line."""
    if not (entry := trees.entry_at(repo, commits.tree_of(repo, commit), path)):
        return []
    content = entry.oid.encode() if entry.mode == trees.SUBMODULE else repo.objects.read(entry.oid)
    return lines_of(b"%s\n%s" % (entry.mode.encode(), content))


def _edits(old: Lines, new: Lines) -> list[_Edit]:
    found, shift = [], 0
    for start, removed, added in diffs.hunks(b"".join(old), b"".join(new)):
        end = start + removed
        found.append(_Edit(start, end, old[start:end], new[start + shift : start + shift + added]))
        shift += added - removed
    return found


def _overlap(hunk: _Edit, edit: _Edit, margin: int = 0) -> bool:
    return edit.start < hunk.end + margin and hunk.start - margin < edit.end


def _is_undone(hunk: _Edit, edits: list[_Edit], before: Lines, after: Lines) -> bool:
    """Whether what it removed is back, or what it added is gone."""
    removed, added = _words(hunk.old) - _words(hunk.new), _words(hunk.new) - _words(hunk.old)
    moved = _moved(hunk, edits)
    was, now = before[hunk.start : hunk.end], after[moved.start : moved.end]
    lost = added & _words(was) - _words(now)
    for edit in (edit for edit in edits if _overlap(hunk, edit, _NEAR)):
        if (set(hunk.old) - set(hunk.new)) & set(edit.new):
            return True
        if removed and _overlap(hunk, edit, 1) and removed <= _words(edit.new):
            return True
        if len(edit.new) < len(edit.old) and (lost or set(hunk.new) & set(edit.old)):
            return True
    if len(now) < len(hunk.new) or _count_code(now) < _count_code(was):
        return True
    # Punctuation is in every line. A hunk that only reorders has nothing by which to follow it.
    telling = {word for word in added if re.match(rb"\w", word)} or added
    return not removed and now != was and telling.isdisjoint(_words(now))


def _count_code(lines: Lines) -> int:
    """The lines that do not begin like a comment."""
    return sum(not re.match(rb"\s*(#|//|/\*|--|;|<!--)", line) for line in lines)


def _words(lines: Lines) -> set[bytes]:
    return set(re.findall(rb"\w+|\S", b"".join(lines)))


def _moved(hunk: _Edit, edits: list[_Edit]) -> _Edit:
    """To where it is after `edits`, with all that they put in its place."""
    inside = [edit for edit in edits if _overlap(hunk, edit)]
    shift = sum(len(edit.new) - len(edit.old) for edit in edits if edit.end <= hunk.start)
    growth = sum(len(edit.new) - len(edit.old) for edit in inside)
    start, end = min(each.start for each in (hunk, *inside)), max(each.end for each in (hunk, *inside))
    return hunk._replace(start=start + shift, end=end + shift + growth)
