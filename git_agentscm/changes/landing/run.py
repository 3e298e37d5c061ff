"""One landing, from reading the target to releasing leases, begun again whenever someone else was first."""

from collections.abc import Callable
from typing import NamedTuple

from pydantic import Field

from git_agentscm.changes.change import Changes
from git_agentscm.changes.inbox import letters
from git_agentscm.changes.landing import follow_up, health
from git_agentscm.changes.landing.checks import Checker
from git_agentscm.changes.landing.follow_up import Works
from git_agentscm.changes.landing.queue import Queue
from git_agentscm.changes.landing.rules import Strategy
from git_agentscm.changes.landing.targets import Concerned, LocalTarget, RemoteTarget
from git_agentscm.changes.review.authority import Home
from git_agentscm.checks import record
from git_agentscm.checks.notes import Notes
from git_agentscm.core import lists
from git_agentscm.core.command import Acting, Committing, Context, Effects
from git_agentscm.core.declarations import flag, option
from git_agentscm.git import refs
from git_agentscm.git.errors import invalid
from git_agentscm.git.repository import Repository
from git_agentscm.git.text import without_credentials
from git_agentscm.leases.authority import REF as LEASES
from git_agentscm.leases.authority import LeaseAuthority
from git_agentscm.leases.table import Lease
from git_agentscm.store import retry, unions
from git_agentscm.store.model import Word
from git_agentscm.store.unions import EVIDENCE, REVIEWS, WORK


class LandingArguments(Committing, Acting):
    strategy: Strategy | None = option(
        None, "merge|squash|rebase", "Default: `strategy` under [land] in the target's policy, or else merge."
    )
    push: bool = flag("Land on the remote's target, by one atomic push.")
    remote: Word | None = option(
        None, "REMOTE", "With --push. Default: the one that git would push the target to."
    )
    sign: bool | None = Field(None, description="Sign the checks that run. Default: agentscm.sign.")
    jobs: int = option(
        1, "-j --jobs N", "How many checks run at once, of one result or of several.", ge=1, le=64
    )


class Done(NamedTuple):
    """`effects` is for a plan. `rebuilds` counts the times that someone else was first."""

    queue: Queue
    place: LocalTarget
    works: Works
    leases: list[Lease]
    rebuilds: int
    effects: Effects


def run(
    ctx: Context,
    args: LandingArguments,
    home: Home,
    ref: str,
    fill: Callable[[Queue, LocalTarget], None],
    override: str | None = None,
) -> Done:
    """`fill` puts the branches through the queue, anew in each attempt. A shared memory is always pushed."""
    pushes = args.push or bool(home.repository)
    if args.remote and not pushes:
        raise invalid("remote", "--remote goes with --push")
    checker = Checker(ctx, sign=args.sign, jobs=args.jobs, override=bool(override))
    attempts = 0

    def attempt() -> tuple[Queue, LocalTarget, Works, Effects]:
        nonlocal attempts
        attempts += 1
        place = RemoteTarget(ctx, home, ref, args.remote) if pushes else LocalTarget(ctx, home, ref)
        changes = Changes([place.open()], place.records.get(WORK))
        notes = place.records.get(EVIDENCE) if ctx.planning else None
        queue = Queue(ctx, changes, place.authority, args.strategy, checker, notes, place.rehearse)
        fill(queue, place)
        return queue, place, *_conclude(ctx, queue, place, override)

    queue, place, works, effects = retry.until_won(attempt)
    ctx.mention_unreadable(queue.log.unreadable, queue.log.ref)
    if not ctx.planning and not queue.authority.is_memory and follow_up.tell_refused(ctx.repo, ctx.me, queue):
        place.send(WORK, Concerned(works=[letters.SHARED]), "The authors were not told")
    if not ctx.planning and place.remote and any(each.reason == "target_red" for each in queue.refused):
        line = health.line_of(ctx.repo, str(queue.tip))
        place.send(EVIDENCE, Concerned(trees=tuple(node.tree for node in line.values())), "Evidence stays")
    for branch in works.ahead:
        ctx.notice(
            "commits_left_behind", f"{branch} has later commits, which have not landed; its work stays open."
        )
    leases = works.release_leases(ctx, queue) if queue.landed and not queue.authority.is_memory else []
    if leases and ctx.planning:
        remote = LeaseAuthority(ctx.repo).remote
        where = f"{LEASES} on {remote}" if remote else LEASES
        effects = effects.replacing(writes=[*effects.writes, where])
    return Done(queue, place, works, leases, attempts - 1, effects)


def _conclude(ctx: Context, queue: Queue, place: LocalTarget, override: str | None) -> tuple[Works, Effects]:
    repo, log, target = ctx.repo, queue.log, queue.authority
    works = Works(queue.changes, ctx.me)
    follow_up.close_reviews(queue, ctx.me)
    if not queue.landed or not queue.tip:
        if log.written() != log.commit and not ctx.planning:
            unions.absorb(repo, log.ref, log.written())
        if queue.already and queue.tip and not ctx.planning:  # As after a push whose reply was lost.
            place.catch_up(queue.tip, "take in what has landed")
        return works, Effects()
    works.finish(queue)
    summary = f"land {lists.few([landed.branch for _, landed in queue.landed])}"
    reviews = log.written()
    every = {
        REVIEWS: reviews if reviews != log.commit else None,
        WORK: works.commit if works.changed else None,
        EVIDENCE: _evidence(repo, ctx.me, queue, override) if queue.gated else None,
    }
    records = {ref: commit for ref, commit in every.items() if commit}
    if not ctx.planning:
        place.deliver(queue.tip, summary, records, _concerned(queue, works))
        return works, Effects()
    place.rehearse(queue.tip)
    place.check(queue.tip, _concerned(queue, works))
    runs = any(not run.record for _, each in queue.landed for run in each.checks)
    before = refs.read(repo, *place.own.values())
    # Also what it takes in from the remote.
    after = place.records | {ref: commit for ref, commit in records.items() if ref != EVIDENCE}
    writes = [place.own[ref] for ref, new in after.items() if new != before.get(place.own[ref])]
    writes += [EVIDENCE] if runs or any(each.overridden for _, each in queue.landed) else []
    if place.remote:
        writes += [f"{ref} on {without_credentials(place.remote)}" for ref in (target.ref, *records)]
    return works, Effects(writes=list(dict.fromkeys(writes)), ref_updates=place.updates(queue.tip))


def _evidence(repo: Repository, me: str, queue: Queue, override: str | None) -> str | None:
    """A commit of the evidence, with the record of each gate that is overridden."""
    commit = refs.get(repo, EVIDENCE)
    for entry, landed in queue.landed:
        if override and landed.overridden:
            branch = entry.parts[0].branch
            records = [record.override(name, landed.tree, me, branch, override) for name in landed.overridden]
            commit = Notes(repo, commit).after(commit, records)
    return commit


def _concerned(queue: Queue, works: Works) -> Concerned:
    landed = [each for _, each in queue.landed]
    reviews = [*(each.review_id for each in landed if each.review_id), *(r.id for r in queue.found_merged)]
    runs = [run for each in landed for run in each.checks]
    runs += [run for each in queue.refused for run in each.checks]
    # A record's id begins as its tree's does.
    trees = (*(each.tree for each in landed), *(run.record[:8] for run in runs if run.record))
    heads = [part.head for entry, _ in queue.landed for part in entry.parts]
    subjects = [*(work.id for work in works.changed), *([letters.SHARED] if works.reopened else [])]
    return Concerned(reviews, subjects, trees, heads)
