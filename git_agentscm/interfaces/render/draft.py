from collections.abc import Sequence

from git_agentscm.git.errors import command_line, count
from git_agentscm.interfaces.render import lists
from git_agentscm.interfaces.terminal import Part, Terminal
from git_agentscm.review.authority import title
from git_agentscm.review.commands.draft_batch import Batched
from git_agentscm.review.commands.draft_events import Events
from git_agentscm.review.commands.drafts import DraftChanged
from git_agentscm.review.commands.reconcile import CandidateView
from git_agentscm.review.commands.show import DraftDetail, DraftPage
from git_agentscm.review.views import DraftView, OperationView

_SYNC_STATES = {
    "local": "has not been sent it",
    "synced": "has it",
    "ahead": "lacks its latest revision",
    "rivals": "has a rival revision",
}


def draft_change(out: Terminal, result: DraftChanged) -> lists.Hints:
    draft = result.draft
    if out.planning:
        out.line("The draft would be ", ("bold", result.event or "as it is"), f": {draft.title}")
        operations(out, result.operations)
        return []
    verb = result.event.capitalize() if result.event else "Nothing is new for"
    out.line(f"{verb} ", ("bold", draft.draft_id), f": {draft.title}")
    if result.event != "discarded":
        _facts(out, draft)
        operations(out, result.operations)
    return next_steps(draft)


def draft_batch(out: Terminal, result: Batched) -> None:
    verb = out.did("Applied", "Would apply")
    again = len(result.replayed_operations)
    fresh = count(len(result.accepted_operations) - again, "operation")
    out.line(f"{verb} {fresh}", f"; {again} had been applied before" if again else "", ".")
    _rows(out, result.drafts)


def draft_list(out: Terminal, page: DraftPage) -> lists.Hints:
    if not page.items:
        out.line("No drafts found.")
    _rows(out, page.items)
    return lists.next_page(page.next_cursor)


def draft_show(out: Terminal, detail: DraftDetail) -> lists.Hints:
    draft = detail.draft
    out.line(("bold", draft.draft_id), f": {draft.title}")
    _facts(out, draft)
    lists.text(out, "remote", _SYNC_STATES[detail.sync_state])
    lists.text(out, "why", draft.description)
    operations(out, detail.operations, 200)
    rows = [
        f"{each.revision_id[:8]} {each.kind} {each.time}, commit {each.commit[:10]}"
        for each in detail.revisions
    ]
    lists.labelled(out, "revisions", rows[::-1], 10)
    if detail.patch:
        out.gap()
        lists.diff(out, detail.patch)
    if detail.branch_moved and draft.status in ("open", "submitted"):
        return [(command_line("draft", "update", draft.draft_id), f"since {draft.branch} has moved")]
    return next_steps(draft)


def draft_reconcile(out: Terminal, found: CandidateView) -> lists.Hints:
    onto = f"{title(found.authority)} at {found.current_commit_id[:10]}"
    how: Part = ("red", "conflicts") if found.conflicts else ("green", "merges cleanly")
    out.line(("bold", found.draft_id), " ", how, f" with {onto}. Nothing was changed.")
    lists.labelled(out, "candidate", [found.candidate_id])
    lists.draft_conflicts(out, found.conflicts)
    rebase = ("draft", "rebase", found.draft_id)
    if found.patch:
        out.gap()
        lists.diff(out, found.patch)
    if not found.conflicts:
        return [(command_line(*rebase), "to apply this")]
    kinds = {conflict.kind for conflict in found.conflicts}
    hints = []
    if kinds != {"path"}:
        hints.append((command_line(*rebase, "--edit"), "to resolve in your editor, or use --mergetool"))
    hints.append((command_line(*rebase, "--take", "SIDE"), "to decide for one side: current or draft"))
    if kinds & {"path", "occupied_path"}:
        hints.append((command_line(*rebase, "--move", "PATH", "NEW"), "to choose another path"))
    return hints


def draft_events(out: Terminal, page: Events) -> lists.Hints:
    if not page.events:
        out.line("No events.")
    lists.table(
        out,
        [
            (("dim", e.time), ("bold", e.draft_id), e.kind, e.by, e.review_id or (e.commit or "")[:10])
            for e in page.events
        ],
    )
    return [(f"--after-cursor {page.next_cursor}", "for more")] if page.has_more else []


def operations(out: Terminal, changes: Sequence[OperationView], limit: int = 20) -> None:
    rows = [
        f"{e.action:<7}{e.resource.path}"
        + (f" to {e.new_path}{', edited' if e.edited else ''}" if e.new_path else "")
        for e in changes
    ]
    lists.labelled(out, "changes", rows or ["none"], limit)


def next_steps(draft: DraftView) -> lists.Hints:
    if draft.status in ("merged", "discarded"):
        return []
    if draft.rivals:
        return [
            (command_line("draft", "update", draft.draft_id, "--prefer", "REVISION"), "to choose a rival")
        ]
    if draft.coordination.freshness == "behind":
        return [(command_line("draft", "reconcile", draft.draft_id), "to compare it with what is there now")]
    if draft.status == "submitted":
        return [(command_line("sync"), "to share it")]
    if draft.review_id:
        return [(command_line("review", "resubmit", draft.review_id), "when it is ready again")]
    return [(command_line("review", "create", draft.draft_id), "when it is ready")]


def _facts(out: Terminal, draft: DraftView) -> None:
    live = draft.status in ("open", "submitted")
    state = [draft.status, *([draft.coordination.freshness] if live else []), f"version {draft.version}"]
    lists.labelled(out, "state", [", ".join(state)])
    lists.labelled(out, "for", [_route(draft)])
    lists.labelled(out, "author", [draft.author])
    lists.text(out, "review", draft.review_id)
    lists.labelled(out, "rivals", [key[:8] for key in draft.rivals])


def _route(draft: DraftView) -> str:
    source = draft.branch or draft.project
    return title(draft.authority) + (f", from {source}" if source else "")


def _rows(out: Terminal, drafts: Sequence[DraftView]) -> None:
    def remark(draft: DraftView) -> Part:
        behind = draft.coordination.freshness == "behind" and draft.status in ("open", "submitted")
        return ("red", "rivals") if draft.rivals else ("yellow", "behind" if behind else "")

    lists.table(
        out,
        [(("dim", d.draft_id), d.status, remark(d), d.author, _route(d), ("bold", d.title)) for d in drafts],
    )
