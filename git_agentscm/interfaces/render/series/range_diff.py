from collections import Counter

from git_agentscm.interfaces.render import lists
from git_agentscm.interfaces.terminal import Style, Terminal
from git_agentscm.series.commands.range_diff import RangeDiff

_SIGNS: dict[str, tuple[Style, str, str]] = {
    "same": ("dim", "=", "the same"),
    "context": ("cyan", "~", "with other context only"),
    "changed": ("yellow", "!", "changed"),
    "dropped": ("red", "<", "dropped"),
    "added": ("green", ">", "added"),
}


def range_diff(out: Terminal, result: RangeDiff) -> None:
    counts = Counter[str](pair.change for pair in result.patches)
    tally = ", ".join(
        f"{counts[change]} {words}" for change, (_, _, words) in _SIGNS.items() if counts[change]
    )
    out.line(f"Against the series before '{result.summary}': {tally or 'no patches'}.")
    out.gap()
    for pair in result.patches:
        style, sign, _ = _SIGNS[pair.change]
        old, new = ((oid or "-" * 10)[:10] for oid in (pair.old_commit, pair.new_commit))
        why = ""
        if pair.dropped:
            taker = pair.dropped.upstream_commit
            why = f" (upstream took it in {taker[:10]})" if taker else f" ({pair.dropped.reason})"
        out.line((style, f"{old} {sign} {new} {pair.name}"), why)
        if pair.change == "changed":
            lists.diff(out, pair.diff, "    ")
