"""Killing a command, or failing one of its git calls, from outside; and judging what is left."""

import contextlib
import copy
import filecmp
import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

from running import eventually
from writers import take_step

from git_agentscm.interfaces import main
from git_agentscm.interfaces.protocol.dispatch import Caller, dispatch

# It runs the real git. Only the moment of the fault is ours.
WRAPPER = """#!/bin/bash
set -o noclobber
step() {{
    printf '%.200s\\n' "${{*//$'\\n'/ }}" >>"$CALLS"
    mapfile calls <"$CALLS"
    if ((${{#calls[@]}} >= AT)) && {{ : >"$CALLS.done"; }} 2>/dev/null; then
        [ "$FAULT" = kill ] && kill -9 "$COMMAND"
        echo "fatal: unable to write: No space left on device" >&2
        exit 128
    fi
}}
if [[ "$*" == *" update-ref "*" --stdin" ]]; then  # It stays open, and each transaction is a step.
    exec {git} "$@" < <(
        while IFS= read -r line; do
            [ "$line" = prepare ] && step update-ref "$last"
            printf '%s\\n' "$line"
            last=$line
        done
    )
fi
step "$@"
exec {git} "$@"
"""
WRITES = re.compile(
    r"update-ref|update-index|push|read-tree|cherry-pick|apply|add|reset|rerere|--local|ref -m|fetch"
)
FOLDERS = ("fork", "origin.git", "colleague", "out")
# These change as one. Any other part is a record of its own, and is old or new by itself.
TOGETHER = ("branches", "head", "files", "index", "series")
# Each version of these replaces the one before by design.
REPLACED = ("leases", "timeline/*", "runs/*", "active/*", "journal/*")


def ask(repo, command, **arguments):
    response = dispatch(command, "execute", arguments, Caller(repo.path)).model_dump()
    assert response.get("error", {}).get("code") in (None, "not_initialized", "not_found"), response["error"]
    return response.get("result")


def rows(repo, command, table, fields, **arguments):
    found = ask(repo, command, **arguments)
    return found and sorted(repr([row[name] for name in fields.split()]) for row in found[table])


def branches(repo):
    names = repo.refs("refs/heads")
    return {name: repo.git("log", "-8", "--first-parent", "--format=%s %T", name, "--") for name in names}


def files(folder):
    found = (
        file for file in folder.rglob("*") if file.is_file() and ".git" not in file.relative_to(folder).parts
    )
    return {str(file.relative_to(folder)): file.read_bytes() for file in found}


def state(repo, forge):
    """All that a user could see, without the ids and times that differ between two runs."""
    listed, operation = ask(repo, "patch.list"), ask(repo, "operation.status")["operation"]
    said = "name purpose scope active"
    return {
        "branches": branches(repo),
        "head": repo.git("symbolic-ref", "-q", "HEAD", check=False),
        "files": files(repo.path),
        "index": repo.git("ls-files", "--stage"),
        "series": (
            listed and [[each[name] for name in said.split()] for each in listed["patches"]],
            listed and ([each["name"] for each in listed["disabled"]], (listed["active"] or {}).get("name")),
            operation and (operation["phase"], operation["done"]),
        ),
        "remote": (branches(repo.origin), bool(repo.origin.refs("refs/agentscm/series"))),
        "outside": files(repo.path.parent / "out"),
        "hooks": sorted(file.name for file in (repo.path / ".git/hooks").glob("pre-*") if not file.suffix),
        "leases": rows(repo, "lease.list", "leases", "holder paths ttl"),
        "work": rows(repo, "work.list", "items", "title state generation next_action", all=True),
        "evidence": {
            e
            for e in rows(repo, "evidence.list", "records", "name tree result", all=True)
            if "unknown" not in e
        },
        "snapshots": {e for e in rows(repo, "timeline.list", "entries", "reason tree") if "manual" in e},
        "drafts": rows(repo, "draft.list", "items", "title status version", all=True),
        "reviews": rows(repo, "review.list", "items", "title status version", all=True),
        "memory": rows(repo, "memory.list", "items", "path content_hash source"),
        "requests": [(each["branch"], each["state"]) for each in forge.requests],
    }


class Bench:
    """One world, which can be put back as it was. A crash may also leave what any of the `steps` leave."""

    def __init__(self, repo, forge, words, by_hand=None, steps=()):
        self._by_hand = by_hand
        self.repo, self.forge, self.words, self.root = repo, forge, words, repo.path.parent
        (self.root / "bin").mkdir()
        (self.root / "bin/git").write_text(WRAPPER.format(git=shutil.which("git")))
        (self.root / "bin/git").chmod(0o755)
        (self.root / "out").mkdir(exist_ok=True)
        (self.root / "saved").mkdir()
        subprocess.run(["cp", "-a", *FOLDERS, "saved"], cwd=self.root, check=True)
        self._requests, self._judged = copy.deepcopy(forge.requests), set()
        self._touched, self.old = True, state(repo, forge)
        self._commits = repo.git(
            "rev-list", *(f"--exclude=refs/agentscm/{each}" for each in REPLACED), "--all"
        )
        self._midway = []
        for step in steps:
            take_step(repo, step)
            self._midway.append(state(repo, forge))
        self._restore()
        self.status, self.calls = self._run("none", 1 << 30)
        self.new = state(repo, forge)
        assert self.status in (0, 1), self.said

    def _run(self, fault, at):
        """In a process of its own, which is forked so that thousands of them need not import it all again."""
        calls, said = self.root / "calls", self.root / "said"
        for file in (calls, calls.with_suffix(".done")):
            file.unlink(missing_ok=True)
        if not (pid := os.fork()):
            status = 3
            try:
                os.setsid()
                os.chdir(self.repo.path)
                os.environ.update(CALLS=str(calls), AT=str(at), FAULT=fault, COMMAND=str(os.getpid()))
                os.environ["PATH"] = f"{self.root}/bin:{os.environ['PATH']}"
                sys.stdout = sys.stderr = said.open("w", buffering=1)
                status = main.run(self.words)
            finally:
                os._exit(status)
        status = os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])
        eventually(lambda: not _has_processes(pid))
        self.said = said.read_text(errors="replace")
        return status, calls.read_text(errors="replace").splitlines()

    def _changed(self):
        """Each file that is not as it was saved, but for objects and caches."""
        filecmp.clear_cache()
        for folder in FOLDERS:
            for place, below, names in os.walk(self.root / folder):
                below[:] = set(below) - {"objects", "cache"}
                saved = place.replace(str(self.root), f"{self.root}/saved", 1)
                for name in {*names, *(os.listdir(saved) if os.path.isdir(saved) else ())} - {
                    *below,
                    "objects",
                    "cache",
                }:
                    if not filecmp.cmpfiles(place, saved, [name])[0]:
                        yield re.sub(r"[0-9a-f-]{8,}", "ID", f"{place}/{name}")

    def _restore(self):
        script = f"rm -rf {shlex.join(FOLDERS)} && cp -a saved/* ."
        subprocess.run(["sh", "-c", script], cwd=self.root, check=True)
        self.forge.requests[:] = copy.deepcopy(self._requests)

    def crash(self, fault, at, *, lasting=()):
        """`lasting` are parts that may stay old for good, as leases do until they expire."""
        if self._touched:
            self._restore()
        status, calls = self._run(fault, at)
        where = f"{fault} at call {at}, git {calls[min(at, len(calls)) - 1]}\n{self.said}"
        assert status in (-9, 0, 1, 2), where
        going_back = at % 3 == 0 and not self.old["series"][2]
        # Two faults with only reads between them leave the same behind, but for ids and times.
        writes = sum(bool(WRITES.search(call)) for call in calls[: at - 1] + calls[at:])
        changed = frozenset(self._changed())
        seen = (
            changed,
            writes,
            self.forge.requests != self._requests,
            status == 0,
            going_back and bool(changed),
        )
        self._touched = (
            bool(changed or writes) or self.forge.requests != self._requests or seen not in self._judged
        )
        if seen not in self._judged:
            self._judged.add(seen)
            try:
                self._judge(
                    lasting, going_back=going_back, succeeded=status == 0 and "note:" not in self.said
                )
            except AssertionError as error:
                raise AssertionError(f"{where}\n{error}") from error

    def _judge(self, lasting, *, going_back, succeeded):
        repo = self.repo
        for each in (repo, repo.origin):
            each.forget_the_unreachable()
        assert "missing" not in repo.git("cat-file", "--batch-check", stdin=self._commits.encode())
        if self._by_hand and not succeeded:
            repo.process("sh", "-c", self._by_hand)
        self._finish(going_back=going_back)
        now = state(repo, self.forge)
        sides = (self.old, *self._midway, self.new)
        whole = ([side[name] for name in TOGETHER] for side in sides)
        assert [now[name] for name in TOGETHER] in whole, self._differences(now)
        assert all(now[name] in [side[name] for side in sides] for name in now), self._differences(now)
        if any(now[name] != self.new[name] for name in now.keys() - lasting):
            assert not succeeded, self._differences(now)
            if "pr abandon" in (again := repo.run(*self.words)).err:
                repo.ok("pr", "abandon")
                again = repo.run(*self.words)
            now = state(repo, self.forge)
            assert all(now[name] == self.new[name] for name in now.keys() - lasting), (
                again,
                self._differences(now),
            )
        assert repo.ok("doctor")["healthy"] or self.words[0] == "doctor"

    def _finish(self, *, going_back):
        """With the command that `status` names."""
        response = self.repo.envelope("status")
        operation = response.get("result", {}).get("operation") or response.get("error", {}).get(
            "details", {}
        )
        if operation.get("phase", "conflict") != "conflict":
            first, *_, last = operation["next_actions"] * 2
            if not going_back or self.repo.run(*last.split()[2:]).status:
                assert self.repo.run(*first.split()[2:]).status in (0, self.status)

    def _differences(self, now):
        def delta(mine, other):
            if isinstance(mine, dict):
                return {key: mine.get(key) for key in mine | other if mine.get(key) != other.get(key)}
            return mine

        return {
            label: {name: delta(now[name], side[name]) for name in now if now[name] != side[name]}
            for label, side in (("unlike the old", self.old), ("unlike the new", self.new))
        }


def _has_processes(session):
    for file in (Path("/proc", name, "stat") for name in os.listdir("/proc") if name.isdigit()):
        with contextlib.suppress(OSError):
            state, _, _, own, *_ = file.read_text(errors="replace").rpartition(") ")[2].split()
            if int(own) == session and state != "Z":
                return True
    return False
