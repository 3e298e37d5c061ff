"""A folder of patches as a form of the series: what an export writes, and what it leaves alone."""

import shutil

import pytest
from templates import built_once
from world import Repo, numbered


def hunk(line, text):
    above, below = (
        "".join(f" line {n}\n" for n in range(start, start + 3)) for start in (line - 3, line + 1)
    )
    return f"@@ -{line - 3},7 +{line - 3},7 @@\n{above}-line {line}\n+{text}\n{below}"


def quilts(file, line, text):
    return f"Index: pkg/{file}\n====\n--- pkg.orig/{file}\n+++ pkg/{file}\n{hunk(line, text)}"


FIRST = (
    "Description: First\n It is needed.\nAuthor: Ada <ada@example.com>\nAuthor: Bo <bo@example.com>\n"
    "Origin: upstream, https://example.com/1\nBug-Debian: 7\n\n"
)
FILES = {
    "series": "# Ours\nfixes/first.patch\n\nsecond.diff -p0 # why\n#old.patch\nfixes/third.patch\n",
    "fixes/first.patch": FIRST + quilts("a", 10, "first") + quilts("b", 5, "first"),
    "second.diff": "# Free words\n--- b\t2001-01-01\n+++ b\t2002-02-02\n" + hunk(15, "second"),
    "fixes/third.patch": "Description: Third\nAuthor: Cy <cy@example.com>\n\n" + quilts("c", 10, "third"),
    "old.patch": "not in use\n",
}


class Folder(Repo):
    def __init__(self, path, files=None):
        super().__init__(path)
        for name, text in (files or {}).items():
            self.write(name, text)

    def __str__(self):
        return str(self.path)

    def files(self):
        return {str(file.relative_to(self.path)): text.decode() for file, text in self.everything().items()}


@built_once
def folder(fork, tmp_path):
    made = Folder(tmp_path / "patches", FILES)
    fork.ok("init")
    fork.ok("import", str(made))
    return made


def assert_quilt_gives_the_branch(fork, folder):
    plain = fork.upstream.clone("plain")
    outcome = plain.process("quilt", "push", "-a", "--fuzz=0", env={"QUILT_PATCHES": str(folder)})
    assert outcome.status == 0, outcome
    shutil.rmtree(plain.path / ".pc")
    assert plain.tree(plain.commit("Applied")) == fork.tree()


needs_quilt = pytest.mark.skipif(not shutil.which("quilt"), reason="quilt is not installed")


@pytest.mark.parametrize("saved", [str, lambda text: "\ufeff" + text.replace("\n", "\r\n")])
def test_a_round_trip_changes_no_byte(fork, tmp_path, saved):
    files = {name: saved(text) for name, text in FILES.items()}
    folder = Folder(tmp_path / "patches", files)
    fork.ok("init")
    fork.ok("import", str(folder))
    assert fork.read("b") == numbered({5: "first", 15: "second"})
    assert (fork.ok("export", str(folder))["changed"], folder.files()) == ([], files)
    said = fork.git("log", "-1", "--format=%an%n%B", "HEAD~2")
    assert said == (
        "Ada\nFirst\n\nIt is needed.\n\nOrigin: upstream, https://example.com/1\nBug-Debian: 7\n"
        "Co-authored-by: Bo <bo@example.com>"
    )


def test_an_edit_rewrites_one_diff_of_one_file(fork, folder):
    fork.stage("a", {10: "better"})
    fork.ok("patch", "refresh", "first")
    fork.ok("export", str(folder))
    edited = FIRST + quilts("a", 10, "better") + quilts("b", 5, "first")
    assert folder.files() == FILES | {"fixes/first.patch": edited}


def test_offsets_are_rewritten_only_by_refresh(fork, folder):
    fork.upstream.commit("Above", {"c": "new\n" + numbered()})
    fork.ok("rebase")
    assert fork.ok("export", str(folder))["changed"] == []
    fork.ok("export", "--refresh", str(folder))
    moved = FILES["fixes/third.patch"].replace("-7,7 +7,7", "-8,7 +8,7")
    assert folder.files() == FILES | {"fixes/third.patch": moved}


@needs_quilt
def test_dropping_adding_moving_and_disabling_touch_only_their_own_lines(fork, folder):
    fork.ok("patch", "drop", "first")
    fork.edit("d", {10: "new"}, "New one\n\nWhy.\n\nForwarded: not-needed", "--date=2020-02-03T04:05:06Z")
    fork.ok("patch", "disable", "second", "--reason", "later")
    fork.ok("export", str(folder))
    files = folder.files()
    assert (
        files["series"]
        == "# Ours\n\n#second.diff -p0 # why\n#old.patch\nfixes/third.patch\nfixes/new-one.patch\n"
    )
    author = fork.git("log", "-1", "--format=%an <%ae>")
    assert files["fixes/new-one.patch"] == (
        f"Description: New one\n Why.\nAuthor: {author}\nForwarded: not-needed\nLast-Update: 2020-02-03\n\n"
        + quilts("d", 10, "new")
    )
    assert (files["second.diff"], "fixes/first.patch" in files) == (FILES["second.diff"], False)
    fork.ok("patch", "enable", "second")
    fork.ok("patch", "move", "new-one", "--before", "third")
    fork.ok("export", str(folder))
    listed = [row for row in folder.read("series").splitlines() if row and not row.startswith("#")]
    assert listed == ["second.diff -p0 # why", "fixes/new-one.patch", "fixes/third.patch"]
    assert_quilt_gives_the_branch(fork, folder)


def test_without_a_listing_names_give_the_order_and_none_is_renumbered(fork, tmp_path):
    files = {"100-one.patch": quilts("a", 10, "one"), "101-two.patch": quilts("b", 10, "two"), "README": "x"}
    folder = Folder(tmp_path / "patches", files)
    fork.ok("init")
    fork.ok("import", str(folder))
    fork.edit("c", {10: "new"}, "Between")
    fork.ok("patch", "move", "between", "--before", "two")
    fork.ok("export", str(folder))
    assert sorted(folder.files()) == ["100-one.patch", "100a-between.patch", "101-two.patch", "README"]


def test_electrons_listing_and_directory(fork, tmp_path):
    fork.upstream.commit("Vendored", {"v8/a": numbered()})
    fork.git("pull", "upstream", "main")
    folder = Folder(tmp_path / "patches", {".patches": "fix.patch\n", "fix.patch": quilts("a", 10, "fix")})
    fork.ok("init")
    fork.ok("import", str(folder), "--directory", "v8")
    fork.edit("v8/a", {15: "more"}, "More")
    fork.ok("export", str(folder))
    assert (fork.read("a"), folder.read(".patches")) == (numbered(), "fix.patch\nmore.patch\n")
    assert folder.read("more.patch").endswith(quilts("a", 15, "more"))


def test_an_edited_file_is_never_overwritten_and_import_takes_it_in(fork, folder):
    by_hand = FILES["fixes/third.patch"].replace("+third", "+by hand")
    folder.write("fixes/third.patch", by_hand)
    error = fork.fails("precondition_failed", "export", "--force", str(folder))
    assert error["details"]["paths"] == [str(folder.path / "fixes/third.patch")]
    ids = [patch["id"] for patch in fork.patches()]
    assert fork.ok("import", str(folder))["patches"] == ["third"]
    assert (fork.read("c"), [patch["id"] for patch in fork.patches()]) == (numbered({10: "by hand"}), ids)
    assert fork.ok("export", str(folder))["changed"] == []
    folder.write("fixes/third.patch", by_hand.replace("by hand", "again"))
    fork.stage("c", {10: "in git"})
    fork.ok("patch", "refresh", "third")
    assert "both changed" in fork.fails("precondition_failed", "import", str(folder))["message"]


def test_a_fresh_clone_writes_the_same_folder_and_no_amended_line_leaves(fork, folder, tmp_path):
    fork.stage("c", {10: "public"})
    fork.ok("patch", "refresh", "third")
    fork.ok("publish")
    assert not fork.origin.holds("+third")
    other = fork.origin.clone("other")
    other.ok("init")
    other.ok("export", str(folder))
    assert folder.files() == FILES | {
        "fixes/third.patch": FILES["fixes/third.patch"].replace("+third", "+public")
    }
    other.ok("export", str(tmp_path / "new"))
    assert Folder(tmp_path / "new").files() | {"old.patch": FILES["old.patch"]} == folder.files()


def test_a_tracked_folder_is_no_patch_itself(fork):
    folder = Folder(fork.path / "debian/patches", FILES)
    fork.commit("Packaging", {"debian/control": "x\n"})
    fork.ok("init")
    fork.ok("import", "debian/patches")
    fork.edit("d", {10: "new"}, "New one")
    fork.ok("export", "debian/patches")
    fork.commit("Update the patches", {"debian/control": "y\n"})
    assert fork.ok("export", "debian/patches")["changed"] == []
    assert folder.read("series") == FILES["series"] + "fixes/new-one.patch\n"


@needs_quilt
def test_onto_finds_the_release_that_the_folder_was_made_for(fork, tmp_path):
    fork.upstream.edit("a", {11: "beside"}, "Beside the first")
    fork.upstream.edit("c", {10: "third"}, "Third")
    fork.upstream.git("tag", "v2")
    fork.git("pull", "--tags", "upstream", "main")
    folder = Folder(tmp_path / "patches", FILES)
    before = fork.refs(), fork.git("config", "--list")
    forecast = fork.ok("import", str(folder), "--onto", "v2", "-n")["forecast"]
    assert [each["fate"] for each in forecast["patches"]] == ["conflict", "clean", "upstreamed"]
    assert (fork.refs(), fork.git("config", "--list")) == before
    done = fork.ok("import", str(folder), "--onto", "v2", "--resolve")
    assert (done["rebase"]["guessed"], fork.names()) == (["first"], ["first", "second"])
    assert "guesses_exported" in fork.ok("export", str(folder))["notices"]
    assert (fork.read("a"), folder.read("second.diff")) == (
        numbered({10: "first", 11: "beside"}),
        FILES["second.diff"],
    )
    assert_quilt_gives_the_branch(fork, folder)


@pytest.mark.parametrize("lines", [[10], range(7, 14)])
def test_a_patch_that_does_not_apply_stops_with_both_sides(series, tmp_path, lines):
    series.edit("c", dict.fromkeys(lines, "mine"), "Mine")
    folder = Folder(tmp_path / "patches", FILES)
    series.fails("operation_conflict", "import", str(folder))
    assert all(part in series.read("c") for part in ("<<<<<<<", "mine", "third"))
    series.resolve("c", {3: "fork", 10: "both"})
    series.ok("operation", "continue")
    series.ok("export", str(folder))
    assert folder.read("fixes/third.patch").startswith("Description: Third\n")
    assert "-mine\n" in folder.read("fixes/third.patch") and "+both\n" in folder.read("fixes/third.patch")


def one_line_patch(name, old, new, ending="\n"):
    rows = [
        f"--- a/{name}",
        f"+++ b/{name}",
        "@@ -2,3 +2,3 @@",
        " line 2",
        f"-{old}",
        f"+{new}",
        " line 4",
        "",
    ]
    return ending.join(rows)


def test_a_folder_is_not_emptied_by_a_series_that_has_not_got_it(fork):
    fork.ok("init")
    fork.write("../p/series", "# Kept\na.patch\n")
    fork.write("../p/a.patch", one_line_patch("a", "something else", "fork"))
    fork.fails("operation_conflict", "import", "../p")
    fork.fails("operation_in_progress", "export", "../p", "--force")
    fork.ok("operation", "abort", "-y")
    fork.fails("precondition_failed", "export", "../p", "--force")
    assert fork.read("../p/series") == "# Kept\na.patch\n"


def test_with_one_broken_patch_it_stops_on_the_release_that_the_others_fit(fork):
    fork.upstream.edit("a", {3: "fork"}, "Take it")
    fork.upstream.git("tag", "v2")
    fork.git("pull", "--tags", "upstream", "main")
    fork.write("../p/1.patch", one_line_patch("a", "line 3", "fork"))
    fork.write("../p/2.patch", one_line_patch("b", "something else", "fork"))
    assert fork.fails("operation_conflict", "import", "../p", "--onto", "v2")["details"]["paths"] == ["b"]


def test_a_patch_that_was_saved_with_crlf_applies_to_a_file_that_has_them(fork):
    fork.commit("Add win", {"win": numbered().replace("\n", "\r\n")})
    fork.ok("init")
    fork.write("../p/win.patch", one_line_patch("win", "line 3", "fork", "\r\n"))
    fork.ok("import", "../p")
    assert (fork.path / "win").read_bytes().decode() == numbered({3: "fork"}).replace("\n", "\r\n")


def listed(folder):
    return [row.split()[0] for row in folder.read("series").splitlines() if row and not row.startswith("#")]


@pytest.mark.parametrize("change", ["drop third", "disable third", "move third --position 1"])
def test_importing_again_takes_back_nothing_that_is_not_yet_exported(fork, folder, change):
    fork.ok("patch", *change.split())
    names = fork.names()
    folder.write("second.diff", FILES["second.diff"].replace("+second", "+by hand"))
    folder.write("series", FILES["series"] + "# A remark\n")
    assert (fork.ok("import", str(folder))["patches"], fork.names()) == (["second"], names)
    fork.ok("export", str(folder))
    assert [name.removeprefix("fixes/").partition(".")[0] for name in listed(folder)] == names


def test_a_disabled_patch_comes_back_with_its_line_and_its_bytes(fork, folder):
    fork.ok("patch", "disable", "third")
    fork.ok("export", str(folder))
    fork.ok("import", str(folder))
    fork.ok("patch", "enable", "third")
    assert (fork.ok("export", str(folder))["changed"], folder.files()) == ([f"{folder}/series"], FILES)
    fork.ok("patch", "disable", "third")
    fork.ok("export", str(folder))
    folder.write("series", FILES["series"])
    fork.ok("import", str(folder))
    assert (fork.names(), fork.ok("patch", "list")["disabled"]) == (["first", "second", "third"], [])


def test_an_edit_back_to_an_earlier_version_is_an_edit_unless_git_made_it(fork, folder):
    folder.git("init")
    folder.commit("As imported")
    for text in ("one", "two"):
        fork.stage("c", {10: text})
        fork.ok("patch", "refresh", "third")
        folder.git("checkout", ".")
        fork.ok("export", str(folder))
    folder.write("fixes/third.patch", FILES["fixes/third.patch"].replace("+third", "+one"))
    fork.fails("precondition_failed", "export", "--force", str(folder))
    assert (fork.ok("import", str(folder))["patches"], fork.read("c")) == (["third"], numbered({10: "one"}))


def test_an_edit_whose_import_was_undone_is_still_an_edit(fork, folder):
    folder.write("second.diff", FILES["second.diff"].replace("+second", "+by hand"))
    fork.ok("import", str(folder))
    fork.ok("undo")
    fork.fails("precondition_failed", "export", "--force", str(folder))


def test_an_export_follows_an_undo(fork, folder):
    fork.ok("patch", "split", "first", "b", "-m", "Old")
    fork.ok("export", str(folder))
    assert "fixes/old.patch" in listed(folder)
    fork.ok("undo")
    fork.ok("export", str(folder))
    assert folder.files() == FILES
    fork.ok("patch", "drop", "third")
    fork.ok("export", str(folder))
    fork.ok("undo")
    assert fork.ok("import", str(folder))["removed"] == [] and "third" in fork.names()


def test_a_new_file_spares_a_parked_one_and_has_only_its_own_name_changed(fork, tmp_path):
    one = "--- a-1.orig/a\n+++ a-1/a\n" + hunk(10, "one")
    files = {"series": "one.patch\n# two.patch\n", "one.patch": one, "two.patch": "parked\n"}
    folder = Folder(tmp_path / "patches", files)
    fork.ok("init")
    fork.ok("import", str(folder))
    fork.edit("c", {10: "two"}, "Two")
    fork.ok("export", "--force", str(folder))
    assert folder.read("two.patch") == "parked\n"
    assert folder.read("two-2.patch").endswith("--- a-1.orig/c\n+++ a-1/c\n" + hunk(10, "two"))
    fork.git("rm", "d")
    fork.commit("A folder", {"d/inside": "1\n"})
    assert "quilt cannot apply" in fork.fails("invalid_request", "export", str(folder))["message"]


ENVELOPE = (
    f"From {'1' * 40} Mon Sep 17 00:00:00 2001\n"
    "From: Jo <jo@example.com>\nDate: Mon, 01 Jan 2001 10:00:00 +0100\n"
)
SHOWN = "commit 1234567\nAuthor: Jo <jo@example.com>\n\n    Fix\n\n"
MAIL = ENVELOPE + "Subject: [PATCH 3/7] Fix\nCc: Zed <z@example.com>\n\nBody\n---\nDrop with 3.0\n\n"


@pytest.mark.parametrize(
    ("header", "change", "expected"),
    [
        (MAIL, "edit one -u Submitted", MAIL.replace("Body\n", "Body\n\nUpstream-Status: Submitted\n")),
        (MAIL, "reword one -m Better", MAIL.replace("Fix", "Better").replace("Body\n", "")),
        (SHOWN, "edit one -u Submitted", SHOWN + "    Upstream-Status: Submitted\n\n"),
        ("# Fix\n# see bug 5\n", "edit one -p Ours", "# Fix\n# see bug 5\n# Downstream-Reason: Ours\n"),
        (
            "Description: Fix\nForwarded: no\n (why)\nBug: 5\n\n",
            "edit one -u Submitted",
            "Description: Fix\nBug: 5\nForwarded: yes\n (why)\nUpstream-Status: Submitted\n\n",
        ),
        (
            "Description: Fix\nAuthor: Jo <jo@example.com>\nBug: 5\nLast-Update: 2001-01-01\n---\nNote\n",
            "reword one -m Better",
            "Description: Better\nAuthor: Jo <jo@example.com>\nBug: 5\nLast-Update: 2001-01-01\n---\nNote\n",
        ),
    ],
)
def test_a_header_keeps_what_a_new_message_does_not_replace(fork, tmp_path, header, change, expected):
    folder = Folder(tmp_path / "patches", {"one.patch": header + quilts("a", 10, "one")})
    fork.ok("init")
    fork.ok("import", str(folder))
    fork.ok("patch", *change.split())
    fork.ok("export", str(folder))
    assert folder.read("one.patch") == expected + quilts("a", 10, "one")


def test_onto_prefers_the_release_that_a_patch_fits_without_an_offset(fork):
    twice = numbered() * 2
    fork.upstream.commit("Twice", {"twice": twice})
    fork.upstream.git("tag", "v2")
    fork.upstream.commit("Take it", {"twice": twice.replace("line 10\n", "fixed\n", 1)})
    fork.upstream.git("tag", "v3")
    fork.git("pull", "--tags", "upstream", "main")
    fork.write("../p/fix.patch", quilts("twice", 10, "fixed"))
    done = fork.ok("import", "../p", "--onto", "v3")
    assert ([each["fate"] for each in done["rebase"]["patches"]], fork.tree()) == (
        ["upstreamed"],
        fork.tree("v3"),
    )


def test_a_mail_is_read_in_the_charset_that_it_declares(fork):
    header = "From: =?iso-8859-1?q?J=F6?= <jo@example.com>\nSubject: Fix\n"
    header += "Content-Type: text/plain; charset=iso-8859-1\n\nA café.\n---\n"
    fork.write("../fix.patch", (header + quilts("a", 10, "one")).encode("latin-1"))
    fork.ok("init")
    fork.ok("import", "../fix.patch")
    assert fork.git("log", "-1", "--format=%an %b") == "Jö A café."


@pytest.mark.parametrize("has_series", [False, True])
@pytest.mark.parametrize("end", ["stop in the rebase", "stop in the import", "no file", "hook"])
def test_an_import_that_is_aborted_or_refused_leaves_things_as_they_were(fork, has_series, end):
    fork.upstream.edit("a", dict.fromkeys(range(2, 5), "theirs"), "Two")
    fork.upstream.git("tag", "v2")
    fork.git("pull", "--tags", "upstream", "main")
    if has_series:
        fork.ok("init")
    fork.write("../p/1.patch", one_line_patch("a", "line 3", "fork"))
    if end == "hook":
        fork.hook("pre-rebase", "exit 1")
    elif end != "stop in the rebase":
        fork.write("../p/2.patch", one_line_patch("nowhere" if end == "no file" else "b", "else", "fork"))

    def state():
        refs = fork.refs(
            "refs/heads", "refs/agentscm/series", "refs/agentscm/recovery", "refs/agentscm/journal"
        )
        return refs, fork.git("config", "--list"), fork.git("status", "--short", "--branch"), fork.read("a")

    before = state()
    fork.fails(
        "operation_conflict" if "stop" in end else "precondition_failed", "import", "../p", "--onto", "v2"
    )
    if "stop" in end:
        fork.ok("operation", "abort", "-y")
    assert state() == before
    if has_series and end == "hook":
        fork.fails("not_found", "undo")


def test_a_patch_that_was_disabled_can_be_dropped(fork, folder):
    for change in ("disable", "drop"):
        fork.ok("patch", change, "third")
        fork.ok("export", str(folder))
    assert "fixes/third.patch" not in folder.files()
    assert folder.files()["series"] == FILES["series"].replace("fixes/third.patch\n", "")


def test_nothing_outside_is_changed_through_a_linked_folder(fork, folder, tmp_path):
    (folder.path / "fixes").rename(tmp_path / "shared")
    (folder.path / "fixes").symlink_to("../shared")
    before = Folder(tmp_path / "shared").files()
    fork.ok("patch", "drop", "first")
    fork.ok("export", str(folder))
    fork.ok("patch", "reword", "third", "-m", "Better")
    assert "third.patch" in fork.fails("invalid_request", "export", str(folder))["message"]
    assert Folder(tmp_path / "shared").files() == before


def test_source_code_beside_a_tracked_folder_is_exported(fork):
    fork.upstream.commit("Tools", {"tools/gen": numbered()})
    fork.git("pull", "upstream", "main")
    folder = Folder(fork.path / "tools/patches", FILES)
    fork.commit("Add the folder")
    fork.ok("init")
    fork.ok("import", "tools/patches")
    fork.edit("tools/gen", {10: "new"}, "New one")
    fork.ok("export", "tools/patches")
    assert "+new\n" in folder.read("fixes/new-one.patch")


def test_a_file_with_two_mails_keeps_both_authors_and_messages(fork):
    second = MAIL.replace("Jo <jo", "Bo <bo").replace("Body", "More")
    fork.write("../p/both.patch", MAIL + quilts("a", 10, "one") + second + quilts("a", 16, "two"))
    fork.ok("init")
    fork.ok("import", "../p")
    assert (
        fork.git("log", "-1", "--format=%b") == "Body\n\nFix\n\nMore\n\nCo-authored-by: Bo <bo@example.com>"
    )
    fork.stage("a", {16: "better"})
    fork.ok("patch", "refresh", "both")
    fork.ok("export", "../p")
    assert MAIL in fork.read("../p/both.patch") and second in fork.read("../p/both.patch")


def test_debians_patches_get_no_fuzz_no_quoted_name_and_each_mode_its_own_file(fork, tmp_path):
    fuzzy = quilts("a", 10, "one").replace(" line 7", " other")
    folder = Folder(tmp_path / "debian/patches", {"series": "one.patch\n", "one.patch": fuzzy})
    fork.ok("init")
    fork.ok("import", str(folder))
    (fork.path / "b").chmod(0o755)
    fork.commit("Two", {"café": "new\n"})
    fork.ok("export", str(folder))
    assert folder.read("one.patch") == quilts("a", 10, "one")
    assert "diff --git a/café b/café\n" in folder.read("two.patch")
    fork.commit("Three", {"c": ""})
    assert "three.patch" in fork.fails("invalid_request", "export", str(folder))["message"]


def test_a_new_file_is_named_and_headed_like_its_neighbour(fork):
    fork.write("../p/.patches", "mend_it.patch\n")
    fork.write("../p/mend_it.patch", ENVELOPE + "Subject: Mend it\n\n" + quilts("a", 10, "one"))
    fork.ok("init")
    fork.ok("import", "../p")
    fork.edit("b", {10: "two"}, "Mend more")
    fork.ok("export", "../p")
    assert "\nSubject: Mend more\n" in fork.read("../p/mend_more.patch")


def test_a_squash_leaves_one_forwarded_field_and_a_reversed_patch_stays(fork):
    for name, sent in {"a": "no", "b": "not-needed"}.items():
        fork.write(
            f"../p/{name}.patch", f"Description: {name}\nForwarded: {sent}\n\n" + quilts(name, 10, "x")
        )
    fork.write("../p/undo.patch", undo := one_line_patch("c", "new", "line 3").replace(" line 2", " other"))
    fork.write("../p/series", "a.patch\nb.patch\nundo.patch -R\n")
    fork.ok("init")
    fork.ok("import", "../p")
    fork.ok("patch", "squash", "b")
    fork.ok("export", "../p")
    assert fork.read("../p/a.patch").count("Forwarded") == 1
    assert (fork.read("c"), fork.read("../p/undo.patch")) == (numbered({3: "new"}), undo)
