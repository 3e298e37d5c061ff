"""Syncing the memory, which only moves forward, and the reviews of one that another repository keeps."""

from git_agentscm.changes.landing import follow_up
from git_agentscm.changes.landing.targets import FETCHED
from git_agentscm.changes.review import authority as authorities
from git_agentscm.changes.review.authority import MEMORY, Authority, Home
from git_agentscm.changes.review.remote import leads_to, remember, require_memory
from git_agentscm.changes.review.review_log import ReviewLog
from git_agentscm.commands._sync import records
from git_agentscm.commands._sync.records import Exchanged
from git_agentscm.core import actor, branch_move
from git_agentscm.core.command import Context
from git_agentscm.git import history, refs
from git_agentscm.git.errors import Error, command_line, count
from git_agentscm.store import journal, outbox, push, recovery, retry
from git_agentscm.store.documents import PREFIX
from git_agentscm.store.journal import RefUpdate
from git_agentscm.store.push import Parcel
from git_agentscm.store.remote import Remote
from git_agentscm.store.unions import REVIEWS


def exchange(ctx: Context, home: Home, remote: Remote) -> Exchanged | None:
    """After the reviews have been exchanged, so that a remote that judges a push has the approvals."""
    repo, authority = ctx.repo, Authority(ctx.repo, home, MEMORY)
    if not refs.get(repo, authority.local_ref) and not remote.value(MEMORY):
        return None

    def attempt() -> Exchanged:
        remote.fetch(MEMORY)
        ours, theirs = refs.get(repo, authority.local_ref), remote.value(MEMORY)
        if theirs and theirs != ours:
            require_memory(authority, theirs)
        behind = not leads_to(repo, theirs, ours)
        parcel = Parcel()
        if ours and ours != theirs and not behind and not _came_from_another(remote, home, ours):
            parcel = Parcel([(remote.name_of(MEMORY), theirs, ours)], [ours])
        if not ctx.planning:
            if theirs and behind:
                _take(ctx, authority, remote, ours, theirs)
            push.send(remote, parcel)
            if now := remote.value(MEMORY):
                remember(authority, remote.name, now)
        return Exchanged(received=behind, sent=parcel.moves, parcel=parcel)

    try:
        return retry.until_won(attempt)
    except Error as error:
        return records.failure(ctx, remote, "memory", error)


def _came_from_another(remote: Remote, home: Home, ours: str) -> bool:
    """Whether what the remote lacks of this repository's own memory is that of another remote."""
    mirrors = {} if home.repository else refs.read(remote.repo, f"{PREFIX}/remotes")
    own = f"{PREFIX}/remotes/{remote.name}/memory"
    others = [commit for ref, commit in mirrors.items() if ref.endswith("/memory") and ref != own]
    return bool(others) and len(remote.lacks([ours], others)) < len(remote.lacks([ours]))


def _take(ctx: Context, authority: Authority, remote: Remote, ours: str | None, theirs: str) -> None:
    """What was merged here on a head that the remote has left is merged again, under review's own rules."""
    repo, home = ctx.repo, authority.home
    outbox.take_in(remote, REVIEWS, home.local(REVIEWS))
    gone = history.walk(repo, [ours], [theirs]) if ours else []
    log = ReviewLog(repo, home, refs.get(repo, home.local(REVIEWS)) if gone else None)
    reopened = follow_up.revise_reviews(log, MEMORY, actor.identify(repo).name, set(gone))
    tags = [recovery.tag(repo, journal.new_id(), ours, "the memory before a sync")] if ours and gone else []
    written = log.written()
    branch_move.move(
        repo,
        RefUpdate(ref=authority.local_ref, old=ours, new=theirs),
        FETCHED,
        "take in the remote's memory",
        also=tags,
        records={log.ref: written} if written and reopened else {},
    )
    if gone:
        records.exchange(ctx, home, remote, REVIEWS)
        still = [key for key in reopened if not log.reviews[key].merges]
        again = f" To merge again: {command_line('land', *still)}" if still else ""
        ctx.notice(
            "memory_reopened",
            f"Someone published first, so this clone's {count(len(gone), 'merge')} into the memory "
            f"had to be taken back.{again}",
            recovery_tag=tags[0].ref,
        )


def shared(ctx: Context) -> tuple[Home, Remote] | None:
    """The repository that keeps this project's memory, if that is another. The rest syncs without it."""
    try:
        home = authorities.memory_home(ctx.repo)
        if not home.repository:
            return None
        (remote := Remote(ctx.repo, home.repository)).fetch(MEMORY, REVIEWS)
        return home, remote
    except Error as error:
        if error.code == "interrupted":
            raise
        ctx.notice("remote_unreadable", f"The shared memory was not synced: {error.message}.")
        return None
