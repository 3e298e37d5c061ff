"""Report on one gate of a skill."""

from typing import Annotated, Literal

from git_agentscm.changes.skills import lock, runs
from git_agentscm.changes.skills.runs import RunOfSkill, SkillEvent, SkillRun
from git_agentscm.changes.work.state import Long
from git_agentscm.checks import target as targets
from git_agentscm.commands.skill import _runs
from git_agentscm.commands.skill._runs import SkillName, SkillStatusArguments
from git_agentscm.core import narration
from git_agentscm.core.command import Acting, Cli, Context, Write
from git_agentscm.core.declarations import Tool, argument, option
from git_agentscm.core.terminal import Terminal
from git_agentscm.git import refs
from git_agentscm.git.errors import Error, command_line
from git_agentscm.store import events
from git_agentscm.store.model import Line, Model, Name, Text, Word
from git_agentscm.store.unions import WORK


class EvidenceArguments(SkillStatusArguments, Acting):
    skill: SkillName
    gate: Name = argument(..., "GATE", "As `skill status` names it.")
    head_sha: Word = option(
        ..., "--head COMMIT", "The commit that you looked at. It must still be the branch's tip."
    )
    summary: Text = option(..., "-m --summary TEXT", "What was done and seen.")
    result: Literal["passed", "failed"] = option("passed", "passed|failed", "Default: passed.")
    kind: Name = option("report", "KIND", "What sort of evidence it is.")
    url: Long | None = option(None, "URL", "Where it can be seen.")
    pull_request: int | None = option(None, "N", "Its number.", ge=1)
    detail: Text | None = option(None, "TEXT", "More, such as the findings.")
    session: Line | None = option(None, "ID", "The agent's session.")
    assurance: Annotated[Literal["self_reported"], Cli(hidden=True)] = "self_reported"


class SkillRecorded(Model):
    run: SkillRun


def run(ctx: Context, args: EvidenceArguments) -> Write[SkillRecorded]:
    """It holds for as long as the branch has the same content. A review or an approval must come from
    another name, or another --session, than the work. Names are self-declared.
    """
    repo, me = ctx.repo, ctx.actor
    branch, head = _runs.tip(ctx, args.branch)
    target = targets.find(repo, args.target, branch)
    adoption = lock.adoption(repo, target)
    if not (skill := adoption.skills.get(args.skill)):
        causes = [f"its pin is {pin.status}" for pin in adoption.pins if pin.id == args.skill]
        raise Error(
            "not_adopted",
            f"{args.skill} is not adopted",
            causes=causes,
            suggest=command_line("skill", "list"),
        )
    if not (gate := next((gate for gate in skill.gates if gate.id == args.gate), None)):
        known = ", ".join(gate.id for gate in skill.gates)
        raise Error("unknown_gate", f"{skill.id} has no gate {args.gate}; it has {known}")
    if repo.resolve(args.head_sha) != head:
        raise Error(
            "stale_head",
            f"{branch} is at {head[:10]}, not at {args.head_sha[:64]}",
            suggest=command_line("skill", "status"),
        )
    given = args.replacing(branch=branch, head_sha=head).model_dump(exclude={"identity", "target"})

    def decide(commit: str | None) -> tuple[str | None, SkillRecorded]:
        log = events.read(repo, commit, runs.FOLDER, SkillEvent)
        records, added = _runs.records(log, skill, branch), events.Appender(repo, commit, log)
        if len(records) >= runs.MOST_RECORDS:
            raise Error(
                "run_full", f"the run of {skill.id} on {branch} has its limit of {runs.MOST_RECORDS} records"
            )
        run = RunOfSkill(repo, skill, branch, head, target, records)
        event = added.new(SkillEvent, me.name, given | {"tree": run.tree, "ahead": run.ahead})
        in_its_worktree = me.source == "worktree" and not args.session and refs.current_branch(repo) == branch
        if gate.by == "reviewer" and (in_its_worktree or not run.independent(event)):
            message = f"{args.session or me.name} worked on {branch}, so {gate.id} must come from another"
            raise Error(
                "not_independent", message, causes=["a reviewer says who it is with --as or --session"]
            )
        reviews = run.reviews() if gate.by == "author" else []
        records.append(event)
        if voided := [each for each in reviews if not run.independent(each)]:
            message = (
                f"{args.session or me.name} gave {voided[0].gate}, so {gate.id} must come from the author"
            )
            raise Error("not_independent", message)
        status = run.status()
        added.add(runs.FOLDER, status.id, event)
        return added.write(), SkillRecorded(run=status)

    return Write.updating(repo, WORK, "skill evidence", decide)


def show(out: Terminal, result: SkillRecorded) -> None:
    _runs.show_run(out, result.run)


TOOL = Tool(
    "repo skill gate kind head_sha summary branch result url pull_request detail session assurance identity",
    "Report on one gate of a skill, for the branch's tip. It is labelled self-reported, and is no "
    "approval of a review. A reviewer's report must come from another session than the work.",
    lambda d: narration.of_run(d["run"]),
)
