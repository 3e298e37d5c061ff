"""The options that every command has."""

from typing import Any

import click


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
