"""Syncing the memory, which only moves forward, and the reviews of one that another repository keeps."""

from git_agentscm.command import Context
from git_agentscm.errors import Error, command_line, count
from git_agentscm.git import history, refs, remotes
from git_agentscm.landing import aftermath
from git_agentscm.landing.delivery import FETCHED
from git_agentscm.review import authority as authorities
from git_agentscm.review import remote as remote_
from git_agentscm.review.authority import MEMORY, Authority, Home
from git_agentscm.review.book import Book
from git_agentscm.review.remote import Reading
from git_agentscm.series import moving
from git_agentscm.sharing import records
from git_agentscm.sharing.records import Traffic
from git_agentscm.store import actor, journal, recovery, unions
from git_agentscm.store.journal import RefUpdate
from git_agentscm.store.unions import REVIEWS


def forecast(ctx: Context, home: Home, reading: Reading) -> list[Traffic]:
    ours, theirs = refs.get(ctx.repo, home.local(MEMORY)), reading.value(MEMORY)
    ahead = remote_.leads_to(ctx.repo, theirs, ours)
    news = Traffic(
        kind="memory", received=not ahead, sent=ahead and ours != theirs, repository=home.repository
    )
    return [news] if ours or theirs else []


def exchange(ctx: Context, home: Home, reading: Reading) -> list[Traffic]:
    """After the reviews have been exchanged, so that a remote that judges a push has the approvals."""
    repo, authority = ctx.repo, Authority(ctx.repo, home, MEMORY)
    for _ in range(10):
        ours, theirs = refs.get(repo, authority.local_ref), reading.value(MEMORY)
        if not ours and not theirs:
            return []
        facts = Traffic(kind="memory", received=False, sent=False, repository=home.repository)
        if theirs and not remote_.leads_to(repo, theirs, ours):
            try:
                _take(ctx, authority, reading, ours, theirs)
            except moving.MovedMeanwhile:
                continue
            facts = facts.model_copy(update={"received": True})
        elif ours != theirs:
            swap = (reading.name(MEMORY), theirs, ours)
            push = remotes.push(repo, reading.remote, [swap], "--no-verify", "--recurse-submodules=no")
            if push.exit_code:
                reading = remote_.read(repo, reading.remote, [MEMORY, REVIEWS])
                if reading.value(MEMORY) != theirs:
                    unions.absorb(repo, home.local(REVIEWS), reading.value(REVIEWS))
                    continue
                ctx.notice("records_not_sent", f"The memory did not reach {reading.remote}: {push.why}.")
                return [facts.model_copy(update={"unsent": True})]
            facts, theirs = facts.model_copy(update={"sent": True}), ours
        remote_.remember(authority, reading.remote, str(theirs))
        return [facts]
    raise Error("remote_advanced", f"the memory kept changing on {reading.remote}", retryable=True)


def _take(ctx: Context, authority: Authority, reading: Reading, ours: str | None, theirs: str) -> None:
    """What was merged here on a head that the remote has left is merged again, under review's own rules."""
    repo, home = ctx.repo, authority.home
    remote_.require_memory(authority, theirs)
    gone = history.walk(repo, [ours], [theirs]) if ours else []
    book = Book(repo, home, refs.get(repo, home.local(REVIEWS)) if gone else None)
    reopened = aftermath.revise_reviews(book, MEMORY, actor.identify(repo).name, set(gone))
    tags = [recovery.tag(repo, journal.new_id(), ours, "the memory before a sync")] if ours and gone else []
    written = book.written("reopen")
    moving.move(
        repo,
        RefUpdate(ref=authority.local_ref, old=ours, new=theirs),
        FETCHED,
        "take in the remote's memory",
        also=tags,
        records={book.ref: written} if written and reopened else {},
    )
    if gone:
        records.exchange_one(ctx, "reviews", home, reading)
        still = [key for key in reopened if not book.reviews[key].merges]
        again = f" To merge again: {command_line('land', *still)}" * bool(still)
        ctx.notice(
            "memory_reopened",
            f"Someone published first, so this clone's {count(len(gone), 'merge')} into the memory "
            f"did not stand.{again}",
            recovery_tag=tags[0].ref,
        )


def shared(ctx: Context) -> tuple[Home, Reading] | None:
    """The repository that keeps this project's memory, if that is another. The rest syncs without it."""
    try:
        home = authorities.memory_home(ctx.repo)
        return (home, remote_.read(ctx.repo, home.repository, [MEMORY, REVIEWS])) if home.repository else None
    except Error as error:
        if error.code == "interrupted":
            raise
        ctx.notice("remote_unreadable", f"The shared memory was not synced: {error.message}.")
        return None
