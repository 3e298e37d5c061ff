from git_agentscm.git.errors import command_line, count
from git_agentscm.interfaces.render import lists
from git_agentscm.interfaces.terminal import Part, Terminal
from git_agentscm.porcelain.doctor.command import DoctorResult


def doctor(out: Terminal, result: DoctorResult) -> lists.Hints:
    left = [each for each in result.problems if not each.fixed]
    errors, fixed = sum(each.severity == "error" for each in left), len(result.problems) - len(left)
    answer: Part = (
        ("red", f"Found {count(errors, 'problem')}.") if errors else ("green", "Nothing is broken.")
    )
    out.line(f"Repaired {count(fixed, 'problem')}. " if fixed else "", answer)
    for each in result.problems:
        mark: Part = (
            ("green", "fixed  ")
            if each.fixed
            else ("red", "error  ")
            if each.severity == "error"
            else ("yellow", "warning")
        )
        out.line("  ", mark, "  ", ("bold", each.subject), f": {each.message}")
        lists.text(out, "did" if each.fixed else "--fix would", each.fix)
    lists.labelled(
        out, "hooks fired", [f"{agent}, last at {time}" for agent, time in result.agent_hooks.items()]
    )
    own = dict.fromkeys(each.suggested_command for each in left if each.suggested_command and not each.fix)
    repair = [(command_line("doctor", "--fix"), "to repair")] if any(each.fix for each in left) else []
    return [*repair, *((command, "") for command in own)]
