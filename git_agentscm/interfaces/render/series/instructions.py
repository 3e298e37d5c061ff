from git_agentscm.interfaces.terminal import Terminal
from git_agentscm.series.commands.instructions import Instructions


def instructions(out: Terminal, result: Instructions) -> None:
    for row in result.markdown.splitlines():
        out.line(row)
