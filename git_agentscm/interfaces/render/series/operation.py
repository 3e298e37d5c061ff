from git_agentscm.git.errors import command_line, count
from git_agentscm.interfaces.render import lists
from git_agentscm.interfaces.render.series import rebase
from git_agentscm.interfaces.terminal import Terminal
from git_agentscm.series.commands.abort import AbortResult
from git_agentscm.series.commands.operation import OperationStatus, Resumed
from git_agentscm.series.rewrite.operation_status import OperationSummary


def operation_status(out: Terminal, result: OperationStatus) -> lists.Hints:
    if result.operation:
        return describe(out, result.operation)
    out.line("No operation is in progress.")
    return []


def describe(out: Terminal, operation: OperationSummary) -> lists.Hints:
    where = "" if operation.here else f" in the worktree {operation.worktree or '(main)'}"
    if not operation.patch:
        out.line(("yellow", "Interrupted: "), f"{operation.summary}, on {operation.branch}{where}.")
        purposes = {"continue": "to finish it", "abort": "to go back to before it"}
        return [(action, purposes[action.split()[3]]) for action in operation.next_actions]
    place = f"{operation.done + 1} of {operation.done + operation.remaining}"
    out.line(f"'{operation.summary}' is stopped{where} at ", ("bold", operation.patch.name), f" ({place}).")
    rebase.reasons(out, operation.patch, operation.subjects)
    if operation.here:
        lists.labelled(out, "unmerged", operation.unmerged_paths or ["none"])
    if operation.autostash:
        lists.labelled(out, "autostash", [f"{operation.autostash[:10]}, which comes back at the end"])
    return lists.at_a_conflict(operation.kind, operation.skip_drops)


def operation_continue(out: Terminal, resumed: Resumed, verb: str = "commit") -> lists.Hints:
    if resumed.patch:
        out.line(f"Would {verb} ", ("bold", resumed.patch), f", then replay {rebase.tally(resumed.patches)}.")
        rebase.fates(out, resumed.patches, resumed.subjects)
        return []
    if resumed.result and resumed.kind == "rebase":
        return rebase.rebase(out, resumed.result)
    planned = f"Would resume the {resumed.kind} where it was interrupted."
    out.line(out.did(f"Finished: {resumed.summary}.", planned))
    for patch in resumed.result.dropped_patches if resumed.result else ():
        lists.labelled(out, "dropped", [f"{patch.name} ({patch.reason})"])
    return []


def operation_skip(out: Terminal, resumed: Resumed) -> lists.Hints:
    return operation_continue(out, resumed, "drop")


def operation_abort(out: Terminal, result: AbortResult) -> None:
    out.line(f"Aborted the {result.kind}. ", ("bold", result.branch), f" is at {result.tip[:10]}.")


def operation_abort_plan(out: Terminal, plan: AbortResult) -> lists.Hints:
    out.line(f"Would abort the {plan.kind}, and go back to ", ("bold", plan.branch), f" at {plan.tip[:10]}.")
    lists.labelled(out, "gives up", [count(len(plan.discarded_commits), "new commit"), *plan.discarded_paths])
    return [(command_line("operation", "abort", "-y"), "to do it; what it discards can be recovered")]
