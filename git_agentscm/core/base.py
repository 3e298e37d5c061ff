"""The branch that work lands on unless another is named, and the branches among which it is found."""

from collections.abc import Iterator
from typing import NamedTuple

from git_agentscm.git import refs
from git_agentscm.git.errors import Error, command_line, invalid, not_found
from git_agentscm.git.repository import Repository

BASE_SETTING = "agentscm.base"
REMOTES = "refs/remotes/"


class Base(NamedTuple):
    name: str
    commit: str
    # The name of the branch that it stands for, here or on a remote.
    branch: str


class Ref(NamedTuple):
    commit: str
    time: int
    target: str


def listing(repo: Repository) -> dict[str, Ref]:
    return {row[0]: Ref(*row[1:]) for row in refs.dated(repo, refs.HEADS, REMOTES)}


def find_base(repo: Repository, known: dict[str, Ref], given: str | None) -> Base:
    if given := given or repo.settings.get(BASE_SETTING):
        ref = next((r for r in (given, refs.HEADS + given, REMOTES + given) if r in known), None)
        if ref is None:
            if not (commit := repo.resolve(given)):
                raise invalid("base", f"the base, {given}, does not name a commit", "git branch --all")
            return Base(given, commit, "")
    elif not (ref := next((name for name in _likely(repo, known) if name in known), None)):
        raise not_found(
            "there is no origin/HEAD, main, master or trunk to take as the base",
            command_line("collisions", "--base", "BRANCH"),
        )
    ref = known[ref].target or ref
    return Base(short(ref), known[ref].commit, branch_name(ref))


def _likely(repo: Repository, known: dict[str, Ref]) -> Iterator[str]:
    yield f"{REMOTES}origin/HEAD"
    for names in (("main", "master"), (repo.settings.get("init.defaultbranch", "trunk"), "trunk", "develop")):
        yield from (prefix + name for prefix in (refs.HEADS, f"{REMOTES}origin/") for name in names)
    if len(known) == 1:
        yield from known


def short(ref: str) -> str:
    return ref.removeprefix(refs.HEADS) if ref.startswith(refs.HEADS) else ref.removeprefix(REMOTES)


def branch_name(ref: str) -> str:
    """The same for a local branch and for a remote's of that name."""
    return short(ref).partition("/")[2] if ref.startswith(REMOTES) else short(ref)


def usual(repo: Repository) -> Base | None:
    try:
        return find_base(repo, listing(repo), None)
    except Error as error:
        error.raise_unless("not_found")
        return None
