from git_agentscm.evidence.verify import Verified
from git_agentscm.git.errors import count
from git_agentscm.interfaces.render import lists
from git_agentscm.interfaces.terminal import Terminal


def verify(out: Terminal, result: Verified) -> None:
    trees, reused = {run.tree for run in result.checks}, sum(run.cached for run in result.checks)
    where = f"tree {min(trees)[:10]}" if len(trees) == 1 else count(len(trees), "tree")
    out.line(
        ("green", f"{count(len(result.checks), 'check')} passed"),
        f" on {where}",
        f", {reused} reused." if reused else ".",
    )
    lists.check_runs(out, result.checks)


def verify_plan(out: Terminal, plan: Verified) -> None:
    reused = sum(run.cached for run in plan.checks)
    out.line(f"Would run {count(len(plan.checks) - reused, 'check')}, and reuse {reused}.")
    lists.check_runs(out, plan.checks, "would run")
