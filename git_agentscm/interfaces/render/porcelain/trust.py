from git_agentscm.git.errors import command_line, count
from git_agentscm.interfaces.render import lists
from git_agentscm.interfaces.terminal import Terminal
from git_agentscm.porcelain.trust import TrustResult


def trust(out: Terminal, result: TrustResult) -> lists.Hints:
    if not result.commands:
        out.line("No command is waiting to be trusted.")
        return []
    number = count(len(result.commands), "command")
    out.line(f"Trusted {number}:" if result.accepted else f"{number} from another clone would run as you:")
    for command in result.commands:
        out.line("  ", ("bold", f"{command.patch or 'the policy'}: {command.name}"))
        for row in command.run.split("\n"):
            out.line("    | ", row)
    if not result.accepted:
        return [(command_line("trust", "-y"), "to accept them")]
    return [(command_line("check"), "to run them")] if any(each.patch for each in result.commands) else []


trust_plan = trust
