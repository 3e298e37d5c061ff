"""Responses for a person: the answer first, then what to do next."""

from collections.abc import Sequence

from git_agentscm.core import lists
from git_agentscm.core.command import Effects, Notice
from git_agentscm.core.terminal import Hints, Terminal
from git_agentscm.git.error_details import (
    CandidateDetails,
    CheckDetails,
    LeaseDetails,
    OperationDetails,
    PathDetails,
    RemoteDetails,
)
from git_agentscm.git.errors import as_before
from git_agentscm.interfaces.protocol import registry
from git_agentscm.interfaces.protocol.envelope import Problem, Success

# A result's own display already has these.
_SHOWN_IN_RESULT = ("upstream_patch_dropped", "patch_dropped", "history_flattened")
_WITH_OUTPUT = ("hook_output", "records_not_sent")


def success(out: Terminal, response: Success, identity: object = None) -> None:
    command = registry.load(response.command)
    out.planning = response.mode == "plan"
    assert command.show
    if not out.planning:
        hints = command.show(out, response.result)
    elif command.show_plan:
        hints = command.show_plan(out, response.result)
    else:
        assert isinstance(response.result, Effects)
        command.show(out, response.result)
        lists.effects(out, response.result)
        hints = []  # The result's are about what has not happened.
    rebased = response.command.startswith(("rebase", "operation"))
    _notices(
        out, [notice for notice in response.notices if notice.code not in _SHOWN_IN_RESULT or not rebased]
    )
    _hints(out, [(as_before(hint, response.command, identity), why) for hint, why in hints or []])


def failure(out: Terminal, problem: Problem, notices: Sequence[Notice]) -> None:
    _notices(out, notices)
    details = problem.details
    stopped = problem.code == "operation_conflict" and isinstance(details, OperationDetails)
    out.line(("yellow", "stopped: ") if stopped else ("red", "error: "), problem.message)
    if isinstance(details, PathDetails):
        out.some(details.paths, "    ")
    elif isinstance(details, RemoteDetails):
        out.some([f"{c.commit[:10]} {c.subject} ({c.author})" for c in details.commits], "    ")
    elif isinstance(details, CheckDetails):
        lists.check_runs(out, [run for run in details.checks if run.record][-20:])
        if details.checks:
            out.gap()
        lists.findings(out, details.findings)
    elif isinstance(details, CandidateDetails):
        lists.draft_conflicts(out, details.conflicts)
    elif isinstance(details, LeaseDetails):
        for held in details.leases:
            lists.lease(out, held.holder, held.paths, held.reason, held.expires_at)
    elif stopped and isinstance(details, OperationDetails):
        changed = {commit.commit: commit.subject for commit in details.conflicting_commits}
        similar = {commit.commit: commit.subject for commit in details.similar_commits}
        paths = lists.with_remedies(
            details.paths, details.recorded_resolutions, details.suggested_paths, details.standing_answers
        )
        lists.conflict(out, paths, changed, similar)
        out.labelled("may go", details.signs)
        lists.findings(out, details.findings)
    for cause in problem.causes:
        out.line("  ", cause)
    if stopped and isinstance(details, OperationDetails):
        _hints(out, lists.at_a_conflict(details.kind, details.skip_drops))
    elif problem.suggested_command:
        out.line(("dim", "next: "), problem.suggested_command)


def _notices(out: Terminal, notices: Sequence[Notice]) -> None:
    if notices:
        out.gap()
    for notice in notices:
        first, *rest = notice.message.split("\n") if notice.code in _WITH_OUTPUT else [notice.message]
        out.line(("yellow", "note: "), first)
        out.some(rest, "    ", 40)


def _hints(out: Terminal, items: Hints) -> None:
    if items:
        out.gap()
    columns = max((len(command) for command, _ in items), default=0)
    for command, purpose in items:
        space = " " * (columns - len(command) + 2)
        out.line("  ", ("bold", command), space, ("dim", purpose) if purpose else "")
