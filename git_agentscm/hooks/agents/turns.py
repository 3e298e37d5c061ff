"""What an agent is told when its session starts, and what happens when its turn ends."""

import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from git_agentscm.core import actor, policy
from git_agentscm.git import commits, refs
from git_agentscm.git.checkout import snapshots
from git_agentscm.git.checkout.snapshots import Snapshot
from git_agentscm.git.repository import Repository
from git_agentscm.hooks.agents import edit_leases as sessions
from git_agentscm.store.unions import WORK

if TYPE_CHECKING:
    from git_agentscm.core.command import Context
    from git_agentscm.work.read_commands import Brief

REMINDERS = 3


def start(top: str) -> "Brief | None":
    with Repository(Path(top)) as repo:
        if not refs.get(repo, WORK):
            return None
        from git_agentscm.core.command import Acting
        from git_agentscm.work import read_commands

        repo.quarantine()
        brief = read_commands.brief(_context(repo), Acting(identity=None))
        return brief if brief.current or brief.others else None


def stop(top: str, session: str | None, *, completed: bool) -> list[str]:
    """Captures the files. Returns what is missing, if the policy asks, a few times in a session."""
    from git_agentscm.store import timeline

    with Repository(Path(top)) as repo:
        now = snapshots.take(repo)
        timeline.capture_automatically(repo, now, "turn", None)
        if not completed or policy.hooks(repo)["stop"] == "off":
            return []
        me = actor.identify(repo, session=session)
        marks = (
            sessions.mark(repo, me, f"stop{n}-{zlib.crc32(str(session).encode()):x}")
            for n in range(REMINDERS)
        )
        if not (mark := next((mark for mark in marks if not mark.exists()), None)):
            return []
        if missing := list(_missing(repo, now)):
            mark.parent.mkdir(parents=True, exist_ok=True)
            mark.touch()
        return missing


def _missing(repo: Repository, now: Snapshot) -> Iterator[str]:
    """Nothing is asked of a worktree that has no work of its own."""
    from git_agentscm.evidence import gates, target
    from git_agentscm.git import history
    from git_agentscm.work.skills import commands as skills

    ctx, branch = _context(repo), refs.current_branch(repo)
    aim = target.find(repo, None, branch)
    clean = now.head and commits.tree_of(repo, now.head) == now.tree
    if aim and now.head and clean and history.reaches(repo, [aim.commit], now.head):
        return
    for gate in gates.evaluate(ctx, now.tree, aim, None).gates:
        if gate.next_action:
            yield f"The gate {gate.name} {gates.explained(gate)}. Next: {gate.next_action}"
    for run in (
        skills.status(ctx, skills.SkillStatusArguments(target=None, branch=branch)).runs
        if branch and now.head
        else ()
    ):
        if run.finishing_blocked:
            waiting = ", ".join(g.id for g in run.gates if g.enforce == "block" and g.state != "passed")
            yield f"The skill {run.skill} lacks {waiting}. Next: {run.next_action}"


def _context(repo: Repository) -> "Context":
    from git_agentscm.core.command import Context

    return Context(repo, False, lambda *_: None)
