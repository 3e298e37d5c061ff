from git_agentscm.git.errors import command_line
from git_agentscm.interfaces.render import lists
from git_agentscm.interfaces.terminal import Terminal
from git_agentscm.series.commands.log import OperationLog


def log(out: Terminal, result: OperationLog) -> lists.Hints:
    if not result.operations:
        out.line("No operations yet.")
    for entry in result.operations:
        remark = " (aborted)" if entry.outcome == "aborted" else "" if entry.local else " (in another clone)"
        out.line(
            ("yellow", entry.id), " ", ("bold", entry.branch or "this clone"), f": {entry.summary}{remark}"
        )
        lists.labelled(out, "reason", [entry.reason] if entry.reason else [])
        lists.text(out, "old tip", entry.recovery_tag or entry.old_tip)
        lists.labelled(out, "dropped", [f"{p.name} {p.commit[:10]} ({p.reason})" for p in entry.dropped])
        lists.labelled(
            out, "lost paths", [f"{lost.patch}: {', '.join(lost.paths)}" for lost in entry.lost_paths]
        )
        lists.labelled(
            out, "kept" if entry.kind == "gc" else "saved work", [oid[:10] for oid in entry.saved], limit=4
        )
    return [(command_line("log", "--limit", "0"), "to see older ones too")] if result.truncated else []
