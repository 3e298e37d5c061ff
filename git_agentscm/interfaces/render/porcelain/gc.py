from git_agentscm.git.errors import count
from git_agentscm.interfaces.render import lists
from git_agentscm.interfaces.terminal import Terminal
from git_agentscm.porcelain.gc import GcResult


def gc(out: Terminal, result: GcResult) -> lists.Hints:
    verb = out.did("Pruned", "Would prune")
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
    return [("git gc", "to free the space")] if result.snapshots or result.runs else []
