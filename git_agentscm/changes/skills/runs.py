"""A run is one skill on one branch: the evidence reported for it, and what can be seen of its gates."""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal

from git_agentscm.changes import change
from git_agentscm.changes.skills.catalog import Skill, SkillGate
from git_agentscm.changes.work.state import Long
from git_agentscm.checks import target as targets
from git_agentscm.checks.judge import Judge
from git_agentscm.checks.rules import Rules
from git_agentscm.checks.target import Target
from git_agentscm.core.command import Context
from git_agentscm.git import commits, history
from git_agentscm.git.error_details import Assurance
from git_agentscm.git.errors import command_line
from git_agentscm.git.repository import Repository
from git_agentscm.store import events, unions
from git_agentscm.store.events import Event
from git_agentscm.store.model import Line, Model, Name, Oid, Text

FOLDER = "skills"
MOST_RECORDS = 256

GateState = Literal["passed", "failed", "stale", "missing"]
_Seen = tuple[GateState, Assurance | None, str | None]


class SkillEvent(Event):
    """It holds while the branch has `tree`. `ahead` says that the target then lacked `head_sha`."""

    skill: Name
    branch: Long
    gate: Name
    kind: Name
    result: Literal["passed", "failed"]
    head_sha: Oid
    tree: Oid
    ahead: bool
    summary: Text
    url: Long | None = None
    pull_request: int | None = None
    detail: Text | None = None
    session: Line | None = None


class GateProgress(SkillGate):
    state: GateState
    assurance: Assurance | None
    recorded_by: str | None
    summary: str | None
    url: str | None


class SkillRun(Model):
    """`finishing_blocked` says that a gate that blocks has not passed."""

    id: str
    skill: str
    branch: str
    head_sha: Oid
    state: Literal["open", "completed"]
    gates: list[GateProgress]
    records: int
    next_action: str | None
    finishing_blocked: bool


def id_of(skill: str, branch: str) -> str:
    return f"run_{events.digest(unions.encode({skill: branch}))}"


@dataclass
class RunOfSkill:
    repo: Repository
    skill: Skill
    branch: str
    head: str
    target: Target | None
    records: list[SkillEvent]

    @cached_property
    def tree(self) -> str:
        return commits.tree_of(self.repo, self.head)

    @cached_property
    def ahead(self) -> bool:
        return bool(self.target and not history.reaches(self.repo, [self.target.commit], self.head))

    @cached_property
    def _rules(self) -> Rules:
        return targets.governing(self.repo, self.target, self.tree)[0]

    def independent(self, record: SkillEvent) -> bool:
        """Sessions tell two agents of one name apart. Without them, the names must differ."""
        own = {gate.id for gate in self.skill.gates if gate.by == "author"}
        authors = [(each.by, each.session) for each in self.records if each.gate in own] + self._leads
        return all(
            session != record.session if session and record.session else name != record.by
            for name, session in authors
        )

    def reviews(self) -> list[SkillEvent]:
        """Those that count for the branch's present content."""
        theirs = {gate.id for gate in self.skill.gates if gate.by == "reviewer"}
        return [r for r in self.records if r.gate in theirs and r.tree == self.tree and self.independent(r)]

    @cached_property
    def _leads(self) -> list[tuple[str, str | None]]:
        changes = change.read(Context(self.repo))
        works = (each.work for each in changes.history_of(self.branch) if each.work)
        applied = [event for work in works for event in work.applied]
        found = [
            (e.by, e.setup.session_id if e.setup and e.setup.session_id != e.by else None) for e in applied
        ]
        return found + [(event.to, None) for event in applied if event.to]

    def status(self) -> SkillRun:
        gates = [self._progress(gate) for gate in self.skill.gates]
        waiting = [gate for gate in gates if gate.state != "passed"]
        # A merge that is only reported does not stand in for the gates that block.
        unblocked = gates[-1].assurance == "observed" or all(gate.enforce != "block" for gate in waiting)
        done = gates[-1].state == "passed" and unblocked
        first = None if done else min(waiting, key=lambda gate: gate.enforce != "block")
        return SkillRun(
            id=id_of(self.skill.id, self.branch),
            skill=self.skill.id,
            branch=self.branch,
            head_sha=self.head,
            state="completed" if done else "open",
            gates=gates,
            records=len(self.records),
            next_action=self._advice(first) if first else None,
            finishing_blocked=bool(first and first.enforce == "block"),
        )

    def _advice(self, gate: SkillGate) -> str:
        if gate.id == "branch":
            return gate.asks
        if gate.id == "tests" and self._rules.checks:
            return f"{gate.asks}: {command_line('verify')}"
        who = ["--as", "REVIEWER"] if gate.by == "reviewer" else []
        words = ("skill", "evidence", self.skill.id, gate.id, *who, "--head", self.head[:10], "-m", "TEXT")
        return f"{gate.asks}, then: {command_line(*words)}"

    def _progress(self, gate: SkillGate) -> GateProgress:
        """What we can see comes before what anyone says."""
        about = [each for each in self.records if each.gate == gate.id]
        about = [each for each in about if gate.by != "reviewer" or self.independent(each)]
        current = [each for each in about if each.tree == self.tree]
        if gate.id == "findings_resolved":
            reviews = [each.position for each in self.records if each.gate == "independent_review"]
            current = [each for each in current if reviews and each.position > reviews[-1]]
        seen, last = self._observed(gate.id), current[-1] if current else None
        if last and (not seen or (seen[0], last.result) == ("passed", "failed")):
            seen = last.result, "self_reported", last.by
        else:
            last = None
        found: _Seen = seen or ("stale" if about else "missing", None, None)
        return GateProgress(
            **dict(gate),
            state=found[0],
            assurance=found[1],
            recorded_by=found[2],
            summary=last.summary if last else None,
            url=last.url if last else None,
        )

    def _observed(self, gate: str) -> _Seen | None:
        # A branch without commits of its own is in the target too, and has not been merged.
        merged = self.target and not self.ahead and any(r.ahead and r.tree == self.tree for r in self.records)
        if (gate == "merge" and merged) or (gate == "branch" and (self.ahead or merged)):
            return "passed", "observed", None
        return self._tests() if gate == "tests" else None

    def _tests(self) -> _Seen | None:
        """The policy's gates, or else all its checks."""
        rules = self._rules
        judge = Judge(self.repo, lambda: rules.gates.signers)
        names = rules.gates.checks or list(rules.checks)
        found = [
            judge.status(name, rules.checks.get(name), self.tree, rules.gates.least(name)) for name in names
        ]
        if failed := [each.basis for each in found if each.state == "failed" and each.basis]:
            return "failed", judge.assurance(failed[0]), failed[0].record.by
        passed = [each.basis for each in found if each.state == "passed" and each.basis]
        if not found or len(passed) < len(found):
            return None
        weakest = min(passed, key=judge.rank)
        return "passed", judge.assurance(weakest), weakest.record.by
