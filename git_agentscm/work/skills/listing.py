"""The runs that have evidence, on any branch."""

from collections.abc import Iterator
from itertools import islice
from typing import Literal

from pydantic import Field

from git_agentscm.core.command import Arguments, Context
from git_agentscm.evidence import target as targets
from git_agentscm.git import refs, remotes
from git_agentscm.git.errors import Error, invalid
from git_agentscm.store import events
from git_agentscm.store.model import Line, Model, Word
from git_agentscm.store.unions import WORK
from git_agentscm.work.skills import catalog, lock, runs
from git_agentscm.work.skills.runs import RunOfSkill, SkillEvent, SkillRun

_SCANNED = 100


class RunsArguments(Arguments):
    state: Literal["open", "completed", "all"] = Field("all", description="Only runs in this state.")
    limit: int = Field(50, ge=1, le=100, description="At most this many.")


class SkillRunArguments(Arguments):
    run_id: Line | None = Field(None, description="Its id.")
    branch: Word | None = Field(None, description="Or its branch.")


class Runs(Model):
    """The last reported on first. `truncated` says that there are more, or that not all were looked at."""

    type: Literal["skill_runs"] = "skill_runs"
    runs: list[SkillRun]
    truncated: bool


class ListedSkillRun(SkillRun):
    type: Literal["skill_run"] = "skill_run"


def list_(ctx: Context, args: RunsArguments) -> Runs:
    """It looks at the newest 100. A run whose branch and commits this clone lacks is left out."""
    recorded = _recorded(ctx)
    wanted = (run for run in _judged(ctx, recorded[:_SCANNED]) if args.state in ("all", run.state))
    found = list(islice(wanted, args.limit + 1))
    return Runs(runs=found[: args.limit], truncated=bool(found[args.limit :] or recorded[_SCANNED:]))


def show(ctx: Context, args: SkillRunArguments) -> ListedSkillRun:
    """Only a run that has evidence; `skill status` also judges a branch without."""
    if bool(args.run_id) == bool(args.branch):
        raise invalid("branch", "give either a run's id or its branch")
    named = [
        some
        for some in _recorded(ctx)
        if args.branch == some[0].branch or args.run_id == runs.id_of(some[0].skill, some[0].branch)
    ]
    if run := next(_judged(ctx, named), None):
        return ListedSkillRun(**dict(run))
    raise Error(
        "not_found", f"there is no run {'on ' if args.branch else ''}{str(args.branch or args.run_id)[:200]}"
    )


def _recorded(ctx: Context) -> list[list[SkillEvent]]:
    log = events.read(ctx.repo, refs.get(ctx.repo, WORK), runs.FOLDER, SkillEvent)
    ctx.mention_unreadable(log.unreadable, WORK)
    return sorted(
        (list(some.values()) for some in log.subjects.values()), key=lambda some: -some[-1].position
    )


def _judged(ctx: Context, recorded: list[list[SkillEvent]]) -> Iterator[SkillRun]:
    """A branch that is gone is judged where it was last reported on."""
    repo, commit = ctx.repo, refs.get(ctx.repo, WORK)
    for some in recorded:
        last = some[-1]
        head = remotes.branch_tip(repo, last.branch) or repo.resolve(last.head_sha)
        target = targets.find(repo, None, last.branch)
        skill = (catalog.skills() | lock.adoption(repo, target).skills).get(last.skill)
        if head and skill:
            yield RunOfSkill(repo, skill, last.branch, head, target, commit, some).status()
