"""Show one record, and its output."""

from git_agentscm.checks import outputs, revisions, rules, views
from git_agentscm.checks.judge import Judge
from git_agentscm.checks.views import STALE, EvidenceView
from git_agentscm.core import lists
from git_agentscm.core.command import Arguments, Context
from git_agentscm.core.declarations import argument, flag
from git_agentscm.core.terminal import Terminal
from git_agentscm.git.errors import command_line, count, not_found
from git_agentscm.store.model import Model


class EvidenceShowArguments(Arguments):
    id: str = argument(
        ..., "ID", "A record's id, or the name of a check for its last record on the working tree."
    )
    output: bool = flag("Print what the check printed, if this clone has it.")


class EvidenceShown(Model):
    record: EvidenceView
    output: str | None


def run(ctx: Context, args: EvidenceShowArguments) -> EvidenceShown:
    """Whether it is current or stale is said of the working tree."""
    repo = ctx.repo
    judge, tree = Judge(repo), revisions.tree(repo, None)
    declared = rules.in_use(repo, tree)
    near = [*judge.elsewhere(args.id, declared.checks.get(args.id), tree), *judge.notes.on(tree)]
    if not (found := [each for each in near if args.id in (each.record.name, each.record.id)]):
        trees = (other for other in judge.notes.annotated() if other[:8] == args.id[:8])
        found = [each for other in trees for each in judge.notes.on(other) if each.record.id == args.id]
    if not found:
        raise not_found(f"there is no record {args.id[:100]}", command_line("evidence", "list", "--all"))
    file = outputs.file(repo, found[-1].record.id)
    output = file.read_bytes().decode(errors="replace") if args.output and file.exists() else None
    return EvidenceShown(record=views.of(judge, found[-1], declared, tree), output=output)


def show(out: Terminal, result: EvidenceShown) -> None:
    record = result.record
    out.line(
        ("bold", record.name), " ", lists.state(record.result), f" on tree {record.tree[:10]} ({record.id})"
    )
    signature = {"verified": f" by {record.signer}", "unverified": "; its signature does not verify"}
    kept = {"available": "in this clone", "truncated": "its end is in this clone"}
    stale = record.stale_because
    out.text("kind", record.kind)
    out.text("outcome", record.ending + (f", after {record.seconds} s" if record.seconds is not None else ""))
    out.text("applies", f"no, stale: {STALE[stale]}" if stale else "yes, it is current")
    out.text("coverage", record.coverage)
    out.text("assurance", record.assurance + signature.get(record.signature, ""))
    out.text("by", f"{record.by} at {record.started_at}" + (f", on {record.branch}" if record.branch else ""))
    out.text("summary", record.summary)
    if record.output:
        where = kept.get(record.output.availability, "not in this clone")
        out.text("output", f"{count(record.output.size, 'byte')}, {where}")
    if result.output:
        out.gap()
        for row in lists.output_rows(result.output):
            out.line(row)
