from collections.abc import Sequence

from git_agentscm.git.errors import command_line
from git_agentscm.interfaces import times
from git_agentscm.interfaces.render import lists
from git_agentscm.interfaces.terminal import Part, Terminal
from git_agentscm.porcelain.activity.command import Activity


def activity(out: Terminal, result: Activity) -> lists.Hints:
    if not result.events:
        out.line("No event was found.")
    rows: list[Sequence[Part]] = [
        (
            ("dim", times.ago(each.time)),
            each.by[:30],
            ("bold", each.kind),
            each.subject[:40],
            each.summary[:80],
        )
        for each in result.events
    ]
    lists.table(out, rows)
    older = result.next_before
    return [(command_line("activity", "--before", str(older)), "for what came before")] if older else []
