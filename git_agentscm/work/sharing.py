"""Which work, and which reports on skills, go to a remote."""

from collections.abc import Collection

from git_agentscm.series.remote import other_remotes
from git_agentscm.store import unions
from git_agentscm.store.outbox import Outbox, subject_of
from git_agentscm.store.push import Parcel
from git_agentscm.store.remote import Remote
from git_agentscm.work.state import FOLDER


def parcel(remote: Remote, commit: str | None, only: Collection[str] | None = None) -> Parcel:
    """Not what came from another remote, or is done on one of its series. `only` has ids of work."""
    box, branches, held_back = (
        Outbox(remote, unions.WORK, commit),
        other_remotes.foreign_branches(remote),
        set(),
    )
    for path, entry in box.news.items():
        subject = subject_of(path)
        if only is not None and subject.removeprefix(f"{FOLDER}/") not in only:
            held_back.add(subject)
        for row in unions.rows(remote.repo, entry.oid) if branches and not box.is_there(subject) else ():
            if str(unions.field_of(row, "branch") or "") in branches:
                held_back.add(subject)
    if only is None:
        held_back |= box.premature("landed")
    return box.parcel(box.events(held_back))
