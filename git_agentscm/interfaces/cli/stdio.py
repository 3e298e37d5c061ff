"""The JSON protocol on standard input and output."""

import sys

import click

from git_agentscm.interfaces import respond
from git_agentscm.interfaces.cli.shared_options import shared_options
from git_agentscm.interfaces.protocol import invocation
from git_agentscm.interfaces.protocol.catalog import MAX_BYTES, SCHEMA_KINDS
from git_agentscm.interfaces.protocol.dispatch import Caller


@click.group()
def api() -> None:
    """Run a JSON request, or print the protocol's schemas."""


@api.command(params=shared_options(plans=False))
@click.pass_context
def call(ctx: click.Context) -> int:
    """Run one JSON request from standard input.

    Exactly one response goes to standard output, and nothing to standard error. A request may have 1 MiB.
    """
    if "agentscm.plan" in ctx.meta:
        ctx.fail('The request says whether to plan: give it "mode": "plan".')
    return respond.as_envelope(invocation.call(sys.stdin.buffer.read(MAX_BYTES + 1), Caller()))


@api.command(params=shared_options(plans=False))
@click.option(
    "-k", "--kind", type=click.Choice(SCHEMA_KINDS), default="bundle", help="Default: bundle, with all."
)
def schema(kind: str) -> None:
    """Print the JSON Schema of requests, responses or stored records."""
    from git_agentscm.interfaces.protocol import schemas

    respond.print_json(schemas.schema(kind))
