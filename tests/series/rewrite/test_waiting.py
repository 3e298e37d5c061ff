"""`rebase --set-aside`, and what becomes of the patches that wait. Contents are worked out by hand."""

import tomllib

import pytest
from maintainers import colleague_of, converge
from templates import built_once
from test_topics import outline, topic
from world import numbered


def waiting(repo):
    return {patch["name"]: patch["reason"] for patch in repo.ok("status")["waiting"]}


def stored_format(repo):
    (ref,) = repo.refs("refs/agentscm/series")
    return tomllib.loads(repo.git("show", f"{ref}:series.toml"))["format"]


@built_once
def rivals(fork):
    """Upstream takes the lines of One and Three. Undo takes back a line of One, and applies without it."""
    fork.edit("d", {9: "zero"}, "Zero")
    fork.edit("a", {3: "one", 15: "debug"}, "One")
    fork.edit("a", {9: "two"}, "Two")
    fork.edit("b", {3: "three"}, "Three")
    fork.edit("a", {15: numbered().splitlines()[14], 19: "undo"}, "Undo")
    fork.ok("init")
    fork.ok("publish")
    fork.upstream.edit("a", {3: "up"}, "Upstream a")
    fork.upstream.edit("b", {3: "up"}, "Upstream b")
    return fork


def test_conflicts_wait_and_come_back_in_their_places(rivals):
    fork, old = rivals, rivals.rev("HEAD")
    plan = fork.forecast("--set-aside")
    assert [name for name in plan if plan[name]["resolution"] == "waiting"] == ["one", "three", "undo"]
    fork.ok("rebase", "--set-aside")
    assert waiting(fork) == {
        "one": "conflicts on upstream/main in a",
        "three": "conflicts on upstream/main in b",
        "undo": "needs one",
    }
    assert (fork.read("a"), stored_format(fork)) == (numbered({3: "up", 9: "two"}), 3)
    for words in ((), ("--append",), ("-n",), ("--replace", old), ("--override", "Urgent")):
        fork.fails("patches_waiting", "publish", *words)
    fork.ok("undo")
    assert (fork.rev("HEAD"), waiting(fork)) == (old, {})
    fork.fails("operation_conflict", "rebase")
    fork.ok("rebase", "--skip", "--set-aside")
    assert "would lose" in fork.fails("precondition_failed", "patch", "enable", "undo")["message"]
    fork.ok("patch", "drop", "zero")
    for name, file, lines in (("three", "b", {3: "both"}), ("one", "a", {3: "both", 15: "debug"})):
        fork.fails("operation_conflict", "patch", "enable", name)
        fork.resolve(file, lines)
        fork.ok("operation", "continue")
    fork.ok("patch", "enable", "undo")
    assert fork.names() == ["one", "two", "three", "undo"]
    assert (fork.read("a"), stored_format(fork)) == (numbered({3: "both", 9: "two", 19: "undo"}), 1)
    fork.ok("publish")


def test_a_patch_goes_on_naming_the_upstream_commit_that_looks_like_it(rivals):
    twin = rivals.upstream.edit("b", {3: "three, reworked"}, "Three")
    for later in ("1", "2"):
        rivals.upstream.commit("Later", {"later": later})
        rivals.ok("rebase", "--set-aside")
        assert waiting(rivals)["three"].endswith(f" in b; upstream's {twin[:10]} looks like it")


def test_later_rebases_try_again_and_a_sync_keeps_what_waits(rivals):
    fork, colleague = rivals, colleague_of(rivals)
    fork.ok("rebase", "--set-aside")
    colleague.edit("c", {3: "theirs"}, "Theirs")
    colleague.ok("publish")
    fork.ok("sync")
    fork.upstream.edit("b", {3: numbered().splitlines()[2]}, "Take b back")
    taker = fork.upstream.edit("b", {3: "three"}, "Three")
    dropped = {patch["name"]: patch["upstream_commit"] for patch in fork.ok("rebase")["dropped_patches"]}
    assert (dropped["three"], list(waiting(fork))) == (taker, ["one", "undo"])
    fork.upstream.edit("a", {3: numbered().splitlines()[2]}, "Take a back")
    assert fork.ok("rebase")["waiting"] == []
    assert fork.names() == ["zero", "one", "two", "undo", "theirs"]
    assert fork.read("a") == numbered({3: "one", 9: "two", 19: "undo"})
    converge(fork, colleague)


def test_dropping_or_disabling_decides_and_so_does_going_back_with_plain_git(rivals):
    fork, old = rivals, rivals.rev("HEAD")
    fork.ok("rebase", "--set-aside")
    new = fork.rev("HEAD")
    fork.git("reset", "--hard", old)
    assert waiting(fork) == {}
    fork.git("reset", "--hard", new)
    fork.ok("patch", "drop", "one", "undo")
    fork.fails("patches_waiting", "publish")
    fork.ok("patch", "disable", "three", "--reason", "Later")
    (off,) = colleague_of(fork).ok("patch", "list")["disabled"]
    assert (off["name"], off["reason"], "waits" in off) == ("three", "Later", False)


@pytest.mark.parametrize("order", ["abc", "cba"])
def test_patches_set_aside_by_different_rebases_return_to_their_topic(fork, order):
    topic(fork, "one", "v1", ("a", {3: "fork"}), ("b", {3: "fork"}))
    topic(fork, "two", "v1", ("c", {3: "fork"}))
    fork.ok("init")
    before = outline(fork)
    for file in "abc":
        fork.upstream.edit(file, {3: "up"}, f"Upstream {file}")
        fork.ok("rebase", "--set-aside")
    assert fork.names() == []
    for file in order:
        fork.fails("operation_conflict", "patch", "enable", {"a": "one-1", "b": "one-2", "c": "two-1"}[file])
        fork.resolve(file, {3: "both"})
        fork.ok("operation", "continue")
    moved = {fork.rev("v1^{}"): fork.rev("upstream/main")}
    assert outline(fork) == {key: [moved.get(p, p) for p in parents] for key, parents in before.items()}


def test_a_merge_that_conflicts_waits_with_its_topic(fork):
    base = fork.upstream.edit("d", {3: "up"}, "Upstream d")
    fork.git("pull", "upstream", "main")
    fork.edit("c", {3: "fork"}, "Patch c")
    topic(fork, "old", "v1", ("a", {3: "fork"}), ("b", {3: "fork"}))
    fork.ok("init", "--base", base)
    fork.upstream.edit("a", {3: "up"}, "Upstream a")
    fork.ok("rebase", "--set-aside")
    fork.upstream.edit("d", {9: "up"}, "Upstream d again")
    fork.ok("rebase")
    assert waiting(fork) == dict.fromkeys(["old-1", "old-2"], "the merge old conflicts on upstream/main in a")
    assert fork.subjects("upstream/main..") == ["Patch c"]
    fork.fails("operation_conflict", "patch", "enable", "old-2", "old-1")
    fork.resolve("a", {3: "both"})
    fork.ok("operation", "continue")
    assert [patch["topic"] for patch in fork.patches()] == [None, "old", "old"]


def test_fixups_and_failed_commands_wait_but_a_merge_of_upstream_stops(series):
    series.edit("a", {9: "fixed"}, "fixup! Patch a")
    series.ok("patch", "create", "made", "--run", "test ! -e new && echo made >made")
    series.upstream.edit("a", {9: "up"}, "Upstream a")
    series.upstream.commit("New", {"new": "1\n"})
    series.ok("rebase", "--set-aside", "--autosquash")
    assert (series.names(), series.read("a")) == (["patch-b", "patch-c"], numbered({9: "up"}))
    assert len(waiting(series)) == 3
    assert waiting(series)["made"].startswith("its command")
    series.upstream.edit("b", {3: "up"}, "Upstream b")
    error = series.fails("operation_conflict", "rebase", "--merge", "--set-aside")
    assert any("nothing can be set aside" in cause for cause in error["causes"])


def test_signs_that_upstream_has_a_patch_are_shown_and_drop_nothing(fork):
    fork.edit("a", {3: "f(x,y)", 9: "fork"}, "Fix\n\nApplied-Upstream: 2.0\nUpstream-Status: Backport [abc]")
    fork.edit("b", {3: "fork"}, "Other\n\nApplied-Upstream: no\nUpstream-Status: Pending")
    fork.edit("c", {3: "fork"}, "Clean\n\nUpstream-Status: Backport")
    fork.ok("init")
    fork.upstream.edit("a", {3: "\tf(x, y)", 9: "up"}, "Upstream a")
    fork.upstream.edit("b", {3: "up"}, "Upstream b")
    signs = [
        "it says Applied-Upstream: 2.0",
        "it says Upstream-Status: Backport [abc]",
        "a: upstream has the same but for white space, in 1 of 2 conflicts",
    ]
    for said in (fork.says("rebase", "-n"), fork.says("rebase", status=1), fork.says("status")):
        assert all(sign in said for sign in signs)
    assert fork.fails("operation_conflict", "rebase", "--skip")["details"]["signs"] == []
    fork.ok("rebase", "--skip")
    assert fork.names() == ["clean"]


def test_a_proposal_carries_what_waits_but_nothing_withdrawn_and_is_not_promoted(rivals, forge_for):
    fork, colleague = rivals, colleague_of(rivals)
    forge_for("github", fork.origin, fork, colleague)
    fork.commit("Private", {"notes": "a private note\n"})
    fork.edit("c", {3: "late"}, "Late")
    fork.upstream.edit("c", {3: "up"}, "Upstream c")
    fork.ok("rebase", "--set-aside")
    fork.ok("patch", "drop", "private")
    fork.fails("patches_waiting", "publish", "--propose")
    fork.ok("patch", "drop", "late")
    fork.ok("publish", "--propose")
    assert not fork.origin.holds("a private note")
    causes = colleague.fails("patches_waiting", "publish", "--promote")["causes"]
    assert "undo: needs one" in causes


def test_a_sync_takes_the_resolution_of_a_patch_that_waits_here(both):
    fork, colleague = both
    fork.upstream.edit("b", {3: "up"}, "Upstream b")
    fork.ok("rebase", "--set-aside")
    colleague.fails("operation_conflict", "rebase")
    colleague.resolve("b", {3: "both"})
    colleague.ok("rebase", "--continue")
    colleague.ok("publish")
    fork.ok("sync")
    assert (waiting(fork), fork.tree()) == ({}, colleague.tree())


def test_only_what_an_agent_cannot_resolve_waits(rivals):
    rivals.git("config", "agentscm.agent.half.command", "grep -q '^<<<' b && sed -i '/^[<=>|]\\{7\\}/d' b")
    done = rivals.ok("rebase", "--resolve", "--agent", "half", "--set-aside")
    assert (done["guessed"], list(waiting(rivals))) == (["three"], ["one", "undo"])
