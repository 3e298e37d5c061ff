"""Where an imported patch applies: how many folders its names have too many, and on which release."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

from git_agentscm.git import commits, history, trees
from git_agentscm.git.repository import Repository
from git_agentscm.series.files import applying, sources
from git_agentscm.series.files.applying import Applied, DiffOptions, Misfit
from git_agentscm.series.files.sources import Incoming

_RELEASES = 30


class Placing(NamedTuple):
    """What the command line says for all files."""

    strip: int | None = None
    directory: str = ""


def options_for(repo: Repository, tree: str, incoming: Incoming, given: Placing) -> DiffOptions:
    """Unless something says otherwise -p1, or -p0 if only that finds the files that it changes."""
    listed = [int(option[2:]) for option in incoming.options if option != "-R"]
    options = DiffOptions(1, "-R" in incoming.options, given.directory)

    def finds_files(strip: int) -> bool:
        named = (options._replace(strip=strip).paths(diff) for diff in incoming.text.files if diff.old)
        return any(trees.entry_at(repo, tree, path) for paths in named for path in paths)

    strip = listed[-1] if listed else given.strip
    if strip is None:
        strip = 0 if not finds_files(1) and finds_files(0) else 1
    return options._replace(strip=strip)


def applied(repo: Repository, tree: str, incoming: Incoming, options: DiffOptions) -> Applied:
    """Raises Misfit."""
    diffs = incoming.text.files
    if sources.is_converted(incoming.raw):  # That hides whether its hunks had carriage returns of their own.
        as_saved = [
            replace(diff, body=diff.body.replace(b"\n", b"\r\n")) if diff.old else diff for diff in diffs
        ]
        with suppress(Misfit):
            return applying.by_git(repo, tree, as_saved, options)
    return applying.apply(repo, tree, diffs, options)


def made_for(
    repo: Repository, base: str, patches: Sequence[Incoming], given: Placing, *, is_a_guess: bool
) -> str:
    """Of `base` and the releases before it, the latest that they fit best. Unless `base` is only a guess,
    it is enough that they all apply there.
    """
    best, perfect = base, _Fit(len(patches), 0)
    most = _fit(repo, base, patches, given, _Fit(-1, 0))
    if most == perfect or (most.applied == len(patches) and not is_a_guess):
        return base
    tagged = history.tagged(repo)
    releases = [commit for commit in history.walk(repo, [base], []) if commit in tagged and commit != base]
    for commit in releases[:_RELEASES]:
        if (fit := _fit(repo, commit, patches, given, most)) > most:
            best, most = commit, fit
        if most == perfect:
            break
    return best


class _Fit(NamedTuple):
    """How many patches apply, up to the first that does not. `exactness` is 0, less one for each sign that a
    patch was made for other files.
    """

    applied: int
    exactness: int


def _fit(repo: Repository, commit: str, patches: Sequence[Incoming], given: Placing, best: _Fit) -> _Fit:
    """It gives up once it cannot be better than `best`."""
    tree, exactness = commits.tree_of(repo, commit), 0
    for number, incoming in enumerate(patches):
        options = options_for(repo, tree, incoming, given)
        try:
            done = applied(repo, tree, incoming, options)
        except Misfit:
            return _Fit(number, exactness)
        on_other_blob = any(
            (file := trees.entry_at(repo, tree, path)) and not file.oid.startswith(diff.old_blob)
            for diff in incoming.text.files
            for path in options.paths(diff)[:1]
        )
        tree, exactness = done.tree, exactness - done.fuzzy - done.moved - on_other_blob
        if _Fit(len(patches), exactness) <= best:
            return _Fit(number, exactness)
    return _Fit(len(patches), exactness)
