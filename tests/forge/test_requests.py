"""Opening a request once, whatever fails."""

import time

import pytest
from forges import TOKEN
from running import eventually, finished

BOTH = pytest.mark.parametrize("provider", ["github", "gitlab"])
CREATE = ("pr", "create", "topic", "--title", "A change")


@pytest.fixture
def ann(crew):
    crew.ann.branch("topic", a={3: "topic"})
    return crew.ann


def posts(forge):
    return sum(method == "POST" for method, _ in forge.calls)


@BOTH
def test_a_request_lists_the_evidence_and_is_updated_rather_than_repeated(crew, forge_for, provider):
    forge, ann = forge_for(provider, crew.origin, crew.ann), crew.ann
    crew.policy(
        '[checks.test]\nrun = "true"\n[checks.lint]\nrun = "true"\n[gates]\nchecks = ["test", "lint"]'
    )
    ann.branch("topic", a={3: "topic"})
    ann.ok("verify", "test", "--rev", "topic")
    ann.ok(
        "evidence", "record", "qa", "--rev", "topic", "--result", "passed", "-m", "Tried", "--as", "@all | `x"
    )
    before = ann.refs(), crew.origin.refs()
    assert ann.ok(*CREATE, "-n")["action"] == "create"
    assert ((ann.refs(), crew.origin.refs()), forge.calls) == (before, [])

    made = ann.ok(*CREATE, "-m", "Why.")
    (request,) = forge.requests
    assert (made["number"], made["url"], made["head"]) == (
        1,
        "https://forge.example/1",
        crew.origin.rev("topic"),
    )
    for row in ("Why.\n", ann.rev("topic"), "| ` test ` | passed | observed |", "| ` lint ` | missing |"):
        assert row in request["body"]
    assert "| self_reported | `` @all \\| `x `` |" in request["body"]
    assert ann.ok("pr", "create", "topic")["action"] == "unchanged"

    request["body"] += "\n\nA remark from the web."
    with ann.on("topic"):
        ann.edit("a", {3: "better"}, "Better", "--amend")
    assert "Updated" in ann.says("pr", "create", "topic")
    assert (crew.origin.rev("topic"), request["title"], posts(forge)) == (ann.rev("topic"), "A change", 1)
    assert all(
        text in request["body"] for text in ("Why.", "A remark", ann.rev("topic"), "` test ` | missing")
    )
    assert not forge.statuses
    assert TOKEN not in ann.git("log", "--all", "-p") + ann.read(".git/config")


def test_the_push_erases_nobodys_commits(crew, ann, forge_for):
    forge = forge_for("github", crew.origin, ann)
    crew.bob.branch("topic", b={3: "bob"})
    crew.bob.git("push", "origin", "topic")
    ann.git("fetch")
    assert [c["subject"] for c in ann.fails("remote_advanced", *CREATE)["details"]["commits"]] == ["topic: b"]
    assert (crew.origin.rev("topic"), forge.calls) == (crew.bob.rev("topic"), [])


@pytest.mark.parametrize(
    ("provider", "action"), [("github", "drop"), ("gitlab", 502), ("github", "garbage"), ("gitlab", "hang")]
)
def test_a_lost_reply_is_uncertain_in_every_clone_until_a_search_finds_it(
    crew, ann, forge_for, provider, action
):
    forge, bob = forge_for(provider, crew.origin, ann, crew.bob), crew.bob
    ann.git("config", "agentscm.forge.timeout", "2")
    for _ in range(3):
        forge.add("topic", state="closed", created="2020-01-01T00:00:00Z")
    forge.once("late", "POST", action)
    ann.fails("publication_uncertain", *CREATE)
    bob.git("fetch", "origin", "topic:topic")
    real = forge.requests.pop()
    for repo, words in ((ann, ("pr", "recover")), (bob, CREATE)):
        repo.fails("publication_uncertain", *words)
    forge.requests.append(real)
    forge.fault = lambda method, path: 403 if "page=2" in path else None
    ann.fails("publication_uncertain", "pr", "recover")
    forge.fault = lambda method, path: None
    assert (bob.ok(*CREATE)["number"], ann.ok("pr", "recover", "topic")["number"], posts(forge)) == (4, 4, 1)


@BOTH
def test_only_abandoning_allows_another_attempt(crew, ann, forge_for, provider):
    forge = forge_for(provider, crew.origin, ann)
    forge.once("fault", "POST", 500)
    for _ in range(2):
        ann.fails("publication_uncertain", *CREATE)
    assert (posts(forge), [e["state"] for e in ann.ok("pr", "list")["items"]]) == (1, ["uncertain"])
    ann.ok("pr", "abandon")
    assert ann.ok(*CREATE)["action"] == "created"

    forge.requests[0]["state"] = "closed"
    assert (ann.ok(*CREATE)["state"], len(forge.requests)) == ("closed", 1)
    ann.branch("topic", a={3: "again"})
    assert ann.ok(*CREATE)["number"] == 2


def test_a_request_that_turns_up_after_abandoning_is_still_adopted(crew, ann, forge_for):
    forge = forge_for("github", crew.origin, ann)
    forge.once("late", "POST", "drop")
    ann.fails("publication_uncertain", *CREATE)
    ann.ok("pr", "abandon")
    assert (ann.ok(*CREATE)["action"], posts(forge)) == ("adopted", 1)


def test_a_crash_while_the_forge_is_at_work(crew, ann, forge_for):
    forge = forge_for("github", crew.origin, ann)
    forge.once("late", "POST", "hang")
    running = ann.start(*CREATE)
    eventually(lambda: forge.requests)
    running.kill()
    running.communicate()
    ann.forget_the_unreachable()
    assert ann.ok("pr", "status", "topic")["state"] == "uncertain"
    assert (ann.ok(*CREATE)["number"], posts(forge)) == (1, 1)


def test_clones_that_race_send_one(crew, ann, forge_for):
    forge = forge_for("github", crew.origin, ann, crew.bob)
    ann.git("push", "origin", "topic")
    crew.bob.git("fetch", "origin", "topic:topic")
    replies = list(map(finished, [each.race(*CREATE) for each in (ann, crew.bob) * 2]))
    assert {each["error"]["code"] for each in replies if "error" in each} <= {"publication_uncertain"}
    assert (posts(forge), ann.ok(*CREATE)["number"], crew.bob.ok(*CREATE)["number"]) == (1, 1, 1)


@BOTH
def test_a_definite_refusal_says_why_and_can_be_retried(crew, ann, forge_for, provider, monkeypatch):
    forge, variable = forge_for(provider, crew.origin, ann), f"{provider.upper()}_TOKEN"
    monkeypatch.setenv(variable, "expired-secret")
    said = ann.says(*CREATE, status=1)
    assert f"does not accept the token from {variable}" in said and "expired-secret" not in said
    monkeypatch.setenv(variable, TOKEN)
    spent = {"x-ratelimit-remaining": "0", "x-ratelimit-reset": int(time.time()) + 900}
    limited = (403, spent) if forge.github else (429, {"Retry-After": "900"})
    for action, words in ((404, "hides it"), (422, "It went wrong"), (limited, "limits the rate")):
        forge.once("fault", "POST", action)
        error = ann.fails("publication_rejected", *CREATE)
        assert words in " ".join([error["message"], *error["causes"]])
    assert 880 < error["details"]["retry_after"] <= 901
    forge.once("fault", "POST", (429, {"Retry-After": "0"}))
    assert (ann.ok(*CREATE)["action"], len(forge.requests)) == ("created", 1)


@BOTH
def test_a_request_that_someone_opened_by_hand_is_adopted(crew, ann, forge_for, provider):
    forge = forge_for(provider, crew.origin, ann)
    forge.strict = True
    forge.add("topic")
    assert (ann.ok(*CREATE)["action"], len(forge.requests)) == ("adopted", 1)


def test_a_forge_that_is_down_was_surely_not_asked_and_a_remote_may_refuse_the_record(crew, ann, forge_for):
    down = forge_for("github", crew.origin, ann)
    down.stop()
    assert "could not be reached" in ann.fails("publication_rejected", *CREATE)["message"]
    forge_for("github", crew.origin, ann)
    crew.origin.hook("update", 'test "$1" != refs/agentscm/publications')
    assert "Only this clone" in ann.ok(*CREATE)["notices"]["records_not_sent"]["message"]


def test_the_token_comes_from_the_helper_and_goes_to_no_other_host(crew, ann, forge_for, monkeypatch):
    other, forge = forge_for("github", crew.origin), forge_for("github", crew.origin, ann)
    monkeypatch.delenv("GITHUB_TOKEN")
    assert "no token" in ann.fails("forbidden", *CREATE)["message"]
    ann.git("config", f"credential.{forge.url}.helper", f"!printf 'username=x\\npassword={TOKEN}\\n' #")
    forge.once("late", "POST", "drop")
    ann.fails("publication_uncertain", *CREATE)
    for action in ((302, {"Location": other.url}), (200, {"Link": f'<{other.url}>; rel="next"'})):
        forge.once("fault", "GET", action)
        assert "another host" in ann.fails("publication_uncertain", "pr", "recover")["causes"][0]
    ann.ok("pr", "recover")
    other.set_up(crew.bob)
    crew.bob.fails("forge_unknown", "pr", "status", "1", "--refresh")
    assert other.calls == []
    ann.git("config", "agentscm.forge.url", "http://forge.example")
    assert "https://" in ann.fails("invalid_request", *CREATE)["message"]


@pytest.mark.parametrize(
    ("url", "provider", "expected"),
    [
        ("git@github.com:team/app.git", "", "team/app"),
        ("https://user:secret@gitlab.com/group/sub/app", "", "group/sub/app"),
        ("ssh://git@code.example:2222/team/app.git", "gitlab", "team/app"),
        ("https://github.example/team/app", "", None),
    ],
)
def test_the_remotes_url_names_the_forge_only_if_it_is_well_known(team, url, provider, expected):
    """A plan of a status contacts nobody."""
    team.policy('[checks.test]\nrun = "true"\n[gates]\nchecks = ["test"]')
    team.git("remote", "add", "origin", url)
    team.git("config", "agentscm.forge.provider", provider)
    response = team.envelope("gate", "post", "-n")
    assert (
        response["result"]["repository"] == expected
        if expected
        else response["error"]["code"] == "forge_unknown"
    )


def test_a_request_is_known_by_its_base_and_head_as_the_forge_has_them(crew, ann, forge_for):
    forge = forge_for("gitlab", crew.origin, ann)
    ann.git("push", "origin", "main:release", "main:other")
    ann.ok(*CREATE, "--base", "release")
    forge.requests[0]["base"] = "other"
    assert ann.ok("pr", "status", "topic", "--refresh")["base"] == "other"
    assert ann.ok(*CREATE)["number"] == 1
    ann.branch("topic", a={3: "pushed with plain git"})
    ann.git("push", "origin", "topic")
    forge.requests[0].update(state="merged", sha=ann.rev("topic"))
    assert (ann.ok(*CREATE)["state"], len(forge.requests)) == ("merged", 1)
