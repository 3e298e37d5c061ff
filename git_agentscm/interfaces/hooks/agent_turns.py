"""What happens when an agent's session starts, a turn begins or ends, and the session ends."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from git_agentscm.changes.work import completions
from git_agentscm.core import actor, policy, sessions
from git_agentscm.core.actor import Actor
from git_agentscm.core.command import Acting, Context
from git_agentscm.git import commits, refs
from git_agentscm.git.checkout import snapshots
from git_agentscm.git.checkout.snapshots import Snapshot
from git_agentscm.git.repository import Repository
from git_agentscm.hooks.agents import edit_leases, last_leases
from git_agentscm.hooks.agents.dialects import HookEvent
from git_agentscm.interfaces.hooks import agent_capture
from git_agentscm.store import timeline
from git_agentscm.store.unions import REVIEWS, WORK

if TYPE_CHECKING:
    from git_agentscm.commands.work.brief import Brief

REMINDERS = 3


def brief(repo: Repository, me: Actor) -> "Brief | None":
    if not refs.get(repo, WORK):
        return None
    from git_agentscm.commands.work import brief as work_brief

    found = work_brief.run(Context(repo, identity=me.name), Acting(identity=None))
    return found if found.current or found.others else None


def record(repo: Repository, me: Actor, event: HookEvent) -> Snapshot:
    """Captures the files, and the conversation so far."""
    now = snapshots.take(repo)
    if event.kind == "stop" or now.staged or not now.head or now.tree != commits.tree_of(repo, now.head):
        timeline.capture_automatically(repo, now, "turn", None)
    if event.session:
        agent_capture.take(Context(repo, identity=me.name), event.session, event, now)
    return now


def lacking(repo: Repository, me: Actor, event: HookEvent, now: Snapshot) -> list[str]:
    """What the gates and skills still ask for, if the policy wants that said, a few times in a session."""
    if policy.hooks(repo)["stop"] == "off":
        return []
    session = sessions.digest(event.session.key if event.session else "")
    marks = (edit_leases.mark(repo, me, f"stop{n}-{session}") for n in range(REMINDERS))
    if not (mark := next((mark for mark in marks if not mark.exists()), None)):
        return []
    if missing := list(_missing(repo, now)):
        mark.parent.mkdir(parents=True, exist_ok=True)
        mark.touch()
    return missing


def complete(repo: Repository, me: Actor, event: HookEvent) -> None:
    if event.session:
        completions.report(repo, me.name, f"session {sessions.digest(event.session.key)}")


def end(repo: Repository, me: Actor, event: HookEvent, now: Snapshot) -> None:
    edit_leases.forget(repo, me)
    if event.session:
        sessions.end(repo, event.session)
    parent, _, own = me.name.rpartition("/")
    is_beside_its_parent = event.session and event.session.subagent and event.session.subagent.startswith(own)
    last_leases.settle(repo, me, now, parent if is_beside_its_parent else actor.identify(repo).name)
    if not is_beside_its_parent and refs.get(repo, REVIEWS):
        from git_agentscm.changes import leases

        leases.release_proposed(Context(repo), me.name)


def _missing(repo: Repository, now: Snapshot) -> Iterator[str]:
    """Nothing is asked of a worktree that has no work of its own."""
    from git_agentscm.checks import gates, target
    from git_agentscm.commands.skill import status as skill_status
    from git_agentscm.commands.skill._runs import SkillStatusArguments
    from git_agentscm.git import history

    ctx, branch = Context(repo), refs.current_branch(repo)
    aim = target.find(repo, None, branch)
    clean = now.head and commits.tree_of(repo, now.head) == now.tree
    if aim and now.head and clean and history.reaches(repo, [aim.commit], now.head):
        return
    for gate in gates.evaluate(ctx, now.tree, aim, None).gates:
        if gate.next_action:
            yield f"The gate {gate.name} {gates.explained(gate)}. Next: {gate.next_action}"
    for run in (
        skill_status.run(ctx, SkillStatusArguments(target=None, branch=branch)).runs
        if branch and now.head
        else ()
    ):
        if run.finishing_blocked:
            waiting = ", ".join(g.id for g in run.gates if g.enforce == "block" and g.state != "passed")
            yield f"The skill {run.skill} lacks {waiting}. Next: {run.next_action}"
