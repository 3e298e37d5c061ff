"""Whether a tree has the evidence that its target asks for."""

from typing import Literal

from git_agentscm.checks import rules, target
from git_agentscm.checks.judge import CheckStatus, Judge, State
from git_agentscm.checks.rules import Rules
from git_agentscm.checks.target import Target
from git_agentscm.core.command import Arguments, Context, Findings
from git_agentscm.core.declarations import option
from git_agentscm.git.error_details import Assurance
from git_agentscm.git.errors import command_line
from git_agentscm.store.model import Model, Oid, Word


class GateArguments(Arguments):
    rev: Word | None = option(None, "REV", "Default: the working tree.")
    target: Word | None = option(
        None, "REV", "Whose policy judges. Default: a series' published branch, else as for collisions."
    )


class Gate(Model):
    """`record`, `assurance` and `by` are of the evidence that decides `state`.

    `override` is the reason for which someone published this tree without the gate.
    """

    name: str
    state: State
    required: Assurance
    record: str | None
    assurance: Assurance | None
    by: str | None
    reused: Literal["same_tree", "same_inputs"] | None
    earlier_failures: int
    override: str | None
    next_action: str | None


class ReviewGate(Model):
    """What `land` would say of this content's review. Unless it is `passed`, `state` is a reason of its."""

    state: Literal["passed", "review_required", "review_rejected", "review_differs"]
    message: str
    review_id: str | None
    next_action: str | None


class GateStatus(Findings):
    """`policy_from` is the target, or null where that has no gates and the tree's own policy judges.

    `review` is null if none is needed, and none is in the way.
    """

    type: Literal["gate_status"] = "gate_status"
    tree: Oid
    policy_from: str | None
    gates: list[Gate]
    review: ReviewGate | None = None
    satisfied: bool
    next_action: str | None

    @property
    def failing(self) -> bool:
        """If a gate is not satisfied."""
        return not self.satisfied


def evaluate(
    ctx: Context, tree: str, aim: Target | None, rev: str | None, notes: str | None = None
) -> GateStatus:
    """`rev` is what the suggested commands call the tree; None if it is the working tree's."""
    repo = ctx.repo
    governing, source = target.governing(repo, aim, tree)
    judge, gates = Judge(repo, lambda: governing.gates.signers, notes), []
    where = ["--rev", rev] if rev else []
    for name, found in each(judge, governing, tree).items():
        check, least, basis = governing.checks.get(name), governing.gates.least(name), found.basis
        overrides = [r for r, _ in judge.notes.on(tree) if r.kind == "override" and r.name == name]
        if found.state == "passed":
            action = None
        elif check is None:
            action = command_line("evidence", "record", name, *where, "--result", "passed", "-m", "TEXT")
        else:
            own = repo.shared(rules.read).checks.get(name) if source else check
            other = ["--policy", source.name] if source and (not own or own.recipe != check.recipe) else []
            partial = basis and (basis.record.coverage == "partial" or basis.record.extra_files)
            fresh = ["--rev", "HEAD"] if partial and not rev else []
            sign = ["--sign"] if least == "signed" else []
            action = command_line("verify", name, *where, *other, *fresh, *sign)
        gates.append(
            Gate(
                name=name,
                state=found.state,
                required=least,
                record=basis.record.id if basis else None,
                assurance=judge.assurance(basis) if basis else None,
                by=(judge.signer(basis) or basis.record.by) if basis else None,
                reused=("same_tree" if basis.record.tree == tree else "same_inputs") if basis else None,
                earlier_failures=found.earlier_failures,
                override=overrides[-1].summary if overrides else None,
                next_action=action,
            )
        )
    judge.mention_malformed(ctx)
    actions = [gate.next_action for gate in gates if gate.next_action]
    return GateStatus(
        tree=tree,
        policy_from=source.name if source else None,
        gates=gates,
        satisfied=not actions,
        next_action=next(iter(actions), None),
    )


def each(judge: Judge, policy: Rules, tree: str) -> dict[str, CheckStatus]:
    gates = policy.gates
    return {
        name: judge.status(name, policy.checks.get(name), tree, gates.least(name)) for name in gates.checks
    }


def explained(gate: Gate) -> str:
    return _in_words(gate.state, gate.assurance, gate.required)


def shortfall(judge: Judge, found: CheckStatus, required: Assurance) -> str:
    words = _in_words(found.state, judge.assurance(found.basis) if found.basis else None, required)
    return words + (f", and needs a pass that is {required}" if found.state == "missing" else "")


def _in_words(state: State, assurance: Assurance | None, required: Assurance) -> str:
    """In our own words alone."""
    return {
        "passed": "has passed",
        "failed": "has failed on this content",
        "insufficient": f"has a pass that is {assurance}, and needs one that is {required}",
        "incomplete": "has a run that did not finish, or whose files were not those of a fresh checkout",
        "stale": "was run with another command or set-up than the policy declares",
        "missing": "has not been checked on this content",
    }[state]
