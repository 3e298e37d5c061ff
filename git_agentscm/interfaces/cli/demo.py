"""Two stories told with the real commands, on repositories that are made for it and then deleted."""

import contextlib
import os
import shlex
import shutil
import sys
import tempfile
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import click

from git_agentscm.core.terminal import Terminal
from git_agentscm.git import shell
from git_agentscm.git.errors import Error
from git_agentscm.git.process import Git, readable

_INTERRUPTED = 130
_SETTINGS = "port = 80\nworkers = 2\n\n# Limits\ntimeout = 30\nretries = 1\n\n# Logging\nlevel = info\n"
_POLICY = """\
[checks.level]
run = "grep -Ex 'level = (info|debug)' log.conf"

[gates]
checks = ["level"]
"""
# It reads its brief, and gets the first task wrong until it is told of the check.
_AGENT = """\
case $(cat) in
*Document*) echo "The level is set in log.conf." >README ;;
*"the check level"*) echo "level = debug" >log.conf ;;
*) echo "level = verbose" >log.conf ;;
esac"""
_RUN = "work run --agent script -j 2"
_PATIENCE = 86400


@click.command("demo")
@click.option("--keep", is_flag=True, help="Keep the folder, to try commands in it afterwards.")
def command(keep: bool) -> None:
    """Show a fork's story and a backlog's, in a temporary folder.

    In a terminal, each step waits for Enter. The demo uses no network, and neither reads nor changes your
    repositories or git configuration.
    """
    _forget_the_user()
    with contextlib.ExitStack() as stack:
        folder = tempfile.mkdtemp(prefix="agentscm-demo-")
        if not keep:
            stack.callback(shutil.rmtree, folder)
        demo = _Demo(Path(folder).resolve())
        demo.tell_of_a_fork()
        demo.tell_of_a_backlog()
    if keep:
        demo.say(f"The repositories are in {folder}.")
    else:
        demo.say("That was all. `demo --keep` keeps the repositories.")


def _forget_the_user() -> None:
    for name in [name for name in os.environ if name.startswith(("GIT_", "AGENTSCM_"))]:
        del os.environ[name]
    os.environ |= {"GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1"}
    for role in ("AUTHOR", "COMMITTER"):
        os.environ |= {f"GIT_{role}_NAME": "Demo", f"GIT_{role}_EMAIL": "demo@example.com"}


class _Demo:
    def __init__(self, root: Path) -> None:
        self._root = root
        self._out = Terminal(sys.stdout)

    def tell_of_a_fork(self) -> None:
        upstream = self._repository("upstream", {"server.conf": _SETTINGS, "README": "A smal server.\n"})
        upstream.run("tag", "v1.0")
        self._git(".").run("clone", "--bare", "upstream", "fork.git")
        self._git(".").run("clone", "fork.git", "fork")
        fork = self._git("fork")
        fork.run("remote", "add", "upstream", str(upstream.cwd))
        _edit(fork, "README", "smal", "small", "Fix a typo in the README")
        _edit(fork, "server.conf", "port = 80", "port = 8080", "Listen on an unprivileged port")
        _edit(fork, "server.conf", "timeout = 30", "timeout = 120", "Wait longer for slow clients")
        fork.run("push", "origin", "main")
        _edit(upstream, "README", "smal", "small", "docs: spelling")
        _edit(upstream, "server.conf", "timeout = 30", "timeout = 30s", "Give the timeout a unit")
        upstream.run("tag", "v2.0")
        fork.run("fetch", "upstream")

        self.say("Story 1 of 2: a fork has three commits on v1.0, and upstream has released v2.0.")
        self._step("Adopt the commits as patches:", fork, "init")
        self._step("Ask what a rebase would do. Nothing changes:", fork, "rebase -n --onto v2.0")
        self._step("Rebase. As in git, a conflict stops the rebase:", fork, "rebase --onto v2.0", status=1)
        (fork.cwd / "server.conf").write_text(_SETTINGS.replace("80", "8080").replace("30", "120s"))
        fork.run("add", "server.conf")
        self._step("Write `timeout = 120s`, `git add` the file, and go on:", fork, "rebase --continue")
        self._step("Push the rewritten branch, erasing nobody's work:", fork, "publish")

    def tell_of_a_backlog(self) -> None:
        team = self._repository("team", {"log.conf": "level = info\n", ".agentscm.toml": _POLICY})
        team.run("config", "agentscm.agent.script.command", _AGENT)

        self.say("Story 2 of 2: an agent works off a backlog. It is a script here, and needs two tries.")
        self._step("File a task:", team, "work add 'Log more' --branch log")
        self._step("And one that needs it:", team, "work add 'Document the level' --branch docs --after log")
        self._announce("Start the agents, as if in another terminal:", f"{_RUN} &")
        with ThreadPoolExecutor() as pool:
            stop, script = threading.Event(), f'exec "$1" -P -m git_agentscm {_RUN}'
            agents = pool.submit(shell.run, team, script, _PATIENCE, [sys.executable], stop, grace=5)
            try:
                for branch in ("log", "docs"):
                    while not (agents.done() or _is_proposed(team, branch)):
                        time.sleep(0.3)
                    self._step("The agent has proposed a change. Read it:", team, f"review diff {branch}")
                    self._step("Land it, if the merged result passes:", team, f"accept {branch} --as you")
                self.say("With that the backlog is empty, and the other terminal shows:")
                for row in readable(agents.result().output).split("\n"):
                    self._out.line(row)
            finally:
                stop.set()

    def say(self, text: str) -> None:
        self._out.paragraph(("cyan", f"# {text}"))

    def _announce(self, text: str, words: str) -> None:
        self.say(text)
        self._out.line(("bold", f"$ git agentscm {words}"))
        if sys.stdin and sys.stdin.isatty() and sys.stdout.isatty():
            click.echo("[Enter runs the command, Ctrl-C ends the demo] ", nl=False)
            sys.stdin.readline()

    def _step(self, text: str, place: Git, words: str, status: int = 0) -> None:
        """Runs the command in this process, since starting Python anew would take most of the time."""
        self._announce(text, words)
        root = click.get_current_context().find_root().command
        os.chdir(place.cwd)
        with contextlib.redirect_stderr(sys.stdout):
            exited = root.main(shlex.split(words), "git agentscm", standalone_mode=False) or 0
        sys.stdout.flush()
        if exited == _INTERRUPTED:
            raise click.Abort
        if exited != status:
            raise Error("subprocess_failed", f"git agentscm {words} exited with {exited}, not {status}")

    def _repository(self, folder: str, files: dict[str, str]) -> Git:
        self._git(".").run("init", "--initial-branch=main", folder)
        git = self._git(folder)
        for name, text in files.items():
            (git.cwd / name).write_text(text)
        git.run("add", ".")
        git.run("commit", "-m", "Release 1.0")
        return git

    def _git(self, folder: str) -> Git:
        return Git(self._root / folder, os.environ)


def _is_proposed(git: Git, branch: str) -> bool:
    shown = git.attempt("-P", "-m", "git_agentscm", "review", "show", branch, program=sys.executable)
    return shown.returncode == 0


def _edit(git: Git, name: str, old: str, new: str, message: str) -> None:
    file = git.cwd / name
    file.write_text(file.read_text().replace(old, new))
    git.run("commit", "--all", "-m", message)
