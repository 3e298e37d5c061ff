from collections import Counter

from git_agentscm.git.errors import command_line
from git_agentscm.interfaces.render import lists
from git_agentscm.interfaces.terminal import Style, Terminal
from git_agentscm.resolve.rules import EXPLANATIONS
from git_agentscm.series.commands.range_diff import PatchPair, RangeDiff

_SIGNS: dict[str, tuple[Style, str, str]] = {
    "same": ("dim", "=", "the same"),
    "context": ("cyan", "~", "with other context only"),
    "changed": ("yellow", "!", "changed"),
    "dropped": ("red", "<", "dropped"),
    "added": ("green", ">", "added"),
}


EXPLAINED = {str(rule): words for rule, words in EXPLANATIONS.items()}


def range_diff(out: Terminal, result: RangeDiff) -> lists.Hints:
    counts = Counter[str](pair.change for pair in result.patches)
    tally = ", ".join(
        f"{counts[change]} {words}" for change, (_, _, words) in _SIGNS.items() if counts[change]
    )
    if result.only_guessed:
        out.line(f"Guesses that wait for a review: {len(result.patches) or 'none'}.")
    else:
        out.line(f"Against the series before '{result.summary}': {tally or 'no patches'}.")
    everything = result.all or len(result.patches) <= lists.SCREEN
    shown = [
        each
        for each in result.patches
        if everything or each.guesses or each.change not in ("same", "context")
    ]
    out.gap()
    for pair in shown:
        _pair(out, pair)
    hints = []
    if shown != result.patches:
        hints.append((command_line("range-diff", "--all"), "to list the other patches too"))
    guessed = any(pair.guesses for pair in result.patches)
    return hints + (lists.REVIEW_GUESSES[result.only_guessed :] if guessed else [])


def _pair(out: Terminal, pair: PatchPair) -> None:
    style, sign, _ = _SIGNS[pair.change]
    old, new = ((oid or "-" * 10)[:10] for oid in (pair.old_commit, pair.new_commit))
    why = ""
    if pair.dropped:
        taker = pair.dropped.upstream_commit
        why = f" (upstream took it in {taker[:10]})" if taker else f" ({pair.dropped.reason})"
    out.line((style, f"{old} {sign} {new} {pair.name}"), why)
    lists.labelled(
        out, "guessed", [f"{path}: {EXPLAINED.get(rule, rule)}" for path, rule in pair.guesses.items()]
    )
    if pair.diff and (pair.change != "context" or pair.guesses):
        lists.diff(out, pair.diff, "    ")
    if pair.corrections:
        out.line(("yellow", "    The patch has changed since that guess:"))
        lists.diff(out, pair.corrections, "    ")
