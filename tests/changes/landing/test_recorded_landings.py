"""Where a merge departs from git's own, because a squash or a rebase was recorded, and where it does not."""

import pytest
from world import numbered


@pytest.mark.parametrize("strategy", ["squash", "rebase"])
@pytest.mark.parametrize("rollback", ["with another", "in part", "reviewed"])
def test_what_was_rolled_back_lands_again(team, strategy, rollback):
    team.branch("one", a={5: "one"}, b={5: "one"})
    team.branch("two", c={5: "two"})
    if rollback == "reviewed":
        team.submit("one")
    start, wanted = team.commit("Move on"), team.tree("one")
    team.land("one", "two", "--strategy", strategy)
    team.git("checkout", start, "--", *("bc" if rollback == "in part" else "abc"))
    team.commit("Roll back")
    assert team.ok("collisions")["merged_branches"] == []
    assert team.land("one", "--strategy", strategy) == (["one"], {})
    assert team.tree() == wanted


@pytest.mark.parametrize("how", ["amended", "rolled back beside an edit"])
def test_a_branch_that_goes_on_after_a_landing_that_is_gone_merges_as_in_git(team, how):
    team.branch("one", a={5: "one"}, b={5: "one"})
    start = team.commit("Move on")
    team.land("one", "--strategy", "squash")
    team.git("checkout", start, "--", "a", "b")
    if how == "amended":
        team.commit("Something else", {"other": "1\n"}, "--amend")
    else:
        team.edit("a", {6: "beside"}, "Roll back")
    with team.on("one"):
        team.commit("More", {"more": "1\n"})
    if how == "amended":
        wanted = team.git("merge-tree", "--write-tree", "main", "one")
        assert (team.land("one"), team.tree()) == ((["one"], {}), wanted)
    else:
        assert team.land("one") == ([], {"one": "conflict"})


@pytest.mark.parametrize(("left", "is_merged"), [({5: "better"}, False), ({5: "better", 15: "one"}, True)])
def test_an_edit_of_one_hunk_does_not_hide_that_another_was_taken_out(team, left, is_merged):
    team.branch("one", a={5: "one", 15: "one"})
    team.commit("Move on")
    team.land("one", "--strategy", "squash")
    team.commit("Rework", {"a": numbered({1: "the file a", **left})})
    assert bool(team.ok("collisions")["merged_branches"]) == is_merged


def test_another_clone_knows_what_was_squashed(crew):
    ann, bob = crew.ann, crew.bob
    ann.branch("lower", a={5: "lower"})
    ann.branch("gone", b={5: "never pushed"})
    ann.git("push", "origin", "lower")
    bob.git("fetch")
    bob.branch("upper", "origin/lower", a={5: "upper"})
    ann.land("lower", "gone", "--strategy", "squash", "--push")
    bob.git("pull")
    report = bob.ok("collisions")
    assert [(item["id"], item["base_merge"]["result"]) for item in report["items"]] == [("upper", "clean")]
    assert bob.land("upper") == (["upper"], {})
    assert bob.git("diff", "--name-only", "upper", "main") == "b"


def test_the_forges_squash_counts_once_it_has_been_read(crew, forge_for):
    ann, forge = crew.ann, forge_for("github", crew.origin, crew.ann)
    ann.branch("lower", a={5: "lower"})
    ann.branch("upper", "lower", a={5: "upper"})
    ann.ok("pr", "create", "lower")
    ann.git("merge", "--squash", "lower")
    squash = ann.commit("Lower (#1)")
    ann.git("push")
    assert ann.land("upper") == ([], {"upper": "conflict"})
    forge.requests[0].update(state="merged", merge=squash)
    ann.ok("pr", "refresh")
    assert ann.land("upper") == (["upper"], {})
    assert ann.tree() == ann.tree("upper")


def test_a_rebase_does_not_take_a_fix_off_the_target_that_a_merge_keeps(team):
    team.branch("topic", a={5: "fix"})
    team.commit("Move on")
    team.git("cherry-pick", "topic")
    with team.on("topic"):
        team.git("revert", "--no-edit", "HEAD")
        team.edit("b", {5: "feature"}, "Feature")
    assert team.land("topic", "--strategy", "rebase") == ([], {"topic": "cannot_merge"})


@pytest.mark.parametrize("strategy", ["squash", "rebase"])
def test_what_a_driver_discards_has_not_landed(team, strategy):
    team.git("config", "merge.ours.driver", "true")
    team.commit("Attributes", {".gitattributes": "a merge=ours\n"})
    team.branch("topic", a={5: "topic"})
    team.commit("Move on", {"a": numbered({1: "the file a", 15: "main"})})
    assert team.ok("collisions")["merged_branches"] == []
    assert team.land("topic", "--strategy", strategy) == ([], {"topic": "cannot_merge"})
