"""What `land`, `accept` and `review merge` share: arguments, the outcome, and the text."""

from collections.abc import Callable

from git_agentscm.changes import backlog, change
from git_agentscm.changes.landing import queue_entries, ready, red_target, reverts, run, speculation
from git_agentscm.changes.landing.queue import Queue
from git_agentscm.changes.landing.queue_entries import QueueEntry
from git_agentscm.changes.landing.red_target import RedTarget
from git_agentscm.changes.landing.results import Landed, Reason, Refused
from git_agentscm.changes.landing.rules import Strategy
from git_agentscm.changes.landing.run import Done, LandingArguments
from git_agentscm.changes.landing.targets import Concerned, LocalTarget
from git_agentscm.changes.review import authority as authorities
from git_agentscm.changes.review import review_log
from git_agentscm.changes.review.approvals import WHY_NOT
from git_agentscm.changes.review.authority import MEMORY, Home, title
from git_agentscm.changes.review.state import Review
from git_agentscm.changes.review.views import ApprovalView
from git_agentscm.changes.verdict import Verdicts
from git_agentscm.core import lists
from git_agentscm.core.command import Context, Findings, Planned
from git_agentscm.core.declarations import argument, flag, option
from git_agentscm.core.terminal import Hints, Terminal
from git_agentscm.git.error_details import CheckDetails, CheckRun, PathDetails
from git_agentscm.git.errors import Error, ErrorCode, command_line, count, invalid
from git_agentscm.git.text import without_credentials
from git_agentscm.store.model import Model, Oid, Text, Word
from git_agentscm.store.unions import REVIEWS


class LandArguments(LandingArguments):
    branches: list[Word] = argument(
        [], "BRANCH", "In the order of landing. Any id of a change will also do.", max_length=1000
    )
    into: Word | None = option(
        None, "BRANCH", "The target. Default: that of a review that is named, or the base of collisions."
    )
    approved: bool = flag("Also every review that has its approvals, the earliest first.")
    batch: bool = flag("Check the combined result once, and split it only if that fails.")
    override: Text | None = option(
        None, "REASON", "Land although a gate is not satisfied, and record why. Reviews still count."
    )
    revert: Word | None = option(None, "CHANGE", "Take back its landing, or a commit of the target.")
    message: Text | None = option(None, "-m --message WHY", "With --revert: why, for its lead and the log.")


class ReleasedLease(Model):
    holder: str
    paths: list[str]


class Moved(Model):
    """`remote` is null for a landing in this clone alone. `rebuilds` counts the races that it lost."""

    target: str
    remote: str | None
    strategy: Strategy
    old_tip: Oid | None
    new_tip: Oid | None
    finished_work: list[str]
    reopened_work: list[str]
    released_leases: list[ReleasedLease]
    rebuilds: int


class Queued(Moved, Findings):
    """`held_back` are approved, and were refused earlier in the same watch. `red` is of the new tip."""

    red: RedTarget | None
    landed: list[Landed]
    refused: list[Refused]
    already_landed: list[str]
    held_back: list[str]

    @property
    def failing(self) -> bool:
        """If a branch is refused."""
        return bool(self.refused)

    @property
    def idle_state(self) -> object:
        is_idle = not (self.landed or self.refused or self.already_landed)
        return (self.red and self.red.text, self.held_back) if is_idle else None


def landed(
    ctx: Context,
    args: LandArguments,
    first: Callable[[Queue], None] = lambda _: None,
    name: str | None = None,
) -> Planned[Queued]:
    """`first` sees each attempt's queue while it is empty. `name` is what to call a single review."""
    repo, approved = ctx.repo, args.approved or ctx.watched is not None
    _refuse_contradictions(args, watching=ctx.watched is not None)
    logs = review_log.read_all(ctx) if any(map(change.may_be_id, args.branches)) else []
    named = [
        each._replace(name=name or each.name) for each in queue_entries.name_all(repo, logs, args.branches)
    ]
    wanted = (each.review_id for each in named if each.review_id)
    targets = {(b.home, b.reviews[key].first.authority) for key in wanted for b in logs if key in b.reviews}
    is_mixed = MEMORY in dict(targets).values() and not all(each.review_id for each in named)
    if args.into or approved or not targets or is_mixed:
        targets.add((Home(), authorities.of_branch(repo, args.into)))
    if len(targets) > 1:
        names = " and ".join(sorted(title(ref) for _, ref in targets))
        raise invalid("branches", f"one queue has one target, and these are meant for {names}")

    held_back: list[QueueEntry] = []

    def fill(queue: Queue, _: LocalTarget) -> None:
        first(queue)
        if args.revert:
            _revert(ctx, queue, args.revert, str(args.message))
            return
        entries = queue_entries.find_all(queue.changes, queue.authority, named)
        if approved:
            more = _wholly_proposed(ctx, queue, ready.entries(queue, [entry.review for entry in entries]))
            held_back[:] = [each for each in more if ready.is_held_back(queue, each, ctx.watched or ())]
            entries += [each for each in more if each not in held_back]
        speculation.take(queue, queue_entries.lower_first(entries), batch=args.batch)

    done = run.run(ctx, args, *min(targets), fill, args.override)
    if args.revert and done.queue.refused and not ctx.planning:
        waiting = Concerned(reviews=[str(done.queue.refused[0].review_id)])
        done.place.send(REVIEWS, waiting, "The review was not sent")
    if ctx.watched is not None:
        ctx.watched.update(ready.marks(done.queue))
    if args.override and ctx.planning:
        ctx.notice("gates_overridden", "A gate that does not pass would be recorded as overridden.")
    elif overridden := sorted({name for _, each in done.queue.landed for name in each.overridden}):
        ctx.notice("gates_overridden", f"Not satisfied, and recorded as overridden: {', '.join(overridden)}.")
    outcome = Queued(
        **dict(moved(ctx, done)),
        red=done.queue.red(),
        landed=[each for _, each in done.queue.landed],
        refused=done.queue.refused,
        already_landed=done.queue.already,
        held_back=[each.name for each in held_back],
    )
    return outcome, done.effects


def _revert(ctx: Context, queue: Queue, name: str, why: str) -> None:
    """Its review is kept only if all that it lacks is approvals."""
    review = reverts.propose(ctx, queue.changes, queue.authority, name, why)
    speculation.take(queue, [ready.entry_of(review)._replace(name=f"the revert of {name}")])
    if queue.refused and queue.refused[0].reason != "review_required":
        error = refusal(review, queue.refused[0])
        error.suggest = queue.refused[0].next_action if queue.refused[0].failed else None
        raise error


def _wholly_proposed(ctx: Context, queue: Queue, entries: list[QueueEntry]) -> list[QueueEntry]:
    """A change whose verdict is `working` lands only if its review is named."""
    verdicts, kept = Verdicts(ctx, queue.changes), []
    for entry in entries:
        assert entry.review
        if branch := verdicts.moved_branch(queue.changes.of_review(entry.review), queue.authority):
            again, as_reviewed = command_line("propose", branch), command_line("land", entry.review.id)
            ctx.notice(
                "draft_outdated",
                f"Left out {branch}, which has commits that its review lacks. `{again}` proposes them, "
                f"and `{as_reviewed}` lands what was approved.",
            )
        else:
            kept.append(entry)
    return kept


def _refuse_contradictions(args: LandArguments, *, watching: bool) -> None:
    if watching and args.branches:
        raise invalid("branches", "--watch lands whatever is approved, and takes no branch")
    if args.revert and (args.branches or args.approved or watching):
        raise invalid("revert", "--revert takes back one landing, and lands nothing else")
    if bool(args.revert) != bool(args.message and args.message.strip()):
        raise invalid("message", "--revert and -m WHY go together")
    if not args.branches and not args.approved and not watching and not args.revert:
        raise invalid(
            "branches", "name a branch, or take all that is approved", command_line("land", "--approved")
        )
    if args.override and (args.approved or args.batch or watching):
        raise invalid("override", "--override is for branches that you name, each checked on its own")


_CODES: dict[Reason, ErrorCode] = {
    "check_failed": "check_failed",
    "target_red": "check_failed",
    "gate_unsatisfied": "check_failed",
    "review_required": "forbidden",
    "policy_invalid": "policy_invalid",
}


def refusal(review: Review, refused: Refused) -> Error:
    checks = CheckDetails(refused.findings, refused.checks) if refused.findings else None
    return Error(
        _CODES.get(refused.reason, "precondition_failed"),
        f"nothing was merged: {refused.message}",
        details=checks or (PathDetails(refused.paths) if refused.paths else None),
        suggest=refused.next_action or command_line("review", "show", review.id),
    )


def moved(ctx: Context, done: Done) -> Moved:
    """Also gives the notices that follow from the move."""
    queue, works, name = done.queue, done.works, done.queue.authority.name
    ended = [*works.ended, *map(queue.changes.of_review, queue.found_merged)]
    backlog.mention_freed(ctx, queue.changes.all_work(ended=0), [each.id for each in ended])
    if queue.landed and not done.place.remote and done.place.old not in (None, queue.start):
        ahead = f"{queue.authority.remote}/{name}"
        ctx.notice("base_moved", f"{name} was behind {ahead}, so it landed on top of that.")
    return Moved(
        target=queue.authority.ref,
        remote=done.place.remote and without_credentials(done.place.remote),
        strategy=queue.strategy,
        old_tip=queue.start,
        new_tip=queue.tip,
        finished_work=[work.id for work in works.changed if work.id not in works.reopened],
        reopened_work=works.reopened,
        released_leases=[ReleasedLease(holder=each.holder, paths=each.paths) for each in done.leases],
        rebuilds=done.rebuilds,
    )


def show(out: Terminal, result: Queued, planned: str = "Would land") -> Hints:
    done, verb = not out.planning, out.did("Landed", planned)
    total = len(result.landed) + len(result.refused) + len(result.already_landed)
    red_target.show(out, result.red)
    if not total:
        return _idle(out, result)
    some = count(total, "branch")
    if len(result.landed) < total:
        some = f"{len(result.landed)} of {some}"
    now = f", which is now at {str(result.new_tip)[:10]}" if result.landed and done else ""
    out.line(f"{verb} {some} on ", ("bold", place(result)), f"{now}.")
    for landed in result.landed:
        how = f"  {result.strategy} {landed.commit[:10]}" if done else f"  by {result.strategy}"
        out.line("  ", ("green", "landed   " if done else "lands    "), ("bold", landed.branch), ("dim", how))
        out.labelled("approved by", list(map(approval, landed.approvals)))
        checks = [_check(run) for run in landed.checks]
        batch = f"in a batch, with {landed.checked_with}" if landed.checked_with else ""
        out.text("checks", ", ".join(checks) or batch)
        out.text("overridden", ", ".join(landed.overridden))
    for name in result.already_landed:
        out.line("  ", ("dim", "already  "), ("bold", name))
    for refused in result.refused:
        if refused.reason == "target_red" and result.red and refused.message == result.red.text:
            out.line("  ", ("yellow", "waits    "), ("bold", refused.branch))
            continue
        out.line("  ", ("red", "refused  "), ("bold", refused.branch), f": {refused.message}")
        if refused.reason in ("conflict", "check_failed"):
            more = f" and {len(refused.after) - 5} more" if refused.after[5:] else ""
            out.text("after", ", ".join(refused.after[-5:]) + more)
        paths = lists.with_remedies(refused.paths, refused.recorded_resolutions, refused.suggested_paths)
        out.labelled("in", paths, 10)
        for finding in refused.findings:
            output = lists.output_rows(finding.output)[-10:]
            out.labelled("check", [f"{finding.subject} {finding.message}", *finding.paths, *output])
        out.text("next", refused.next_action)
    return aftermath(out, result) if result.landed else []


def _idle(out: Terminal, result: Queued) -> Hints:
    names = ", ".join(result.held_back)
    if not names:
        out.line("Nothing is approved and waiting for ", ("bold", place(result)), ".")
    elif result.red:
        out.line("Approved, and waiting for that: ", ("bold", names))
    else:
        out.line("Approved, but refused before and not changed since: ", ("bold", names))
        again = command_line("land", "--approved", *(["--push"] if result.remote else []))
        return [(again, "to try them again")]
    return []


def _check(run: CheckRun) -> str:
    how = "reused" if run.cached else "ran" if run.record else "yet to run"
    if run.record and run.result != "passed":
        how = "did not pass"
    return f"{run.name} ({how}{', flaky' if run.flaky else ''})"


def place(moved: Moved) -> str:
    return title(moved.target) + (f" of {moved.remote}" if moved.remote else "")


def approval(given: ApprovalView) -> str:
    who = (
        f"{given.signer} (signed)" if given.signer else f"{given.by} (unsigned, so the name is self-declared)"
    )
    if given.state in WHY_NOT:
        return f"{who}; does not count, since it {WHY_NOT[given.state]}"
    return f"{who}, before a pure rebase" if given.state == "rebased" else who


def aftermath(out: Terminal, moved: Moved) -> Hints:
    finished, released = out.did("Finished", "Would finish"), out.did("Released", "Would release")
    rows = [f"{finished} {key}." for key in moved.finished_work]
    rows += [
        f"{out.did('Reopened', 'Would reopen')} {key}, and its lead is told." for key in moved.reopened_work
    ]
    rows += [f"{released} the lease of {e.holder} on {lists.few(e.paths)}." for e in moved.released_leases]
    if moved.rebuilds:
        rows.append(f"Built again {count(moved.rebuilds, 'time')}, because the target moved meanwhile.")
    if rows:
        out.gap()
    out.some(rows, "")
    if moved.remote:
        return []
    share = [(command_line("sync"), "to publish it")] if moved.target == MEMORY else []
    return [*share, (command_line("undo"), "to take the landing back")]
