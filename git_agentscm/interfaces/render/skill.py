from git_agentscm.git.errors import command_line, count, git_command
from git_agentscm.interfaces.render import lists
from git_agentscm.interfaces.terminal import Terminal
from git_agentscm.work.skills.commands import Adopted, SkillList, SkillRecorded, SkillStatus
from git_agentscm.work.skills.lock import Pin
from git_agentscm.work.skills.runs import GateProgress, SkillRun


def skill_list(out: Terminal, result: SkillList) -> lists.Hints:
    where = "the target" if result.source == "target" else "this working tree"
    for skill in result.skills:
        state = f"adopted by {where}, {count(skill.runs, 'run')}" if skill.adopted else "not adopted"
        out.line(("bold", skill.id), f" version {skill.version}, {state}")
        lists.labelled(out, "when", [skill.when])
        lists.labelled(out, "needs", skill.prerequisites)
        lists.labelled(out, "not for", [skill.not_for])
        lists.labelled(out, "gates", [f"{g.id} ({g.enforce}, by {g.by})" for g in skill.gates])
        lists.labelled(out, "parameters", _params(skill.params))
    _pins(out, result.pins)
    return [(command_line("skill", "adopt", s.id), "to adopt it") for s in result.skills if not s.adopted]


def skill_adopt(out: Terminal, result: Adopted) -> lists.Hints:
    verb = out.did("Pinned", "Would pin")
    said = f"{verb} {result.skill}" if result.changed else f"{result.skill} is already pinned"
    out.line(f"{said} in {result.file}, with {', '.join(_params(result.params))}.")
    add = git_command("add", f":/{result.file}")
    return [(add, "and commit it; the target branch's copy is the one that counts")] if result.changed else []


def skill_status(out: Terminal, result: SkillStatus) -> lists.Hints:
    if not result.runs:
        out.line("No skill is adopted.")
    for run in result.runs:
        _run(out, run)
    _pins(out, result.pins)
    return [] if result.runs else [(command_line("skill", "list"), "to see which there are")]


def skill_evidence(out: Terminal, result: SkillRecorded) -> None:
    _run(out, result.run)


def _run(out: Terminal, run: SkillRun) -> None:
    verdict = (
        "completed"
        if run.state == "completed"
        else f"finishing is {'' if run.finishing_blocked else 'not '}blocked"
    )
    out.line(("bold", run.skill), f" on {run.branch} at {run.head_sha[:10]}: {verdict}.")
    lists.table(out, [(lists.state(g.state), ("bold", g.id), _remarks(g)) for g in run.gates])
    if run.next_action:
        out.line(("dim", "next: "), run.next_action)


def _remarks(gate: GateProgress) -> str:
    if not gate.assurance:
        return "" if gate.enforce == "block" else "advised"
    summary = gate.summary.partition("\n")[0][:80] if gate.summary else None
    return f"[{gate.assurance.replace('_', '-')}] " + ": ".join(filter(None, [gate.recorded_by, summary]))


def _params(params: dict[str, bool]) -> list[str]:
    return [f"{key}={str(value).lower()}" for key, value in params.items()]


def _pins(out: Terminal, pins: list[Pin]) -> None:
    for pin in (pin for pin in pins if pin.status != "adopted"):
        out.line(("yellow", pin.status), f": the pin of {pin.id}, version {pin.version}, from {pin.source}")
