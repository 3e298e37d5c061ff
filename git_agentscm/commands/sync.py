"""Take in what others have published, keeping your own work."""

from functools import partial
from typing import Literal

from git_agentscm.changes import news
from git_agentscm.changes.conversations.views import SharedConversations
from git_agentscm.changes.review.authority import MEMORY, Home
from git_agentscm.commands import _outgoing, _restack
from git_agentscm.commands._outgoing import Leaving
from git_agentscm.commands._sync import leases, memory, records
from git_agentscm.commands._sync.records import Traffic
from git_agentscm.core import lists
from git_agentscm.core.command import (
    Absent,
    Acting,
    Context,
    Effects,
    Planned,
    PlanOnly,
    ResultOnly,
    Write,
)
from git_agentscm.core.declarations import Tool, flag, option
from git_agentscm.core.forks import binding
from git_agentscm.core.forks.binding import PROPOSALS, SERIES
from git_agentscm.core.terminal import Hints, Terminal
from git_agentscm.git import refs, remotes
from git_agentscm.git.errors import Error, command_line, count, invalid, unmet
from git_agentscm.git.repository import Repository
from git_agentscm.git.text import without_credentials
from git_agentscm.leases import authority
from git_agentscm.series.checks.audit import CheckSummary
from git_agentscm.series.model import current, own_commits, upstream
from git_agentscm.series.model.operation import PatchFate
from git_agentscm.series.remote import proposed, shared_resolutions
from git_agentscm.series.remote.intake import SeriesSync, work_out
from git_agentscm.series.rewrite import restack
from git_agentscm.store import documents, namespace, push, unions
from git_agentscm.store.journal import RefUpdate
from git_agentscm.store.kinds import EXCHANGED, KINDS
from git_agentscm.store.model import Model, Oid, Word
from git_agentscm.store.remote import Remote


class SyncArguments(Acting):
    remote: Word | None = option(
        None, "REMOTE", "Default: the remote that the series is published to, or that git would push to."
    )
    prefer: Literal["ours", "theirs"] | None = option(
        None,
        "ours|theirs",
        "Whose name, message, order or removal stands where both sides changed it. Files are always merged.",
    )
    proposal: bool = flag("Take in the open proposal, to build on it. Its own branch always does.")
    set_aside: bool = flag(
        "Go on without a patch that only one side has changed, if it conflicts; it then waits."
    )
    records_only: bool = flag("Only records, such as evidence and reviews; leave the series alone.")


class SyncResult(Model):
    """`series` is null if the branch has none, or it was left alone. `unpublished` says that the branch
    now has something that the remote lacks.
    """

    remote: str
    records: list[Traffic]
    series: SeriesSync | None
    conversations: SharedConversations | None = None
    new_tip: ResultOnly[Oid | None] = None
    unpublished: ResultOnly[bool] = False
    recovery_tag: ResultOnly[str | None] = None
    check: ResultOnly[CheckSummary | None] = None
    resolutions_received: ResultOnly[int] = 0
    resolutions_sent: ResultOnly[bool] = False
    stops_at: PlanOnly[PatchFate | None] = None
    leaving: PlanOnly[Leaving | Absent] = None


def run(ctx: Context, args: SyncArguments, listed: Remote | None = None) -> Write[SyncResult]:
    """Fetches the published series, and merges it with this clone's, patch by patch. Edits to different
    patches, a rebase on one side, and commits pushed with plain git all merge unaided. Rival edits of the
    same lines stop as a conflict. Uncommitted work is kept.

    Evidence, work, drafts, reviews, the memory and recorded conflict resolutions go both ways, with or
    without a series. Without one, the reviews' targets are fetched too. The branch goes out only with
    `publish`.
    """
    repo = ctx.repo
    stored, abroad = current.find(repo), memory.shared(ctx)
    if abroad and not args.remote and not stored and not remotes.names(repo):
        # A project without a remote can still share a memory.
        alone = partial(_exchange, ctx, [abroad])
        return Write(lambda: (outcome := alone(), Effects(writes=_writes(outcome))), alone)
    name = _remote(repo, args.remote, binding.downstream(repo, stored.binding) if stored else None)
    remote, stored = listed or Remote(repo, name), None if args.records_only else stored
    remote.fetch(MEMORY, unions.RESOLUTIONS, *(kind.ref for kind in EXCHANGED))
    if stored:
        fork = proposed.for_the_fork(stored.record)
        remote.fetch(fork.ref, refs.HEADS + fork.branch, refs.HEADS + stored.record.branch)
        tags = {
            ref: oid for ref, oid in remote.listed.items() if ref.startswith(f"{remote.prefix}/recovery/")
        }
        remotes.download(repo, remote.destination, tags)
    elif not args.records_only:
        _mention_series(ctx, remote)
    places = [(Home(), remote), *filter(None, [abroad])]
    proposal = args.proposal or bool(stored and stored.record.branch.startswith(PROPOSALS))
    try:
        facts, job, missing = (
            work_out(ctx, restack.prepare(ctx), remote, args.prefer, proposal=proposal)
            if stored
            else (None, None, [])
        )
    except Error as error:
        if error.code in documents.UNREADABLE and not ctx.planning:
            _exchange(ctx, places)
            error.causes.append("the series was left alone, and all other records were exchanged")
        raise
    if job:
        job.set_aside = args.set_aside
    # As after a fetch, so that git's own status compares the branch with what the remote has now.
    branch = stored.record.branch if stored else ""
    tracking = f"refs/remotes/{name}/{branch}"
    tip = remote.value(refs.HEADS + branch) if facts and remote.destination == name else None
    seen = [RefUpdate(ref=tracking, old=old, new=tip)] if tip and (old := refs.get(repo, tracking)) else []
    first = [update for update in (*missing, *seen) if update.old != update.new]

    def plan() -> Planned[SyncResult]:
        found, effects = job.plan() if job else (None, Effects())
        outcome = _exchange(ctx, places)
        resolutions = records.exchange(ctx, Home(), remote, unions.RESOLUTIONS)[unions.RESOLUTIONS]
        writes, going = [*effects.writes, *_writes(outcome)], outcome.leaving or Leaving()
        if resolutions.received:
            writes.append(unions.RESOLUTIONS)
        if resolutions.sent:
            writes.append(f"{remote.name_of(unions.RESOLUTIONS)} on {name}")
        if leases.is_due(remote):
            writes.append(f"config {authority.SETTING}")
        if said := _conversations(ctx):
            writes += [f"the conversation of {work} on {said.remote}" for work in said.sent]
        leaving, stop = going.plus(_outgoing.of(remote, resolutions.parcel)), found and found.stops_at
        return outcome.replacing(conversations=said, series=facts, stops_at=stop, leaving=leaving), Effects(
            reads=[f"refs on {name}"],
            writes=writes,
            hooks=[*(["pre-push"] if going.commits else []), *effects.hooks],
            ref_updates=[*first, *effects.ref_updates],
        )

    def apply() -> SyncResult:
        refs.swap(repo, [update.swap for update in first], "sync")
        if remote.prefix != namespace.candidates(repo)[0]:
            repo.configure(namespace.SETTING, remote.prefix)
        if leases.is_due(remote):
            leases.adopt(ctx, remote)
        sent = records.exchange(ctx, Home(), remote, unions.RESOLUTIONS)[unions.RESOLUTIONS].sent
        received, result = shared_resolutions.install(repo), _exchange(ctx, places)
        if not stored and not args.records_only and refs.get(repo, unions.REVIEWS):
            news.fetch_targets(ctx, remote)
        result = result.replacing(
            series=facts,
            conversations=_conversations(ctx),
            resolutions_received=received,
            resolutions_sent=sent,
        )
        if not facts:
            return result
        upstream.keep_bytes(repo, *filter(None, [facts.new_base]))
        done = job.apply() if job else None
        head = done.new_tip if done else facts.old_tip
        if done:
            result = result.replacing(recovery_tag=done.recovery_tag, check=done.check)
        unpublished = own_commits.without_append_merges(repo, head or facts.old_tip) != facts.proposal_tip
        unpublished &= head not in (facts.remote_tip, facts.proposal_tip)
        return result.replacing(new_tip=head, unpublished=unpublished)

    return Write(plan, apply)


def _conversations(ctx: Context) -> SharedConversations | None:
    if "agentscm.conversationremote" not in ctx.repo.settings:
        return None
    from git_agentscm.changes.conversations import sharing

    try:
        return sharing.exchange(ctx.repo, planning=ctx.planning)
    except Error as error:
        ctx.notice("records_not_sent", f"No conversation was exchanged: {error.message}.")
        return None


def _mention_series(ctx: Context, remote: Remote) -> None:
    branch = refs.current_branch(ctx.repo) or ""
    tracked = ctx.repo.settings.get(f"branch.{branch}.merge", "").removeprefix(refs.HEADS)
    bound = binding.everywhere(ctx.repo)
    for series in (binding.series_id(name) for name in (branch, tracked) if name):
        if series not in bound and remote.value(SERIES + series.removeprefix(binding.series_id(PROPOSALS))):
            message = (
                f"{remote.name} has a series for {branch}, which this clone has not fetched, so the branch "
                f"was left alone. Run `{command_line('init')}` first."
            )
            ctx.notice("series_behind", message)
            return


def _exchange(ctx: Context, places: list[tuple[Home, Remote]]) -> SyncResult:
    """It is told as one with the first of these."""
    traffic, going = [], Leaving()
    for home, remote in places:
        kinds = records.listed(home, remote)
        # Reviews before work, since a refusal is told only once its draft is there.
        done = records.exchange(ctx, home, remote, *(kind.ref for kind in reversed(kinds)))
        traffic += [done[kind.ref].traffic(kind.name, home) for kind in kinds]
        parcels = [done[kind.ref].parcel for kind in kinds]
        if last := memory.exchange(ctx, home, remote):
            traffic.append(last.traffic("memory", home))
            parcels.append(last.parcel)
        if ctx.planning:
            going = going.plus(_outgoing.of(remote, push.joined(parcels)))
    name = without_credentials(places[0][1].name)
    return SyncResult(remote=name, records=traffic, series=None, leaving=going if ctx.planning else None)


def _writes(outcome: SyncResult) -> list[str]:
    traffic, remote = outcome.records, outcome.remote
    here = (Home(each.repository).local(KINDS[each.kind].ref) for each in traffic if each.received)
    return [*here, *(f"{each.kind} on {each.repository or remote}" for each in traffic if each.sent)]


def _remote(repo: Repository, given: str | None, bound: str | None) -> str:
    remote = given or bound or binding.likely_downstream(repo, refs.current_branch(repo) or "", None)
    if remote is None:
        raise unmet("there is no remote to sync with", "git remote -v")
    if remote not in remotes.names(repo):
        raise invalid("remote", f"there is no remote {remote}", "git remote -v")
    if bound and remote != bound:
        raise invalid("remote", f"this branch's series is published to {bound}, and syncs only with that")
    return remote


def show(out: Terminal, result: SyncResult) -> Hints:
    _show_news(out, result)
    received = [f"{result.resolutions_received} received"] if result.resolutions_received else []
    if traffic := ", ".join([*received, *(["yours sent"] if result.resolutions_sent else [])]):
        out.labelled("resolutions", [traffic])
    lists.findings(out, result.check.findings if result.check else [])
    _restack.stop(out, result.stops_at)
    if result.leaving:
        _outgoing.leaving(out, result.leaving)
    how = ["--propose"] if result.series and result.series.proposal_tip else []
    return [(command_line("publish", *how), "to publish your side")] if result.unpublished else []


TOOL = Tool(
    "records_only identity",
    "Exchange reviews, messages and work with the remote, and take in a series. Pushes no branch.",
    lambda d: f"{count(sum(each['received'] for each in d['records']), 'kind')} of record brought news.",
    runs=True,
)


def _show_news(out: Terminal, facts: SyncResult) -> None:
    verb = out.did("Took in", "Would take in")
    series = facts.series
    if series is None:
        moved = any(each.received or each.sent or each.unsent or each.unreadable for each in facts.records)
        moved |= bool(facts.conversations and (facts.conversations.sent or facts.conversations.received))
        done = f"{out.did('Synced', 'Would sync')} with {facts.remote}."
        out.line(done if moved else f"The records are the same here as on {facts.remote}.")
    elif series.up_to_date:
        out.line(f"{facts.remote} has nothing new for ", ("bold", series.branch), ".")
    else:
        out.line(f"{verb} what {facts.remote} has for ", ("bold", series.branch), ".")
        out.labelled("new base", [series.new_base[:10]] if series.new_base else [])
        for label in ("arrived", "changed", "disabled", "waiting", "removed"):
            out.labelled(label, getattr(series, label), limit=10)
        out.labelled("renamed", [f"{old} to {new}" for old, new in series.renamed.items()], limit=10)
    if said := facts.conversations:
        going = out.did("went", "would go")
        rows = [
            f"{count(number, 'event')} of {work} {going} to {said.remote}"
            for work, number in said.sent.items()
        ]
        out.labelled("conversation", rows + [f"of {work}, from {said.remote}" for work in said.received])
    for each in facts.records:
        words = {
            out.did("received", "to receive"): each.received,
            out.did("sent", "to send"): each.sent,
            "not sent": each.unsent,
        }
        if traffic := ", ".join(word for word, happened in words.items() if happened):
            out.labelled(each.kind, [traffic + (f" ({each.repository})" if each.repository else "")])
