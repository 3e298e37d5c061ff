"""A rewrite keeps what it promised, and a checkout that fails keeps the user's work."""

import pytest
from world import numbered

SIGNED_OFF = "Signed-off-by: Bo <bo@example.com>"
PICKED = f"(cherry picked from commit {'1' * 40})"


def trailers(repo, revision="HEAD"):
    return repo.git("log", "-1", "--format=%(trailers:only)", revision).split("\n")


def test_a_refresh_that_would_lose_a_staged_line_changes_nothing(series):
    series.edit("a", {15: "debug"}, "Debug")
    series.stage("a", {3: "better", 15: "line 15"})
    before = series.refs(), series.git("write-tree")
    for mode in (["-n"], []):
        assert series.fails("precondition_failed", "patch", "refresh", "patch-a", *mode)["details"][
            "paths"
        ] == ["a"]
    assert (series.refs(), series.git("write-tree")) == before


def test_a_conflict_elsewhere_in_the_file_does_not_hide_that_loss(series):
    series.edit("a", {4: "later", 15: "debug"}, "Later")
    series.stage("a", {3: "better", 15: "line 15"})
    staged = series.git("write-tree")
    series.fails("operation_conflict", "patch", "refresh", "patch-a")
    series.resolve("a", {3: "better"})
    series.fails("operation_conflict", "operation", "continue")
    series.resolve("a", {3: "better", 4: "later", 15: "debug"})
    assert series.fails("precondition_failed", "operation", "continue")["details"]["paths"] == ["a"]
    series.ok("operation", "abort", "-y")
    assert series.git("write-tree") == staged


@pytest.mark.parametrize("command", ["move take-back --before add", "squash take-back --into patch-a"])
def test_arranging_keeps_the_tips_tree_or_changes_nothing(series, command):
    series.edit("d", {15: "debug"}, "Add")
    series.edit("d", {15: "line 15"}, "Take back")
    before = series.refs()
    assert series.fails("precondition_failed", "patch", *command.split())["details"]["paths"] == ["d"]
    assert series.refs() == before


@pytest.mark.parametrize("command", ["move later --before patch-a", "enable later"])
def test_a_move_or_an_enable_skips_no_patch(series, command):
    series.edit("a", {3: "later"}, "Later")
    if command.startswith("enable"):
        series.ok("patch", "disable", "later")
        series.ok("patch", "drop", "patch-a")
    assert "skip" not in series.says("patch", *command.split(), status=1)
    series.fails("precondition_failed", "operation", "skip")
    assert series.ok("operation", "status")["operation"]["patch"]["name"] == "later"


def test_skip_says_which_patch_it_drops(series):
    series.edit("a", {4: "later"}, "Big feature")
    series.stage("a", {3: "mine"})
    assert "skip" not in series.says("patch", "refresh", "patch-a", status=1)
    series.resolve("a", {3: "mine"})
    assert "to drop the whole patch big-feature" in series.says("operation", "continue", status=1)
    assert "big-feature (skipped)" in series.says("operation", "skip")


@pytest.mark.parametrize("way", ["continue", "abort -y"])
@pytest.mark.parametrize("command", ["sync", "rebase --autostash", "land colleague/main"])
def test_both_ways_out_of_a_failed_checkout_keep_uncommitted_work(series, command, way):
    series.ok("publish")
    source = series.upstream if command.startswith("rebase") else series.origin.clone("colleague")
    source.commit("Data", {"d": numbered({9: "new"}), "e": "new\n", "m.bin": "data\n", "z": "last\n"})
    if command == "sync":
        source.git("push")
    series.git("fetch", source.path, "main:refs/remotes/colleague/main")
    series.write(".git/info/attributes", "*.bin filter=fetch\n")
    for key, value in {"clean": "cat", "smudge": "false", "required": "true"}.items():
        series.git("config", f"filter.fetch.{key}", value)
    series.stage("b", {15: "staged"})
    series.change("c", {15: "unstaged"})
    series.write("loose", "untracked\n")
    tip = series.rev("HEAD")
    said = series.says(*command.split(), *["--into", "main"] * command.startswith("land"), status=1)
    assert "git agentscm rebase --continue" in said and "git agentscm rebase --abort" in said
    series.change("a", {15: "written after the failure"})
    series.git("config", "filter.fetch.smudge", "cat")
    series.ok("operation", *way.split())
    assert series.git("status", "--short").split("\n") == [" M a", "M  b", " M c", "?? loose"]
    assert "unstaged" in series.read("c") and "after the failure" in series.read("a")
    assert (series.rev("HEAD") == tip) == (way != "continue") != (series.path / "m.bin").exists()


@pytest.mark.parametrize("how", ["merge", "rebase", "merge a tag"])
def test_sync_takes_no_commit_of_upstreams_for_a_patch(series, how):
    series.ok("publish")
    if how == "merge a tag":
        series.upstream.git("switch", "--detach", "v1")
    newest = series.upstream.commit("Upstream's newest", {"newest": "1\n"})
    series.upstream.git("tag", "v1.1")
    colleague = series.origin.clone("colleague")
    colleague.git("pull", "--rebase" if how == "rebase" else "--no-rebase", series.upstream.path, "v1.1")
    colleague.git("push", "--force")
    series.stage("b", {15: "more"})
    series.ok("patch", "refresh", "patch-b")
    away = series.upstream.path.rename(series.path.parent / "away")
    series.fails("subprocess_failed", "sync")
    away.rename(series.upstream.path)
    series.ok("sync")
    assert series.names() == ["patch-a", "patch-b", "patch-c"]
    assert series.rev("HEAD~3") == newest and "more" in series.read("b")


def test_sync_before_init_says_that_it_left_the_series_alone(series):
    series.ok("publish")
    assert (
        "git agentscm init" in series.origin.clone("second").ok("sync")["notices"]["series_behind"]["message"]
    )


@pytest.mark.parametrize("typed", [["--no-edit"], ["-m", "Patch b", "-m", "[Adapted]"]])
def test_a_message_typed_at_the_stop_is_kept_with_the_patchs_trailers(series, typed):
    series.ok("patch", "edit", "patch-b", "--purpose", "Why")
    series.upstream.edit("b", {3: "upstream"}, "Upstream b")
    series.fails("operation_conflict", "rebase")
    series.resolve("b", {3: "both"})
    series.git("commit", *typed)
    series.ok("rebase", "--continue")
    note = "[Adapted]\n\n" * (len(typed) > 1)
    assert series.git("log", "-1", "--format=%B", "HEAD~") == f"Patch b\n\n{note}Downstream-Reason: Why"


def test_a_squash_keeps_the_trailers_and_authors_of_both(series):
    series.commit(f"One\n\nSee\n\nhttps://example.com/1\n\n{SIGNED_OFF}\n{PICKED}", {"one": "1\n"})
    series.commit("Two\n\n---\nNo divider\n\nFixes: #2", {"two": "2\n"}, "--author", "Cy <cy@example.com>")
    series.git("config", "trailer.sign.command", "echo unwanted")
    series.ok("patch", "squash", "two")
    series.git("config", "--unset", "trailer.sign.command")
    assert series.git("log", "-1", "--format=%B") == (
        "One\n\nSee\n\nhttps://example.com/1\n\nTwo\n\n---\nNo divider\n\n"
        f"{SIGNED_OFF}\n{PICKED}\nFixes: #2\nCo-authored-by: Cy <cy@example.com>"
    )


@pytest.mark.parametrize("commits", [1, 2])
def test_a_landing_by_squash_keeps_trailers_as_trailers(team, commits):
    with team.on("topic"):
        team.commit(f"One\n\n{SIGNED_OFF}\n{PICKED}", {"one": "1\n"})
        if commits == 2:
            team.commit("Two\n\nFixes: #2", {"two": "2\n"})
    review = team.submit("topic")
    team.land("topic", "--strategy", "squash")
    assert trailers(team) == [SIGNED_OFF, *["Fixes: #2"] * (commits - 1), f"Agentscm-Review: {review}"]


def test_a_signed_rewrite_keeps_other_tools_headers_and_a_reworded_one_its_author(series):
    head, _, message = (
        series.git("cat-file", "commit", "HEAD").replace("Maintainer", "Ren\xe9", 1).partition("\n\n")
    )
    raw = f"{head}\nencoding ISO-8859-1\nchange-id zzzzkkkk\n\n{message}\n".encode("latin-1")
    series.git("reset", "--hard", series.git("hash-object", "-t", "commit", "-w", "--stdin", stdin=raw))
    series.write("../signers", series.signing_key("maintainer@example.com"))
    series.git("config", "commit.gpgsign", "true")
    series.ok("rebase")
    series.ok("patch", "edit", "patch-c", "--purpose", "Why")
    series.git("-c", "gpg.ssh.allowedSignersFile=../signers", "verify-commit", "HEAD")
    assert "\nchange-id zzzzkkkk\n" in series.git("cat-file", "commit", "HEAD")
    assert series.git("log", "-1", "--format=%an") == "Ren\xe9"


def test_gc_keeps_an_unpublished_tag_after_the_remote_was_renamed(series):
    series.ok("publish")
    tag = series.ok("rebase")["recovery_tag"]
    series.git("remote", "rename", "origin", "mine")
    series.ok("gc", "--keep", "0")
    series.ok("init", "--reconfigure", "--downstream-remote", "mine")
    series.ok("gc", "--keep", "0")
    assert series.ok("publish")["recovery_tags"] == [tag]
    series.ok("gc", "--keep", "0")
    assert not series.refs(tag) and series.ok("check")["ok"]


@pytest.mark.parametrize("way", ["continue", "abort -y"])
def test_the_branches_of_one_review_are_rebased_in_one_operation(team, way):
    team.branch("one", a={5: "one"})
    team.branch("two", b={5: "two"})
    drafts = [team.ok("draft", "create", name)["draft"]["draft_id"] for name in ("one", "two")]
    team.commit("Data", {"e": "new\n", "m.bin": "data\n"})
    (there := team.worktree("two")).change("c", {15: "unstaged"})
    before = team.refs("refs/heads", "refs/agentscm/reviews")
    team.write(".git/info/attributes", "*.bin filter=fetch\n")
    for key, value in {"clean": "cat", "smudge": "false", "required": "true"}.items():
        team.git("config", f"filter.fetch.{key}", value)
    for draft in drafts:
        team.ok("draft", "reconcile", draft)
    team.fails("subprocess_failed", "review", "create", *drafts)
    team.git("config", "filter.fetch.smudge", "cat")
    team.ok("operation", *way.split())
    assert there.git("status", "--short") == " M c"
    if way == "continue":
        assert team.rev("one~") == team.rev("two~") == team.rev("main")
        assert len(team.ok("review", "list")["items"]) == 1
        team.ok("undo")
        assert there.git("status", "--short") == " M c"
        before.pop("refs/agentscm/reviews")
    assert team.refs(*before) == before


def test_a_file_that_git_cannot_stash_is_named(series):
    series.write("new", "1\n")
    series.git("add", "-N", "new")
    assert (
        series.fails("dirty_worktree", "rebase", "--autostash")["suggested_command"]
        == "git add ':(top,literal)new'"
    )
