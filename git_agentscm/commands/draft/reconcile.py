"""Compare a draft with what is there now."""

import hashlib
from typing import Literal

from pydantic import Field

from git_agentscm.changes.review import candidates, views
from git_agentscm.changes.review.authority import Authority, title
from git_agentscm.changes.review.content import ContentItem
from git_agentscm.changes.review.views import ResourceView
from git_agentscm.changes.transaction import Transaction
from git_agentscm.commands.draft._drafts import CandidateId, Editing
from git_agentscm.core import lists
from git_agentscm.core.command import Context
from git_agentscm.core.terminal import Hints, Part, Terminal
from git_agentscm.git.error_details import DraftConflict
from git_agentscm.git.errors import command_line
from git_agentscm.store.model import Model, Oid

_CONTENT_BYTES = 4 << 20


class ReconcileArguments(Editing):
    candidate_id: CandidateId = Field(
        None, description="Refuse, with `candidate_invalid`, unless it is this."
    )


class ResourceState(Model):
    """`omitted` says that the content is not UTF-8 text, or came after the first 4 MiB of the candidate."""

    resource: ResourceView
    exists: bool
    content: str | None
    content_hash: str | None
    omitted: bool


class CandidateView(Model):
    """Each state lists the resources that the draft changes, those in conflict first.

    `proposed_state` and `patch`, which leads from the current state to it, are null if there are conflicts.
    """

    candidate_id: str
    draft_id: str
    draft_version: int
    authority: str
    base_commit_id: Oid | None
    current_commit_id: Oid
    status: Literal["clean", "conflicts"]
    conflicts: list[DraftConflict]
    base_state: list[ResourceState]
    current_state: list[ResourceState]
    draft_state: list[ResourceState]
    proposed_state: list[ResourceState] | None
    patch: str | None
    valid: Literal[True] = True


def run(ctx: Context, args: ReconcileArguments) -> CandidateView:
    """Compares the draft's base, the authority's head and the draft, and changes none of them. The candidate
    is `clean`, with the proposed state, or has `conflicts`: of content, path, existence or occupied path.
    It is valid until the draft or the head changes.
    """
    tx = Transaction(ctx)
    draft = tx.draft(args.draft_id)
    authority = draft.authority
    if args.expected_draft_version or not ctx.command_line:
        tx.expect.version(draft, args.expected_draft_version)
    draft.require_live()
    draft.refuse_rivals()
    found = candidates.confirm(draft, args.candidate_id) if args.candidate_id else candidates.make(draft)
    merged, conflicts, _ = found.comparison
    base, current, head = map(authority.tree, (found.base, found.current, draft.latest.head))
    places = {conflict.key: conflict.path for conflict in conflicts}
    for changed in (
        *authority.content.changes(base, head),
        *([] if conflicts else authority.content.changes(current, merged)),
    ):
        places |= {changed.id or item.path: item.path for item in (changed.before, changed.after) if item}
    states = _states(authority, places, [base, current, head, *([merged] if not conflicts else [])])
    tx.expect.show_draft(draft)
    tx.expect.show(draft.id, {"candidate": found.id})
    tx.expect.remember()
    return CandidateView(
        **{key: value for key, value in vars(found.details).items() if key != "type"},
        authority=authority.ref,
        base_state=states[0],
        current_state=states[1],
        draft_state=states[2],
        proposed_state=None if conflicts else states[3],
        patch=None if conflicts else views.patch(authority, current, merged),
    )


def _states(authority: Authority, places: dict[str, str], trees: list[str]) -> list[list[ResourceState]]:
    repo, room = authority.repo, _CONTENT_BYTES

    def text(item: ContentItem) -> str | None:
        nonlocal room
        info = repo.objects.info(item.entry.oid) if item.entry.mode.startswith("1") else None
        if not info or info.kind != "blob" or info.size > room:
            return None
        room -= info.size
        try:
            return repo.objects.read(info.oid).decode()
        except UnicodeDecodeError:
            return None

    found: list[list[ResourceState]] = [[] for _ in trees]
    for key, path in places.items():
        for tree, states in zip(trees, found, strict=True):
            _, item = authority.content.find(tree, key) or (key, None)
            content = text(item) if item else None
            states.append(
                ResourceState(
                    resource=ResourceView(
                        scope=authority.scope,
                        id=key if authority.is_memory else None,
                        path=item.path if item else path,
                    ),
                    exists=bool(item),
                    content=content,
                    content_hash=None if content is None else hashlib.sha256(content.encode()).hexdigest(),
                    omitted=bool(item) and content is None,
                )
            )
    return found


def show(out: Terminal, found: CandidateView) -> Hints:
    onto = f"{title(found.authority)} at {found.current_commit_id[:10]}"
    how: Part = ("red", "conflicts") if found.conflicts else ("green", "merges cleanly")
    out.line(("bold", found.draft_id), " ", how, f" with {onto}. Nothing was changed.")
    out.labelled("candidate", [found.candidate_id])
    lists.draft_conflicts(out, found.conflicts)
    rebase = ("draft", "rebase", found.draft_id)
    if found.patch:
        out.gap()
        out.diff(found.patch)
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
