from typing import Annotated, Literal

from pydantic import Field

from git_agentscm.core import actor, paging
from git_agentscm.core.command import Acting, Arguments, Cli, Context, Effects, Write
from git_agentscm.evidence import outputs, revisions, rules, views
from git_agentscm.evidence.judge import Judge
from git_agentscm.evidence.notes import REF, Malformed
from git_agentscm.evidence.record import StoredEvidence, encoded, reported
from git_agentscm.evidence.rules import Rules
from git_agentscm.evidence.views import EvidenceView
from git_agentscm.git.errors import Error, command_line, invalid
from git_agentscm.git.repository import Repository
from git_agentscm.store.model import Model, Name, Oid, Text, Word


class RecordArguments(Acting):
    name: Annotated[Name, Cli(positional=True, metavar="NAME")] = Field(description="What was checked.")
    result: Annotated[Literal["passed", "failed"], Cli(metavar="passed|failed")] = Field(
        description="How it went."
    )
    summary: Annotated[Text, Cli(("-m", "--summary"), "TEXT")] = Field(
        description="What was done and seen. It is shared by `sync`."
    )
    kind: Annotated[Name | None, Cli(metavar="KIND")] = Field(
        None, description="Such as test or review. Default: the declared check's, or check."
    )
    rev: Annotated[Word | None, Cli(metavar="REV")] = Field(None, description="Default: the working tree.")


class EvidenceListArguments(Arguments):
    rev: Annotated[Word | None, Cli(positional=True, metavar="REV")] = Field(
        None, description="A commit or tree. Default: the working tree."
    )
    all: bool = Field(False, description="The records of every tree, each marked current or stale for REV.")
    limit: Annotated[int, Cli(metavar="N")] = Field(100, ge=1, le=100_000, description="The newest N.")
    cursor: Annotated[str | None, Cli(metavar="CURSOR")] = Field(
        None, description="The last page's `next_cursor`, for older records."
    )


class EvidenceShowArguments(Arguments):
    id: Annotated[str, Cli(positional=True, metavar="ID")] = Field(
        description="A record's id, or the name of a check for its last record on the working tree."
    )
    output: bool = Field(False, description="Print what the check printed, if this clone has it.")


class Recorded(Model):
    type: Literal["evidence_record"] = "evidence_record"
    record: EvidenceView


class EvidenceList(Model):
    """Oldest first. `truncated` says that there are older ones."""

    type: Literal["evidence_list"] = "evidence_list"
    tree: Oid
    records: list[EvidenceView]
    malformed: list[Malformed]
    truncated: bool
    next_cursor: str | None


class EvidenceShown(Model):
    type: Literal["evidence_show"] = "evidence_show"
    record: EvidenceView
    output: str | None


def record(ctx: Context, args: RecordArguments) -> Write[Recorded]:
    """The record is `self_reported`: nothing is run. `verify` never reuses it, and it satisfies only a gate
    that asks for no more. A reported failure holds a gate until a later pass.
    """
    repo = ctx.repo
    if args.kind == "override":
        raise invalid("kind", "only `publish --override` records an override")
    judge, tree = Judge(repo), revisions.tree(repo, args.rev)
    if not repo.objects.info(tree):
        raise invalid("rev", f"this clone has no commit or tree {args.rev}")
    declared = _rules(repo, tree)
    check = declared.checks.get(args.name)
    if (known := [*declared.checks, *declared.gates.checks]) and args.name not in known:
        ctx.notice("nothing_matched", f"The policy has no check or gate called {args.name}.")
    kind, me = args.kind or (check.kind if check else "check"), actor.identify(repo, args.identity).name
    failures = judge.failures(args.name, check, tree) if args.result == "passed" else []
    new = reported(args.name, kind, tree, me, revisions.branch(repo, args.rev), args.summary)
    new = new.model_copy(update={"result": args.result, "overrules": [each.id for each in failures]})
    outcome = Recorded(record=views.of(judge, encoded(new), declared, tree))
    return Write.of(outcome, Effects(writes=[REF]), lambda: judge.notes.add(new))


def list_(ctx: Context, args: EvidenceListArguments) -> EvidenceList:
    """Lists the records on the tree, and those on other trees whose declared inputs are the same."""
    repo = ctx.repo
    judge, tree = Judge(repo), revisions.tree(repo, args.rev)
    declared, found = _rules(repo, tree), list[StoredEvidence]()
    needed = 1 << 29 if args.cursor else args.limit
    if args.all:
        # A run is two commits.
        recent = judge.notes.recent(2 * needed + 2)
        others = dict.fromkeys([*(other for other, _ in recent), *judge.notes.annotated()])
        for number, other in enumerate(others):
            if number >= len(recent) and len(found) > needed:
                break
            found[:0] = judge.notes.on(other)
        age = {key: number for number, (_, key) in enumerate(recent)}
        found.sort(key=lambda each: -age.get(each.record.id, len(age)))
    else:
        found = [s for name, check in declared.checks.items() for s in judge.elsewhere(name, check, tree)]
        found += judge.notes.on(tree)
    shown, page = paging.cut({each.record.id: each for each in reversed(found)}, args.limit, args.cursor)
    return EvidenceList(
        tree=tree,
        records=[views.of(judge, each, declared, tree) for each in reversed(shown)],
        malformed=list(judge.notes.malformed.values()),
        truncated=page.has_more,
        next_cursor=page.next_cursor,
    )


def show(ctx: Context, args: EvidenceShowArguments) -> EvidenceShown:
    """Whether it is current or stale is said of the working tree."""
    repo = ctx.repo
    judge, tree = Judge(repo), revisions.tree(repo, None)
    declared = _rules(repo, tree)
    near = [*judge.elsewhere(args.id, declared.checks.get(args.id), tree), *judge.notes.on(tree)]
    if not (found := [each for each in near if args.id in (each.record.name, each.record.id)]):
        trees = (other for other in judge.notes.annotated() if other[:8] == args.id[:8])
        found = [each for other in trees for each in judge.notes.on(other) if each.record.id == args.id]
    if not found:
        suggest = command_line("evidence", "list", "--all")
        raise Error("not_found", f"there is no record {args.id[:100]}", suggest=suggest)
    file = outputs.file(repo, found[-1].record.id)
    output = file.read_bytes().decode(errors="replace") if args.output and file.exists() else None
    return EvidenceShown(record=views.of(judge, found[-1], declared, tree), output=output)


def _rules(repo: Repository, tree: str) -> Rules:
    """As `verify` chooses them."""
    own = rules.read(repo)
    return own if own.checks else rules.read(repo, tree)
