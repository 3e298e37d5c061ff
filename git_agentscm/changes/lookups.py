"""The part of a named change that a command needs: its branch, revision or work."""

from git_agentscm.changes.change import Change, Changes, may_be_id, read
from git_agentscm.changes.work.state import Work, WorkEvent
from git_agentscm.core.command import Context
from git_agentscm.git import refs, remotes
from git_agentscm.git.errors import command_line, invalid, not_found
from git_agentscm.store import events


def branch_of(ctx: Context, name: str | None) -> str:
    """For a command that needs a branch. Empty if HEAD is detached, and there is no name."""
    if not name or not may_be_id(name) or remotes.branch_tip(ctx.repo, name):
        return (name or refs.current_branch(ctx.repo) or "").removeprefix(refs.HEADS)
    changes = read(ctx)
    change = changes.find(name)
    if not change.branch or not changes.has_its_branch(change):
        raise invalid("branch", f"{name} has no branch, or its branch now belongs to another change")
    return change.branch


def revision_of(ctx: Context, name: str) -> str:
    """The change's branch, unless that is absent, reused or an older revision: then what was last proposed.

    A name that is no change's comes back as it is.
    """
    changes = read(ctx)
    if not (changes.takes_as_id(name) or any(each.open for each in changes.on_branch(name))):
        return name
    change = changes.find(name)
    if _local_tip(changes, change):
        return str(change.branch)
    return change.draft.latest.head if change.draft else name


def _local_tip(changes: Changes, change: Change) -> str | None:
    draft, tip = change.draft, refs.get(changes.repo, f"{refs.HEADS}{change.branch}")
    older = {event.head for event in draft.events.values()} - {draft.latest.head} if draft else set()
    return tip if tip and tip not in older and changes.has_its_branch(change) else None


def tip_of(changes: Changes, change: Change) -> str | None:
    """The commit of `revision_of`. Work that was never proposed can have a branch on a remote."""
    if tip := _local_tip(changes, change):
        return tip
    if change.draft:
        return change.draft.latest.head
    return remotes.branch_tip(changes.repo, str(change.branch)) if changes.has_its_branch(change) else None


def existing_tip(changes: Changes, change: Change) -> str:
    if not (tip := tip_of(changes, change)):
        raise not_found(f"{change.id} has no branch here, and has not been proposed", command_line("sync"))
    return tip


def find_work(changes: Changes, name: str | None, me: str) -> Work:
    change = changes.find(name, me, "work")
    return change.work or implied_work(change)


def implied_work(change: Change) -> Work:
    """For a branch that was proposed without any. It is stored once something is recorded about it."""
    draft = change.draft
    assert draft
    facts = {"by": draft.author, "time": draft.first.time, "generation": 1, "position": 1}
    start: dict[str, object] = {
        "kind": "start",
        "title": draft.latest.title,
        "branch": change.branch,
        "drafts": [draft.id],
    }
    end: dict[str, object] = {
        "kind": "finish",
        "outcome": "abandoned" if change.abandoned else "done",
        "position": 2,
    }
    said = [WorkEvent.model_validate(facts | each) for each in ([start] if draft.live else [start, end])]
    return Work(f"wrk_{draft.id[4:]}", {events.digest(events.line_of(event)): event for event in said})
