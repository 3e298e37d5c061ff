"""A published series in other clones."""

import tomllib

import pytest
from running import validator
from templates import built_once

STATE = "refs/agentscm/series/main"


@built_once
def published(series):
    series.edit("c", {9: "more"}, "No longer called what its name says", "--amend")
    series.git("push")
    series.ok("rebase")
    series.ok("publish")
    return series


def test_bare_init_in_a_fresh_clone_gets_series_tags_and_upstream(published):
    clone = published.origin.clone("clone")
    before = clone.refs()
    clone.ok("init", "-n")
    assert (clone.refs(), clone.git("remote")) == (before, "origin")
    assert clone.ok("init")["hydrated"]
    assert clone.patches() == published.patches()
    assert clone.refs("refs/agentscm/recovery") == published.refs("refs/agentscm/recovery") != {}
    assert clone.rev(STATE) == published.origin.rev(STATE)
    assert clone.git("remote", "get-url", "upstream") == str(published.upstream.path)
    assert clone.ok("range-diff") == published.ok("range-diff")
    assert {entry["kind"]: entry["local"] for entry in clone.ok("log")["operations"]} == {
        "init": True,
        "rebase": False,
    }
    validator("manifest").validate(tomllib.loads(clone.git("show", f"{STATE}:series.toml")))
    published.upstream.commit("More")
    clone.ok("rebase")
    clone.ok("publish")
    assert clone.rev("HEAD") == published.origin.rev("main")


def test_a_clone_without_an_identity_can_init_and_read(published, tmp_path):
    (tmp_path / "home/.gitconfig").write_text("[user]\nuseConfigOnly = true\n")
    clone = published.origin.clone("clone")
    clone.ok("init")
    clone.ok("rebase", "-n")
    assert "user.name" in clone.fails("precondition_failed", "rebase", "--onto", "v1")["message"]


def test_a_published_series_is_not_adopted_a_second_time(published):
    clone = published.origin.clone("clone")
    clone.git("remote", "add", "-f", "theirs", published.upstream.path)
    error = clone.fails("invalid_request", "init", "--upstream", "theirs/main")
    assert error["suggested_command"] == "git agentscm init"
    assert clone.ok("init")["upstream"] == "theirs/main"


def test_commits_pushed_with_plain_git_are_adopted_with_the_series(published):
    published.commit("Plain")
    published.git("push")
    clone = published.origin.clone("clone")
    clone.ok("init")
    clone.commit("Plain, amended", {"x": "1\n"}, "--amend")
    clone.ok("publish")
    assert clone.names() == ["patch-a", "patch-b", "no-longer-called-what-its-name-says", "plain"]


def test_two_maintainers_take_turns(published):
    second = published.origin.clone("second")
    second.ok("init")
    second.commit("Second's patch", {"x": "1\n"})
    published.upstream.commit("More")
    second.ok("rebase")
    second.ok("publish")

    published.fails("remote_advanced", "publish")
    assert "series_behind" in published.ok("init")["notices"]
    published.git("fetch", "origin")
    published.git("reset", "--hard", "origin/main")
    published.ok("init")
    assert published.patches() == second.patches()
    published.commit("First's patch")
    published.ok("publish")
    assert second.fails("remote_advanced", "publish")["details"]["commits"][0]["subject"] == "First's patch"


def test_rival_rebases_keep_both_histories(published):
    second = published.origin.clone("second")
    second.ok("init")
    published.upstream.commit("More")
    theirs = second.ok("rebase")["recovery_tag"]
    second.ok("publish")
    published.upstream.commit("Still more")
    ours = published.ok("rebase")["recovery_tag"]
    published.ok("publish")
    assert {theirs, ours} <= set(published.origin.clone("third").ok("init")["recovery_tags"])


def test_two_branches_have_their_own_series(published):
    published.git("switch", "-c", "main-lts/1", "v1")
    published.commit("Backport")
    published.ok("init")
    published.ok("publish")
    clone = published.origin.clone("clone", "--branch", "main-lts/1")
    clone.ok("init")
    assert clone.names() == ["backport"]


def tamper(fork, change):
    blob = fork.git(
        "hash-object", "-w", "--stdin", stdin=change(fork.git("show", f"{STATE}:series.toml")).encode()
    )
    tree = fork.git("mktree", stdin=f"100644 blob {blob}\tseries.toml\n".encode())
    fork.git(
        "push", "origin", fork.git("commit-tree", "-p", STATE, "-p", "HEAD", "-m", "x", tree) + f":{STATE}"
    )


@pytest.mark.parametrize(
    ("old", "new", "code", "named"),
    [
        ("format = 1", "format = 4", "unsupported_format", "format 4"),
        ("format = 1", "format = ", "manifest_invalid", "series.toml"),
        ('id = "main"', 'id = "other"', "manifest_invalid", "another series"),
        ('name = "patch-a"', 'name = "../a"', "manifest_invalid", "name"),
        ('name = "patch-a"', 'name = "patch-b"', "manifest_invalid", "same name"),
        ('url = "', 'url = "--upload-pack=', "manifest_invalid", "url"),
        ('remote = "upstream"', 'remote = "a..b"', "manifest_invalid", "a..b"),
        ('ref = "refs/heads/main"', 'ref = "refs/heads/*:refs/*"', "manifest_invalid", "ref"),
    ],
)
def test_fetched_state_that_is_damaged_is_refused_by_name(published, old, new, code, named):
    tamper(published, lambda text: text.replace(old, new, 1))
    clone = published.origin.clone("clone")
    before = clone.refs(), clone.read(".git/config")
    assert named in clone.fails(code, "init")["message"]
    assert (clone.refs(), clone.read(".git/config")) == before


def test_a_newer_format_is_never_overwritten(published):
    tamper(published, lambda text: text.replace("format = 1", "format = 4"))
    before = published.origin.refs()
    published.commit("More")
    published.fails("unsupported_format", "publish")
    assert published.origin.refs() == before


def test_a_record_saved_by_a_windows_editor_is_read(published):
    tamper(published, lambda text: "\ufeff" + text.replace("\n", "\r\n"))
    clone = published.origin.clone("clone")
    clone.ok("init")
    assert clone.patches() == published.patches()


@pytest.mark.parametrize("line", ["main", "release"])
def test_a_new_clone_takes_no_release_that_plain_git_merged_for_patches(published, line):
    upstream, names = published.upstream, published.names()
    upstream.git("switch", "-C", line)
    release = upstream.edit("d", {9: "released"}, "Release 2")
    published.git("pull", "--no-rebase", "--no-edit", "upstream", line)
    published.git("push", "origin", "main")
    early, clone = published.origin.clone("early"), published.origin.clone("clone")
    away = upstream.path.rename(upstream.path.with_name("away"))
    assert "base_uncertain" in early.ok("init")["notices"]
    away.rename(upstream.path)
    assert clone.ok("init")["base"] == release and clone.names() == names
    early.git("fetch", "upstream")
    assert early.ok("rebase", "-n", "--onto", f"upstream/{line}")["old_base"] == release
