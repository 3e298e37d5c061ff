"""Reading and judging the runs of skills, and their text."""

from collections.abc import Iterator
from typing import Annotated

from pydantic import Field

from git_agentscm.changes import lookups
from git_agentscm.changes.skills import catalog, lock, runs
from git_agentscm.changes.skills.catalog import Skill
from git_agentscm.changes.skills.lock import Pin
from git_agentscm.changes.skills.runs import GateProgress, RunOfSkill, SkillEvent, SkillRun
from git_agentscm.checks import target as targets
from git_agentscm.core import lists
from git_agentscm.core.command import Arguments, Cli, Context
from git_agentscm.core.declarations import option
from git_agentscm.core.terminal import Terminal
from git_agentscm.git import refs, remotes
from git_agentscm.git.errors import invalid, not_found
from git_agentscm.store import events
from git_agentscm.store.model import Name, Word
from git_agentscm.store.unions import WORK


def read(ctx: Context) -> events.EventLog[SkillEvent]:
    log = events.read(ctx.repo, refs.get(ctx.repo, WORK), runs.FOLDER, SkillEvent)
    ctx.mention_unreadable(log.unreadable, WORK)
    return log


def recorded(ctx: Context) -> list[list[SkillEvent]]:
    found = (list(some.values()) for some in read(ctx).subjects.values())
    return sorted(found, key=lambda some: -some[-1].position)


def judged(ctx: Context, recorded: list[list[SkillEvent]]) -> Iterator[SkillRun]:
    """A branch that is gone is judged where it was last reported on."""
    repo = ctx.repo
    for some in recorded:
        last = some[-1]
        head = remotes.branch_tip(repo, last.branch) or repo.resolve(last.head_sha)
        target = targets.find(repo, None, last.branch)
        skill = (catalog.skills() | lock.adoption(repo, target).skills).get(last.skill)
        if head and skill:
            yield RunOfSkill(repo, skill, last.branch, head, target, some).status()


SkillName = Annotated[Name, Cli(positional=True, metavar="SKILL"), Field(description="Such as pr-gate.")]


class Targeted(Arguments):
    target: Word | None = option(
        None, "REV", "The branch that the work is for. Default: as for `gate status`."
    )


class SkillStatusArguments(Targeted):
    branch: Word | None = option(None, "BRANCH", "Default: the one checked out.")


def records(log: events.EventLog[SkillEvent], skill: Skill, branch: str) -> list[SkillEvent]:
    return list(log.subjects.get(runs.id_of(skill.id, branch), {}).values())


def tip(ctx: Context, given: str | None) -> tuple[str, str]:
    if not (branch := lookups.branch_of(ctx, given)):
        raise invalid("branch", "HEAD is detached: name the branch with --branch")
    if head := remotes.branch_tip(ctx.repo, branch):
        return branch, head
    raise not_found(f"there is no branch {branch} with a commit", "git branch --all")


def show_run(out: Terminal, run: SkillRun) -> None:
    verdict = (
        "completed"
        if run.state == "completed"
        else f"finishing is {'' if run.finishing_blocked else 'not '}blocked"
    )
    out.line(("bold", run.skill), f" on {run.branch} at {run.head_sha[:10]}: {verdict}.")
    out.table([(lists.state(g.state), ("bold", g.id), _remarks(g)) for g in run.gates])
    if run.next_action:
        out.line(("dim", "next: "), run.next_action)


def _remarks(gate: GateProgress) -> str:
    if not gate.assurance:
        return "" if gate.enforce == "block" else "advised"
    summary = gate.summary.partition("\n")[0][:80] if gate.summary else None
    return f"[{gate.assurance.replace('_', '-')}] " + ": ".join(filter(None, [gate.recorded_by, summary]))


def params(params: dict[str, bool]) -> list[str]:
    return [f"{key}={str(value).lower()}" for key, value in params.items()]


def pins(out: Terminal, pins: list[Pin]) -> None:
    for pin in (pin for pin in pins if pin.status != "adopted"):
        out.line(("yellow", pin.status), f": the pin of {pin.id}, version {pin.version}, from {pin.source}")
