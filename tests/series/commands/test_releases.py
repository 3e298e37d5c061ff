"""Release branches, and rebasing onto releases unattended."""

from world import numbered


def states(repo, branch):
    return {patch["name"]: patch["state"] for patch in repo.ok("patch", "compare", branch)["patches"]}


def test_a_release_branch_keeps_what_is_known_and_takes_patches_with_their_identity(series):
    series.ok("patch", "rename", "patch-a", "guard")
    series.ok("patch", "edit", "guard", "--scope", "a", "-C", "ok=true")
    series.ok("patch", "edit", "patch-c", "-C", "ok=true")
    series.git("branch", "release", "HEAD^")
    series.ok("rebase")
    series.stage("b", {9: "newer"})
    series.ok("patch", "refresh", "patch-b")
    on_main = series.patches()
    series.git("switch", "release")
    assert series.ok("init")["base"] == series.rev("v1^{}")
    assert {key: series.patches()[0][key] for key in ("id", "name", "scope", "checks")} == {
        key: on_main[0][key] for key in ("id", "name", "scope", "checks")
    }
    series.commit("Only here", {"here": "1\n"})
    assert states(series, "main") == {
        "guard": "same",
        "patch-b": "differs",
        "only-here": "only_here",
        "patch-c": "only_there",
    }
    series.ok("patch", "pick", "main:patch-c")
    assert (series.patches()[-1]["id"], series.patches()[-1]["checks"]) == (
        on_main[2]["id"],
        on_main[2]["checks"],
    )
    assert (states(series, "main")["patch-c"], series.read("d")) == ("same", numbered({1: "the file d"}))
    series.fails("precondition_failed", "patch", "pick", "main:patch-b")
    series.fails("not_found", "patch", "compare", "nowhere")
    assert set(states(series, "origin/main").values()) == {"only_here"}


def refresh(repo, branch, patch, path, lines):
    repo.git("switch", branch)
    repo.stage(path, lines)
    repo.ok("patch", "refresh", patch)


def lines_of(repo, path, *numbers):
    return [repo.read(path).splitlines()[number - 1] for number in numbers]


def test_an_update_stays_in_its_place_and_keeps_what_the_release_changed(series):
    series.git("switch", "-c", "release")
    series.ok("init")
    original, names = lines_of(series, "a", 9), series.names()
    refresh(series, "release", "patch-a", "a", {6: "release"})
    series.ok("patch", "edit", "patch-a", "-C", "own=true")
    refresh(series, "main", "patch-a", "a", {9: "risky"})
    series.ok("patch", "edit", "patch-a", "-C", "new=true", "--purpose", "Why")
    series.git("switch", "release")
    series.ok("patch", "pick", "--update", "main:patch-a")
    first = series.patches()[0]
    assert (series.names(), lines_of(series, "a", 6, 9)) == (names, ["release", "risky"])
    assert ({check["name"] for check in first["checks"]}, first["purpose"]) == ({"own", "new"}, "Why")
    assert series.ok("patch", "pick", "--update", "main:patch-a", "main:patch-b")["recovery_tag"] is None
    # Going back to what main once had is a change of the release's own, too.
    refresh(series, "release", "patch-a", "a", {9: original[0]})
    series.ok("patch", "edit", "patch-a", "--clear-checks", "--purpose", "Ours")
    refresh(series, "main", "patch-a", "a", {1: "newest"})
    series.ok("patch", "edit", "patch-a", "--purpose", "Theirs")
    series.git("switch", "release")
    series.fails("operation_conflict", "patch", "pick", "--update", "main:patch-a")
    series.ok("patch", "pick", "--update", "--prefer", "ours", "main:patch-a")
    assert lines_of(series, "a", 1, 6, 9) == ["newest", "release", *original]
    assert (series.patches()[0]["checks"], series.patches()[0]["purpose"]) == ([], "Ours")
    # The other way, main gets just what the release has changed since.
    series.git("switch", "main")
    series.ok("patch", "pick", "--update", "--prefer", "ours", "release:patch-a")
    assert series.read("a") == series.git("show", "release:a") + "\n"
    refresh(series, "main", "patch-a", "a", {6: "rival"})
    refresh(series, "release", "patch-a", "a", {6: "second thoughts"})
    series.fails("operation_conflict", "patch", "pick", "--update", "main:patch-a")
    assert {"rival", "second thoughts"} <= set(series.read("a").splitlines())


def test_a_pick_does_not_publish_the_name_of_its_source(series):
    series.git("switch", "-c", "embargoed")
    series.ok("init")
    series.edit("d", {3: "fix"}, "Fix")
    series.git("switch", "main")
    series.ok("patch", "pick", "embargoed:fix")
    series.ok("publish")
    remote = series.git("remote", "get-url", "origin").removeprefix("file://")
    sent = series.git("-C", remote, "log", "--all", "--patch", "--diff-merges=first-parent")
    assert ("picked" in sent, "embargoed" in sent) == (True, False)


def test_an_update_keeps_a_message_from_before_the_release_had_a_series(series):
    series.git("switch", "-c", "release")
    series.git("commit", "--amend", "-m", series.git("log", "-1", "--format=%s"), "-m", "For the release")
    series.ok("init")
    refresh(series, "main", "patch-c", "c", {6: "newer"})
    series.git("switch", "release")
    series.ok("patch", "pick", "--update", "main:patch-c")
    assert (lines_of(series, "c", 6), series.git("log", "-1", "--format=%b").strip()) == (
        ["newer"],
        "For the release",
    )


def test_an_update_without_a_shared_version_is_refused(series):
    series.git("switch", "-c", "plain")
    series.stage("c", {9: "plain"})
    series.git("commit", "--amend", "--no-edit")
    refresh(series, "main", "patch-c", "c", {6: "own"})
    series.fails("operation_conflict", "patch", "pick", "--update", "plain:patch-c")
    series.ok("patch", "pick", "--update", "--prefer", "theirs", "plain:patch-c")
    assert series.rev("HEAD^{tree}") == series.rev("plain^{tree}")


def test_a_topic_comes_with_its_merge_and_without_what_the_base_has(fork):
    fork.git("switch", "-c", "feature")
    fork.edit("a", {3: "one"}, "One")
    fork.edit("b", {3: "taken"}, "Taken")
    fork.edit("a", {3: "two"}, "Two")
    fork.git("switch", "main")
    fork.git("merge", "--no-ff", "--no-commit", "feature")
    fork.commit("Merge branch 'feature'", {"glue": "in the merge\n"})
    fork.ok("init")
    fork.upstream.commit("Much", {"b": numbered({3: "taken"}), "other": "1\n"})
    fork.git("fetch", "upstream")
    fork.git("switch", "--no-track", "-c", "release", "upstream/main")
    fork.edit("c", {3: "own"}, "Own")
    fork.ok("init", "--upstream", "upstream/main")
    old, tree = fork.rev("HEAD"), fork.git("merge-tree", "--write-tree", "HEAD", "main")
    assert states(fork, "main")["taken"] == "in_base_here"
    fork.fails("precondition_failed", "patch", "pick", "main:taken")
    fork.ok("patch", "pick", "main:feature")
    topics = [(patch["name"], patch["topic"]) for patch in fork.patches()]
    assert topics == [("own", None), ("one", "feature"), ("two", "feature")]
    assert (fork.rev("HEAD^"), fork.rev("HEAD^{tree}")) == (old, tree)
    fork.git("switch", "main")
    assert states(fork, "release")["taken"] == "in_base_there"
    fork.edit("d", {3: "three"}, "Three")
    fork.ok("patch", "move", "three", "--after", "two")
    fork.git("switch", "release")
    fork.ok("patch", "pick", "main:feature")
    assert fork.git("log", "--format=%s", "HEAD^..HEAD^2").splitlines() == ["Three", "Two", "One"]


def test_a_pattern_is_upstreams_highest_release_and_never_goes_back(series):
    for tag in ("v1.9", "v1.10", "v1.11-rc1", "v2.0"):
        series.upstream.commit(tag, {"version": tag})
        series.upstream.git("tag", tag)
    series.git("tag", "v1.99")
    series.ok("rebase", "--onto", "v1.*")
    assert (series.read("version"), series.ok("status")["base_name"]) == ("v1.10", "v1.10")
    series.ok("rebase", "--onto", "v1.*-rc*")
    assert series.ok("rebase", "--onto", "v1.*")["up_to_date"]
    assert series.read("version") == "v1.11-rc1"
    series.fails("invalid_request", "rebase", "--onto", "v3.*")


def test_scopes_checks_and_contracts_follow_upstreams_renames(fork):
    fork.upstream.commit("A folder", {"src/one": numbered({1: "one"}), "src/two": "two\n"})
    fork.git("pull", "upstream", "main")
    fork.edit("a", {3: "fork"}, "Patch a")
    fork.edit("src/one", {3: "fork"}, "Patch src")
    fork.ok("init")
    fork.ok("patch", "edit", "patch-a", "--scope", "a", "-C", "ok=grep fork {files}", "-g", "ok=a")
    fork.ok("patch", "edit", "patch-src", "--scope", "src/**")
    fork.ok("contract", "edit", "-r", "a=fork")
    fork.upstream.git("mv", "a", "renamed")
    fork.upstream.git("mv", "src", "lib")
    fork.upstream.commit("Rename")
    fork.ok("rebase")
    assert [patch["scope"] for patch in fork.patches()] == [["renamed"], ["lib/**"]]
    assert fork.ok("check")["declared_checks"] == ["patch-a: ok"]
