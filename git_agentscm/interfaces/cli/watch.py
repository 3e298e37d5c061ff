"""`--watch`: running a command again and again, and printing only what is new."""

import json
import sys
import time
from collections.abc import Mapping

import click

from git_agentscm.core.command import Findings
from git_agentscm.core.terminal import Terminal
from git_agentscm.interfaces import respond, responses
from git_agentscm.interfaces.protocol import registry
from git_agentscm.interfaces.protocol.dispatch import Caller, dispatch
from git_agentscm.interfaces.protocol.envelope import Response, Success
from git_agentscm.interfaces.terminal import announce, progress_display
from git_agentscm.store import retry


def follow(name: str, arguments: Mapping[str, object], *, as_json: bool, exit_code: bool) -> int:
    """Ends at Ctrl-C, at an error in the first run, or under `exit_code` at the first finding."""
    last: Response | None = None
    told: object = None
    writes, watched, pause = registry.load(name).planned is not None, set[str](), retry.PAUSE
    while True:
        started, caller = time.monotonic(), Caller(watched=watched)
        with progress_display() as progress:
            if writes and not as_json:
                caller.progress, caller.announce = progress, announce
            response = dispatch(name, "execute", arguments, caller)
        if not isinstance(response, Success) and response.error.code == "interrupted":
            raise click.Abort
        idle = None if as_json else _idle_state(response)
        if response != last and (idle is None or idle != told):
            _print(response, as_json=as_json, clear=not writes)
        # After an error, it is news that the watch works again.
        told = (idle or told) if isinstance(response, Success) else None
        if last is None and not isinstance(response, Success):
            return respond.status(response)
        if exit_code and respond.has_findings(response):
            return 1
        if writes:  # Each run may ask a remote.
            pause = retry.next_pause(pause, idle=response == last)
        else:  # A slow scan leaves the machine to those who are at work on it.
            pause = max(retry.PAUSE, 2 * (time.monotonic() - started))
        last = response
        time.sleep(pause)


def _idle_state(response: Response) -> object:
    if isinstance(response, Success) and isinstance(response.result, Findings) and response.result.idle_state:
        return response.result.idle_state, response.notices
    return None


def _print(response: Response, *, as_json: bool, clear: bool) -> None:
    if as_json:
        sys.stdout.write(json.dumps(response.model_dump()) + "\n")
    else:
        if clear:
            click.clear()
        out = Terminal(sys.stdout)
        out.line(("dim", f"-- {time.strftime('%H:%M:%S')}, watching until Ctrl-C"))
        if isinstance(response, Success):
            responses.success(out, response)
        else:
            responses.failure(out, response.error, [])
    sys.stdout.flush()
