"""One feed over what the features record."""

import json


def feed(repo, *words):
    return [(each["kind"], each["by"]) for each in repo.ok("activity", *words)["events"]]


def test_every_kind_is_there_and_pages_follow_each_other(team, monkeypatch):
    monkeypatch.setenv("AGENTSCM_AGENT", "ann")
    assert "No event was found" in team.says("activity")
    team.policy('[checks.test]\nrun = "true"\n[gates]\nchecks = ["test"]')
    team.branch("topic", a={3: "topic"})
    steps = {
        "work.start": ("work", "start", "A 100% cache", "--branch", "topic"),
        "lease.acquire": ("lease", "acquire", "a"),
        "evidence.passed": ("verify", "--rev", "topic"),
        "draft.created": ("draft", "create", "topic"),
        "review.submitted": ("review", "create", "topic"),
    }
    for kind, words in steps.items():
        team.ok(*words)
        assert feed(team)[0][0].startswith(kind) and feed(team)[0][1] == "ann"
    team.land("topic")
    assert {kind for kind, _ in feed(team)[:3]} == {"landing.landed", "review.merged", "work.finish"}
    first = team.ok("activity", "--limit", "3")
    assert feed(team, "--limit", "3") + feed(team, "--before", str(first["next_before"])) == feed(team)
    assert feed(team, "-q", "0% CACHE") == [("work.finish", "ann"), ("work.start", "ann")]


def test_what_a_late_sync_brings_is_on_top_and_renumbers_nothing(crew):
    crew.bob.ok("work", "start", "Earlier", "--as", "bob")
    crew.ann.ok("work", "start", "Later", "--as", "ann")
    (before,) = crew.ann.ok("activity")["events"]
    crew.sync()
    late, same = crew.ann.ok("activity")["events"]
    assert (late["summary"], same) == ("Earlier", before)


def test_completion_is_reported_once_and_only_where_that_is_turned_on(team):
    stop = {"hook_event_name": "Stop", "session_id": "s1", "cwd": str(team.path)}

    def complete():
        team.ok("work", "start", "Title")
        team.ok("work", "finish")
        return [team.run("hook", "agent", "claude", stdin=json.dumps(stop).encode()).out for _ in range(2)]

    replies = complete()
    assert feed(team, "-q", "completed") == []
    team.git("config", "agentscm.completionReporting", "true")
    assert complete() == replies and len(feed(team, "-q", "completed")) == 2


def test_a_blocker_and_the_reviews_of_a_shared_memory_are_there(crew, team):
    team.ok("work", "start", "Bench")
    team.ok("work", "checkpoint", "--blocker", "No data", "--next", "Ask")
    assert [kind for kind, _ in feed(team, "-q", "blocked: no data")] == ["work.checkpoint"]
    team.policy(f'[memory]\nrepository = "{crew.origin.path}"')
    team.publish_drafts(team.store("shared.md", "For all"))
    assert {"draft.created", "review.merged"} <= {kind for kind, _ in feed(team)}
    assert "refs/" not in str([each["subject"] for each in team.ok("activity")["events"]])


def test_by_time_a_late_event_takes_its_place_and_a_search_finds_what_is_shown(team):
    team.policy('[checks.test]\nrun = "! grep topic a"\n[gates]\nchecks = ["test"]')
    team.branch("topic", a={3: "topic"})
    team.ok("land", "topic")
    review = team.submit("topic", "-t", "Cache the sizes")
    team.ok("review", "show", review, "--as", "bob")
    team.ok("review", "reject", review, "-m", "Too slow", "--as", "bob")
    team.write("new", "uncommitted")
    team.ok("timeline", "capture")
    (rejected,) = team.ok("activity", "-q", "Review Rejected")["events"]
    assert (rejected["title"], rejected["change"]) == ("Cache the sizes", review)
    assert feed(team, "-q", "bob sizes") == [("review.rejected", "bob")]
    assert team.ok("activity", "-q", "landing refused")["events"][0]["change"] == review
    assert feed(team, "-q", "snapshot manual") == [("snapshot.manual", "")]

    late = {"format": 1, "position": 99, "by": "eve", "time": "2020-01-01T12:00:00Z", "about": "x"}
    with team.on("records", "refs/agentscm/work"):
        team.commit("Late", {"completions/x/y.json": json.dumps(late) + "\n"})
    team.git("update-ref", "refs/agentscm/work", "records")
    first = team.ok("activity", "--by-time", "--limit", "2")
    rest = feed(team, "--by-time", "--before", str(first["next_before"]))
    assert feed(team)[0] == rest[-1] == ("completed", "eve") and len(rest) == len(feed(team)) - 2
    text = team.says("activity")
    assert text.count("Today") == 1 and "eve" in text.splitlines()[-1] and review not in text

    # Positions count within one ref only: in one second, work comes before its review.
    with team.on("records"):
        team.commit("Same", {"completions/z/y.json": json.dumps(late | {"time": rejected["time"]}) + "\n"})
    team.git("update-ref", "refs/agentscm/work", "records")
    next((team.path / ".git").rglob("feed-1.sqlite")).unlink()
    assert (every := feed(team, "--by-time")).index(("review.rejected", "bob")) < every.index(rest[-1])


def test_a_task_is_added_and_claimed_and_a_landing_has_the_title_of_its_review(team):
    team.ok("work", "add", "Count the sizes", "--as", "ann")
    team.ok("work", "claim", "--as", "bob")
    assert feed(team, "-q", "count sizes") == [("work.claim", "bob"), ("work.add", "ann")]

    team.branch("topic", a={3: "topic"})
    review = team.submit("topic", "-t", "Cache the sizes")
    team.ok("review", "diff", review, "--as", "bob")
    team.ok("review", "approve", review, "--as", "bob")
    team.ok("land", review)
    for words in ("landed cache sizes", f"landed {review}"):
        (landed,) = team.ok("activity", "-q", words)["events"]
        assert landed["summary"] == 'land "Cache the sizes"'
