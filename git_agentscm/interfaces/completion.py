"""Shell completion. The scripts pass the words after `git agentscm` here, and get one candidate a line."""

import contextlib
from collections.abc import Iterable
from importlib import resources
from pathlib import Path

import click
from click.shell_completion import ShellComplete

from git_agentscm.errors import Error
from git_agentscm.git import refs, remotes
from git_agentscm.git.repository import Repository
from git_agentscm.interfaces import cli


@click.command("completion")
@click.argument("shell", type=click.Choice(["bash", "zsh", "fish"]))
@click.option("--words", hidden=True, multiple=True)
def command(shell: str, words: tuple[str, ...]) -> None:
    """Print the completion script for bash, zsh or fish.

    \b
    bash  in ~/.bashrc:                  source <(git agentscm completion bash)
    zsh   in ~/.zshrc, after compinit:   source <(git agentscm completion zsh)
    fish  in ~/.config/fish/config.fish: git agentscm completion fish | source
    """
    if not words:
        click.echo((resources.files(__package__) / "shells" / f"completion.{shell}").read_text(), nl=False)
        return
    for value, description in _candidates(list(words[:-1]), words[-1]):
        click.echo(f"{value}\t{description}" if shell == "fish" and description else value)


def _candidates(before: list[str], word: str) -> Iterable[tuple[str, str | None]]:
    prefix = ""
    if word.startswith("--") and "=" in word:
        option, _, word = word.partition("=")
        before, prefix = [*before, option], f"{option}="
    items = ShellComplete(cli.root, {}, cli.PROGRAM, "").get_completions(before, word)
    return [(prefix + item.value, item.help) for item in items]


def values(metavar: str | None, start: str) -> list[str]:
    """What a parameter that help shows as `metavar` can be in this repository."""
    found: Iterable[str] = ()
    with contextlib.suppress(Error), Repository(Path.cwd()) as repo:
        if metavar == "REMOTE":
            found = remotes.names(repo)
        elif metavar in ("REV", "BRANCH", "REMOTE/BRANCH"):
            kinds = ["refs/remotes", "refs/heads", *(["refs/tags"] if metavar == "REV" else [])]
            found = [ref.split("/", 2)[2] for ref in refs.read(repo, *kinds)]
        elif metavar == "PATCH":
            found = _column("patch.list", "patches", "name")
        elif metavar in ("DRAFT", "REVIEW"):
            found = _column(f"{metavar.lower()}.list", "items", f"{metavar.lower()}_id")
        elif metavar == "REQUEST":
            found = _column("pr.list", "items", "branch")
        elif metavar == "DOCUMENT":
            found = _column("memory.list", "items", "path")
        elif metavar == "OPERATION":
            found = _column("log", "operations", "id")
    return [value for value in found if value.startswith(start)]


def _column(name: str, table: str, column: str) -> list[str]:
    from git_agentscm.protocol.dispatch import Caller, dispatch

    result = dispatch(name, "execute", {}, Caller()).model_dump().get("result")
    return [row[column] for row in result[table]] if result else []
