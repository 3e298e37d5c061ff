from collections.abc import Sequence

from git_agentscm.git.errors import command_line, count
from git_agentscm.interfaces.render import lists
from git_agentscm.interfaces.terminal import Part, Terminal
from git_agentscm.porcelain.report import Report


def report(out: Terminal, result: Report) -> lists.Hints:
    out.line(("bold", result.repository), f", on {result.branch or 'a detached HEAD'}")
    if result.agents:
        out.gap()
        rows: list[Sequence[Part]] = [[("dim", word) for word in ("agent", "work", "blocker", "next")]]
        for line in result.agents:
            work = (line.title or "") + (f" ({line.branch})" if line.branch else "")
            rows.append(
                [
                    ("bold", line.name),
                    work,
                    ("red", line.blocker) if line.blocker else "-",
                    line.next_action or "",
                ]
            )
        lists.table(out, rows)
        out.gap()
    said = {name: f"could not be read: {why}" for name, why in result.unavailable.items()}
    if scan := result.collisions:
        conflicts = count(sum(pair.level == "conflict" for pair in scan.collisions), "pair")
        said["collisions"] = f"{len(scan.items)} in flight, {conflicts} in conflict" + (
            ", cut short" if scan.truncated else ""
        )
    if result.leases:
        said["leases"] = f"{len(result.leases.leases)} held"
    if result.work:
        said["work"] = f"{len(result.work.items)}{'' if result.work.complete else ' or more'} open"
    if series := result.series:
        stuck = sum(each.fate == "conflict" for each in series.forecast.patches) if series.forecast else None
        outlook = f", of which {stuck} would conflict with upstream" if stuck is not None else ""
        said["series"] = count(series.status.patch_count, "patch") + outlook
    if gated := [each.status.satisfied for each in result.gates or () if each.status.gates]:
        said["gates"] = f"satisfied on {sum(gated)} of {count(len(gated), 'branch')}"
    if result.gates_omitted:
        said["policy"] = f"cannot be used on {count(result.gates_omitted, 'branch')}"
    if result.flaky:
        said["flaky"] = ", ".join(f"{each.name} ({count(each.times, 'time')})" for each in result.flaky)
    if result.reviews:
        said["reviews"] = f"{len(result.reviews.items)}{' or more' if result.reviews.has_more else ''} open"
    for name, text in said.items():
        lists.text(out, name, text)
    return [
        (command_line("report", "--html", "status.html"), "for all of it, as a page"),
        (command_line("serve", "--collisions-repo", "."), "to serve that page"),
    ]
