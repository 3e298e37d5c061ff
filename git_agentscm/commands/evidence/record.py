"""Report the result of something done elsewhere."""

from typing import Literal

from git_agentscm.checks import revisions, rules, views
from git_agentscm.checks.judge import Judge
from git_agentscm.checks.notes import REF
from git_agentscm.checks.record import encoded, reported
from git_agentscm.checks.views import EvidenceView
from git_agentscm.commands import _revisions
from git_agentscm.core.command import Acting, Context, Effects, Write
from git_agentscm.core.declarations import argument, option
from git_agentscm.core.terminal import Terminal
from git_agentscm.git.errors import invalid
from git_agentscm.store.model import Model, Name, Text, Word


class RecordArguments(Acting):
    name: Name = argument(..., "NAME", "What was checked.")
    result: Literal["passed", "failed"] = option(..., "passed|failed", "How it went.")
    summary: Text = option(..., "-m --summary TEXT", "What was done and seen. It is shared by `sync`.")
    kind: Name | None = option(
        None, "KIND", "Such as test or review. Default: the declared check's, or check."
    )
    rev: Word | None = option(None, "REV", "Default: the working tree.")


class Recorded(Model):
    record: EvidenceView


def run(ctx: Context, args: RecordArguments) -> Write[Recorded]:
    """The record is `self_reported`: nothing is run. `verify` never reuses it, and it satisfies only a gate
    that asks for no more. A reported failure holds a gate until a later pass.
    """
    repo, rev = ctx.repo, _revisions.named(ctx, args.rev)
    if args.kind == "override":
        raise invalid("kind", "only `publish --override` records an override")
    judge, tree = Judge(repo), revisions.tree(repo, rev)
    if not repo.objects.info(tree):
        raise invalid("rev", f"this clone has no commit or tree {args.rev}")
    declared = rules.in_use(repo, tree)
    check = declared.checks.get(args.name)
    if (known := [*declared.checks, *declared.gates.checks]) and args.name not in known:
        ctx.notice("nothing_matched", f"The policy has no check or gate called {args.name}.")
    kind, me = args.kind or (check.kind if check else "check"), ctx.me
    failures = judge.failures(args.name, check, tree) if args.result == "passed" else []
    new = reported(args.name, kind, tree, me, revisions.branch(repo, rev), args.summary)
    new = new.replacing(result=args.result, overrules=[each.id for each in failures])
    outcome = Recorded(record=views.of(judge, encoded(new), declared, tree))
    return Write.of(outcome, Effects(writes=[REF]), lambda: judge.notes.add(new))


def show(out: Terminal, result: Recorded) -> None:
    verb = out.did("Recorded", "Would record")
    record = result.record
    out.line(
        f"{verb} ", ("bold", record.name), f" as {record.result} on tree {record.tree[:10]}, self_reported."
    )
