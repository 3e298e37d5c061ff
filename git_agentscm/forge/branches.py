"""Pushing the branch of a request, under a lease, so that nobody's commits are erased."""

from collections.abc import Sequence

from git_agentscm.details import RemoteDetails
from git_agentscm.errors import Error, count
from git_agentscm.git import commits, history, refs, remotes
from git_agentscm.git.repository import Repository
from git_agentscm.store import journal, recovery


def tips(repo: Repository, remote: str, *branches: str) -> list[str | None]:
    """As the remote has them now, with their objects."""
    destination, names = remotes.push_destination(repo, remote), [refs.HEADS + name for name in branches]
    listed = remotes.list_refs(repo, destination, *names)
    remotes.download(repo, destination, {name: listed[name] for name in names if name in listed})
    return [listed.get(name) for name in names]


def refuse_strangers(
    repo: Repository, remote: str, branch: str, there: str | None, ours: Sequence[str]
) -> None:
    """`ours` are the tips that may be replaced, with all that they reach."""
    known = [tip for tip in dict.fromkeys(ours) if repo.objects.info(tip)]
    if there and (lost := history.walk(repo, [there], known)):
        raise Error(
            "remote_advanced",
            f"{remote}/{branch} has {count(len(lost), 'commit')} that this push would erase",
            causes=["nothing was pushed; take them in, or use another branch"],
            details=RemoteDetails(
                remote, refs.HEADS + branch, None, there, commits=commits.summaries(repo, lost[:50])
            ),
        )


def push(repo: Repository, remote: str, branch: str, old: str | None, new: str) -> None:
    if old == new:
        return
    ref = refs.HEADS + branch
    if old and not history.reaches(repo, [new], old):
        refs.swap(
            repo, [recovery.tag(repo, journal.new_id(), old, f"{remote}/{branch} before a push").swap], "pr"
        )
    done = remotes.push(repo, remote, [(ref, old, new)])
    if not done.exit_code:
        return
    details = RemoteDetails(remote, ref, old, stderr=done.stderr)
    details.actual = now = tips(repo, remote, branch)[0]
    if now not in (old, new):
        message = f"{remote}/{branch} changed while this command ran"
        raise Error("remote_advanced", message, details=details, retryable=True)
    if now != new:
        said = [row for row in done.stderr.splitlines() if row.strip() and not row.startswith("hint:")]
        message = f"{branch} was not pushed to {remote}, so no request was opened"
        raise Error("publication_rejected", message, causes=[*done.rejected.values(), *said], details=details)
