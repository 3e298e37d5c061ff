import pytest
from world import Repo, numbered


def test_init_adopts_the_commits_and_rewrites_nothing(fork):
    first = fork.edit("a", {1: "x"}, "Fix the Frobnicator: don't crash")
    second = fork.edit("b", {1: "x"}, "Fix the Frobnicator: don't crash")
    before = fork.refs("refs/heads", "refs/tags", "refs/remotes")
    result = fork.ok("init", "--upstream", "upstream/main", "--base", "v1")
    assert (result["created"], result["base"], result["base_name"]) == (True, fork.rev("v1^0"), "v1")
    assert [(patch["name"], patch["commit"]) for patch in fork.patches()] == [
        ("fix-the-frobnicator-dont-crash", first),
        ("fix-the-frobnicator-dont-crash-2", second),
    ]
    assert fork.refs("refs/heads", "refs/tags", "refs/remotes") == before
    assert fork.git("status", "--porcelain", "--ignored") == ""


@pytest.mark.parametrize(
    ("subject", "name"),
    [
        ("Größe ändern", "größe-ändern"),
        ("修复 错误", "修复-错误"),
        ("../../--$(rm) `x`", "rm-x"),
        ("!!! 🎉", "patch"),
        ("word " * 30, "-".join(["word"] * 10)),
        ("x" * 300, "x" * 50),
    ],
)
def test_any_subject_gives_a_usable_name(fork, subject, name):
    fork.commit(subject)
    fork.ok("init")
    assert fork.ok("patch", "show", name)["subject"] == subject.strip()


def test_bare_init_infers_upstream_base_and_where_to_publish(fork):
    base = fork.upstream.commit("Untagged")
    fork.git("pull", "upstream", "main")
    fork.commit("Mine")
    fork.upstream.commit("Later")
    fork.git("fetch", "upstream")
    result = fork.ok("init")
    assert (result["upstream"], result["base"], result["downstream_remote"]) == (
        "upstream/main",
        base,
        "origin",
    )
    assert fork.names() == ["mine"]


def test_a_branch_in_a_plain_clone_of_upstream_is_adopted(fork):
    clone = fork.upstream.clone("plain")
    clone.git("switch", "-c", "patched")
    clone.commit("Mine")
    assert clone.ok("init")["upstream"] == "origin/main"
    assert clone.names() == ["mine"]


def test_upstream_can_be_a_local_branch(fork):
    fork.git("branch", "vendor")
    fork.edit("a", {1: "x"}, "Mine")
    fork.ok("init", "--upstream", "vendor")
    fork.git("switch", "vendor")
    new = fork.edit("b", {1: "x"}, "Import 2.0")
    fork.git("switch", "main")
    assert fork.ok("rebase")["new_base"] == new == fork.rev("main^")


def test_init_adds_and_fetches_an_upstream_given_by_url(fork):
    fork.git("remote", "remove", "upstream")
    fork.commit("Mine")
    before = fork.refs()
    assert len(fork.ok("init", "-n", "--upstream-url", str(fork.upstream.path))["patches"]) == 1
    assert (fork.refs(), fork.git("remote")) == (before, "origin")
    fork.ok("init", "--upstream-url", str(fork.upstream.path))
    assert fork.rev("upstream/main") == fork.upstream.rev("main")


def test_a_password_in_the_upstream_url_is_not_recorded(fork):
    fork.git("remote", "set-url", "upstream", "https://user:secret@example.invalid/up.git")
    fork.ok("init", "--upstream", "upstream/main")
    record = fork.git("show", "refs/agentscm/series/main:series.toml")
    assert 'url = "https://example.invalid/up.git"' in record


def test_a_plan_of_init_touches_nothing(fork):
    fork.commit("Mine")
    before = fork.everything()
    assert fork.ok("init", "-n", "--upstream", "upstream/main")["type"] == "init_plan"
    assert fork.everything() == before


def test_a_base_that_is_too_old_does_not_adopt_upstreams_commits(fork):
    newer = fork.upstream.commit("Theirs")
    fork.git("pull", "upstream", "main")
    fork.commit("Mine")
    result = fork.ok("init", "--base", "v1")
    assert (result["base"], fork.names()) == (newer, ["mine"])
    assert "base_moved" in result["notices"]


@pytest.mark.parametrize(
    ("words", "named"),
    [
        (["--upstream", "nowhere/main"], "no remote nowhere"),
        (["--upstream", "upstream/nothing"], "refs/heads/nothing"),
        (["--upstream", "https://example.invalid/x.git"], "not a URL"),
        (["--upstream", "main"], "its own upstream"),
        (["--base", "v9"], "v9 does not name a commit"),
        (["--base", "v2"], "does not contain v2"),
        (["--base=--all"], "not an acceptable value"),
        (["--downstream-remote", "nowhere"], "no remote nowhere"),
        (["--downstream-branch", "a..b"], "not a valid branch name"),
    ],
)
def test_bad_settings_are_named_and_nothing_is_stored(fork, words, named):
    fork.upstream.commit("Two")
    fork.upstream.git("tag", "v2")
    assert named in fork.fails("invalid_request", "init", *words)["message"]
    assert fork.refs("refs/agentscm") == {}
    fork.fails("not_initialized", "status")


def test_init_needs_a_branch_with_commits_and_shared_history(fork, tmp_path):
    fork.git("switch", "--detach")
    assert "detached" in fork.fails("precondition_failed", "init")["message"]
    fork.git("switch", "--orphan", "alone")
    assert "no commits" in fork.fails("precondition_failed", "init")["message"]
    fork.commit("Unrelated")
    assert "in common" in fork.fails("precondition_failed", "init")["message"]
    Repo(tmp_path / "home").fails("repository_not_found", "init")


def test_init_again_changes_nothing_and_other_settings_need_reconfigure(series):
    before, patches = series.refs(), series.patches()
    assert series.ok("init")["changed"] is False
    assert series.refs() == before
    assert (
        "--reconfigure"
        in series.fails("invalid_request", "init", "--upstream", "upstream/next")["suggested_command"]
    )
    series.upstream.git("branch", "next")
    series.ok("init", "--reconfigure", "--upstream", "upstream/next")
    assert series.ok("status")["upstream"]["name"] == "upstream/next"
    assert series.patches() == patches


def test_status_tells_upstreams_lead_publication_and_uncommitted_work(series):
    series.git("fetch", "upstream")
    series.write("a", numbered())
    series.write("new", "")
    status = series.ok("status")
    assert (status["patch_count"], status["upstream"]["new_commits"]) == (3, 1)
    assert status["worktree"] == {"staged": [], "unstaged": ["a"], "unmerged": [], "untracked": ["new"]}
    assert status["downstream"]["state"] == "never_published"
    series.ok("publish")
    assert series.ok("status")["downstream"]["state"] == "published"
    series.commit("More")
    assert series.ok("status")["downstream"]["state"] == "changed"


def test_patch_show_takes_a_name_or_a_revision(series):
    shown = series.ok("patch", "show", "patch-b")
    assert (shown["position"], shown["commit"], shown["changed_paths"]) == (2, series.rev("HEAD^"), ["b"])
    assert shown["diff"].rstrip("\n") == series.git("show", "--format=", "HEAD^")
    assert series.ok("patch", "show", "HEAD^")["name"] == "patch-b"
    error = series.fails("patch_not_found", "patch", "show", "pach-b")
    assert error["details"]["available"] == ["patch-a", "patch-b", "patch-c"]
    series.fails("active_patch_required", "patch", "show")
