"""Pushing the branch of a request, under a lease, so that nobody's commits are erased."""

from collections.abc import Sequence

from git_agentscm.git import commits, history, refs
from git_agentscm.git.error_details import RemoteDetails
from git_agentscm.git.errors import Error, count
from git_agentscm.git.repository import Repository
from git_agentscm.store import journal, recovery
from git_agentscm.store.push import Parcel, send
from git_agentscm.store.remote import Remote


def tips(repo: Repository, remote: str, *branches: str) -> list[str | None]:
    """As the remote has them now, with their objects."""
    there, names = Remote(repo, remote), [refs.HEADS + name for name in branches]
    there.fetch(*names)
    return [there.value(name) for name in names]


def refuse_strangers(
    repo: Repository, remote: str, branch: str, there: str | None, ours: Sequence[str]
) -> None:
    """`ours` are the tips that may be replaced, with all that they reach."""
    known = [tip for tip in dict.fromkeys(ours) if repo.objects.info(tip)]
    if there and (lost := history.walk(repo, [there], known)):
        raise Error(
            "remote_advanced",
            f"{remote}/{branch} has {count(len(lost), 'commit')} that this push would erase",
            causes=["nothing was pushed; pull those commits, or use another branch"],
            details=RemoteDetails(
                remote, refs.HEADS + branch, None, there, commits=commits.summaries(repo, lost[:50])
            ),
        )


def push(repo: Repository, remote: str, parcel: Parcel) -> None:
    ref, old, new = parcel.updates[0]
    if old == new:
        return
    if old and new and not history.reaches(repo, [new], old):
        reason = f"{remote}/{ref.removeprefix(refs.HEADS)} before a push"
        refs.swap(repo, [recovery.tag(repo, journal.new_id(), old, reason).swap], "pr")
    try:
        send(Remote(repo, remote), parcel)
    except Error as error:
        error.causes.append("no request was opened")
        raise
