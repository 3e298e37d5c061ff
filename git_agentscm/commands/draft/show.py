"""Show one draft."""

from git_agentscm.changes.review import sharing, views
from git_agentscm.changes.review.sharing import SyncState
from git_agentscm.changes.review.views import DraftView, OperationView
from git_agentscm.changes.transaction import Transaction
from git_agentscm.commands.draft import _drafts
from git_agentscm.commands.draft._drafts import DraftId
from git_agentscm.core import narration
from git_agentscm.core.command import Acting, Context
from git_agentscm.core.declarations import LOCAL, Route, Tool, flag
from git_agentscm.core.terminal import Hints, Terminal
from git_agentscm.git import refs
from git_agentscm.git.errors import command_line
from git_agentscm.store.model import Model, Oid


class DraftShowArguments(Acting):
    draft_id: DraftId = None
    patch: bool = flag("With the diff.", "-p --patch")


class RevisionView(Model):
    revision_id: str
    kind: str
    time: str
    base_commit_id: Oid | None
    commit: Oid


class DraftDetail(Model):
    """`revisions` has the oldest first. `branch_moved` says that this clone's branch is not at the draft.

    `sync_state` compares it with the remotes as they were last seen: they lack it (`local`), have all of it
    (`synced`) or lack its latest (`ahead`), or another clone has written a rival revision (`rivals`).
    """

    draft: DraftView
    operations: list[OperationView]
    revisions: list[RevisionView]
    branch_moved: bool
    sync_state: SyncState
    patch: str | None


def run(ctx: Context, args: DraftShowArguments) -> DraftDetail:
    """Its status, its freshness, what it changes, and every revision that it has had."""
    tx = Transaction(ctx)
    draft = tx.draft(args.draft_id)
    authority, latest = draft.authority, draft.latest
    tip = refs.get(ctx.repo, refs.HEADS + latest.branch) if latest.branch else None
    detail = DraftDetail(
        draft=_drafts.shown(tx, draft),
        operations=views.operations(authority, draft.revision),
        revisions=[
            RevisionView(revision_id=key, kind=e.kind, time=e.time, base_commit_id=e.base, commit=e.head)
            for key, e in draft.events.items()
            if e.kind != "discarded"
        ],
        sync_state=sharing.state_of(draft),
        branch_moved=tip not in (None, latest.head),
        patch=views.patch(authority, authority.tree(latest.base), latest.head) if args.patch else None,
    )
    tx.expect.remember()
    return detail


_SYNC_STATES = {
    "local": "has not been sent it",
    "synced": "has it",
    "ahead": "lacks its latest revision",
    "rivals": "has a rival revision",
}


def show(out: Terminal, detail: DraftDetail) -> Hints:
    draft = detail.draft
    out.line(("bold", draft.draft_id), f": {draft.title}")
    _drafts.facts(out, draft)
    out.text("remote", _SYNC_STATES[detail.sync_state])
    out.text("why", draft.description)
    _drafts.operations(out, detail.operations, 200)
    rows = [
        f"{each.revision_id[:8]} {each.kind} {each.time}, commit {each.commit[:10]}"
        for each in detail.revisions
    ]
    out.labelled("revisions", rows[::-1], 10)
    if detail.patch:
        out.gap()
        out.diff(detail.patch)
    if detail.branch_moved and draft.status in ("open", "submitted"):
        return [(command_line("draft", "update", draft.draft_id), f"since {draft.branch} has moved")]
    return _drafts.next_steps(draft)


TOOL = Tool(
    "draft_id patch identity",
    "Read a draft's status, version and changes, and the head that it would land on.",
    lambda d: narration.of_draft(d["draft"]),
)


ROUTES = [Route(LOCAL + "drafts/{draft_id}", "patch")]
