"""Plain git needs no repair."""

import pytest
from world import numbered


def identities(repo):
    return [(patch["id"], patch["name"]) for patch in repo.patches()]


def test_an_amended_patch_is_the_same_patch(series):
    before = identities(series)
    series.edit("c", {9: "more"}, "Quite another subject", "--amend")
    assert identities(series) == before
    assert series.patches()[-1]["commit"] == series.rev("HEAD")


def test_a_patch_is_found_by_its_change_when_author_and_subject_are_new(series):
    before = identities(series)
    series.commit("Reworded", None, "--amend", "--reset-author")
    assert identities(series) == before


def test_a_patch_is_found_by_its_subject_when_all_else_is_new(series):
    before = identities(series)
    series.edit("c", {9: "more"}, "Patch c", "--amend", "--reset-author")
    assert identities(series) == before


def test_interactive_rebase_reorders_and_drops(series):
    a, _, c = identities(series)
    series.git("rebase", "-i", "v1", env={"GIT_SEQUENCE_EDITOR": "sed -i.old -e '1{h;d;}' -e 2d -e 3G"})
    assert identities(series) == [c, a]


def test_plain_rebase_gives_a_new_base_and_the_same_patches(series):
    before = identities(series)
    series.git("pull", "--rebase", "upstream", "main")
    assert identities(series) == before
    assert series.ok("status")["base"] == series.upstream.rev("main")


@pytest.mark.parametrize("known_as", ["tag", "branch"])
def test_plain_rebase_onto_a_release_off_upstreams_branch(series, known_as):
    before = identities(series)
    series.upstream.git("switch", "-c", "maint", "v1")
    release = series.upstream.edit("d", {9: "fix"}, "Maintenance")
    series.upstream.git("tag", "v1.1")
    series.git("fetch", "--no-tags", "upstream", *(["tag", "v1.1"] if known_as == "tag" else []))
    series.git("rebase", release)
    assert (identities(series), series.ok("status")["base"]) == (before, release)


def test_a_commit_put_below_the_patches_is_a_patch(series):
    series.git("switch", "--detach", "v1")
    series.commit("Groundwork", {"e": "new\n"})
    series.git("rebase", "HEAD", "main")
    assert series.names() == ["groundwork", "patch-a", "patch-b", "patch-c"]


def test_new_commits_are_patches_and_reading_stores_nothing(series):
    series.commit("Patch a")
    before = series.everything()
    assert series.names() == ["patch-a", "patch-b", "patch-c", "patch-a-2"]
    for words in (["status"], ["log"], ["operation", "status"], ["patch", "show", "patch-a-2"]):
        series.ok(*words)
    assert series.everything() == before


def test_the_series_follows_a_renamed_branch_but_not_a_copy(series):
    before = identities(series)
    series.git("branch", "-m", "trunk")
    assert identities(series) == before
    assert series.ok("rebase")["branch"] == "trunk"
    series.git("branch", "-c", "copy")
    assert identities(series) == before
    series.git("switch", "copy")
    assert "trunk" in series.fails("not_initialized", "status")["causes"][0]


def test_a_branch_deleted_and_made_again_gets_its_series_back(series):
    series.edit("c", {9: "more"}, "Renamed", "--amend")
    tip = series.rev("HEAD")
    series.git("switch", "--detach")
    series.git("branch", "-D", "main")
    series.git("switch", "-c", "main", tip)
    series.ok("init")
    assert series.names() == ["patch-a", "patch-b", "patch-c"]


def test_a_new_commit_of_the_same_second_does_not_inherit_a_dropped_patch(fork):
    same = ("--date", "1600000000 +0000")
    fork.edit("a", {1: "x"}, "One", *same)
    fork.edit("b", {1: "x"}, "Two", *same)
    fork.ok("init")
    fork.git("reset", "--hard", "HEAD^")
    fork.edit("c", {1: "x"}, "Three", *same)
    assert fork.names() == ["one", "three"]


def test_patches_that_cannot_be_told_apart_are_reported(fork):
    fork.edit("a", {1: "x"}, "Fix")
    fork.edit("a", {9: "x"}, "Fix")
    fork.ok("init")
    old = {patch["id"] for patch in fork.patches()}
    fork.git("reset", "--hard", "v1")
    fork.commit("Fix", {"a": numbered({5: "y"})})
    listed = fork.ok("patch", "list")
    assert "patch_identity_ambiguous" in listed["notices"]
    assert listed["patches"][0]["id"] not in old


def test_commits_that_a_rebase_leaves_below_the_base_are_named(fork):
    below = fork.commit("Below", {"x": "1\n"})
    fork.commit("Above", {"y": "1\n"})
    fork.upstream.commit("More")
    fork.ok("init", "--base", "HEAD~")
    assert fork.ok("rebase", "-n")["notices"]["commits_left_behind"]["details"]["commits"] == [below]


def test_amending_after_an_appended_publication_adds_no_patch_and_loses_nothing(series):
    series.ok("publish")
    series.ok("rebase")
    series.ok("publish", "--append")
    series.write("c", "amended\n")
    series.git("commit", "--all", "--amend", "--no-edit")
    assert series.names() == ["patch-a", "patch-b", "patch-c"]
    series.upstream.commit("More")
    series.ok("rebase")
    assert series.read("c") == "amended\n"


def test_a_branch_that_merged_two_lines_of_upstream_keeps_its_patches_once_recorded(series):
    upstream = series.upstream
    upstream.git("switch", "-c", "maint", "v1")
    upstream.commit("Maintenance", {"m": "1\n"})
    upstream.git("switch", "main")
    upstream.git("merge", "maint")
    series.git("fetch", "upstream")
    series.git("merge", "upstream/main^")
    series.git("merge", "upstream/maint")
    series.ok("publish")
    assert series.names() == ["patch-a", "patch-b", "patch-c"]
