"""For forks: a rebase that is reviewed first, and patches that go upstream."""

import os
import shutil

import nightly
import pytest
from forges import TOKEN
from world import numbered


@pytest.fixture
def proposed(series, forge_for):
    """Upstream has taken patch a, and patch b needed a resolution."""
    series.forge = forge_for("github", series.origin, series)
    series.ok("publish")
    series.colleague = series.origin.clone("colleague")
    series.colleague.ok("init")
    series.forge.set_up(series.colleague)
    series.old = series.rev("main")
    series.upstream.edit("a", {3: "fork"}, "Take a")
    series.upstream.edit("b", {3: "upstream"}, "Upstream b")
    series.fails("operation_conflict", "rebase")
    series.resolve("b", {3: "```\n/merge"})
    series.ok("rebase", "--continue")
    series.head = series.ok("publish", "--propose")["head"]
    return series


def test_a_proposal_has_the_range_diff_and_another_clone_promotes_exactly_it(proposed):
    (request,), colleague = proposed.forge.requests, proposed.colleague
    assert proposed.origin.rev("main") == proposed.old
    assert f"| ` patch-a ` | ` {proposed.upstream.rev('main~')[:10]} Take a ` |" in request["body"]
    assert "````diff" in request["body"] and "++/merge" in request["body"]
    assert proposed.origin.git("merge-tree", "main", request["branch"]) == proposed.tree()
    assert proposed.ok("publish", "--propose")["action"] == "unchanged"
    tip = proposed.rev("main")
    proposed.edit("c", {9: "later"}, "Not proposed")

    colleague.fails("precondition_failed", "pr", "promote", "--expect", "0" * 7)
    before = proposed.origin.refs()
    assert colleague.ok("publish", "--promote", "-n")["head"] == tip and proposed.origin.refs() == before
    done = colleague.ok("pr", "promote", "--expect", proposed.head)
    assert (proposed.origin.rev("main"), request["state"]) == (tip, "closed")
    assert proposed.origin.rev(done["recovery_tags"][0] + "^{}") == proposed.old
    colleague.ok("sync")
    assert (colleague.rev("main"), colleague.names()) == (tip, ["patch-b", "patch-c"])
    proposed.fails("not_found", "publish", "--promote")
    assert proposed.ok("publish")["fast_forward"]


def test_promoting_keeps_the_original_lease_and_what_reviewers_decided(proposed):
    (request,), colleague = proposed.forge.requests, proposed.colleague
    request["state"] = "closed"
    assert "closed" in proposed.fails("precondition_failed", "publish", "--promote")["message"]
    request["state"] = "open"
    proposed.origin.git("branch", "-f", request["branch"], proposed.old)
    assert "pushed to" in proposed.fails("precondition_failed", "publish", "--promote")["message"]
    proposed.origin.git("branch", "-f", request["branch"], proposed.head)

    theirs = colleague.edit("d", {15: "meanwhile"}, "Meanwhile")
    colleague.git("push")
    proposed.ok("sync")
    assert [
        c["commit"] for c in proposed.fails("remote_advanced", "publish", "--promote")["details"]["commits"]
    ] == [theirs]
    again = proposed.ok("publish", "--propose")
    assert (again["action"], again["lease"], len(proposed.forge.requests)) == ("updated", theirs, 1)
    assert proposed.ok("publish", "--promote", "--append")["fast_forward"]
    assert (proposed.origin.rev("main"), proposed.origin.tree("main")) == (again["head"], proposed.tree())
    proposed.ok("sync")
    assert proposed.names() == ["patch-b", "patch-c", "meanwhile"]


@pytest.mark.parametrize("provider", ["github", "gitlab"])
def test_one_patch_goes_upstream_alone_and_status_follows_it(series, forge_for, provider):
    forge = forge_for(provider, series.origin, series, upstream=series.upstream)
    series.edit("a", {3: "builds on it"}, "More a")
    series.edit("b", {9: "fix"}, "Fix b\n\nIt was wrong.\n/merge\n\nDownstream-Reason: private")
    assert series.fails("precondition_failed", "patch", "submit", "more-a")["details"]["paths"] == ["a"]
    assert "Opened" in series.says("patch", "submit", "fix-b")
    (request,), origin = forge.requests, series.origin
    assert (request["repository"], request["branch"], request["title"]) == ("up/app", "submit/fix-b", "Fix b")
    assert origin.rev("submit/fix-b~") == series.upstream.rev("main")
    assert origin.git("show", "submit/fix-b:b") + "\n" == numbered({9: "fix"})
    assert "private" not in origin.git("log", "-1", "submit/fix-b") + request["body"]
    assert "It was wrong.\n /merge" in request["body"]

    series.upstream.edit("c", {18: "moves on"}, "Upstream c")
    assert series.ok("patch", "submit", "fix-b")["action"] == "unchanged"
    series.ok("patch", "rename", "fix-b", "renamed")
    series.stage("b", {9: "better fix"})
    series.ok("patch", "refresh", "renamed")
    assert (series.ok("patch", "submit", "renamed")["action"], len(forge.requests)) == ("updated", 1)
    assert [(e["patch"], e["state"]) for e in series.ok("status")["submitted"]] == [("renamed", "open")]

    series.upstream.git("pull", "--ff-only", origin.path, "submit/fix-b")
    request.update(state="merged", merge=series.upstream.rev("main"))
    series.ok("pr", "refresh")
    assert "renamed: merged, so it can be dropped" in series.says("status")
    series.stage("b", {10: "and more"})
    series.ok("patch", "refresh", "renamed")
    assert "merged, and edited since" in series.says("status")
    series.ok("undo")
    series.git("reset", "--hard")
    series.ok("rebase")
    assert series.ok("status")["submitted"] == []


@pytest.mark.slow
def test_the_nightly_job_proposes_once_and_its_evidence_opens_the_gates(series, forge_for):
    forge = forge_for("github", series.origin, series)
    series.policy('[checks.test]\nrun = "true"\n[gates]\nchecks = ["test"]')
    series.ok("verify")
    series.ok("publish")
    series.upstream.edit("b", {4: "upstream"}, "Beside a patch")
    series.upstream.git("tag", "v2")
    series.upstream.commit("Not released", {"later": "1\n"})
    for night in range(2):
        runner = series.origin.clone(f"runner{night}")
        forge.set_up(runner)
        env = os.environ | {"GIT_COMMITTER_DATE": f"{1_900_000_000 + night} +0000"}
        for _, _, done in nightly.steps(runner.path, forge.url, TOKEN, env):
            assert done.returncode == 0, done
    assert nightly.summary_of(runner.path).read_text() in forge.requests[0]["body"]
    assert "Nothing is new" in done.stdout and len(forge.requests) == 1
    assert [gate["state"] for gate in series.ok("publish", "--promote")["gates"]] == ["passed"]
    assert series.origin.tree("main") == runner.tree()
    assert "resolved by a guess" in forge.requests[0]["body"] and not (runner.path / "later").exists()


@pytest.mark.skipif(not shutil.which("actionlint"), reason="needs actionlint")
def test_the_nightly_job_passes_actionlint(team):
    done = team.process("actionlint", str(nightly.WORKFLOW))
    assert done.status == 0, done.out
