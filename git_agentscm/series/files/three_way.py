"""The files that a patch was made for, as the base of a merge where it does not apply."""

from collections.abc import Sequence
from contextlib import suppress
from difflib import SequenceMatcher
from typing import NamedTuple

from git_agentscm.git import trees
from git_agentscm.git.merging.hunks import Lines, lines_of
from git_agentscm.git.repository import Repository
from git_agentscm.git.trees import Entry
from git_agentscm.series.files import applying
from git_agentscm.series.files.applying import DiffOptions, Misfit
from git_agentscm.series.files.unified_diff import FileDiff


class PatchBase(NamedTuple):
    """It has only the patch's own files, so that a merge finds one that has been renamed.

    It `is_known` if the patch names each by its id. Any other is good only for showing a conflict.
    """

    tree: str
    is_known: bool


def base(repo: Repository, tree: str, diffs: Sequence[FileDiff], options: DiffOptions) -> PatchBase:
    files, is_known = dict[str, Entry | None](), True
    for diff in diffs:
        paths = options.paths(diff)
        path = next((each for each in paths if trees.entry_at(repo, tree, each)), "".join(paths[:1]))
        if not path or path in files:
            continue
        present = trees.entry_at(repo, tree, path)
        named = repo.objects.info(diff.old_blob) if diff.old_blob and not options.reverse else None
        if not (diff.new if options.reverse else diff.old):
            files[path] = None
            is_known &= diff.is_gits
        elif named and named.kind == "blob":
            files[path] = Entry(present.mode if present else _old_mode(diff), named.oid)
        else:
            files[path] = present and _with_old_lines(repo, tree, present, diff, options)
            is_known &= not diff.body
    return PatchBase(trees.edit(repo, None, files), is_known)


def _old_mode(diff: FileDiff) -> str:
    stated = diff.facts.get("old mode") or diff.facts.get("deleted file mode") or diff.facts.get("index", "")
    return next((mode for mode in (applying.PROGRAM, applying.LINK) if stated.endswith(mode)), trees.FILE)


def _with_old_lines(repo: Repository, tree: str, file: Entry, diff: FileDiff, options: DiffOptions) -> Entry:
    """The file with each hunk's old lines where they fit best."""
    with suppress(Misfit):
        applying.apply(repo, tree, [diff], options)
        return file
    if not diff.hunks or file.mode == trees.SUBMODULE:
        return file
    lines, made, done = lines_of(repo.objects.read(file.oid)), Lines(), 0
    for hunk in diff.hunks:
        old = hunk.new if options.reverse else hunk.old
        start, end = _likest(lines, old, done, hunk.start)
        made, done = made + lines[done:start] + old, end
    return Entry(file.mode, repo.objects.write("blob", b"".join(made + lines[done:])))


def _likest(lines: Lines, old: Lines, done: int, expected: int) -> tuple[int, int]:
    """The lines that stand where `old` stood. If half of them have changed, only the likeliest place."""
    telling = {line for line in old if line.strip()}
    scores = {
        start: len(telling.intersection(lines[start : start + len(old)]))
        for start in range(done, len(lines))
        if lines[start] in telling
    }
    usual = min(max(expected, done), len(lines))
    best = max(scores, key=lambda start: (scores[start], -abs(start - expected)), default=usual)
    if not scores or 2 * scores[best] < len(telling):
        return best, best
    first = max(best - len(old), done)
    around = lines[first : best + 2 * len(old)]
    *blocks, _ = SequenceMatcher(None, old, around, autojunk=False).get_matching_blocks()
    start, end = blocks[0].b - blocks[0].a, blocks[-1].b + len(old) - blocks[-1].a
    return max(first + start, done), min(first + end, len(lines))
