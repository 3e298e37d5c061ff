"""`hook run NAME`, as git, pre-commit and lefthook call it. It prints only if there is something to say."""

import os
import sys
from collections.abc import Sequence
from pathlib import Path

from git_agentscm.git.errors import Error
from git_agentscm.git.repository import Repository
from git_agentscm.hooks.git.alert import Alert, unchecked

NAMES = ("pre-commit", "pre-push", "pre-receive")
_DETAILS = 10
_STOPS = {
    "pre-commit": "This stops the commit, unless [hooks] in .agentscm.toml says otherwise",
    "pre-push": "Nothing was pushed",
}


def run(name: str, words: Sequence[str]) -> int:
    alerts: list[Alert] = []
    enforces = name == "pre-receive"
    try:
        with Repository(Path.cwd(), prompts=sys.stderr.isatty()) as repo:
            if name == "pre-commit":
                from git_agentscm.hooks.git import pre_commit

                alerts.extend(pre_commit.alerts(repo))
            elif enforces:
                from git_agentscm.hooks.git import pre_receive

                alerts.extend(pre_receive.alerts(repo, os.fsdecode(sys.stdin.buffer.read())))
            else:
                from git_agentscm.hooks.git import pre_push

                updates = "" if sys.stdin.isatty() else os.fsdecode(sys.stdin.buffer.read())
                alerts.extend(pre_push.alerts(repo, next(iter(words), None), updates))
    except Error as error:
        alerts.append(unchecked(name, error, blocks=enforces))
    except Exception as error:  # A fault of ours must not keep anyone from committing.
        alerts.append(Alert(enforces, f"could not check {name}: {error!r}"))
    if alerts:
        _show(name, alerts)
    return int(any(alert.blocks for alert in alerts))


def _show(name: str, alerts: Sequence[Alert]) -> None:
    from git_agentscm.core.terminal import Terminal

    out = Terminal(sys.stderr)
    for alert in alerts:
        out.line("agentscm: ", ("red", "error: ") if alert.blocks else ("yellow", "warning: "), alert.message)
        out.some(alert.details, "    ", _DETAILS)
    for command in dict.fromkeys(alert.suggest for alert in alerts if alert.suggest):
        out.line(("dim", "next: "), command)
    if name == "pre-receive":
        out.line("Nothing was accepted. `git agentscm land --push` pushes with the evidence and reviews.")
    elif any(alert.blocks for alert in alerts):
        out.line(f"{_STOPS[name]}. `git {name.removeprefix('pre-')} --no-verify` overrules this.")
