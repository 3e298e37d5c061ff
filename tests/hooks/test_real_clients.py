"""One whole story with the real Claude Code, and with the real Codex, against a scripted model.

AGENTSCM_TEST_CLIENTS names the `node_modules` that has them.
"""

import json
import os
from pathlib import Path

import pytest
from scripted_model import INPUT_TOKENS, OUTPUT_TOKENS, Call, ScriptedModel, Search
from world import Repo

MODULES = Path(os.environ.get("AGENTSCM_TEST_CLIENTS", "/nonexistent"))
PROMPT = "Please add a cache"
POLICY = '[checks.test]\nrun = "grep -q size cache"\n[gates]\nchecks = ["test"]\n[review]\napprovals = 1\n'


class Claude:
    name, binary = "claude", next(MODULES.glob("@anthropic-ai/claude-code-*/claude"), None)

    def create(self, file, text):
        return Call("Write", {"file_path": str(file), "content": text})

    def shell(self, command):
        return Call("Bash", {"command": command})

    def tool(self, name, **given):
        return Call(f"mcp__agentscm__agentscm_{name}", given)

    def run(self, place, url, env):
        env |= {"ANTHROPIC_API_KEY": "none", "ANTHROPIC_BASE_URL": url, "DISABLE_AUTOUPDATER": "1"}
        env["CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC"] = "1"
        # Nothing here allows our own tools: `hook install` has to.
        allowed = (
            "--permission-mode",
            "acceptEdits",
            "--allowedTools",
            "Bash(git add:*),Bash(git commit:*),Bash(sed:*)",
        )
        return place.process("timeout", "120", self.binary, "-p", PROMPT, *allowed, env=env)


class Codex:
    name, binary = "codex", next(MODULES.glob("@openai/codex-*/vendor/*/bin/codex"), None)

    def create(self, file, text):
        return Call("apply_patch", f"*** Begin Patch\n*** Add File: {file}\n+{text}*** End Patch\n")

    def shell(self, command):
        return Call("exec_command", {"cmd": command, "login": False, "yield_time_ms": 30000})

    def tool(self, name, **given):
        return Call(f"agentscm_{name}", given, "mcp__agentscm")

    def run(self, place, url, env):
        Repo(Path.home()).write(
            ".codex/config.toml",
            'model = "gpt-5.5"\nmodel_provider = "scripted"\ncheck_for_update_on_startup = false\n'
            f"[analytics]\nenabled = false\n[model_providers.scripted]\n"
            f'name = "scripted"\nbase_url = "{url}/v1"\n',
        )
        if place.process(self.binary, "sandbox", "--", "true", env=env).status:
            pytest.skip("Codex's sandbox cannot run on this machine")
        folders = place.git("rev-parse", "--path-format=absolute", "--git-common-dir", "--git-dir").split(
            "\n"
        )
        sandbox = ("-s", "workspace-write", *(word for folder in folders for word in ("--add-dir", folder)))
        trusted = ("--trust", "--dangerously-bypass-hook-trust")
        return place.process("timeout", "120", self.binary, "exec", *trusted, *sandbox, PROMPT, env=env)


def searches():
    for name in (
        *("work_brief", "work_start", "work_checkpoint", "work_finish", "memory_activate", "inbox_list"),
        *("collisions", "lease_list", "lease_acquire", "lease_release", "verify", "propose"),
    ):
        for query in dict.fromkeys((name, name.replace("_", " "), f"agentscm_{name}")):
            found = json.loads((yield Search(query)))[-1]["tools"]
            ours = [
                tool["name"] for each in found if each["name"] == "mcp__agentscm" for tool in each["tools"]
            ]
            assert ours[:1] == [f"agentscm_{name}"], query


def story(client, main, place, name):
    heard = yield client.create(place.path / "held", "mine\n")
    assert "The open work here" in heard and "is held by" in heard and not (place.path / "held").exists()
    yield client.create(place.path / "cache", "size = 99\n")
    yield client.shell("git add cache && git commit -m 'Add a cache'")
    if client.name == "codex":
        yield from searches()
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


@pytest.mark.parametrize("client", [Claude(), Codex()], ids=lambda client: client.name)
def test_from_the_start_to_the_landing(team, client):
    if not client.binary:
        pytest.skip(f"{client.name} is not installed")
    team.ok("hook", "install", "--agent", client.name)
    team.commit("Set up", {".agentscm.toml": POLICY})
    team.git("config", "agentscm.capture", "local")
    team.ok("lease", "acquire", "held", "--as", "rival")
    started = team.ok("work", "start", "Add a cache", "--worktree")
    place, work = Repo(Path(started["worktree"]["path"])), started["work"]
    model = ScriptedModel(story(client, team, place, work["lead_agent"]))
    # So that the client reaches nothing but the model.
    proxies = dict.fromkeys(("http_proxy", "https_proxy", "HTTP_PROXY", "HTTPS_PROXY"), model.url)
    try:
        outcome = client.run(place, model.url, proxies | dict.fromkeys(("no_proxy", "NO_PROXY"), "127.0.0.1"))
    finally:
        model.shutdown()
        model.server_close()
    if model.failure:
        raise model.failure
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
    assert record["session_setups"][0]["model"] and record["conversation"]["coverage"] == "complete"
    why = team.ok("work", "why", "cache:1")
    assert (why["work"]["id"], why["prompt"]["text"]) == (work["id"], PROMPT)
    assert client.name in team.ok("doctor")["agent_hooks"]
    assert [each["worktree"] for each in team.ok("work", "clean")["removed"]] == [str(place.path)]
