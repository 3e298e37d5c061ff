"""Starting a coding agent on one brief, with no terminal, and waiting for its end."""

import os
import shlex
import shutil
import signal
import tempfile
import textwrap
import threading
from collections.abc import Sequence
from pathlib import Path
from typing import BinaryIO, NamedTuple

from git_agentscm.git import shell
from git_agentscm.git.errors import git_command, invalid, unmet
from git_agentscm.git.process import Git, readable
from git_agentscm.git.repository import Repository

# Each may edit the files of its folder. What else it may do is for its settings to say.
_KNOWN = {
    "claude": "exec claude --print --permission-mode acceptEdits",
    "codex": "exec codex exec --sandbox workspace-write -",
}
# With --print, Claude Code runs a folder's hooks and servers unasked.
_USER_SETTINGS_ONLY = " --setting-sources user --strict-mcp-config"
_LOCAL_SETTINGS = ".claude/settings.local.json"
_LAST_WORDS = 4000
# A client runs its tools in process groups of their own, and needs a moment to end them.
_GRACE = 5


class AgentClient(NamedTuple):
    name: str
    command: str
    timeout: int


class Turn(NamedTuple):
    """`last_words` is the end of its standard output. `failure` is None if it exited with 0.

    `status` is as a shell would give it.
    """

    last_words: str
    failure: str | None
    status: int


def find(repo: Repository, name: str, *, own_code: bool = False) -> AgentClient:
    """Only git's configuration names a command, so that none can arrive with a commit.

    The settings of the folder that it works in apply only to our `own_code`, and not to upstream's.
    """
    setting = f"agentscm.agent.{name}.command"
    if not (command := repo.settings.get(setting)):
        configure = git_command("config", setting, "COMMAND")
        if name not in _KNOWN:
            raise invalid("agent", f"{name} is neither claude nor codex, and {setting} is not set", configure)
        if not shutil.which(name, path=repo.env.get("PATH")):
            raise unmet(f"{name} is not installed, or not on PATH", configure)
        command = _KNOWN[name]
        if name == "claude" and not own_code:
            command += _USER_SETTINGS_ONLY
            # It has what the user has allowed and denied here, unless it came with a commit.
            if repo.run("ls-files", "--others", "--", _LOCAL_SETTINGS):
                command += f" --settings {shlex.quote(str(repo.cwd / _LOCAL_SETTINGS))}"
    return AgentClient(name, command, shell.time_limit(repo, f"agentscm.agent.{name}.timeout", 1800))


def section(title: str, rows: Sequence[str]) -> str:
    """Of a brief. What it quotes is indented."""
    return f"\n\n{title}\n\n" + textwrap.indent("\n".join(rows), "    ") if rows else ""


def log_of(repo: Repository, key: str) -> Path:
    return repo.common_dir / f"agentscm/agents/{key}.log"


def open_log(repo: Repository, key: str) -> BinaryIO:
    (file := log_of(repo, key)).parent.mkdir(parents=True, exist_ok=True)
    return open(file, "ab", buffering=0, opener=lambda name, flags: os.open(name, flags, 0o600))


def run(client: AgentClient, place: Git, brief: str, log: BinaryIO, stop: threading.Event) -> Turn:
    """The brief and all output are added to `log`, which the agent keeps locked. Threads may call it."""
    with tempfile.NamedTemporaryFile() as given:
        Path(given.name).write_bytes(content := brief.encode(errors="replace"))
        log.write(b"\n" + content + b"\n\n")
        script = f"exec <{shlex.quote(given.name)} 2>>{shlex.quote(str(log.name))}\n{client.command}"
        ended = shell.run(place, script, client.timeout, stop=stop, grace=_GRACE, log=log)
    last_words = readable(ended.output[-_LAST_WORDS:])
    status = (ended.code or 0) if ended.how == "exited" else 128 + (ended.code or signal.SIGTERM)
    return Turn(last_words, None if ended.well else ended.in_words(client.timeout), status)
