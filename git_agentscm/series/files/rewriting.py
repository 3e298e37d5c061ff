"""One patch's file for a folder, with as much of its old text as still holds."""

import codecs
import os
import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

from git_agentscm.git import diffs, trees
from git_agentscm.git.errors import invalid
from git_agentscm.series.files import applying, header_edits, headers, sources, trial, unified_diff
from git_agentscm.series.files.applying import DiffOptions, Misfit
from git_agentscm.series.files.trial import Wanted
from git_agentscm.series.files.unified_diff import FileDiff, PatchText

_DIFFSTAT = (
    rb"(?m)^(?: \S.*\| +(?:\d+|Bin).*\n)+ \d+ files? changed.*\n(?: (?:create|delete|rename|mode) .*\n)*"
)


class Written(NamedTuple):
    """`fault` says why the folder's tool would not get the patch's tree from it."""

    text: bytes
    fault: str | None = None


def rewritten(raw: bytes, wanted: Wanted, *, is_reworded: bool) -> Written:
    """Each file's diff that still gives the result stays, and so does the header unless `is_reworded`."""
    if not is_reworded and not trial.fault(raw, wanted):
        return Written(raw)
    repo, text = wanted.repo, sources.parsed(raw)
    header = header_edits.revised(repo, text.header, wanted.name, wanted.commit) if is_reworded else None
    for keeping in (True, False):
        whole = _assembled(text, wanted, header, keeping=keeping)
        if sources.is_converted(raw):
            whole = whole.replace(b"\n", b"\r\n")
        whole = codecs.BOM_UTF8 + whole if raw.startswith(codecs.BOM_UTF8) else whole
        if not (fault := trial.fault(whole, wanted)):
            return Written(whole)
    with suppress(Misfit):  # No other text is better than the one that it came with.
        before, after = wanted.ends
        if not header and applying.apply(repo, before, text.files, wanted.options).tree == after:
            return Written(raw, fault)
    return Written(whole, fault)


def fresh(like: bytes, wanted: Wanted) -> Written:
    """A new file. If they work so, its diffs have the style of those in the file that it is to be `like`."""
    model = sources.parsed(like)
    header = headers.written(model.header, wanted.name, wanted.commit)
    for models in (model.files, []):
        whole = header + b"".join(_diffs(wanted, sorted(wanted.paths), models, {}).values())
        if not (fault := trial.fault(whole, wanted)):
            break
    return Written(whole, fault)


def _assembled(text: PatchText, wanted: Wanted, header: bytes | None, *, keeping: bool) -> bytes:
    """Unless it is `keeping` what it can, every diff is new, and as git writes it."""
    repo, ends = wanted.repo, wanted.ends
    touched = [
        [path for path in wanted.options.paths(diff) if any(trees.entry_at(repo, end, path) for end in ends)]
        for diff in text.files
    ]
    right = _still_right(text.files, touched, wanted) if keeping else set()
    own = {paths[0]: diff for paths, diff in zip(touched, text.files, strict=True) if paths and keeping}
    new = _diffs(wanted, sorted(wanted.paths - right), text.files if keeping else [], own)
    stays = [bool(paths) and right.issuperset(paths) for paths in touched]
    parts = [header or _with_diffstat(text.header, wanted)]
    for diff, paths, is_right in zip(text.files, touched, stays, strict=True):
        parts.append(diff.between)
        parts += [diff.head + diff.body] if is_right else [new.pop(path) for path in paths if path in new]
    parts += new.values()
    return b"".join(part.removesuffix(b"\n") + b"\n" for part in parts if part) + text.footer


def _still_right(files: list[FileDiff], touched: list[list[str]], wanted: Wanted) -> set[str]:
    """The paths whose diffs give what the commit has. A rename stays only as a whole."""
    wrong = set[str]()
    for paths in set(map(frozenset, touched)) - {frozenset()}:
        some = [diff for diff, own in zip(files, touched, strict=True) if paths.intersection(own)]
        if trial.fault(unified_diff.joined(some), replace(wanted, paths=wanted.paths & paths)):
            wrong |= paths
    return {path for paths in touched for path in paths} - wrong


def _diffs(
    wanted: Wanted, paths: Sequence[str], like: Sequence[FileDiff], own: dict[str, FileDiff]
) -> dict[str, bytes]:
    """By path, in the style of that path's `own` earlier diff, or else of those that it is to be `like`."""
    if not paths:
        return {}
    strip, reverse, directory = wanted.options
    if outside := [path for path in paths if directory and not path.startswith(f"{directory}/")]:
        raise invalid(
            "path", f"{wanted.name} changes {outside[0]}, and the folder's patches apply in {directory}"
        )
    repo, ends = wanted.repo, (wanted.commit.parents[0], wanted.commit.oid)
    gits = [diff for diff in like if diff.is_gits]
    ids = re.findall(r"(\w+)\.\.", " ".join(diff.facts.get("index", "") for diff in gits))
    digits = len(ids[0]) if ids else 7
    prefixes = ["".join([f"{side}/"] * strip) for side in "ab"]
    text = diffs.for_patch(repo, *(ends[::-1] if reverse else ends), paths, prefixes, directory, digits)
    hunks = [hunk for diff in like for hunk in diff.hunks]
    with_headings = not hunks or any(hunk.heading for hunk in hunks)
    found: dict[str, bytes] = {}
    for diff in unified_diff.parse(text).files:
        path = str(wanted.options.path(diff.new or diff.old or ""))
        model = own.get(path) or next((each for each in like if each.old and each.new and each.hunks), None)
        body = diff.body if with_headings else re.sub(rb"(?m)^(@@ -\S+ \+\S+ @@).*", rb"\1", diff.body)
        found[path] = found.get(path, b"") + _head(diff, model, bool(gits) or not like, wanted.options) + body
    return found


def _head(new: FileDiff, model: FileDiff | None, as_git: bool, options: DiffOptions) -> bytes:
    """The lines above the hunks of `new`, which git made, in the style of `model`."""
    if _needs_gits_lines(new) or (as_git and not model):
        return new.head
    if model and model.is_gits:
        return new.head if "index" in model.facts else re.sub(rb"(?m)^index .*\n", b"", new.head)
    names = b"".join(re.findall(rb"(?m)^(?:---|\+\+\+) .*\n", new.head))
    if not model or (bool(model.old), bool(model.new)) != (bool(new.old), bool(new.new)):
        return names
    was, now = (os.fsencode(_own(each, options)) for each in (model, new))
    if was == now:
        return model.head
    if not new.old or not new.new:
        return names
    # The dates and revisions of another file would be wrong for this one.
    undated = re.sub(rb"(?m)\t.*|^(RCS file|retrieving|index ).*\n", b"", model.head)
    return re.sub(rb"(?<=[/ ])%s(?=[^/\s]*\s)" % re.escape(was), lambda _: now, undated)


def _needs_gits_lines(diff: FileDiff) -> bool:
    """Only those can say a mode, a link, an empty file or a name with odd characters."""
    return (
        not diff.hunks
        or not diff.facts.keys() <= {"index", "new file mode", "deleted file mode"}
        or diff.facts.get("new file mode", trees.FILE) != trees.FILE
        or bool(re.search(rb'(?m)["\t]|120000$', diff.head))
    )


def _own(diff: FileDiff, options: DiffOptions) -> str:
    """Its path as its names have it."""
    names = (options._replace(directory="").path(name) or "" for name in (diff.old, diff.new) if name)
    return min(names, key=len)


def _with_diffstat(header: bytes, wanted: Wanted) -> bytes:
    if not (old := re.search(_DIFFSTAT, header)):
        return header
    commit, directory = wanted.commit, wanted.options.directory
    new = diffs.stat(wanted.repo, commit.parents[0], commit.oid, sorted(wanted.paths), directory)
    return header.replace(old[0], new, 1)
