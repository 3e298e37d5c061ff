"""`documents` and `contract edit`: what the series keeps in the tree, and what it requires of it."""

from typing import Annotated, Any, Literal

from pydantic import Field

from git_agentscm.core.command import Arguments, Cli, Committing, Context, Write
from git_agentscm.git import diffs
from git_agentscm.git.errors import command_line, invalid
from git_agentscm.series.generated import bookkeeping, document_settings
from git_agentscm.series.generated.document_settings import DocumentArguments
from git_agentscm.series.model import patch_arguments
from git_agentscm.series.model.current import Current
from git_agentscm.series.model.record import DocumentSettings, RequiredText, Series
from git_agentscm.series.rewrite import restack
from git_agentscm.series.rewrite.restack import Restack, Restacked


class DocumentsArguments(Committing, DocumentArguments):
    off: bool = Field(False, description="Stop keeping documents, and take them out of the tree.")


class DocumentsResult(Restacked):
    type: Literal["documents"] = "documents"
    documents: DocumentSettings | None


def documents(ctx: Context, args: DocumentsArguments) -> Write[DocumentsResult]:
    """Every command that changes the series regenerates them. After plain git has, run this without options.
    With options it starts keeping a document, or moves one.
    """
    repo, now = ctx.repo, restack.prepare(ctx)
    if args.off and args.model_dump(exclude={"off", "no_verify"}, exclude_defaults=True):
        raise invalid("off", "--off takes no other options")
    wanted = (
        now.series.model_copy(update={"documents": None})
        if args.off
        else document_settings.choose(repo, now.series, args)
    )
    if not wanted.documents and not args.off:
        raise invalid(
            None, "the series keeps no documents", command_line("documents", "--ledger", "PATCHES.md")
        )
    job = regeneration(ctx, now, wanted)
    for item in [item for item in job.todo if args.off and now.series.is_bookkeeping(item.patch)]:
        bare = bookkeeping.stripped(repo, item, now.series.documents).source
        if not diffs.changed_paths(repo, [bare])[bare]:
            job.remove(item.patch, "dropped")
    return job.write(lambda done: DocumentsResult(**dict(done), documents=wanted.documents))


def regeneration(ctx: Context, now: Current, wanted: Series) -> Restack:
    job = Restack(ctx, now, "documents", f"{'generate' if wanted.documents else 'remove'} the documents")
    job.carry_work()
    job.after = wanted
    return job


class _ContractOptions(Arguments):
    required_text: Annotated[list[str], Cli(("-r", "--required-text"), "PATH=TEXT")] = Field(
        [], description="This file, named from the root, must contain this text. Can be repeated."
    )


def _contracts(given: dict[str, Any]) -> object:
    return [
        {"path": path, "contains": text}
        for path, text in patch_arguments.pairs(given["required_text"], "required_text")
    ]


class ContractArguments(Arguments):
    required_text: Annotated[list[RequiredText], Cli(parts=_ContractOptions, build=_contracts)] = Field(
        [], max_length=1000
    )
    clear: bool = Field(False, description="Remove the contracts that there are so far.")


class ContractResult(Restacked):
    type: Literal["contract_edit"] = "contract_edit"
    required_text: list[RequiredText]


def edit_contracts(ctx: Context, args: ContractArguments) -> Write[ContractResult]:
    """`check` then fails once a rebase or an edit has lost the text."""
    if not args.required_text and not args.clear:
        raise invalid(None, "give --required-text or --clear")
    now = restack.prepare(ctx)
    contracts = list(dict.fromkeys([*([] if args.clear else now.series.required_text), *args.required_text]))
    job = Restack(ctx, now, "contract", "edit the contracts")
    job.carry_work()
    job.change(required_text=contracts)
    return job.write(lambda done: ContractResult(**dict(done), required_text=contracts))
