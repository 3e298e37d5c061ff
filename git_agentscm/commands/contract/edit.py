"""Require texts that the branch must keep."""

from typing import Annotated

from pydantic import Field

from git_agentscm.commands import _restack
from git_agentscm.core.command import Arguments, Cli, Context, Write
from git_agentscm.core.declarations import flag
from git_agentscm.core.terminal import Terminal
from git_agentscm.git.errors import count, invalid
from git_agentscm.series.model import patch_arguments
from git_agentscm.series.model.record import RequiredText
from git_agentscm.series.rewrite import restack
from git_agentscm.series.rewrite.restack import Restack, Restacked


def _contracts(given: list[str]) -> object:
    return [{"path": path, "contains": text} for path, text in patch_arguments.pairs(given, "required_text")]


_SPELLING = Cli(("-r", "--required-text"), "PATH=TEXT", build=_contracts)


class ContractArguments(Arguments):
    required_text: Annotated[list[RequiredText], _SPELLING] = Field(
        [],
        max_length=1000,
        description="This file, named from the root, must contain this text. Can be repeated.",
    )
    clear: bool = flag("Remove the contracts that there are so far.")


class ContractResult(Restacked):
    required_text: list[RequiredText]


def run(ctx: Context, args: ContractArguments) -> Write[ContractResult]:
    """`check` then fails once a rebase or an edit has lost the text."""
    if not args.required_text and not args.clear:
        raise invalid(None, "give --required-text or --clear")
    now = restack.prepare(ctx)
    contracts = list(dict.fromkeys([*([] if args.clear else now.series.required_text), *args.required_text]))
    job = Restack(ctx, now, "contract", "edit the contracts")
    job.change(required_text=contracts)
    return job.write(lambda done: ContractResult(**dict(done), required_text=contracts))


def show(out: Terminal, result: ContractResult) -> None:
    has = out.did("has", "would have")
    out.line(f"The series {has} {count(len(result.required_text), 'required text')}.")
    out.some([f"{each.path}: {each.contains}" for each in result.required_text], "    ")
    _restack.done(out, result)
