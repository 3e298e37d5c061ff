"""Show where the series stands, and what to do next."""

from typing import Literal

from git_agentscm.changes.landing import red_target
from git_agentscm.changes.landing.red_target import RedTarget
from git_agentscm.commands import _fates
from git_agentscm.core import lists, times
from git_agentscm.core.command import Acting, Context
from git_agentscm.core.declarations import CommandLine
from git_agentscm.core.forks.binding import PROPOSALS
from git_agentscm.core.terminal import Hints, Terminal
from git_agentscm.git import diffs, history, refs
from git_agentscm.git.errors import command_line, count
from git_agentscm.series import status
from git_agentscm.series.model import current, record
from git_agentscm.series.model.upstream import ARCHIVES
from git_agentscm.series.remote import published
from git_agentscm.series.rewrite import unfinished
from git_agentscm.store.journal import in_progress
from git_agentscm.store.model import Model, Oid
from git_agentscm.store.unions import EVIDENCE, PUBLICATIONS


class SubmittedPatch(Model):
    """As the forge had it at `observed_at`. A merged patch can be dropped, unless it has been `edited`
    since it was sent.
    """

    patch: str
    publication: str
    state: Literal["uncertain", "open", "closed", "merged"]
    number: int | None
    url: str | None
    observed_at: str | None
    edited: bool


class ProposalStatus(Model):
    """The open proposal, as last synced. `included` says that this branch has taken in that version."""

    branch: str
    title: str
    url: str | None
    head: Oid
    by: str
    included: bool
    guessed: list[str]
    waiting: list[str]


class Status(status.SeriesStatus):
    red: RedTarget | None
    submitted: list[SubmittedPatch]
    proposal: ProposalStatus | None = None


def run(ctx: Context, args: Acting) -> Status:
    """Shows the base, how far upstream has moved, whether the branch is published, uncommitted work, any
    operation that is not finished, an open proposal, and the patches that were submitted upstream. No remote
    is contacted, and no declared check is run.
    """
    if not ctx.branch and not current.bound(ctx.repo) and (journal := unfinished.find(ctx.repo)):
        error = in_progress(journal.operation)
        error.suggest = journal.operation.next_actions[0]
        raise error
    found, now = status.of(ctx)
    any_sent = refs.get(ctx.repo, PUBLICATIONS)
    # Its parts are validated, and text needs no schema of the whole.
    return Status.model_construct(
        **dict(found),
        red=_red(ctx) if refs.get(ctx.repo, EVIDENCE) else None,
        submitted=_submitted(ctx, now) if any_sent else [],
        proposal=_proposal(ctx, now, found.downstream.remote) if any_sent else None,
    )


def _red(ctx: Context) -> RedTarget | None:
    from git_agentscm.changes.landing import health

    return health.of_usual_target(ctx)


def _proposal(ctx: Context, now: current.Current, remote: str | None) -> ProposalStatus | None:
    """As for `proposed.find`, one that the fork's branch has merged is over."""
    from git_agentscm.forge import publication_log, views
    from git_agentscm.series.remote import proposed

    found = proposed.latest(publication_log.read(ctx), now.series.branch)
    if not found or found.state != "open":
        return None
    fork = refs.get(ctx.repo, f"refs/remotes/{remote}/{now.series.branch.removeprefix(PROPOSALS)}")
    if (
        fork
        and ctx.repo.objects.info(head := found.manifest.head)
        and history.reaches(ctx.repo, [fork], head)
    ):
        return None
    state, had = proposed.versions(found)[0][1].state, published.last_proposed(ctx.repo, now.binding)
    series = record.read(ctx.repo, state, "a proposal")
    return ProposalStatus(
        **views.item(found).model_dump(include={"branch", "title", "url", "head", "by"}),
        included=bool(had and history.reaches(ctx.repo, [had.state], state)),
        guessed=series.guessed,
        waiting=[patch.name for patch in series.waiting],
    )


def _submitted(ctx: Context, now: current.Current) -> list[SubmittedPatch]:
    from git_agentscm.forge import publication_log, views

    every = publication_log.read(ctx).publications.values()
    sent = {p.manifest.patch_id: p for p in every if p.state in ("uncertain", "open", "closed", "merged")}
    found = []
    for patch in (each for each in now.series.patches if each.id in sent):
        publication = sent[patch.id]
        facts = views.item(publication).model_dump(include={"state", "number", "url", "observed_at"})
        edited = (
            diffs.patch_ids(ctx.repo, [patch.commit], context=0).get(patch.commit)
            != publication.manifest.patch_digest
        )
        found.append(SubmittedPatch(edited=edited, patch=patch.name, publication=publication.id, **facts))
    return found


def show(out: Terminal, result: Status) -> Hints:
    red_target.show(out, result.red)
    merges = f", with {count(result.merges, 'merge')}" if result.merges else ""
    base = lists.at(result.base, result.base_name)
    out.line(("bold", result.branch), f" has {count(result.patch_count, 'patch')} on {base}{merges}.")
    upstream, downstream = result.upstream, result.downstream
    if upstream.ref == ARCHIVES:
        moved = "are given with --onto"
    elif upstream.new_commits is None:
        moved = "has not been fetched"
    else:
        moved = f"had {count(upstream.new_commits, 'new commit') if upstream.new_commits else 'nothing new'}"
        moved += " when last fetched"
        if upstream.moves:
            moved += f" ({times.ago(upstream.fetched_at) if upstream.fetched_at else 'time not known'})"
    if result.method == "merge":
        moved += ", and is taken by merges"
    out.labelled("upstream", [f"{upstream.name} {moved}"])
    where = f"{downstream.remote}/{downstream.branch}"
    states = {
        "never_published": f"not yet, to {where}"
        if downstream.remote
        else "no: there is no remote to publish to",
        "published": f"yes, to {where}",
        "changed": f"changed since it went to {where}",
    }
    theirs = f"{where} had {count(downstream.new_commits, 'commit')} that you lack when last fetched"
    on_proposal = downstream.branch.startswith(PROPOSALS)
    said = [] if on_proposal else [states[downstream.state]]
    out.labelled("published", [*said, *([theirs] if downstream.new_commits else [])])
    if proposal := result.proposal:
        needs = {"waiting": proposal.waiting, "guessed": proposal.guessed}
        rows = [
            f"{word}: {', '.join(names)}" for word, names in needs.items() if names and not proposal.included
        ]
        out.labelled("proposal", [f"{proposal.title}  {proposal.url or ''}", *rows])
    counts = [f"{len(paths)} {kind}" for kind, paths in result.worktree if paths]
    out.labelled("files", [", ".join(counts) or "clean"])
    if result.active:
        out.labelled("active", [result.active.name + (", a draft" if result.active.draft else "")])
    out.labelled("disabled", [count(result.disabled, "patch")] if result.disabled else [])
    hints = _fates.waiting(out, result.waiting)
    out.labelled("fixups", [f"{result.fixups}, not yet folded in"] if result.fixups else [])
    out.labelled("guessed", result.guessed, limit=5)
    out.labelled("submitted", list(map(_show_submitted, result.submitted)))
    lists.findings(out, result.check.findings[:10])
    if result.operation:
        out.gap()
        return _fates.show_unfinished(out, result.operation)
    if result.git_operation:
        return [("git status", f"git {result.git_operation} is not finished")]
    if upstream.new_commits != 0 and upstream.ref != ARCHIVES:
        hints.append((command_line("rebase", "-n"), "to forecast a rebase on upstream's tip"))
    if result.fixups and result.method == "rebase":
        base = result.base_name or result.base[:12]
        hints.append((command_line("rebase", "--autosquash", "--onto", base), "to fold the fixups in"))
    elif result.fixups:
        hints.append((command_line("patch", "squash", "NAME"), "to fold a fixup in"))
    if proposal and not on_proposal and not proposal.included:
        hints.append((f"git switch {proposal.branch} && {command_line('init')}", "to work on the proposal"))
    if result.guessed:
        return [*hints, *lists.REVIEW_GUESSES]
    if any(each.state in ("open", "uncertain") for each in result.submitted):
        hints.append((command_line("pr", "refresh"), "to ask the forge about the submitted patches"))
    if downstream.new_commits:
        hints.append((command_line("sync"), "to take those commits in"))
    elif on_proposal:
        hints.append((command_line("publish", "--propose"), "to propose your edits"))
    elif downstream.remote and downstream.state != "published" and not result.waiting:
        hints.append((command_line("publish"), "to publish the branch and its series"))
    return hints


def _show_submitted(sent: SubmittedPatch) -> str:
    remarks = {"merged": "merged, so it can be dropped", "closed": "closed without a merge"}
    state = (
        f"{sent.state}, and edited since it was sent" if sent.edited else remarks.get(sent.state, sent.state)
    )
    return f"{sent.patch}: {state}  {sent.url or ''}"


COMMAND_LINE = CommandLine(without_series="work.status")
