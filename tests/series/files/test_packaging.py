"""Packagers' own layouts: a branch that tracks debian/patches unapplied, and releases that are archives."""

import gzip
import io
import shutil
import tarfile
import zipfile

import pytest
from world import Repo, Team, numbered

CHANGELOG = (
    "tool (2-1) unstable; urgency=low\n\n  * New.\n\n -- A <a@example.com>  Mon, 01 Jan 2024 00:00:00 +0000\n"
)
CONTROL = "Source: tool\nMaintainer: A <a@example.com>\n\nPackage: tool\nArchitecture: all\nDescription: x\n"


def patch(name, text="ours"):
    return (
        f"Description: Change {name}\n\n--- a/{name}\n+++ b/{name}\n"
        f"@@ -9,3 +9,3 @@\n line 9\n-line 10\n+{text}\n line 11\n"
    )


def patches(folder, names):
    listed = {f"{folder}/series": "".join(f"{name}.patch\n" for name in names)}
    return listed | {f"{folder}/{name}.patch": patch(name) for name in names}


def release(repo, number, **edits):
    repo.git("switch", "upstream")
    for name, changes in edits.items():
        repo.edit(name, changes, f"Release {number}")
    repo.git("tag", f"upstream/{number}")
    repo.git("switch", "main")
    repo.git("merge", "--no-edit", "upstream")
    return repo.rev("main")


@pytest.fixture
def debian(tmp_path):
    repo = Team(tmp_path / "tool")
    repo.git("tag", "upstream/1")
    repo.git("branch", "upstream")
    own = {"debian/source/format": "3.0 (quilt)\n", "debian/changelog": CHANGELOG, "debian/control": CONTROL}
    repo.commit("Package it", own | patches("debian/patches", "abc"))
    return repo


@pytest.mark.skipif(not shutil.which("dpkg-source"), reason="dpkg-source is not installed")
def test_the_packaging_branch_only_gets_new_patch_files(debian):
    tip = release(debian, 2, b={10: "ours"})
    before = debian.refs()
    assert debian.ok("import", "debian/patches", "--onto", "upstream/2", "-n")["forecast"]["new_base"] == tip
    assert debian.refs() == before
    assert debian.ok("import", "debian/patches", "--onto", "upstream/2")["branch"] == "patch-queue/main"
    debian.stage("c", {10: "better"})
    assert debian.fails("dirty_worktree", "export", "debian/patches")["details"]["paths"] == ["c"]
    debian.ok("patch", "refresh", "c")
    debian.edit("d", {10: "new"}, "More")
    lines = ["Drop b.patch, applied upstream.", "Refresh c.patch.", "Add more.patch."]
    assert debian.ok("export", "debian/patches", "-n")["changelog"] == lines
    assert debian.ok("export", "debian/patches")["changelog"] == lines
    assert (debian.git("branch", "--show-current"), debian.rev("main")) == ("main", tip)
    assert debian.git("status", "--porcelain", "--", ":!debian/patches") == ""
    assert debian.ok("export", "debian/patches")["changelog"] == []
    debian.git("archive", "--prefix=tool-2/", "-o", "../tool_2.orig.tar.gz", "upstream/2")
    outside = Repo(debian.path.parent)
    assert outside.process("dpkg-source", "-b", "tool").status == 0
    assert outside.process("dpkg-source", "-x", "tool_2-1.dsc", "built").status == 0
    for name in "abcd":
        assert outside.read(f"built/{name}") == debian.git("show", f"patch-queue/main:{name}") + "\n"


def test_a_queue_takes_in_what_a_colleague_did_for_a_later_release(debian):
    debian.ok("import", "debian/patches")
    debian.ok("export", "debian/patches")
    release(debian, 2, a={10: "theirs"})
    assert debian.fails("precondition_failed", "export", "debian/patches")["details"]["paths"] == ["a"]
    tip = debian.commit("Refresh", {"debian/patches/a.patch": patch("a").replace("-line 10", "-theirs")})
    debian.ok("import", "debian/patches")
    assert (debian.names(), debian.rev("HEAD~3"), debian.rev("main")) == (["a", "b", "c"], tip, tip)
    debian.ok("patch", "disable", "b", "--reason", "broken")
    assert debian.ok("export", "debian/patches")["changelog"] == ["Disable b.patch."]


@pytest.mark.parametrize("is_released", [False, True])
def test_a_second_import_loses_nothing_unsaid(debian, is_released):
    debian.ok("import", "debian/patches")
    debian.edit("d", {10: "new"}, "More")
    debian.ok("export", "debian/patches")
    debian.git("stash", "--include-untracked")
    if is_released:
        release(debian, 2, d={1: "two"})
    assert debian.ok("import", "debian/patches")["removed"] == ["more"]
    debian.write("debian/control", "only in this commit\n")
    debian.git("commit", "--all", "--amend", "--no-edit")
    debian.ok("export", "debian/patches")
    release(debian, 3, d={2: "three"})
    debian.commit("By hand", {"debian/patches/a.patch": patch("a", "by hand")})
    debian.ok("import", "debian/patches")
    assert ("by hand" in debian.read("a"), debian.read("debian/control")) == (True, "only in this commit\n")
    debian.ok("export", "debian/patches")
    debian.commit("By hand", {"debian/patches/c.patch": patch("c", "by hand")})
    assert "both changed" in debian.fails("precondition_failed", "import", "debian/patches")["message"]


def test_no_other_import_rewrites_or_patches_the_packaging_branch(debian):
    release(debian, 2, d={1: "two"})
    words = ("import", "debian/patches/a.patch", "--onto", "upstream/2")
    assert "packaging branch" in debian.fails("precondition_failed", *words)["message"]
    debian.git("rm", "-r", "--cached", "debian/patches", "debian/source")
    debian.git("commit", "-m", "Not yet committed")
    (debian.path / "debian/source/format").unlink()
    debian.ok("init", "--upstream", "upstream")
    tip = debian.rev("main")
    assert debian.ok("import", "debian/patches")["branch"] == "patch-queue/main"
    assert debian.rev("main") == tip


def test_a_plan_to_export_looks_at_the_packaging_branch(debian):
    debian.ok("import", "debian/patches")
    debian.git("switch", "main")
    debian.commit("Edit by hand", {"debian/patches/a.patch": patch("a", "by hand")})
    debian.git("switch", "patch-queue/main")
    for mode in (["-n"], []):
        assert "edited" in debian.fails("precondition_failed", "export", "debian/patches", *mode)["message"]
        assert debian.git("branch", "--show-current") == "patch-queue/main"


def test_an_abort_leaves_no_queue_even_if_the_branch_has_a_series(debian):
    release(debian, 2, a={10: "theirs"})
    debian.ok("init", "--upstream", "upstream")
    before = debian.git("branch", "-v")
    assert debian.run("import", "debian/patches", "--onto", "upstream/2").status == 1
    debian.ok("rebase", "--abort")
    assert (debian.git("branch", "-v"), debian.git("status", "--porcelain")) == (before, "")


def test_a_patch_that_waits_is_not_exported_as_disabled(debian):
    debian.ok("import", "debian/patches")
    release(debian, 2, a={10: "theirs"})
    debian.git("switch", "patch-queue/main")
    debian.run("rebase", "--set-aside")
    assert "a was set aside" in debian.fails("patches_waiting", "export", "debian/patches")["message"]


def tar(files, *others):
    """`others` are a name, a type and a link's target."""
    with tarfile.open(fileobj=(packed := io.BytesIO()), mode="w") as archive:
        for name, text in files.items():
            member = tarfile.TarInfo(name)
            member.size, member.mode = len(text), 0o755 if text.startswith("#!") else 0o644
            archive.addfile(member, io.BytesIO(text.encode()))
        for name, kind, target in others:
            member = tarfile.TarInfo(name)
            member.type, member.linkname = kind, target
            archive.addfile(member)
    return packed.getvalue()


@pytest.fixture
def empty(tmp_path):
    repo = Repo(tmp_path / "work")
    repo.path.mkdir()
    repo.git("init")
    for name, text in patches("../patches", "ab").items():
        repo.write(name, text)
    return repo


def test_a_folder_goes_from_archive_to_archive_byte_for_byte(empty):
    odd = {".gitignore": "*\n", ".gitattributes": "* text=auto ident\n*.bat text\n", "run": "#!/bin/sh\n"}
    one = odd | {"a": numbered(), "b": numbered(), "x.bat": "$Id: 1 $\r\n"}
    two = one | {"b": numbered({10: "ours"})}
    links = ("./t/same", tarfile.LNKTYPE, "./t/run"), ("./t/link", tarfile.SYMTYPE, "../x/")
    packed = tar({f"./t/{name}": text for name, text in (one | {".git/config": "x"}).items()}, *links)
    empty.write("../t 1.tgz", gzip.compress(packed))
    with zipfile.ZipFile(empty.path / "../2.zip", "w") as archive:
        for name, text in two.items():
            archive.writestr(name, text)
            empty.write(f"../two/{name}", text)
    words = ("import", "../patches", "--base", "../t 1.tgz", "--onto", "../2.zip")
    plan = empty.ok(*words, "-n")["forecast"]
    assert not empty.refs()
    done = empty.ok(*words)
    old = done["rebase"]["old_base"]
    assert (old, done["rebase"]["new_base"]) == (plan["old_base"], plan["new_base"])
    assert "commits_left_behind" not in done["notices"]
    assert empty.git("ls-tree", "--name-only", old).split() == sorted([*one, "same", "link"])
    assert {name: empty.git("cat-file", "blob", f"{old}:{name}") + "\n" for name in one} == one
    modes = empty.git("ls-tree", "--format=%(objectmode)", old, "link", "run", "same")
    assert (modes.split(), empty.git("show", f"{old}:link")) == (["120000", "100755", "100755"], "../x/")
    assert empty.git("status", "--porcelain") == ""
    assert empty.ok("export", "../patches")["changelog"] == ["Drop b.patch, applied upstream."]
    assert empty.ok("rebase", "--onto", "../two")["up_to_date"]
    empty.write("../two/a", numbered({1: "three"}))
    empty.ok("import", "../patches", "--onto", "../two")
    assert empty.read("a") == numbered({1: "three", 10: "ours"})
    assert "--onto" in empty.fails("invalid_request", "rebase")["message"]
    assert "own files" in empty.fails("invalid_request", "rebase", "--onto", "..")["message"]


def test_a_bad_archive_is_refused_and_leaves_nothing(empty):
    good, huge = tar({"t/a": numbered(), "t/b": numbered()}), tarfile.TarInfo("t/a")
    huge.size = 3 << 30
    bad = [
        (tar({"t/../../out": "x"}), "lies outside"),
        (tar({f"{empty.path.parent}/out": "x"}), "lies outside"),
        (tar({"t/link/out": "x"}, ("t/link", tarfile.SYMTYPE, "..")), "both a folder"),
        (tar({}, ("t/a", tarfile.LNKTYPE, "t/b")), "hard link"),
        (huge.tobuf() + bytes(1024), "more than 2 GiB"),
        (good[:1024], "cut short"),
        (good[:1024] + b"damaged" + good[1031:], "damaged"),
        (gzip.compress(good)[:-8] + bytes(8), "CRC"),
        (b"<html>Not found</html>", "no whole zip"),
    ]
    for content, cause in bad:
        empty.write("../bad.tar", content)
        assert (
            cause in empty.fails("invalid_request", "import", "../patches", "--base", "../bad.tar")["message"]
        )
    assert (empty.refs(), [file.name for file in empty.path.iterdir()]) == ({}, [".git"])
    assert not list(empty.path.parent.rglob("out"))


def test_archives_of_other_systems_give_the_same_files(empty):
    empty.write("../mac.tar", tar({"._t": "x", "t/a": numbered(), "t/b": numbered(), "t/é": ""}))
    with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
        (from_dos := zipfile.ZipInfo("t\\b")).create_system = 0
        for name, text in (("t/a", numbered()), (from_dos, numbered()), ("t/QQ", ""), ("__MACOSX/._t", "")):
            archive.writestr(name, text)
    empty.write("../mac.zip", packed.getvalue().replace(b"t/QQ", "t/é".encode()))
    assert empty.ok("import", "../patches", "--base", "../mac.zip", "--onto", "../mac.tar")["rebase"][
        "up_to_date"
    ]
    assert sorted(file.name for file in empty.path.iterdir()) == [".git", "a", "b", "é"]


def test_an_archive_turns_off_no_filter_of_another_branch(empty):
    empty.commit("Secrets", {".gitattributes": "key filter=crypt\n"})
    empty.git("switch", "--orphan", "tool")
    empty.write("../1.tar", tar({"t/a": numbered(), "t/b": numbered()}))
    empty.ok("import", "../patches", "--base", "../1.tar")
    empty.write(".gitattributes", "key filter=crypt\n")
    assert empty.git("check-attr", "filter", "key") == "key: filter: crypt"


def test_an_archives_files_stay_unchanged_after_a_rebase_and_in_other_clones(empty, tmp_path):
    empty.commit("Recipe", patches("package/t", "ab"))
    one = {"t/a": numbered(), "t/b": numbered(), "t/.gitattributes": "*.bat text\n", "t/x.bat": "x\r\n"}
    empty.write("../1.tar", tar(one))
    empty.write("../2.tar", tar(one | {"t/y.bat": "y\r\n"}))
    empty.ok("import", "package/t", "--base", "../1.tar")
    empty.git("init", "--bare", origin := str(tmp_path / "shared.git"))
    empty.git("remote", "add", "origin", origin)
    empty.ok("publish")
    empty.git("clone", "-b", empty.git("branch", "--show-current"), origin, str(tmp_path / "other"))
    other = Repo(tmp_path / "other")

    def is_clean(clone, name):
        (clone.path / name).touch()
        return clone.git("status", "--porcelain") == ""

    assert not is_clean(other, "x.bat")
    other.ok("init")
    assert is_clean(other, "x.bat")
    empty.ok("rebase", "--onto", "../2.tar")
    empty.ok("publish")
    other.ok("sync")
    assert is_clean(empty, "y.bat") and is_clean(other, "y.bat")


def test_a_repository_of_recipes_keeps_its_branch(empty):
    tip = empty.commit("Recipe", patches("package/t", "ab"))
    one = {"t/a": numbered(), "t/b": numbered(), "t/.gitattributes": "*.bat text\n", "t/x y.bat": "x\r\n"}
    empty.write("../1.tar", tar(one))
    empty.write("../2.tar", tar(one | {"t/a": numbered({10: "ours"})}))
    empty.ok("import", "package/t", "--base", "../1.tar", "--onto", "../2.tar")
    (empty.path / "x y.bat").touch()
    empty.ok("export", "package/t")
    assert (empty.rev("HEAD"), empty.read("package/t/series")) == (tip, "b.patch\n")
