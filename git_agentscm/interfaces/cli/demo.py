"""A guided run of the real commands, on repositories that are made for it and then deleted."""

import contextlib
import os
import shlex
import sys
import tempfile
from pathlib import Path

import click

from git_agentscm.core.terminal import Terminal
from git_agentscm.git.errors import Error
from git_agentscm.git.process import Completed, Git, readable

_INTERRUPTED = 130
_SETTINGS = "port = 80\nworkers = 2\n\n# Limits\ntimeout = 30\nretries = 1\n\n# Logging\nlevel = info\n"
_POLICY = """\
[checks.level]
run = "grep -Ex 'level = (info|debug)' server.conf"
inputs = ["server.conf"]

[gates]
checks = ["level"]
"""


@click.command("demo")
@click.option("--keep", is_flag=True, help="Keep the folder, to try commands in it afterwards.")
def command(keep: bool) -> int:
    """Build a small upstream and fork in a temporary folder, and run the commands on them.

    It uses no network, and neither reads nor changes your repositories or git configuration.
    """
    _forget_the_user()
    with contextlib.ExitStack() as stack:
        prefix = "agentscm-demo-"
        folder = (
            tempfile.mkdtemp(prefix=prefix)
            if keep
            else stack.enter_context(tempfile.TemporaryDirectory(prefix=prefix))
        )
        demo = _Demo(Path(folder).resolve())
        try:
            demo.build()
            demo.perform()
            demo.cooperate()
            demo.prove()
            demo.land()
            demo.remember()
        except Error as error:
            for row in (f"error: {error.message}", *error.causes):
                Terminal(sys.stderr).line(row)
            return 1
        demo.say(
            f"The repositories are in {folder}."
            if keep
            else "That was all. `demo --keep` keeps the repositories."
        )
    return 0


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

    def build(self) -> None:
        top, upstream, fork = self._git("."), self._git("upstream"), self._git("fork")
        top.run("init", "--initial-branch=main", "upstream")
        (upstream.cwd / "server.conf").write_text(_SETTINGS)
        (upstream.cwd / "README").write_text("A smal server.\n")
        upstream.run("add", ".")
        upstream.run("commit", "-m", "Release 1.0")
        upstream.run("tag", "v1.0")
        top.run("clone", "--bare", "upstream", "fork.git")
        top.run("clone", "fork.git", "fork")
        fork.run("remote", "add", "upstream", str(upstream.cwd))
        _edit(fork, "README", "smal", "small", "Fix a typo in the README")
        _edit(fork, "server.conf", "port = 80", "port = 8080", "Listen on an unprivileged port")
        _edit(fork, "server.conf", "timeout = 30", "timeout = 120", "Wait longer for slow clients")
        _edit(fork, "server.conf", "retries = 1", "retries = 5", "Retry more often")
        fork.run("push", "origin", "main")
        _edit(upstream, "README", "smal", "small", "docs: spelling")
        _edit(upstream, "server.conf", "timeout = 30", "timeout = 30s", "Give the timeout a unit")
        upstream.run("tag", "v2.0")
        fork.run("fetch", "upstream")

    def perform(self) -> None:
        self.say("A fork carries four commits on v1.0, and upstream has released v2.0. Adopt the commits:")
        self._run("fork", "init")
        self.say("Ask what a rebase would do, without touching anything:")
        self._run("fork", "rebase -n --onto v2.0")
        self.say("Do it. It stops at the conflict, as git would:")
        self._run("fork", "rebase --onto v2.0", status=1)
        self.say("Resolve the file to `timeout = 120s`, `git add` it, and go on:")
        resolved = _SETTINGS.replace("port = 80", "port = 8080").replace("timeout = 30", "timeout = 120s")
        (self._root / "fork" / "server.conf").write_text(resolved)
        self._git("fork").run("add", "server.conf")
        self._run("fork", "rebase --continue", status=1)
        self.say("The forecast said that this one builds on the same lines. Resolve it too:")
        (self._root / "fork" / "server.conf").write_text(resolved.replace("retries = 1", "retries = 5"))
        self._git("fork").run("add", "server.conf")
        self._run("fork", "rebase --continue")
        self.say("Review what became of each patch, and publish:")
        self._run("fork", "range-diff")
        self._run("fork", "publish")
        self.say("A colleague clones the fork, and gets the same series:")
        self._git(".").run("clone", "fork.git", "colleague")
        self._run("colleague", "init")
        self._run("colleague", "patch list")

    def cooperate(self) -> None:
        self.say(
            "Now two agents work on the fork at once. One has committed, and the other is still editing:"
        )
        fork = self._git("fork")
        for name in ("agent-a", "agent-b"):
            fork.run("worktree", "add", "-b", name, f"../{name}")
        _edit(self._git("agent-a"), "server.conf", "level = info", "level = debug", "Log more")
        file = self._root / "agent-b" / "server.conf"
        file.write_text(file.read_text().replace("level = info", "level = warning"))
        self._run("agent-b", "collisions --worktrees --mine --diff")
        self.say("A lease says beforehand who is at work on a file, and only one can have it:")
        self._run("agent-a", "lease acquire server.conf --as agent-a -m 'reworking the logging'")
        self._run("agent-b", "lease acquire server.conf --as agent-b", status=1)
        self.say("With the hooks installed, a commit is warned of both:")
        self._run("agent-b", "hook install")
        self._out.line(("bold", "$ git commit -am 'Log less'"))
        self._show(self._git("agent-b").attempt("commit", "-qam", "Log less"))

    def prove(self) -> None:
        self.say("The fork declares a check and makes it a gate, so an unchecked branch is not published:")
        fork = self._git("fork")
        (fork.cwd / ".agentscm.toml").write_text(_POLICY)
        fork.run("add", ".agentscm.toml")
        fork.run("commit", "-m", "Check the log level")
        self._run("fork", "publish", status=1)
        self._run("fork", "verify")
        self._run("fork", "publish")
        self.say("An agent starts work, changes the level, and finds that the check fails:")
        fork.run("worktree", "add", "-b", "agent-c", "../agent-c")
        self._run("agent-c", "work start 'Tune the logging' --as agent-c")
        file = self._root / "agent-c" / "server.conf"
        file.write_text(file.read_text().replace("level = info", "level = verbose"))
        self._run("agent-c", "verify --as agent-c", status=1)
        self._run(
            "agent-c", "work checkpoint --as agent-c --decision 'verbose is no level' --next 'Try debug'"
        )
        self.say("Another picks the work up. What it checks before the commit still counts afterwards:")
        self._run("agent-c", "work handover --as agent-d --take -m 'agent-c has ended'")
        file.write_text(file.read_text().replace("level = verbose", "level = debug"))
        self._run("agent-c", "verify --as agent-d")
        self._git("agent-c").run("commit", "-qam", "Log more")
        self._run("agent-c", "gate status --rev HEAD")
        self._run("agent-c", "work show")
        self.say("Each check began with a private snapshot, so the first attempt is not lost:")
        self._run("agent-c", "timeline diff 1 --patch")

    def land(self) -> None:
        self.say("The agent proposes its branch. A reviewer approves exactly what they were shown:")
        self._run("agent-c", "draft create --as agent-d")
        self._run("agent-c", "review create --as agent-d")
        self._run("fork", "review diff agent-c --as maintainer")
        self._run("fork", "review approve agent-c --as maintainer")
        self.say("A queue checks each merged result. One branch is set aside, and the landing can be undone:")
        self._run("fork", "land agent-b agent-c")

    def remember(self) -> None:
        self.say("What the agent learnt becomes shared guidance, through the same review:")
        self._run("agent-c", "memory store logging.md --content 'The level is info or debug.' --as agent-d")
        self._run("agent-c", "review create --as agent-d")
        self._run("fork", "review diff --as maintainer")
        self._run("fork", "review merge --push --as maintainer")
        self._run("colleague", "sync --records-only")
        self._run("colleague", "memory search levels")

    def say(self, text: str) -> None:
        self._out.gap()
        self._out.line(("cyan", f"# {text}"))

    def _run(self, folder: str, words: str, status: int = 0) -> None:
        """In this process, since starting Python anew would take most of the time."""
        self._out.line(("bold", f"$ git agentscm {words}"))
        root = click.get_current_context().find_root().command
        os.chdir(self._root / folder)
        with contextlib.redirect_stderr(sys.stdout):
            exited = root.main(shlex.split(words), "git agentscm", standalone_mode=False) or 0
        sys.stdout.flush()
        if exited == _INTERRUPTED:
            raise click.Abort
        if exited != status:
            raise Error("subprocess_failed", f"git agentscm {words} exited with {exited}, not {status}")

    def _show(self, done: Completed) -> None:
        for row in readable(done.stdout + done.stderr).split("\n"):
            self._out.line(row)
        sys.stdout.flush()

    def _git(self, folder: str) -> Git:
        return Git(self._root / folder, os.environ)


def _edit(git: Git, name: str, old: str, new: str, message: str) -> None:
    file = git.cwd / name
    file.write_text(file.read_text().replace(old, new))
    git.run("commit", "--all", "-m", message)
