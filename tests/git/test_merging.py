"""Every merge is the one that git would make in that place."""

import pytest
from world import Team, numbered

from git_agentscm.git import commits
from git_agentscm.git.merging.merge import Merger
from git_agentscm.git.repository import Repository


def test_a_rebase_has_the_attributes_of_each_tree_that_it_picks_onto(fork):
    fork.upstream.commit("Add a list", {"sub/list": "start\n"})
    fork.git("pull", "upstream", "main")
    fork.commit("Our entry", {"sub/list": "start\nours\n"})
    fork.commit("Unite b", {".gitattributes": "b merge=union\n"})
    fork.edit("b", {3: "ours"}, "Our b")
    fork.upstream.commit(
        "Their entry", {"sub/list": "start\ntheirs\n", "sub/.gitattributes": "list merge=union\n"}
    )
    fork.upstream.edit("b", {3: "theirs"}, "Their b")
    fork.ok("init")
    assert {patch["fate"] for patch in fork.forecast().values()} == {"clean"}
    fork.git("fetch", "upstream")
    fork.git("rebase", "upstream/main")
    expected = fork.tree()
    fork.git("reset", "--hard", "ORIG_HEAD")
    fork.ok("rebase")
    assert fork.tree() == expected


@pytest.mark.parametrize("attributes", ["above", "below", "info"])
@pytest.mark.parametrize("line", [3, 15])
def test_a_driver_does_not_make_a_patch_upstreamed(fork, attributes, line):
    fork.git("config", "merge.ours.driver", "true")
    ours = {".git/info/attributes" if attributes == "info" else ".gitattributes": "a merge=ours\n"}
    if attributes != "above":
        fork.commit("Keep our a", ours)
    fork.edit("a", {3: "fork"}, "Mine")
    if attributes == "above":
        fork.commit("Keep our a", ours)
    fork.upstream.edit("a", {line: "upstream"}, "Theirs")
    fork.ok("init")
    assert fork.forecast()["mine"]["fate"] == ("conflict" if line == 3 else "clean")
    if line == 3:
        assert fork.fails("operation_conflict", "rebase")["details"]["paths"] == ["a"]
        assert "<<<<<<<" in fork.read("a") and "fork" in fork.read("a")
    else:
        fork.ok("rebase")
        assert fork.read("a") == numbered({3: "fork", 15: "upstream"})


def test_a_patch_that_another_patch_emptied_is_not_upstreamed(fork):
    fork.git("switch", "-c", "topic")
    fork.edit("a", {3: "same"}, "Once")
    fork.git("switch", "main")
    fork.edit("a", {3: "same"}, "Twice")
    fork.git("merge", "topic")
    fork.upstream.edit("d", {3: "upstream"}, "Theirs")
    fork.ok("init")
    assert [(p["fate"], p["resolution"]) for p in fork.forecast("--flatten").values()] == [
        ("clean", None),
        ("clean", "empty"),
    ]
    assert "earlier patches leave it nothing to change" in fork.says("rebase", "-n", "--flatten")
    assert "upstream_patch_dropped" not in fork.ok("rebase", "--flatten")["notices"]


def test_a_patch_that_a_merge_carried_to_another_file_is_not_upstreamed(fork):
    fork.edit("b", {3: "fork"}, "Change b")
    fork.upstream.commit("Fold b into d", {"b": None, "d": numbered({1: "the file d"}) + numbered()})
    fork.git("pull", "--no-rebase", "upstream", "main", check=False)
    fork.git("rm", "b")
    fork.commit("Merge upstream", {"d": numbered({1: "the file d"}) + numbered({3: "fork"})})
    fork.upstream.commit("Add e", {"e": "1\n"})
    fork.ok("init")
    assert {name: p["fate"] for name, p in fork.forecast("--flatten").items()} == {
        "change-b": "clean",
        "merge-resolutions": "clean",
    }
    fork.ok("rebase", "--flatten")
    assert "fork" in fork.read("d") and "change-b" in fork.names()


@pytest.mark.parametrize("bare", [False, True])
def test_a_landing_has_the_targets_attributes_and_no_bystanders(team, bare):
    team.commit("Unite b", {".gitattributes": "b merge=union\n"})
    team.branch("topic", a={5: "topic"}, b={5: "topic"})
    team.edit("a", {15: "main"}, "Move on")
    team.edit("b", {5: "main"}, "Move on")
    team.git("switch", "-c", "bystander")
    team.commit("Try something", {".gitattributes": "a merge=ours\n"})
    place = team.clone("bare.git", "--bare") if bare else team
    place.git("config", "merge.ours.driver", "true")
    assert place.land("topic", "--into", "main") == (["topic"], {})
    assert place.git("show", "main:a") + "\n" == numbered({1: "the file a", 5: "topic", 15: "main"})
    assert "main\ntopic" in place.git("show", "main:b")


def test_a_driver_runs_at_the_top_of_the_worktree_and_its_answer_is_not_cached(team):
    team.commit("Driver", {".gitattributes": "a merge=mine\n", ".gitignore": "tools\n"})
    team.git("config", "merge.mine.driver", 'sh tools/merge "%O" %A %B %P')
    team.branch("one", a={5: "one"})
    team.branch("two", a={5: "two"})
    team.write("tools/merge", 'test "$4" = a && git ls-files --error-unmatch a >/dev/null && cp "$3" "$2"')
    assert team.collisions() == {"one two": "same-file"}
    team.write("tools/merge", "exit 1")
    assert team.collisions() == {"one two": "conflict"}


def test_two_branches_collide_by_the_attributes_that_the_first_brings(team):
    with team.on("one"):
        team.commit("One", {".gitattributes": "a -merge\n", "a": numbered({1: "the file a", 5: "one"})})
    team.branch("two", a={15: "two"})
    assert team.collisions() == {"one two": "conflict"}


def test_a_dependent_branch_loses_what_upstream_took(series):
    series.git("switch", "-c", "topic")
    series.edit("d", {3: "upstream"}, "The same as upstream")
    series.commit("Own", {"own": "1\n"})
    series.git("switch", "main")
    series.ok("rebase", "--dependents")
    assert series.subjects("main..topic") == ["Own"]


@pytest.mark.parametrize("strategy", ["squash", "rebase"])
@pytest.mark.parametrize("between", [None, "nothing", "edit", "delete"])
def test_stacked_branches_land_as_they_do_by_merge(team, strategy, between):
    with team.on("lower"):
        team.edit("a", {5: "feature"}, "Feature")
        team.commit("Aids", {"debug": "temporary\n", "notes": "1\n"})
    with team.on("upper", "lower"):
        team.commit("Remove the debugging aid", {"debug": None})
        team.edit("b", {5: "more"}, "Finish")
    start, trees = team.edit("c", {5: "moved"}, "Move on"), []
    for each in ("merge", strategy):
        team.git("reset", "--hard", start)
        if between:
            team.land("lower", "--strategy", each)
        if between == "edit":
            team.edit("a", {5: "polished"}, "Polish")
        elif between == "delete":
            team.commit("Tidy", {"notes": None})
        assert team.land(*["lower"] * (not between), "upper", "--strategy", each)[1] == {}
        trees.append(team.tree())
    assert trees[0] == trees[1] and not (team.path / "debug").exists()


@pytest.mark.parametrize("way", ["land", "propose"])
def test_what_a_branch_takes_back_after_its_squash_lands_too(team, way):
    with team.on("topic"):
        team.commit("Feature", {"feature": "1\n", "debug": "on\n"})
    team.land("topic", "--strategy", "squash")
    with team.on("topic"):
        team.commit("No more debugging", {"debug": None})
    wanted = team.tree("topic")
    if way == "propose":
        team.ok("propose", "topic")
        assert team.subjects("main..topic") == ["No more debugging"]
    team.land("topic")
    assert team.tree() == wanted


@pytest.mark.parametrize("story", ["the same fix by another", "handed over", "reverted", "merged main since"])
def test_a_merge_is_gits_own_unless_a_squash_of_the_branch_stands(team, story):
    team.branch("topic", a={5: "first"})
    if story == "the same fix by another":
        with team.on("topic"):
            team.git("revert", "--no-edit", "HEAD")
        team.edit("a", {5: "first"}, "Fix", "--author=Bob <bob@example.com>")
    elif story == "handed over":
        team.commit("Move on")
        team.git("cherry-pick", "topic")
        with team.on("topic"):
            team.git("revert", "--no-edit", "HEAD")
    else:
        team.commit("Move on")
        team.land("topic", "--strategy", "squash")
        team.git("branch", "backup", "topic")
        if story == "merged main since":
            team.edit("c", {5: "for a while"}, "Try")
            with team.on("topic"):
                team.git("merge", "--no-edit", "main")
        team.git("revert", "--no-edit", "HEAD")
    team.branch("topic", b={5: "more"})
    gits = team.git("merge-tree", "--write-tree", "main", "topic")
    team.land("topic")
    assert team.tree() == gits


def test_a_fix_that_a_branch_borrowed_and_gave_back_stays(team, monkeypatch):
    start, fix = team.rev("main"), team.edit("a", {5: "fixed"}, "Fix")
    monkeypatch.setenv("GIT_COMMITTER_DATE", f"{int(team.git('log', '-1', '--format=%ct')) + 60} +0000")
    with team.on("topic", start):
        team.git("cherry-pick", "-x", fix)
        team.git("revert", "--no-edit", "HEAD")
        team.edit("b", {5: "own"}, "Own")
    team.land("topic")
    assert team.git("diff", "--name-only", fix, "main") == "b"


def test_a_squashed_branch_that_was_reverted_comes_back_whole_with_its_fix(team):
    team.branch("topic", a={5: "feature"})
    team.commit("Move on")
    team.land("topic", "--strategy", "squash")
    team.git("revert", "--no-edit", "HEAD")
    team.branch("topic", b={5: "fix"})
    team.land("topic", "--strategy", "squash")
    assert team.tree() == team.tree("topic")


def test_the_hook_does_not_call_a_file_clean_in_which_the_branches_conflict(team):
    team.branch("theirs", a={5: "theirs"}, b={5: "theirs"})
    team.branch("ours", a={5: "ours"})
    team.git("switch", "ours")
    team.stage("a", {15: "more"})
    team.stage("b", {15: "more"})
    said = team.process("git-agentscm", "hook", "run", "pre-commit").err
    assert "already conflicts with theirs\n    a  line 5\n" in said
    assert "without a conflict\n    theirs: b\n" in said


def test_a_submodules_own_checkout_is_seen_from_its_other_worktree(team, tmp_path):
    outer = Team(tmp_path / "outer")
    outer.git("-c", "protocol.file.allow=always", "submodule", "add", team.path, "library")
    team.path = outer.path / "library"
    agent = team.worktree("agent")
    team.change("a", {5: "mine"})
    agent.edit("a", {5: "agent"}, "Change a")
    assert list(agent.collisions("--worktrees").values()) == ["conflict"]


@pytest.mark.parametrize("file", [".gitattributes", "attributes"])
def test_a_patch_has_the_attributes_that_an_earlier_one_set(fork, file):
    filler = "".join(f"other-{n} text\n" for n in range(9))
    fork.upstream.commit("Attributes", {file: filler})
    fork.git("pull", "upstream", "main")
    fork.edit("b", {3: "fork"}, "First")
    fork.commit("Keep both sides", {file: filler + "a merge=union\n"})
    fork.edit("c", {3: "fork"}, "Between")
    fork.edit("a", {3: "fork"}, "Last")
    fork.upstream.commit("Put them in force", {file: None} | {".gitattributes": filler})
    fork.upstream.edit("a", {3: "upstream"}, "Theirs")
    fork.ok("init")
    fork.git("fetch", "upstream")
    fork.git("switch", "-c", "by-git")
    fork.git("rebase", "upstream/main")
    fork.git("switch", "main")
    fork.ok("rebase")
    assert fork.tree() == fork.git("rev-parse", "by-git^{tree}")


def test_a_pick_whose_answer_was_never_taken_does_not_pass_for_the_next(fork):
    fork.edit("a", {3: "one"}, "One")
    fork.edit("b", {3: "two"}, "Two")
    with Repository(fork.path) as repo:
        two, one, base = commits.read_many(repo, fork.git("rev-list", "-3", "HEAD").split())
        merger = repo.shared(Merger)
        merger.begin_pick(two, base.tree)
        assert merger.pick(one, base.tree).tree == one.tree
