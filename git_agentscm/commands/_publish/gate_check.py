"""The gates of a publication, and the record of going past them."""

from typing import NamedTuple

from git_agentscm.checks import gates, record
from git_agentscm.checks.gates import Gate
from git_agentscm.checks.notes import REF
from git_agentscm.checks.record import Evidence
from git_agentscm.checks.target import Target
from git_agentscm.core.command import Context
from git_agentscm.git import commits, refs
from git_agentscm.git.checkout import worktree
from git_agentscm.git.error_details import CheckDetails, Finding
from git_agentscm.git.errors import Error, command_line, count
from git_agentscm.series.remote.pending_push import PendingPush
from git_agentscm.store import outbox


class Passage(NamedTuple):
    """`overrides` go into the push, so that they are published with the branch or not at all."""

    gates: list[Gate]
    overrides: list[Evidence]


def enforce(ctx: Context, draft: PendingPush, override: str | None) -> Passage:
    repo, branch = ctx.repo, draft.ours.binding.branch
    old, tree = draft.branch.old, commits.tree_of(repo, draft.series.tip)
    if old == draft.series.tip:
        return Passage([], [])
    notes = evidence_of_both(ctx, draft)
    target = Target(f"{draft.remote.name}/{draft.series.branch}", old) if old else None
    # Checks in place can use what is installed there, so they are suggested where they test the same tree.
    in_place = (
        not repo.bare and refs.current_branch(repo) == branch and not any(worktree.status(repo, "normal"))
    )
    own = tree == commits.tree_of(repo, draft.ours.series.tip)
    revision = (None if in_place else branch) if own else draft.series.tip
    try:
        found = gates.evaluate(ctx, tree, target, revision, notes).gates
        closed = [gate.name for gate in found if gate.next_action]
    except Error as error:
        if not override or error.code != "policy_invalid":
            raise
        found, closed = [], ["policy"]
    if not closed:
        return Passage(found, [])
    if not override:
        raise _refusal([gate for gate in found if gate.next_action])
    records = [record.override(name, tree, ctx.me, branch, override) for name in closed]
    recorded = "would be recorded" if ctx.planning else "recorded"
    ctx.notice("gates_overridden", f"Not satisfied, and {recorded} as overridden: {', '.join(closed)}.")
    return Passage(found, records)


def evidence_of_both(ctx: Context, draft: PendingPush) -> str | None:
    """A commit of this clone's evidence and the remote's."""
    return outbox.take_in(draft.remote, REF, planning=ctx.planning).commit


def _refusal(closed: list[Gate]) -> Error:
    return Error(
        "check_failed",
        f"nothing was published: the branch does not satisfy {count(len(closed), 'gate')}",
        details=CheckDetails(
            [Finding(f"gate_{gate.state}", gate.name, gates.explained(gate)) for gate in closed]
        ),
        causes=[
            f"to publish anyway, and record why: {command_line('publish', '--override', 'REASON')}",
        ],
        suggest=closed[0].next_action,
    )
