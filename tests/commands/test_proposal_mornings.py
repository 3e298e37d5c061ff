"""What a maintainer reads and runs in the morning."""

import re
import shlex

import pytest
from world import numbered

pytestmark = pytest.mark.slow


def follow(clone, body):
    """Runs the commands that the request gives."""
    for row in re.search(r"```sh\n(.*?)\n```", body, re.DOTALL)[1].splitlines():
        words = shlex.split(row)
        clone.ok(*words[2:]) if words[1] == "agentscm" else clone.git(*words[1:])


def test_the_requests_steps_work_on_every_morning(series, forge_for):
    forge = forge_for("github", series.origin, series)
    series.ok("publish")
    bob = series.origin.clone("bob")
    forge.set_up(bob)
    for line in (4, 12):
        series.upstream.edit("a", {line: "upstream"}, f"Line {line}")
        series.ok("rebase", "--resolve", "--set-aside")
        series.ok("publish", "--propose")
        follow(bob, forge.requests[0]["body"])
        assert bob.tree() == series.tree() and bob.ok("status")["downstream"]["new_commits"] == 0
    bob.ok("hook", "install")
    bob.stage("a", {3: "corrected"})
    assert "conflicts with the base" not in bob.says("patch", "refresh", "patch-a")
    assert bob.read("a") == numbered({3: "corrected", 4: "upstream", 12: "upstream"})
    assert "not proposed" in bob.fails("precondition_failed", "publish", "--promote")["message"]
    bob.ok("publish", "--propose")
    bob.ok("publish", "--promote")
    assert series.origin.tree("main") == bob.tree()


def test_the_guesses_of_a_merge_can_be_read_in_the_request_and_in_another_clone(series, forge_for):
    forge = forge_for("github", series.origin, series)
    series.ok("publish")
    series.upstream.edit("a", {4: "upstream"}, "Beside a")
    series.ok("rebase", "--merge", "--resolve")
    series.ok("publish", "--propose")
    (request,) = forge.requests
    assert request["title"] == f"Merge {series.upstream.rev('HEAD')[:10]} into main"
    assert "\n-<<<<<<<" in request["body"]
    follow(bob := series.origin.clone("bob"), request["body"])
    assert "\n-<<<<<<<" in bob.ok("range-diff", "--guessed")["patches"][0]["diff"]
