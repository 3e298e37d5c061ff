"""Has upstream taken this patch? Forecast and rebase must give the same answer."""

import pytest
from templates import built_once
from world import numbered

FIX = {5: "the fix"}


@built_once
def fix(fork):
    fork.edit("a", FIX, "Fix it")
    fork.edit("b", FIX, "Unrelated")
    fork.ok("init")
    fork.upstream.edit("d", {2: "noise"}, "Noise")
    return fork


def assert_dropped(fork, taker):
    patch = fork.forecast()["fix-it"]
    assert (patch["fate"], patch["upstream_commit"]) == ("upstreamed", taker)
    result = fork.ok("rebase")
    details = result["notices"]["upstream_patch_dropped"]["details"]
    assert (details["patch"], details["commit"], details["upstream_commit"]) == (
        "fix-it",
        patch["commit"],
        taker,
    )
    assert fork.git("merge-base", "--is-ancestor", patch["commit"], details["recovery_tag"]) == ""
    assert fork.names() == ["unrelated"]
    assert fork.read("a") == fork.upstream.read("a")


def test_taken_exactly(fix):
    assert_dropped(fix, fix.upstream.edit("a", FIX, "Under another subject"))


def test_taken_then_edited(fix):
    taker = fix.upstream.edit("a", FIX, "Under another subject")
    fix.upstream.edit("a", {5: "a better fix"}, "Improve")
    assert_dropped(fix, taker)


def test_taken_among_other_neighbours_then_edited(fix):
    fix.upstream.edit("a", {7: "a neighbour"}, "Nearby")
    taker = fix.upstream.edit("a", FIX, "Under another subject")
    fix.upstream.edit("a", {5: "a better fix"}, "Improve")
    assert_dropped(fix, taker)


def test_taken_inside_a_larger_commit(fix):
    taker = fix.upstream.edit("a", {**FIX, 15: "more"}, "Squashed")
    fix.upstream.edit("a", {18: "later"}, "Later")
    assert_dropped(fix, taker)


def test_taken_by_merging_the_very_commit(fix):
    taker = fix.rev("HEAD^")
    fix.git("branch", "for-upstream", taker)
    fix.upstream.git("pull", "--no-rebase", fix.path, "for-upstream")
    assert_dropped(fix, taker)


def test_taken_reverted_and_taken_again(fix):
    fix.upstream.edit("a", FIX, "Fix it")
    fix.upstream.git("revert", "HEAD")
    fix.upstream.git("revert", "HEAD")
    assert_dropped(fix, fix.upstream.rev("HEAD"))


def test_taken_then_reverted_is_kept_with_a_notice(fix):
    fix.upstream.edit("a", FIX, "Fix it")
    fix.upstream.git("revert", "HEAD")
    for result in (fix.ok("rebase", "-n"), fix.ok("rebase")):
        assert (result["patches"][0]["fate"], result["patches"][0]["upstream_commit"]) == ("clean", None)
        notice = result["notices"]["upstream_patch_reverted"]
        assert notice["details"]["upstream_commit"] == fix.upstream.rev("HEAD")
    assert fix.read("a") == numbered(FIX)


def test_taken_silently_reverted_then_edited_is_a_conflict(fix):
    fix.upstream.edit("a", FIX, "Fix it")
    reverter = fix.upstream.edit("a", {5: "line 5", 15: "other"}, "Clean up")
    fix.upstream.edit("a", {5: "something else"}, "Rework")
    patch = fix.forecast()["fix-it"]
    assert (patch["fate"], patch["reverted_by"]) == ("conflict", reverter)


@pytest.mark.parametrize(
    ("patch", "later", "fate"),
    [
        (FIX, [{**FIX, 6: "next"}], "upstreamed"),
        (FIX, [{**FIX, 6: "next"}, {6: "next"}], "conflict"),
        (FIX, [{5: "a better fix"}, {5: "line 5;"}], "conflict"),
        ({**FIX, 15: "more"}, [{5: "a better fix"}], "conflict"),
        ({5: "line 5\nnew"}, [{5: "line 5\nnew, improved"}], "upstreamed"),
        ({5: "line 5\nnew"}, [{5: "line 5\nnew\nnew next"}, {5: "line 5\nnew next"}], "conflict"),
        ({5: "line 5 checked"}, [{5: "row 5 checked"}, {5: "row 5"}], "conflict"),
        ({5: "line 5\ncheck(user);"}, [{5: "line 5\nlog(request);"}], "conflict"),
        ({5: "line 5\ncheck(user);"}, [{5: "line 5\n// check(user);"}], "conflict"),
        ({5: "5 line"}, [{5: "row 5"}], "conflict"),
    ],
)
def test_an_edit_is_told_from_a_back_out(fork, patch, later, fate):
    fork.commit("Fix it", {"a": numbered(patch)})
    fork.ok("init")
    for version in (patch, *later):
        fork.upstream.commit("Work", {"a": numbered(version)})
    assert fork.forecast()["fix-it"]["fate"] == fate


def test_taken_on_a_branch_whose_merge_prefers_other_lines_is_a_conflict(fix):
    fix.upstream.git("switch", "-c", "side")
    fix.upstream.edit("a", FIX, "Fix it")
    fix.upstream.edit("a", {15: "more"}, "More")
    fix.upstream.git("switch", "main")
    fix.upstream.edit("a", {5: "another fix"}, "Fix it their way")
    fix.upstream.git("merge", "-X", "ours", "side")
    assert fix.forecast()["fix-it"]["fate"] == "conflict"


def test_taken_renamed_and_edited(fix):
    taker = fix.upstream.edit("a", FIX, "Fix it")
    fix.upstream.git("mv", "a", "z")
    fix.upstream.commit("Rename")
    fix.upstream.edit("z", {5: "a better fix"}, "Improve")
    assert fix.forecast()["fix-it"]["upstream_commit"] == taker


def test_flattening_keeps_what_came_back_in_a_merge_and_was_then_reverted(fix):
    fix.upstream.edit("a", FIX, "Taken")
    fix.git("pull", "--no-rebase", "upstream", "main")
    fix.upstream.git("revert", "HEAD")
    fix.ok("rebase", "--flatten")
    assert (fix.names(), fix.read("a")) == (["fix-it", "unrelated"], numbered(FIX))


def test_taken_then_half_reverted_is_not_dropped(fork):
    both = {"a": numbered(FIX), "b": numbered(FIX)}
    fork.commit("Fix both", both)
    taker = fork.upstream.commit("Fix both", both)
    fork.upstream.commit("Rework", {"a": numbered({5: "better"}), "b": numbered()})
    fork.ok("init")
    patch = fork.forecast()["fix-both"]
    assert (patch["fate"], patch["similar_commits"]) == ("conflict", [taker])


def test_taken_in_changed_form_is_never_dropped_unasked(fix):
    similar = fix.upstream.edit("a", {5: "the fix, their way"}, "Fix it")
    patch = fix.forecast()["fix-it"]
    assert (patch["fate"], patch["similar_commits"], patch["upstream_commit"]) == (
        "conflict",
        [similar],
        None,
    )
    details = fix.fails("operation_conflict", "rebase")["details"]
    assert [commit["commit"] for commit in details["similar_commits"]] == [similar]


def test_taken_with_the_line_elsewhere_is_kept_and_pointed_out(fork):
    fork.edit("a", {3: "line 3\nimport thing"}, "Import the thing")
    similar = fork.upstream.edit("a", {15: "line 15\nimport thing"}, "Their words")
    fork.ok("init")
    for result in (fork.ok("rebase", "-n"), fork.ok("rebase")):
        assert (result["patches"][0]["fate"], result["patches"][0]["similar_commits"]) == ("clean", [similar])
        assert "similar_commits_found" in result["notices"]


def test_a_change_of_other_white_space_is_not_the_same_change(fork):
    fork.edit("a", {5: "\tline 5"}, "Indent")
    fork.upstream.edit("a", {5: "  line 5"}, "Reformat")
    fork.ok("init")
    assert fork.forecast()["indent"]["fate"] == "conflict"


def test_the_same_change_in_a_twin_function_is_not_the_patch(fork):
    def code(*calls):
        steps = [f"  step{n}();\n" for n in range(8)]
        return "".join(
            f"fn{n}() {{\n{''.join([*steps[:4], call, *steps[4:]])}" for n, call in enumerate(calls)
        )

    fork.upstream.commit("Twins", {"f.c": code("old\n", "old\n")})
    fork.git("pull", "upstream", "main")
    fork.commit("Fix the first", {"f.c": code("new\n", "old\n")})
    fork.ok("init")
    fork.upstream.commit("Fix the second", {"f.c": code("old\n", "new\n")})
    fork.upstream.commit("Edit the first", {"f.c": code("other\n", "new\n")})
    assert [patch["fate"] for patch in fork.forecast().values()] == ["conflict"]
