"""The command line: `git agentscm noun verb` is the command `noun.verb`. Only the invoked one is loaded."""

import importlib
from collections.abc import Sequence
from itertools import pairwise, takewhile
from typing import Any

import click

from git_agentscm import __version__
from git_agentscm.protocol.catalog import COMMANDS, NOUNS, TASKS

PROGRAM = "git agentscm"
_USAGE, _INTERRUPTED = 2, 130

# These serve the command line itself, and are not commands of the protocol.
UTILITIES = {
    "hook.run": ("hook_help:run", "Run the checks of a git hook"),
    "hook.agent": ("hook_help:agent", "Answer a coding agent's hook"),
    "demo": (
        "demo:command",
        "Build a small upstream and fork in a temporary folder, and run the commands on them",
    ),
    "serve": ("http.command:command", "Serve the status page and a read-only HTTP API"),
    "mcp": ("mcp.command:command", "Serve tools to a coding agent, over MCP"),
    "api": ("stdio:api", "Run a JSON request, or print the protocol's schemas"),
    "completion": ("completion:command", "Print the completion script for bash, zsh or fish"),
}


def _remember(ctx: click.Context, option: click.Parameter, value: object) -> None:
    if value not in (None, False):
        ctx.meta[f"agentscm.{option.name}"] = value


def shared_options(*, plans: bool, acts: bool = False) -> list[click.Parameter]:
    """Accepted both before and after the subcommand."""
    common: dict[str, Any] = {"expose_value": False, "callback": _remember}
    dry_run = "Plan: show what would happen, and change nothing."
    identity = "Act as NAME. Default: $AGENTSCM_AGENT, then a name for this worktree."
    return [
        *([click.Option(["-n", "--dry-run", "plan"], is_flag=True, help=dry_run, **common)] if plans else []),
        click.Option(
            ["--json"], is_flag=True, help="Print one JSON envelope, and nothing on stderr.", **common
        ),
        click.Option(["--format"], type=click.Choice(["pretty", "json"]), help="json is --json.", **common),
        click.Option(["--as", "identity"], metavar="NAME", help=identity, hidden=not acts, **common),
    ]


class Catalog(click.Group):
    """The commands below `noun`, or all of them."""

    def __init__(self, noun: str = "", **kwargs: Any) -> None:
        super().__init__(noun or PROGRAM, params=shared_options(plans=True), **kwargs)
        self._prefix = f"{noun}." if noun else ""

    def summaries(self, *, every: bool = False) -> dict[str, str]:
        found = {}
        declared = {
            name: entry.summary for name, entry in COMMANDS.items() if every or not entry.for_programs
        }
        for name, summary in (declared | {name: summary for name, (_, summary) in UTILITIES.items()}).items():
            if name.startswith(self._prefix):
                word, dot, _ = name.removeprefix(self._prefix).partition(".")
                found[word] = NOUNS[word] if dot else summary
        return found

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self.summaries())

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        name = self._prefix + cmd_name
        if cmd_name not in self.summaries(every=True):
            return None
        if name in NOUNS:
            return Catalog(name, help=NOUNS[name])
        if name in UTILITIES:
            module, _, attribute = UTILITIES[name][0].partition(":")
            utility: click.Command = getattr(importlib.import_module(f"{__package__}.{module}"), attribute)
            return utility
        from git_agentscm.interfaces import options

        return options.command(name)

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        if (
            args[0] not in self.summaries(every=True)
            and not args[0].startswith("-")
            and not ctx.resilient_parsing
        ):
            import difflib

            spelled = [name.replace(".", " ") for name in COMMANDS if name.endswith(f".{args[0]}")]
            close = spelled or difflib.get_close_matches(args[0], self.summaries())
            ctx.fail(
                f"No such command {args[0]!r}." + (f" Did you mean {' or '.join(close)}?" if close else "")
            )
        return super().resolve_command(ctx, args)

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl(list(self.summaries().items()))

    def format_help(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        """At the top, one screen. The man page has the options, and each command's summary."""
        if self._prefix:
            return super().format_help(ctx, formatter)
        formatter.write_usage(PROGRAM, "[-n] [--json] [--as NAME] COMMAND [ARGS]...")
        self.format_help_text(ctx, formatter)
        for task, names in TASKS.items():
            formatter.write(
                f"{chr(10) * (task == next(iter(TASKS)))}{task}:\n    {'  '.join(names.split())}\n"
            )
        return self.format_epilog(ctx, formatter)


root = Catalog(
    help="Land work on a moving branch: carry a patch series over upstream releases, "
    "and keep many agents out of each other's way.",
    epilog="`git agentscm COMMAND -h` explains a command, and `demo` shows them at work. "
    "-n shows what one would do, and --json prints for programs.",
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
click.version_option(__version__, "--version", message="git agentscm %(version)s")(root)


def _print_usage_spec(ctx: click.Context, option: click.Parameter, wanted: bool) -> None:
    if wanted and not ctx.resilient_parsing:
        from git_agentscm.interfaces import usage_spec

        click.echo(usage_spec.document(), nl=False)
        ctx.exit()


click.option(
    "--usage-spec",
    is_flag=True,
    is_eager=True,
    expose_value=False,
    callback=_print_usage_spec,
    help="Print the command line as a Usage specification, and exit.",
)(root)


def run(argv: Sequence[str]) -> int:
    try:
        status = root.main(list(argv), PROGRAM, standalone_mode=False)
    except click.UsageError as error:
        if _wants_json(argv):
            from git_agentscm.interfaces import respond

            return respond.usage_error(error.format_message(), _command_of(error.ctx))
        error.show()
        return _USAGE
    except click.Abort:
        return _INTERRUPTED
    except SystemExit:  # What click makes of a broken pipe.
        return 0
    return status or 0


def _wants_json(argv: Sequence[str]) -> bool:
    """For a command line that could not be parsed."""
    words = list(takewhile(lambda word: word != "--", argv))
    asked = {"--json", "--format=json"} & set(words) or ("--format", "json") in pairwise(words)
    return bool(asked) or (words[:2] == ["api", "call"])


def _command_of(ctx: click.Context | None) -> str | None:
    name = ".".join(ctx.command_path.removeprefix(PROGRAM).split()) if ctx else None
    return name if name in COMMANDS else None
