"""Single patch files as people have them."""

import shutil

import pytest
from world import Repo, numbered

CHANGE = "@@ -9,3 +9,3 @@\n line 9\n-line 10\n+imported\n line 11\n"
DIFF = "--- a/a\n+++ b/a\n" + CHANGE
ADA = "Ada L <ada@example.com>"
KINDS = {
    "git show": f"commit {'1' * 40}\nAuthor: {ADA}\nDate:   Mon Feb 3 04:05:06 2020 +0000\n\n"
    f"    Short\n\n    Long\n\n{DIFF}",
    "Mercurial": f"# HG changeset patch\n# User {ADA}\n# Date 1580702706 0\nShort\n\nLong\n\n{DIFF}",
    "comments": f"# Description: Short\n#  Long\n# Author: {ADA}\n# Last-Update: 2020-02-03\n{DIFF}",
    "gbp": f"From: {ADA}\nDate: Mon, 3 Feb 2020 04:05:06 +0000\nSubject: Short\n\nLong\n---\n{DIFF}",
}


def test_each_kind_of_header_gives_its_author_date_and_message(fork, tmp_path):
    fork.ok("init")
    for kind, text in KINDS.items():
        (tmp_path / "one.patch").write_text(text)
        fork.ok("import", str(tmp_path / "one.patch"))
        assert fork.git("log", "-1", "--format=%an <%ae> %as %B") == f"{ADA} 2020-02-03 Short\n\nLong", kind
        fork.ok("undo")


def test_several_files_with_odd_names_and_no_context(fork, tmp_path):
    texts = [
        "--- a/./a\n+++ b/./a\n" + CHANGE,
        "--- b.orig\n+++ b\n" + CHANGE,
        "--- a/c\n+++ b/c\n@@ -9,0 +10 @@\n+imported\n@@ -10 +10,0 @@\n-line 10\n",
    ]
    for number, text in enumerate(texts):
        (tmp_path / f"{number}.diff").write_text(text)
    fork.ok("init")
    fork.ok("import", *(str(tmp_path / f"{number}.diff") for number in range(3)))
    assert [fork.read(name) for name in "abc"] == [numbered({10: "imported"})] * 3


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (DIFF + "Binary files a/logo.png and b/logo.png differ\n", "logo.png"),
        (DIFF + "\n@@ -14,2 +14,3 @@\n line 14\n+new\n line 15\n", "belongs to no file"),
        (DIFF.replace("-9,3", "-9,5"), "does not match its @@ line"),
        (DIFF.replace("a/a", "a/../out").replace("b/a", "b/../out"), "not a path inside"),
        ("--- /dev/null\n+++ b/.GIT/hooks/x\n@@ -0,0 +1 @@\n+x\n", "not a path inside"),
        ("*** a/a\n--- b/a\n***************\n*** 1 ****\n! line 1\n--- 1 ----\n! x\n", "not a unified diff"),
        (DIFF.replace("\n", "\r"), "carriage return"),
        (DIFF.encode("utf-16"), "not a patch in UTF-8"),
    ],
)
def test_what_cannot_be_applied_is_refused_with_its_cause(series, tmp_path, text, cause):
    Repo(tmp_path).write("bad.patch", text)
    before = series.refs()
    error = series.envelope("import", str(tmp_path / "bad.patch"))["error"]
    said = " ".join([error["message"], *error["causes"]])
    assert (cause in said, "bad.patch" in said, series.refs()) == (True, True, before), said


def test_any_author_and_message_come_back_whole(fork, tmp_path):
    said = {
        "Re: [x]  two\nlines\n\n\n  indented \n\n": '"Q" (work) <q@example.com>',
        "Headers\n\nFrom: someone\nSubject: else\n\n> quoted\n": "名前 <n@example.com>",
        "=?utf-8?q?x?=\n\n---\ndiff --git a/x b/x\r\n": "A, B <not an address>",
    }
    for number, (message, author) in enumerate(said.items(), 1):
        fork.edit("a", {number: "fork"}, message, f"--author={author}", "--cleanup=verbatim")
    fork.ok("init")
    fork.ok("export", str(tmp_path / "out"))
    other = fork.upstream.clone("other")
    other.git("switch", "-c", "patches")
    other.ok("init", "--upstream", "origin/main")
    other.ok("import", str(tmp_path / "out"))
    shape = ("log", "--format=%T %an <%ae> %ad%n%B%x00")
    assert other.git(*shape) == fork.git(*shape)


def test_an_export_does_not_contradict_the_messages_fields(fork, tmp_path):
    fork.edit("a", {3: "x"}, "Fix\n\nOrigin: upstream, https://example.com/1\nLast-Update: 2001-02-03")
    fork.ok("init")
    fork.ok("export", str(tmp_path / "out"))
    rows = (tmp_path / "out/0001-fix.patch").read_text().splitlines()
    fields = {
        row for row in rows if row.startswith(("Origin", "Forwarded", "Last-Update", "Upstream-Status"))
    }
    assert fields == {"Origin: upstream, https://example.com/1", "Last-Update: 2001-02-03"}


@pytest.mark.parametrize("made", ["before", "by the patch"])
def test_gnu_patch_writes_nothing_through_a_link(fork, tmp_path, made):
    (outside := tmp_path / "outside").mkdir()
    link = (
        f"diff --git a/out b/out\nnew file mode 120000\n--- /dev/null\n+++ b/out\n@@ -0,0 +1 @@\n+{outside}\n"
    )
    link += "\\ No newline at end of file\n"
    if made == "before":
        (fork.path / "out").symlink_to(outside)
        fork.commit("Link")
    fork.ok("init")
    fork.write(
        "../one.patch", ("" if made == "before" else link) + "--- /dev/null\n+++ b/out/x\n@@ -0,0 +1 @@\n+x\n"
    )
    assert (fork.run("import", "../one.patch").status, list(outside.iterdir())) == (1, [])


def test_only_an_inexact_fit_needs_gnu_patch(series, tmp_path, monkeypatch):
    (tmp_path / "bin").mkdir()
    (tmp_path / "bin/git").symlink_to(shutil.which("git"))
    monkeypatch.setenv("PATH", str(tmp_path / "bin"))
    series.write("../fuzzy.patch", DIFF.replace(" line 9", " other"))
    assert "GNU patch" in series.fails("precondition_failed", "import", "../fuzzy.patch")["message"]
    series.write("../exact.patch", DIFF)
    series.ok("import", "../exact.patch")


@pytest.mark.parametrize(
    ("header", "expected"),
    [
        ("From: Ada L\nSubject: Fix\n\nDate: in words.\n", "Ada L: Fix\n\nDate: in words."),
        (f"From: Bo <bo@example.com>\nSubject: Fwd\n\nFrom: {ADA}\nSubject: Fix\n\n", "Ada L: Fix"),
        (f"commit 1234567\nAuthor: {ADA}\n\nFix\n\nNot indented.\n\n", "Ada L: Fix\n\nNot indented."),
    ],
)
def test_an_odd_header_loses_no_author_and_no_sentence(series, header, expected):
    series.write("../one.patch", header + DIFF)
    series.ok("import", "../one.patch")
    assert series.git("log", "-1", "--format=%an: %B") == expected


@pytest.mark.parametrize(
    "text",
    [
        "--- /dev/null\n+++ b/config\n@@ -0,0 +1 @@\n+x\n",
        "diff --git a/a b/config/one\nrename from a\nrename to config/one\n",
        "diff --git a/a b/config/one\ncopy from a\ncopy to config/one\n",
    ],
)
def test_a_new_file_replaces_no_folder_and_no_file(series, text):
    series.commit("Folder", {"config/one": "1\n"})
    series.write("../one.patch", text)
    assert (series.run("import", "../one.patch").status, series.git("show", "main:config/one")) == (1, "1")
