"""List what was checked on some content."""

from git_agentscm.checks import revisions, rules, views
from git_agentscm.checks.judge import Judge
from git_agentscm.checks.notes import Malformed
from git_agentscm.checks.record import StoredEvidence
from git_agentscm.checks.views import STALE, EvidenceView
from git_agentscm.commands import _revisions
from git_agentscm.core import lists, paging
from git_agentscm.core.command import Arguments, Context
from git_agentscm.core.declarations import EXPLORER, Route, argument, flag, option
from git_agentscm.core.terminal import Hints, Terminal
from git_agentscm.git.errors import command_line, count
from git_agentscm.store.model import Model, Oid, Word


class EvidenceListArguments(Arguments):
    rev: Word | None = argument(None, "REV", "A commit or tree. Default: the working tree.")
    all: bool = flag("The records of every tree, each marked current or stale for REV.")
    limit: int = option(100, "N", "The newest N.", ge=1, le=100_000)
    cursor: str | None = option(None, "CURSOR", "The last page's `next_cursor`, for older records.")


class EvidenceList(Model):
    """Oldest first. `truncated` says that there are older ones."""

    tree: Oid
    records: list[EvidenceView]
    malformed: list[Malformed]
    truncated: bool
    next_cursor: str | None


def run(ctx: Context, args: EvidenceListArguments) -> EvidenceList:
    """Lists the records on the tree, and those on other trees whose declared inputs are the same."""
    repo = ctx.repo
    judge, tree = Judge(repo), revisions.tree(repo, _revisions.named(ctx, args.rev))
    declared, found = rules.in_use(repo, tree), list[StoredEvidence]()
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


def show(out: Terminal, result: EvidenceList) -> Hints:
    number = count(len(result.records), "record") if result.records else "No evidence"
    stale = sum(r.tree != result.tree and r.applicability == "stale" for r in result.records)
    about = f", {stale} of them for other content than" if stale else " for"
    out.line(f"{'The last ' if result.truncated else ''}{number}{about} tree {result.tree[:10]}.")
    out.table(
        [
            (("dim", r.id), ("bold", r.name), lists.state(r.result), r.assurance, _remarks(r, result.tree))
            for r in result.records
        ]
    )
    for each in result.malformed[:20]:
        out.line(
            "  ", ("yellow", "unreadable"), f"  line {each.line} on tree {each.tree[:10]}: {each.problem}"
        )
    hints = [
        (command_line("verify"), "to run the checks"),
        (command_line("evidence", "list", "--all"), "for other trees'"),
    ]
    return [] if result.records else hints


def _remarks(record: EvidenceView, tree: str) -> str:
    summary = (record.summary or "").partition("\n")[0][:80]
    stale = record.stale_because and f"stale: {STALE[record.stale_because]}"
    remarks = [
        record.kind == "override" and "override",
        summary or (record.result != "passed" and record.ending),
        f"by {record.signer or record.by}",
        record.signature == "unverified" and "signature not verified",
        record.coverage == "partial" and "partial",
        stale or (record.tree != tree and "same inputs"),
    ]
    return "; ".join(remark for remark in remarks if remark)


ROUTES = [Route(f"{EXPLORER}evidence", "revision:rev all limit cursor", {"rev": "HEAD"}, most=100)]
