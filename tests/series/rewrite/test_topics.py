"""Rewrites keep a branch's merges. `git rebase --rebase-merges` is the oracle."""

import random

import pytest
from maintainers import colleague_of, converge, refresh
from templates import built_once
from world import numbered


def outline(repo, tip="HEAD", facts="%s"):
    """The commits that upstream lacks, nested as their parents are."""
    rows = repo.git("log", f"--format=%H %P%x00{facts}", tip, "--not", "--remotes=upstream").split("\n")
    commits = {ids.split()[0]: (said, ids.split()[1:]) for ids, said in (row.split("\0") for row in rows)}
    return {said: [commits.get(each, [each])[0] for each in parents] for said, parents in commits.values()}


def topic(repo, name, start, *edits, evil=None):
    repo.git("switch", "--detach", start)
    for number, (file, changes) in enumerate(edits, 1):
        repo.edit(file, changes, f"{name} {number}")
    tip = repo.rev("HEAD")
    repo.git("switch", "main")
    repo.git("merge", "--no-ff", "--no-commit", tip, check=False)
    return repo.commit(f"Merge branch '{name}'\n\nWhy {name}.", evil)


@built_once
def forked(fork):
    """Patch a, then the topics `one`, of two patches, and `two`, whose merge also adds a file."""
    fork.edit("a", {3: "fork"}, "Patch a")
    topic(fork, "one", "v1", ("b", {3: "fork"}), ("b", {9: "fork"}))
    topic(fork, "two", "v1", ("c", {3: "fork"}), evil={"evil": "in the merge\n"})
    fork.upstream.edit("d", {3: "upstream"}, "Upstream d")
    fork.ok("init")
    return fork


def topics(repo):
    return {patch["name"]: patch["topic"] for patch in repo.patches()}


@pytest.mark.parametrize("seed", range(3))
def test_any_shape_is_rebased_as_git_does_it(fork, seed):
    chance, tips, lines = (
        random.Random(seed),
        [],
        iter([(file, n) for n in range(3, 20, 2) for file in "abc"]),
    )
    older = fork.rev("v1")
    base = fork.upstream.edit("d", {3: "older"}, "Upstream, before the fork began")
    fork.git("pull", "upstream", "main")
    tips.append(fork.commit("First", {"first": "1\n"}))
    for number in range(12):
        open_ends = fork.git("merge-base", "--independent", *tips).split()
        if len(open_ends) > 1 and chance.random() < 0.5:
            first, *others = sorted(
                chance.sample(open_ends, chance.randint(2, min(3, len(open_ends)))), key=tips.index
            )
            fork.git("switch", "--detach", first)
            fork.git("merge", "--no-ff", "-m", f"Merge {number}", *others)
        else:
            fork.git("switch", "--detach", chance.choice([base, older, *tips]))
            file, line = next(lines)
            fork.edit(file, {line: "fork"}, f"Patch {number}")
        tips.append(fork.rev("HEAD"))
    fork.git("switch", "-C", "main", tips[0])
    for number, tip in enumerate(fork.git("merge-base", "--independent", *tips).split()):
        fork.git("merge", "--no-ff", "-m", f"Last merge {number}", tip)
    fork.upstream.edit("a", {1: "upstream"}, "Upstream a")
    fork.ok("init")
    names, forecast = fork.names(), fork.ok("rebase", "-n")
    assert {each["fate"] for each in forecast["patches"] + forecast["merges"]} == {"clean"}
    fork.ok("rebase")
    assert fork.names() == names
    fork.git("switch", "-c", "plain", "ORIG_HEAD")
    fork.git("rebase", "--rebase-merges", "--onto", "upstream/main", base)
    assert outline(fork, "main", "%s %T") == outline(fork, "plain", "%s %T")


def test_every_rewrite_keeps_the_merges_with_their_messages_and_changes(forked):
    shape, untouched = outline(forked), forked.rev("HEAD^2")
    refresh(forked, "a", {15: "more"})
    forked.ok("patch", "edit", "one-1", "--purpose", "Why")
    assert (outline(forked), forked.rev("HEAD^2")) == (shape, untouched)
    forked.ok("patch", "move", "one-2", "--after", "two-1")
    forked.ok("rebase")
    assert topics(forked) == {"patch-a": None, "one-1": "one", "two-1": "two", "one-2": "two"}
    assert (forked.git("log", "-1", "--format=%b"), forked.read("evil")) == ("Why two.", "in the merge\n")
    forked.ok("patch", "disable", "one-1")
    assert [each["name"] for each in forked.ok("patch", "list")["merges"]] == ["two"]
    forked.ok("patch", "drop", "two-1", "one-2")
    assert (forked.names(), forked.touched("upstream/main..")) == (["patch-a", "two"], [["a"], ["evil"]])


@pytest.mark.parametrize("names", [["one-1"], ["one-1", "one-2"]])
def test_enabling_puts_patches_back_into_their_topic(forked, names):
    shape = outline(forked, facts="%s %T")
    forked.ok("patch", "disable", *names)
    forked.ok("patch", "enable", *names)
    assert outline(forked, facts="%s %T") == shape


@pytest.mark.parametrize("options", [[], ["--restart"]])
def test_a_subtree_keeps_its_root_and_its_folder(fork, options):
    fork.git("switch", "--orphan", "library")
    fork.commit("A library", {"a": "the library's\n", "code": "code\n"})
    fork.git("switch", "main")
    fork.git("merge", "-s", "ours", "--no-commit", "--allow-unrelated-histories", "library")
    fork.git("read-tree", "--prefix=vendor/", "-u", "library")
    fork.commit("Add vendor")
    fork.upstream.edit("d", {3: "upstream"}, "Upstream d")
    fork.ok("init")
    fork.ok("rebase", *options)
    fork.ok("patch", "reword", "a-library", "-m", "The library")
    assert fork.git("diff", "--name-only", "upstream/main").split() == ["vendor/a", "vendor/code"]
    assert (fork.names(), fork.git("log", "--format=%s", "HEAD^2")) == (["a-library"], "The library")


def test_a_topic_that_upstream_took_whole_goes_away(forked):
    forked.upstream.edit("b", {3: "fork"}, "one 1")
    forked.upstream.edit("b", {9: "fork"}, "one 2")
    assert [each["resolution"] for each in forked.ok("rebase", "-n")["merges"]] == ["empty", None]
    assert "topics gone  one" in forked.says("rebase")
    assert forked.git("log", "--merges", "--format=%s", "upstream/main..") == "Merge branch 'two'"


def test_a_resolution_in_a_merge_is_used_again_until_its_conflict_changes(fork):
    fork.git("config", "rerere.enabled", "false")
    fork.commit("Main", {"a": numbered({3: "main"}), "b": numbered({3: "main"})})
    answer = {"a": numbered({3: "agreed", 18: "evil"}), "b": numbered({3: "agreed"})}
    topic(fork, "one", "v1", ("a", {3: "topic"}), ("b", {3: "topic"}), evil=answer)
    fork.ok("init")
    fork.upstream.edit("a", {10: "upstream"}, "Upstream a")
    fork.ok("rebase")
    assert fork.read("a") == numbered({3: "agreed", 10: "upstream", 18: "evil"})
    fork.upstream.edit("b", {3: "upstream"}, "Upstream b")
    for side in ("main, again", "topic, again"):
        fork.fails("operation_conflict", "rebase", *(["--continue"] if "topic" in side else []))
        fork.resolve("b", {3: side})
    stop = fork.fails("operation_conflict", "rebase", "--continue")
    assert (stop["details"]["paths"], "the merge one" in stop["message"]) == (["b"], True)
    fork.fails("precondition_failed", "rebase", "--skip")
    fork.forget_the_unreachable()
    fork.git("checkout", "--ours", "b")
    fork.git("add", "b")
    fork.ok("rebase", "--continue")
    assert fork.read("a") == numbered({3: "agreed", 10: "upstream", 18: "evil"})
    assert topics(fork) == {"main": None, "one-1": "one", "one-2": "one"}


def test_a_stop_at_a_merge_with_two_bases_is_gits_own(fork):
    fork.git("config", "rerere.enabled", "false")
    fork.git("mv", "d", "x")
    one = fork.commit("One")
    fork.git("switch", "-c", "side", "v1")
    fork.git("mv", "d", "y")
    two = fork.commit("Two")
    fork.git("merge", one, check=False)
    fork.commit("Keep y", {"x": None})
    fork.commit("Side", {"c": numbered({5: "side"}), "gone": "side\n", "kept": "side\n"})
    fork.git("switch", "main")
    fork.git("merge", two, check=False)
    fork.commit("Keep x", {"y": None})
    fork.commit("Main", {"c": numbered({5: "main"}), "gone": "main\n", "kept": "main\n"})
    fork.git("merge", "side", check=False)
    joined = fork.commit("Join", {"c": numbered({5: "both"}), "gone": None, "kept": "both\n"})
    fork.ok("init")
    fork.upstream.edit("c", {5: "upstream"}, "Upstream c")
    for number in range(2):
        fork.fails("operation_conflict", "rebase", *["--continue"] * number)
        fork.resolve("c", {5: f"answer {number}"})
    assert fork.fails("operation_conflict", "rebase", "--continue")["details"]["paths"] == ["c"]
    fork.resolve("c", {5: "both"})
    fork.ok("rebase", "--continue")
    assert fork.tree() == fork.tree(joined)


def test_the_forecast_knows_that_a_conflict_in_one_topic_blocks_no_other(forked):
    forked.upstream.edit("b", {3: "upstream"}, "Upstream b")
    assert {name: (each["fate"], each["topic"]) for name, each in forked.forecast().items()} == {
        "patch-a": ("clean", None),
        "one-1": ("conflict", "one"),
        "one-2": ("clean", "one"),
        "two-1": ("clean", "two"),
    }
    old = forked.rev("HEAD")
    forked.fails("operation_conflict", "rebase")
    forked.resolve("b", {3: "both"})
    assert [each["fate"] for each in forked.ok("operation", "continue", "-n")["patches"]] == ["clean"] * 2
    forked.ok("rebase", "--abort")
    assert forked.rev("HEAD") == old


@pytest.mark.parametrize("rebased", ["me", "colleague"])
def test_sync_keeps_the_topics_of_both(forked, rebased):
    me, colleague = forked, colleague_of(forked)
    topic(me, "mine", "v1", ("a", {15: "mine"}))
    topic(colleague, "theirs", "v1", ("c", {15: "theirs"}), evil={"more": "theirs\n"})
    refresh(colleague, "a", {9: "theirs"})
    {"me": me, "colleague": colleague}[rebased].ok("rebase")
    colleague.ok("publish")
    me.ok("sync")
    assert set(topics(me).values()) == {None, "one", "two", "mine", "theirs"}
    assert (me.read("a"), me.read("more")) == (numbered({3: "fork", 9: "theirs", 15: "mine"}), "theirs\n")
    assert me.ok("status")["base"] == me.upstream.rev("main")
    converge(me, colleague)


def test_sync_keeps_what_was_amended_into_the_merge_of_a_topic_that_a_colleague_dropped(fork):
    topic(fork, "one", "v1", ("b", {3: "fork"}))
    fork.ok("init")
    colleague = colleague_of(fork)
    colleague.ok("patch", "drop", "one-1")
    colleague.ok("publish")
    fork.stage("c", {9: "amended"})
    fork.git("commit", "--amend", "--no-edit")
    fork.ok("sync")
    assert fork.touched() == [["c"]] and fork.read("c") == numbered({9: "amended"})


def test_a_restart_fast_forwards_from_what_is_published_and_from_nothing_else(forked):
    forked.ok("publish")
    forked.origin.git("config", "receive.denyNonFastForwards", "true")
    forked.commit("A slip", {"secret": "hunter2\n"})
    for number in range(2):
        forked.upstream.commit(f"Release {number}")
        forked.ok("rebase", "--restart")
        if not number:
            forked.ok("patch", "drop", "a-slip")
        forked.ok("patch", "reword", "one-1", "-m", f"Take {number}")
        assert forked.ok("publish")["fast_forward"]
    assert list(topics(forked)) == ["patch-a", "one-1", "one-2", "two-1"]
    assert not forked.origin.holds("hunter2")


def test_a_squash_goes_into_another_topic_only_if_told(forked):
    assert "--into" in forked.fails("invalid_request", "patch", "squash", "two-1")["message"]


@pytest.mark.parametrize(
    ("answer", "afterwards"),
    [
        ({3: "one two"}, None),
        ({3: "one two\nif (glue) {\n}"}, {3: "two\nif (glue) {\n}"}),
        ({3: "one two", 4: "glue 4"}, {3: "two", 4: "glue 4"}),
    ],
)
def test_what_a_merge_changed_beside_its_conflict_outlives_the_conflict(fork, answer, afterwards):
    topic(fork, "one", "v1", ("a", {3: "one"}))
    topic(fork, "two", "v1", ("a", {3: "two"}), evil={"a": numbered(answer)})
    fork.upstream.edit("a", {15: "upstream"}, "Upstream a")
    fork.ok("init")
    fork.ok("rebase")
    assert fork.read("a") == numbered(answer | {15: "upstream"})
    if afterwards:
        fork.fails("operation_conflict", "patch", "drop", "one-1")
        fork.ok("resolve", "--accept")
        fork.ok("operation", "continue")
    else:
        fork.ok("patch", "drop", "one-1")
    assert fork.read("a") == numbered((afterwards or {3: "two"}) | {15: "upstream"})
