"""`hook agent NAME`. It runs before every edit, so it loads nothing until it knows that there is work to do.

It always exits with 0 and prints one JSON object: to these agents, any other status or output is a verdict.
"""

import json
import signal
import sys
from collections.abc import Sequence

from git_agentscm.hooks.agents import dialects, usage

_MAX_BYTES = 64 << 20
# Below the timeout that we install, so that the agent gets an answer.
_SECONDS = 8


class _TimeUp(Exception):
    """Not an OSError, as TimeoutError is, which code on the way would take for its own."""


def _give_up(*_: object) -> None:
    raise _TimeUp(f"no answer within {_SECONDS} seconds")


def run(words: Sequence[str]) -> int:
    reply: dict[str, object] = {}
    try:
        signal.signal(signal.SIGALRM, _give_up)
        signal.alarm(_SECONDS)
        if event := dialects.read("".join(words[:1]), json.loads(sys.stdin.buffer.read(_MAX_BYTES))):
            reply = _answer(event)
    except Exception as error:
        sys.stderr.write(f"git agentscm: the hook did nothing: {str(error)[:500]!a}\n")
    finally:
        signal.alarm(0)
    sys.stdout.write(json.dumps(reply) + "\n")
    return 0


def _answer(event: dialects.HookEvent) -> dict[str, object]:
    files: dict[str, list[str]] = {}
    for path in event.paths:
        if top := usage.worktree_of(path):
            files.setdefault(top, []).append(path)
    if not (tops := list(filter(usage.uses_us, files))):
        return {}
    from git_agentscm.interfaces.hooks import agent_events

    if not (said := "\n\n".join(text for top in tops for text in agent_events.take(event, top, files[top]))):
        return {}
    if event.kind == "edit":
        return dialects.refusal(event, said)
    return dialects.continuation(event, said) if event.kind == "stop" else dialects.context(event, said)
