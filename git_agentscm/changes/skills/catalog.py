"""The skills that come with this release."""

from typing import Literal

from git_agentscm.store.model import Model


class SkillGate(Model):
    """`enforce` is `block` if work is not finished without it. `by` is who gives its evidence."""

    id: str
    enforce: Literal["block", "advise"] = "block"
    by: Literal["author", "reviewer", "anyone"]
    asks: str


class Skill(Model):
    """Each of `params` turns the gate that follows `require_` into one that blocks, or one that advises."""

    id: str
    version: str
    when: str
    prerequisites: list[str]
    not_for: str
    params: dict[str, bool]
    gates: list[SkillGate]

    def configured(self, params: dict[str, bool]) -> "Skill":
        chosen = self.params | params
        levels = {key.removeprefix("require_"): "block" if on else "advise" for key, on in chosen.items()}
        gates = [gate.replacing(enforce=levels.get(gate.id, gate.enforce)) for gate in self.gates]
        return self.replacing(params=chosen, gates=gates)


def skills() -> dict[str, Skill]:
    pr_gate = Skill(
        id="pr-gate",
        version="1",
        when="A change is to reach the target branch by a pull or merge request.",
        prerequisites=["a target branch", "a second session or person to review"],
        not_for="Experiments that will not be merged, and enforcement: only the forge can refuse a merge.",
        params={"require_ci": True, "require_approval": False},
        gates=[
            SkillGate(id="branch", by="author", asks="commit the work on a branch of its own"),
            SkillGate(id="tests", by="author", asks="run the tests on the branch's tip"),
            SkillGate(id="independent_review", by="reviewer", asks="have another session review it"),
            SkillGate(id="findings_resolved", by="author", asks="resolve what the review found"),
            SkillGate(id="ci", by="anyone", asks="see CI pass on the branch's tip"),
            SkillGate(id="approval", enforce="advise", by="reviewer", asks="get a maintainer's approval"),
            SkillGate(id="merge", enforce="advise", by="anyone", asks="merge it"),
        ],
    )
    return {pr_gate.id: pr_gate}
