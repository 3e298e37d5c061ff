"""Patches that a command makes."""

from maintainers import colleague_of, converge
from templates import built_once
from world import numbered

RENAME = "for f in a d; do sed 's/^line /row /' $f >new && mv new $f || exit; done"


def rows(changes=None):
    return numbered(changes).replace("line ", "row ")


@built_once
def renamed(fork):
    fork.edit("a", {3: "line three"}, "Patch a")
    fork.ok("init")
    fork.write("b", "not committed\n")
    fork.ok("patch", "create", "rename", "--run", RENAME)
    assert fork.git("status", "--porcelain").split() == ["M", "b"]
    fork.git("restore", "b")
    assert (fork.read("a"), fork.touched()) == (rows({3: "row three"}), [["a"], ["a", "d"]])
    return fork


def test_every_rewrite_below_makes_it_again_and_the_forecast_sees_its_output(renamed):
    renamed.stage("a", {7: "line seven"})
    renamed.ok("patch", "refresh", "rename")  # It takes back one line of the output.
    renamed.edit("d", {9: "fork"}, "Patch d")
    renamed.upstream.edit("d", {5: "line five"}, "Upstream d")
    assert renamed.forecast()["rename"]["run"] == RENAME
    assert renamed.ok("rebase")["notices"]["hand_edits_kept"]["details"]["paths"] == ["a"]
    assert renamed.read("a") == rows({3: "row three"}).replace("row 7\n", "line seven\n")
    assert renamed.read("d") == rows({1: "the file d", 5: "row five", 9: "fork"})
    renamed.ok("patch", "drop", "patch-a")
    assert renamed.read("a") == rows().replace("row 7\n", "line seven\n")

    renamed.upstream.edit("d", {9: "line nine"}, "Upstream d again")
    assert {name: each["fate"] for name, each in renamed.forecast().items()} == {
        "rename": "clean",
        "patch-d": "conflict",
    }
    assert renamed.fails("operation_conflict", "rebase")["details"]["patch"] == "patch-d"


def test_a_hand_edit_that_conflicts_stops_the_rebase(renamed):
    renamed.edit("a", {9: "by hand"}, "rename", "--amend")
    renamed.upstream.edit("a", {9: "line nine"}, "Upstream a")
    assert renamed.forecast()["rename"]["paths"] == ["a"]
    renamed.fails("operation_conflict", "rebase")
    assert "row nine\n=======\nby hand\n" in renamed.read("a")
    renamed.write("a", both := rows({3: "row three", 9: "both"}))
    renamed.git("add", "a")
    renamed.ok("rebase", "--continue")
    renamed.upstream.edit("b", {1: "upstream"}, "Upstream b")
    renamed.ok("rebase")
    assert (renamed.names(), renamed.read("a")) == (["patch-a", "rename"], both)


def test_what_plain_git_left_unchanged_is_no_hand_edit(renamed):
    renamed.upstream.commit("Longer", {"d": numbered({1: "the file d"}).replace("the", "line 0\nthe")})
    renamed.git("pull", "--rebase", "upstream", "main")
    assert renamed.read("d").startswith("line 0\n")
    renamed.upstream.edit("b", {1: "upstream"}, "Upstream b")
    assert "hand_edits_kept" not in renamed.ok("rebase")["notices"]
    assert renamed.read("d").startswith("row 0\n")


def test_a_refresh_below_it_and_a_new_command(renamed):
    renamed.ok("patch", "edit", "rename", "--run", more := f"{RENAME}; cat c >copy")
    renamed.ok("patch", "edit", "patch-a", "--add-scope", "c")
    renamed.stage("c", {1: "fork"})
    renamed.ok("patch", "refresh", "patch-a")
    assert renamed.read("copy") == numbered({1: "fork"})
    assert renamed.git("status", "--porcelain") == ""
    assert more in renamed.says("patch", "show", "rename")
    renamed.ok("patch", "edit", "rename", "--run", "")
    renamed.upstream.edit("a", {9: "line nine"}, "Upstream a")
    assert renamed.forecast()["rename"]["fate"] == "conflict"


def test_another_clone_runs_it_only_once_trusted_and_a_failure_changes_nothing(renamed):
    colleague = colleague_of(renamed)
    renamed.upstream.edit("a", {9: "line nine"}, "Upstream a")
    old = colleague.rev("HEAD")
    [finding] = colleague.forecast()["rename"]["findings"]
    assert finding["code"] == "check_untrusted"
    assert colleague.fails("check_failed", "rebase")["details"]["findings"] == [finding]
    assert colleague.rev("HEAD") == old
    assert [each["run"] for each in colleague.ok("trust", "-y")["commands"]] == [RENAME]
    colleague.ok("rebase")
    renamed.edit("b", {3: "fork"}, "Patch b")
    renamed.ok("publish")
    colleague.ok("sync")
    converge(colleague, renamed)
    assert renamed.read("a") == rows({3: "row three", 9: "row nine"})

    renamed.upstream.commit("Remove d", {"d": None})
    old = renamed.rev("HEAD")
    said = renamed.says("rebase", status=1)
    assert "command_failed" in said and "No such file" in said
    assert (renamed.rev("HEAD"), renamed.git("status", "--porcelain")) == (old, "")


def test_a_merge_runs_it_on_upstream_and_on_the_merge_base(renamed):
    renamed.upstream.edit("a", {9: "line nine"}, "Upstream a")
    assert {each["fate"] for each in renamed.forecast("--merge").values()} == {"clean"}
    renamed.ok("rebase", "--merge")
    old = renamed.edit("d", {5: "fork"}, "Patch d")
    renamed.upstream.change("a", {9: "line 9 again"})
    new = renamed.upstream.edit("d", {5: "line five"}, "Upstream d")
    assert renamed.fails("operation_conflict", "rebase")["details"]["paths"] == ["d"]
    assert "fork\n=======\nrow five\n" in renamed.read("d")
    renamed.resolve("d", {5: "both"})
    renamed.ok("rebase", "--continue")
    assert renamed.git("log", "-1", "--format=%P") == f"{old} {new}"
    assert renamed.read("a") == rows({3: "row three", 9: "row 9 again"})


def test_a_file_that_git_would_store_otherwise_is_not_the_commands_doing(fork):
    fork.commit("Line ends", {"windows.txt": "one\r\n"})
    fork.write(".gitattributes", "*.txt text\n")
    fork.git("add", ".gitattributes")
    fork.git("commit", "-m", "Attributes")
    fork.git("update-index", "--assume-unchanged", "windows.txt")
    fork.ok("init")
    fork.ok("patch", "create", "more", "--run", "echo more >>a")
    assert fork.touched()[-1] == ["a"]
