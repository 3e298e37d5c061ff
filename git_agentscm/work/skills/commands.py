import json
from typing import Annotated, Any, Literal

from pydantic import Field

from git_agentscm.core import actor
from git_agentscm.core.command import Acting, Arguments, Cli, Context, Effects, Findings, Write
from git_agentscm.evidence import target as targets
from git_agentscm.git import refs, remotes
from git_agentscm.git.errors import Error, command_line, invalid
from git_agentscm.git.repository import Repository
from git_agentscm.store import events, unions
from git_agentscm.store.model import Line, Model, Name, Text, Word
from git_agentscm.store.unions import WORK
from git_agentscm.work.skills import catalog, lock, runs
from git_agentscm.work.skills.catalog import Skill
from git_agentscm.work.skills.lock import Pin
from git_agentscm.work.skills.runs import RunOfSkill, SkillEvent, SkillRun
from git_agentscm.work.state import Long

SkillName = Annotated[Name, Cli(positional=True, metavar="SKILL"), Field(description="Such as pr-gate.")]


class Targeted(Arguments):
    target: Annotated[Word | None, Cli(metavar="REV")] = Field(
        None, description="The branch that the work is for. Default: as for `gate status`."
    )


class SkillStatusArguments(Targeted):
    branch: Annotated[Word | None, Cli(metavar="BRANCH")] = Field(
        None, description="Default: the one checked out."
    )


class AdoptArguments(Arguments):
    skill: SkillName
    params: Annotated[list[str], Cli(("--param",), "NAME=true|false")] = Field(
        [], description="Can be repeated."
    )


class EvidenceArguments(SkillStatusArguments, Acting):
    skill: SkillName
    gate: Annotated[Name, Cli(positional=True, metavar="GATE")] = Field(
        description="As `skill status` names it."
    )
    head_sha: Annotated[Word, Cli(("--head",), "COMMIT")] = Field(
        description="The commit that you looked at. It must still be the branch's tip."
    )
    summary: Annotated[Text, Cli(("-m", "--summary"), "TEXT")] = Field(description="What was done and seen.")
    result: Annotated[Literal["passed", "failed"], Cli(metavar="passed|failed")] = Field(
        "passed", description="Default: passed."
    )
    kind: Annotated[Name, Cli(metavar="KIND")] = Field("report", description="What sort of evidence it is.")
    url: Annotated[Long | None, Cli(metavar="URL")] = Field(None, description="Where it can be seen.")
    pull_request: Annotated[int | None, Cli(metavar="N")] = Field(None, ge=1, description="Its number.")
    detail: Annotated[Text | None, Cli(metavar="TEXT")] = Field(
        None, description="More, such as the findings."
    )
    session: Annotated[Line | None, Cli(metavar="ID")] = Field(None, description="The agent's session.")
    assurance: Annotated[Literal["self_reported"], Cli(hidden=True)] = "self_reported"


class CatalogEntry(Skill):
    """`params` are those in effect. `runs` counts the branches that have evidence."""

    adopted: bool
    runs: int


class SkillList(Model):
    """`source` says whose lock file gave the pins; null if there is none."""

    type: Literal["skill_list"] = "skill_list"
    skills: list[CatalogEntry]
    source: Literal["target", "reported_by_checkout"] | None
    pins: list[Pin]


class Adopted(Model):
    type: Literal["skill_adopt"] = "skill_adopt"
    skill: str
    params: dict[str, bool]
    file: str
    changed: bool


class SkillStatus(Findings):
    type: Literal["skill_status"] = "skill_status"
    runs: list[SkillRun]
    pins: list[Pin]

    @property
    def failing(self) -> bool:
        """If a gate that blocks has not passed."""
        return any(run.finishing_blocked for run in self.runs)


class SkillRecorded(Model):
    type: Literal["skill_evidence"] = "skill_evidence"
    run: SkillRun


def list_(ctx: Context, args: Targeted) -> SkillList:
    """The target's agentscm-skills.lock.json says what is adopted; without one, the working tree's."""
    repo = ctx.repo
    adoption = lock.adoption(repo, targets.find(repo, args.target, refs.current_branch(repo)))
    log = events.read(repo, refs.get(repo, WORK), runs.FOLDER, SkillEvent)
    ctx.mention_unreadable(log.unreadable, WORK)
    used = [next(iter(some.values())).skill for some in log.subjects.values()]
    entries = [
        CatalogEntry(**dict(skill), adopted=name in adoption.skills, runs=used.count(name))
        for name, skill in (catalog.skills() | adoption.skills).items()
    ]
    return SkillList(skills=entries, source=adoption.source, pins=adoption.pins)


def adopt(ctx: Context, args: AdoptArguments) -> Write[Adopted]:
    """Pins the skill in agentscm-skills.lock.json, and keeps the other pins. Commit that file."""
    repo, known = ctx.repo, catalog.skills()
    if repo.bare:
        raise Error("precondition_failed", "a bare repository has no working tree")
    if not (skill := known.get(args.skill)):
        raise Error("not_found", f"there is no skill {args.skill}; there is {', '.join(known)}")
    before = lock.document(repo) or {"format": 1, "skills": []}
    old: dict[str, Any] = next((entry for entry in before["skills"] if entry["id"] == skill.id), {})
    params = {k: v for k, v in old.get("params", {}).items() if k in skill.params and type(v) is bool}
    for key, _, value in (each.partition("=") for each in args.params):
        if key not in skill.params or value not in ("true", "false"):
            raise invalid("params", f"{skill.id} has {' and '.join(skill.params)}, each =true or =false")
        params[key] = value == "true"
    params = skill.params | params
    new = old | {"id": skill.id, "version": skill.version, "source": lock.BUILTIN, "params": params}
    pins = [new if entry is old else entry for entry in before["skills"]] + ([new] if not old else [])
    facts = Adopted(skill=skill.id, params=params, file=lock.FILE, changed=new != old)

    def apply() -> None:
        if facts.changed:
            draft = repo.cwd / f"{lock.FILE}.tmp"
            draft.write_text(json.dumps(before | {"skills": pins}, indent=2) + "\n")
            draft.replace(repo.cwd / lock.FILE)

    return Write.of(facts, Effects(writes=[lock.FILE] if facts.changed else []), apply)


def status(ctx: Context, args: SkillStatusArguments) -> SkillStatus:
    """Judges the branch's tip, not uncommitted work. The gates branch, tests and merge are observed where
    they can be; what is recorded with `skill evidence` is labelled self_reported.
    """
    repo = ctx.repo
    branch, head = _tip(repo, args.branch)
    target, commit = targets.find(repo, args.target, branch), refs.get(repo, WORK)
    adoption, log = lock.adoption(repo, target), events.read(repo, commit, runs.FOLDER, SkillEvent)
    ctx.mention_unreadable(log.unreadable, WORK)
    found = [
        RunOfSkill(repo, skill, branch, head, target, commit, _records(log, skill, branch))
        for skill in adoption.skills.values()
    ]
    return SkillStatus(runs=[run.status() for run in found], pins=adoption.pins)


def evidence(ctx: Context, args: EvidenceArguments) -> Write[SkillRecorded]:
    """It holds for as long as the branch has the same content. A review or an approval must come from
    another name, or another --session, than the work. Names are self-declared.
    """
    repo, me = ctx.repo, actor.identify(ctx.repo, args.identity)
    branch, head = _tip(repo, args.branch)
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
    given: dict[str, Any] = args.model_dump(exclude={"identity", "target"}) | {
        "branch": branch,
        "head_sha": head,
    }

    def decide(commit: str | None) -> tuple[str | None, SkillRecorded]:
        log = events.read(repo, commit, runs.FOLDER, SkillEvent)
        records, added = _records(log, skill, branch), events.Appender(repo, commit, log)
        if len(records) >= runs.MOST_RECORDS:
            raise Error(
                "run_full", f"the run of {skill.id} on {branch} has its limit of {runs.MOST_RECORDS} records"
            )
        run = RunOfSkill(repo, skill, branch, head, target, commit, records)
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

    return Write(
        lambda: (decide(refs.get(repo, WORK))[1], Effects(writes=[WORK])),
        lambda: unions.update(repo, WORK, "skill evidence", decide),
    )


def _records(log: events.EventLog[SkillEvent], skill: Skill, branch: str) -> list[SkillEvent]:
    return list(log.subjects.get(runs.id_of(skill.id, branch), {}).values())


def _tip(repo: Repository, given: str | None) -> tuple[str, str]:
    if not (branch := given or refs.current_branch(repo)):
        raise invalid("branch", "HEAD is detached: name the branch with --branch")
    if head := remotes.branch_tip(repo, branch):
        return branch, head
    raise Error("not_found", f"there is no branch {branch} with a commit", suggest="git branch --all")
