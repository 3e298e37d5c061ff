"""Which branches collide, and how that is told."""

import json
import os
import signal
import subprocess
import time

import pytest
from running import validator
from templates import built_once
from world import Repo, Team, numbered


@built_once
def three(team):
    team.branch("one", a={5: "one"}, b={5: "one"})
    team.branch("two", a={5: "two"})
    team.branch("three", b={15: "three"}, c={3: "three"})
    return team


def items(repo, *words):
    return {item["id"]: item for item in repo.ok("collisions", *words)["items"]}


def test_conflicts_and_shared_files_need_no_set_up_and_leave_only_a_cache(three):
    before = three.everything()
    report = three.ok("collisions")
    assert (report["profile"], report["base"]) == ("git-agentscm-collisions/v1", "main")
    assert [(p["level"], p["items"], p["shared_paths"], p["git_merge"]) for p in report["collisions"]] == [
        ("conflict", ["one", "two"], ["a"], {"result": "conflict", "conflicted_paths": ["a"]}),
        ("same-file", ["one", "three"], ["b"], {"result": "clean", "conflicted_paths": []}),
    ]
    assert {item["id"]: item["paths_total"] for item in report["items"]} == {"one": 2, "two": 1, "three": 2}
    assert {f: text for f, text in three.everything().items() if "cache" not in f.parts} == before
    assert three.ok("collisions") == report


def test_a_conflict_with_the_base_is_not_blamed_on_a_pair(team):
    team.branch("stale", a={3: "stale"}, b={3: "stale"})
    team.edit("a", {3: "base"}, "Base")
    team.branch("elsewhere", c={3: "x"})
    team.branch("nearby", a={15: "nearby"})
    team.branch("rival", b={3: "rival"})
    assert team.git("merge-tree", "stale", "elsewhere", check=False) is None
    assert team.collisions() == {"nearby stale": "same-file", "rival stale": "conflict"}
    stale = items(team)["stale"]
    assert stale["base_merge"] == {"result": "conflict", "conflicted_paths": ["a"]}
    assert stale["base_conflicts"][0]["sides"][0]["lines"] == [[3, 3]]
    assert team.ok("collisions")["collisions"][0]["git_merge"]["conflicted_paths"] == ["b"]


def test_two_edits_of_a_file_that_the_base_deleted_do_not_conflict_with_each_other(team):
    team.branch("one", a={3: "one"})
    team.branch("two", a={15: "two"})
    team.commit("Remove a", {"a": None})
    assert team.collisions() == {"one two": "same-file"}


def test_stacked_branches_do_not_collide_and_siblings_only_on_their_own_commits(team):
    team.branch("bottom", a={5: "bottom"})
    team.branch("top", "bottom", a={5: "top"}, b={3: "top"})
    team.branch("sibling", "bottom", c={3: "sibling"})
    assert team.collisions() == {}
    team.branch("sibling", b={3: "sibling"})
    assert [p["shared_paths"] for p in team.ok("collisions")["collisions"]] == [["b"]]
    assert items(team)["top"]["below"] == ["bottom"]


def test_taking_back_a_shared_commit_conflicts_with_building_on_it(team):
    team.branch("builds", a={5: "shared"})
    team.branch("reverts", "builds", a={5: "line 5"}, b={3: "more"})
    team.branch("builds", a={5: "further"})
    assert team.collisions() == {"builds reverts": "conflict"}


def test_siblings_that_rename_and_delete_a_file_of_their_common_commit_conflict(team):
    with team.on("renames"):
        team.commit("Shared", {"x": numbered()})
        team.git("branch", "deletes")
        team.commit("Rename", {"x": None, "y": numbered()})
    with team.on("deletes"):
        team.commit("Delete", {"x": None, "other": "1\n"})
    assert team.collisions() == {"deletes renames": "conflict"}


def test_a_change_that_the_base_has_too_conflicts_in_one_order_only(team):
    team.branch("old", a={5: "same"}, b={3: "more"})
    team.edit("a", {5: "same"}, "The same change")
    team.branch("new", a={5: "further"})
    assert team.collisions() == {"new old": "conflict"}


def test_branches_meet_in_a_file_that_the_base_renamed(team):
    team.branch("old", a={5: "old"})
    team.git("mv", "a", "z")
    team.commit("Rename")
    team.branch("new", z={5: "new"})
    pair = team.ok("collisions")["collisions"][0]
    assert (pair["level"], pair["shared_paths"]) == ("conflict", ["z"])


@pytest.mark.parametrize("how", ["merge", "squash", "rebase"])
@pytest.mark.parametrize("later", [None, "edited", "renamed"])
def test_merged_branches_are_counted_and_left_out(team, how, later):
    team.branch("done", a={5: "done"}, b={5: "done"})
    team.edit("a", {8: "meanwhile"}, "Meanwhile")
    team.land("done", "--strategy", how)
    if later == "edited":
        team.edit("a", {5: "later"}, "Later")
    elif later:
        team.commit("Later", {"a": None, "b": "rewritten\n"})
    report = team.ok("collisions")
    assert (report["items"], report["merged"], report["merged_branches"]) == ([], 1, ["done"])


def test_a_branch_that_was_squashed_and_reverted_or_went_on_is_an_item(team):
    team.branch("reverted", a={5: "x"})
    team.branch("went-on", b={5: "x"})
    for name in ("went-on", "reverted"):
        team.git("merge", "--squash", name)
        team.commit("Land")
    team.git("revert", "HEAD")
    team.branch("went-on", c={5: "more"})
    assert set(items(team)) == {"reverted", "went-on"}


def test_siblings_that_resolved_one_conflict_in_two_ways_collide(team):
    team.branch("lower", a={5: "lower"})
    team.edit("a", {5: "main"}, "Move on")
    for name, line in (("one", "lower"), ("two", "both")):
        with team.on(name, "lower"):
            team.git("merge", "main", check=False)
            team.resolve("a", {1: "the file a", 5: line})
            team.commit("Merge main")
    assert team.collisions() == {"one two": "conflict"}


def test_old_branches_are_counted_unless_asked_for(three, monkeypatch):
    monkeypatch.setenv("GIT_COMMITTER_DATE", f"{int(time.time()) - 15 * 86400} +0000")
    three.branch("old", d={3: "old"})
    assert three.ok("collisions")["inactive"] == 1
    assert "old" not in items(three)
    assert "old" in items(three, "--active-days", "0")
    assert set(items(three, "--refs", "old", "--refs", "t*")) == {"old", "two", "three"}
    three.fails("invalid_request", "collisions", "--refs", "absent")


def test_remote_branches_count_and_the_base_is_the_remotes_head(three):
    clone = three.clone("clone")
    clone.git("switch", "two")
    report = clone.ok("collisions")
    assert report["base"] == "origin/main"
    assert items(clone)["two"]["refs"] == ["refs/heads/two", "refs/remotes/origin/two"]
    assert clone.collisions() == {"origin/one two": "conflict", "origin/one origin/three": "same-file"}


def test_a_branch_collides_with_its_remote_only_if_that_is_someone_elses_work(three):
    clone = three.clone("clone")
    clone.git("switch", "three")
    clone.edit("c", {3: "amended"}, "Amended", "--amend")
    assert "origin/three three" not in clone.collisions()
    three.branch("three", c={3: "theirs"})
    clone.git("fetch")
    assert clone.collisions()["origin/three three"] == "conflict"


def test_the_base_can_be_named_and_is_never_guessed(three):
    three.git("branch", "-m", "main", "trunk")
    assert three.ok("collisions")["base"] == "trunk"
    three.git("branch", "-m", "trunk", "stable")
    assert "--base" in three.fails("not_found", "collisions")["suggested_command"]
    three.fails("invalid_request", "collisions", "--base", "absent")
    three.git("config", "agentscm.base", "stable")
    assert three.collisions() == three.collisions("--base", "stable") != {}


def test_what_cannot_be_analysed_is_skipped_by_name(three):
    three.git("switch", "--orphan", "pages")
    three.commit("Pages", {"index": "1\n"})
    three.git("switch", "main")
    assert [(s["id"], s["reason"]) for s in three.ok("collisions")["skipped"]] == [("pages", "unrelated")]
    shallow = three.clone("shallow", "--depth=1", "--no-single-branch")
    assert "--unshallow" in shallow.says("collisions", "--exit-code", status=1)


def test_a_merge_that_fails_is_unknown_and_spoils_no_other(three):
    three.branch("four", c={15: "four"})
    three.write(".git/info/attributes", "b merge=broken\n")
    three.git("config", "merge.broken.name", "a driver without a command")
    report = three.ok("collisions")
    results = {" ".join(pair["items"]): pair["git_merge"]["result"] for pair in report["collisions"]}
    assert results == {"one two": "conflict", "one three": "unknown", "four three": "clean"}
    assert [(s["id"], s["reason"]) for s in report["skipped"]] == [("one three", "merge_failed")]


def test_line_ranges_are_in_each_sides_own_file_and_diff_shows_only_those_hunks(team):
    team.branch("long", a={2: "x\ny\nz", 12: "long\nlonger", 20: "end"})
    team.branch("short", a={12: "short"})
    sides = team.ok("collisions", "--diff")["collisions"][0]["conflicts"][0]["sides"]
    assert [(side["item"], side["lines"]) for side in sides] == [("long", [[14, 15]]), ("short", [[12, 12]])]
    assert "+longer" in sides[0]["diff"]
    assert "+x" not in sides[0]["diff"]
    team.git("switch", "short")
    said = team.says("collisions", "--mine", "--diff")
    assert ("+longer" in said, "+short" in said) == (True, False)


@pytest.mark.parametrize("clean", [40, 4400])
def test_line_ranges_in_a_large_file_allow_for_the_other_sides_clean_changes(team, clean):
    rows = [f"{number:0999}\n" for number in range(9000)]
    team.commit("Large", {"large": "".join(rows)})
    for name, edits in {"one": {clean: "x\ny\nz\n", 4500: "one\n"}, "two": {4500: "two\n"}}.items():
        team.git("switch", "-c", name, "main")
        team.commit(name, {"large": "".join(edits.get(number, row) for number, row in enumerate(rows))})
    team.git("switch", "main")
    (conflict,) = team.ok("collisions")["collisions"][0]["conflicts"]
    assert [side["lines"] for side in conflict["sides"]] == [[[4503, 4503]], [[4501, 4501]]]


@pytest.mark.parametrize("style", ["diff3", "merge"])
def test_a_files_own_markers_do_not_move_the_ranges(team, style):
    team.git("config", "merge.conflictStyle", style)
    team.edit("a", {2: "<<<<<<< sample", 3: "=======", 4: ">>>>>>> sample"}, "Samples")
    team.branch("one", a={10: "======="}, b={7: "one"})
    team.branch("two", a={10: "two"}, b={7: "two"})
    found = team.ok("collisions")["collisions"][0]["conflicts"]
    assert [[side["lines"] for side in each["sides"]] for each in found] == [[[[10, 10]]] * 2, [[[7, 7]]] * 2]


def test_paths_and_mine_narrow_it(three):
    assert three.collisions("b") == {"one three": "same-file"}
    assert set(items(three, "c")) == {"three"}
    assert three.collisions("[ab]") == three.collisions(".") == three.collisions()
    three.git("switch", "two")
    assert three.collisions("--mine") == {"one two": "conflict"}
    three.write("sub/file", "")
    assert Repo(three.path / "sub").collisions("../a") == {"one two": "conflict"}
    three.fails("invalid_request", "collisions", "../outside")


def test_the_order_lands_most_items_untouched_and_keeps_stacks(team):
    team.branch("hub", a={5: "hub"}, b={5: "hub"})
    team.branch("z-bottom", a={5: "z"})
    team.branch("a-top", "z-bottom", c={3: "top"})
    team.branch("other", b={5: "other"})
    order = team.ok("collisions")["landing_order"]
    names = [step["item"] for step in order]
    assert names.index("z-bottom") < names.index("a-top")
    assert (names[-1], sorted(order[-1]["conflicts_with"])) == ("hub", ["a-top", "other", "z-bottom"])
    for name in names[:-1]:
        team.git("merge", name)


def test_exit_code_is_for_conflicts_and_for_incomplete_scans(three):
    assert three.run("collisions").status == 0
    outcome = three.run("collisions", "--exit-code", "--json")
    assert (outcome.status, json.loads(outcome.out)["status"]) == (1, "success")
    assert three.run("collisions", "--exit-code", "b").status == 0
    three.branch("four", b={10: "four"})
    assert "incomplete" in three.says("collisions", "--exit-code", "b", "--max-pairs", "1", status=1)


def test_a_timeout_gives_a_truncated_report(three):
    three.write(".git/info/attributes", "a merge=slow\n")
    three.git("config", "merge.slow.driver", "sleep 1")
    three.edit("a", {15: "base"}, "Base")
    report = three.ok("collisions", "--timeout", "1")
    assert report["truncated"]
    assert {pair["git_merge"]["result"] for pair in report["collisions"]} == {"unknown"}


def test_the_cache_spares_the_merges_and_follows_attributes_and_damage(three, tmp_path, monkeypatch):
    expected = three.collisions()
    monkeypatch.setenv("GIT_TRACE", str(trace := tmp_path / "trace"))
    assert three.collisions() == expected
    assert "merge-tree" not in trace.read_text()
    three.write(".git/info/attributes", "a merge=union\n")
    assert three.collisions()["one two"] == "same-file"
    (three.path / ".git/info/attributes").unlink()
    for file in (three.path / ".git/agentscm/cache/collisions").iterdir():
        file.write_bytes(file.read_bytes()[:-9])
    assert three.collisions() == expected


def test_the_terminal_shows_conflicts_first_and_a_matrix_where_it_fits(three, monkeypatch):
    said = three.says("collisions")
    assert said.index("conflict  one and two") < said.index("one and three: b") < said.index("X conflict")
    assert "line 5 in one; line 5 in two" in said
    monkeypatch.setenv("COLUMNS", "15")
    assert "X conflict" not in three.says("collisions")


def test_odd_names_and_binary_files(team):
    names = ["-dash", "new\nline", os.fsdecode(b"caf\xe9"), "with space", "\x1b[31m"]
    team.commit("Odd", dict.fromkeys(names, numbered()) | {"binary": b"\0"})
    for side in ("one", "two"):
        with team.on(side):
            team.commit(side, dict.fromkeys(names, numbered({3: side})) | {"binary": b"\0" + side.encode()})
    for _ in ("cold", "cached"):
        pair = team.ok("collisions", "--diff")["collisions"][0]
        assert pair["git_merge"]["conflicted_paths"] == sorted([*names, "binary"])
    assert "\x1b" not in team.says("collisions", "--diff")


def test_bare_and_sha256_repositories(tmp_path):
    team = Team(tmp_path / "team", "--object-format=sha256")
    team.branch("one", a={5: "one"})
    team.branch("two", a={5: "two"})
    assert team.clone("bare", "--bare").collisions("--worktrees", "a") == {"one two": "conflict"}


def test_watch_prints_each_change_until_interrupted(three):
    command = ["git-agentscm", "collisions", "--watch", "--json"]
    with subprocess.Popen(command, cwd=three.path, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as watcher:
        try:
            first = json.loads(watcher.stdout.readline())
            three.git("branch", "-D", "two")
            second = json.loads(watcher.stdout.readline())
        finally:
            watcher.send_signal(signal.SIGINT)
        assert (watcher.wait(), watcher.stderr.read().strip()) == (130, b"")
    validator("response").validate(second)
    assert [len(each["result"]["collisions"]) for each in (first, second)] == [2, 1]


def test_mine_is_what_is_checked_out_even_when_detached_or_not_named(three):
    three.git("switch", "two")
    assert three.collisions("--mine", "--refs", "one") == {"one two": "conflict"}
    three.git("switch", "--detach")
    assert three.collisions("--mine") == {"one two": "conflict"}
    three.commit("As in a pull request's test merge")
    assert three.collisions("--mine") == {"HEAD one": "conflict"}


def test_a_branch_that_was_squashed_reverted_and_overtaken_is_an_item(team):
    team.branch("topic", a={5: "topic"})
    team.land("topic", "--strategy", "squash")
    team.git("revert", "HEAD")
    team.edit("a", {5: "later"}, "Later")
    assert items(team)["topic"]["base_merge"]["result"] == "conflict"


def test_a_submodules_merge_is_not_served_from_a_worktree_that_lacks_it(team, tmp_path):
    inner = Team(tmp_path / "inner")
    start, first, second = inner.rev("HEAD"), inner.commit("First"), inner.commit("Second")
    team.git("-c", "protocol.file.allow=always", "submodule", "add", inner.path, "sub")
    for branch, commit in (("main", start), ("one", first), ("two", second)):
        with team.on(branch):
            team.git("-C", "sub", "checkout", commit)
            team.commit(branch)
    assert team.worktree("without").collisions() == {"one two": "conflict"}
    assert team.collisions() == {"one two": "same-file"}
