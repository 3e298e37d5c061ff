"""Which work, and which reports on skills, go to a remote."""

from collections.abc import Collection

from git_agentscm.inbox import letters
from git_agentscm.series.remote import other_remotes
from git_agentscm.store import events, unions
from git_agentscm.store.outbox import Outbox, subject_of
from git_agentscm.store.push import Parcel
from git_agentscm.store.remote import Remote
from git_agentscm.work.state import FOLDER, Work, WorkEvent


def parcel(remote: Remote, commit: str | None, only: Collection[str] | None = None) -> Parcel:
    """Not what came from another remote, or is done on one of its series. `only` has ids of work.

    Work is described as it is now. A refusal gives its reasons only if the remote has all that was judged.
    """
    box, branches = Outbox(remote, unions.WORK, commit), other_remotes.foreign_branches(remote)
    held_back = {letters.LOCAL}
    for path, entry in box.news.items():
        subject = subject_of(path)
        if only is not None and subject.removeprefix(f"{FOLDER}/") not in only:
            held_back.add(subject)
        is_letter = subject == letters.SHARED
        for row in unions.rows(remote.repo, entry.oid) if branches else ():
            if str(unions.field_of(row, "branch") or "") in branches and (
                is_letter or not box.is_there(subject)
            ):
                held_back.add(path if is_letter else subject)
    touched = set(map(subject_of, box.news))
    for key, some in events.read(remote.repo, commit, FOLDER, WorkEvent, touched).subjects.items():
        work = Work(key, some)
        now = {field: work.text(field) for field in ("intent", "branch", "source_issue")}
        for name in some:
            box.present[f"{FOLDER}/{key}/{name}.json"] |= {**now, "scope": work.texts("scope")}
    said = letters.read(remote.repo, commit).subjects if letters.SHARED in touched else {}
    for name, letter in said.get("shared", {}).items():
        if (path := f"{letters.SHARED}/{name}.json") in box.news and letter.kind == "refusal":
            if not _has(remote, letter.head):
                held_back.add(path)
            elif not _has(remote, letter.onto):
                box.present[path]["text"] = "It did not land on its target as that is in another clone."
    if only is None:
        held_back |= box.premature("landed")
    # Messages have no subject of their own, so each is judged by where it came from.
    return box.parcel(box.events(held_back, keeping=[letters.SHARED]))


def _has(remote: Remote, commit: str | None) -> bool:
    return bool(commit and remote.repo.objects.info(commit) and remote.has(commit))
