"""Questions about the commit graph."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from itertools import chain, zip_longest
from typing import NamedTuple

from git_agentscm.git import diffs, refs
from git_agentscm.git.process import lines
from git_agentscm.git.repository import Repository
from git_agentscm.git.short_walks import Node, nearby

# Up to so many files are blamed in less time than it takes to list what each commit changes.
_FEW_BLAMES = 4


def _rev_list(repo: Repository, tips: Iterable[str], stops: Iterable[str], *options: str) -> str:
    asked = lines([*tips, *(f"^{stop}" for stop in stops)])
    # Next time, a name may mean something else, and a missing commit may have come.
    is_fixed = re.fullmatch(rb"(\^?[0-9a-f]{40,64}\n)*", asked) and "--ignore-missing" not in options
    return (repo.recall if is_fixed else repo.text)("rev-list", *options, "--stdin", stdin=asked)


def _foreseen(repo: Repository) -> dict[tuple[str, str], dict[str, list[str]]]:
    """By tip and stop, the `parents` of a tip whose own commits are one line."""
    return {}


def foresee(repo: Repository, tips: Sequence[str], stop: str) -> None:
    """Answer in one walk what is about to be asked of each of these commits and the commit `stop`."""
    every = parents(repo, tips, [stop], "--ignore-missing") if tips else {}
    for tip in tips:
        own, commit = {}, tip
        while len(every.get(commit, ())) == 1:
            own[commit], commit = every[commit], every[commit][0]
        if own and commit not in every:
            repo.shared(_foreseen)[tip, stop] = own


def _known(repo: Repository, tips: Sequence[str], stops: Sequence[str]) -> dict[str, list[str]] | None:
    return repo.shared(_foreseen).get((tips[0], stops[0])) if len(tips) == len(stops) == 1 else None


def walk(repo: Repository, tips: Iterable[str], stops: Iterable[str], *options: str) -> list[str]:
    """Commits that `tips` reach and `stops` do not, children first."""
    near = nearby(repo, tips := list(tips), stops := list(stops), *options)
    return _rev_list(repo, tips, stops, "--topo-order", *options).split() if near is None else list(near)


def graph(repo: Repository, tip: str, stops: Iterable[str], *options: str) -> dict[str, Node]:
    """The same commits as `walk`, with their trees and parents."""
    if (near := nearby(repo, [tip], stops := list(stops), *options)) is not None:
        return near
    rows = _rev_list(repo, [tip], stops, "--topo-order", "--no-commit-header", "--format=%H %T %P", *options)
    return {oid: Node(tree, parents) for oid, tree, *parents in map(str.split, rows.splitlines())}


def parents(
    repo: Repository, tips: Iterable[str], stops: Iterable[str], *options: str
) -> dict[str, list[str]]:
    """The same commits as `walk`, with their parents."""
    tips, stops = list(tips), list(stops)
    if (own := _known(repo, tips, stops)) and all("missing" in option for option in options):
        return dict(own)
    if (near := nearby(repo, tips, stops, *options)) is not None:
        return {oid: node.parents for oid, node in near.items()}
    rows = _rev_list(repo, tips, stops, "--topo-order", "--parents", *options)
    return {oid: above for oid, *above in map(str.split, rows.splitlines())}


def reaches(repo: Repository, tips: Iterable[str], commit: str) -> bool:
    """Whether `commit` is one of `tips` or an ancestor of one."""
    tips = list(tips)
    if commit in tips or _known(repo, [commit], tips):
        return commit in tips
    near = nearby(repo, [commit], tips)
    return not (_rev_list(repo, [commit], tips, "-1") if near is None else near)


def distance(repo: Repository, tip: str, stop: str) -> int:
    near = nearby(repo, [tip], [stop])
    return int(_rev_list(repo, [tip], [stop], "--count")) if near is None else len(near)


def newest(repo: Repository, commits: Sequence[str]) -> str:
    """The commit that descends from the others; of several that do not, the latest."""
    if len(commits) == 1:
        return commits[0]
    independent = repo.text("merge-base", "--independent", *commits).split()
    return repo.text("rev-list", "--no-walk", *independent, "--").split()[0]


def common_ancestor(repo: Repository, commits: Sequence[str]) -> str | None:
    if len(commits) == 1:
        return commits[0]
    if own := _known(repo, commits[1:], commits[:1]):
        return list(own.values())[-1][0]
    if len(commits) == 2 and (near := nearby(repo, [commits[1]], [commits[0]])) is not None:
        footings = {parent for node in near.values() for parent in node.parents} - near.keys()
        if len(footings) <= 1:
            return next(iter(footings), None) if near else commits[1]
    return repo.text("merge-base", "--octopus", *commits, ok=(0, 1)) or None


def tagged(repo: Repository) -> dict[str, str]:
    """A tag's name for each commit that has one."""
    return {oid: ref.removeprefix("refs/tags/") for ref, oid in refs.peeled(repo, "refs/tags").items()}


def touching_paths(repo: Repository, tip: str, stop: str, paths: Sequence[str]) -> list[str]:
    args = ("--literal-pathspecs", "rev-list", "--no-merges", tip, f"^{stop}", "--", *paths)
    return repo.text(*args).split()


def having_touched(repo: Repository, tip: str, stop: str, paths: Sequence[str]) -> list[str]:
    """Oldest first, the commits on `tip`'s own line that touch one of `paths`, from where all have been."""
    options = ("--first-parent", "--reverse", "--no-commit-header", "--format=%H %P")
    # A few paths find the commits, and many would only slow the walk.
    rows = repo.recall(
        "--literal-pathspecs", "rev-list", *options, tip, f"^{stop}", "--", *paths[:200]
    ).splitlines()
    spans = [" ".join(row.split()[:2]) for row in rows]
    waiting, found = set(paths[:200]), []
    for span, difference in zip(spans, diffs.differences(repo, spans), strict=True):
        waiting -= difference.files.keys()
        if not waiting:
            found.append(span.partition(" ")[0])
    return found


def touching_lines(
    repo: Repository, tip: str, stops: list[str], ranges: Mapping[str, Sequence[tuple[int, int]]]
) -> list[str]:
    """Commits that shaped these lines of `tip`'s files, newest first."""
    from concurrent.futures import ThreadPoolExecutor

    files = [[f"-L{first},{last}:{path}" for first, last in spans] for path, spans in ranges.items()]
    # Before 2.51.1, two ranges in one file can fail an assertion in git.
    rounds = [tuple(chain(*files))] if repo.version >= (2, 52) else zip_longest(*files)
    quiet = ("--no-patch", "--no-show-signature", "--no-notes", "--no-color", "--encoding=none")

    def log(options: Iterable[str | None]) -> list[str]:
        output = repo.text(
            "log", *quiet, "--no-merges", "--format=%H", *filter(None, options), tip, "--not", *stops
        )
        return re.findall(r"^[0-9a-f]{40,64}$", output, re.MULTILINE)

    # Callers run in the repository's pool, where waiting for further jobs of that pool would never end.
    with ThreadPoolExecutor(repo.cores) as pool:
        found = list(chain(*pool.map(log, rounds)))
    return repo.text("rev-list", "--no-walk", "--stdin", stdin=lines(found)).split() if found else []


class LineOrigin(NamedTuple):
    """`commit` is None for a line that is not committed. `path` and `line` say where it is there."""

    commit: str | None
    path: str
    line: int


def origin(repo: Repository, path: str, line: int) -> LineOrigin:
    """Of one line of a file in the working tree, or in a bare repository's HEAD."""
    options = ("--porcelain", "--no-textconv", "--ignore-revs-file=", f"-L{line},{line}")
    rows = repo.text("-c", "core.quotePath=false", "blame", *options, "--", path, ok=(0, 128)).split("\n")
    commit, there, *_ = rows[0].split() or ["", str(line)]
    name = next((row.removeprefix("filename ") for row in rows if row.startswith("filename ")), path)
    return LineOrigin(
        commit if commit.strip("0") else None, path if name.startswith('"') else name, int(there)
    )


def blame(repo: Repository, tip: str, stops: list[str], path: str) -> list[str]:
    """For each line of the file, the commit that last changed it; one of `stops`, or below, if none above
    did.
    """
    options = ("--incremental", "--no-textconv", "--ignore-revs-file=")
    output = repo.text("blame", *options, tip, *(f"^{stop}" for stop in stops), "--", path)
    spans = re.findall(r"(?m)^([0-9a-f]{40,64}) \d+ (\d+) (\d+)$", output)
    return [
        commit for commit, _, size in sorted(spans, key=lambda span: int(span[1])) for _ in range(int(size))
    ]


def blame_many(repo: Repository, tip: str, stops: list[str], paths: Sequence[str]) -> list[list[str]]:
    """On one line of commits, git is asked only about the stretch in which each file changes."""
    own = parents(repo, [tip], stops) if len(paths) > _FEW_BLAMES else {}
    if not own or any(len(above) != 1 for above in own.values()):
        return repo.map(lambda path: blame(repo, tip, stops, path), paths)
    below = own[next(reversed(own))][0]
    touching, added = defaultdict[str, list[str]](list), set[str]()
    for commit, difference in zip(own, diffs.differences(repo, list(own)), strict=True):
        for path, (old, _) in difference.files.items():
            touching[path].append(commit)
            added.update([] if old else [path])

    def of(path: str) -> list[str]:
        stretch = touching.get(path, [tip])
        found = blame(repo, stretch[0], before := own[stretch[-1]], path)
        if path in added and before[0] in found:  # It had another name there.
            return blame(repo, tip, stops, path)
        return [below if commit in before else commit for commit in found]

    return repo.map(of, paths)
