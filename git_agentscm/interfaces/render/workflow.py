from git_agentscm.evidence.workflows.commands import CancelPlan, Handoff, Inspection, RunPlan, WorkflowList
from git_agentscm.evidence.workflows.runs import RunView, StepView
from git_agentscm.git.errors import command_line, count
from git_agentscm.interfaces.render import lists
from git_agentscm.interfaces.terminal import Terminal


def workflow_list(out: Terminal, result: WorkflowList) -> lists.Hints:
    out.line(f"{count(len(result.workflows), 'workflow')} in .agentscm.toml.")
    lists.table(
        out, [(("bold", w.name), count(len(w.steps), "step"), w.description or "") for w in result.workflows]
    )
    if result.runs:
        out.gap()
    lists.table(
        out,
        [
            (
                f"run {r.run_id}",
                ("bold", r.workflow),
                lists.state(r.state),
                f"tree {r.tree[:10]}",
                ("dim", r.started_at),
            )
            for r in result.runs
        ],
    )
    if result.next_cursor:
        return [(command_line("workflow", "list", "--before", str(result.next_cursor)), "for older runs")]
    return []


def workflow_inspect(out: Terminal, result: Inspection) -> None:
    out.line(("bold", result.name), f": {result.description}" if result.description else "")
    for step in result.steps:
        out.line("  ", ("bold", step.name), " (optional)" if step.optional else "")
        lists.labelled(out, "needs", [", ".join(step.needs)] if step.needs else [])
        lists.text(out, "set-up", step.definition.setup)
        lists.text(out, "runs", step.definition.run)


def workflow_run(out: Terminal, run: RunView) -> lists.Hints:
    out.line(
        f"Run {run.run_id} of ",
        ("bold", run.workflow),
        f" on tree {run.tree[:10]}: ",
        lists.state(run.state),
        ".",
    )
    lists.table(out, [(lists.state(step.state), ("bold", step.name), _remarks(step)) for step in run.steps])
    return [(run.next_action, "")] if run.next_action else []


workflow_status = workflow_run


def workflow_run_plan(out: Terminal, plan: RunPlan) -> None:
    out.line(f"Would run {count(len(plan.to_run), 'step')} of {plan.workflow} on tree {plan.tree[:10]}.")
    lists.labelled(out, "run", plan.to_run)
    lists.labelled(out, "reuse", plan.reused)


def workflow_cancel_plan(out: Terminal, plan: CancelPlan) -> None:
    out.line(f"Would cancel run {plan.run_id} of {plan.workflow}, which is {plan.state}.")


def workflow_handoff(out: Terminal, result: Handoff) -> lists.Hints:
    hints = workflow_run(out, result)
    out.gap()
    on = f", on {result.branch}" if result.branch else ""
    lists.labelled(out, "started by", [f"{result.by} at {result.started_at}{on}"])
    same = "this working tree has" if result.working_tree_matches else "differs from this working tree"
    lists.labelled(out, "content", [f"commit {result.commit[:10]}, which {same}"])
    lists.labelled(out, "remaining", [f"{step.name}: {step.definition.run}" for step in result.remaining])
    return hints


def _remarks(step: StepView) -> str:
    remarks = [step.assurance, step.cached and "reused", step.optional and "optional"]
    return ", ".join(remark for remark in remarks if remark)
