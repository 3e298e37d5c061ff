"""Printing a response, as JSON or for a person, and its exit status."""

import contextlib
import json
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path

from git_agentscm.core.command import Findings, Notice
from git_agentscm.core.terminal import Terminal
from git_agentscm.git.errors import Error
from git_agentscm.git.text import revealed_json
from git_agentscm.interfaces import responses
from git_agentscm.interfaces.protocol import registry
from git_agentscm.interfaces.protocol.dispatch import Caller, dispatch
from git_agentscm.interfaces.protocol.envelope import Mode, Response, Success
from git_agentscm.interfaces.terminal import announce, progress_display

_STATUS = {"invalid_request": 2, "unsupported_protocol": 2, "internal_error": 3, "interrupted": 130}


def to_command(
    name: str, arguments: Mapping[str, object], mode: Mode, *, as_json: bool = False, exit_code: bool = False
) -> int:
    caller = Caller(command_line=True)
    if as_json:
        response = dispatch(name, mode, arguments, caller)
        return as_envelope(response) or int(exit_code and has_findings(response))
    declared = registry.load(name).command_line
    arguments = {**arguments, **declared.for_a_person}
    with progress_display() as caller.progress:
        caller.can_prompt, caller.announce = sys.stderr.isatty(), announce
        response = dispatch(name, mode, arguments, caller)
        instead = declared.without_series
        if instead and not isinstance(response, Success) and response.error.code == "not_initialized":
            response = dispatch(instead, mode, arguments, caller)
    failed = as_text(response, caller.notices, arguments.get("identity"))
    return failed or int(exit_code and has_findings(response))


def as_page(arguments: Mapping[str, object], file: str) -> int:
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
        raise Error("repository_not_found", problem)
    page = rendering.render(visit, "/", {}, served=False).body
    try:
        with click.open_file(file, "wb") as stream:
            stream.write(page)
    except OSError as error:
        raise Error("io_failed", f"{file} cannot be written: {error.strerror}") from None
    if file != "-":
        Terminal(sys.stdout).line(f"Wrote {file}.")
    return 0


def has_findings(response: Response) -> bool:
    return isinstance(response, Success) and isinstance(response.result, Findings) and response.result.failing


def as_text(response: Response, notices: Sequence[Notice] = (), identity: object = None) -> int:
    with contextlib.suppress(BrokenPipeError):
        if isinstance(response, Success):
            responses.success(Terminal(sys.stdout), response, identity)
        else:
            responses.failure(Terminal(sys.stderr), response.error, notices)
    return status(response)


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
