from git_agentscm.git.errors import count
from git_agentscm.interfaces.render import lists
from git_agentscm.interfaces.terminal import Terminal
from git_agentscm.porcelain.gc import Pruned


def gc(out: Terminal, result: Pruned, verb: str = "Pruned") -> lists.Hints:
    numbers = {
        "recovery tag": len(result.recovery_tags),
        "remote tag": len(result.remote_tags),
        "other ref": len(result.other_refs),
        "snapshot": result.snapshots,
        "run": result.runs,
        "cached file": result.files,
    }
    some = ", ".join(count(number, noun) for noun, number in numbers.items() if number)
    out.line(
        f"{verb} {some}." if some else "Nothing is old enough to prune.", f" Our refs: {result.refs_left}."
    )
    return [("git gc", "to free the space")] if verb == "Pruned" and (result.snapshots or result.runs) else []


def gc_plan(out: Terminal, plan: Pruned) -> None:
    gc(out, plan, "Would prune")
