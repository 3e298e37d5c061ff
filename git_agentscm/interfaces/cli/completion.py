"""Shell completion. The scripts pass the words after `git agentscm` here, and get one candidate a line."""

from collections.abc import Iterable
from importlib import resources

import click
from click.shell_completion import ShellComplete

from git_agentscm.interfaces.cli.groups import PROGRAM
from git_agentscm.interfaces.cli.root import root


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
    items = ShellComplete(root, {}, PROGRAM, "").get_completions(before, word)
    return [(prefix + item.value, item.help) for item in items]
