from git_agentscm.git.errors import command_line
from git_agentscm.interfaces.render import lists
from git_agentscm.interfaces.terminal import Terminal
from git_agentscm.series.commands.undo import Undoing, UndoPlan, UndoResult


def undo(out: Terminal, result: UndoResult) -> lists.Hints:
    verb, _, what = result.summary.partition(" ")
    done = f"{'Undid' if verb == 'undo' else 'Redid'} '{what}'"
    out.line(f"{done}. ", ("bold", result.branch), f" {_move(result, 'is back', 'stays')}.")
    return [(command_line("undo"), "to take this back in turn")]


def undo_plan(out: Terminal, plan: UndoPlan) -> None:
    out.line(
        f"Would {plan.summary}. ", ("bold", plan.branch), f" {_move(plan, 'would be back', 'would stay')}."
    )
    lists.effects(out, plan)


def _move(undoing: Undoing, moves: str, stays: str) -> str:
    if not undoing.new_tip.strip("0"):
        return moves.replace("back", "gone")
    return f"{stays if undoing.old_tip == undoing.new_tip else moves} at {undoing.new_tip[:10]}"
