"""One whole story with the real Claude Code, and with the real Codex, against a scripted model."""

import json
from pathlib import Path

import pytest
from real_clients import CLIENTS, scripted
from scripted_model import INPUT_TOKENS, OUTPUT_TOKENS, Search
from world import Repo

PROMPT = "Please add a cache"
POLICY = '[checks.test]\nrun = "grep -q size cache"\n[gates]\nchecks = ["test"]\n[review]\napprovals = 1\n'


def tools_found(query):
    found = json.loads((yield Search(query)))[-1]["tools"]
    return [tool["name"] for each in found if each["name"] == "mcp__agentscm" for tool in each["tools"]]


def searches(client):
    # Codex does not wait for an MCP server to start.
    for _ in range(60):
        if (yield from tools_found("agentscm")):
            break
        yield client.shell("sleep 1")
    for name in (
        *("work_brief", "work_start", "work_checkpoint", "work_finish", "memory_activate", "inbox_list"),
        *("work_wait", "sync"),
        *("collisions", "lease_list", "lease_acquire", "lease_release", "verify", "propose"),
    ):
        for query in dict.fromkeys((name, name.replace("_", " "), f"agentscm_{name}")):
            assert (yield from tools_found(query))[:1] == [f"agentscm_{name}"], query


def story(client, main, place, name):
    heard = yield client.create(place.path / "held", "mine\n")
    assert "The open work here" in heard and "is held by" in heard and not (place.path / "held").exists()
    yield client.create(place.path / "cache", "size = 99\n")
    yield client.shell("git add cache && git commit -m 'Add a cache'")
    if client.name == "codex":
        yield from searches(client)
    yield client.tool("verify")
    assert place.gates() == {"test": "passed"}
    yield client.tool("propose")
    main.ok("review", "diff", "add-a-cache")
    main.ok("review", "reject", "add-a-cache", "-m", "Make the size a round number")
    heard = yield "It is proposed."
    assert "Make the size a round number" in heard
    yield client.shell("sed -i s/99/100/ cache && git commit -am 'Round the size'")
    heard = yield client.shell("git agentscm propose")
    assert f"by {name}" in heard and main.holders()["cache"] == name
    if client.name == "claude":
        yield client.shell("git agentscm land add-a-cache")
        assert main.subjects("main") == ["Start", "Set up"]
    yield "It is proposed again."


@pytest.mark.parametrize("client", CLIENTS, ids=lambda client: client.name)
def test_from_the_start_to_the_landing(team, client):
    team.ok("hook", "install", "--agent", client.name)
    team.commit("Set up", {".agentscm.toml": POLICY})
    team.git("config", "agentscm.capture", "local")
    team.ok("lease", "acquire", "held", "--as", "rival")
    started = team.ok("work", "start", "Add a cache", "--worktree")
    place, work = Repo(Path(started["worktree"]["path"])), started["work"]
    with scripted(client, place, story(client, team, place, work["lead_agent"])) as (model, env):
        outcome = client.run(place, PROMPT, env)
    assert "It is proposed again." in outcome.out, outcome

    team.ok("review", "diff", "add-a-cache")
    team.ok("accept", "add-a-cache", "--strategy", "squash")
    record = team.ok("work", "show", work["id"])
    assert (team.read("cache"), record["state"], team.holders()) == (
        "size = 100\n",
        "done",
        {"held": "rival"},
    )
    used = record["usage"]["input_tokens"], record["usage"]["output_tokens"]
    assert used == (model.answers * INPUT_TOKENS, model.answers * OUTPUT_TOKENS)
    spent = team.ok("work", "usage", "--since", "1h")["total"]
    assert (spent["input_tokens"], bool(spent["cost_usd"])) == (used[0], client.name == "claude")
    assert record["session_setups"][0]["model"] and record["conversation"]["coverage"] == "complete"
    why = team.ok("work", "why", "cache:1")
    assert (why["work"]["id"], why["prompt"]["text"]) == (work["id"], PROMPT)
    assert client.name in team.ok("doctor")["agent_hooks"]
    assert [each["worktree"] for each in team.ok("work", "clean")["removed"]] == [str(place.path)]
