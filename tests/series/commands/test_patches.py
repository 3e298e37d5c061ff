"""Creating, selecting, editing, refreshing and finishing patches."""

import pytest
from world import Repo, numbered


def test_a_new_patch_from_draft_to_finish(series):
    old = series.rev("HEAD")
    about = ["-k", "tooling", "-p", "Why", "-u", "not-submitted", "-d", "Never", "-s", "src/**", "-s", "*.md"]
    assert series.ok("patch", "create", "new.one", *about)["active"]["draft"]
    assert (series.rev("HEAD"), series.ok("status")["active"]["name"]) == (old, "new.one")
    series.fails("active_patch_exists", "patch", "create", "other")
    series.fails("active_patch_exists", "patch", "select", "patch-a")
    assert series.ok("patch", "finish", "-n")["blockers"] == ["precondition_failed"]
    for name in ("src/deep/x", "README.md", "doc/not-owned.md"):
        series.write(name, "1\n")
    done = series.ok("patch", "refresh", "--all")
    assert (done["captured_paths"], done["old_commit"]) == (["README.md", "src/deep/x"], None)
    assert "active_patch_retained" in done["notices"]
    assert (series.rev("HEAD^"), series.git("status", "--short")) == (old, "?? doc/")
    trailers = "Downstream-Reason: Why\nUpstream-Status: not-submitted\nDrop-When: Never"
    assert series.git("log", "-1", "--format=%(trailers)") == trailers
    series.write("src/y", "1\n")
    assert series.fails("dirty_worktree", "patch", "finish")["details"]["paths"] == ["src/y"]
    series.ok("patch", "refresh", "-p", "src/y")
    shown = series.ok("patch", "show")
    assert (shown["kind"], shown["scope"], shown["position"]) == ("tooling", ["src/**", "*.md"], 4)
    assert series.ok("patch", "finish")["check"]["ok"]
    series.fails("active_patch_required", "patch", "refresh")


def test_a_draft_can_be_edited_renamed_and_given_up(series):
    before = series.refs()
    series.fails("invalid_request", "patch", "create", "Patch-A")
    series.ok("patch", "create", "draft")
    series.ok("patch", "edit", "-p", "Because", "--add-scope", "x")
    series.ok("patch", "rename", "draft", "better")
    shown = series.ok("patch", "show", "better")
    assert (shown["purpose"], shown["scope"], shown["commit"]) == ("Because", ["x"], None)
    series.ok("patch", "drop", "better")
    assert series.refs() == before


def test_adopted_patches_own_their_paths_and_have_their_trailers(fork):
    fork.commit(
        "Mine\n\nUpstream-Status: Submitted\n  [https://example.com/1]\n\nText.\n\ndrop-when: v2",
        {"x[1]": "1\n"},
    )
    fork.ok("init")
    (patch,) = fork.patches()
    assert (patch["upstream_status"], patch["drop_when"]) == ("Submitted [https://example.com/1]", "v2")
    assert (patch["purpose"], patch["scope"]) == (None, ["x\\[1]"])
    fork.write("x[1]", "2\n")
    fork.write("x1", "2\n")
    assert fork.ok("patch", "refresh", "mine", "-a")["captured_paths"] == ["x[1]"]


def test_refreshing_the_bottom_patch_gives_what_autosquash_gives_and_leaves_the_rest(series):
    peer = series.clone("peer")
    for repo in (series, peer):
        repo.stage("a", {9: "more"})
    peer.git("commit", "--fixup=HEAD~2")
    peer.git("rebase", "-i", "--autosquash", "v1")
    series.change("a", {15: "unstaged"})
    series.change("b", {15: "unstaged"})
    before, ids = series.everything(), [patch["id"] for patch in series.patches()]
    plan = series.ok("patch", "refresh", "patch-a", "-n")
    assert (plan["captured_paths"], plan["hooks"][0], series.everything()) == (["a"], "pre-commit", before)
    series.ok("patch", "refresh", "patch-a")
    shape = ("log", "--format=%T %an %ad %B", "v1..HEAD")
    assert series.git(*shape) == peer.git(*shape)
    assert series.git("status", "--short") == " M a\n M b"
    assert [patch["id"] for patch in series.patches()] == ids


def test_undoing_a_refresh_leaves_the_change_staged(series):
    old = series.rev("HEAD")
    series.stage("a", {9: "more"})
    series.change("b", {15: "unstaged"})
    new = series.ok("patch", "refresh", "patch-a")["new_tip"]
    series.ok("undo")
    assert (series.rev("HEAD"), series.git("status", "--short")) == (old, "M  a\n M b")
    series.ok("undo")
    assert (series.rev("HEAD"), series.git("status", "--short")) == (new, " M b")


@pytest.mark.parametrize("ending", ["continue", "abort"])
def test_a_change_that_builds_on_a_later_patch_stops_and_loses_no_uncommitted_work(series, ending):
    old = series.edit("a", {9: "later"}, "Later")
    series.stage("a", {9: "staged"})
    series.change("b", {15: "unstaged"})
    assert series.ok("patch", "refresh", "patch-a", "-n")["stops_at"]["paths"] == ["a"]
    assert series.fails("operation_conflict", "patch", "refresh", "patch-a")["details"]["kind"] == "refresh"
    if ending == "abort":
        series.ok("operation", "abort", "-y")
        assert (series.rev("HEAD"), series.git("status", "--short")) == (old, "M  a\n M b")
        return
    series.resolve("a", {3: "fork", 9: "first"})
    series.fails("operation_conflict", "operation", "continue")
    series.resolve("a", {3: "fork", 9: "second"})
    series.ok("operation", "continue")
    assert series.subjects("v1..HEAD") == ["Patch a", "Patch b", "Patch c", "Later"]
    assert series.git("show", "HEAD~3:a") + "\n" == numbered({3: "fork", 9: "first"})
    assert (series.git("status", "--short"), series.read("b")) == (
        " M b",
        numbered({3: "fork", 15: "unstaged"}),
    )


def test_changes_outside_the_scope_are_refused_until_the_suggested_edit(series):
    series.ok("patch", "select", "patch-a")
    series.git("mv", "a", "moved")
    for words in (["patch", "refresh"], ["check", "-s"]):
        error = series.fails("staged_scope_violation", *words)
        assert (error["details"]["paths"], error["details"]["patch"]) == (["moved"], "patch-a")
    assert series.process("sh", "-c", error["suggested_command"]).status == 0
    assert series.ok("check", "-s")["checked_paths"] == ["a", "moved"]
    series.ok("patch", "refresh")
    assert series.touched() == [["a", "moved"], ["b"], ["c"]]


def test_what_to_capture_is_never_guessed(series):
    series.ok("patch", "edit", "patch-a", "--scope", "*")
    series.ok("patch", "select", "patch-a")
    assert "no_changes_captured" in series.ok("patch", "refresh")["notices"]
    series.fails("capture_conflict", "patch", "refresh", "-a", "-p", "a")
    series.fails("invalid_request", "patch", "refresh", "-p", "absent")
    series.stage("a", {9: "staged"})
    series.change("d", {9: "unstaged"})
    series.fails("capture_conflict", "patch", "refresh", "-p", "d")
    series.change("a", {15: "unstaged"})
    series.fails("capture_conflict", "patch", "refresh", "-a")
    assert series.git("status", "--short") == "MM a\n M d"


def test_pathspecs_are_gits_and_start_from_the_current_folder(series):
    series.ok("patch", "create", "new")
    for name in ("sub/x.c", "sub/y.h"):
        series.write(name, "1\n")
    (series.path / "d").unlink()
    done = Repo(series.path / "sub").ok("patch", "refresh", "-p", "*.c", "-p", ":/d")
    assert done["captured_paths"] == ["d", "sub/x.c"]


def test_the_pre_commit_hook_runs_can_refuse_and_can_change_the_index(series):
    old = series.rev("HEAD")
    series.stage("a", {9: "more"})
    series.hook("pre-commit", "echo lint failed; exit 1")
    assert series.fails("subprocess_failed", "patch", "refresh", "patch-a")["causes"] == ["lint failed"]
    series.hook("pre-commit", "echo x >> d; git add d")
    series.fails("staged_scope_violation", "patch", "refresh", "patch-a")
    assert series.rev("HEAD") == old
    series.git("checkout", "HEAD", "d")
    series.hook("pre-commit", "sed -i s/more/formatted/ a; git add a")
    assert series.ok("patch", "refresh", "patch-a")["notices"]["hook_modified_index"]["details"]["paths"] == [
        "a"
    ]
    assert "formatted" in series.git("show", "HEAD~2:a")


def test_our_hook_checks_the_active_patch_or_the_one_being_refreshed(series):
    series.ok("hook", "install")
    series.ok("patch", "select", "patch-a")
    series.stage("b", {9: "more"})
    outcome = series.process("git", "commit", "-m", "Stray")
    assert (outcome.status, "outside patch patch-a" in outcome.err) == (1, True)
    series.ok("patch", "refresh", "patch-b")


def test_an_edit_rewrites_only_the_message_and_keeps_uncommitted_work(series):
    trees = series.git("log", "--format=%T %ad")
    series.stage("a", {9: "staged"})
    series.change("a", {15: "unstaged"})
    done = series.ok("patch", "edit", "patch-b", "-p", "First", "-u", "Pending")
    assert (done["old"]["purpose"], done["new"]["purpose"], done["new_commit"]) == (
        None,
        "First",
        series.rev("HEAD~"),
    )
    series.ok("patch", "edit", "patch-b", "-p", "Second\nline", "-u", "")
    assert series.git("log", "-1", "--format=%B", "HEAD~") == "Patch b\n\nDownstream-Reason: Second line"
    assert (series.git("log", "--format=%T %ad"), series.git("status", "--short")) == (trees, "MM a")


def test_names_kinds_and_scopes_change_no_commit_and_outlive_plain_git(series):
    old = series.rev("HEAD")
    series.ok("patch", "edit", "patch-c", "-k", "tooling", "-a", "x/", "-r", "c", "-a", "c*")
    series.ok("patch", "rename", "patch-c", "third")
    assert series.rev("HEAD") == old
    series.edit("c", {9: "more"}, "Amended", "--amend")
    last = series.patches()[-1]
    assert (last["name"], last["kind"], last["scope"]) == ("third", "tooling", ["x/**", "c*"])
    for words in (
        [],
        ["-s", "a", "-a", "b"],
        ["-a", "../x"],
        ["-k", "odd"],
        ["-g", "no=x"],
    ):
        series.fails("invalid_request", "patch", "edit", "third", *words)
    series.fails("invalid_request", "patch", "rename", "third", "patch-a")


def test_metadata_and_new_patches_leave_merges_alone_and_a_refresh_makes_them_again(series):
    series.git("fetch", "upstream")
    series.git("merge", "upstream/main")
    merge = series.rev("HEAD")
    series.ok("patch", "edit", "patch-a", "-a", "x")
    series.ok("patch", "create", "new")
    series.write("y", "1\n")
    series.ok("patch", "refresh", "-a")
    assert series.rev("HEAD^") == merge
    series.stage("a", {9: "more"})
    tree = series.git("write-tree")
    series.ok("patch", "refresh", "patch-a")
    assert (series.tree(), series.rev("HEAD^^2")) == (tree, series.rev("upstream/main"))
    assert series.touched("v1..HEAD^^") == [["a"], ["b"], ["c"]]
