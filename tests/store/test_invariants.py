"""Two promises, over random sequences of commands: nothing leaks, and nothing is lost.

Every edit, subject, name and title has a word that no other has. The oracle is plain git's list of objects.
"""

import itertools
import os
import random
import re

import pytest
from world import Repo

pytestmark = pytest.mark.slow

SEEDS = range(int(os.environ.get("AGENTSCM_TEST_SEEDS", "2")))
STEPS = 26


def marks(text):
    return set(re.findall(r"mark-\d+", text))


def reachable(repo, *tips):
    """The marks in every object that `tips` reach."""
    objects = repo.git("rev-list", "--objects", "--no-object-names", *tips, "--")
    return marks(repo.git("cat-file", "--batch", stdin=f"{objects}\n".encode())) if objects else set()


class User:
    """Does random things in a fork with a series on main, and a topic with a draft in another worktree."""

    def __init__(self, fork, seed):
        self.fork, self.random, self.numbers, self.log = fork, random.Random(seed), itertools.count(), []
        fork.git("push")
        fork.ok("patch", "rename", "patch-c", "last")  # From here on, `undo` does not take back `init`.
        fork.git("worktree", "add", "-b", "topic", place := fork.path.parent / "topic", "v1")
        self.topic, self.description = Repo(place), []
        # Called before one of our commands, with its words.
        self.before = lambda repo, words: None

    def run(self, repo, *words):
        self.before(repo, words)
        outcome = repo.run(*words)
        self.log.append((words, outcome.status))
        assert outcome.status != 3, (self.log, outcome.err)
        return outcome.status

    def word(self):
        return f"mark-{next(self.numbers)}"

    def edit(self, repo):
        name = self.random.choice("abc")
        repo.change(name, {self.random.choice([3, 4, 9, 15]): self.word()})
        return name

    def commit(self, repo, *options):
        repo.git("commit", "--allow-empty", "-m", f"Change {self.word()}", *options, "--", self.edit(repo))

    def amend(self, repo, base):
        if repo.subjects(f"{base}..HEAD"):
            repo.git("reset", "--keep", "HEAD~", check=False)
        self.commit(repo)

    def patch(self):
        return self.random.choice([*self.fork.names(), "none"])

    def settle(self):
        """Goes through the conflicts of an operation, one way or another."""
        fork = self.fork
        for _ in range(20):
            if not fork.refs("refs/agentscm/journal"):
                return
            way = self.random.choice(["continue", "continue", "continue", "skip", "abort"])
            for name in fork.git("diff", "--name-only", "--diff-filter=U").split():
                fork.git("checkout", self.random.choice(["--ours", "--theirs"]), name)
                fork.git("add", name)
            self.run(fork, "operation", way, *["-y"] * (way == "abort"))
        self.run(fork, "operation", "abort", "-y")

    def upstream_moves(self):
        upstream = self.fork.upstream
        upstream.edit(
            self.random.choice("abc"), {self.random.choice([3, 20]): f"up-{next(self.numbers)}"}, "Up"
        )
        self.run(self.fork, "rebase", "--autostash")

    def refresh(self):
        self.fork.git("add", self.edit(self.fork))
        self.run(self.fork, "patch", "refresh", self.patch())

    def draft(self):
        words = self.random.choice([[], [], ["-t", self.word(), "-m", self.word()]])
        if self.run(self.topic, "draft", "create", "--into", "main", *words):
            self.run(self.topic, "draft", "update", *words)
        if self.random.random() < 0.4:
            self.run(self.topic, "review", "create")

    def work(self):
        self.description = words = ["--intent", self.word(), "--scope", self.word()]
        if self.run(self.topic, "work", "checkpoint", *words):
            self.run(self.topic, "work", "start", "Topic", *words)

    def enable(self):
        for patch in self.fork.ok("patch", "list")["disabled"][:1]:
            self.run(self.fork, "patch", "enable", patch["name"], "--autostash")

    def step(self):
        fork, topic = self.fork, self.topic
        steps = [
            lambda: self.commit(fork),
            lambda: self.commit(fork),
            lambda: self.amend(fork, "upstream/main"),
            lambda: self.edit(fork),
            self.refresh,
            self.upstream_moves,
            lambda: self.run(fork, "patch", "drop", self.patch(), "--autostash"),
            lambda: self.run(fork, "patch", "squash", self.patch(), "--autostash"),
            lambda: self.run(fork, "patch", "move", self.patch(), "--position", "1", "--autostash"),
            lambda: self.run(fork, "patch", "disable", self.patch(), "--autostash"),
            self.enable,
            lambda: self.run(fork, "patch", "rename", self.patch(), f"by-hand-{self.word()}"),
            lambda: self.run(fork, "patch", "reword", self.patch(), "-m", f"Reword {self.word()}"),
            self.work,
            lambda: self.run(fork, "undo", "--autostash"),
            lambda: self.run(fork, "publish", *["--append"] * (self.random.random() < 0.2)),
            lambda: self.run(fork, "sync"),
            lambda: (self.commit(topic), self.draft()),
            lambda: (self.amend(topic, "v1"), self.random.random() < 0.7 and self.draft()),
            lambda: self.run(topic, "draft", "discard"),
            lambda: self.run(fork, "gc", "--days", "0"),
        ]
        self.random.choice(steps)()
        self.settle()
        if fork.git("ls-files", "--unmerged"):  # An autostash did not fit, and is in the stash.
            fork.git("reset", "--hard")


@pytest.mark.parametrize("seed", SEEDS)
def test_nothing_reaches_the_remote_unless_it_was_there_when_it_was_sent(series, seed):
    user, meant = User(series, seed), set()

    def before(repo, words):
        if words[0] == "sync":
            drafts = series.ok("draft", "list")["items"]
            meant.update(*(reachable(series, draft["commit"]) for draft in drafts))
            meant.update(marks(str([(draft["title"], draft["description"]) for draft in drafts])))
            meant.update(marks(str(user.description)))
        if words[0] == "publish":
            listed = series.ok("patch", "list")
            off = [p for p in listed["disabled"] if series.origin.holds(p["id"])]
            meant.update(marks(str([p["name"] for p in listed["patches"] + off if "by-hand" in p["name"]])))

    user.before = before
    for step in [*[user.step] * STEPS, lambda: user.run(series, "sync"), lambda: user.run(series, "publish")]:
        step()
        meant |= reachable(series.origin, "--branches")
        assert marks(series.origin.git("cat-file", "--batch-all-objects", "--batch")) <= meant, user.log
    assert user.log[-1] == (("publish",), 0)
    clone = series.origin.clone("clone")
    assert clone.ok("init")["check"]["ok"] and clone.names() == series.names()


@pytest.mark.parametrize("seed", SEEDS)
def test_nothing_that_was_committed_staged_or_in_the_files_becomes_unreachable(series, seed):
    user, pending = User(series, 1000 + seed), []

    def visible(repo):
        staged = repo.git("grep", "--cached", "-h", "mark-", check=False) or ""
        return marks(staged + "".join(map(repo.read, "abc")))

    def everything():
        """Without reflogs, which expire. The stash is the one that does not."""
        stashes = series.git("stash", "list", "--format=%H").split()
        return reachable(series, "--all", *stashes) | visible(series) | visible(user.topic)

    run = user.run

    def checked(repo, *words):
        pending.append(had := everything())
        status = run(repo, *words)
        assert had <= everything(), user.log
        return status

    user.run = checked
    for _ in range(STEPS):
        user.step()
    assert any(pending)
