"""One patch's file for a folder, with as much of its old text as still holds."""

import codecs
import os
import re
from collections.abc import Sequence
from typing import NamedTuple

from git_agentscm.git import commits, diffs, trees
from git_agentscm.git.commits import Commit
from git_agentscm.git.errors import invalid
from git_agentscm.git.repository import Repository
from git_agentscm.series.files import sources, unified_diff
from git_agentscm.series.files.applying import Applier, DiffOptions, Misfit
from git_agentscm.series.files.unified_diff import FileDiff, PatchText

_DIFFSTAT = (
    rb"(?m)^(?: \S.*\| +(?:\d+|Bin).*\n)+ \d+ files? changed.*\n(?: (?:create|delete|rename|mode) .*\n)*"
)


class Wanted(NamedTuple):
    """What the file is to do: change `paths` as `commit` does. `fuzzy` allows what its import needed."""

    name: str
    commit: Commit
    paths: frozenset[str]
    options: DiffOptions
    fuzzy: bool = False
    refresh: bool = False


def rewritten(repo: Repository, raw: bytes, wanted: Wanted, header: bytes | None) -> bytes:
    """`header` takes the place of the file's own. Each file's diff that still gives the result stays."""
    text = sources.parsed(raw)
    touched, right = _still_right(repo, text, wanted)
    stale = sorted(wanted.paths - right)
    stays = [bool(paths) and right.issuperset(paths) for paths in touched]
    changed = bool(stale) or not all(stays)
    if not changed and not header:
        return raw
    own = {paths[0]: diff for paths, diff in zip(touched, text.files, strict=True) if paths}
    new = _diffs(repo, wanted, stale, text.files, own)
    parts = [header or _with_diffstat(repo, text.header, wanted)]
    for diff, paths, is_right in zip(text.files, touched, stays, strict=True):
        if is_right:
            parts.append(diff.between + diff.head + diff.body)
        else:
            parts += [diff.between + new.pop(path) for path in paths if path in new]
    parts += new.values()
    whole = b"".join(part.removesuffix(b"\n") + b"\n" for part in parts if part) + text.footer
    if sources.is_converted(raw):
        whole = whole.replace(b"\n", b"\r\n")
    return codecs.BOM_UTF8 + whole if raw.startswith(codecs.BOM_UTF8) else whole


def fresh(repo: Repository, like: bytes, wanted: Wanted, header: bytes) -> bytes:
    """A new file, whose diffs have the style of those in the file that it is to be `like`."""
    new = _diffs(repo, wanted, sorted(wanted.paths), sources.parsed(like).files, {})
    return header + b"".join(new.values())


def _still_right(repo: Repository, text: PatchText, wanted: Wanted) -> tuple[list[list[str]], set[str]]:
    """The paths of each of its diffs, and those for which all diffs give what the commit has."""
    commit = wanted.commit
    applier = Applier(repo, commits.tree_of(repo, commit.parents[0]), wanted.options)
    touched, wrong = [], set[str]()
    for diff in text.files:
        applier.fuzzy = applier.moved = False
        try:
            paths = applier.apply(diff)
            fits = wanted.fuzzy or not applier.fuzzy
            if wanted.refresh and (applier.moved or applier.fuzzy):
                fits = False
        except Misfit:
            paths, fits = applier.named(diff), False
        touched.append(paths)
        wrong.update(() if fits else paths)
    wrong |= {
        path for path, entry in applier.changes.items() if entry != trees.entry_at(repo, commit.tree, path)
    }
    # A rename stays only as a whole.
    wrong |= {path for paths in touched if wrong.intersection(paths) for path in paths}
    return touched, applier.changes.keys() - wrong


def _diffs(
    repo: Repository, wanted: Wanted, paths: Sequence[str], like: Sequence[FileDiff], own: dict[str, FileDiff]
) -> dict[str, bytes]:
    """By path, in the style of that path's `own` earlier diff, or else of those that it is to be `like`."""
    if not paths:
        return {}
    strip, reverse, directory = wanted.options
    if outside := [path for path in paths if directory and not path.startswith(f"{directory}/")]:
        raise invalid(
            "path", f"{wanted.name} changes {outside[0]}, and the folder's patches apply in {directory}"
        )
    ends = (wanted.commit.parents[0], wanted.commit.oid)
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


def _with_diffstat(repo: Repository, header: bytes, wanted: Wanted) -> bytes:
    def stat(_: re.Match[bytes]) -> bytes:
        return diffs.stat(
            repo, wanted.commit.parents[0], wanted.commit.oid, sorted(wanted.paths), wanted.options.directory
        )

    return re.sub(_DIFFSTAT, stat, header, count=1)
