"""Before a push: whether it would erase what a series has published, or send what nobody has decided on."""

from collections.abc import Iterator
from typing import NamedTuple

from git_agentscm.core.forks import binding
from git_agentscm.git import commits, history, refs, remotes
from git_agentscm.git.errors import Error, command_line, count
from git_agentscm.git.repository import Repository
from git_agentscm.hooks.git.alert import Alert, oid_of, unchecked
from git_agentscm.store import namespace
from git_agentscm.store.documents import PREFIX


class Update(NamedTuple):
    """None means that the ref does not exist."""

    ref: str
    old: str | None
    new: str | None


def alerts(repo: Repository, remote: str | None, lines: str) -> Iterator[Alert]:
    """`remote` and `lines` are what git gives the hook. pre-commit gives neither."""
    if remotes.LEASED in repo.env:
        return
    remote = remote or repo.env.get("PRE_COMMIT_REMOTE_NAME")
    if not remote:
        return
    place = repo.env.get("PRE_COMMIT_REMOTE_URL") or repo.settings.get(f"remote.{remote}.pushurl", remote)
    try:
        updates = _from_git(lines) or _from_pre_commit(repo, place)
        for update in updates:
            if update.old and not _only_adds(repo, update):
                yield from _check(repo, remote, place, update)
        if _has_undecided(repo):
            yield from _check_undecided(repo, updates)
    except Error as error:
        yield unchecked("the push", error, blocks=error.code in ("manifest_invalid", "unsupported_format"))


def _from_git(lines: str) -> list[Update]:
    # The first field is whatever the user typed, and can have spaces.
    rows = (row.rsplit(" ", 3)[1:] for row in lines.split("\n") if row.count(" ") >= 3)
    return [Update(ref, oid_of(old), oid_of(new)) for new, ref, old in rows]


def _from_pre_commit(repo: Repository, place: str) -> list[Update]:
    """It names one ref, and its idea of the old tip is wrong when this clone lacks that, so the remote is
    asked.
    """
    ref = repo.env.get("PRE_COMMIT_REMOTE_BRANCH")
    new = repo.resolve(repo.env.get("PRE_COMMIT_TO_REF") or repo.env.get("PRE_COMMIT_LOCAL_BRANCH") or "HEAD")
    return [Update(ref, remotes.list_refs(repo, place, ref).get(ref), new)] if ref else []


def _only_adds(repo: Repository, update: Update) -> bool:
    known = update.old and update.new and repo.objects.info(f"{update.old}^{{commit}}")
    return bool(known and update.new and history.reaches(repo, [update.new], known.oid))


def _check(repo: Repository, remote: str, place: str, update: Update) -> Iterator[Alert]:
    """`place` is where the push goes."""
    assert update.old
    own = [f"{prefix}/{kind}/" for prefix in namespace.candidates(repo) for kind in ("series", "recovery")]
    branch = update.ref.removeprefix(refs.HEADS)
    if update.ref.startswith(tuple(own)):
        verb = "replace" if update.new else "delete"
        yield Alert(True, f"this push would {verb} {update.ref}, which keeps a series' history")
    elif update.ref.startswith(refs.HEADS) and _carries_series(repo, remote, place, branch):
        remotes.download(repo, place, {update.ref: update.old})
        if update.new is None:
            yield Alert(True, f"this push would delete {update.ref}, which carries a published series")
            return
        lost = history.walk(repo, [update.old], [update.new])
        named = [f"{c.commit[:10]} {c.subject} ({c.author})" for c in commits.summaries(repo, lost[:10])]
        erased = f"{count(len(lost), 'commit')} of the series published on {update.ref}"
        yield Alert(True, f"this push would erase {erased}", named, command_line("publish"))


def _carries_series(repo: Repository, remote: str, place: str, branch: str) -> bool:
    """This clone may never have run `init`, so the remote is asked too."""
    from git_agentscm.series.model import record
    from git_agentscm.series.remote import published
    from git_agentscm.store.remote import Remote

    for bound in binding.everywhere(repo).values():
        stored = record.stored(repo, bound.series) if binding.downstream(repo, bound) == remote else None
        if stored and stored[1].branch == branch:
            return True
    return published.search(Remote(repo, place, only_reading=True), [branch]) is not None


def _has_undecided(repo: Repository) -> bool:
    """A look at the records' text, so that a usual push need not wait for their models."""
    names = (f"{PREFIX}/series/{series}:series.toml" for series in binding.everywhere(repo))
    texts = (repo.objects.read(found.oid) for found in map(repo.objects.info, names) if found)
    return any(word in text for text in texts for word in (b"guesses", b"shelved", b"waits"))


def _check_undecided(repo: Repository, updates: list[Update]) -> Iterator[Alert]:
    from git_agentscm.core.command import Context
    from git_agentscm.series.remote import reviewing

    ctx, names = Context(repo), list[str]()
    for update in updates:
        if update.new and (tip := repo.resolve(update.new)):
            there = [old] if (old := update.old and repo.resolve(update.old)) else []
            names += reviewing.guessed_among(ctx, [tip], there)
            if waiting := reviewing.waiting_behind(ctx, [tip], there, [update.ref]):
                message = f"this push would publish the fork without {count(len(waiting), 'waiting patch')}"
                yield Alert(True, message, [patch.name for patch in waiting], command_line("status"))
    if names := list(dict.fromkeys(names)):
        message = f"this push would send guesses that nobody has reviewed, in {count(len(names), 'patch')}"
        yield Alert(True, message, names, command_line("range-diff", "--guessed"))
