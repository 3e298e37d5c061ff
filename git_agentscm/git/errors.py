"""The one exception that crosses layers: a stable code, a cause, typed details and the next command."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Literal

from git_agentscm.git.text import shell_word, without_credentials

if TYPE_CHECKING:
    from git_agentscm.git.error_details import Details

ErrorCode = Literal[
    "invalid_request",
    "unsupported_protocol",
    "repository_not_found",
    "manifest_invalid",
    "dirty_worktree",
    "active_patch_required",
    "active_patch_exists",
    "patch_not_found",
    "staged_scope_violation",
    "capture_conflict",
    "operation_in_progress",
    "operation_conflict",
    "check_failed",
    "remote_advanced",
    "publication_rejected",
    "subprocess_failed",
    "internal_error",
    "branch_checked_out",
    "candidate_invalid",
    "draft_already_current",
    "extra_missing",
    "forbidden",
    "forge_unavailable",
    "forge_unknown",
    "guesses_unreviewed",
    "patches_waiting",
    "interrupted",
    "io_failed",
    "lease_held",
    "lease_lost",
    "lease_unknown",
    "no_operation",
    "not_adopted",
    "not_independent",
    "not_lead",
    "nothing_ready",
    "rate_limited",
    "reconciliation_required",
    "request_id_reused",
    "run_full",
    "stale_head",
    "unknown_gate",
    "not_found",
    "not_initialized",
    "policy_invalid",
    "precondition_failed",
    "publication_uncertain",
    "unsupported_format",
    "unsupported_repository",
    "version_conflict",
]

_OWN = ("draft", "inbox", "lease", "memory", "propose", "review.create", "review.resubmit", "work")


class Error(Exception):
    """A failure that the user can act on. Any other exception is reported as `internal_error`.

    No URL in it has its credentials.
    """

    def __init__(
        self,
        code: ErrorCode,
        message: str,
        *,
        details: "Details | None" = None,
        causes: Sequence[str] = (),
        suggest: str | None = None,
        retryable: bool = False,
    ) -> None:
        super().__init__(message)
        self.code: ErrorCode = code
        self.message = without_credentials(message)
        self.details = details
        self.causes = list(map(without_credentials, causes))
        self.suggest = suggest
        self.retryable = retryable

    def raise_unless(self, *expected: ErrorCode) -> None:
        """For a handler that can deal with only these."""
        if self.code not in expected:
            raise self


class LostRace(Error):
    """Someone else moved a ref first, or holds its lock. Nothing was written, so it can be decided again."""

    locked = False


def moved_meanwhile(message: str, causes: Sequence[str] = ()) -> LostRace:
    return LostRace("precondition_failed", message, causes=causes, retryable=True)


def invalid(name: str | None, issue: str, suggest: str | None = None) -> Error:
    """The request's field `name` cannot be used."""
    from git_agentscm.git.error_details import RequestDetails

    return Error(
        "invalid_request", issue, details=RequestDetails(name, without_credentials(issue)), suggest=suggest
    )


def unmet(
    message: str, suggest: str | None = None, *, causes: Sequence[str] = (), details: "Details | None" = None
) -> Error:
    """The request is sound, but things are not as it needs them."""
    return Error("precondition_failed", message, suggest=suggest, causes=causes, details=details)


def not_found(message: str, suggest: str | None = None, *, causes: Sequence[str] = ()) -> Error:
    return Error("not_found", message, suggest=suggest, causes=causes)


def git_command(*words: str) -> str:
    """A command to suggest. Whatever its words are, it can be pasted into a shell."""
    return " ".join(map(shell_word, ["git", *words]))


def command_line(*words: str) -> str:
    """One of our own commands, to suggest. A `--` before names is left out unless one reads as an option."""
    if "--" in words and not any(name.startswith("-") for name in words[words.index("--") + 1 :]):
        words = tuple(word for word in words if word != "--")
    return git_command("agentscm", *words)


def as_before(command: str, after: str, identity: object) -> str:
    """A suggestion that goes on with the caller's own things keeps the `--as` that `after` was given."""
    own = tuple(command_line(*name.split(".")) for name in _OWN)
    goes_on = after.startswith(_OWN) and command.startswith(own)
    if not goes_on or not isinstance(identity, str) or " --as " in command:
        return command
    option = f" --as {shell_word(identity)}"
    return command.replace("agentscm", f"agentscm{option}", 1) if " -- " in command else command + option


def count(number: int, noun: str) -> str:
    plural = "es" if noun.endswith("ch") else "s"
    return f"{number} {noun}{'' if number == 1 else plural}"


def line_ranges(ranges: Sequence[Sequence[int]]) -> str:
    spans = [str(first) if first == last else f"{first}-{last}" for first, last in ranges]
    return f"{'line' if spans == [str(ranges[0][0])] else 'lines'} {', '.join(spans)}"


def missing_extra(name: str) -> Error:
    return Error(
        "extra_missing",
        f"this needs the extra `{name}`, which is not installed",
        causes=[f"in a clone of git agentscm's repository, with the same Python: pip install '.[{name}]'"],
        suggest=f"pip install 'git-agentscm[{name}]'",
    )
