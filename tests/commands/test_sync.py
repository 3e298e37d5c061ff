"""Several maintainers on one series."""

import os
import random

import pytest
from maintainers import colleague_of, converge, refresh
from world import numbered

pytestmark = pytest.mark.slow

SEEDS = int(os.environ.get("AGENTSCM_TEST_SEEDS", "1"))


@pytest.mark.parametrize("documents", [False, True])
def test_edits_to_different_patches_merge(series, documents):
    if documents:
        series.ok("documents", "--ledger", "PATCHES.md", "--exports", "patches")
    me, colleague = series, colleague_of(series)
    refresh(colleague, "a", {9: "theirs"})
    colleague.ok("patch", "edit", "patch-b", "-p", "Theirs", "-a", "x")
    colleague.ok("publish")
    refresh(me, "c", {9: "mine"})
    me.ok("patch", "edit", "patch-b", "-u", "Mine", "-a", "y")
    me.ok("patch", "rename", "patch-a", "first")
    assert me.fails("remote_advanced", "publish")["suggested_command"] == "git agentscm sync"
    before = me.refs()
    assert (me.ok("sync", "-n")["series"]["changed"], me.refs()) == (["patch-a", "patch-b"], before)
    assert me.ok("sync")["unpublished"]
    assert me.touched()[:3] == [["a"], ["b"], ["c"]]
    assert (me.read("a"), me.read("c")) == (
        numbered({3: "fork", 9: "theirs"}),
        numbered({3: "fork", 9: "mine"}),
    )
    first, second, *_ = me.patches()
    assert (first["name"], second["purpose"], second["upstream_status"]) == ("first", "Theirs", "Mine")
    assert second["scope"] == ["b", "x", "y"]
    converge(me, colleague)


@pytest.mark.parametrize("who", ["me", "colleague"])
def test_a_new_patch_on_one_side_and_a_rebase_on_the_other(both, who):
    me, colleague = both
    rebaser, adder = (me, colleague) if who == "me" else (colleague, me)
    me.upstream.edit("b", {3: "fork"}, "Took b")
    rebaser.ok("rebase")
    adder.commit("New", {"x": "1\n"})
    colleague.ok("publish")
    me.ok("sync")
    assert (me.names(), me.rev("HEAD~3")) == (["patch-a", "patch-c", "new"], me.upstream.rev("main"))
    converge(me, colleague)


def test_a_plain_commit_that_a_colleague_pushed_joins_a_rewritten_series(both):
    me, colleague = both
    colleague.commit("Plain", {"x": "1\n"})
    colleague.git("push")
    me.ok("rebase")
    me.commit("Mine", {"y": "1\n"})
    assert me.ok("sync")["series"]["arrived"] == ["plain"]
    assert me.names() == ["patch-a", "patch-b", "patch-c", "plain", "mine"]
    converge(me, colleague)


def test_before_the_first_publication_plain_commits_are_merged_too(series):
    colleague = series.origin.clone("colleague")
    colleague.commit("Plain", {"x": "1\n"})
    colleague.git("push")
    series.ok("sync")
    assert series.ok("publish")["fast_forward"]
    assert series.names() == ["plain", "patch-a", "patch-b", "patch-c"]


@pytest.mark.parametrize("ending", ["continue", "abort"])
def test_rival_edits_of_one_patch_stop_as_a_conflict(both, ending):
    me, colleague = both
    refresh(colleague, "b", {9: "theirs", 15: "only theirs"})
    colleague.ok("publish")
    refresh(me, "b", {9: "mine", 19: "only mine"})
    old = me.rev("HEAD")
    me.change("d", {9: "uncommitted"})
    details = me.fails("operation_conflict", "sync")["details"]
    assert (details["patch"], details["paths"], me.git("status", "--short")) == ("patch-b", ["b"], "UU b")
    assert me.read("b").count("<<<<<<<") == 1
    if ending == "abort":
        me.ok("operation", "abort", "-y")
        assert (me.rev("HEAD"), me.git("status", "--short")) == (old, " M d")
        me.fails("remote_advanced", "publish")
        return
    me.resolve("b", {3: "fork", 9: "both", 15: "only theirs", 19: "only mine"})
    me.ok("operation", "continue")
    assert (me.touched(), me.git("status", "--short")) == ([["a"], ["b"], ["c"]], " M d")
    converge(me, colleague)


@pytest.mark.parametrize("prefer", ["ours", "theirs"])
def test_rivalry_that_no_file_can_show_is_asked_about(both, prefer):
    me, colleague = both
    colleague.ok("patch", "edit", "patch-a", "-p", "theirs")
    colleague.ok("patch", "drop", "patch-b")
    colleague.ok("publish")
    me.ok("patch", "edit", "patch-a", "-p", "ours")
    refresh(me, "b", {9: "mine"})
    old = me.rev("HEAD")
    causes = " ".join(me.fails("operation_conflict", "sync")["causes"])
    assert ("Downstream-Reason of patch-a" in causes, "patch-b" in causes, me.rev("HEAD")) == (
        True,
        True,
        old,
    )
    me.ok("sync", "--prefer", prefer)
    assert (me.patches()[0]["purpose"], "patch-b" in me.names()) == (prefer, prefer == "ours")
    converge(me, colleague)


def test_drops_moves_and_disabling_merge_with_edits(both):
    me, colleague = both
    colleague.ok("patch", "disable", "patch-a")
    colleague.ok("patch", "move", "patch-c", "--position", "1")
    colleague.ok("publish")
    refresh(me, "a", {9: "mine"})
    me.ok("sync")
    assert me.names() == ["patch-c", "patch-b"]
    me.ok("patch", "enable", "patch-a")
    assert me.read("a") == numbered({3: "fork", 9: "mine"})
    converge(me, colleague)


def test_metadata_alone_is_not_published_over(both):
    me, colleague = both
    colleague.ok("patch", "rename", "patch-a", "first")
    colleague.ok("publish")
    me.commit("Mine", {"x": "1\n"})
    me.fails("remote_advanced", "publish")
    tip = me.rev("HEAD")
    assert (me.ok("sync")["new_tip"], me.names()[0]) == (tip, "first")


@pytest.mark.parametrize("options", [(), ("--append",)])
def test_a_follower_moves_to_a_rewritten_branch_with_its_work_kept(both, options):
    me, colleague = both
    colleague.ok("rebase")
    colleague.ok("publish", *options)
    me.commit("Mine", {"x": "1\n"})
    me.stage("a", {15: "staged"})
    me.change("d", {15: "unstaged"})
    me.ok("sync")
    assert (me.rev("HEAD^"), me.git("status", "--short")) == (colleague.rev("HEAD"), "M  a\n M d")
    assert me.read("d") == numbered({1: "the file d", 3: "upstream", 15: "unstaged"})


def test_an_undone_sync_is_no_licence_to_erase_their_work(both):
    me, colleague = both
    colleague.commit("Theirs", {"x": "1\n"})
    colleague.ok("publish")
    old = me.commit("Mine", {"y": "1\n"})
    me.ok("sync")
    me.ok("undo")
    assert me.rev("HEAD") == old
    me.fails("remote_advanced", "publish")
    me.ok("sync")
    assert me.names()[-2:] == ["theirs", "mine"]


@pytest.mark.parametrize("style", ["merge", "zdiff3"])
def test_a_resolution_travels_and_is_labelled_in_the_forecast_and_at_the_stop(both, style):
    me, colleague = both
    for repo in both:
        repo.git("config", "merge.conflictStyle", style)
    me.upstream.edit("b", {3: "upstream"}, "Upstream b")
    colleague.fails("operation_conflict", "rebase")
    colleague.resolve("b", {3: "both"})
    colleague.ok("rebase", "--continue")
    assert colleague.ok("sync")["resolutions_sent"]
    assert me.forecast()["patch-b"]["recorded_resolutions"] == []
    assert me.ok("sync")["resolutions_received"] == 1
    assert me.forecast()["patch-b"]["recorded_resolutions"] == ["b"]
    assert "recorded resolution" in me.says("rebase", "-n")
    assert me.fails("operation_conflict", "rebase")["details"]["recorded_resolutions"] == ["b"]
    me.ok("rebase", "--continue")
    assert me.tree() == colleague.tree()


def test_resolutions_go_with_a_publication_and_are_merged_by_union(both):
    me, colleague = both
    for repo, file in zip(both, "ab", strict=True):
        me.upstream.git("switch", "--detach", "v1")
        me.upstream.edit(file, {3: f"upstream {file}"}, "Upstream")
        me.upstream.git("tag", file)
        repo.fails("operation_conflict", "rebase", "--onto", file)
        repo.resolve(file, {3: "both"})
        repo.ok("rebase", "--continue")
    me.ok("sync")
    colleague.ok("publish")
    clone = me.origin.clone("clone")
    clone.ok("init")
    assert len(list((clone.path / ".git/rr-cache").glob("*/postimage"))) == 2


def test_rerere_can_be_turned_off(stopped):
    stopped.ok("rebase", "--abort")
    stopped.git("config", "rerere.enabled", "false")
    stopped.fails("operation_conflict", "rebase")
    stopped.resolve("b", {3: "both"})
    stopped.ok("rebase", "--continue")
    assert stopped.refs("refs/agentscm/resolutions") == {}


@pytest.mark.parametrize("seed", range(SEEDS))
def test_two_clones_at_random_converge_and_lose_no_change(series, seed):
    """Every change is a line or a file of its own, so what the tree must hold at the end is known."""
    chance, expected = random.Random(seed), {name: {3: "fork"} for name in "abc"}
    if seed % 2:
        series.ok("documents", "--ledger", "PATCHES.md", "--exports", "patches")
    clones, added, dropped, scopes = [series, colleague_of(series)], {}, set(), set()
    free = [(name, line) for name in "abc" for line in range(6, 21, 2)]
    chance.shuffle(free)
    actions = ["refresh"] * 3 + ["commit", "rebase"] * 2 + ["push", "amend", "scope", "move", "drop"]
    for step in range(16):
        repo, action = chance.choice(clones), chance.choice(actions + ["sync", "publish"] * 3)
        names = repo.names()
        extras = [name for name in names if name in added]
        if action == "refresh":
            name, line = free.pop()
            refresh(repo, name, {line: f"step {step}"})
            expected[name][line] = f"step {step}"
        elif action in ("commit", "push"):
            added[f"new{step}"] = {1: f"new {step}"}
            repo.commit(f"new{step}", {f"new{step}": numbered(added[f"new{step}"])})
            if action == "push":
                repo.git("push", check=False)
        elif action == "amend" and (top := repo.git("log", "-1", "--format=%s")) in added.keys() - dropped:
            added[top][line := 2 * len(added[top]) + 2] = "amended"
            repo.edit(top, {line: "amended"}, top, "--amend")
        elif action == "scope":
            scopes.add(f"more{step}")
            repo.ok("patch", "edit", "patch-a", "-a", f"more{step}")
        elif action == "move":
            repo.ok("patch", "move", chance.choice(["patch-b", "patch-c", *extras]), "--position", "1")
        elif action == "drop" and (plain := [name for name in extras if len(added[name]) == 1]):
            dropped.add(name := chance.choice(plain))
            repo.ok("patch", "drop", name)
        elif action == "rebase":
            series.upstream.commit(f"Upstream {step}", {f"up{step}": "1\n"})
            repo.ok("rebase")
        elif action == "sync":
            sync(repo)
        elif action == "publish":
            response = repo.envelope("publish", *["--append"] * (chance.random() < 0.2))
            assert response["status"] == "success" or response["error"]["code"] == "remote_advanced"
    for repo in (*clones, clones[0]):
        sync(repo)
        repo.ok("publish")
    assert clones[0].rev("HEAD") == clones[1].rev("HEAD") == series.origin.rev("main")
    assert clones[0].patches() == clones[1].patches()
    expected |= {name: lines for name, lines in added.items() if name not in dropped}
    assert {name: series.read(name) for name in expected} == {
        name: numbered(it) for name, it in expected.items()
    }
    names = [name.removeprefix("patch-") for name in series.names() if name != "bookkeeping"]
    assert sorted(names) == sorted(expected)
    assert set(series.ok("patch", "show", "patch-a")["scope"]) == {"a", *scopes}


def sync(repo):
    """Two new orders are the one thing in that test which only a person can decide."""
    if (response := repo.envelope("sync"))["status"] == "error":
        assert response["error"]["causes"][:-1] == ["the order of the patches"], response
        repo.ok("sync", "--prefer", "theirs")


@pytest.mark.parametrize("splitter", ["me", "colleague"])
@pytest.mark.parametrize("topic", [False, True])
def test_what_was_split_off_stays_below_the_patches_that_build_on_it(published, splitter, topic):
    refresh(published, "c", {15: "second"})
    me, colleague = published, colleague_of(published)
    one, other = (me, colleague) if splitter == "me" else (colleague, me)
    if topic:
        colleague.git("switch", "-c", "topic")
        colleague.commit("Add e", {"e": "1\n"})
        colleague.git("switch", "main")
        colleague.git("merge", "--no-ff", "-m", "Merge branch 'topic'", "topic")
    one.ok("patch", "split", "patch-c", "--hunk", "2", "-m", "End of c")
    other.edit("c", {15: "better"}, "Improve c")
    colleague.ok("publish")
    me.ok("rebase")
    me.ok("sync")
    assert me.names()[2:4] == ["patch-c", "end-of-c"] and me.read("c") == numbered({3: "fork", 15: "better"})
