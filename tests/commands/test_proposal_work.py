"""For forks: a proposal that maintainers and a nightly job work on in turn."""

import itertools

import pytest
from served import serving
from world import numbered

pytestmark = pytest.mark.slow

BRANCH = "agentscm-proposal/main"
NIGHTS = itertools.count()


@pytest.fixture
def fork(series, forge_for):
    """The first night has guessed in patch a, and set patch b aside."""
    series.forge = forge_for("github", series.origin, series)
    series.ok("publish")
    series.upstream.edit("a", {4: "upstream"}, "Beside a")
    series.upstream.edit("b", {3: "upstream"}, "Against b")
    assert night(series).ok("publish", "--propose")["action"] == "created"
    return series


def clone(fork, branch="main"):
    found = fork.origin.clone(f"clone{next(NIGHTS)}")
    fork.forge.set_up(found)
    found.git("switch", branch)
    found.ok("init")
    return found


def night(fork, runner=None, way=("--proposal", "--set-aside")):
    runner = runner or clone(fork)
    runner.ok("sync", *way)
    runner.ok("rebase", "--resolve", "--set-aside")
    return runner


def proposed(fork, name):
    return fork.origin.git("show", f"{BRANCH}:{name}") + "\n"


def test_the_nights_build_on_what_maintainers_do_to_a_proposal(fork):
    fork.ok("sync")
    shown = fork.ok("status")["proposal"]
    assert (shown["guessed"], shown["waiting"], shown["included"]) == (["patch-a"], ["patch-b"], False)
    assert "1 waiting, 1 guessed" in fork.says("report")
    fork.fails("patches_waiting", "publish", "--promote")

    fork.git("fetch", "origin")
    fork.git("switch", BRANCH)
    fork.ok("init")
    status = fork.ok("status")
    assert (status["guessed"], [each["name"] for each in status["waiting"]]) == (["patch-a"], ["patch-b"])
    assert fork.ok("publish", "--propose")["action"] == "unchanged"
    fork.fails("precondition_failed", "publish")
    fork.fails("operation_conflict", "patch", "enable", "patch-b")
    fork.resolve("b", {3: "both"})
    fork.ok("rebase", "--continue")
    assert fork.ok("publish", "--propose")["action"] == "updated"

    runner = night(fork)
    before, body = fork.origin.refs(), fork.forge.requests[0]["body"]
    assert runner.ok("publish", "--propose")["action"] == "unchanged"
    assert (fork.origin.refs(), fork.forge.requests[0]["body"]) == (before, body)

    # Plain git adds to the proposal and to the fork, and upstream goes on.
    for branch, name in ((BRANCH, "on-proposal"), ("main", "on-main")):
        other = fork.origin.clone(name, "--branch", branch)
        other.commit(name, {name: "1\n"})
        other.git("push")
    fork.upstream.commit("Later", {"later": "1\n"})
    runner = night(fork)
    assert runner.ok("publish", "--propose")["action"] == "updated"
    assert [proposed(fork, name) for name in ("on-proposal", "on-main", "later")] == ["1\n"] * 3
    assert proposed(fork, "b") == numbered({3: "both"})
    assert night(fork).ok("publish", "--propose")["action"] == "unchanged"

    fork.stage("c", {9: "meanwhile"})
    fork.ok("patch", "refresh", "patch-c")
    fork.fails("remote_advanced", "publish", "--propose")
    fork.ok("sync")
    fork.ok("publish", "--propose")
    assert fork.ok("status")["proposal"]["guessed"] == ["patch-a"] and len(fork.forge.requests) == 1
    tree = fork.tree()
    fork.ok("publish", "--promote")
    assert fork.origin.tree("main") == tree and clone(fork).ok("status")["guessed"] == []

    fork.git("switch", "main")
    fork.ok("sync")
    assert sorted(fork.names()) == ["on-main", "on-proposal", "patch-a", "patch-b", "patch-c"]
    fork.upstream.commit("Last", {"last": "1\n"})
    fork.ok("rebase")
    fork.ok("publish")
    assert fork.ok("status")["proposal"] is None
    fork.ok("doctor", "--exit-code")


def test_no_job_replaces_an_edit_that_it_does_not_have(fork):
    fork.upstream.commit("Later", {"later": "1\n"})
    assert night(fork, way=["--records-only"]).ok("publish", "--propose")["action"] == "updated"
    maintainer = clone(fork, BRANCH)
    maintainer.stage("a", {3: "corrected"})
    maintainer.ok("patch", "refresh", "patch-a")
    maintainer.ok("publish", "--propose")
    corrected = numbered({3: "corrected", 4: "upstream"})

    night(fork, way=["--records-only"]).fails("remote_advanced", "publish", "--propose")
    # A runner that keeps its clone has once had the edit, and is reset every night.
    kept = night(fork)
    kept.git("reset", "--hard", "origin/main")
    night(fork, kept, ["--records-only"]).fails("remote_advanced", "publish", "--propose")
    assert proposed(fork, "a") == corrected

    # What plain git has pushed is replaced on the remote before the record that names it gets there.
    maintainer.commit("Plain", {"plain": "1\n"})
    maintainer.git("push", "--force", "origin", BRANCH)
    fork.upstream.commit("Last", {"last": "1\n"})
    assert "records_not_sent" not in night(fork).ok("publish", "--propose")["notices"]
    assert proposed(fork, "plain") == "1\n"

    # A new patch on the fork does not fit the proposal's base.
    fork.edit("d", {3: "fork"}, "Patch d")
    fork.ok("publish")
    runner = night(fork)
    runner.ok("publish", "--propose")
    assert sorted(runner.ok("status")["proposal"]["waiting"]) == ["patch-b", "patch-d"]
    assert proposed(fork, "a") == corrected


def test_a_proposal_takes_nothing_along_that_was_withdrawn(series, forge_for):
    forge_for("github", series.origin, series)
    series.ok("publish")
    series.commit("Notes", {"notes": "hush-hush\n"})
    series.edit("d", {3: "fork"}, "Patch d")
    series.upstream.edit("a", {4: "upstream"}, "Beside a")
    series.ok("rebase", "--resolve", "--set-aside")
    series.ok("patch", "drop", "notes")
    assert "never published" in series.fails("patches_waiting", "publish", "--propose")["message"]
    series.ok("patch", "drop", "patch-d")
    series.stage("a", {3: "corrected"})
    series.ok("patch", "refresh", "patch-a")
    series.ok("publish", "--propose")
    assert series.ok("status")["proposal"]["guessed"] == ["patch-a"] and not series.origin.holds("hush-hush")


@pytest.mark.parametrize("fork_moves", [False, True])
def test_a_patch_still_waits_once_its_proposal_is_merged_on_the_forge(fork, fork_moves):
    if fork_moves:
        fork.commit("Meanwhile", {"meanwhile": "1\n"})
        fork.ok("publish")
    forge, puller = fork.origin.clone("button"), clone(fork)
    forge.git("merge", "--no-ff", "--no-edit", f"origin/{BRANCH}")
    forge.git("push")
    puller.git("pull")
    puller.fails("remote_advanced", "publish")
    for each in (fork, puller, fresh := clone(fork)):
        each.ok("sync")
        assert [patch["name"] for patch in each.ok("status")["waiting"]] == ["patch-b"]
        assert each.tree() == forge.tree()
    if fork_moves:  # The merge is a topic's until a rebase has straightened it.
        fork.upstream.commit("Later", {"later": "1\n"})
        fresh.ok("rebase", "--set-aside")
    fresh.fails("operation_conflict", "patch", "enable", "patch-b")
    fresh.resolve("b", {3: "both"})
    fresh.ok("rebase", "--continue")
    fresh.ok("publish")
    fork.ok("sync")
    assert (fork.ok("status")["waiting"], fork.read("b")) == ([], numbered({3: "both"}))


def test_plain_git_does_not_publish_a_branch_whose_patch_waits(series):
    old = series.rev("HEAD")
    series.ok("hook", "install")
    series.upstream.edit("b", {3: "upstream"}, "Against b")
    series.ok("rebase", "--set-aside")
    before = series.origin.refs()
    assert "patch-b" in series.process("git", "push", "origin", "main").err
    assert series.origin.refs() == before
    series.git("push", "origin", "main:backup", f"{old}:refs/heads/main")
    series.ok("patch", "drop", "patch-b")
    series.ok("publish")


def test_the_page_has_the_proposal_until_the_forks_branch_has_merged_it(fork):
    fork.ok("sync")
    url = fork.ok("status")["proposal"]["url"]
    with serving(fork) as client:
        section = (
            client.get("/series?branch=main").text.partition('id="proposal"')[2].partition("</section")[0]
        )
    assert all(words in section for words in (f'href="{url}"', "patch-a", "patch-b", "not taken it in"))
    fork.origin.git("update-ref", "refs/heads/main", BRANCH)
    fork.git("fetch", "origin")
    assert fork.ok("status")["proposal"] is None


def test_a_proposal_that_plain_git_has_merged_here_is_not_published_blind(fork):
    fork.ok("hook", "install")
    fork.git("fetch", "origin")
    fork.git("switch", BRANCH)
    fork.ok("init")
    assert "patch-b" in fork.process("git", "push", "origin", "HEAD:main").err
    fork.git("switch", "main")
    fork.git("merge", "--ff-only", BRANCH)
    assert "--proposal" in fork.fails("precondition_failed", "publish")["suggested_command"]
    fork.ok("sync", "--proposal")
    fork.fails("patches_waiting", "publish")
    fork.ok("patch", "drop", "patch-b")
    fork.fails("guesses_unreviewed", "publish")
    fork.ok("resolve", "--reviewed", "--all")
    fork.ok("publish")
