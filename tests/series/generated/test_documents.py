"""The ledger, the exports and the manifest."""

import json
import tomllib

import pytest
from templates import built_once
from world import numbered

ALL = ("--ledger", "PATCHES.md", "--exports", "patches", "--manifest", "fork.toml")


@built_once
def kept(series):
    series.ok("documents", *ALL, "--bookkeeping-scope", "FORK.md")
    return series


def exports(repo):
    return {file.name: file.read_bytes() for file in sorted((repo.path / "patches").iterdir())}


def test_init_adds_one_last_patch_that_owns_them(fork):
    old = fork.edit("a", {3: "fork"}, "Mine\n\nDownstream-Reason: a | <b> *c*")
    before = fork.everything()
    words = (
        "init",
        "--ledger",
        "PATCHES.md",
        "--exports",
        "p",
        "--manifest",
        "m.json",
        "--bookkeeping-patch",
        "books",
    )
    paths = ["PATCHES.md", "m.json", "p/0001-mine.patch"]
    assert (fork.ok(*words, "-n")["generated_paths"], fork.everything()) == (paths, before)
    assert fork.ok(*words)["bookkeeping_commit"] == fork.rev("HEAD")
    assert (fork.rev("HEAD^"), fork.touched()[-1], fork.names()) == (old, paths, ["mine", "books"])
    assert "| a \\| &lt;b&gt; \\*c\\* |" in fork.read("PATCHES.md")
    assert json.loads(fork.read("m.json"))["patches"][0]["export"] == "p/0001-mine.patch"
    assert fork.ok("check")["source_tree"] == fork.tree(old)


@pytest.mark.parametrize(
    "words",
    [
        "--ledger a",
        "--exports a/x",
        "--manifest m.yaml",
        "--ledger x --exports x",
        "--ledger ../x",
        "--exports .",
    ],
)
def test_documents_never_take_the_place_of_the_users_files(fork, words):
    fork.commit("Mine", {"y": "1\n"})
    fork.fails("invalid_request", "init", *words.split())
    assert fork.refs("refs/agentscm") == {}


def test_an_ignored_file_is_not_overwritten(series):
    series.write(".git/info/exclude", "PATCHES.md\n")
    series.write("PATCHES.md", "mine\n")
    series.fails("dirty_worktree", "documents", *ALL)
    assert series.read("PATCHES.md") == "mine\n"


def test_every_change_regenerates_them_and_they_stay_last(kept):
    kept.stage("a", {9: "more"})
    kept.change("b", {15: "unstaged"})
    assert kept.ok("patch", "refresh", "patch-a")["generated_paths"] == ["patches/0001-patch-a.patch"]
    assert kept.git("status", "--short") == " M b"
    kept.git("checkout", "b")
    kept.ok("patch", "create", "new")
    kept.write("x", "1\n")
    kept.ok("patch", "refresh", "-a")
    kept.ok("patch", "rename", "patch-c", "third")
    kept.ok("patch", "edit", "patch-a", "-k", "tooling")
    kept.ok("patch", "disable", "patch-b", "-r", "Broken")
    assert list(exports(kept)) == ["0001-third.patch", "0002-new.patch"]
    assert tomllib.loads(kept.read("fork.toml"))["disabled"] == [{"name": "patch-b", "reason": "Broken"}]
    assert (kept.names()[-1], kept.git("status", "--short")) == ("bookkeeping", "")
    kept.ok("check")
    kept.fails("precondition_failed", "patch", "drop", "bookkeeping")
    assert kept.ok("documents")["recovery_tag"] is None


def test_the_same_series_gives_the_same_bytes_whatever_the_clone_and_its_settings(kept):
    kept.ok("publish")
    clone = kept.origin.clone("clone")
    for setting in (
        "diff.noprefix=true",
        "diff.context=9",
        "core.abbrev=20",
        "user.name=Other",
        "diff.algorithm=patience",
    ):
        clone.git("config", *setting.split("="))
    clone.ok("init")
    clone.ok("documents", "--off")
    assert (clone.tree(), len(clone.names())) == (kept.tree("HEAD^"), 3)
    clone.ok("documents", *ALL)
    assert clone.tree() == kept.tree()


def test_a_rebase_changes_only_the_exports_of_patches_that_changed_and_all_still_apply(fork):
    for name in "abc":
        fork.edit(name, {10: "fork"}, f"Patch {name}")
    fork.ok("init", *ALL)
    before = exports(fork)
    fork.upstream.commit(
        "Up", {"a": "new\n" * 3 + numbered(), "b": numbered({20: "up"}), "c": numbered({10: "up"})}
    )
    assert fork.forecast()["bookkeeping"]["fate"] == "clean"
    fork.fails("operation_conflict", "rebase")
    fork.resolve("c", {10: "both"})
    assert fork.ok("rebase", "--continue")["result"]["lost_paths"] == []
    assert [name for name, text in exports(fork).items() if text != before[name]] == ["0003-patch-c.patch"]
    fork.ok("check")
    plain = fork.upstream.clone("plain")
    plain.git("am", *sorted((fork.path / "patches").iterdir()))
    assert plain.tree() == fork.tree("HEAD^")


def test_an_export_is_renumbered_if_its_hunk_could_apply_elsewhere(fork):
    fork.edit("a", {10: "fork"}, "Patch a")
    fork.ok("init", *ALL)
    fork.upstream.commit("Up", {"a": "new\n" + numbered() + "between\n" * 9 + numbered()})
    fork.ok("rebase")
    hunk = next(row for row in fork.git("show", "HEAD^").splitlines() if row.startswith("@@"))
    assert hunk.partition(" @@")[0].encode() in exports(fork)["0001-patch-a.patch"]


def test_status_sees_a_stale_document_after_it_found_them_in_order(kept):
    assert [kept.ok("status")["check"]["findings"] for _ in range(2)] == [[], []]
    kept.write("PATCHES.md", "by hand\n")
    kept.git("commit", "--all", "--amend", "--no-edit")
    for _ in range(2):
        assert [found["code"] for found in kept.ok("status")["check"]["findings"]] == ["document_stale"]


def test_after_plain_git_they_are_stale_until_regenerated_and_the_users_files_stay(kept):
    kept.write("FORK.md", "mine\n")
    kept.ok("patch", "refresh", "bookkeeping", "-a")
    kept.write("PATCHES.md", "by hand\n")
    kept.git("add", "PATCHES.md")
    kept.fails("staged_scope_violation", "patch", "refresh", "bookkeeping")
    kept.git("commit", "--amend", "--no-edit")
    kept.commit("Plain", {"x": "1\n"})
    error = kept.fails("check_failed", "check")
    assert {finding["code"] for finding in error["details"]["findings"]} == {
        "bookkeeping_not_last",
        "document_stale",
    }
    kept.ok("documents")
    kept.ok("check")
    assert (kept.names()[-2:], kept.read("FORK.md")) == (["plain", "bookkeeping"], "mine\n")
    kept.ok("documents", "--off")
    assert kept.touched()[-1] == ["FORK.md"]
