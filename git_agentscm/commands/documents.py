"""Generate the ledger, exports and manifest."""

from git_agentscm.commands import _restack
from git_agentscm.core.command import Committing, Context, Write
from git_agentscm.core.declarations import flag
from git_agentscm.core.terminal import Hints, Terminal
from git_agentscm.git import diffs
from git_agentscm.git.errors import command_line, count, invalid
from git_agentscm.series.generated import bookkeeping, document_settings
from git_agentscm.series.generated.document_settings import DocumentArguments
from git_agentscm.series.model.record import DocumentSettings
from git_agentscm.series.rewrite import restack
from git_agentscm.series.rewrite.restack import Restacked


class DocumentsArguments(Committing, DocumentArguments):
    off: bool = flag("Stop keeping documents, and take them out of the tree.")


class DocumentsResult(Restacked):
    documents: DocumentSettings | None


def run(ctx: Context, args: DocumentsArguments) -> Write[DocumentsResult]:
    """Every command that changes the series regenerates them. After plain git has, run this without options.
    With options it starts keeping a document, or moves one.
    """
    repo, now = ctx.repo, restack.prepare(ctx)
    if args.off and args.model_dump(exclude={"off", "no_verify"}, exclude_defaults=True):
        raise invalid("off", "--off takes no other options")
    wanted = (
        now.series.replacing(documents=None) if args.off else document_settings.choose(repo, now.series, args)
    )
    if not wanted.documents and not args.off:
        raise invalid(
            None, "the series keeps no documents", command_line("documents", "--ledger", "PATCHES.md")
        )
    job = restack.regeneration(ctx, now, wanted)
    for item in [item for item in job.todo if args.off and now.series.is_bookkeeping(item.patch)]:
        bare = bookkeeping.stripped(repo, item, now.series.documents).source
        if not diffs.changed_paths(repo, [bare])[bare]:
            job.remove(item.patch, "dropped")
    return job.write(lambda done: DocumentsResult(**dict(done), documents=wanted.documents))


def show(out: Terminal, result: DocumentsResult) -> Hints:
    if out.planning:
        out.line(f"Would change {count(len(result.generated_paths), 'generated file')}.")
    elif result.documents is None:
        out.line("The series keeps no documents.")
        return _restack.done(out, result.replacing(generated_paths=[]))
    else:
        out.line("The documents are " + ("now" if result.recovery_tag else "already") + " up to date.")
    return _restack.done(out, result)
