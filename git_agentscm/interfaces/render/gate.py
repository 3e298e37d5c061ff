from collections.abc import Sequence
from typing import TYPE_CHECKING

from git_agentscm.evidence.gates import Gate, GateStatus, explained
from git_agentscm.git.errors import count
from git_agentscm.interfaces.render import lists
from git_agentscm.interfaces.terminal import Terminal

if TYPE_CHECKING:
    from git_agentscm.forge.commands import Posted


def gate_status(out: Terminal, result: GateStatus) -> lists.Hints:
    review = result.review
    if not result.gates and not review:
        out.line('There are no gates. In .agentscm.toml, [gates] names them: checks = ["test"]')
        return []
    if result.gates:
        passed = sum(gate.state == "passed" for gate in result.gates)
        policy = f"the policy of {result.policy_from}" if result.policy_from else "its own policy"
        out.line(
            f"Tree {result.tree[:10]} satisfies {passed} of {count(len(result.gates), 'gate')} in {policy}."
        )
        rows(out, result.gates)
    if review:
        out.line("It is " if review.state == "passed" else "It cannot land: ", review.message, ".")
    actions = [*(gate.next_action for gate in result.gates), review.next_action if review else None]
    return [(action, "") for action in actions if action]


def rows(out: Terminal, gates: Sequence[Gate]) -> None:
    lists.table(out, [(lists.state(g.state), ("bold", g.name), _remarks(g)) for g in gates])


def _remarks(gate: Gate) -> str:
    seen = f"{gate.assurance} by {gate.by}"
    remarks = [
        seen if gate.state == "passed" else explained(gate),
        gate.state == "failed" and seen,
        gate.state == "missing" and f"needs {gate.required}",
        gate.reused == "same_inputs" and "same inputs",
        gate.earlier_failures and f"after {count(gate.earlier_failures, 'failure')}",
        gate.override and f"{'earlier ' if gate.state == 'passed' else ''}overridden: {gate.override}",
    ]
    return "; ".join(remark for remark in remarks if remark)


def gate_post(out: Terminal, result: "Posted") -> None:
    verb = out.did("Posted", "Would post")
    out.line(
        f"{verb} ",
        ("bold", result.state),
        f" as {result.context} on {result.commit[:10]}: {result.description}",
    )
    out.line(("dim", f"Whether {result.repository} requires it is unverified."))
