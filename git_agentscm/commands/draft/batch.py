"""Apply operations to drafts, all or none, and only once."""

from typing import Annotated, Any

from pydantic import Field

from git_agentscm.changes import drafting, transaction
from git_agentscm.changes.review import operations
from git_agentscm.changes.review.operations import DraftOperation
from git_agentscm.changes.review.preconditions import Version
from git_agentscm.changes.review.views import DraftView
from git_agentscm.changes.transaction import Transaction
from git_agentscm.commands.draft import _drafts
from git_agentscm.commands.draft import events as draft_events
from git_agentscm.core.command import Acting, Arguments, Cli, Committing, Context, Write
from git_agentscm.core.declarations import argument
from git_agentscm.core.terminal import Terminal
from git_agentscm.git.errors import count, invalid
from git_agentscm.store import events, unions
from git_agentscm.store.model import Line, Model, Word


class BatchOperation(Arguments):
    local_operation_id: Line
    draft_id: Word
    expected_draft_version: Version = None
    operation: DraftOperation


class _BatchOptions(Arguments):
    file: str = argument(
        ..., "FILE", "A JSON list of {local_operation_id, draft_id, expected_draft_version, operation}."
    )


def _batch(given: dict[str, Any]) -> object:
    data = operations.read_json(given["file"])
    return data.get("operations") if isinstance(data, dict) else data


class BatchArguments(Committing, Acting):
    operations: Annotated[list[BatchOperation], Cli(parts=_BatchOptions, build=_batch)] = Field(
        min_length=1, max_length=operations.MOST
    )
    daemon_installation_id: Annotated[Line | None, Cli(hidden=True)] = Field(
        None, description="It is ignored."
    )


class Batched(Model):
    """`replayed_operations` are those of the accepted ones that had been applied before.

    `draft events` goes on from `cursor`.
    """

    accepted_operations: list[str]
    replayed_operations: list[str]
    drafts: list[DraftView]
    cursor: str


def run(ctx: Context, args: BatchArguments) -> Write[Batched]:
    """All are applied, or none. Each raises its draft's version by one, and may expect the version before
    the batch or before itself. An operation whose id was accepted before is not applied again, so a batch
    is safe to repeat, from another clone too.
    """

    def decide(tx: Transaction) -> Batched:
        drafts, replayed = [tx.draft(each.draft_id) for each in args.operations], []
        if len({draft.authority.home for draft in drafts}) > 1:
            raise invalid("operations", "the drafts of one batch must be kept in one repository")
        if len({each.local_operation_id for each in args.operations}) < len(drafts):
            raise invalid("operations", "each operation of a batch needs an id of its own")
        before = {draft: draft.version for draft in drafts}
        for each, draft in zip(args.operations, drafts, strict=True):
            asked = unions.encode({draft.id: each.operation.model_dump()})
            request = {each.local_operation_id: events.digest(asked)}
            if drafting.replay(tx, draft.authority, request):
                replayed.append(each.local_operation_id)
                continue
            given = each.expected_draft_version or tx.expect.seen(draft.id, "version")
            tx.require_editable(draft, draft.version if given == before[draft] else given)
            drafting.operate(tx, draft, [each.operation], request, {})
        return Batched(
            accepted_operations=[each.local_operation_id for each in args.operations],
            replayed_operations=replayed,
            drafts=[_drafts.shown(tx, draft) for draft in before],
            cursor=draft_events.cursor_at([log.written() for log in tx.changes.logs]),
        )

    return transaction.write(ctx, "draft batch", decide)


def show(out: Terminal, result: Batched) -> None:
    verb = out.did("Applied", "Would apply")
    again = len(result.replayed_operations)
    fresh = count(len(result.accepted_operations) - again, "operation")
    out.line(f"{verb} {fresh}", f"; {again} had been applied before" if again else "", ".")
    _drafts.rows(out, result.drafts)
