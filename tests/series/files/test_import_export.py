"""Export and import, against real quilt, git am and StGit."""

import json
import shutil

import pytest
import yaml
from running import finished
from templates import built_once
from world import Repo, numbered

DIFF = "--- {0}a\n+++ {1}a\n@@ -9,3 +9,3 @@\n line 9\n-line 10\n+imported\n line 11\n"


def needs(program):
    return pytest.mark.skipif(not shutil.which(program), reason=f"{program} is not installed")


@built_once
def awkward(fork):
    """Patches whose messages and changes are the ones that mail and patch(1) get wrong."""
    message = (
        "[tag] Caf\u00e9\n\nFrom me Mon 10:00 on\n---\n--- a/b\n+++ b/b\n@@ -1 +1 @@\n-line 1\n+oops\n\n"
        "Upstream-Status: Submitted [https://example.com/1]"
    )
    fork.edit("a", {3: "fork"}, message, "--author=J\u00f6, Smith <jo@example.com>", "--cleanup=verbatim")
    fork.commit(
        "Files", {"with space/caf\u00e9": "x", "crlf": "a\r\nb\r\n", "empty": "", "run": "1\n", "d": None}
    )
    (fork.path / "run").chmod(0o755)
    fork.commit("Mode and rename", {"c": None, "e": numbered(), "crlf": "a\r\nc\r\n"})
    fork.ok("init")
    return fork


def empty_series(fork):
    other = fork.upstream.clone("other")
    other.git("switch", "-c", "patches")
    other.ok("init", "--upstream", "origin/main")
    return other


@needs("quilt")
def test_quilt_applies_the_export_to_the_same_tree(awkward, tmp_path):
    awkward.ok("export", str(tmp_path / "out"))
    plain = awkward.upstream.clone("plain")
    outcome = plain.process("quilt", "push", "-a", env={"QUILT_PATCHES": str(tmp_path / "out")})
    assert outcome.status == 0, outcome
    shutil.rmtree(plain.path / ".pc")
    assert plain.tree(plain.commit("Applied")) == awkward.tree()
    first = next((tmp_path / "out").glob("0001-*")).read_text().partition("\n\n")[0]
    assert all(
        f"\n{row}" in first
        for row in ("Origin: vendor", "Forwarded: https://example.com/1", "Upstream-Status: Sub")
    )


def test_git_am_applies_the_mailbox_with_binary_files_and_authors(awkward, tmp_path):
    awkward.commit("Binary", {"blob": bytes(range(256))})
    awkward.commit("Nothing")
    assert "binary" in awkward.fails("invalid_request", "export", str(tmp_path / "out"))["message"]
    assert "patch_empty" in awkward.ok("export", str(tmp_path / "all.mbox"))["notices"]
    plain = awkward.upstream.clone("plain")
    plain.git("am", tmp_path / "all.mbox")
    shape = ("log", "--format=%T %an %ae %ad")
    assert plain.git(*shape) == awkward.git(*shape, "HEAD~")


@pytest.mark.parametrize("name", ["out", "out.mbox"])
def test_our_export_imports_with_its_names_and_authors(awkward, tmp_path, name):
    awkward.ok("patch", "rename", "files", "My.Files")
    awkward.ok("export", str(tmp_path / name))
    other = empty_series(awkward)
    before = other.everything()
    assert (other.ok("import", str(tmp_path / name), "-n")["patches"], other.everything()) == (
        awkward.names(),
        before,
    )
    other.ok("import", str(tmp_path / name))
    shape = ("log", "--format=%T %an %ae %ad %B")
    assert (other.git(*shape), other.git("status", "--short")) == (awkward.git(*shape), "")
    assert [p["upstream_status"] for p in other.patches()] == [
        p["upstream_status"] for p in awkward.patches()
    ]


def test_an_export_overwrites_only_if_forced_and_flattens_only_itself(series, tmp_path):
    series.git("fetch", "upstream")
    series.git("merge", "upstream/main")
    before = series.refs(), series.git("count-objects")
    (tmp_path / "x.mbox").write_text("mine")
    series.fails("precondition_failed", "export", str(tmp_path / "x.mbox"))
    series.ok("export", str(tmp_path / "x.mbox"), "--force")
    series.upstream.git("am", tmp_path / "x.mbox")
    assert (series.upstream.tree(), series.refs(), series.git("count-objects")) == (series.tree(), *before)
    (tmp_path / "x.mbox").write_text("edited")
    series.fails("precondition_failed", "export", str(tmp_path / "x.mbox"), "--force")


@pytest.mark.parametrize("end", ["\n", "\r\n"])
def test_a_quilt_series_as_people_write_it(series, tmp_path, end):
    files = {
        "series": "\ufeff# comment\n\n  debian/first.diff -p0 # why\nsecond.patch\t-p2\n#third.patch\n",
        "debian/first.diff": "Description: Short\n Long\n .\n text\nAuthor: Ada "
        "<ada@example.com>\nLast-Update: 2020-02-03\n"
        "Upstream-Status: Pending\n---\n" + DIFF.format("", ""),
        "second.patch": "--- /dev/null\n+++ x/y/new\n@@ -0,0 +1 @@\n+new\n",
    }
    for name, text in files.items():
        Repo(tmp_path / "in").write(name, text.replace("\n", end))
    assert series.ok("import", str(tmp_path / "in"))["patches"] == ["first", "second"]
    assert (series.read("a"), (series.path / "new").read_bytes()) == (
        numbered({3: "fork", 10: "imported"}),
        b"new\n",
    )
    said = series.git("log", "-1", "--format=%an %as %B", "HEAD~")
    assert said == "Ada 2020-02-03 Short\n\nLong\n\ntext\n\nUpstream-Status: Pending"


@pytest.mark.parametrize(
    ("row", "code", "named"),
    [
        ("again.patch", "precondition_failed", "again.patch does not apply"),
        ("good.patch", "invalid_request", "listed twice"),
        ("absent.patch", "invalid_request", "absent.patch"),
        ("good.patch -x", "invalid_request", "line 2"),
        ("../escape.patch", "invalid_request", "line 2"),
    ],
)
def test_nothing_is_half_imported(series, tmp_path, row, code, named):
    for name in ("good.patch", "again.patch"):
        Repo(tmp_path / "in").write(name, DIFF.format("a/", "b/"))
    Repo(tmp_path / "in").write("series", f"good.patch\n{row}\n")
    before = series.refs()
    assert named in series.fails(code, "import", str(tmp_path / "in/series"))["message"]
    assert (series.refs(), series.git("status", "--short")) == (before, "")


def test_format_patchs_mailbox_with_a_cover_letter_saved_with_crlf(series, tmp_path):
    text = series.git("format-patch", "--stdout", "--cover-letter", "v1") + "\n"
    (tmp_path / "box").write_bytes(text.replace("\n", "\r\n").encode())
    other = empty_series(series)
    assert other.ok("import", str(tmp_path / "box"))["patches"] == series.names()
    assert other.git("diff", "--stat", "origin/main") == series.git("diff", "--stat", "v1")


def test_text_above_a_mailbox_does_not_turn_its_mails_into_one_patch(series, tmp_path):
    (tmp_path / "box").write_text("Here they are:\n" + series.git("format-patch", "--stdout", "v1") + "\n")
    error = empty_series(series).fails("invalid_request", "import", str(tmp_path / "box"))
    assert "several mails" in error["message"]


@needs("stg")
def test_a_stgit_stack_keeps_its_names_and_unapplied_patches(fork):
    def stg(*words):
        assert fork.process("stg", *words).status == 0

    stg("init")
    for file, name in zip("abc", ("fix.one", "Second", "later"), strict=True):
        stg("new", name, "-m", f"Change {file}")
        fork.change(file, {3: "stg"})
        stg("refresh")
    whole = fork.tree()
    stg("pop")
    tip = fork.rev("HEAD")
    fork.ok("init")
    assert fork.ok("import", "--stgit")["disabled"] == ["later"]
    assert (fork.names(), fork.rev("HEAD")) == (["fix.one", "Second"], tip)
    fork.git("switch", "-c", "elsewhere", "v1")
    fork.ok("init")
    fork.ok("import", "--stgit", "main")
    fork.git("update-ref", "-d", "refs/stacks/main")
    fork.ok("patch", "enable", "later")
    assert (fork.names(), fork.tree()) == (["fix.one", "Second", "later"], whole)


def forkctl_manifest(*names):
    about = {"purpose": "Why", "upstream_status": "no", "drop_when": "Never"}
    guard = {"name": "guard", "run": "grep -q fork {files}", "glob": [], "at": "stack"}
    return {
        "schema": 1,
        "base": {"stack": "0" * 40},
        "documents": {"ledger": "PATCHES.md", "exports": "patches/downstream"},
        "bookkeeping_patch": "fork-tooling",
        "patches": [
            *({"name": name, "kind": "source", "scope": ["a"], "checks": [guard], **about} for name in names),
            {"name": "fork-tooling", "kind": "tooling", "scope": ["PATCHES.md", "patches/**"], **about},
        ],
        "contracts": {"allow_base": [], "required_text": [{"path": "a", "contains": "fork"}]},
    }


@pytest.mark.parametrize(
    ("suffix", "dump"), [("json", json.dumps), ("yaml", lambda d: "%YAML 1.2\n---\n" + yaml.dump(d))]
)
def test_a_forkctl_fork_is_taken_over_and_its_commands_wait_for_trust(fork, suffix, dump):
    fork.edit("a", {3: "fork"}, "Some other subject")
    manifest = f"patches/fork.{suffix}"
    files = {
        manifest: dump(forkctl_manifest("busy-close")),
        "PATCHES.md": "old\n",
        "patches/downstream/0001-busy-close.patch": "old\n",
    }
    fork.commit("fork-tooling", files)
    fork.ok("init")
    fork.ok("import", manifest)
    first = fork.patches()[0]
    assert (fork.names(), first["upstream_status"], first["scope"]) == (
        ["busy-close", "fork-tooling"],
        "no",
        ["a"],
    )
    assert ("busy-close" in fork.read("PATCHES.md"), fork.read(manifest)) == (True, files[manifest])
    assert [f["code"] for f in fork.fails("check_failed", "check")["details"]["findings"]] == [
        "check_untrusted"
    ]
    fork.ok("trust", "-y")
    assert fork.ok("check")["checked_contracts"] == [{"path": "a", "contains": "fork"}]


def test_a_forkctl_patch_without_a_commit_comes_from_its_export_or_is_named(fork, tmp_path):
    fork.ok("init")
    source = Repo(tmp_path / "source")
    source.write("patches/fork.json", json.dumps(forkctl_manifest("busy-close")))
    path = str(source.path / "patches/fork.json")
    assert "busy-close" in fork.fails("precondition_failed", "import", path)["message"]
    source.write("patches/downstream/0001-busy-close.patch", DIFF.format("a/", "b/"))
    fork.ok("import", path)
    assert (fork.names(), fork.read("a")) == (["busy-close"], numbered({10: "imported"}))
    source.write("patches/fork.json", '{"schema": 2}')
    fork.fails("manifest_invalid", "import", path)


def test_names_are_utf_8_in_any_locale(fork, tmp_path, monkeypatch):
    fork.edit("a", {3: "fork"}, "Café")
    fork.ok("init")
    manifest = tmp_path / "fork.json"
    manifest.write_text(json.dumps(forkctl_manifest("thé")))
    for name, value in {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}.items():
        monkeypatch.setenv(name, value)
    for words in (("patch", "rename", "café", "thé"), ("import", str(manifest))):
        assert finished(fork.start(*words))["status"] == "success"
    assert fork.names() == ["thé"]


@pytest.mark.parametrize("text", ["", "- a list\n"])
def test_a_manifest_without_fields_says_so(fork, tmp_path, text):
    fork.ok("init")
    (tmp_path / "fork.yaml").write_text(text)
    assert "has no fields" in fork.fails("manifest_invalid", "import", str(tmp_path / "fork.yaml"))["message"]


@pytest.mark.parametrize(
    "since",
    [
        "git mv c moved",
        "git mv c moved && sed -i 12s/$/,/ moved",
        "git rm -q c",
        "git checkout -q side -- c",
        "git checkout -q side -- c d",
        "git checkout -q side -- c d new",
        "git checkout -q side -- c d new && git mv c moved",
        "sed -i 9s/$/,/ c && git show side:c >>c",
        "echo other >new",
    ],
)
def test_a_mail_goes_where_git_am_takes_it_in_three_ways(series, since):
    series.commit("Tell them apart", {"c": numbered({1: "c"}).replace("line", "c"), "d": numbered({1: "d"})})
    series.git("switch", "-c", "side")
    series.change("c", {9: "mailed"})
    series.change("d", {9: "mailed"})
    series.commit("Mailed", {"new": "new\n"})
    series.git("switch", "main")
    series.write("../mail", series.git("format-patch", "-1", "--stdout", "side") + "\n")
    assert series.process("sh", "-c", since).status == 0
    series.commit("Since")
    start = series.rev("HEAD")

    def outcome(status):
        return status != 0, series.git("ls-files", "--stage"), series.git("log", "-1", "--format=%s")

    expected = outcome(series.process("git", "am", "-3", "../mail").status)
    series.git("am", "--abort", check=False)
    series.git("reset", "--hard", start)
    assert outcome(series.run("import", "../mail").status) == expected
