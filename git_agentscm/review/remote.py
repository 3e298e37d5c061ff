"""Reading an authority, and the records that go with it, from a remote."""

import contextlib
from collections.abc import Sequence
from dataclasses import dataclass

from git_agentscm.errors import Error
from git_agentscm.git import history, refs, remotes
from git_agentscm.git.repository import Repository
from git_agentscm.review.authority import MEMORY, Authority
from git_agentscm.store import documents, namespace, unions
from git_agentscm.store.documents import PREFIX

SHARED = (MEMORY, unions.REVIEWS, unions.EVIDENCE, unions.WORK, unions.PUBLICATIONS)


@dataclass
class Reading:
    """`destination` is where to read what a push to `remote` writes."""

    remote: str
    destination: str
    prefix: str
    listed: dict[str, str]

    def name(self, ref: str) -> str:
        return ref if ref.startswith(refs.HEADS) else namespace.remote_name(ref, self.prefix)

    def value(self, ref: str) -> str | None:
        return self.listed.get(self.name(ref))


def read(repo: Repository, remote: str, wanted: Sequence[str]) -> Reading:
    """Downloads the objects of `wanted`, and moves no ref. `remote` can be a URL."""
    destination = remotes.push_destination(repo, remote) if remote in remotes.names(repo) else remote
    names = {p: [namespace.remote_name(ref, p) for ref in SHARED] for p in namespace.candidates(repo)}
    branches = [ref for ref in wanted if ref.startswith(refs.HEADS)]
    listed = remotes.list_refs(repo, destination, *branches, *(n for some in names.values() for n in some))
    prefix = next((p for p, some in names.items() if listed.keys() & some), next(iter(names)))
    reading = Reading(remote, destination, prefix, listed)
    remotes.download(repo, destination, {reading.name(r): oid for r in wanted if (oid := reading.value(r))})
    return reading


def last_seen(authority: Authority, remote: str) -> str:
    """The ref that has the remote's head as this clone last saw it."""
    if not authority.is_memory:
        return f"refs/remotes/{remote}/{authority.name}"
    return (
        f"{authority.local_ref}-remote" if authority.home.repository else f"{PREFIX}/remotes/{remote}/memory"
    )


def remember(authority: Authority, remote: str, commit: str) -> None:
    """As a fetch would, so that what is shown next is about the remote as it is."""
    ref = last_seen(authority, remote)
    if (old := refs.get(authority.repo, ref)) != commit and (old or authority.is_memory):
        with contextlib.suppress(Error):
            refs.swap(authority.repo, [(ref, old, commit)], "fetch")


def require_memory(authority: Authority, commit: str) -> None:
    """What was fetched is checked before it is adopted."""
    if not ((info := authority.repo.objects.info(commit)) and info.kind == "commit"):
        raise documents.damaged("the memory on the remote", "it is not a commit")
    authority.content.changes(authority.tree(None), authority.tree(commit))


def leads_to(repo: Repository, old: str | None, new: str | None) -> bool:
    """Whether going from `old` to `new` loses nothing."""
    return old is None or (new is not None and history.reaches(repo, [new], old))
