"""What the verbs of `draft` share: arguments, the outcome, and the text."""

from collections.abc import Sequence
from typing import Annotated, Literal

from pydantic import Field

from git_agentscm.changes.review import views
from git_agentscm.changes.review.authority import title
from git_agentscm.changes.review.operations import Operations
from git_agentscm.changes.review.preconditions import Version
from git_agentscm.changes.review.records import Body, DraftEventKind
from git_agentscm.changes.review.state import Draft
from git_agentscm.changes.review.views import DraftView, OperationView
from git_agentscm.changes.transaction import Transaction
from git_agentscm.core.command import Acting, Cli, Committing
from git_agentscm.core.declarations import argument, flag, option
from git_agentscm.core.terminal import Hints, Part, Terminal
from git_agentscm.git.errors import command_line
from git_agentscm.store import events, unions
from git_agentscm.store.model import Line, Model, Word

DraftId = Annotated[
    Word | None,
    Cli(positional=True, metavar="DRAFT"),
    Field(
        description="Its branch, or the start of any of its ids. Default: this branch's, or your only one."
    ),
]
Title = Annotated[Line | None, Cli(("-t", "--title"), "TEXT")]
Description = Annotated[Body | None, Cli(("-m", "--description"), "TEXT"), Field(description="Why.")]
RequestId = Annotated[
    Line | None,
    Cli(metavar="ID"),
    Field(description="Makes the command safe to repeat: a repeat writes nothing."),
]
CandidateId = Annotated[Word | None, Cli(("--candidate",), "ID")]


class DraftCreateArguments(Committing, Acting):
    branch: Word | None = argument(
        None, "BRANCH", "Propose this branch's commits. Default, without operations: the one checked out."
    )
    into: Word | None = option(
        None, "BRANCH", "The branch that it is meant for. Default: as for the base of collisions."
    )
    memory: bool = flag("It is meant for the memory instead.")
    title: Title = Field(None, description="Default: the subject of the first commit.")
    description: Description = None
    operations: Operations = []
    request_id: RequestId = None


class Editing(Acting):
    draft_id: DraftId = None
    expected_draft_version: Version = None


class UpdateArguments(Committing, Editing):
    title: Title = Field(None, description="A new title.")
    description: Description = None
    operations: Operations = []
    prefer: Word | None = option(
        None, "REVISION", "Go on from this revision: one of two rivals, or an earlier one."
    )
    request_id: RequestId = None


class DraftChanged(Model):
    """`event` is null if there was nothing to write, as when the request had been carried out before."""

    type: Literal["draft_change"] = "draft_change"
    draft: DraftView
    operations: list[OperationView]
    event: DraftEventKind | None


def shown(tx: Transaction, draft: Draft) -> DraftView:
    tx.expect.show_draft(draft)
    return views.draft(draft)


def outcome(tx: Transaction, draft: Draft, event: DraftEventKind | None) -> DraftChanged:
    changes = views.operations(draft.authority, draft.revision) if event != "discarded" else []
    return DraftChanged(draft=shown(tx, draft), operations=changes, event=event)


def request(args: DraftCreateArguments | UpdateArguments, draft_id: str = "") -> dict[str, str]:
    asked = args.model_dump(
        exclude={"identity", "no_verify", "draft_id", "expected_draft_version"}, exclude_defaults=True
    )
    return {args.request_id: events.digest(unions.encode({draft_id: asked}))} if args.request_id else {}


def show(out: Terminal, result: DraftChanged) -> Hints:
    draft = result.draft
    if out.planning:
        out.line("The draft would be ", ("bold", result.event or "as it is"), f": {draft.title}")
        operations(out, result.operations)
        return []
    verb = result.event.capitalize() if result.event else "Nothing is new for"
    out.line(f"{verb} ", ("bold", draft.draft_id), f": {draft.title}")
    if result.event != "discarded":
        facts(out, draft)
        operations(out, result.operations)
    return next_steps(draft)


def operations(out: Terminal, changes: Sequence[OperationView], limit: int = 20) -> None:
    rows = [
        f"{e.action:<7}{e.resource.path}"
        + (f" to {e.new_path}{', edited' if e.edited else ''}" if e.new_path else "")
        for e in changes
    ]
    out.labelled("changes", rows or ["none"], limit)


def next_steps(draft: DraftView) -> Hints:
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


def facts(out: Terminal, draft: DraftView) -> None:
    live = draft.status in ("open", "submitted")
    state = [draft.status, *([draft.coordination.freshness] if live else []), f"version {draft.version}"]
    out.labelled("state", [", ".join(state)])
    out.labelled("for", [_route(draft)])
    out.labelled("author", [draft.author])
    out.text("review", draft.review_id)
    out.labelled("rivals", [key[:8] for key in draft.rivals])


def _route(draft: DraftView) -> str:
    source = draft.branch or draft.project
    return title(draft.authority) + (f", from {source}" if source else "")


def rows(out: Terminal, drafts: Sequence[DraftView]) -> None:
    def remark(draft: DraftView) -> Part:
        behind = draft.coordination.freshness == "behind" and draft.status in ("open", "submitted")
        return ("red", "rivals") if draft.rivals else ("yellow", "behind" if behind else "")

    out.table(
        [(("dim", d.draft_id), d.status, remark(d), d.author, _route(d), ("bold", d.title)) for d in drafts]
    )
