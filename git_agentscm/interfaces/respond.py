"""Printing a response, as JSON or for a person, and its exit status."""

import contextlib
import json
import sys
from collections.abc import Mapping
from pathlib import Path

from git_agentscm.core.command import Findings
from git_agentscm.core.terminal import Terminal
from git_agentscm.git.errors import Error, invalid
from git_agentscm.git.text import revealed_json
from git_agentscm.interfaces.protocol import registry
from git_agentscm.interfaces.protocol.dispatch import Caller, dispatch
from git_agentscm.interfaces.protocol.envelope import Mode, Response, Success, failure
from git_agentscm.interfaces.terminal import announce, progress_display

_STATUS = {"invalid_request": 2, "unsupported_protocol": 2, "internal_error": 3, "interrupted": 130}


def to_command(
    name: str, arguments: Mapping[str, object], *, plan: bool, as_json: bool, exit_code: bool
) -> int:
    mode: Mode = "plan" if plan else "execute"
    if as_json:
        response = dispatch(name, mode, arguments, Caller(command_line=True))
        return as_envelope(response) or int(exit_code and has_findings(response))
    declared = registry.load(name).command_line
    arguments = {**arguments, **declared.for_a_person}
    with progress_display() as progress:
        caller = Caller(
            can_prompt=sys.stderr.isatty(), command_line=True, progress=progress, announce=announce
        )
        response = dispatch(name, mode, arguments, caller)
        instead = declared.without_series
        if instead and not isinstance(response, Success) and response.error.code == "not_initialized":
            response = dispatch(instead, mode, arguments, caller)
    from git_agentscm.interfaces import responses

    with contextlib.suppress(BrokenPipeError):
        if isinstance(response, Success):
            responses.success(Terminal(sys.stdout), response, arguments.get("identity"))
        else:
            responses.failure(Terminal(sys.stderr), response.error, caller.notices)
    return status(response) or int(exit_code and has_findings(response))


def as_page(name: str, arguments: Mapping[str, object], file: str) -> int:
    """The overview, with all of each section."""
    import click

    from git_agentscm.interfaces.page import pages, rendering
    from git_agentscm.interfaces.page.readings import Reader, Visit

    reader = Reader(Path(), lambda problem: problem.message)
    timeout = arguments.get("timeout")
    worktrees = arguments.get("worktrees") is not False
    registry.prepare(pages.COMMANDS)
    visit = Visit(reader, None, worktrees=worktrees, timeout=timeout if isinstance(timeout, int) else 60)
    if problem := visit.standing.problem:
        return refuse(Error("repository_not_found", problem), name, plan=False, as_json=False)
    page = rendering.render(visit, "/", {}, served=False).body
    try:
        with click.open_file(file, "wb") as stream:
            stream.write(page)
    except OSError as error:
        return refuse(
            Error("io_failed", f"{file} cannot be written: {error.strerror}"), name, plan=False, as_json=False
        )
    if file != "-":
        Terminal(sys.stdout).line(f"Wrote {file}.")
    return 0


def has_findings(response: Response) -> bool:
    return isinstance(response, Success) and isinstance(response.result, Findings) and response.result.failing


def refuse(error: Error, name: str | None, *, plan: bool, as_json: bool) -> int:
    """For what fails before, or after, a command runs."""
    response = failure(error, name, "plan" if plan else "execute")
    if as_json:
        return as_envelope(response)
    from git_agentscm.interfaces import responses

    responses.failure(Terminal(sys.stderr), response.error, [])
    return status(response)


def usage_error(message: str, command: str | None) -> int:
    return as_envelope(failure(invalid(None, message), command))


def as_envelope(response: Response) -> int:
    print_json(response.model_dump())
    return status(response)


def print_json(document: object) -> None:
    """A byte of a file name that is not UTF-8 comes out as the escape of its `os.fsdecode` surrogate."""
    with contextlib.suppress(BrokenPipeError):
        text = revealed_json(json.dumps(document, ensure_ascii=False, indent=2)) + "\n"
        sys.stdout.buffer.write(text.encode(errors="backslashreplace"))
        sys.stdout.buffer.flush()


def status(response: Response) -> int:
    return 0 if isinstance(response, Success) else _STATUS.get(response.error.code, 1)
