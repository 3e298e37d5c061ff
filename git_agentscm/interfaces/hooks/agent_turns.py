"""What happens when an agent's session starts, a turn begins or ends, and the session ends."""

from collections.abc import Iterator

from git_agentscm.changes.work import completions
from git_agentscm.core import actor, policy, sessions
from git_agentscm.core.actor import Actor
from git_agentscm.core.command import Acting, Context
from git_agentscm.git import commits, history, refs
from git_agentscm.git.checkout import snapshots
from git_agentscm.git.checkout.snapshots import Snapshot
from git_agentscm.git.repository import Repository
from git_agentscm.hooks.agents import edit_leases, last_leases
from git_agentscm.hooks.agents.dialects import HookEvent
from git_agentscm.interfaces.hooks import agent_capture, agent_text
from git_agentscm.store import timeline
from git_agentscm.store.unions import REVIEWS, WORK

REMINDERS = 3


def take(repo: Repository, me: Actor, event: HookEvent) -> list[str]:
    """Captures the files and the conversation so far. Returns what to tell the agent."""
    ctx, now, said = Context(repo, identity=me.name), snapshots.take(repo), list[str]()
    if event.kind == "stop" or now.staged or not _is_committed(repo, now):
        timeline.capture_automatically(repo, now, "turn", None)
    if event.session:
        agent_capture.take(ctx, event.session, event, now)
    if event.kind == "start" and event.is_heard and refs.get(repo, WORK):
        from git_agentscm.commands.work import brief

        found = brief.run(ctx, Acting(identity=None))
        said += [agent_text.briefing(found)] if found.current or found.others else []
    if event.kind == "stop" and event.may_continue and (missing := _lacking(repo, me, event, now)):
        said.append(agent_text.reminder(missing))
    if event.is_heard and event.may_continue:
        said += agent_text.news(repo, me.name, conflicts=True)
    if event.kind == "stop" and event.session and not said:
        completions.report(repo, me.name, f"session {sessions.digest(event.session.key)}")
    if event.kind == "end" or (event.name in ("SubagentStop", "subagentStop") and not said):
        _end(repo, me, event, now)
    return said


def _is_committed(repo: Repository, now: Snapshot) -> bool:
    return bool(now.head and commits.tree_of(repo, now.head) == now.tree)


def _lacking(repo: Repository, me: Actor, event: HookEvent, now: Snapshot) -> list[str]:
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


def _end(repo: Repository, me: Actor, event: HookEvent, now: Snapshot) -> None:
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

    ctx, branch = Context(repo), refs.current_branch(repo)
    aim = target.find(repo, None, branch)
    if aim and now.head and _is_committed(repo, now) and history.reaches(repo, [aim.commit], now.head):
        return
    for gate in gates.evaluate(ctx, now.tree, aim, None).gates:
        if gate.next_action:
            yield f"The gate {gate.name} {gates.explained(gate)}. Next: {gate.next_action}"
    asked = SkillStatusArguments(target=None, branch=branch)
    for run in skill_status.run(ctx, asked).runs if branch and now.head else ():
        if run.finishing_blocked:
            waiting = ", ".join(g.id for g in run.gates if g.enforce == "block" and g.state != "passed")
            yield f"The skill {run.skill} lacks {waiting}. Next: {run.next_action}"
