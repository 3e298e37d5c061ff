"""Which work, and which reports on skills, go to a remote."""

from collections.abc import Collection, Iterator

from git_agentscm.changes.inbox import letters, seen
from git_agentscm.changes.inbox.letters import Letter
from git_agentscm.changes.work.state import FOLDER, Work, WorkEvent
from git_agentscm.core.forks import other_remotes
from git_agentscm.store import events, unions
from git_agentscm.store.outbox import Outbox, subject_of
from git_agentscm.store.push import Parcel
from git_agentscm.store.remote import Remote


def parcel(remote: Remote, commit: str | None, only: Collection[str]) -> Parcel:
    """`only` has ids of work."""
    return choose(remote, Outbox(remote, unions.WORK, commit), commit, only=only)


def choose(
    remote: Remote,
    box: Outbox,
    commit: str | None,
    *,
    only: Collection[str] | None = None,
    without: Collection[str] = (),
) -> Parcel:
    """Not what came from another remote, or is done on one of its series. `without` has subjects."""
    branches, held_back = other_remotes.foreign_branches(remote), {letters.LOCAL, *without}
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
    held_back |= set(_restate_work(box, commit))
    if only is None:
        held_back |= box.premature("landed")
    held_back |= set(_restate_letters(remote, box, commit, held_back | box.foreign_subjects()))
    # Messages have no subject of their own, so each is judged by where it came from.
    return box.parcel(box.events(held_back, keeping=[letters.SHARED]))


def _restate_work(box: Outbox, commit: str | None) -> Iterator[str]:
    """It is described as it is now. Yields what was abandoned before the remote knew of it."""
    for key, some in events.read(box.repo, commit, FOLDER, WorkEvent, box.subjects).subjects.items():
        work, subject = Work(key, some), f"{FOLDER}/{key}"
        now = {field: work.text(field) for field in ("intent", "branch", "source_issue")}
        box.present[subject] |= {**now, "scope": work.texts("scope")}
        if work.applied and work.phase == "abandoned" and not box.is_there(subject):
            yield subject


def _restate_letters(remote: Remote, box: Outbox, commit: str | None, unsent: set[str]) -> Iterator[str]:
    """A refusal gives its reasons only if the remote has the target. Yields those that are about a commit
    which the remote lacks, or about `unsent` work.
    """
    said = events.read(box.repo, commit, seen.FOLDER, Letter, box.subjects).subjects
    for name, letter in said.get("shared", {}).items():
        path = f"{letters.SHARED}/{name}.json"
        is_refusal = path in box.news and letter.kind == "refusal"
        if f"{FOLDER}/{letter.work}" in unsent or (is_refusal and not _has(remote, letter.head)):
            yield path
        elif is_refusal and not _has(remote, letter.onto):
            box.present[path]["text"] = "It did not land, on commits of its target that are not pushed."
            box.present[path] |= {"checks": None, "merged_into": None}


def _has(remote: Remote, commit: str | None) -> bool:
    return bool(commit and remote.repo.objects.info(commit) and remote.has(commit))
