"""Where an imported patch applies: how many folders its names have too many, and on which release."""

from collections.abc import Sequence
from typing import NamedTuple

from git_agentscm.git import commits, history, trees
from git_agentscm.git.repository import Repository
from git_agentscm.series.files.applying import Applier, DiffOptions, Misfit
from git_agentscm.series.files.sources import Incoming

_RELEASES = 30


class Placing(NamedTuple):
    """What the command line says for all files."""

    strip: int | None = None
    directory: str = ""


def applied(
    repo: Repository, tree: str, incoming: Incoming, given: Placing, *, three_way: bool = False
) -> Applier:
    """Raises Misfit."""
    listed = [int(option[2:]) for option in incoming.options if option != "-R"]
    options = DiffOptions(1, "-R" in incoming.options, given.directory)
    strip = listed[-1] if listed else given.strip
    if strip is None:
        strip = _likely_strip(repo, tree, incoming, options)
    applier = Applier(repo, tree, options._replace(strip=strip), three_way)
    for diff in incoming.text.files:
        applier.apply(diff)
    return applier


def _likely_strip(repo: Repository, tree: str, incoming: Incoming, options: DiffOptions) -> int:
    """1, unless the files that it changes are there only with 0."""
    names = [
        name
        for diff in incoming.text.files
        if diff.old
        for name in (diff.old, diff.new)
        if name and not name.startswith(("/", ".."))
    ]

    def finds_files(strip: int) -> bool:
        return any((path := options.path(name, strip)) and trees.entry_at(repo, tree, path) for name in names)

    return 0 if not finds_files(1) and finds_files(0) else 1


def made_for(
    repo: Repository, base: str, patches: Sequence[Incoming], given: Placing, *, is_a_guess: bool
) -> str:
    """Of `base` and the releases before it, the latest that they fit best. Unless `base` is only a guess,
    it is enough that they all apply there.
    """
    best, perfect = base, _Fit(len(patches), 0)
    if (most := _fit(repo, base, patches, given)) == perfect or (
        most.applied == len(patches) and not is_a_guess
    ):
        return base
    tagged = history.tagged(repo)
    for commit in [commit for commit in history.walk(repo, [base], []) if commit in tagged][:_RELEASES]:
        if (fit := _fit(repo, commit, patches, given)) > most:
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


def _fit(repo: Repository, commit: str, patches: Sequence[Incoming], given: Placing) -> _Fit:
    tree, exactness = commits.tree_of(repo, commit), 0
    for number, incoming in enumerate(patches):
        try:
            applier = applied(repo, tree, incoming, given)
        except Misfit:
            return _Fit(number, exactness)
        tree = applier.result()
        exactness -= applier.fuzzy + applier.moved + applier.on_other_blob
    return _Fit(len(patches), exactness)
