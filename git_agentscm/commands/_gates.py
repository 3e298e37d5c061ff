"""The table of gates."""

from collections.abc import Sequence

from git_agentscm.checks.gates import Gate, explained
from git_agentscm.core import lists
from git_agentscm.core.terminal import Terminal
from git_agentscm.git.errors import count


def rows(out: Terminal, gates: Sequence[Gate]) -> None:
    out.table([(lists.state(g.state), ("bold", g.name), _remarks(g)) for g in gates])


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
