"""The round trip, in the shapes that repositories really have."""

import os

import pytest
from world import Fork, Repo, git_version, numbered

pytestmark = pytest.mark.slow


def diverge(fork):
    fork.edit("a", {3: "fork"}, "Clean")
    fork.edit("b", {3: "fork"}, "Collides")
    fork.git("push")
    fork.upstream.commit("Theirs", {"a": numbered({15: "up"}), "b": numbered({3: "up"}), "far/away": "1\n"})


POLICY = (
    '[checks.test]\nrun = "git cat-file -e HEAD && test -e d && ! test -e bad"\n[gates]\nchecks = ["test"]'
)


def branches(repo, name="c", **more):
    """Two that conflict in the file `name`, one that fails the check, and any more."""
    repo.policy(POLICY)
    changes = {
        "one": {name: numbered({7: "one"})},
        "rival": {name: numbered({7: "rival"})},
        "bad": {"bad": ""},
    }
    for branch, files in (changes | more).items():
        repo.git("switch", "-c", branch, "main")
        files(repo) if callable(files) else repo.commit(branch, files)
    repo.git("switch", "main")


def collide_verify_and_land(repo, at, name="c", more=()):
    (pair,) = [e for e in at.ok("collisions", "--base", "main")["collisions"] if e["level"] == "conflict"]
    assert (pair["items"], pair["git_merge"]["conflicted_paths"]) == (["one", "rival"], [name])
    at.ok("verify", "--rev", "one")
    assert at.ok("verify")["checks"][0]["tree"] == repo.tree()
    landed = at.land("one", "rival", "bad", *more, "--into", "main")
    assert landed == (["one", *more], {"rival": "conflict", "bad": "check_failed"})
    assert repo.git("show", f"main:{name}") + "\n" == numbered({7: "one"})


def side_by_side(repo, at):
    branches(repo)
    collide_verify_and_land(repo, at)
    assert repo.git("status", "--porcelain") == ""


def round_trip(repo, fork, start=None):
    """`start` is where the commands run."""
    at = start or repo
    at.ok("init", "--upstream", "upstream/main")
    assert [patch["fate"] for patch in at.forecast().values()] == ["clean", "conflict"]
    old = repo.rev("HEAD")
    assert at.fails("operation_conflict", "rebase")["details"]["paths"] == ["b"]
    at.ok("rebase", "--abort")
    at.fails("operation_conflict", "rebase")
    repo.resolve("b", {3: "both"})
    at.ok("rebase", "--continue")
    assert repo.git("status", "--porcelain") == ""
    assert repo.git("diff", "--name-only", "upstream/main", "HEAD").split() == ["a", "b"]
    assert repo.read("a") == numbered({3: "fork", 15: "up"})
    assert [pair["change"] for pair in at.ok("range-diff")["patches"]] == ["same", "changed"]
    at.ok("undo")
    assert repo.rev("HEAD") == old
    at.ok("undo")
    at.ok("publish")
    clone = fork.origin.clone("check")
    clone.ok("init")
    assert clone.patches() == at.patches()
    side_by_side(repo, at)
    repo.git("fsck", "--strict")


def test_sha256(tmp_path):
    fork = Fork(tmp_path, "--object-format=sha256")
    diverge(fork)
    round_trip(fork, fork)


@pytest.mark.skipif(git_version() < (2, 45), reason="reftable came in git 2.45")
def test_reftable(tmp_path, monkeypatch):
    monkeypatch.setenv("GIT_DEFAULT_REF_FORMAT", "reftable")
    fork = Fork(tmp_path)
    diverge(fork)
    round_trip(fork, fork)


def test_a_linked_worktree_from_a_subdirectory(fork, tmp_path):
    diverge(fork)
    fork.git("switch", "--detach")
    fork.git("worktree", "add", tmp_path / "linked", "main")
    (tmp_path / "linked/deep/down").mkdir(parents=True)
    round_trip(Repo(tmp_path / "linked"), fork, Repo(tmp_path / "linked/deep/down"))


def test_a_blobless_clone(fork):
    diverge(fork)
    for server in (fork.origin, fork.upstream):
        server.git("config", "uploadpack.allowFilter", "true")
    clone = fork.origin.clone("blobless", "--filter=blob:none")
    clone.git("remote", "add", "upstream", fork.upstream.path.as_uri())
    clone.git("fetch", "--filter=blob:none", "upstream")
    round_trip(clone, fork)


def test_a_sparse_checkout_with_a_sparse_index(fork):
    diverge(fork)
    fork.git("sparse-checkout", "set", "--cone", "--sparse-index")
    round_trip(fork, fork)
    assert not (fork.path / "far").exists()


def test_a_users_own_configuration(fork):
    diverge(fork)
    settings = """
        core.splitIndex=true core.autocrlf=true core.abbrev=4 core.quotePath=false color.ui=always
        diff.noprefix=true diff.external=false diff.context=0 diff.orderFile=/dev/null
        log.showSignature=true log.decorate=full format.pretty=oneline status.short=true
        status.branch=true merge.conflictStyle=zdiff3 fetch.prune=true fetch.pruneTags=true
        push.default=nothing core.sharedRepository=group log.follow=true
        i18n.logOutputEncoding=ISO-8859-1 tag.gpgSign=true submodule.recurse=true status.showStash=true
    """
    for setting in settings.split():
        fork.git("config", *setting.split("="))
    original = fork.git
    fork.git = lambda *args, **options: original("-c", "color.ui=never", *args, **options)
    round_trip(fork, fork)


def test_a_shallow_clone_works_down_to_the_base_and_otherwise_says_what_to_run(fork):
    diverge(fork)
    clone = fork.origin.clone("shallow", "--depth=1")
    clone.git("remote", "add", "-f", "upstream", fork.upstream.path)
    assert clone.fails("unsupported_repository", "init")["suggested_command"] == "git fetch --unshallow"
    clone.git("fetch", "--depth=3", "origin")
    round_trip(clone, fork)


def test_a_bare_repository_rebases_what_is_clean(fork):
    diverge(fork)
    bare = fork.origin.clone("bare.git", "--bare")
    bare.git("remote", "add", "-f", "upstream", fork.upstream.path)
    bare.ok("init")
    before = bare.refs()
    assert "bare" in bare.fails("operation_conflict", "rebase")["message"]
    assert bare.refs() == before
    bare.git("update-ref", "refs/heads/main", "main^")
    bare.ok("rebase")
    assert bare.rev("main^") == fork.upstream.rev("main")
    bare.ok("undo")
    assert bare.ok("status")["base_name"] == "v1"


@pytest.mark.parametrize("name", ["with space", "new\nline", "-dash", ":(glob)*", os.fsdecode(b"caf\xe9")])
def test_any_file_name(fork, name):
    fork.upstream.commit("Add", {name: numbered()})
    fork.git("pull", "upstream", "main")
    fork.commit("Mine", {name: numbered({3: "fork"}), "other": "1\n"})
    cause = fork.upstream.edit(name, {3: "up"}, "Theirs")
    fork.ok("init")
    patch = fork.forecast()["mine"]
    assert (patch["paths"], patch["conflicting_commits"]) == ([name], [cause])
    fork.says("rebase", status=1)
    fork.write(name, numbered({3: "up"}))
    fork.git("add", "--all")
    assert len(fork.ok("rebase", "--continue")["result"]["lost_paths"]) == 1
    branches(fork, name)
    collide_verify_and_land(fork, fork, name)


def test_links_modes_binaries_submodules_and_filters(fork):
    fork.git("config", "filter.shout.smudge", "tr a-z A-Z")
    fork.git("config", "filter.shout.clean", "tr A-Z a-z")
    (fork.path / "link").symlink_to("a")
    (fork.path / "b").chmod(0o755)
    (fork.path / "c").unlink()
    fork.commit("Odd", {"binary": b"\0\1\2", "c/inside": "1\n", ".gitattributes": "*.big filter=shout\n"})
    (fork.path / "module").mkdir()
    fork.git("update-index", "--add", "--cacheinfo", f"160000,{fork.rev('HEAD')},module")
    fork.git("commit", "-m", "Submodule")
    fork.upstream.commit("Theirs", {"b": numbered({1: "up"}), "file.big": "quiet\n"})
    fork.git("fetch", "upstream")
    expected = fork.git("merge-tree", "HEAD", "upstream/main")
    fork.ok("init")
    fork.ok("rebase")
    assert (fork.tree(), fork.git("status", "--porcelain"), fork.read("file.big")) == (
        expected,
        "",
        "QUIET\n",
    )


def test_a_merge_driver_decides_as_it_does_for_git(fork):
    fork.commit("Attributes", {".gitattributes": "a merge=union\n"})
    fork.edit("a", {3: "fork"}, "Mine")
    fork.upstream.edit("a", {3: "up"}, "Theirs")
    fork.ok("init")
    fork.ok("rebase")
    assert fork.read("a") == numbered({3: "up\nfork"})


def odd(repo):
    (repo.path / "link").symlink_to("a")
    (repo.path / "b").chmod(0o755)
    (repo.path / "a").unlink()
    repo.commit("Odd", {"binary": b"\0\1\2", "a/inside": "1\n", "file.big": "LOUD\n"})
    (repo.path / "module").mkdir()
    repo.git("update-index", "--add", "--cacheinfo", f"160000,{repo.rev('HEAD')},module")
    repo.git("-c", "i18n.commitEncoding=ISO-8859-1", "commit", "-F-", stdin=b"Caf\xe9")
    repo.commit("Empty")


@pytest.mark.parametrize("strategy", ["merge", "squash", "rebase"])
def test_odd_content_lands_from_a_detached_head(team, strategy):
    team.git("config", "filter.shout.smudge", "tr a-z A-Z")
    team.git("config", "filter.shout.clean", "tr A-Z a-z")
    team.commit("Filter", {".gitattributes": "*.big filter=shout\n"})
    branches(team, odd=odd)
    team.policy(f'{POLICY}\n[land]\nstrategy = "{strategy}"')
    expected = team.git("merge-tree", "one", "odd")
    elsewhere = team.worktree("elsewhere")
    elsewhere.git("switch", "--detach")
    collide_verify_and_land(elsewhere, elsewhere, more=["odd"])
    assert team.git("diff", "--name-only", expected, "main") == ".agentscm.toml"
    assert (team.git("status", "--porcelain"), team.read("file.big")) == ("", "LOUD\n")
    assert "Café" in team.git("log", "--format=%B")


def test_a_bare_repository_and_an_unborn_head(team):
    branches(team)
    bare = team.clone("bare.git", "--bare")
    collide_verify_and_land(bare, bare)
    team.git("switch", "--orphan", "unborn")
    assert team.collisions() == {"one rival": "conflict"}
    assert team.land("one", "bad") == (["one"], {"bad": "check_failed"})
    assert "no commits" in team.says("init", "--upstream", "main", status=1)


def test_a_shallow_clone_without_the_fork_point_says_what_to_run(team):
    branches(team)
    team.commit("Main moves")
    clone = team.clone("shallow", "--depth=1", "--no-single-branch")
    assert "--unshallow" in clone.says("collisions")
    assert clone.ok("land", "origin/one")["refused"][0]["next_action"] == "git fetch --unshallow"
    clone.ok("verify")


def test_a_landing_from_a_hook_runs_its_check_in_the_right_repository(team):
    branches(team)
    tree = team.worktree("tree")
    tree.hook("pre-commit", "git-agentscm land one bad --json > ../landed")
    tree.commit("Triggers it", {"other": "1"})
    assert (team.git("branch", "--no-merged", "main").split(), team.git("status", "-s")) == (
        ["bad", "rival", "+", "tree"],
        "",
    )
    assert tree.git("show", "--name-only", "--format=") == "other"


def test_a_read_in_a_blobless_clone_keeps_what_it_had_to_fetch(series):
    series.git("push")
    series.origin.git("config", "uploadpack.allowFilter", "true")
    clone, blob = series.origin.clone("partial", "--filter=blob:none"), series.rev("v1:a")
    assert f"?{blob}" in clone.git("rev-list", "--objects", "--missing=print", "HEAD")
    assert clone.call("source.file", revision="v1", path="a")["text"] == numbered()
    assert f"?{blob}" not in clone.git("rev-list", "--objects", "--missing=print", "HEAD")
    clone.git("fsck")
