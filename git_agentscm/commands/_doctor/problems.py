"""Something that `doctor` has found, and the one way in which it changes a ref."""

from collections.abc import Callable, Sequence
from typing import Literal, NamedTuple

from git_agentscm.git import refs
from git_agentscm.git.repository import Repository
from git_agentscm.store import journal
from git_agentscm.store.documents import PREFIX

SET_ASIDE = f"{PREFIX}/set-aside/"

Code = Literal[
    "stale_lock",
    "lock_in_use",
    "operation_interrupted",
    "operation_stopped",
    "state_damaged",
    "state_newer",
    "state_orphaned",
    "record_unreadable",
    "policy_invalid",
    "hook_missing",
    "hook_never_fired",
    "not_checked",
]


class Repair(NamedTuple):
    description: str
    apply: Callable[[], None]
    moves: Sequence[refs.Swap] = ()


class Fault(NamedTuple):
    """One that is not `serious` keeps no command from working."""

    code: Code
    subject: str
    message: str
    repair: Repair | None = None
    suggest: str | None = None
    serious: bool = True


def setting_aside(repo: Repository, ref: str, oid: str, instead: str | None = None) -> Repair:
    """Nothing is deleted: whatever the ref kept alive stays under another name."""
    kept = f"{SET_ASIDE}{journal.new_id()}/{ref.removeprefix('refs/')}"
    moves = [*([(kept, None, oid)] if repo.objects.info(oid) else []), (ref, oid, instead)]
    back = f", and go back to its last readable version, {instead[:10]}" if instead else ""
    return Repair(f"set it aside under {SET_ASIDE}{back}", lambda: refs.swap(repo, moves, "doctor"), moves)
