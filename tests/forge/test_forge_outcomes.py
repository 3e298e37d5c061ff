"""Commit statuses, and what is read after a merge."""

import pytest
from served import serving
from templates import built_once

pytestmark = pytest.mark.slow

BOTH = pytest.mark.parametrize("provider", ["github", "gitlab"])
CREATE, REFRESH = ("pr", "create", "topic"), ("pr", "status", "1", "--refresh")


@built_once
def gated(crew):
    crew.policy('[checks.test]\nrun = "true"\n[gates]\nchecks = ["test"]')
    crew.ann.git("config", "agentscm.forge.statuses", "true")
    crew.ann.branch("topic", a={3: "topic"})
    crew.ann.ok("verify", "--rev", "topic")
    return crew


@BOTH
def test_a_success_is_for_the_exact_head_and_is_downgraded_when_it_goes_stale(gated, forge_for, provider):
    ann, forge = gated.ann, forge_for(provider, gated.origin, gated.ann)
    first, check = ann.rev("topic"), ann.ok(*CREATE)["forge_check"]
    assert (check["state"], check["posting"], check["protection"]) == ("success", "posted", "unverified")
    ann.ok(*REFRESH)
    assert forge.statuses == [(first, "success")]

    ann.branch("topic", b={3: "pushed with plain git"})
    ann.git("push", "origin", "topic")
    ann.ok(*REFRESH)
    assert forge.shown() == {first: "pending"}
    second = ann.ok(*CREATE)["head"]
    ann.ok("gate", "post", "--rev", "topic")
    ann.ok("verify", "--rev", "topic")
    ann.ok(*REFRESH)
    assert forge.shown() == {first: "pending", second: "success"}

    ann.ok("evidence", "record", "test", "--rev", "topic", "--result", "failed", "-m", "It broke")
    for action, posting in (("drop", "uncertain"), (403, "refused")):
        forge.once("fault", "POST", action)
        assert "status_not_posted" in ann.ok(*REFRESH)["notices"]
        check = ann.ok("pr", "status", "1")["forge_check"]
        assert (check["posting"], check["success_may_be_visible"]) == (posting, [second])
    assert ann.ok(*REFRESH)["forge_check"]["success_may_be_visible"] == []
    assert forge.shown()[second] == "failure"


def test_a_branchs_own_gates_give_no_status(crew, forge_for):
    forge = forge_for("github", crew.origin, crew.ann)
    with crew.ann.on("topic"):
        crew.ann.policy('[checks.test]\nrun = "true"\n[gates]\nchecks = ["test"]')
        crew.ann.ok("verify")
        crew.ann.fails("invalid_request", "gate", "post")
    assert not forge.calls


def test_a_merge_group_is_judged_on_its_own_commit(gated, forge_for):
    ann, bob, forge = gated.ann, gated.bob, forge_for("github", gated.origin, gated.ann, gated.bob)
    ann.ok(*CREATE)
    base = bob.edit("b", {3: "main moves"}, "Another")
    bob.git("push")
    bob.git("pull", "--no-rebase", "--no-edit", "origin", "topic")
    group, ref = bob.rev("HEAD"), f"refs/heads/gh-readonly-queue/main/pr-1-{base}"
    bob.git("push", "origin", f"HEAD:{ref}")
    (shown,) = ann.ok(*REFRESH)["forge_check"]["merge_queue"]["groups"]
    assert (shown["group_sha"], shown["lifecycle"], forge.shown()[group]) == (group, "current", "pending")
    assert ann.gates("--rev", group) == {"test": "missing"}

    bob.ok("verify")
    forge.once("late", "POST", "drop")
    bob.fails("publication_uncertain", "gate", "post", "--rev", group, "--target", "origin/main")
    ann.ok(*REFRESH)
    assert forge.shown()[group] == "success"
    bob.git("push", "origin", "HEAD:main", f":{ref}")
    forge.requests[0].update(state="merged", merge=group)
    assert ann.ok(*REFRESH)["forge_check"]["merge_queue"]["groups"][0]["outcome"] == "landed"


def test_what_a_merge_group_is_stacked_on_who_vouches_for_it_and_how_it_ends(gated, forge_for):
    ann, forge = gated.ann, forge_for("github", gated.origin, gated.ann)
    ann.ok(*CREATE)

    def enqueue(number, onto, words):
        group = ann.git("commit-tree", "-p", onto, "-p", "topic", "-m", words, ann.tree("topic"))
        ann.git("push", "origin", f"{group}:refs/heads/gh-readonly-queue/main/pr-{number}-{onto}")
        return group

    def groups(*facts):
        found = ann.ok(*REFRESH)["forge_check"]["merge_queue"]["groups"]
        return [tuple(each[fact] for fact in facts) for each in found]

    ahead = enqueue(8, enqueue(7, ann.rev("main"), "Seven"), "Eight")
    enqueue(9, enqueue(1, ahead, "Ours"), "Nine")
    facts = ("stacked_on", "ruleset_requirement", "status_source")
    assert groups(*facts) == [([8, 7], "not_required", "hub")]
    required = {"required_status_checks": [{"context": "agentscm/gates"}]}
    forge.rules, forge.poster = [{"type": "required_status_checks", "parameters": required}], "stranger"
    assert groups(*facts) == [([8, 7], "required_any_source", "another_account")]
    forge.fault = lambda method, path: 403 if "/rules/" in path or "/commits/" in path else None
    assert groups(*facts) == [([8, 7], "unknown", "unknown")]

    ann.git("push", "origin", f":refs/heads/gh-readonly-queue/main/pr-1-{ahead}")
    assert groups("ended_reason") == [("merge group branch is gone",)]
    enqueue(1, ann.rev("main"), "Again")
    forge.requests[0].update(state="merged", merge=ann.rev("topic"))
    assert groups("ended_reason", "outcome") == [
        ("pull request merged as another commit", "unknown"),
        ("merge group was rebuilt", "not_landed"),
    ]
    assert len(set(groups("binding_digest"))) == 2


@BOTH
def test_runs_and_deployments_are_read_after_the_merge_and_are_no_evidence(gated, forge_for, provider):
    ann, forge = gated.ann, forge_for(provider, gated.origin, gated.ann)
    assert "external" not in ann.ok(*CREATE)
    # GitLab names no merge commit for a fast-forward.
    commit, evidence = ann.rev("topic"), ann.refs("refs/notes")
    forge.requests[0].update(state="merged", merge=commit if forge.github else None)
    forge.fault = lambda method, path: 403 if "?" in path else None
    assert ann.ok(*REFRESH)["external"]["state"] == "unobserved"
    forge.fault = lambda method, path: None
    assert "which is not a success" in ann.says(*REFRESH)

    words = (
        ["success", "failure", "in_progress", "cancelled"]
        if forge.github
        else ["success", "failed", "running", "canceled"]
    )
    forge.runs = [(commit, f"\x1b[31m{word}", word) for word in (*words, "skipped")]
    forge.deployments = [("1" * 40, "other", "success"), (commit, "production", words[1])]
    seen = ann.ok(*REFRESH)["external"]
    assert (seen["state"], seen["merge_commit"]) == ("observed", commit)
    assert [run["outcome"] for run in seen["ci"]] == [
        "succeeded",
        "failed",
        "running",
        "cancelled",
        "unknown",
    ]
    assert (seen["ci"][0]["name"], seen["ci"][0]["html_url"]) == ("[31msuccess", None)
    assert [(each["environment"], each["outcome"]) for each in seen["deployments"]] == [
        ("production", "failed")
    ]

    forge.calls.clear()
    ann.ok(*REFRESH)
    for step in range(len(forge.calls)):
        forge.calls.clear()
        forge.fault = lambda method, path, step=step: (
            (404, "garbage")[step % 2] if len(forge.calls) > step else None
        )
        ann.run(*REFRESH)
        now = ann.ok("pr", "status", "1")["external"]
        assert now["state"] == ("observed" if step < 2 else "incomplete"), step
        assert now["ci"] == seen["ci"][: len(now["ci"])] and now["ci"]
    forge.fault, forge.runs = (lambda method, path: None), [(commit, "one of many", "success")] * 201
    many = ann.ok(*REFRESH)["external"]
    assert (many["state"], len(many["ci"]), ann.refs("refs/notes")) == ("incomplete", 200, evidence)


def test_a_read_is_tried_again_and_serve_shows_the_record_without_the_forge(crew, forge_for):
    ann, forge = crew.ann, forge_for("github", crew.origin, crew.ann)
    for name in ("topic", "other"):
        ann.branch(name, a={3: name})
        ann.ok("pr", "create", name)
    forge.once("fault", "GET", 503)
    assert [each["state"] for each in ann.ok("pr", "refresh")["items"]] == ["open", "open"]
    for action, code in (
        (401, "forbidden"),
        (404, "not_found"),
        (429, "rate_limited"),
        (500, "forge_unavailable"),
    ):
        forge.fault = lambda method, path, action=action: action
        ann.fails(code, *REFRESH)
    forge.fault = lambda method, path: 500 if method == "PATCH" else None
    assert "request_not_updated" in ann.ok(*CREATE, "-m", "New words")["notices"]

    forge.calls.clear()
    crew.bob.ok("sync")
    route = "/v1/hub/repos/team%2Fapp/publications"
    with serving(crew.bob) as client:
        first = client.get(route, params={"limit": 1}).json()
        (older,) = client.get(route, params={"before": first["next_cursor"]}).json()["items"]
        assert [first["items"][0]["title"], older["title"]] == ["other: a", "topic: a"]
        assert client.get(route, params={"q": "#1"}).json()["items"] == [older]
        assert client.get(f"{route}/{older['id']}").json()["forge_check"]["enabled"] is False
        tails = ("?before=pub_000000000000", "/pub_000000000000", f"/{older['id']}?refresh=true")
        assert [client.get(route + tail).status_code for tail in tails] == [400, 404, 400]
    assert not forge.calls
