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
