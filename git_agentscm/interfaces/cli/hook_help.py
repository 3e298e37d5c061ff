"""The hooks' entry points as the help and the man pages show them. `main` reaches them without click."""

import click

from git_agentscm.interfaces.hooks import agent_hook, git_hook


@click.command("agent", context_settings={"ignore_unknown_options": True})
@click.argument("words", nargs=-1, metavar="claude|codex|cursor|generic")
def agent(words: tuple[str, ...]) -> int:
    """Answer a coding agent's hook, with JSON on standard input and output.

    An edit takes a lease of ten minutes on its file. The first edit of a file that someone else holds is
    refused, and a repeat passes. The session's end releases its leases. On any failure it exits with 0 and
    lets the edit through. In a repository that does not use git agentscm it writes nothing.
    """
    return agent_hook.run(words)


@click.command("run")
@click.argument("name", type=click.Choice(git_hook.NAMES))
@click.argument("words", nargs=-1, metavar="[ARGUMENT]...")
def run(name: str, words: tuple[str, ...]) -> int:
    """Run the checks of a git hook, with the arguments and input that git gave it.

    pre-commit warns of others' leases and of collisions with what is staged, and fails only if .agentscm.toml
    says so. pre-push fails if the push would erase commits of a published series. pre-receive, on a
    server, fails unless each protected branch has the evidence and the approvals that its policy asks for.
    """
    return git_hook.run(name, words)
