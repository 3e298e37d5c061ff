"""Show a change's stack, revisions and checks."""

from git_agentscm.changes import change, check_results, lookups, stacks, verdict
from git_agentscm.changes.change import Change, Changes
from git_agentscm.changes.check_results import ChangeCheck
from git_agentscm.changes.review import views
from git_agentscm.changes.review.authority import Authority
from git_agentscm.changes.review.records import Revision
from git_agentscm.changes.review.views import ReviewView
from git_agentscm.changes.verdict import Verdict, Verdicts
from git_agentscm.commands._work.readings import WorkShowArguments
from git_agentscm.commands.review import _reviews
from git_agentscm.core.command import Context
from git_agentscm.core.declarations import flag
from git_agentscm.core.terminal import Hints, Terminal
from git_agentscm.forge import publication_log
from git_agentscm.forge import views as requests
from git_agentscm.forge.views import RequestItem
from git_agentscm.git import refs
from git_agentscm.git.errors import command_line
from git_agentscm.store.model import Model, Oid


class WorkInspectArguments(WorkShowArguments):
    diff: bool = flag("With its diff, unless it has a review; that has `review diff`.")


class JudgedChange(Model):
    """`id` is of its work, or else of its draft, or else its branch."""

    id: str
    title: str
    verdict: Verdict


class ChangeStep(Model):
    """A revision, or a decision on one. A `current` one is about the commits that the change has now."""

    kind: str
    by: str
    time: str
    commit: Oid
    current: bool


class InspectedChange(JudgedChange):
    """`below` is its stack, the nearest first, and `after` the work that its task comes after.

    `decide` is a reviewer's command for exactly this content. `steps` has the oldest first.
    """

    work_id: str | None
    branch: str | None
    review: ReviewView | None
    decide: str | None
    after: list[JudgedChange]
    below: list[JudgedChange]
    steps: list[ChangeStep]
    checks: list[ChangeCheck]
    requests: list[RequestItem]
    patch: str | None


def run(ctx: Context, args: WorkInspectArguments) -> InspectedChange:
    """What a reviewer needs beside the diff: the verdict, the changes below it, each revision and decision,
    its requests on a forge, and each check, gate or not, with the end of its output. It runs nothing.
    """
    changes = change.read(ctx)
    found, verdicts = _named(changes, args.work_id, ctx.me), Verdicts(ctx, changes)
    work, draft, review = found.work, found.draft, found.review
    own, tip = _judged(verdicts, found), lookups.tip_of(changes, found)
    if draft:
        authority = draft.authority
    elif tip:
        authority = stacks.declared_target(changes, found) or changes.target()
    else:
        authority = changes.logs[0].authority(refs.HEADS)
    revisions, has_landed = _revisions(found, authority, tip), own.verdict.state == "landed"
    shown = _reviews.settled(views.review(review), own.verdict) if review else None
    heads = {tip, *(event.head for event in (draft.events.values() if draft else ()))}
    is_checked = authority.head and not authority.is_memory
    patches = (views.patch(authority, authority.tree(each.base), each.head) for each in revisions)
    return InspectedChange(
        **dict(own),
        work_id=work.id if work else None,
        branch=found.branch,
        review=shown,
        decide=_decision(shown, own.verdict) if shown else None,
        after=[_judged(verdicts, changes.find(key)) for key in changes.works(work.after if work else [])],
        below=[_judged(verdicts, each) for each in _below(changes, authority, found)],
        steps=_steps(found, revisions),
        checks=check_results.of(found, authority, revisions, landed=has_landed) if is_checked else [],
        requests=[
            requests.item(each)
            for each in publication_log.read(ctx).publications.values()
            if heads.intersection(each.heads) or (each.state, each.place.branch) == ("open", found.branch)
        ],
        patch="".join(patches) if args.diff and not review else None,
    )


def _named(changes: Changes, name: str | None, me: str) -> Change:
    """Without a name, and without a change of one's own, the only open review."""
    found = changes.find(name, me)
    return found if name or found.id else changes.find(None, me, "review")


def _judged(verdicts: Verdicts, found: Change) -> JudgedChange:
    title = found.work.text("title") if found.work else found.draft.latest.title if found.draft else None
    name = found.id or str(found.branch)
    return JudgedChange(id=name, title=title or name, verdict=verdicts.of(found))


def _revisions(found: Change, authority: Authority, tip: str | None) -> list[Revision]:
    """What is proposed; or else what has landed, or what its branch has."""
    if found.draft:
        return found.review.revisions if found.review else [found.draft.revision]
    last = found.work.applied[-1] if found.work and not found.open else None
    if last and last.landed and last.base and authority.repo.objects.info(last.landed):
        return [Revision(draft="", base=last.base, head=last.landed)]
    base = stacks.fork_point(authority, tip) if tip and authority.head else None
    return [Revision(draft="", base=base, head=tip)] if tip and base and base != tip else []


def _below(changes: Changes, authority: Authority, upper: Change) -> list[Change]:
    found = {upper.id: upper}
    while upper.open and upper.branch and authority.head and (tip := lookups.tip_of(changes, upper)):
        footing = stacks.footing(changes, authority, upper.branch, tip, abandoned=True)
        if not footing or footing.lower.id in found:
            break
        upper = found[footing.lower.id] = footing.lower
    return list(found.values())[1:]


def _steps(found: Change, revisions: list[Revision]) -> list[ChangeStep]:
    drafts = found.review.known.values() if found.review else filter(None, [found.draft])
    events = [(event, event.kind, [event.head]) for draft in drafts for event in draft.events.values()]
    decisions = [
        (event, event.kind, [each.head for each in event.revisions])
        for event in (found.review.events.values() if found.review else ())
        if event.kind in ("approved", "rejected")
    ]
    now = {each.head for each in revisions}
    return [
        ChangeStep(kind=kind, by=event.by, time=event.time, commit=heads[-1], current=now.issuperset(heads))
        for event, kind, heads in sorted([*events, *decisions], key=lambda each: each[0].position)
    ]


def _decision(review: ReviewView, found: Verdict) -> str | None:
    """It lands the change too, if that waits for nothing else."""
    if found.state not in ("in_review", "ready") or not found.next:
        return None
    is_last = review.approvals_counted + 1 >= review.approvals_required
    lands = is_last and all(each.code == "review_required" for each in found.blockers)
    exactly = ("--expected-hash", review.content_hash, "--expected-review-version", str(review.version))
    return command_line(*(["accept"] if lands else ["review", "approve"]), review.review_id, *exactly)


def show(out: Terminal, result: InspectedChange) -> Hints:
    out.line(("bold", result.id), f": {result.title}")
    verdict.describe(out, result.verdict)
    for label, some in (("after", result.after), ("stacked on", result.below)):
        out.labelled(label, [f"{each.title} ({each.verdict.state.replace('_', ' ')})" for each in some])
    out.labelled("history", [f"{each.commit[:10]} {each.kind} by {each.by}" for each in result.steps])
    out.labelled("requests", [f"{each.url or each.id} ({each.state})" for each in result.requests])
    out.labelled("checks", [f"{each.name}, {each.content}: {each.text}" for each in result.checks])
    out.diff(result.patch or "")
    failed = [each.record for each in result.checks if each.state == "failed" and each.output]
    outputs = [(command_line("evidence", "show", str(key), "--output"), "for its output") for key in failed]
    return [*outputs, *verdict.hints(result.verdict)]
