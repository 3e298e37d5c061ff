"""Starting a coding agent on one brief, with no terminal, and waiting for its end."""

import shlex
import shutil
import tempfile
import threading
from pathlib import Path
from typing import NamedTuple

from git_agentscm.git import shell
from git_agentscm.git.errors import git_command, invalid, unmet
from git_agentscm.git.process import Git, readable
from git_agentscm.git.repository import Repository

# Each may edit the files of its folder. What else it may do is for the user's own settings to say, and not
# for that folder's, which can be upstream's: with --print, Claude Code runs their hooks and servers unasked.
_KNOWN = {
    "claude": "exec claude --print --permission-mode acceptEdits --setting-sources user --strict-mcp-config",
    "codex": "exec codex exec --sandbox workspace-write -",
}
_LOCAL_SETTINGS = ".claude/settings.local.json"
_LAST_WORDS = 4000
# A client runs its tools in process groups of their own, and needs a moment to end them.
_GRACE = 5


class AgentClient(NamedTuple):
    name: str
    command: str
    timeout: int


class Turn(NamedTuple):
    """`last_words` is the end of its standard output. `failure` is None if it exited with 0."""

    last_words: str
    failure: str | None


def find(repo: Repository, name: str) -> AgentClient:
    """Only git's configuration names a command, so that none can arrive with a commit."""
    setting = f"agentscm.agent.{name}.command"
    if not (command := repo.settings.get(setting)):
        configure = git_command("config", setting, "COMMAND")
        if name not in _KNOWN:
            raise invalid("agent", f"{name} is neither claude nor codex, and {setting} is not set", configure)
        if not shutil.which(name, path=repo.env.get("PATH")):
            raise unmet(f"{name} is not installed, or not on PATH", configure)
        command = _KNOWN[name]
        # It has what the user has allowed and denied here, unless it came with a commit.
        own = repo.cwd / _LOCAL_SETTINGS
        if name == "claude" and repo.run("ls-files", "--others", "--", _LOCAL_SETTINGS):
            command += f" --settings {shlex.quote(str(own))}"
    return AgentClient(name, command, shell.time_limit(repo, f"agentscm.agent.{name}.timeout", 1800))


def new_log(repo: Repository) -> Path:
    folder = repo.common_dir / "agentscm/agents"
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.NamedTemporaryFile(dir=folder, prefix="", suffix=".log", delete=False) as file:
        return Path(file.name)


def run(client: AgentClient, place: Git, brief: str, log: Path, stop: threading.Event) -> Turn:
    """The brief and all output are added to `log`. Threads may call it."""
    with tempfile.NamedTemporaryFile() as given, log.open("ab", buffering=0) as kept:
        Path(given.name).write_bytes(content := brief.encode(errors="replace"))
        kept.write(content + b"\n")
        script = f"exec <{shlex.quote(given.name)} 2>>{shlex.quote(str(log))}\n{client.command}"
        ended = shell.run(place, script, client.timeout, stop=stop, grace=_GRACE)
        kept.write(ended.output + b"\n")
    last_words = readable(ended.output[-_LAST_WORDS:])
    return Turn(last_words, None if ended.well else ended.in_words(client.timeout))
