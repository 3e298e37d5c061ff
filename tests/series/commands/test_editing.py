"""Absorbing, splitting, rewording, fixups, and commands that take several patches."""

from world import numbered


def test_absorb_sends_each_hunk_to_its_patch_and_leaves_the_rest_staged(series):
    series.edit("a", {4: "later"}, "Beside patch a")
    series.commit("Add a file", {"new": b"\0binary"})
    series.stage("a", {3: "better", 15: "stray"})
    series.stage("b", {3: "fork\nadded"})
    series.write("new", b"\0changed")
    series.write("other", "unknown\n")
    series.git("add", "--all")
    series.change("c", {3: "unstaged"})
    staged, old = series.git("write-tree"), series.rev("HEAD")
    found = [(hunk["path"], hunk["patch"]) for hunk in series.ok("patch", "absorb")["hunks"]]
    assert found == [("a", "patch-a"), ("a", None), ("b", "patch-b"), ("new", "add-a-file"), ("other", None)]
    assert series.git("show", "HEAD~4:a") + "\n" == numbered({3: "better"})
    assert (series.git("write-tree"), series.git("status", "-s")) == (staged, "M  a\n M c\nA  other")
    assert series.ok("status")["guessed"] == []
    series.ok("undo")
    assert (series.rev("HEAD"), series.git("write-tree")) == (old, staged)


def test_absorb_leaves_a_rename_whole(series):
    series.commit("Add a file", {"new": "content\n"})
    series.git("mv", "new", "better")
    series.ok("patch", "absorb")
    assert series.git("status", "-s") == "R  new -> better"


def test_absorb_never_stops(series):
    series.commit("Reformat", {"a": series.read("a").replace("line 4\n", "").replace("line 2\n", "")})
    series.edit("a", {2: "fork again"}, "Patch a again")
    series.commit("Undo that", {"a": series.read("a").replace("fork again\n", "")})
    series.stage("a", {1: "line 1\nadded"})
    series.stage("b", {3: "better"})
    staged = series.git("write-tree")
    series.ok("patch", "absorb")
    assert (series.git("write-tree"), series.ok("status")["operation"]) == (staged, None)
    assert "better" in series.git("show", "HEAD~4:b")


def test_split_by_paths_and_by_hunks(series):
    series.commit(
        "Mixed\n\nDownstream-Reason: Ours",
        {"d": numbered({1: "the file d", 5: "x", 15: "y"}), "doc/é": "1\n"},
        "--author=Ann <a@b>",
    )
    series.edit("d", {6: "above"}, "Above")
    tree = series.tree()
    assert series.fails("invalid_request", "patch", "split", "mixed")["causes"] == [
        "  1  d:5  -1 +1  x",
        "  2  d:15  -1 +1  y",
        "  3  doc/é, as a whole",
    ]
    series.fails("invalid_request", "patch", "split", "mixed", "d", "doc", "-m", "All")
    series.fails("invalid_request", "patch", "split", "mixed", "a", "doc", "-m", "Not in it")
    series.ok("patch", "split", "mixed", "doc", "-m", "Docs")
    series.ok("patch", "split", "mixed", "--hunk", "1", "-m", "Five", "--name", "v")
    assert (series.names()[3:], series.tree()) == (["mixed", "v", "docs", "above"], tree)
    assert series.git("show", "HEAD~3:d") + "\n" == numbered({1: "the file d", 15: "y"})
    assert series.git("log", "-1", "--format=%an %B", "HEAD^") == "Ann Docs\n\nDownstream-Reason: Ours"


def test_a_split_keeps_a_rename_together_and_takes_a_mode_apart_from_the_lines(series):
    series.git("mv", "d", "moved")
    (series.path / "c").chmod(0o755)
    series.edit("c", {8: "x", 16: "y"}, "Mixed")
    assert series.fails("invalid_request", "patch", "split", "mixed")["causes"][:4] == [
        "  1  c, its mode",
        "  2  c:8  -1 +1  x",
        "  3  c:16  -1 +1  y",
        "  4  d, renamed to moved",
    ]
    series.ok("patch", "split", "mixed", "moved", "-m", "Rename")
    series.ok("patch", "split", "mixed", "--hunk", "3", "-m", "Sixteen")
    assert series.git("show", "--format=", "--name-status") == "R100\td\tmoved"
    assert series.git("show", "--format=", "--numstat", "--summary", "HEAD~2").split("\n") == [
        "1\t1\tc",
        " mode change 100644 => 100755 c",
    ]


def test_reword_keeps_the_name_and_the_trailers(series, monkeypatch):
    series.ok("patch", "edit", "patch-a", "--purpose", "Ours")
    series.ok("patch", "reword", "patch-a", "-m", "Better")
    assert series.git("log", "-1", "--format=%B", "HEAD~2") == "Better\n\nDownstream-Reason: Ours"
    monkeypatch.setenv("GIT_EDITOR", "sed -i s/Better/Best/")
    series.ok("patch", "reword", "patch-a")
    assert (series.names()[0], series.subjects("v1..")[0]) == ("patch-a", "Best")
    monkeypatch.setenv("GIT_EDITOR", ": >")
    series.fails("invalid_request", "patch", "reword", "patch-a")


def test_fixups_are_counted_and_folded_as_git_folds_them(series):
    series.ok("patch", "edit", "patch-a", "--scope", "a")
    series.commit("fixup! Patch a", {"a": numbered({3: "better"}), "a2": "new\n"})
    series.edit("b", {9: "more"}, f"squash! {series.rev('HEAD~2')[:10]}\n\nAnd more.")
    series.commit("amend! Patch c\n\nPatch c, with a reason\n\nBecause.")
    series.edit("a", {9: "again"}, "fixup! fixup! Patch a")
    series.edit("d", {9: "orphan"}, "fixup! Nothing of the kind")
    assert series.ok("status")["fixups"] == 4
    series.git("branch", "plain")
    series.git("config", "rebase.autoSquash", "true")
    assert len(series.ok("rebase", "-n")["folded"]) == 4
    assert series.ok("rebase")["check"]["ok"]
    series.git("rebase", "-i", "upstream/main", "plain")
    ours, gits = (series.git("log", "--format=%T %B", f"upstream/main..{each}") for each in ("main", "plain"))
    assert ours == gits


def test_squash_sends_a_fixup_to_the_patch_that_it_names(series):
    series.edit("a", {9: "more"}, "fixup! Patch a")
    series.ok("patch", "squash", "HEAD")
    assert (series.touched(), series.git("log", "-1", "--format=%B", "HEAD~2")) == (
        [["a"], ["b"], ["c"]],
        "Patch a",
    )
    series.edit("a", {9: "other"}, "fixup! Unknown")
    series.fails("invalid_request", "patch", "squash", "HEAD")


def test_several_patches_at_once(series):
    series.ok("patch", "move", "patch-c", "patch-b", "--before", "patch-a")
    series.ok("patch", "disable", "patch-c", "patch-b")
    assert series.names() == ["patch-a"]
    series.ok("patch", "enable", "patch-c", "patch-b")
    assert series.names() == ["patch-b", "patch-c", "patch-a"]
    series.fails("patch_not_found", "patch", "drop", "patch-a", "unknown")
    series.ok("patch", "squash", "patch-a", "patch-c", "--into", "patch-b")
    assert series.touched() == [["a", "b", "c"]]
    assert "Did you mean" not in series.says("patch", "show", "patch-a", "patch-b", status=2)
