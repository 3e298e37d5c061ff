"""`git agentscm noun verb` is the command `noun.verb`. Only the invoked one is loaded."""

import importlib
from collections.abc import Iterator
from typing import Any

import click

from git_agentscm.interfaces.cli.shared_options import shared_options
from git_agentscm.interfaces.protocol import catalog

PROGRAM = "git agentscm"

# The usual commands of each noun, which its help lists first. The first page has no others.
_SECTIONS = {
    "": {
        "Carry a fork's patches over upstream": "init status patch rebase resolve import export sync publish",
        "Land the changes of many agents": "work collisions lease verify propose review accept land",
        "Recover": "log undo doctor",
    },
    "patch": {"Commands": "list show create select refresh finish"},
    "review": {"Commands": "list diff show approve reject comment"},
    "work": {"Commands": "start status list show open checkpoint handover finish clean"},
}

# These serve the command line itself, and are not commands of the protocol.
UTILITIES = {
    "hook.run": ("cli.hook_help:run", "Run the checks of a git hook"),
    "hook.agent": ("cli.hook_help:agent", "Answer a coding agent's hook"),
    "help": ("cli.root:help_command", "Explain a command, or list all commands"),
    "demo": ("cli.demo:command", "Show a fork's story and an agent's, in a temporary folder"),
    "serve": ("http.command:command", "Serve the status page and a read-only HTTP API"),
    "mcp": ("mcp.command:command", "Serve tools to a coding agent, over MCP"),
    "api": ("cli.stdio:api", "Run a JSON request, or print the protocol's schemas"),
    "completion": ("cli.completion:command", "Print the completion script for bash, zsh or fish"),
}


class Catalog(click.Group):
    """The commands below `noun`, or all of them."""

    def __init__(self, noun: str = "", **kwargs: Any) -> None:
        super().__init__(noun.rpartition(".")[2] or PROGRAM, params=shared_options(plans=True), **kwargs)
        self._prefix = f"{noun}." if noun else ""

    def words(self, *, every: bool = False) -> list[str]:
        noun = self._prefix.removesuffix(".")
        declared = [name for name in catalog.below(noun) if every or not catalog.is_for_programs(name)]
        own = [name for name in UTILITIES if name.rpartition(".")[0] == noun]
        return [name.removeprefix(self._prefix) for name in (*declared, *own)]

    def summaries(self) -> dict[str, str]:
        names = {word: self._prefix + word for word in self.words()}
        return {w: UTILITIES[n][1] if n in UTILITIES else catalog.summary(n) for w, n in names.items()}

    def list_commands(self, ctx: click.Context) -> list[str]:
        return self.words()

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        name = self._prefix + cmd_name
        if cmd_name not in self.words(every=True):
            return None
        if catalog.is_noun(name):
            return Catalog(name, help=catalog.summary(name))
        if name in UTILITIES:
            module, _, attribute = UTILITIES[name][0].partition(":")
            utility: click.Command = getattr(
                importlib.import_module(f"git_agentscm.interfaces.{module}"), attribute
            )
            return utility
        from git_agentscm.interfaces.cli import options

        return options.command(name)

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        if (
            args[0] not in self.words(every=True)
            and not args[0].startswith("-")
            and not ctx.resilient_parsing
        ):
            import difflib

            spelled = [name.replace(".", " ") for name in catalog.commands() if name.endswith(f".{args[0]}")]
            close = spelled or difflib.get_close_matches(args[0], self.words())
            ctx.fail(
                f"No such command {args[0]!r}." + (f" Did you mean {' or '.join(close)}?" if close else "")
            )
        return super().resolve_command(ctx, args)

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        summaries = self.summaries()
        for heading, words in _SECTIONS.get(self._prefix.removesuffix("."), {}).items():
            with formatter.section(heading):
                formatter.write_dl([(word, summaries.pop(word)) for word in words.split()])
        if summaries:
            with formatter.section("Commands" if len(summaries) == len(self.words()) else "Other commands"):
                formatter.write_dl(sorted(summaries.items()))

    def format_help(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        """At the top, one screen. The man page has the options."""
        if self._prefix:
            return super().format_help(ctx, formatter)
        formatter.write_usage(PROGRAM, "[-n] [--json] [--as NAME] COMMAND [ARGS]...")
        self.format_help_text(ctx, formatter)
        if ctx.meta.get("agentscm.all"):
            return self.format_commands(ctx, formatter)
        for job, words in _SECTIONS[""].items():
            formatter.write(f"\n{job}:\n  {'  '.join(words.split())}\n")
        return self.format_epilog(ctx, formatter)


def children(ctx: click.Context) -> Iterator[click.Context]:
    if isinstance(ctx.command, click.Group):
        for name in ctx.command.list_commands(ctx):
            if command := ctx.command.get_command(ctx, name):
                yield click.Context(command, parent=ctx, info_name=name)
