"""Sixteen processes over three clones, all at once. Whatever one of them was told is done must be there."""

import json
import os
import random
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from world import Repo

pytestmark = pytest.mark.slow

SECONDS = int(os.environ.get("AGENTSCM_TEST_RACE_SECONDS", "5"))
# What someone may be told who has lost a race.
LOSSES = {"lease_held", "remote_advanced", "precondition_failed", "operation_in_progress", "version_conflict"}


class Racer:
    def __init__(self, name, clone, tree, acknowledged):
        self.name, self.clone, self.tree, self.acknowledged = name, clone, tree, acknowledged

    def run(self, *words, repo=None):
        response = json.loads(
            (repo or self.tree).process("git-agentscm", *words, "--json", "--as", self.name).out
        )
        assert "result" in response or response["error"]["code"] in LOSSES, (words, response["error"])
        return response.get("result")

    def commit(self, key):
        # With tracking, the racers of one clone would fight over the lock of its config.
        self.tree.git("switch", "--no-track", "-c", key, "origin/main")
        self.tree.commit(key, {key: key})

    def lease(self, key):
        for path in ("contested", key):
            if self.run("lease", "acquire", path, "--remote", "origin"):
                self.acknowledged.append(("lease", (path, self.name)))

    def verify(self, key):
        self.commit(key)
        self.acknowledged.append(("evidence", self.run("verify")["checks"][0]["record"]))

    def review(self, key):
        self.commit(key)
        draft = self.run("draft", "create")["draft"]
        self.acknowledged.append(("draft", draft["draft_id"]))
        comment = ("review", "comment", self.acknowledged_review(draft) or "rev_0", "-m", key)
        if "rev_0" not in comment and self.run(*comment):
            self.acknowledged.append(("comment", (comment[2], key)))

    def acknowledged_review(self, draft):
        """A landing can overtake the draft at any moment."""
        response = json.loads(
            self.tree.process("git-agentscm", "review", "create", "--json", "--as", self.name).out
        )
        if "error" in response:
            assert response["error"]["code"] in {*LOSSES, "reconciliation_required"}, response["error"]
            return None
        return response["result"]["review"]["review_id"]

    def land(self, key):
        self.commit(key)
        self.run("work", "start", key)
        if result := self.run("land", key, "--push"):
            assert result["landed"], result
            self.acknowledged.append(("landed", key))

    def sync(self, key):
        self.run("sync", "--records-only")

    def publish(self, key):
        """The clone's own worktree carries a series, which only this racer edits."""
        self.clone.commit(key, {key: key})
        self.acknowledged.append(("patch", key))
        self.run("sync", repo=self.clone)
        self.run("publish", "--override", "A race", repo=self.clone)


def test_everything_acknowledged_is_there_and_the_clones_converge(crew):
    crew.policy('[checks.test]\nrun = "true"\n[gates]\nchecks = ["test"]')
    clones, acknowledged, racers = [crew.ann, crew.bob, crew.join("cy")], [], []
    crew.ann.git("switch", "-c", "fork")
    crew.ann.commit("First patch", {"first": "1"})
    crew.ann.ok("init", "--upstream", "origin/main")
    crew.ann.ok("publish", "--override", "A race")
    for clone in clones[1:]:
        clone.git("fetch")
        clone.git("switch", "fork")
        clone.ok("init")
    jobs = ["publish"] * 3 + ["land", "lease", "verify", "review", "sync"] * 3
    for number, job in enumerate(jobs[:16]):
        clone, place = clones[number % 3], crew.ann.path.parent / f"racer{number}"
        clone.git("worktree", "add", "--detach", place, "origin/main")
        racers.append((job, Racer(f"racer{number}", clone, Repo(place), acknowledged)))
    end = time.monotonic() + SECONDS

    def race(job, racer):
        turn = 0
        while not turn or time.monotonic() < end:
            time.sleep(random.Random(f"{racer.name}{turn}").random() / 4)
            getattr(racer, job)(f"{racer.name}-{(turn := turn + 1)}")

    with ThreadPoolExecutor(16) as pool:
        for running in [pool.submit(race, *each) for each in racers]:
            running.result()
    for clone in clones:
        clone.ok("sync")
        clone.ok("publish", "--override", "A race")
    for clone in clones * 2:
        clone.ok("sync")

    told = {kind: [what for each, what in acknowledged if each == kind] for kind, _ in acknowledged}
    assert told.keys() >= {"lease", "evidence", "draft", "landed", "patch"}
    holders = crew.ann.holders("--remote", "origin")
    assert [(path, holder) for path, holder in told["lease"] if holders[path] != holder] == []
    assert set(told["landed"]) <= set(crew.origin.git("ls-tree", "--name-only", "main").split())
    shared = ("fork", "refs/agentscm/work", "refs/agentscm/reviews", "refs/notes/agentscm/evidence")
    for clone in clones:
        clone.forget_the_unreachable()
        assert list(map(clone.tree, shared)) == list(map(crew.origin.tree, shared))
        assert clone.ok("doctor")["healthy"]
    last = clones[-1]
    assert set(told["patch"]) <= set(last.names())
    assert set(told["evidence"]) <= {
        e["id"] for e in last.ok("evidence", "list", "--all", "--limit", "9999")["records"]
    }
    assert [last.ok("draft", "show", key)["draft"]["draft_id"] for key in told["draft"]] == told["draft"]
    for key, words in told.get("comment", ()):
        assert [each["body"] for each in last.ok("review", "show", key)["comments"]] == [words]
    assert [last.ok("work", "search", key)["items"][-1]["state"] for key in told["landed"]] == ["done"] * len(
        told["landed"]
    )
