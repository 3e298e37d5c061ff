"""List operations, newest first."""

from typing import Literal

from git_agentscm.core.command import Arguments, Context
from git_agentscm.core.declarations import option
from git_agentscm.core.terminal import Hints, Terminal
from git_agentscm.git import refs
from git_agentscm.git.errors import command_line
from git_agentscm.series.model import current, operation
from git_agentscm.series.model.record import DroppedPatch, LostPaths
from git_agentscm.store import oplog, recovery
from git_agentscm.store.journal import MOVE, RefUpdate
from git_agentscm.store.model import Model, Oid


class LogArguments(Arguments):
    limit: int = option(30, "N", "Show at most N operations; 0 shows all.", ge=0)


class LoggedOperation(Model):
    """One that is not `local` ran in another clone, and is known from the series' history. Once `gc` has
    pruned its recovery tag, that is null, and `old_tip` is still kept."""

    id: str
    kind: str
    summary: str
    time: str
    branch: str
    local: bool
    outcome: Literal["done", "aborted"] = "done"
    ref_updates: list[RefUpdate] = []
    saved: list[Oid] = []
    recovery_tag: str | None = None
    old_tip: Oid | None = None
    reason: str | None = None
    dropped: list[DroppedPatch] = []
    lost_paths: list[LostPaths] = []


class OperationLog(Model):
    """Newest first."""

    operations: list[LoggedOperation]
    truncated: bool


def run(ctx: Context, args: LogArguments) -> OperationLog:
    """Lists what this clone did, and the rewrites of this branch's series that were made elsewhere. Each
    rewrite shows its recovery tag, the patches that it dropped and the paths that patches lost.
    """
    found, tags = dict[str, LoggedOperation](), refs.read(ctx.repo, recovery.TAGS)
    for entry in oplog.entries(ctx.repo):
        tag = operation.first_update(entry.ref_updates, recovery.TAGS)
        found[entry.id] = LoggedOperation(
            **entry.model_dump(include={"id", "kind", "summary", "branch", "outcome", "saved"}),
            time=entry.finished_at,
            local=True,
            ref_updates=entry.ref_updates,
            recovery_tag=tag.ref if tag and tag.ref in tags and entry.subject.startswith(MOVE) else None,
        )
    if stored := current.find(ctx.repo):
        for rewrite in reversed(stored.record.history):
            known = found.get(rewrite.id) or LoggedOperation(
                **rewrite.model_dump(include={"id", "kind", "summary", "time"}),
                branch=stored.binding.branch,
                local=False,
            )
            found[rewrite.id] = known.replacing(
                recovery_tag=rewrite.recovery_tag if rewrite.recovery_tag in tags else None,
                old_tip=rewrite.old_tip if rewrite.has_old_tip else None,
                reason=rewrite.reason,
                dropped=rewrite.dropped,
                lost_paths=rewrite.lost_paths,
            )
    operations = sorted(found.values(), key=lambda each: each.time, reverse=True)
    shown = operations[: args.limit or None]
    return OperationLog(operations=shown, truncated=len(shown) < len(operations))


def show(out: Terminal, result: OperationLog) -> Hints:
    if not result.operations:
        out.line("No operations yet.")
    for entry in result.operations:
        remark = " (aborted)" if entry.outcome == "aborted" else "" if entry.local else " (in another clone)"
        out.line(
            ("yellow", entry.id), " ", ("bold", entry.branch or "this clone"), f": {entry.summary}{remark}"
        )
        out.labelled("reason", [entry.reason] if entry.reason else [])
        out.text("old tip", entry.recovery_tag or entry.old_tip)
        out.labelled("dropped", [f"{p.name} {p.commit[:10]} ({p.reason})" for p in entry.dropped])
        out.labelled("lost paths", [f"{lost.patch}: {', '.join(lost.paths)}" for lost in entry.lost_paths])
        out.labelled(
            "kept" if entry.kind == "gc" else "saved work", [oid[:10] for oid in entry.saved], limit=4
        )
    return [(command_line("log", "--limit", "0"), "to see older ones too")] if result.truncated else []
