"""`[resolve.NAME]`: the answers that a policy gives once."""

import json
import shutil

import pytest
from world import numbered

pytestmark = pytest.mark.slow

MAKE = "echo run >>$RUNS; ls deps | xargs >lock"
LOCK = f'[resolve.lock]\npaths = ["lock"]\nrun = "{MAKE}"\n'
REVIEWED = "[review]\napprovals = 1\n"
KEEP = '[resolve.kept]\npaths = ["a"]\nkeep = "target"\n'


def depend(repo, name, more=None):
    names = sorted([name, *(each.name for each in repo.path.glob("deps/*"))])
    repo.commit(f"Add {name}", {f"deps/{name}": name, "lock": " ".join(names) + "\n"} | (more or {}))


def proposed(repo, name, *dependencies):
    with repo.on(name):
        for each in dependencies:
            depend(repo, each)
    repo.approve(review := repo.ok("propose", name)["review"]["review_id"], "--as", "reviewer")
    return review


def verdict(repo, review):
    return repo.ok("review", "show", review)["verdict"]["state"]


@pytest.mark.parametrize("strategy", ["merge", "squash", "rebase"])
def test_approved_changes_land_through_a_lock_file_and_the_server_agrees(crew, strategy):
    ann = crew.ann
    depend(ann, "base")
    # No two runs give the same file.
    crew.policy(LOCK.replace(">lock", ">lock; wc -l <$RUNS >>lock") + REVIEWED)
    crew.origin.ok("hook", "install", "--server")
    proposed(ann, "one", "one")
    review = proposed(ann, "two", "three", "two")
    (conflict,) = ann.ok("collisions")["collisions"][0]["conflicts"]
    assert (conflict["status"], conflict["standing_answer"]) == ("standing", "lock")
    assert ann.land("one", "two", "-n", "--strategy", strategy) == (["one", "two"], {})
    assert ann.land("one", "--push", "--strategy", strategy) == (["one"], {})
    assert (verdict(ann, review), ann.runs()) == ("ready", [])

    if strategy == "merge":
        with ann.on("more"):
            ann.git("merge", "two", check=False)
            ann.commit("Merge", {"lock": "any\n", "a": "unreviewed\n"})
        assert "not what a review" in ann.process("git", "push", "origin", "more:main").err
    assert ann.land("two", "--push", "--strategy", strategy) == (["two"], {})
    assert crew.origin.git("show", "main:lock").splitlines()[0] == "base one three two"
    assert verdict(ann, review) == "landed"


@pytest.mark.parametrize(
    ("command", "paths"), [("echo no index; exit 3", []), ("echo no index; echo >lock; echo >a", ["a"])]
)
def test_a_command_that_fails_or_strays_leaves_the_conflict(team, command, paths):
    depend(team, "base")
    team.policy(LOCK.replace(MAKE, command))
    proposed(team, "one", "one")
    with team.on("two"):
        team.policy(LOCK)  # The target's command is what runs.
    review = proposed(team, "two", "two")
    (refused,) = team.ok("land", "one", "two", "--as", "queue")["refused"]
    (finding,) = refused["findings"]
    assert (refused["reason"], refused["paths"]) == ("conflict", ["lock"])
    assert (finding["output"].strip(), finding["paths"], team.runs()) == ("no index", paths, [])
    assert verdict(team, review) == "blocked"


def test_propose_needs_trust_and_an_approval_covers_only_what_the_command_makes(team):
    depend(team, "base")
    team.policy(LOCK + REVIEWED)
    review = proposed(team, "early", "early")
    with team.on("late"):
        depend(team, "late")
    depend(team, "main")
    error = team.fails("operation_conflict", "propose", "late")
    assert (error["suggested_command"], team.runs()) == ("git agentscm trust", [])
    assert [each["name"] for each in team.ok("trust", "-y")["commands"]] == ["resolve.lock"]
    team.ok("propose", "late")
    assert team.git("show", "late:lock") == "base late main"

    with team.on("early"):
        team.git("rebase", "main", check=False)
        assert team.ok("resolve")["files"][0]["standing_answer"] == "lock"
        assert team.ok("resolve", "--accept")["unmerged"] == []
        team.git("rebase", "--continue")
        team.ok("propose")
        team.commit("Add early", {"lock": "base early main and more\n"}, "--amend")
    assert team.land("early") == ([], {"early": "review_required"})
    assert team.land(review) == ([review], {})
    assert team.read("lock") == "base early main\n"


@pytest.mark.parametrize("way", ["--no-merge", "--merge"])
def test_a_rebase_keeps_sides_and_makes_files_again(fork, way):
    sides = (
        '[resolve.gone]\npaths = ["c"]\nkeep = "branch"\n[resolve.theirs]\npaths = ["d"]\nkeep = "target"\n'
    )
    fork.policy(LOCK + sides)
    fork.git("rm", "c")
    depend(fork, "fork", {"d": "ours\n"})
    fork.ok("init")
    depend(fork.upstream, "up", {"c": "changed\n", "d": "theirs\n"})
    assert fork.run("rebase", way, "-n", "--exit-code").status == 1
    assert "  git agentscm trust  " in fork.says("rebase", way, "-n")
    stop = fork.fails("operation_conflict", "rebase", way)["details"]
    assert (stop["paths"], stop["findings"][0]["code"]) == (["lock"], "answer_untrusted")
    fork.ok("rebase", "--abort")
    fork.ok("trust", "-y")
    assert "standing answer resolve.lock" in fork.says("rebase", way, "-n", "--exit-code")
    assert not fork.runs()
    assert fork.ok("rebase", way)["guessed"] == []
    assert (fork.read("lock"), fork.read("d"), (fork.path / "c").exists()) == ("fork up\n", "theirs\n", False)

    # The command waits for the other conflicts.
    fork.ok("undo")
    fork.edit("a", {3: "fork"}, "Add fork", "--amend")
    fork.upstream.edit("a", {4: "upstream"}, "Beside it")
    assert fork.fails("operation_conflict", "rebase", way)["details"]["paths"] == ["a", "lock"]
    fork.resolve("a", {3: "fork", 4: "upstream"})
    before = fork.git("status", "--porcelain"), fork.runs()
    fork.ok("rebase", "--continue", "-n")
    assert (fork.git("status", "--porcelain"), fork.runs()) == before
    fork.ok("rebase", "--continue")
    by_hand = fork.tree()
    assert (fork.read("lock"), fork.read("a")) == ("fork up\n", numbered({3: "fork", 4: "upstream"}))
    fork.ok("undo")
    fork.ok("rebase", way, "--resolve")
    assert fork.tree() == by_hand


@pytest.mark.parametrize("way", ["--merge", "--no-merge"])
def test_what_needs_a_person_is_not_buried_under_standing_answers(fork, way):
    fork.policy(LOCK)
    depend(fork, "fork", {"a": numbered({3: "fork"}), "z": "fork\n"})
    fork.ok("init")
    fork.ok("trust", "-y")
    depend(fork.upstream, "up", {"a": numbered({4: "upstream"}), "z": "upstream\n"})
    forecast = fork.says("rebase", way, "-n")
    assert "    in           z\n" in forecast
    assert ("3 files (1 open)" in forecast) == (way == "--merge")

    fork.fails("operation_conflict", "rebase", way, "--resolve")
    assert "once the rest is resolved" in fork.says("resolve")
    fork.git("checkout", "--ours", "z")
    fork.git("add", "z")
    assert "once the rest is resolved" not in fork.says("resolve")
    fork.ok("rebase", "--continue")
    (guess,) = fork.ok("range-diff", "--guessed")["patches"]
    assert [line.split()[-1] for line in guess["diff"].splitlines() if line.startswith("diff")] == [
        "b/a",
        "b/z",
    ]


@pytest.mark.parametrize(
    "table", ['paths = ["a"]', 'paths = []\nkeep = "branch"', 'paths = ["a"]\nkeep = "ours"']
)
def test_an_answer_that_says_nothing_clear_cannot_land(team, table):
    with team.on("slip"):
        team.policy(f"[resolve.slip]\n{table}\n")
    assert team.land("slip") == ([], {"slip": "policy_invalid"})


@pytest.mark.skipif(not shutil.which("npm"), reason="needs npm")
def test_two_agents_each_add_a_dependency_with_npm(team):
    install = "npm install --package-lock-only --offline --no-audit --no-fund --no-update-notifier"

    def add(name, *options):
        assert not team.process(*install.split(), *options, f"./packages/{name}").status
        team.commit(f"Depend on {name}")

    packages = {f"packages/{n}/package.json": json.dumps({"name": n, "version": "1.0.0"}) for n in "akmz"}
    team.commit("Packages", packages | {"package.json": '{\n  "name": "app"\n}\n'})
    team.policy(f'[resolve.lock]\npaths = ["package-lock.json"]\nrun = "{install}"\n{REVIEWED}')
    add("a")
    add("z", "--save-dev")
    for name, option in (("k", "--save"), ("m", "--save-dev")):
        with team.on(name):
            add(name, option)
        proposed(team, name)
    assert team.collisions() == {"k m": "conflict"}
    assert team.land("k") == (["k"], {})
    team.ok("review", "diff", "m", "--as", "editor")
    assert not team.ok("accept", "m", "--as", "editor")["refused"]
    locked = json.loads(team.read("package-lock.json"))["packages"]
    assert {f"node_modules/{name}" for name in "akmz"} <= locked.keys()


def test_land_runs_nothing_of_a_change_that_lacks_its_approval(team):
    depend(team, "base")
    team.policy(LOCK + REVIEWED)
    with team.on("unseen"):
        depend(team, "unseen")
    team.ok("propose", "unseen")
    depend(team, "main")
    assert (team.land("unseen"), team.runs()) == (([], {"unseen": "review_required"}), [])


def test_an_answer_hides_no_conflict_that_has_no_path(team):
    team.commit("Folder", {"old/x": "x\n", "old/y": "y\n"})
    team.policy(KEEP)
    with team.on("adds"):
        team.commit("Add", {"old/z": "z\n", "a": "branch\n"})
    team.commit("Split", {"old/x": None, "old/y": None, "one/x": "x\n", "two/y": "y\n", "a": "main\n"})
    assert "directory rename split" in team.process("git", "merge-tree", "main", "adds").out
    assert team.land("adds") == ([], {"adds": "conflict"})


def test_a_landing_by_rebase_keeps_the_same_side_as_a_merge(team):
    team.policy(KEEP)
    with team.on("twice"):
        team.edit("a", {3: "branch"}, "In conflict")
        team.change("b", {3: "branch"})
        team.edit("a", {9: "branch"}, "Not in conflict")
    target = team.edit("a", {3: "main"}, "Main")
    assert team.land("twice", "--strategy", "rebase") == (["twice"], {})
    assert team.git("diff", "--name-only", target, "main") == "b"


def test_at_a_stop_of_plain_git_the_target_is_the_side_that_it_has(crew):
    ann = crew.ann
    crew.policy(KEEP)
    start = ann.rev("main")
    ann.commit("Theirs", {"a": "target\n"})
    ann.git("push", "origin", "main")
    ann.git("reset", "--hard", start)
    ann.commit("Mine", {"a": "unpushed\n"})
    ann.git("pull", "--no-rebase", "origin", "main", check=False)
    ann.ok("resolve", "--accept")
    assert ann.read("a") == "target\n"

    ann.git("merge", "--abort")
    for name in ("one", "two"):
        with ann.on(name, start):
            ann.commit(name, {"a": f"{name}\n"})
    ann.git("switch", "one")
    for verb in ("merge", "rebase", "cherry-pick"):  # Neither side is the target's.
        ann.git(verb, "two", check=False)
        assert ann.ok("resolve")["files"][0]["standing_answer"] is None
        ann.git(verb, "--abort")


def test_a_commit_under_an_approved_message_brings_no_other_lock_file(team):
    depend(team, "base")
    team.policy(LOCK + REVIEWED)
    proposed(team, "one", "one")
    with team.on("one"):
        team.commit("Add one", {"lock": "unreviewed\n"}, "--amend")
        team.commit("Take it back", {"lock": "base one\n"})
    assert team.land("one") == ([], {"one": "review_required"})


def test_a_fork_is_the_target_of_its_own_topics(fork):
    fork.policy(KEEP)
    fork.ok("init")
    fork.git("switch", "-c", "topic")
    fork.commit("Topic", {"a": "topic\n"})
    fork.git("switch", "-")
    fork.commit("Fork", {"a": "fork\n"})
    fork.upstream.commit("Upstream", {"a": "upstream\n"})
    fork.git("fetch", "upstream")
    for other, kept in (("topic", "fork\n"), ("upstream/main", "upstream\n")):
        fork.git("merge", other, check=False)
        fork.ok("resolve", "--accept")
        assert fork.read("a") == kept
        fork.git("merge", "--abort")


def test_a_side_that_git_has_marked_is_not_kept(team):
    team.policy(KEEP.replace('"a"', '"moved"'))
    with team.on("adds"):
        team.change("a", {3: "branch"})
        team.commit("Add", {"moved": "new\n"})
    team.git("mv", "a", "moved")
    team.edit("moved", {3: "main"}, "Move")
    assert team.land("adds") == ([], {"adds": "conflict"})
