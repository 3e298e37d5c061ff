"""A remote that judges raw pushes."""

import shutil

import pytest

pytestmark = [pytest.mark.slow, pytest.mark.skipif(not shutil.which("ssh-keygen"), reason="needs ssh-keygen")]
EVIDENCE = "refs/notes/agentscm/evidence"


def refusal(repo, *words):
    pushed = repo.process("git", "push", "origin", *words)
    assert pushed.status and "pre-receive hook declined" in pushed.err, pushed
    return pushed.err


def test_signed_gates_hold_for_raw_pushes(crew):
    ann, bob = crew.ann, crew.bob
    gates = f'[gates]\nchecks = ["test"]\nassurance = "signed"\nsigners = ["{ann.signing_key("ci")}"]'
    crew.policy(f'[checks.test]\nrun = "! grep bad a"\n{gates}')
    crew.origin.hook("pre-receive", f"cat >> {ann.path.parent}/runs")
    crew.origin.ok("hook", "install", "--server")

    bob.signing_key("ci-too")
    bob.edit("a", {3: "good"}, "Change")
    bob.git("push", "origin", "main:topic")
    assert "refs/heads/topic" in bob.runs()
    assert "the gate test has not been checked" in refusal(bob, "main")
    bob.ok("verify", "--sign")
    assert "needs one that is signed" in refusal(bob, "main", EVIDENCE)
    bob.policy("")
    refusal(bob, "main")
    refusal(bob, ":main")

    ann.git("pull", "origin", "topic")
    ann.ok("verify", "--sign")
    ann.git("push", "origin", "main", EVIDENCE)
    assert "not changed or removed" in refusal(ann, f"+{EVIDENCE}~:{EVIDENCE}")
    ann.branch("more", b={3: "more"})
    assert ann.land("more", "--push", "--sign") == (["more"], {})


def test_only_approved_changes_get_in_and_each_only_once(crew):
    ann, bob = crew.ann, crew.bob
    crew.policy(f'[review]\nmaintainers = ["{bob.signing_key("bob@example.com")}"]')
    crew.origin.ok("hook", "install", "--server")
    crew.origin.git("config", "agentscm.protect", "main release/*")
    ann.branch("one", a={3: "one"}, b={3: "one"})
    ann.branch("two", c={3: "two"})
    keys = [ann.submit(name) for name in ("one", "two")]
    ann.ok("sync")
    assert "signed by maintainers" in refusal(ann, "one:main")
    refusal(ann, "one:refs/heads/release/1")
    refusal(ann, "main~:refs/heads/release/1")
    bob.ok("sync")
    for key in keys:
        bob.approve(key)
    bob.ok("sync")

    ann.branch("smuggled", "one", d={3: "and this"})
    refusal(ann, "smuggled:main")
    assert ann.land("two", "one", "--push", "--strategy", "rebase") == (["two", "one"], {})
    assert "only move forward" in refusal(ann, "+main~3:main")
    with ann.on("back"):
        ann.edit("c", {3: "line 3"}, "Take two back")
    key = ann.submit("back")
    ann.ok("sync")
    bob.ok("sync")
    bob.git("pull")
    bob.ok("review", "diff", key)
    bob.ok("review", "merge", key, "--push")
    bob.edit("c", {3: "two"}, "Two again, on its old approval")
    refusal(bob, "main")


def test_the_memory_moves_only_through_review_and_a_fault_refuses(crew):
    ann, memory = crew.ann, "refs/agentscm/memory"
    crew.origin.ok("hook", "install", "--server")
    ann.publish_drafts(ann.store("a.md", "reviewed"))
    assert not ann.ok("sync")["notices"]
    unreviewed = ann.ok("draft", "show", ann.replace("a.md", "reviewed", "not"))["draft"]["commit"]
    refusal(ann, f"{unreviewed}:{memory}")
    refusal(ann, f":{memory}")
    ann.policy("[gates")
    assert "cannot be used" in refusal(ann, "main")
    crew.origin.ok("hook", "uninstall", "--server")
    ann.git("push")


def test_approved_work_with_a_declared_blocker_waits_as_in_land(crew):
    ann = crew.ann
    crew.policy("[review]\napprovals = 1\n")
    crew.origin.ok("hook", "install", "--server")
    ann.branch("topic", a={3: "topic"})
    with ann.on("topic"):
        work = ann.ok("work", "start", "Topic")["work"]["id"]
    ann.approve(ann.submit("topic"), "--as", "rex")
    ann.ok("work", "checkpoint", work, "--blocker", "Wait for the migration")
    ann.ok("sync")
    assert "Wait for the migration" in refusal(ann, "topic:main")
    ann.ok("work", "checkpoint", work, "--unblock")
    assert ann.land("topic", "--push") == (["topic"], {})
