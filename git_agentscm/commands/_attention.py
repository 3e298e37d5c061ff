"""What needs somebody, by the results of other commands. `report` and the overview both show this."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Literal, NamedTuple, get_args

from git_agentscm.changes.verdict import Code, Verdict
from git_agentscm.commands.collisions import Collisions
from git_agentscm.commands.evidence.flaky import FlakyChecks
from git_agentscm.commands.gate.overview import GateOverview
from git_agentscm.commands.pr.list import Listed
from git_agentscm.commands.series.outlook import SeriesOutlook
from git_agentscm.commands.source.standing import SourceStanding
from git_agentscm.commands.work.overview import WorkOverview
from git_agentscm.commands.work.ready import ReadyTasks
from git_agentscm.core import lists, times
from git_agentscm.git.errors import count

Tone = Literal["bad", "warn", "good"]
# The blockers on the lines of changes, by branch and code. One cause gets no second line.
_Said = Mapping[tuple[str | None, Code], str]


class Matter(NamedTuple):
    """`page` and `query` lead to more about it."""

    tone: Tone
    word: str
    text: str
    page: str = ""
    query: Mapping[str, str] = {}


def matters(results: Sequence[object], unread: Mapping[str, str], notices: Iterable[str]) -> list[Matter]:
    """The worst first. `unread` has what went wrong with each reading. None only if all is current."""
    found = [Matter("bad", "unknown", f"{name}: {why}, so there may be more") for name, why in unread.items()]
    found += [Matter("warn", "note", text) for text in dict.fromkeys(notices)]
    lines = [line for result in results if isinstance(result, WorkOverview) for line in result.agents]
    blocked = [(e.branch, e.verdict) for e in lines if e.verdict and e.verdict.state == "blocked"]
    said = {(branch, each.code): each.text for branch, verdict in blocked for each in verdict.blockers}
    found += [each for result in results for each in _of(result, said)]
    return sorted(found, key=lambda matter: get_args(Tone).index(matter.tone))


def _of(result: object, said: _Said) -> Iterator[Matter]:
    match result:
        case SourceStanding():
            for name, when in result.fetches.items():
                if age := times.staleness(when):
                    yield Matter("warn", "stale", f"{name}: {age}")
        case GateOverview():
            yield from _of_gates(result, said)
        case WorkOverview():
            yield from _of_changes(result)
        case Collisions():
            yield from _of_collisions(result, said)
        case SeriesOutlook(status=status):
            for each in result.concerns:
                text, query = f"{status.branch}: {each.text}", {"branch": status.branch}
                yield Matter("bad" if each.is_stop else "warn", each.word, text, "series", query)
        case ReadyTasks():
            for task in result.waiting:
                if stops := [each.text for each in task.blockers if each.code != "prerequisite_open"]:
                    text = f"{task.title}: {'; '.join(stops)}"
                    yield Matter("bad", "cannot start", text, "work", {"id": task.id})
            if result.omitted:
                yield Matter("warn", "partial", f"{count(result.omitted, 'more task')} may be waiting")
        case Listed():
            for request in (each for each in result.items if each.state == "uncertain"):
                text = f"{request.title}: whether the forge has its request is not known"
                yield Matter("warn", "uncertain", text, "", {"only": "requests"})
            if result.has_more:
                yield Matter("warn", "partial", f"only the newest {len(result.items)} requests were read")
        case FlakyChecks():
            for check in result.items:
                text = f"{check.name} passed only on another try, {count(check.times, 'time')} in 30 days"
                yield Matter("warn", "flaky", text, "activity", {"q": "evidence.flaky"})


def _of_gates(gates: GateOverview, said: _Said) -> Iterator[Matter]:
    there = {"only": "gates"}
    if gates.red:
        yield Matter("bad", "red", gates.red.text, "", there)
    for each in gates.items:
        failed = ", ".join(gate.name for gate in each.status.gates if gate.state == "failed")
        is_said = said.get((each.branch, "check_failed"), "").startswith(f"{failed} ")
        if failed and not is_said and not (gates.red and gates.red.tip == each.commit):
            yield Matter("bad", "failed", f"{failed}, on {each.branch}", "", there)
    if unjudged := len(gates.unjudged):
        yield Matter("bad", "policy", f"the policy cannot be used on {count(unjudged, 'branch')}", "", there)
    elif not gates.target:
        yield Matter("warn", "unknown", "there is no target, or its policy cannot be used")


def _of_changes(changes: WorkOverview) -> Iterator[Matter]:
    for line in changes.agents:
        page, key = ("review", line.review_id) if line.review_id else ("work", line.work_id)
        if line.verdict and (line.review_id or line.verdict.state != "working"):
            yield _of_verdict(f"{line.title}, by {line.name}", line.verdict, page, str(key))
        if rivals := " and ".join(changes.rival_leads.get(str(line.work_id), ())):
            yield Matter("bad", "rivals", f"{line.title}: {rivals} each took it over", page, {"id": str(key)})
    led = {line.review_id for line in changes.agents}
    for each in (each for each in changes.reviews.items if each.review_id not in led):
        yield _of_verdict(f"{each.title}, by {each.author}", each.verdict, "review", each.review_id)
    for branch, verdict in changes.refused.items():
        if verdict.state == "blocked":
            yield _of_verdict(branch, verdict, "work", branch)
    if ahead := changes.unpushed:
        yield Matter("warn", "not pushed", f"the target has {count(ahead, 'commit')} that its remote lacks")


def _of_verdict(name: str, verdict: Verdict, page: str, key: str) -> Matter:
    tone: Tone = "bad" if verdict.state == "blocked" else "warn" if verdict.blockers else "good"
    why = "; ".join(each.text for each in verdict.blockers)
    return Matter(tone, verdict.state.replace("_", " "), f"{name}: {why}" if why else name, page, {"id": key})


def _of_collisions(scan: Collisions, said: _Said) -> Iterator[Matter]:
    there = {"only": "collisions"}
    if scan.truncated:
        yield Matter("bad", "partial", "the search for collisions was cut short", "", there)
    for each in scan.skipped:
        tone: Tone = "warn" if each.reason in ("unrelated", "missing", "unborn", "large_files") else "bad"
        word = "unfinished" if each.reason == "unmerged" else "skipped"
        yield Matter(tone, word, f"{each.id}: {each.message}", "", there)
    merges = [(pair.items, pair.git_merge) for pair in scan.collisions]
    merges += [((e.id, scan.base), e.base_merge) for e in scan.items if (e.id, "conflict") not in said]
    for place, ((first, second), merge) in enumerate(merges):
        query = {"a": first, "b": second} if place < len(scan.collisions) else {"a": first}
        where = f", in {lists.few(merge.conflicted_paths, 2)}" if merge.conflicted_paths else ""
        if merge.result != "clean":
            yield Matter("bad", merge.result, f"{first} and {second}{where}", "collision", query)
