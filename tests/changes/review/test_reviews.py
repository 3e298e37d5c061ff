"""Approvals: who can give one, and what it is bound to."""

import shutil

import pytest
from templates import built_once

needs_ssh = pytest.mark.skipif(not shutil.which("ssh-keygen"), reason="needs ssh-keygen")
BOB = ("--as", "bob")


@built_once
def reviewed(team, as_ann):
    team.policy("[review]\napprovals = 1")
    team.branch("topic", a={3: "topic"})
    team.key = team.submit("topic")
    return team


def states(repo, *words):
    return [each["state"] for each in repo.ok("review", "show", *words)["review"]["approvals"]]


def test_nobody_approves_what_they_were_not_shown(reviewed):
    reviewed.fails("invalid_request", "review", "approve", *BOB)
    assert "+topic" in reviewed.says("review", "diff", *BOB)
    reviewed.branch("topic", a={4: "slipped in"})
    reviewed.ok("draft", "update", "topic")
    reviewed.ok("review", "list", *BOB)
    reviewed.ok("review", "show")
    reviewed.fails("version_conflict", "review", "approve", *BOB)
    reviewed.fails("version_conflict", "review", "merge", *BOB)
    assert reviewed.approve(reviewed.key, *BOB)["status"] == "approved"
    assert "bob (unsigned, so the name is self-declared)" in reviewed.says("review", "show")


def test_an_author_cannot_approve_and_one_person_counts_once(team):
    team.policy("[review]\napprovals = 2")
    team.branch("topic", a={3: "topic"})
    key = team.submit("topic")
    team.ok("review", "show")
    team.fails("forbidden", "review", "approve")
    team.approve(key, *BOB)
    assert team.approve(key, *BOB)["approvals_counted"] == 1
    assert team.land("topic") == ([], {"topic": "review_required"})
    team.approve(key, "--as", "cy")
    assert team.land("topic") == (["topic"], {})


def test_an_edit_voids_an_approval_whether_or_not_the_draft_knows_of_it(reviewed):
    reviewed.approve(reviewed.key, *BOB)
    reviewed.branch("topic", b={3: "more"})
    assert reviewed.land("topic") == ([], {"topic": "review_required"})
    reviewed.ok("draft", "update", "topic")
    assert states(reviewed) == ["void"]
    assert reviewed.land(reviewed.key) == ([], {reviewed.key: "review_required"})


def test_a_new_message_is_no_edit(reviewed):
    reviewed.approve(reviewed.key, *BOB)
    with reviewed.on("topic"):
        reviewed.git("commit", "--amend", "-m", "Say it better")
    reviewed.ok("draft", "update", "topic")
    assert states(reviewed) == ["current"]


@pytest.mark.parametrize("kept", [True, False])
def test_a_pure_rebase_keeps_it_labelled_if_the_policy_allows(reviewed, kept):
    reviewed.approve(reviewed.key, *BOB)
    reviewed.policy(f"[review]\napprovals = 1\nkeep_after_rebase = {str(kept).lower()}")
    reviewed.edit("a", {5: "close by"}, "Main moves")
    if not kept:
        assert reviewed.land("topic") == ([], {"topic": "review_differs"})
    reviewed.git("rebase", "main", "topic")
    reviewed.git("switch", "main")
    reviewed.ok("draft", "update", "topic")
    assert states(reviewed) == ["rebased" if kept else "void"]
    assert [e["approvals"][0]["state"] for e in reviewed.ok("land", "topic")["landed"]] == ["rebased"] * kept


def test_a_resolved_conflict_is_an_edit(reviewed):
    reviewed.approve(reviewed.key, *BOB)
    reviewed.edit("a", {3: "main"}, "Main moves")
    reviewed.ok("draft", "reconcile", "topic")
    reviewed.ok("draft", "rebase", "topic", "--take", "draft")
    assert states(reviewed) == ["void"]


def test_rejecting_reopens_the_drafts_and_resubmitting_keeps_comments_but_no_approval(reviewed):
    reviewed.approve(reviewed.key, "--as", "cy")
    reviewed.ok("review", "show", *BOB)
    reviewed.ok("review", "comment", "-m", "why \u202ethis?", "--path", "a", "--line", "3", *BOB)
    reviewed.ok("review", "reject", "-m", "not yet", *BOB)
    assert reviewed.ok("draft", "show", "topic")["draft"]["status"] == "open"
    assert reviewed.land("topic") == ([], {"topic": "review_rejected"})
    reviewed.branch("topic", a={3: "better"})
    reviewed.ok("draft", "update", "topic")
    reviewed.ok("review", "show", "topic")
    reviewed.fails("forbidden", "review", "resubmit", "topic", *BOB)
    assert reviewed.ok("review", "resubmit", "topic")["review"]["approvals"] == []
    comments = reviewed.ok("review", "show")["comments"]
    assert [(c["kind"], c["line"], c["outdated"]) for c in comments] == [
        ("commented", 3, True),
        ("rejected", None, True),
    ]
    assert "\u202e" not in reviewed.says("review", "show")


def test_a_rejection_stands_where_no_approval_is_needed_until_it_is_proposed_again(team):
    team.branch("topic", a={3: "topic"})
    team.submit("topic")
    team.ok("review", "show", *BOB)
    team.ok("review", "reject", *BOB)
    assert team.land("topic") == ([], {"topic": "review_rejected"})
    team.branch("topic", a={3: "better"})
    assert team.land("topic") == ([], {"topic": "review_rejected"})
    team.ok("propose", "topic")
    assert team.land("topic") == (["topic"], {})


def test_a_review_of_two_branches_lands_whole_or_not_at_all(team):
    team.branch("one", a={3: "one"})
    team.branch("two", b={3: "two"})
    keys = [team.ok("draft", "create", name)["draft"]["draft_id"] for name in ("one", "two")]
    team.ok("review", "create", *keys)
    old = team.edit("b", {3: "main"}, "In the way of two")
    assert (team.land("one"), team.rev("main")) == (([], {"one": "conflict"}), old)
    team.git("reset", "--hard", "HEAD~")
    assert team.ok("land", "one", "two")["already_landed"] == ["two"]
    assert team.git("branch", "--no-merged") == ""
    assert {each["status"] for each in team.ok("draft", "list", "--all")["items"]} == {"merged"}


def test_a_reviewer_needs_no_branch_and_a_stale_copy_does_not_land(crew):
    ann, bob = crew.ann, crew.bob
    ann.branch("topic", a={3: "first"})
    key = ann.submit("topic")
    crew.sync()
    bob.git("branch", "topic", ann.rev("topic"))
    ann.branch("topic", a={3: "second"})
    ann.ok("draft", "update", "topic")
    crew.sync()
    assert bob.land("topic") == ([], {"topic": "review_differs"})
    bob.git("branch", "-D", "topic")
    bob.forget_the_unreachable()
    assert bob.land("topic", "--push") == (["topic"], {})
    assert crew.origin.tree("main") == ann.tree("topic")
    ann.ok("sync")
    assert ann.ok("review", "show", key)["review"]["commit_id"] == crew.origin.rev("main")


def test_what_was_reviewed_does_not_carry_the_commits_below_it(crew):
    crew.policy("[review]\napprovals = 1")
    ann, bob = crew.ann, crew.bob
    ann.edit("b", {3: "unreviewed"}, "Only on this clone's main")
    ann.branch("topic", a={3: "topic"})
    key = ann.submit("topic")
    crew.sync()
    assert "unreviewed" not in bob.says("review", "diff")
    bob.approve(key)
    assert bob.land(key, "--push") == ([], {key: "review_differs"})


@needs_ssh
def test_only_a_listed_maintainers_signature_counts_and_not_the_authors(crew):
    ann, bob, cy = crew.ann, crew.bob, crew.join("cy")
    keys = [each.signing_key(f"{name}@example.com") for name, each in (("ann", ann), ("bob", bob))]
    cy.signing_key("cy@example.com")
    ann.branch("topic", a={3: "topic"})
    key = ann.submit("topic")
    crew.sync()
    cy.ok("sync")
    cy.approve(key, "--as", "bob@example.com")
    cy.ok("sync")
    crew.policy(f"[review]\nmaintainers = {keys}")
    cy.git("pull")
    ann.ok("sync")
    assert states(ann) == ["not_maintainer"]
    assert ann.land("topic") == ([], {"topic": "review_required"})
    for member, name in ((cy, "cy"), (ann, "not-ann")):
        member.ok("review", "show", "--as", name)
        member.fails("forbidden", "review", "approve", "--as", name)
    bob.ok("sync")
    assert bob.approve(key)["approvals"][-1]["signer"] == "bob@example.com"
    crew.sync()
    assert ann.land("topic") == (["topic"], {})


def test_a_branch_of_the_same_name_is_not_taken_for_the_reviewed_one(crew):
    ann, bob = crew.ann, crew.bob
    ann.branch("fix", a={3: "ann"})
    key = ann.submit("fix")
    crew.sync()
    bob.branch("fix", b={3: "bob"})
    assert bob.ok("land", "fix", "--push")["landed"][0]["review_id"] is None
    with ann.on("fix"):
        ann.edit("a", {3: "amended"}, "Again", "--amend")
    assert ann.ok("land", "fix", "--push")["landed"][0]["review_id"] == key


@pytest.mark.parametrize("strategy", ["merge", "squash", "rebase"])
def test_stacked_branches_are_reviewed_apart_and_land_in_order(reviewed, strategy):
    reviewed.branch("upper", "topic", a={3: "upper"})
    for key in (reviewed.key, reviewed.submit("upper")):
        reviewed.approve(key, *BOB)
    assert "-topic\n+upper" in reviewed.says("review", "diff", "upper")
    assert reviewed.land("upper", "--strategy", strategy) == ([], {"upper": "review_differs"})
    assert reviewed.land("topic", "upper", "--strategy", strategy) == (["topic", "upper"], {})
    assert reviewed.tree() == reviewed.tree("upper")


def test_a_review_that_plain_git_merged_is_closed_and_attributes_hide_no_line(team):
    with team.on("topic"):
        team.commit("Hide", {".gitattributes": "a -diff\n", "a": "hidden\n"})
        team.submit("topic")
        assert "+hidden" in team.says("review", "diff")
    team.git("merge", "topic")
    assert team.ok("land", "topic")["already_landed"] == ["topic"]
    assert team.ok("review", "show", "topic")["review"]["status"] == "merged"


def test_a_review_that_was_left_unread_is_back_when_its_landing_is_undone(team):
    for name, file in (("first", "a"), ("second", "b")):
        team.branch(name, **{file: {3: name}})
        team.submit(name)
        team.land(name)
        assert team.ok("review", "list")["items"] == []
    assert [each["status"] for each in team.ok("review", "list", "--all")["items"]] == ["merged", "merged"]
    team.ok("undo")
    (again,) = team.ok("review", "list")["items"]
    assert again["review_id"] == team.ok("review", "show", "second")["review"]["review_id"]
