"""`mcp`: its options, and starting it."""

import contextlib
import gc
import os

import click
from pydantic import BaseModel

from git_agentscm.core import actor
from git_agentscm.git.errors import missing_extra


@click.command("mcp")
@click.option(
    "--tools",
    type=click.Choice(["all", "core"]),
    default="all",
    help="Offer all tools, the default, or the fourteen that take a change from its start to its review.",
)
@click.option("--read-only", is_flag=True, help="Offer only the tools that change nothing.")
@click.option(
    "--requests", is_flag=True, help="Also offer the tools that push a branch and open its request."
)
@click.option("--as", "identity", metavar="NAME", help="Act as NAME, unless a call gives an identity.")
@click.pass_context
def command(ctx: click.Context, tools: str, read_only: bool, requests: bool, identity: str | None) -> None:
    """Serve tools to a coding agent, over the Model Context Protocol on standard input and output.

    They cover collisions, leases, work, checks, gates, skills, the memory, drafts and patches. None approves,
    merges or trusts. `hook install --agent` registers it with `--tools core`. It needs the extra `mcp`.
    """
    # The SDK has hundreds of models, and a server uses a few. Garbage is looked for once it has started.
    gc.disable()
    BaseModel.model_config["defer_build"] = True
    try:
        from git_agentscm.interfaces.mcp import server
    except ModuleNotFoundError:
        raise missing_extra("mcp") from None
    if name := identity or ctx.meta.get("agentscm.identity"):
        os.environ[actor.VARIABLE] = name
    with contextlib.suppress(KeyboardInterrupt):
        server.serve(core=tools == "core", read_only=read_only, requests=requests)
