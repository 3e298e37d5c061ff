"""The short text beside a refusal, or a result."""

from git_agentscm.core.declarations import Tool
from git_agentscm.core.narration import Data
from git_agentscm.interfaces.protocol.envelope import Problem

_ADVICE = {
    "lease_held": "Someone else holds one of these paths, and no lease was taken.",
    "lease_unknown": "The leases could not be read. Do not assume that the paths are free.",
    "check_failed": "A check did not pass.",
    "invalid_request": "An argument cannot be used.",
    "not_initialized": "This branch carries no patch series; commit as usual.",
    "not_lead": "Someone else leads this work.",
    "version_conflict": "It has changed; read it again.",
    "precondition_failed": "The state is not as expected; read it again.",
    "reconciliation_required": "The draft is behind; the details have its candidate.",
    "operation_conflict": "It has stopped at a conflict, which is now in the files.",
    "publication_uncertain": "The request may exist. Call agentscm_pr_recover, and open no other.",
    "repository_not_found": "The server was not started in a git repository.",
}


def of_problem(problem: Problem) -> str:
    return f"Failed: {problem.code}. {_ADVICE.get(problem.code, '')} See `error` for the cause.".replace(
        "  ", " "
    )


def of_result(tool: Tool, data: Data) -> str:
    codes = ", ".join(dict.fromkeys(notice["code"] for notice in data["notices"]))
    return tool.narration(data) + (f" Notices: {codes}." if codes else "")
