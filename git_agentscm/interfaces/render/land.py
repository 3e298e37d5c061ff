from typing import TYPE_CHECKING

from git_agentscm.git.error_details import CheckRun
from git_agentscm.git.errors import command_line, count
from git_agentscm.interfaces.render import lists
from git_agentscm.interfaces.terminal import Terminal
from git_agentscm.review.authority import MEMORY, title
from git_agentscm.review.views import ApprovalView

if TYPE_CHECKING:
    from git_agentscm.landing.commands import Moved, Queued

COUNTING = ("current", "rebased")
_REMARKS = {
    "current": "",
    "rebased": ", before a pure rebase",
    "void": "; no longer counts, since the change was edited or moved",
    "own": "; does not count, since it is by an author",
    "not_maintainer": "; does not count, as no listed maintainer signed it",
}


def land(out: Terminal, result: "Queued", planned: str = "Would land") -> lists.Hints:
    done, verb = not out.planning, out.did("Landed", planned)
    total = len(result.landed) + len(result.refused) + len(result.already_landed)
    if result.held_back and not total:
        out.line(
            "Approved, but refused before and not changed since: ", ("bold", ", ".join(result.held_back))
        )
        return [
            (command_line("land", "--approved", *(["--push"] if result.remote else [])), "to try them again")
        ]
    if not total:
        out.line("Nothing is approved and waiting for ", ("bold", place(result)), ".")
        return []
    some = count(total, "branch")
    if len(result.landed) < total:
        some = f"{len(result.landed)} of {some}"
    now = f", which is now at {str(result.new_tip)[:10]}" if result.landed and done else ""
    out.line(f"{verb} {some} on ", ("bold", place(result)), f"{now}.")
    for landed in result.landed:
        how = f"  {result.strategy} {landed.commit[:10]}" if done else f"  by {result.strategy}"
        out.line("  ", ("green", "landed   " if done else "lands    "), ("bold", landed.branch), ("dim", how))
        lists.labelled(out, "approved by", list(map(approval, landed.approvals)))
        checks = [_check(run) for run in landed.checks]
        batch = f"in a batch, with {landed.checked_with}" if landed.checked_with else ""
        lists.text(out, "checks", ", ".join(checks) or batch)
        lists.text(out, "overridden", ", ".join(landed.overridden))
    for name in result.already_landed:
        out.line("  ", ("dim", "already  "), ("bold", name))
    for refused in result.refused:
        out.line("  ", ("red", "refused  "), ("bold", refused.branch), f": {refused.message}")
        if refused.reason in ("conflict", "check_failed"):
            more = f" and {len(refused.after) - 5} more" if refused.after[5:] else ""
            lists.text(out, "after", ", ".join(refused.after[-5:]) + more)
        paths = lists.with_remedies(refused.paths, refused.recorded_resolutions, refused.suggested_paths)
        lists.labelled(out, "in", paths, 10)
        for finding in refused.findings:
            rows = [
                f"{finding.subject} {finding.message}",
                *finding.paths,
                *lists.output_rows(finding.output)[-10:],
            ]
            lists.labelled(out, "check", rows)
        lists.text(out, "next", refused.next_action)
    return aftermath(out, result) if result.landed else []


def _check(run: CheckRun) -> str:
    how = "reused" if run.cached else "ran" if run.record else "yet to run"
    if run.record and run.result != "passed":
        how = "did not pass"
    return f"{run.name} ({how}{', flaky' if run.flaky else ''})"


def place(moved: "Moved") -> str:
    return title(moved.target) + (f" of {moved.remote}" if moved.remote else "")


def approval(given: ApprovalView) -> str:
    who = (
        f"{given.signer} (signed)" if given.signer else f"{given.by} (unsigned, so the name is self-declared)"
    )
    return who + _REMARKS[given.state]


def aftermath(out: Terminal, moved: "Moved") -> lists.Hints:
    finished, released = out.did("Finished", "Would finish"), out.did("Released", "Would release")
    rows = [f"{finished} {key}." for key in moved.finished_work]
    rows += [f"{released} the lease of {e.holder} on {lists.few(e.paths)}." for e in moved.released_leases]
    if moved.rebuilds:
        rows.append(f"Built again {count(moved.rebuilds, 'time')}, because the target moved meanwhile.")
    if rows:
        out.gap()
    lists.some(out, rows, "")
    if moved.remote:
        return []
    share = [(command_line("sync"), "to publish it")] if moved.target == MEMORY else []
    return [*share, (command_line("undo"), "to take the landing back")]
