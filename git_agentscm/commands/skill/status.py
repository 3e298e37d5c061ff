"""Show how far a branch has come in each skill."""

from git_agentscm.changes import change, verdict
from git_agentscm.changes.skills import lock
from git_agentscm.changes.skills.lock import Pin
from git_agentscm.changes.skills.runs import RunOfSkill, SkillRun
from git_agentscm.changes.verdict import Verdict, Verdicts
from git_agentscm.checks import target as targets
from git_agentscm.commands.skill import _runs
from git_agentscm.commands.skill._runs import SkillStatusArguments
from git_agentscm.core import narration
from git_agentscm.core.command import Context, Findings
from git_agentscm.core.declarations import Tool
from git_agentscm.core.terminal import Hints, Terminal
from git_agentscm.git.errors import command_line


class SkillStatus(Findings):
    """`verdict` is that of the branch's change. It is null if no skill is adopted."""

    runs: list[SkillRun]
    pins: list[Pin]
    verdict: Verdict | None

    @property
    def failing(self) -> bool:
        """If a gate that blocks has not passed."""
        return any(run.finishing_blocked for run in self.runs)


def run(ctx: Context, args: SkillStatusArguments) -> SkillStatus:
    """Judges the branch's tip, not uncommitted work. The gates branch, tests and merge are observed where
    they can be; what is recorded with `skill evidence` is labelled self_reported.
    """
    repo = ctx.repo
    branch, head = _runs.tip(ctx, args.branch)
    target = targets.find(repo, args.target, branch)
    adoption, log = lock.adoption(repo, target), _runs.read(ctx)
    found = [
        RunOfSkill(repo, skill, branch, head, target, _runs.records(log, skill, branch))
        for skill in adoption.skills.values()
    ]
    said = Verdicts(ctx, change.read(ctx)).of_branch(branch) if found else None
    return SkillStatus(runs=[run.status() for run in found], pins=adoption.pins, verdict=said)


def show(out: Terminal, result: SkillStatus) -> Hints:
    if not result.runs:
        out.line("No skill is adopted.")
    for run in result.runs:
        _runs.show_run(out, run)
    _runs.pins(out, result.pins)
    if not result.verdict:
        return [(command_line("skill", "list"), "to see which there are")]
    verdict.describe(out, result.verdict)
    return verdict.hints(result.verdict)


TOOL = Tool(
    "repo branch",
    "See how far a branch has come in each adopted skill, what is next, and whether finishing is blocked.",
    lambda d: "\n\n".join(map(narration.of_run, d["runs"])) or "No skill is adopted.",
)
