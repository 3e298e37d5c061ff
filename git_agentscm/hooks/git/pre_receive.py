"""The server's hook. Unlike the others, it refuses what it could not check."""

from collections.abc import Iterator

from git_agentscm.changes.landing.pre_receive import Move, Push
from git_agentscm.git import refs
from git_agentscm.git.errors import Error
from git_agentscm.git.repository import Repository
from git_agentscm.hooks.git.alert import Alert, oid_of, unchecked


def alerts(repo: Repository, updates: str) -> Iterator[Alert]:
    repo.quarantine()
    rows = [row.split(" ", 2) for row in updates.split("\n") if row]
    moves = {ref: Move(oid_of(old), oid_of(new)) for old, new, ref in rows if old != new}
    push = Push(repo, moves)
    for _, _, ref in rows:  # Git tells of no move where the deletion of `Main` takes a loose `main`.
        try:
            refs.refuse_other_spelling(repo, ref)
            if ref in moves and (problems := push.problems(ref)):
                yield Alert(True, f"{ref} is refused", problems)
        except Error as error:
            yield unchecked(ref, error, blocks=True)
