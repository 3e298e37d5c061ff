"""Print the patch workflow, for a coding agent."""

from importlib import resources

from git_agentscm.core.command import NoArguments
from git_agentscm.core.terminal import Terminal
from git_agentscm.store.model import Model


class Instructions(Model):
    markdown: str


def run(ctx: None, args: NoArguments) -> Instructions:
    """Markdown, to paste into AGENTS.md or to give an agent as it is. It needs no repository, and holds
    nothing that anyone else wrote.
    """
    return Instructions(markdown=(resources.files(__package__) / "instructions.md").read_text("utf-8"))


def show(out: Terminal, result: Instructions) -> None:
    for row in result.markdown.splitlines():
        out.line(row)
