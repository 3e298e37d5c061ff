"""The agents' hook at the start of a session and the end of a turn."""

import pytest
from agents import send

EVENTS = {
    "claude": ("hook_event_name", "SessionStart", "Stop"),
    "cursor": ("hook_event_name", "sessionStart", "stop"),
    "generic": ("event", "start", "stop"),
}
GATED = '[checks.test]\nrun = "true"\n[gates]\nchecks = ["test"]\n'


def tell(repo, agent, which, session="one", **more):
    key, *names = EVENTS[agent]
    return send(repo, agent, {key: names[which], "session_id": session, "cwd": str(repo.path), **more})


def start(repo, agent="claude"):
    return tell(repo, agent, 0)


def stop(repo, agent="claude", **more):
    return tell(repo, agent, 1, **more)


@pytest.mark.parametrize("agent", sorted(EVENTS))
def test_the_replies_have_each_agents_form(team, agent):
    team.policy(GATED + '[hooks]\nstop = "block"')
    assert start(team, agent) == stop(team, agent) == {}
    team.ok("work", "start", 'Obey "me"\u202e', "--next", "line one\nline two")
    reply = start(team, agent)
    text = (
        reply["hookSpecificOutput"]["additionalContext"] if agent == "claude" else reply["additional_context"]
    )
    assert r'"Obey \"me\"\\u202e"' in text and "\nline two" not in text
    team.change("a", {3: "work"})
    reply = stop(team, agent)
    assert "git agentscm verify test" in reply.pop("followup_message" if agent == "cursor" else "reason")
    assert reply == ({} if agent == "cursor" else {"decision": "block"})


def test_the_reminder_is_bounded_and_ends_with_the_evidence(team):
    team.policy(GATED + '[hooks]\nstop = "block"')
    team.change("a", {3: "work"})
    assert stop(team, "cursor", status="aborted") == {}
    assert [bool(stop(team)) for _ in range(4)] == [True, True, True, False]
    team.ok("verify")
    assert stop(team, session="two") == {}
    team.ok("skill", "adopt", "pr-gate")
    assert "pr-gate lacks branch" in stop(team, session="two")["reason"]


def test_without_opting_in_a_turn_is_only_captured_and_no_conversation_is_kept(team):
    team.change("a", {3: "work"})
    assert stop(team) == {} and not team.refs("refs/agentscm")
    team.policy(GATED, commit=False)
    assert stop(team, last_assistant_message="private words") == {}
    assert [entry["reason"] for entry in team.ok("timeline", "list")["entries"]] == ["turn"]
    assert "private words" not in team.git("cat-file", "--batch-all-objects", "--batch")


def test_the_brief_is_bounded(team):
    for number in range(12):
        team.ok(
            "work", "start", '"' * 200, "--branch", f"{number}" + '"' * 900, "--as", '"' * 190 + str(number)
        )
    text = start(team)["hookSpecificOutput"]["additionalContext"]
    assert len(text) < 10_000 and "more" in text
