"""Each part of the status page: the answer in a sentence, and then the rows."""

from collections import Counter
from collections.abc import Sequence

from git_agentscm.collisions.commands import Collision, Collisions
from git_agentscm.evidence.gates import Gate, ReviewGate, explained
from git_agentscm.git.errors import count
from git_agentscm.interfaces.page.html import Html, joined, table, tag
from git_agentscm.leases.commands import LeaseList
from git_agentscm.leases.table import remaining
from git_agentscm.porcelain.report import Report
from git_agentscm.porcelain.series_overview import SeriesOutlook
from git_agentscm.review.authority import title
from git_agentscm.review.commands.show import ReviewPage
from git_agentscm.work.read_commands import WorkPage

_MATRIX, _ROWS = 30, 200
_GOOD = ("passed", "clean", "active", "approved", "upstreamed")
_BAD = ("failed", "conflict", "blocked")


def warning(text: str) -> Html:
    return tag("p", _badge("note"), " ", text)


def _badge(word: str, text: str = "", about: str = "") -> Html:
    style = "good" if word in _GOOD else "bad" if word in _BAD else "warn"
    return tag("span", text or word, style=f"badge {style}", title=about)


def _code(text: str) -> Html:
    return tag("code", text)


def _some(names: Sequence[str], most: int = 5) -> Html:
    shown = [part for name in names[:most] for part in (", ", _code(name))][1:]
    return joined([*shown, f" and {len(names) - most} more" if len(names) > most else ""])


def _rows(headings: Sequence[str], rows: Sequence[Sequence[str]], more: str, cut: bool = False) -> list[Html]:
    """`more` is the command that shows all."""
    rest = tag("p", "There are more: ", _code(f"git agentscm {more}"), style="dim")
    return [table(headings, rows[:_ROWS]), *([rest] if cut or len(rows) > _ROWS else [])] if rows else []


def collisions(scan: Collisions) -> list[Html]:
    conflicts = sum(pair.level == "conflict" for pair in scan.collisions)
    behind = [item for item in scan.items if item.base_merge.result == "conflict"]
    summary = (
        f"{count(len(scan.items), 'item')} in flight on {scan.base}: {count(conflicts, 'pair')} in conflict, "
        f"{len(scan.collisions) - conflicts} sharing files, and {len(behind)} in conflict with {scan.base}."
    )
    rows = [
        *(
            (_badge("conflict"), _code(e.id), _code(scan.base), _some(e.base_merge.conflicted_paths))
            for e in behind
        ),
        *((_badge(e.level), *map(_code, e.items), _some(_paths(e))) for e in scan.collisions),
    ]
    return [
        tag("p", summary),
        *([warning("The scan was cut short, so there may be more.")] if scan.truncated else []),
        *(warning(f"{each.id} was skipped: {each.message}") for each in scan.skipped[:5]),
        *_matrix(scan),
        *_rows(("", "Item", "With", "Files"), rows, "collisions"),
    ]


def _paths(pair: Collision) -> list[str]:
    return pair.git_merge.conflicted_paths or pair.shared_paths


def _matrix(scan: Collisions) -> list[Html]:
    every = list(dict.fromkeys(name for pair in scan.collisions for name in pair.items))
    names, pairs = every[:_MATRIX], {frozenset(pair.items): pair for pair in scan.collisions}

    def cell(row: str, column: str) -> Html:
        if not (pair := pairs.get(frozenset((row, column)))):
            return tag("td", style="self" if row == column else "")
        mark, style = ("✕", "bad") if pair.level == "conflict" else ("●", "warn")
        return tag("td", mark, style=style, title=f"{row} and {column}: {pair.level}")

    numbers = tag("tr", tag("th"), *(tag("th", str(n), scope="col") for n in range(1, len(names) + 1)))
    rows = (
        tag("tr", tag("th", f"{n} ", _code(name), scope="row"), *(cell(name, other) for other in names))
        for n, name in enumerate(names, 1)
    )
    grid = tag(
        "div", tag("table", tag("thead", numbers), tag("tbody", *rows), style="matrix"), style="scrolls"
    )
    key = "✕ once one has landed, the other no longer does. ● both change a file, and merge."
    shown = f" The first {_MATRIX} of {len(every)} items that collide." if len(every) > _MATRIX else ""
    return [grid, tag("p", key + shown, style="dim")] if names else []


def leases(found: LeaseList) -> list[Html]:
    rows = [
        (
            each.holder,
            _some(each.paths),
            each.reason,
            tag("span", remaining(each.expires_at), title=each.expires_at),
        )
        for each in found.leases
    ]
    kept = f", kept on {found.remote}" if found.remote else ""
    summary = f"{count(len(rows), 'lease')}{kept}." if rows else "Nobody holds anything."
    return [tag("p", summary), *_rows(("Holder", "Paths", "Reason", "Expires"), rows, "lease list")]


def work(page: WorkPage) -> list[Html]:
    rows = [
        (
            _badge(e.state),
            e.title,
            " and ".join(e.rival_leads) or e.lead_agent,
            _code(e.branch or ""),
            e.next_action or "",
        )
        for e in page.items
    ]
    summary = f"{count(len(rows), 'piece')} of work." if rows else "No work is open."
    return [
        tag("p", summary),
        *_rows(("", "Title", "Lead", "Branch", "Next"), rows, "work list", not page.complete),
    ]


def series(found: SeriesOutlook | None) -> list[Html]:
    if not found:
        return [tag("p", "This branch carries no series.")]
    status, plan = found.status, found.forecast
    carried = f"{count(status.patch_count, 'patch')} on {status.base_name or status.base[:10]}"
    fates = {each.commit: each for each in plan.patches} if plan else {}
    tally = ", ".join(f"{n} {fate}" for fate, n in Counter(each.fate for each in fates.values()).items())
    if status.upstream.new_commits is None:
        outlook = f"{status.upstream.name} has never been fetched."
    else:
        outlook = (
            f"As last fetched, {status.upstream.name} has {count(status.upstream.new_commits, 'new commit')}."
        )
    rows = [
        (_badge(fate.fate) if fate else "", _code(each.name), each.subject, _some(fate.paths) if fate else "")
        for each in found.patches.patches
        for fate in [fates.get(each.commit)]
    ]
    if len(rows) > _ROWS:
        rows.sort(key=lambda row: row[0] == _badge("clean"))
    return [
        tag("p", f"{carried}, {status.downstream.state.replace('_', ' ')}. {outlook}"),
        *([tag("p", f"A rebase onto that: {tally}.")] if tally else []),
        *([warning(f"Not finished: {status.operation.summary}.")] if status.operation else []),
        *_rows(
            ("Forecast" if plan else "", "Patch", "Subject", "Conflicts in" if plan else ""),
            rows,
            "rebase -n",
        ),
    ]


def gates(report: Report) -> list[Html]:
    def badge(gate: Gate) -> Html:
        about = f"{gate.name} {explained(gate)}" + (f" ({gate.assurance})" if gate.assurance else "")
        return joined([_badge(gate.state, f"{gate.name}: {gate.state}", about), " "])

    def review(gate: ReviewGate | None) -> list[Html]:
        if not gate:
            return []
        word = (
            "passed" if gate.state == "passed" else "failed" if gate.state == "review_rejected" else "missing"
        )
        return [_badge(word, f"review: {gate.state.removeprefix('review_')}", gate.message)]

    gated = [each for each in report.gates or () if each.status.gates or each.status.review]
    rows = [
        (
            _code(e.branch),
            joined([*map(badge, e.status.gates), *review(e.status.review)]),
            e.status.policy_from or "its own",
        )
        for e in gated
    ]
    passing = sum(each.status.satisfied for each in gated)
    summary = f"Satisfied on the last commit of {passing} of {count(len(gated), 'branch')}."
    return [
        tag("p", summary if rows else "There are no gates."),
        *_rows(("Branch", "Gates", "Policy"), rows, "gate status --rev BRANCH", bool(report.gates_omitted)),
    ]


def reviews(page: ReviewPage) -> list[Html]:
    rows = [
        (
            joined(
                [_badge(e.status), " ", *([_badge("behind")] if e.coordination.freshness == "behind" else [])]
            ),
            e.title,
            e.author,
            title(e.authority),
            f"{e.approvals_counted} of {e.approvals_required}"
            + (", signed" if e.signatures_required else ""),
            _code(e.review_id),
        )
        for e in page.items
    ]
    summary = f"{count(len(rows), 'review')}." if rows else "No review is open."
    headings = ("", "Title", "Author", "For", "Approvals", "Id")
    return [tag("p", summary), *_rows(headings, rows, "review list", page.has_more)]
