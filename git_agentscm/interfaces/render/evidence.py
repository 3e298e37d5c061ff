from git_agentscm.evidence.commands import EvidenceList, EvidenceShown, Recorded
from git_agentscm.evidence.views import EvidenceView
from git_agentscm.git.errors import command_line, count
from git_agentscm.interfaces.render import lists
from git_agentscm.interfaces.terminal import Terminal

_STALE = {"tree_changed": "the content has changed", "recipe_changed": "the check's command has changed"}


def evidence_record(out: Terminal, result: Recorded) -> None:
    verb = out.did("Recorded", "Would record")
    record = result.record
    out.line(
        f"{verb} ", ("bold", record.name), f" as {record.result} on tree {record.tree[:10]}, self_reported."
    )


def evidence_list(out: Terminal, result: EvidenceList) -> lists.Hints:
    number = count(len(result.records), "record") if result.records else "No evidence"
    stale = sum(r.tree != result.tree and r.applicability == "stale" for r in result.records)
    about = f", {stale} of them for other content than" if stale else " for"
    out.line(f"{'The last ' if result.truncated else ''}{number}{about} tree {result.tree[:10]}.")
    lists.table(
        out,
        [
            (("dim", r.id), ("bold", r.name), lists.state(r.result), r.assurance, _remarks(r, result.tree))
            for r in result.records
        ],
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


def evidence_show(out: Terminal, result: EvidenceShown) -> None:
    record = result.record
    out.line(
        ("bold", record.name), " ", lists.state(record.result), f" on tree {record.tree[:10]} ({record.id})"
    )
    signature = {
        "none": "",
        "verified": f" by {record.signer}",
        "unverified": "; its signature does not verify",
    }
    kept = {
        "available": "in this clone",
        "truncated": "its end is in this clone",
        "unavailable": "not in this clone",
    }
    facts = {
        "kind": record.kind,
        "outcome": _outcome(record) + (f", after {record.seconds} s" if record.seconds is not None else ""),
        "applies": f"no, stale: {_STALE[record.stale_because]}"
        if record.stale_because
        else "yes, it is current",
        "coverage": record.coverage,
        "assurance": record.assurance + signature[record.signature],
        "by": f"{record.by} at {record.started_at}" + (f", on {record.branch}" if record.branch else ""),
        "summary": record.summary,
    }
    if record.output:
        facts["output"] = f"{count(record.output.size, 'byte')}, {kept[record.output.availability]}"
    for label, text in facts.items():
        lists.text(out, label, text)
    if result.output:
        out.gap()
        for row in lists.output_rows(result.output):
            out.line(row)


def _outcome(record: EvidenceView) -> str:
    code = {"exited": f" with {record.exit_code}", "signalled": f" with {record.signal}"}
    return record.outcome + code.get(record.outcome, "")


def _remarks(record: EvidenceView, tree: str) -> str:
    remarks = [
        "override" if record.kind == "override" else None,
        record.summary.partition("\n")[0][:80]
        if record.summary
        else record.result != "passed" and _outcome(record),
        f"by {record.signer or record.by}",
        record.signature == "unverified" and "signature not verified",
        record.coverage == "partial" and "partial",
        f"stale: {_STALE[record.stale_because]}"
        if record.stale_because
        else record.tree != tree and "same inputs",
    ]
    return "; ".join(remark for remark in remarks if remark)
