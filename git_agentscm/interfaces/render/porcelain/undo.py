from git_agentscm.git.errors import command_line
from git_agentscm.interfaces.render import lists
from git_agentscm.interfaces.terminal import Terminal
from git_agentscm.series.commands.undo import UndoResult


def undo(out: Terminal, result: UndoResult) -> lists.Hints:
    verb, _, what = result.summary.partition(" ")
    done = f"{'Undid' if verb == 'undo' else 'Redid'} '{what}'"
    move = _move(result, out.did("is back", "would be back"), out.did("stays", "would stay"))
    out.line(out.did(done, f"Would {result.summary}"), ". ", ("bold", result.branch), f" {move}.")
    return [(command_line("undo"), "to take this back in turn")]


def _move(undoing: UndoResult, moves: str, stays: str) -> str:
    if not undoing.new_tip.strip("0"):
        return moves.replace("back", "gone")
    return f"{stays if undoing.old_tip == undoing.new_tip else moves} at {undoing.new_tip[:10]}"
