"""Which evidence goes to a remote."""

from collections.abc import Callable

from git_agentscm.core.forks import other_remotes
from git_agentscm.git import refs
from git_agentscm.store import unions
from git_agentscm.store.outbox import Outbox, restated
from git_agentscm.store.push import Parcel
from git_agentscm.store.remote import Remote


def parcel(remote: Remote, commit: str | None, about: Callable[[str], bool] = lambda _: True) -> Parcel:
    """The records on the trees that `about` accepts, except those of another remote or of its series."""
    repo, box = remote.repo, Outbox(remote, unions.EVIDENCE, commit)
    branches, chosen = other_remotes.foreign_branches(remote), {}
    here = refs.read(repo, refs.HEADS)

    def goes(path: str, row: bytes) -> bool:
        if path.startswith("inputs/"):
            return about(row.decode(errors="replace"))
        if branches and str(unions.field_of(row, "branch") or "") in branches:
            return False
        return about(path.replace("/", ""))

    def as_sent(row: bytes) -> bytes:
        """Without the name of a branch that is gone, which may also be the earlier name of one."""
        name = str(unions.field_of(row, "branch"))
        ref = refs.HEADS + name
        exists = ref in here or remote.value(ref) or name in repo.shared(refs.renamed)
        return restated(remote, row, {} if exists else {"branch": None}, {})

    for path, entry in box.news.items():
        there = set(unions.rows(repo, f"{box.theirs}:{path}") if box.theirs else ())
        rows, foreign = unions.rows(repo, entry.oid), box.foreign_rows(path)
        going = (row for row in rows if row in there or (row not in foreign and goes(path, row)))
        kept = list(dict.fromkeys(row if row in there else as_sent(row) for row in going))
        if not there.issuperset(kept):
            chosen[path] = entry if kept == rows else unions.file_of(repo, path, kept)
    return box.parcel(chosen)
