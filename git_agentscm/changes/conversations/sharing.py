"""Shared conversations: a ref without history for each piece of work, on a remote that is named for them."""

from collections.abc import Mapping
from itertools import groupby

from git_agentscm.changes import rules
from git_agentscm.changes.conversations import spool
from git_agentscm.changes.conversations.spool import REFS, ConversationEvent, Spool
from git_agentscm.changes.conversations.views import SharedConversations
from git_agentscm.git import refs, remotes
from git_agentscm.git.errors import invalid
from git_agentscm.git.refs import Swap
from git_agentscm.git.repository import Repository
from git_agentscm.store import documents, push, retry
from git_agentscm.store.push import Parcel
from git_agentscm.store.remote import Remote

SETTING = "agentscm.conversationRemote"


def remote_of(repo: Repository) -> Remote | None:
    """It has no default, since whoever can read that remote can read them all."""
    if not (name := repo.settings.get(SETTING.lower())):
        return None
    if name not in remotes.names(repo):
        raise invalid(None, f"there is no remote {name}, which {SETTING} names", "git remote -v")
    return Remote(repo, name)


def exchange(repo: Repository, *, planning: bool) -> SharedConversations | None:
    """This clone's refs become those of the remote."""
    if not (remote := remote_of(repo)):
        return None

    def attempt() -> SharedConversations:
        folder = remote.name_of(REFS)
        remote.fetch(*(REFS + work for work in _below(folder, remote.listed)), unrelated=True)
        theirs, ours = _below(folder, remote.listed), _below(REFS, refs.read(repo, REFS))
        new, sent = dict(theirs), {}
        deleted = {
            event.id for work in ours.keys() - theirs.keys() for event in spool.shared(repo, ours[work])
        }
        if deleted and not planning:  # Someone has deleted them on the remote. They are never sent again.
            store = Spool(repo)
            store.amend([event for event in store.of_work(None) if event.id in deleted], shareable=False)
        for work, events in _shareable(repo, deleted).items():
            known = {event.id for event in spool.shared(repo, theirs.get(work))}
            if lacking := sum(event.id not in known for event in events):
                new[work], sent[work] = _with(repo, theirs.get(work), events), lacking
        if not planning:
            push.send(remote, Parcel(_swaps(folder, theirs, new)))
            refs.swap(repo, _swaps(REFS, ours, new), "sync")
        received = [work for work in theirs if theirs[work] != ours.get(work)]
        return SharedConversations(remote=remote.name, sent=sent, received=received)

    return retry.until_won(attempt)


def _below(folder: str, listed: Mapping[str, str]) -> dict[str, str]:
    return {ref.removeprefix(folder): oid for ref, oid in listed.items() if ref.startswith(folder)}


def _swaps(folder: str, old: Mapping[str, str], new: Mapping[str, str]) -> list[Swap]:
    return [
        (folder + work, old.get(work), new.get(work))
        for work in {**old, **new}
        if old.get(work) != new.get(work)
    ]


def _shareable(repo: Repository, deleted: set[str]) -> dict[str, list[ConversationEvent]]:
    """Both opt-ins must have held when an event was captured, and must hold still."""
    found: dict[str, list[ConversationEvent]] = {}
    if spool.level(repo) == "shared" and rules.of_target(repo).conversations.share:
        for event in Spool(repo).of_work(None):
            if event.shareable and event.work and event.id not in deleted:
                found.setdefault(event.work, []).append(event)
    return found


def _with(repo: Repository, commit: str | None, events: list[ConversationEvent]) -> str:
    files = {
        f"{spool.name_of(session)}.jsonl": documents.blob(repo, spool.encoded(some))
        for session, some in groupby(events, lambda event: event.session)
    }
    return documents.commit_files(repo, commit, files, [], "conversation\n")
