"""The top of the command line, and running one."""

from collections.abc import Sequence
from itertools import pairwise, takewhile

import click

from git_agentscm import __version__
from git_agentscm.git.errors import Error, invalid
from git_agentscm.interfaces.cli.groups import PROGRAM, Catalog
from git_agentscm.interfaces.protocol import catalog

_USAGE, _INTERRUPTED = 2, 130

root = Catalog(
    help="Land work on a moving branch: carry a patch series over upstream releases, "
    "and keep many agents out of each other's way.",
    epilog="`help COMMAND` explains a command, `help --all` lists the rest, and `demo` shows them at work. "
    "-n shows what a command would do, and --json prints for programs.",
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
click.version_option(__version__, "--version", message="git agentscm %(version)s")(root)


def _print_usage_spec(ctx: click.Context, option: click.Parameter, wanted: bool) -> None:
    if wanted and not ctx.resilient_parsing:
        from git_agentscm.interfaces.cli import usage_spec

        click.echo(usage_spec.document(root), nl=False)
        ctx.exit()


click.option(
    "--usage-spec",
    is_flag=True,
    is_eager=True,
    expose_value=False,
    callback=_print_usage_spec,
    help="Print the command line as a Usage specification, and exit.",
)(root)


@click.command("help")
@click.argument("words", nargs=-1, metavar="[COMMAND]...")
@click.option("-a", "--all", "every", is_flag=True, help="Also list the commands that the first page omits.")
@click.pass_context
def help_command(ctx: click.Context, words: tuple[str, ...], every: bool) -> None:
    """Explain a command, or list all commands."""
    ctx.meta["agentscm.all"] = every
    subject = ctx.find_root()
    for word in words:
        if not isinstance(subject.command, click.Group):
            subject.fail(f"No such command {word!r}.")
        _, command, _ = subject.command.resolve_command(subject, [word])
        assert command
        subject = click.Context(command, parent=subject, info_name=word)
    click.echo(subject.get_help())


def run(argv: Sequence[str]) -> int:
    try:
        status = root.main(list(argv), PROGRAM, standalone_mode=False)
    except click.UsageError as error:
        if _wants_json(argv):
            return _refuse(invalid(None, error.format_message()), _command_of(error.ctx), as_json=True)
        error.show()
        return _USAGE
    except Error as error:  # From what is no command of the protocol, such as a server.
        return _refuse(error, None, as_json=False)
    except click.Abort:
        return _INTERRUPTED
    except SystemExit:  # What click makes of a broken pipe.
        return 0
    return status or 0


def _refuse(error: Error, name: str | None, *, as_json: bool) -> int:
    from git_agentscm.interfaces import respond
    from git_agentscm.interfaces.protocol.envelope import failure

    return (respond.as_envelope if as_json else respond.as_text)(failure(error, name))


def _wants_json(argv: Sequence[str]) -> bool:
    """For a command line that could not be parsed."""
    words = list(takewhile(lambda word: word != "--", argv))
    asked = {"--json", "--format=json"} & set(words) or ("--format", "json") in pairwise(words)
    return bool(asked) or (words[:2] == ["api", "call"])


def _command_of(ctx: click.Context | None) -> str | None:
    name = ".".join(ctx.command_path.removeprefix(PROGRAM).split()) if ctx else None
    return name if name in catalog.commands() else None
