"""A piece of work, its branch, its draft and its review are one change."""

import pytest
from world import Crew, Repo

ANN, BOB, REVIEWER = ("--as", "ann"), ("--as", "bob"), ("--as", "reviewer")


def begin(repo, *words, folder="topic"):
    """Work in a worktree of its own, with one commit."""
    work = repo.ok("work", "start", "Topic", "--worktree", "--path", f"../{folder}", *words)["work"]["id"]
    place = Repo(repo.path.parent / folder)
    place.edit("a", {5: folder}, "Topic")
    return work, place


def proposed(place, *words):
    result = place.ok("propose", *words)
    return result["draft"]["draft_id"], result["review"]["review_id"]


def inbox(repo, *words):
    return [
        each["text"] for each in repo.ok("inbox", "list", *words)["messages"] if each["kind"] == "handover"
    ]


def test_each_name_finds_the_whole_change(team):
    work, place = begin(team, *ANN)
    draft, review = proposed(place, *ANN)
    team.approve(work, *REVIEWER)
    for name in ("topic", work, draft, review, draft[4:12]):
        assert team.ok("work", "show", name)["id"] == work
        assert team.ok("draft", "show", name)["draft"]["draft_id"] == draft
        assert team.ok("review", "show", name)["review"]["review_id"] == review
        assert proposed(team, name, *ANN) == (draft, review)
        assert team.ok("gate", "status", "--rev", name)["verdict"]["state"] == "ready"
        assert team.ok("inbox", "send", name, "Hello")["to"] == "ann"
        assert team.ok("land", name, "-n")["finished_work"] == [work]
        assert team.ok("evidence", "list", name)["tree"] == place.tree()
        assert [each["id"] for each in team.ok("collisions", "--refs", name)["items"]] == ["topic"]
        team.ok("skill", "status", "--branch", name)


def test_each_name_finds_what_was_proposed_where_the_branch_is_absent_or_older(crew):
    ann, bob = crew.ann, crew.bob
    work, place = begin(ann)
    proposed(place)
    bob.ok("sync")
    older = place.rev("HEAD")
    place.write(".agentscm.toml", '[checks.test]\nrun = "true"\n')
    place.commit("More")
    _, review = proposed(place)
    bob.ok("sync")
    for name in ("topic", work, review[4:12]):
        assert bob.ok("gate", "status", "--rev", name)["verdict"] == bob.ok("work", "show", name)["verdict"]
        assert (
            bob.ok("verify", "--rev", name, "--policy", place.rev("HEAD"))["checks"][0]["tree"]
            == place.tree()
        )
    bob.git("branch", "topic", older)
    assert bob.ok("gate", "status", "--rev", work)["tree"] == place.tree()


def test_whoever_proposes_from_the_worktree_is_an_author(team):
    _, place = begin(team, "--as", "maintainer")
    first = proposed(place, *ANN)
    place.edit("a", {6: "more"}, "More")
    team.fails("forbidden", "propose", "topic", *BOB)
    assert proposed(place, *BOB) == first
    team.ok("review", "diff", "topic", *BOB)
    team.fails("forbidden", "review", "approve", "topic", *BOB)
    team.approve("topic", "--as", "maintainer")
    assert team.land("topic") == (["topic"], {})
    assert team.ok("work", "why", "a:6")["authors"] == ["ann", "bob"]


def test_a_lead_who_handed_commits_over_stays_an_author(team):
    _, place = begin(team, *ANN)
    place.ok("work", "handover", "--to", "bob", *ANN)
    proposed(place, *BOB)
    team.ok("review", "diff", "topic", *ANN)
    team.fails("forbidden", "review", "approve", "topic", *ANN)


def test_a_later_lead_is_an_author_and_an_earlier_one_can_reject(team):
    _, place = begin(team, *ANN)
    proposed(place, *ANN)
    place.ok("work", "handover", "--to", "bob", *ANN)
    place.edit("a", {6: "more"}, "More")
    place.ok("work", "handover", "--to", "cy", *BOB)
    proposed(place, "--as", "cy")
    team.ok("review", "diff", "topic", *BOB)
    team.fails("forbidden", "review", "approve", "topic", *BOB)
    team.ok("review", "diff", "topic", *ANN)
    team.ok("review", "reject", "topic", "-m", "No", *ANN)
    assert team.land("topic") == ([], {"topic": "review_rejected"})


@pytest.mark.parametrize("has_work", [True, False])
def test_a_handover_moves_the_review_and_the_leases(team, has_work):
    if has_work:
        place = begin(team, *ANN)[1]
    else:
        team.branch("topic", a={5: "topic"})
        place = team.worktree("topic")
    first = proposed(place, *ANN)
    place.ok("lease", "acquire", "a", *ANN)
    team.worktree("other").ok("lease", "acquire", "b", *ANN)
    assert team.ok("work", "handover", first[1], "--to", "bob", "-m", "Yours", *ANN)["leases"] == ["a"]
    assert team.holders() == {"a": "bob", "b": "ann"}
    assert [text.partition(" is ")[2] for text in inbox(team, *BOB)] == ["now led by bob: Yours"]
    place.edit("a", {6: "more"}, "More")
    place.fails("not_lead", "propose", *ANN)
    assert proposed(team, "topic", *BOB) == first


@pytest.mark.parametrize("who", ["ann", "bob"])
def test_abandoning_withdraws_the_review_and_frees_the_name(team, who):
    work, place = begin(team, *ANN)
    _, review = proposed(place, *ANN)
    place.ok("lease", "acquire", "a", *ANN)
    team.approve(review, *REVIEWER)
    refusal = team.fails("not_lead", "work", "finish", "topic", "--abandon", *BOB)
    assert "--abandon -m REASON" in refusal["suggested_command"]
    team.ok("work", "finish", "topic", "--abandon", "-m", "Gone", "--as", who)
    assert team.ok("review", "show", work)["review"]["status"] == "withdrawn"
    assert (team.holders(), team.land("--approved")) == ({}, ([], {}))
    assert inbox(team, *ANN) == (["Topic was abandoned: Gone"] if who == "bob" else [])
    assert proposed(place, *BOB)[1] != review
    assert team.ok("review", "show", work)["review"]["review_id"] == review


def test_a_reused_branch_name_is_a_new_change(team):
    old_work, place = begin(team, *ANN)
    _, old_review = proposed(place, *ANN)
    team.git("worktree", "remove", place.path)
    team.git("branch", "-D", "topic")
    work, place = begin(team, *ANN, folder="again")
    assert proposed(place, *ANN)[1] != old_review
    assert team.ok("land", "topic")["finished_work"] == [work]
    assert team.ok("work", "show", old_review)["id"] == old_work


@pytest.mark.parametrize("ending", [("land", "topic"), ("work", "finish", "topic", "--abandon", *ANN)])
def test_a_reused_name_has_nothing_of_work_that_was_never_proposed(team, ending):
    _, place = begin(team, *ANN)
    team.ok(*ending)
    team.git("worktree", "remove", place.path)
    team.git("branch", "-D", "topic")
    team.git("branch", "topic")
    assert team.ok("work", "clean")["removed"] == []
    team.worktree("topic").edit("b", {5: "new"}, "New")
    assert team.land("topic") == (["topic"], {})


def test_a_renamed_branch_keeps_its_work(team):
    work, place = begin(team, *ANN)
    proposed(place, *ANN)
    place.git("branch", "-m", "better")
    place.edit("a", {6: "more"}, "More")
    assert team.ok("work", "show", proposed(place, *ANN)[1])["id"] == work
    assert team.ok("land", "better")["finished_work"] == [work]


def test_abandoned_work_keeps_its_end_and_its_author_under_another_name(team):
    _, place = begin(team, *ANN)
    place.ok("work", "finish", "--abandon", *ANN)
    place.git("branch", "-m", "better")
    assert team.land("better") == ([], {"better": "abandoned"})
    place.git("branch", "-m", "topic")
    proposed(place, *BOB)
    team.ok("review", "diff", "topic", *ANN)
    team.fails("forbidden", "review", "approve", "topic", *ANN)


def test_a_change_passes_between_clones(tmp_path):
    crew = Crew(tmp_path)
    work, place = begin(crew.ann, *ANN)
    first = proposed(place, *ANN)
    place.edit("a", {6: "unfinished"}, "More")
    place.git("push", "origin", "topic")
    place.ok("work", "handover", "--to", "bob", *ANN)
    crew.ann.ok("sync")
    crew.bob.git("fetch")
    crew.bob.git("switch", "topic")
    crew.bob.edit("a", {6: "finished"}, "More", "--amend")
    assert proposed(crew.bob, *BOB) == first
    assert inbox(crew.bob, *BOB) == ["Topic is now led by bob."]
    place.fails("not_lead", "propose", *ANN)
    crew.ann.approve(first[1], *REVIEWER)
    assert crew.ann.ok("land", "--approved", "--push")["finished_work"] == [work]
    assert "finished" in crew.origin.git("show", "main:a").split()


@pytest.mark.parametrize("words", [("work", "finish", "--abandon"), ("propose", "--local")])
def test_a_replaced_lead_who_has_not_synced_changes_no_review(tmp_path, words):
    crew = Crew(tmp_path)
    work, place = begin(crew.ann, *ANN)
    draft, review = proposed(place, *ANN)
    head = place.git("rev-parse", "HEAD")
    crew.bob.ok("sync")
    crew.bob.ok("work", "handover", work, "--take", "-m", "Gone", *BOB)
    crew.bob.ok("sync")
    place.edit("a", {6: "late"}, "Late")
    place.ok(*words, *ANN)
    for clone in (crew.ann, crew.bob):
        clone.ok("sync")
        assert clone.ok("review", "show", review)["review"]["status"] == "open"
    crew.bob.ok("work", "handover", draft, "--to", "ann", *BOB)
    crew.bob.approve(review, *REVIEWER)
    crew.bob.ok("land", review, "--push")
    assert crew.origin.git("rev-parse", "main^2") == head


def test_the_plan_of_a_push_knows_the_work_on_the_remote(tmp_path):
    crew = Crew(tmp_path)
    _, place = begin(crew.ann, *ANN)
    proposed(place, *ANN)
    crew.bob.ok("sync")
    place.ok("work", "checkpoint", "--blocker", "Wait", *ANN)
    crew.ann.ok("sync")
    assert crew.bob.land("topic", "--push", "-n") == ([], {"topic": "declared"})


def test_no_message_tells_of_work_that_stays_here(tmp_path):
    crew = Crew(tmp_path)
    crew.ann.ok("work", "start", "Private idea", *ANN)
    crew.ann.ok("work", "handover", "--to", "bob", *ANN)
    crew.ann.ok("work", "finish", "--abandon", *BOB)
    crew.ann.ok("sync")
    assert not crew.origin.holds("Private idea")
