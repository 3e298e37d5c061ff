"""What on the overview needs somebody, the worst first."""

from collections import Counter
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from git_agentscm.commands.collisions import Collisions
from git_agentscm.commands.gate.overview import GateOverview
from git_agentscm.commands.review.list import ReviewPage
from git_agentscm.commands.series.outlook import SeriesOutlook
from git_agentscm.git.errors import count
from git_agentscm.interfaces.page import drawings
from git_agentscm.interfaces.page.readings import PagePart

_TONES = ("bad", "warn", "good")
_REVIEW_WORDS = {
    "blocked": ("bad", "blocked"),
    "in_review": ("warn", "to review"),
    "working": ("warn", "to propose"),
    "ready": ("good", "ready"),
}


class Matter(NamedTuple):
    """`page` and `query` lead to more about it."""

    tone: str
    word: str
    text: str
    page: str
    query: Mapping[str, str]


def matters(parts: Mapping[str, PagePart], series: Mapping[str, PagePart]) -> list[Matter]:
    scan, gates, reviews, work, flaky = (
        parts[name].result for name in ("collisions", "gates", "reviews", "work", "flaky")
    )
    found = [Matter("bad", "red", gates.red.text, "", {"only": "gates"})] if gates and gates.red else []
    found += [each for part in series.values() if part.result for each in _of_series(part.result)]
    found += _of_gates(gates) if gates else ()
    found += _of_reviews(reviews) if reviews else ()
    found += _of_collisions(scan) if scan else ()
    for each in work.items if work else ():
        if each.state == "blocked":
            found.append(
                Matter(
                    "bad",
                    "blocked",
                    f"{each.title}, led by {each.lead_agent or 'nobody'}",
                    "work",
                    {"id": each.id},
                )
            )
    for check in flaky.items if flaky else ():
        text = f"{check.name} passed only on another try, {count(check.times, 'time')} in 30 days"
        found.append(Matter("warn", "flaky", text, "activity", {"q": "evidence.flaky"}))
    return sorted(found, key=lambda matter: _TONES.index(matter.tone))


def _of_series(outlook: SeriesOutlook) -> Iterator[Matter]:
    branch = outlook.status.branch
    if stopped := outlook.status.operation:
        yield Matter("bad", "unfinished", f"{stopped.summary}, on {branch}", "series", {"branch": branch})
    fates = Counter(
        (each.tone, each.word) for each in drawings.patches(outlook) if each.tone in ("bad", "warn")
    )
    for (tone, word), number in fates.items():
        yield Matter(
            tone, word, f"{count(number, 'patch')} of the series on {branch}", "series", {"branch": branch}
        )


def _of_gates(gates: GateOverview) -> Iterator[Matter]:
    for each in gates.items:
        failed = ", ".join(gate.name for gate in each.status.gates if gate.state == "failed")
        if failed and not each.review_id:
            yield Matter("bad", "failed", f"{failed}, on {each.branch}", "", {"only": "gates"})
    if gates.unjudged:
        text = f"the policy cannot be used on {count(len(gates.unjudged), 'branch')}"
        yield Matter("bad", "policy", text, "", {"only": "gates"})


def _of_reviews(reviews: ReviewPage) -> Iterator[Matter]:
    for each in reviews.items:
        state, text = each.verdict.state, f"{each.title}, by {each.author}"
        if state in _REVIEW_WORDS:
            text += f": {each.verdict.blockers[0].text}" if state in ("blocked", "working") else ""
            yield Matter(*_REVIEW_WORDS[state], text, "review", {"id": each.review_id})


def _of_collisions(scan: Collisions) -> Iterator[Matter]:
    for each in scan.skipped:
        if each.reason == "unmerged":
            yield Matter("bad", "unfinished", f"{each.id}: {each.message}", "", {"only": "collisions"})
    for item in scan.items:
        if item.base_merge.result == "conflict":
            yield Matter("bad", "conflict", f"{item.id} and {scan.base}", "collision", {"a": item.id})
    for pair in scan.collisions:
        if pair.level == "conflict":
            first, second = pair.items
            yield Matter("bad", "conflict", f"{first} and {second}", "collision", {"a": first, "b": second})
