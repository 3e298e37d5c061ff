"""Real repositories for tests, and our command run against them."""

import contextlib
import itertools
import json
import os
import subprocess
from pathlib import Path

from running import Forked, Outcome, check_response, in_process

from git_agentscm.interfaces.protocol.dispatch import Caller, dispatch

ROOT = Path(__file__).parents[2]
_CLOCK = itertools.count(1_700_000_000, 60)


def git_version():
    said = subprocess.run(["git", "version"], capture_output=True, text=True, check=True).stdout
    return tuple(map(int, said.split()[2].split(".")[:2]))


def numbered(changes=None):
    """Twenty lines, with some replaced."""
    return "".join(f"{(changes or {}).get(n, f'line {n}')}\n" for n in range(1, 21))


class Repo:
    def __init__(self, path):
        self.path = path

    def git(self, *args, check=True, stdin=None, env=None):
        date = f"{next(_CLOCK)} +0100"
        env = {**os.environ, "GIT_AUTHOR_DATE": date, **(env or {})}
        done = subprocess.run(
            ["git", *map(str, args)], cwd=self.path, env=env, input=stdin, capture_output=True
        )
        assert not check or done.returncode == 0, done.stdout + done.stderr
        return os.fsdecode(done.stdout).rstrip("\n") if done.returncode == 0 else None

    def rev(self, revision):
        return self.git("rev-parse", "--verify", revision)

    def tree(self, revision="HEAD"):
        return self.rev(f"{revision}^{{tree}}")

    def subjects(self, span):
        return self.git("log", "--reverse", "--format=%s", span).splitlines()

    def read(self, name):
        return (self.path / name).read_text()

    def write(self, name, content):
        file = self.path / name
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(content if isinstance(content, bytes) else content.encode())

    def commit(self, message, files=None, *options):
        for name, content in (files or {}).items():
            (self.path / name).unlink() if content is None else self.write(name, content)
        self.git("add", "--all")
        self.git("commit", "--allow-empty", "-m", message, *options)
        return self.rev("HEAD")

    def edit(self, name, changes, message, *options):
        self.change(name, changes)
        return self.commit(message, None, *options)

    def change(self, name, changes):
        """Edit some lines in the working tree alone."""
        rows = self.read(name).splitlines()
        self.write(name, "".join(f"{changes.get(number, row)}\n" for number, row in enumerate(rows, 1)))

    def stage(self, name, changes):
        self.change(name, changes)
        self.git("add", name)

    def touched(self, span="v1..HEAD"):
        """The paths of each commit, oldest first."""
        commits = self.git("rev-list", "--reverse", span).split()
        return [
            self.git("show", "--name-only", "--no-renames", "--format=", each).split() for each in commits
        ]

    def resolve(self, name, changes):
        self.write(name, numbered(changes))
        self.git("add", name)

    def hook(self, name, script):
        file = self.path / self.git("rev-parse", "--git-path", f"hooks/{name}")
        file.parent.mkdir(exist_ok=True)
        file.write_text(f"#!/bin/sh\n{script}\n")
        file.chmod(0o755)
        return file

    def refs(self, *patterns):
        return dict(
            map(
                str.split,
                self.git("for-each-ref", "--format=%(refname) %(objectname)", *patterns).splitlines(),
            )
        )

    def everything(self):
        """Each file's content, in the working tree and in .git alike."""
        return {file: file.read_bytes() for file in self.path.rglob("*") if file.is_file()}

    def holds(self, text):
        """Whether any object has it, reachable or not."""
        return text in self.git("cat-file", "--batch-all-objects", "--batch")

    def forget_the_unreachable(self):
        self.git("update-ref", "-d", "ORIG_HEAD")
        self.git("reflog", "expire", "--expire=now", "--all")
        self.git("gc", "--prune=now")
        self.git("fsck", "--strict")

    def clone(self, name, *options):
        self.git("clone", *options, self.path.as_uri(), self.path.parent / name)
        return Repo(self.path.parent / name)

    def run(self, *words, stdin=b""):
        with contextlib.chdir(self.path):
            return in_process(*words, stdin=stdin)

    def envelope(self, *words):
        """Every response that a test sees is checked against the published schema."""
        outcome = self.run(*words, "--json")
        response = json.loads(outcome.out)
        check_response(response)
        assert outcome.err == ""
        assert (outcome.status == 0) == (response["status"] == "success")
        return response

    def ok(self, *words):
        """The result, with the envelope's notices by code."""
        response = self.envelope(*words)
        assert response["status"] == "success", json.dumps(response["error"], indent=1)
        return {**response["result"], "notices": {notice["code"]: notice for notice in response["notices"]}}

    def fails(self, code, *words):
        response = self.envelope(*words)
        assert response["status"] == "error", response
        assert response["error"]["code"] == code, json.dumps(response["error"], indent=1)
        return response["error"]

    def says(self, *words, status=0):
        outcome = self.run(*words)
        assert outcome.status == status, outcome
        return outcome.out + outcome.err

    def collisions(self, *words):
        """The level of each pair, by its ids with a space between."""
        return {
            " ".join(pair["items"]): pair["level"] for pair in self.ok("collisions", *words)["collisions"]
        }

    def holders(self, *words):
        return {path: e["holder"] for e in self.ok("lease", "list", *words)["leases"] for path in e["paths"]}

    def process(self, *command, stdin=b"", env=None):
        done = subprocess.run(
            command, cwd=self.path, input=stdin, env={**os.environ, **(env or {})}, capture_output=True
        )
        return Outcome(done.returncode, os.fsdecode(done.stdout), os.fsdecode(done.stderr))

    def policy(self, text, commit=True):
        """`$RUNS` in a command is a file outside the repository; `runs` reads it."""
        self.write(".agentscm.toml", text.replace("$RUNS", str(self.path.parent / "runs")))
        if commit:
            self.commit("Set the policy")

    def runs(self):
        file = self.path.parent / "runs"
        return file.read_text().split() if file.exists() else []

    def notes(self, revision="HEAD"):
        """The evidence on a revision's tree, as plain git shows it."""
        shown = self.git("notes", "--ref=agentscm/evidence", "show", self.tree(revision), check=False)
        return [json.loads(row) for row in (shown or "").splitlines() if row]

    def gates(self, *words):
        return {gate["name"]: gate["state"] for gate in self.ok("gate", "status", *words)["gates"]}

    def start(self, *words):
        """A process of its own, whose envelope `finished` reads."""
        return subprocess.Popen(["git-agentscm", *words, "--json"], cwd=self.path, stdout=subprocess.PIPE)

    def race(self, *words):
        """The same where only the race matters, and no signal is sent."""
        return Forked(self.path, [*words, "--json"])

    def call(self, command, mode="execute", **arguments):
        """Through the API, which has been shown nothing. The result, or the error."""
        response = json.loads(dispatch(command, mode, arguments, Caller(self.path)).model_dump_json())
        check_response(response)
        return response.get("result") or response["error"]

    def signing_key(self, principal):
        """Make git sign with a new key. Returns its line for a policy."""
        key = self.path.parent / f"key-{principal}"
        assert not self.process(
            "ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-C", "", "-f", str(key)
        ).status
        self.git("config", "gpg.format", "ssh")
        self.git("config", "user.signingKey", key)
        return f"{principal} {key.with_name(key.name + '.pub').read_text().strip()}"

    def submit(self, branch, *words):
        """The id of a new review of the branch."""
        draft = self.ok("draft", "create", branch, *words)["draft"]["draft_id"]
        return self.ok("review", "create", draft, *words)["review"]["review_id"]

    def approve(self, review, *words):
        self.ok("review", "show", review, *words)
        return self.ok("review", "approve", review, *words)["review"]

    def land(self, *words):
        """The names that landed, and the reason of each that did not."""
        result = self.ok("land", *words)
        return [e["branch"] for e in result["landed"]], {e["branch"]: e["reason"] for e in result["refused"]}

    def store(self, path, text, *words):
        return self.ok("memory", "store", path, "--content", text, *words)["draft"]["draft_id"]

    def publish_drafts(self, *drafts):
        """Have another identity in this clone merge them."""
        review = self.ok("review", "create", *drafts)["review"]["review_id"]
        self.ok("review", "show", review, "--as", "editor")
        return self.ok("review", "merge", review, "--as", "editor")

    def document(self, name, *words):
        return self.ok("memory", "load", name, *words)["documents"][0]

    def replace(self, name, old, new, *words):
        digest = self.document(name, *words)["content_hash"]
        stored = self.ok("memory", "store", name, "--expected-hash", digest, "--replace", old, new, *words)
        return stored["draft"]["draft_id"]

    def patches(self):
        return self.ok("patch", "list")["patches"]

    def names(self):
        return [patch["name"] for patch in self.patches()]

    def forecast(self, *words):
        return {patch["name"]: patch for patch in self.ok("rebase", "-n", *words)["patches"]}


class Fork(Repo):
    """A clone of `origin`, which is a bare fork of `upstream`. All have the files a to d at the tag v1."""

    def __init__(self, root, *init_options):
        self.upstream = Repo(root / "upstream")
        self.upstream.path.mkdir()
        self.upstream.git("init", *init_options)
        self.upstream.commit("Start", dict.fromkeys("abcd", numbered()) | {"d": numbered({1: "the file d"})})
        self.upstream.git("tag", "-a", "-m", "v1", "v1")
        self.origin = self.upstream.clone("origin.git", "--bare")
        super().__init__(self.origin.clone("fork").path)
        self.git("remote", "add", "-f", "upstream", self.upstream.path)


class Team(Repo):
    """A repository with the files a to d on main, in which several branches get made."""

    def __init__(self, path, *init_options):
        super().__init__(path)
        path.mkdir()
        self.git("init", *init_options)
        self.commit("Start", {name: numbered({1: f"the file {name}"}) for name in "abcd"})

    @contextlib.contextmanager
    def on(self, name, start="main"):
        self.git("switch", *([name] if self.refs(f"refs/heads/{name}") else ["-c", name, start]))
        yield
        self.git("switch", "main")

    def branch(self, name, start="main", **edits):
        """One commit for each file, which replaces some of its lines."""
        with self.on(name, start):
            for file, changes in edits.items():
                self.edit(file, changes, f"{name}: {file}")

    def worktree(self, name, start="main"):
        place = self.path.parent / name
        self.git(
            "worktree", "add", place, *([name] if self.refs(f"refs/heads/{name}") else ["-b", name, start])
        )
        return Repo(place)


class Crew:
    """A bare remote with the files a to d on main, and two clones, each of which acts as itself."""

    def __init__(self, root, *init_options):
        self.origin = Team(root / "seed", *init_options).clone("origin.git", "--bare")
        self.ann, self.bob = map(self.join, ("ann", "bob"))

    def join(self, name):
        member = Team.__new__(Team)
        member.path = self.origin.clone(name).path
        member.git("config", "user.name", name)
        member.git("config", "user.email", f"{name}@example.com")
        return member

    def policy(self, text):
        self.ann.policy(text)
        self.ann.git("push")
        self.bob.git("pull")

    def sync(self):
        for member in (self.ann, self.bob, self.ann):
            member.ok("sync")
