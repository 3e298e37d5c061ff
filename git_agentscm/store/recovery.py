"""Recovery tags: one annotated tag for each tip that a rewrite replaced."""

from git_agentscm.git import commits
from git_agentscm.git.repository import Repository
from git_agentscm.store.documents import PREFIX
from git_agentscm.store.journal import RefUpdate

TAGS = f"{PREFIX}/recovery/"
# How many of a series' latest tags another clone gets.
FETCHED = 200
_PRUNED = "agentscm.prunedUntil"


def tag(repo: Repository, operation_id: str, tip: str, reason: str) -> RefUpdate:
    """Write the tag object. The update that names it is the caller's to apply."""
    head = f"object {tip}\ntype commit\ntag agentscm/recovery/{operation_id}\ntagger ".encode()
    content = head + commits.bookkeeper(repo) + f"\n\n{reason}\n".encode(errors="replace")
    return RefUpdate(ref=TAGS + operation_id, old=None, new=repo.objects.write("tag", content))


def reworded(repo: Repository, tag: str, reason: str) -> str:
    head = repo.objects.read(tag).partition(b"\n\n")[0]
    return repo.objects.write("tag", head + f"\n\n{reason}\n".encode(errors="replace"))


def note_pruned(repo: Repository, newest: str) -> None:
    repo.configure(_PRUNED, max(newest.removeprefix(TAGS), repo.settings.get(_PRUNED.lower(), "")))


def was_pruned(repo: Repository, operation_id: str) -> bool:
    """A tag that `gc` took is not made again. Ids sort by time."""
    return operation_id <= repo.settings.get(_PRUNED.lower(), "")
