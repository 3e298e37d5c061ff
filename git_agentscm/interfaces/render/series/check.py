from git_agentscm.git.errors import count
from git_agentscm.interfaces.render import lists
from git_agentscm.interfaces.terminal import Terminal
from git_agentscm.series.commands.check import CheckResult


def check(out: Terminal, result: CheckResult) -> None:
    if result.scope == "staged":
        staged = f"What is staged lies in the scope of {result.patch}."
        out.line(staged if result.checked_paths else "Nothing is staged.")
        return
    counts = {
        "patch": result.patch_count,
        "required text": len(result.checked_contracts),
        "declared check": len(result.declared_checks),
    }
    checked = ", ".join(count(number, noun) for noun, number in counts.items() if number or noun == "patch")
    out.line(("green", "The check passes: "), f"{checked}.")
    lists.findings(out, result.findings)
