"""The text for what `--check` found."""

from collections.abc import Mapping, Sequence

from git_agentscm.checks.failures import Break, FailingItems
from git_agentscm.core import lists
from git_agentscm.core.terminal import Terminal

_OUTPUT_ROWS = 10


def breaks(out: Terminal, found: Sequence[Break], subjects: Mapping[str, str]) -> None:
    for each in found:
        where = f"first at the patch {each.patch}" if each.patch else "on the result"
        _failure(out, each.check, "without the patches too" if each.without_patches else where, each.output)
        if cause := each.upstream_commit:
            out.labelled("broken by", [f"{cause[:10]} {subjects[cause]}"])
        elif each.before != "passed":
            out.labelled("old base", ["it fails there too" if each.before == "failed" else "unknown"])
        named = [f"{one[:10]} {subjects[one]}" if one in subjects else one for one in each.suspects]
        out.labelled("one of", named, 8)


def failing(out: Terminal, found: Sequence[FailingItems], base: str) -> None:
    for each in found:
        names = " and ".join(each.items)
        where = {0: f"on {base} itself, so no branch is blamed", 1: f"with {names} alone"}
        together = f"with {names} together, though each passes alone"
        _failure(out, each.check, where.get(len(each.items), together), each.output)


def _failure(out: Terminal, check: str, where: str, output: str) -> None:
    out.paragraph(("bold", check), ("red", " fails "), where)
    out.labelled("output", lists.output_rows(output)[-_OUTPUT_ROWS:])


def rest(out: Terminal, passed: Sequence[str], unjudged: Sequence[str]) -> None:
    if passed:
        out.paragraph(("green", "Passed on the result: "), ", ".join(passed))
    if unjudged:
        out.paragraph(("yellow", "Not checked:"))
        out.some(unjudged, "  ", lists.SCREEN)
