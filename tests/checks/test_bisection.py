"""`rebase -n --check` and `collisions --check`: conflicts that only a check can see."""

import pytest

# Each line of a *.uses file must be a line of `offers`.
LINKS = '[checks.links]\nrun = "echo x >> $RUNS; test ! -e broken && ! cat *.uses | grep -vxFf offers"\n'
PORTS = (
    '[gates]\nchecks = ["ports"]\n[checks.ports]\n'
    'run = "echo x >> $RUNS; test ! -e broken && ! cat *.port | sort | uniq -d | grep ."\n'
)


def started(fork, patches, policy=LINKS):
    """Upstream offers `greet`, and the sixth patch, or else the last, uses it."""
    fork.upstream.commit("Offer", {"offers": "greet\n"})
    fork.git("pull", "upstream", "main")
    fork.policy(policy)
    for number in range(1, patches + 1):
        uses = number == min(6, patches)
        fork.commit(f"P{number}", {f"{number}.uses": "greet\n"} if uses else {f"{number}.txt": "x\n"})
    fork.ok("init", "--upstream", "upstream/main")


def advance(fork, label, commits):
    return [fork.upstream.commit(f"{label}{n}", {"news": f"{label}{n}\n"}) for n in range(commits)]


def rename(fork):
    fork.upstream.commit("Rename", {"offers": "welcome\n"})
    return fork.upstream.rev("HEAD")


def breaks(plan):
    return [(each["check"], each["patch"], each["upstream_commit"]) for each in plan["breaks"]]


def test_a_forecast_takes_one_run_if_all_is_well_and_a_logarithmic_number_otherwise(fork):
    started(fork, 15)
    advance(fork, "early", 10)
    for _ in range(2):
        plan = fork.ok("rebase", "-n", "--check")
        assert (plan["passed_checks"], plan["breaks"], len(fork.runs())) == (["links"], [], 1)
    fork.upstream.git("switch", "-c", "topic")
    rename(fork)
    fork.upstream.git("switch", "main")
    fork.upstream.git("merge", "--no-ff", "--no-edit", "topic")
    merge = fork.upstream.rev("HEAD")
    advance(fork, "late", 21)
    fork.write("a", "uncommitted")
    before = fork.rev("HEAD"), fork.git("status", "--porcelain"), fork.git("worktree", "list")
    assert breaks(fork.ok("rebase", "-n", "--check")) == [("links", "p6", merge)]
    # The result, upstream alone, 16 patches, the old base, and 32 commits.
    assert len(fork.runs()) - 1 <= 1 + 1 + 4 + 1 + 5
    said = fork.says("rebase", "-n", "--check", "-j", "3", "--exit-code", status=1)
    assert "links fails first at the patch p6" in said and f"{merge[:10]} Merge branch 'topic'" in said
    assert (fork.rev("HEAD"), fork.git("status", "--porcelain"), fork.git("worktree", "list")) == before
    fork.git("fsck")
    fork.fails("invalid_request", "rebase", "--check")


def test_no_patch_is_blamed_for_upstreams_failure_and_no_commit_for_an_old_one(fork):
    started(
        fork, 1, LINKS + '[checks.old]\nrun = "test ! -e 1.uses"\n[checks.set]\nrun = "true"\nsetup = "false"'
    )
    fork.upstream.commit("Break", {"broken": ""})
    cause = fork.upstream.rev("HEAD")
    advance(fork, "late", 1)
    plan = fork.ok("rebase", "-n", "--check")
    assert breaks(plan) == [("links", None, cause), ("old", "p1", None)]
    assert [(b["without_patches"], b["before"]) for b in plan["breaks"]] == [
        (True, "passed"),
        (False, "failed"),
    ]
    assert plan["unjudged"] == ["set, which was not run: its set-up exited with 1"]


def test_unknown_results_leave_several_suspects(fork):
    started(fork, 1, LINKS + 'setup = "test ! -e news && test -e .agentscm.toml"')
    advance(fork, "early", 1)
    unknown, cause = fork.upstream.rev("HEAD"), rename(fork)
    fork.upstream.git("rm", "news")
    fork.upstream.commit("Repair the set-up")
    (found,) = fork.ok("rebase", "-n", "--check")["breaks"]
    assert found["patch"] == "p1"
    assert (found["upstream_commit"], found["suspects"]) == (
        None,
        [unknown, cause, fork.upstream.rev("HEAD")],
    )


def test_the_patch_is_tried_alone_where_one_below_it_conflicts(fork):
    started(fork, 0)
    fork.edit("a", {3: "fork"}, "Below")
    fork.commit("Uses", {"1.uses": "greet\n"})
    fork.upstream.edit("a", {4: "early"}, "Beside it")
    cause = rename(fork)
    fork.upstream.edit("a", {4: "late"}, "Beside it again")
    fork.ok("publish")
    fork.ok("rebase", "--resolve")
    (found,) = fork.ok("rebase", "-n", "--check")["breaks"]
    assert (found["patch"], found["upstream_commit"]) == ("uses", cause)


def test_a_failure_for_want_of_a_patch_in_conflict_is_no_break(fork):
    started(fork, 1, LINKS + '[checks.needs]\nrun = "test ! -e later || grep ours a"')
    fork.edit("a", {3: "ours"}, "Ours")
    fork.commit("Later", {"later": ""})
    fork.upstream.edit("a", {3: "theirs"}, "Theirs")
    cause = rename(fork)
    plan = fork.ok("rebase", "-n", "--check")
    assert breaks(plan) == [("links", "p1", cause)]
    assert [each.split(",")[0] for each in plan["unjudged"]] == ["ours", "needs"]


@pytest.mark.parametrize("way", ["--merge", "--no-merge"])
def test_the_patch_is_found_in_a_topic_and_by_a_patchs_own_check(fork, way):
    started(fork, 0)
    fork.git("switch", "-c", "topic")
    fork.commit("Uses", {"t.uses": "greet\n"})
    fork.commit("Other", {"other": ""})
    fork.git("switch", "-c", "innocent", "main")
    for name in "wxyz":
        fork.commit(name, {name: ""})
    fork.git("switch", "main")
    for topic in ("topic", "innocent"):
        fork.git("merge", "--no-ff", "--no-edit", topic)
    fork.commit("Last", {"last": ""})
    fork.ok("patch", "edit", "last", "--check", "own=grep greet offers")
    cause = rename(fork)
    advance(fork, "late", 1)
    found = breaks(fork.ok("rebase", "-n", "--check", way))
    assert found == [("links", "uses", cause), ("last: own", "last", cause)]


def test_a_failure_for_want_of_a_file_that_a_command_makes_is_no_break(fork):
    started(fork, 0, '[checks.made]\nrun = "grep ours a"\n[resolve.a]\npaths = ["a"]\nrun = "echo ours > a"')
    fork.edit("a", {3: "ours"}, "Ours")
    fork.upstream.edit("a", {3: "theirs"}, "Theirs")
    fork.ok("trust", "-y")
    plan = fork.ok("rebase", "-n", "--check")
    assert (plan["breaks"], plan["unjudged"]) == ([], ["made, which fails, but no forecast makes a again"])


def test_what_a_mechanical_patch_would_repair_is_not_blamed(fork):
    started(
        fork, 1, LINKS + '[checks.new]\nrun = "test ! -e renamed || { ! ls *.old && grep greet offers; }"'
    )
    fork.ok("patch", "create", "rename", "--run", "rm -f *.old; touch renamed")
    fork.upstream.commit("More to rename", {"x.old": ""})
    cause = rename(fork)
    assert breaks(fork.ok("rebase", "-n", "--check")) == [("links", "p1", cause), ("new", "rename", cause)]


@pytest.mark.parametrize("way", ["--merge", "--no-merge"])
def test_upstream_is_not_said_to_fail_a_check_whose_script_a_patch_adds(fork, way):
    started(fork, 0, '[checks.links]\nrun = "sh links.sh"\n[checks.own]\nrun = "sh own.sh"\n')
    fork.commit("Scripts", {"links.sh": "! cat *.uses | grep -vxFf offers", "own.sh": "grep greet offers"})
    fork.commit("Uses", {"x.uses": "greet\n"})
    fork.commit("Last", {"last": ""})
    cause = rename(fork)
    plan = fork.ok("rebase", "-n", "--check", way)
    assert breaks(plan) == [("links", "uses", cause), ("own", None, cause)]
    assert [(each["without_patches"], each["suspects"]) for each in plan["breaks"]] == [
        (False, []),
        (False, ["upstream/main", "scripts"]),
    ]


def serve(team, name, port, start="main"):
    with team.on(name, start):
        team.commit(f"Serve {name}", {f"{name}.port": f"{port}\n"})


def failing(team, *words):
    return [sorted(each["items"]) for each in team.ok("collisions", "--check", *words)["failing"]]


def test_branches_take_one_run_if_all_is_well_and_a_logarithmic_number_otherwise(team):
    team.policy(PORTS)
    for number in range(31):
        serve(team, f"b{number:02}", number)
    assert (failing(team), failing(team), len(team.runs())) == ([], [], 1)
    serve(team, "b20x", 7)
    assert failing(team) == [["b07", "b20x"]]
    # All, the base, two bisections of 32, each alone, the pair, and the rest with each of the two.
    assert len(team.runs()) - 1 <= 1 + 1 + 2 * 5 + 2 + 1 + 2


def test_every_pair_is_found_although_pairs_share_a_branch(team):
    team.policy(PORTS[PORTS.index("[checks") :])  # Without gates, every check counts.
    for name, ports in {"a": "1", "b": "1\n2", "c": "3", "d": "2\n3", "e": "4"}.items():
        serve(team, name, ports)
    assert sorted(failing(team)) == [["a", "b"], ["b", "d"], ["c", "d"]]


def test_a_branch_or_a_base_that_fails_alone_is_no_pair_and_a_conflict_is_not_judged(team):
    team.fails("not_found", "collisions", "--check")
    team.policy(PORTS)
    serve(team, "one", 1)
    serve(team, "two", 1)
    with team.on("bad"):
        team.commit("Break", {"broken": ""})
    serve(team, "upper", 2, "bad")
    team.branch("x", a={3: "x"})
    team.branch("y", a={3: "y"})
    found = team.ok("collisions", "--check", "-j", "2")
    assert sorted(sorted(each["items"]) for each in found["failing"]) == [["bad"], ["one", "two"]]
    assert [each.split(",")[0] for each in found["unjudged"]] == ["y", "ports on upper"]
    with team.on("two"):
        assert failing(team, "--mine") == [["one", "two"]]
    team.git("merge", "bad")
    assert "ports fails on main itself" in team.says("collisions", "--check", "--exit-code", status=1)


@pytest.mark.parametrize("way", ["--no-merge", "--merge"])
def test_after_the_rebase_the_published_series_stands_for_the_old_one(fork, way):
    started(fork, 3)
    fork.git("switch", "-c", "topic", "main~")
    fork.commit("In a topic", {"topic.txt": "x\n"})
    fork.git("switch", "main")
    fork.git("merge", "--no-edit", "topic")
    fork.ok("publish")
    advance(fork, "early", 2)
    cause = rename(fork)
    advance(fork, "late", 2)
    fork.ok("rebase", way)
    assert breaks(fork.ok("rebase", "-n", "--check")) == [("links", "p3", cause)]
