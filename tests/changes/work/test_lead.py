"""What the lead of several agents is told, also in a clone that only reviews."""

import shlex


def test_a_reviewer_who_syncs_sees_no_change_blocked_for_a_target_that_has_moved(crew):
    ann, bob = crew.ann, crew.bob
    ann.commit("Move on", {"moved": "on\n"})
    ann.git("push", "origin", "main")
    ann.branch("topic", a={3: "topic"})
    ann.ok("propose", "topic")
    ann.ok("sync")
    before = bob.git("rev-parse", "main")
    bob.ok("sync")
    (review,) = bob.ok("review", "list")["items"]
    assert review["verdict"]["state"] in ("in_review", "ready")
    assert bob.git("rev-parse", "main", "origin/main").split() == [before, ann.git("rev-parse", "main")]


def test_status_counts_the_tasks_and_anyone_can_follow_the_advice_to_unblock_one(team):
    first, _ = (team.ok("work", "add", title)["work"]["id"] for title in ("First", "Second"))
    team.ok("work", "claim", first, "--as", "agent")
    assert team.ok("work", "status")["tasks"] == 1
    team.ok("work", "checkpoint", first, "--blocker", "No key", "--as", "agent")
    advice = shlex.split(team.ok("work", "show", first)["verdict"]["next"])
    assert team.ok(*advice[2:])["work"]["state"] == "active"
