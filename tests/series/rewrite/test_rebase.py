import shutil
import subprocess

import pytest
from world import Repo, numbered


def test_rebase_fetches_upstream_and_gives_what_git_gives(series):
    old, patches = series.rev("HEAD"), series.patches()
    result = series.ok("rebase")
    assert series.rev("HEAD~3") == series.rev("upstream/main") == series.upstream.rev("main")
    assert series.git("status", "--porcelain", "--branch").startswith("## main...")
    assert series.git("status", "--porcelain") == ""
    assert [(p["name"], p["commit"], p["fate"]) for p in result["patches"]] == [
        (p["name"], p["commit"], "clean") for p in patches
    ]
    assert [p["id"] for p in series.patches()] == [p["id"] for p in patches]
    assert series.rev("ORIG_HEAD") == series.rev(result["recovery_tag"] + "^{}") == old
    assert series.git("cat-file", "-t", result["recovery_tag"]) == "tag"
    series.git("rebase", "upstream/main", old)
    assert series.tree() == series.tree("main")


def test_a_rebase_with_nothing_to_do_writes_nothing(series):
    before = series.everything()
    assert series.ok("rebase", "--onto", "v1")["up_to_date"]
    assert series.everything() == before


def test_a_tag_that_only_upstream_has_is_fetched(series):
    series.upstream.git("tag", "-a", "-m", "v2", "v2")
    series.ok("rebase", "--onto", "v2")
    assert series.ok("status")["base_name"] == "v2"
    series.ok("rebase", "--onto", "v1")
    assert series.subjects("v1..") == ["Patch a", "Patch b", "Patch c"]


def test_an_empty_series_moves_to_upstream(fork):
    fork.ok("init")
    tip = fork.upstream.edit("a", {1: "x"}, "Theirs")
    fork.ok("rebase")
    assert (fork.rev("HEAD"), fork.read("a")) == (tip, numbered({1: "x"}))


def test_the_series_own_commit_is_no_base(series):
    assert "own commits" in series.fails("invalid_request", "rebase", "--onto", "HEAD^")["message"]


def test_author_date_encoding_and_message_are_kept_byte_for_byte(fork):
    fork.write("a", "changed\n")
    message = b"Caf\xe9  \r\n\n# not a comment\n\n\ntrailing\t"
    options = ("--cleanup=verbatim", "--author=Someone Else <else@example.com>", "--date=1234567890 -0930")
    fork.git("-c", "i18n.commitEncoding=ISO-8859-1", "commit", "-aF-", *options, stdin=message)
    fork.commit("Empty from the start")
    fork.upstream.edit("b", {1: "x"}, "Theirs")

    def kept():
        raws = (fork.git("cat-file", "commit", revision).split("\n") for revision in ("HEAD^", "HEAD"))
        return [row for raw in raws for row in raw if not row.startswith(("tree ", "parent ", "committer "))]

    before = kept()
    assert fork.ok("init")["patches"][0]["subject"] == "Café"
    fork.ok("rebase")
    assert kept() == before
    assert fork.rev("HEAD~2") == fork.upstream.rev("main")


@pytest.mark.skipif(not shutil.which("ssh-keygen"), reason="needs ssh-keygen")
def test_commits_are_signed_as_configured(stopped, tmp_path):
    key = tmp_path / "key"
    subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", key], check=True)
    (tmp_path / "signers").write_text(f"maintainer@example.com {key.with_suffix('.pub').read_text()}")
    stopped.ok("rebase", "--abort")
    settings = {
        "gpg.format": "ssh",
        "user.signingKey": key,
        "gpg.ssh.allowedSignersFile": tmp_path / "signers",
    }
    for name, value in {**settings, "commit.gpgSign": "yes"}.items():
        stopped.git("config", name, value)
    authors = stopped.git("log", "-3", "--format=%an %ae %ai %B")
    stopped.fails("operation_conflict", "rebase")
    stopped.resolve("b", {3: "both"})
    stopped.ok("rebase", "--continue")
    assert stopped.git("log", "-3", "--format=%G?").split() == ["G", "G", "G"]
    assert stopped.git("log", "-3", "--format=%an %ae %ai %B") == authors

    stopped.upstream.commit("More")
    stopped.git("config", "user.signingKey", tmp_path / "missing")
    before = stopped.refs("refs/heads", "refs/agentscm")
    stopped.fails("subprocess_failed", "rebase")
    assert stopped.refs("refs/heads", "refs/agentscm") == before
    stopped.git("config", "commit.gpgSign", "false")
    assert "signatures_dropped" in stopped.ok("rebase")["notices"]


def test_post_rewrite_runs_and_notes_follow(series, tmp_path):
    series.hook("post-rewrite", f'echo "$1" > {tmp_path}/said; cat >> {tmp_path}/said; echo noise >&2')
    series.git("config", "notes.rewriteRef", "refs/notes/commits")
    series.git("notes", "add", "-m", "Reviewed", "HEAD^")
    old = series.git("rev-list", "--reverse", "v1..").split()
    series.ok("rebase")
    new = series.git("rev-list", "--reverse", "upstream/main..").split()
    assert (tmp_path / "said").read_text().splitlines() == [
        "rebase",
        *map(" ".join, zip(old, new, strict=True)),
    ]
    assert series.git("notes", "show", "HEAD^") == "Reviewed"


def test_pre_rebase_can_refuse_and_post_rewrite_cannot(series):
    hook, old = series.hook("pre-rebase", "echo not today; exit 1"), series.rev("HEAD")
    assert series.fails("precondition_failed", "rebase")["causes"] == ["not today"]
    assert series.rev("HEAD") == old
    hook.rename(hook.with_name("post-rewrite"))
    assert "not today" in series.ok("rebase")["notices"]["hook_failed"]["message"]


def test_uncommitted_changes_are_refused_or_carried_over(series):
    series.resolve("a", {3: "fork", 10: "staged"})
    series.write("d", numbered({1: "the file d", 15: "unstaged"}))
    assert series.fails("dirty_worktree", "rebase")["details"]["paths"] == ["a", "d"]
    series.git("config", "rebase.autoStash", "true")
    series.fails("dirty_worktree", "rebase", "--no-autostash")
    series.ok("rebase")
    assert series.git("status", "--porcelain").split("\n") == ["M  a", " M d"]
    assert series.read("d") == numbered({1: "the file d", 3: "upstream", 15: "unstaged"})
    assert series.git("stash", "list") == ""


def test_autostashed_changes_that_conflict_stay_in_the_stash(series):
    series.write("d", numbered({1: "the file d", 3: "mine"}))
    assert "autostash_conflict" in series.ok("rebase", "--autostash")["notices"]
    assert "mine" in series.git("show", "stash:d")


@pytest.mark.parametrize("ignored", [False, True])
@pytest.mark.parametrize(("mine", "theirs"), [("new", "new"), ("new/inside", "new"), ("new", "new/inside")])
def test_a_file_that_git_does_not_track_is_never_overwritten(series, ignored, mine, theirs):
    series.upstream.commit("Add", {theirs: "theirs\n"})
    series.write(mine, "precious\n")
    series.write(".git/info/exclude", "new\n" if ignored else "")
    before = series.refs("refs/heads", "refs/agentscm")
    assert series.fails("dirty_worktree", "rebase")["details"]["paths"] == [mine]
    assert (series.read(mine), series.refs("refs/heads", "refs/agentscm")) == ("precious\n", before)


def test_a_branch_checked_out_elsewhere_is_refused_before_any_write(series, tmp_path):
    series.git("worktree", "add", "--force", tmp_path / "other", "main")
    before = series.everything()
    assert "other" in series.fails("branch_checked_out", "rebase")["message"]
    assert series.everything() == before
    series.git("switch", "--detach")
    series.fails("branch_checked_out", "rebase")
    Repo(tmp_path / "other").ok("rebase")


def test_gits_own_unfinished_rebase_is_left_alone(series):
    series.git("rebase", "--exec", "false", "v1", check=False)
    assert "git rebase" in series.fails("operation_in_progress", "rebase")["message"]


def test_lost_paths_are_recorded_and_renamed_ones_are_not(fork):
    fork.commit(
        "Wide", {name: numbered({3: "fork"}) for name in "ab"} | {"d": numbered({1: "the file d", 9: "x"})}
    )
    fork.upstream.edit("a", {3: "fork"}, "Half of it")
    fork.upstream.git("mv", "d", "renamed")
    fork.upstream.commit("Rename")
    fork.ok("init")
    result = fork.ok("rebase")
    assert result["lost_paths"] == [{"patch": "wide", "paths": ["a"]}]
    assert fork.ok("log")["operations"][0]["lost_paths"] == result["lost_paths"]


def test_an_unreachable_upstream_is_an_error_and_not_up_to_date(series):
    series.upstream.path.rename(series.upstream.path.with_name("gone"))
    assert series.fails("subprocess_failed", "rebase")["retryable"]


def test_autostash_moves_nothing_if_a_hidden_edit_is_in_the_way(series):
    series.git("update-index", "--assume-unchanged", "d")
    series.write("d", "hidden\n")
    series.write("a", "seen\n")
    before = series.refs("refs/heads", "refs/agentscm")
    series.fails("subprocess_failed", "rebase", "--autostash")
    assert series.refs("refs/heads", "refs/agentscm") == before
    assert (series.read("a"), series.read("d")) == ("seen\n", "hidden\n")


def test_a_branch_that_upstream_has_deleted_is_not_taken_for_one_named_like_its_ref(series):
    upstream, before = series.upstream, series.refs()
    upstream.git("branch", "-m", "main", "trunk")
    assert "upstream has no refs/heads/main" in series.says("rebase", status=1)
    upstream.git("update-ref", "refs/heads/refs/heads/main", "trunk")
    assert "upstream has no refs/heads/main" in series.says("rebase", status=1)
    assert series.refs() == before
