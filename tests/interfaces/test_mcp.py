"""The MCP server, through the SDK's own client over standard input and output."""

import json
import re
import subprocess
import tomllib

import anyio
import pytest
from agents import caller, session
from mcp import MCPError
from running import alive, eventually
from served import BRANCH, TITLE
from world import numbered


@pytest.mark.slow
def test_an_agents_day_uses_every_tool_and_no_text_of_others_is_narrated(busy):
    (busy.path / "new").unlink()
    busy.ok("lease", "acquire", "d", "--as", "other", "-m", "safe \u202e txt")
    said = {}

    async def talk(client):
        call, tools = caller(client, said), (await client.list_tools()).tools
        before = busy.refs()
        assert (await call("work_brief"))["others"][0]["title"] == TITLE
        assert (await call("change_record", work_id=busy.work))["title"] == TITLE
        assert BRANCH in (await call("collisions", worktrees=True))["collisions"][0]["items"]
        assert [e["reason"] for e in (await call("lease_list"))["leases"]] == [TITLE, "safe \\u202e txt"]
        assert (await call("gate_status"))["satisfied"]
        await call("skill_list", repo="owner/name")
        await call("skill_status", repo="owner/name", branch="agent/far")
        await call("memory_list")
        assert (await call("work_ready"))["items"] == []
        assert (await call("memory_activate", text="roll back"))["sections"][0]["path"] == "ops/a.md"
        assert (await call("activity", q="work.start"))["events"][0]["summary"] == TITLE
        assert (await call("pr_list"))["items"] == []
        assert (await call("inbox_list"))["identity"] == "agent"
        assert (await call("work_why", place="a:1"))["work"] is None
        assert (await call("shared_conversation", work_id=busy.work))["events"] == []
        await call("memory_search", query="roll")
        (document,) = (await call("memory_load", documents=["ops/a.md"]))["documents"]
        await call("draft_show", draft_id=BRANCH)
        assert [e["fate"] for e in (await call("series_status"))["forecast"]["patches"]] == [
            "clean",
            "conflict",
        ]
        assert busy.refs() == before
        assert {f"agentscm_{name}" for name in said} == {
            t.name for t in tools if t.annotations.read_only_hint
        }

        assert (await call("lease_acquire", paths=["b"]))["details"]["leases"][0]["holder"] == TITLE
        assert (await call("lease_acquire", paths=["b"], force=True, reason="x"))["code"] == "invalid_request"
        await call("lease_acquire", paths=["c"])
        assert busy.holders()["c"] == "agent"
        await call("lease_release")
        task = (await call("work_add", title=TITLE))["work"]["id"]
        assert [each["id"] for each in (await call("work_ready"))["items"]] == [task]
        assert (await call("work_claim"))["work"]["lead_agent"] == "agent"
        await call("work_finish", work_id=task, abandon=True)
        key = (await call("work_start", title="Mine"))["work"]["id"]
        await call("work_checkpoint", work_id=key, decision="Keep it small")
        assert (await call("work_finish", work_id=busy.work))["code"] == "not_lead"
        await call("work_handover", work_id=busy.work, take=True, summary="It was left")
        report = {"skill": "pr-gate", "gate": "tests", "kind": "test", "summary": TITLE, "branch": "rival"}
        assert (await call("skill_evidence", **report, head_sha=busy.rev("main")))["code"] == "stale_head"
        await call("skill_evidence", **report, head_sha=busy.rev("rival"))

        assert (await call("resolve", accept=True))["files"] == []
        await call("patch_create", name="more", scope=["c"], purpose="More")
        busy.write("c", numbered({3: "more"}))
        await call("patch_refresh", capture={"source": "all"})
        assert (await call("verify"))["checks"][0]["cached"] is False
        await call("patch_finish")
        assert busy.names()[-1] == "more"

        change = {
            "expected_hash": document["content_hash"],
            "replacements": [{"old_text": "Roll", "new_text": "Go"}],
        }
        await call("memory_store", document=document["id"], **change)
        draft = (await call("draft_create", branch="rival"))["draft"]
        asked = {"draft_id": draft["draft_id"], "expected_draft_version": 1}
        assert (await call("draft_update", **asked, title="Better"))["draft"]["version"] == 2
        head = draft["coordination"]["current_commit_id"]
        asked["expected_draft_version"] = 2
        asked["candidate_id"] = (await call("review_create", drafts=[asked], expected_commit=head))[
            "details"
        ]["candidate_id"]
        assert (await call("review_create", drafts=[asked], expected_commit=head))["review"][
            "status"
        ] == "open"
        busy.git("push", "--force", "origin", "main")
        assert (await call("propose", branch="rival"))["shared_with"] == "origin"
        assert (await call("work_wait", change="rival", timeout="1s"))["change"]
        assert (await call("sync", records_only=True))["series"] is None
        await call("inbox_send", to="other", text=TITLE)
        assert {f"agentscm_{name}" for name in said} == {tool.name for tool in tools}

    session(busy, talk, "--as", "agent")
    assert [name for name, text in said.items() if "<" in text or "hacked" in text or len(text) > 1000] == []
    assert (
        "ci: passed [self-reported]" in said["skill_status"]
        and "Finishing is blocked" in said["skill_status"]
    )


def test_a_line_that_is_not_json_gets_a_parse_error_and_the_next_is_answered(team):
    with subprocess.Popen(
        ["git-agentscm", "mcp"], cwd=team.path, stdin=subprocess.PIPE, stdout=subprocess.PIPE
    ) as server:
        server.stdin.write(b'\n{"id": \n{"jsonrpc": "2.0", "id": 1, "method": "ping"}\n')
        server.stdin.flush()
        first = json.loads(server.stdout.readline())
        assert (first["id"], first["error"]["code"]) == (None, -32700)
        assert json.loads(server.stdout.readline())["id"] == 1


def test_read_only_offers_and_runs_nothing_that_writes(team):
    async def talk(client):
        tools = (await client.list_tools()).tools
        assert all(tool.annotations.read_only_hint for tool in tools) and len(tools) == 19
        shown = (
            await client.call_tool("agentscm_draft_show", {"draft_id": "big", "patch": True})
        ).structured_content
        assert (shown["cut_short"], len(shown["operations"])) == (["operations", "patch"], 200)
        with pytest.raises(MCPError, match="read-only"):
            await client.call_tool("agentscm_lease_acquire", {"paths": ["a"]})

    with team.on("big"):
        team.commit("Many", {f"file{number}": numbered() for number in range(201)})
        team.ok("draft", "create")
    session(team, talk, "--read-only")
    assert not team.holders()


def test_a_long_check_holds_up_no_other_call_and_ends_when_its_call_is_cancelled(team):
    team.policy('[checks.slow]\nrun = "echo $$ >> $RUNS; exec sleep 60"')

    async def talk(client):
        async with anyio.create_task_group() as group:
            group.start_soon(client.call_tool, "agentscm_verify", {})
            await anyio.to_thread.run_sync(eventually, team.runs)
            assert not (await client.call_tool("agentscm_lease_list", {})).is_error
            group.cancel_scope.cancel()
        await anyio.to_thread.run_sync(eventually, lambda: not alive(team.runs()[0]))

    session(team, talk)


def test_installing_an_agents_hooks_registers_the_server_and_keeps_the_rest(team):
    before = {
        ".mcp.json": '\ufeff{\r\n\t"mcpServers": {\r\n\t\t"other": {}\r\n\t}\r\n}\r\n',
        ".codex/config.toml": '# Mine\r\nmodel = "any"\r\n',
    }
    team.commit("Settings", before)
    agents = [word for name in ("claude", "codex", "cursor") for word in ("--agent", name)]
    team.ok("hook", "install", *agents)
    assert {each["action"] for each in team.ok("hook", "install", *agents)["mcp_files"]} == {"unchanged"}
    claude = json.loads(team.read(".mcp.json").lstrip("\ufeff"))["mcpServers"]["agentscm"]
    codex = tomllib.loads(team.read(".codex/config.toml"))
    assert codex["model"] == "any" and codex["mcp_servers"]["agentscm"].items() >= claude.items()

    async def talk(client):
        assert not (await client.call_tool("agentscm_lease_list", {})).is_error
        tools = (await client.list_tools()).tools
        named = re.findall(r"agentscm_\w+", client.instructions + "".join(map(str, tools)))
        assert len(tools) == 14 and set(named) == {tool.name for tool in tools}

    session(team, talk, command=[claude["command"], *claude["args"]])
    team.ok("hook", "uninstall", *agents)
    assert team.git("status", "--porcelain") == ""
    team.commit("Tune it", {".mcp.json": '{"mcpServers": {"agentscm": {"command": "mine"}}}'})
    team.ok("hook", "uninstall", *agents)
    team.write(".codex/config.toml", "mcp_servers = {}")
    team.fails("precondition_failed", "hook", "install", *agents)
    assert team.git("status", "--porcelain") == " M .codex/config.toml"


@pytest.mark.parametrize(
    ("agent", "file"),
    [("claude", ".mcp.json"), ("codex", ".codex/config.toml"), ("cursor", ".cursor/mcp.json")],
)
def test_a_registration_of_a_bare_server_is_upgraded_or_removed_and_a_chosen_one_stays(team, agent, file):
    team.ok("hook", "install", "--agent", agent)
    current = team.read(file)
    bare, chosen = re.sub(r',\s*"--tools",\s*"core"', "", current), current.replace('"core"', '"all"')
    assert bare != current
    for before, after in ((bare, current), (chosen, chosen)):
        team.write(file, before)
        team.ok("hook", "install", "--agent", agent)
        assert team.read(file) == after
    team.write(file, bare)
    team.ok("hook", "uninstall", "--agent", agent)
    assert not (team.path / file).exists()


def test_a_request_is_opened_only_by_a_server_that_was_told_to(crew, forge_for):
    forge = forge_for("github", crew.origin, crew.ann)
    crew.ann.branch("topic", a={3: "topic"})

    async def refused(client):
        with pytest.raises(MCPError, match="no such tool"):
            await client.call_tool("agentscm_pr_create", {"branch": "topic"})

    async def talk(client):
        call = caller(client, {})
        forge.once("late", "POST", "drop")
        assert (await call("pr_create", branch="topic"))["code"] == "publication_uncertain"
        assert (await call("pr_recover", publication="topic"))["number"] == 1
        assert (await call("pr_status", publication="topic", refresh=True))["state"] == "open"

    session(crew.ann, refused)
    assert not forge.requests
    session(crew.ann, talk, "--requests")
    assert [each["branch"] for each in forge.requests] == ["topic"]
