"""What is kept of a conversation, and what leaves."""

import json
import os
from datetime import UTC, datetime

import pytest
from agents import fire
from served import serving

TOKEN = "ghp_" + "a1B2" * 9


def rows(number, prompt):
    usage = {"input_tokens": 100, "output_tokens": 10, "cache_read_input_tokens": 7}
    blocks = [
        {"type": "thinking", "thinking": "my own thoughts"},
        {"type": "text", "text": f"Answer {number}"},
    ]
    found = [{"type": "user", "promptId": f"p{number}", "message": {"content": prompt}}]
    # One answer takes a row for each of its blocks.
    for block in blocks:
        found.append(
            {
                "type": "assistant",
                "message": {"id": f"m{number}", "model": "a-model", "content": [block], "usage": usage},
            }
        )
    return "".join(json.dumps(row) + "\n" for row in found)


def turn(repo, number, prompt, **edit):
    transcript = repo.path.parent / "transcript.jsonl"
    common = {"transcript_path": str(transcript), "prompt_id": f"p{number}"}
    fire(repo, "UserPromptSubmit", prompt=prompt, **common)
    for file, changes in edit.items():
        repo.change(file, changes)
    with transcript.open("a") as stream:
        stream.write(rows(number, prompt))
    for _ in range(2):
        fire(repo, "Stop", last_assistant_message=f"Answer {number}", **common)


def texts(repo, *words):
    return [each["text"] for each in repo.ok("work", "conversation", *words)["events"]]


def stored(repo, text):
    return any(text.encode() in content for content in repo.everything().values()) or repo.holds(text)


def test_by_default_only_the_model_and_the_tokens_are_kept(team):
    team.ok("work", "start", "Mine")
    turn(team, 1, "a private wish")
    turn(team, 2, "another")
    record = team.ok("work", "show")
    assert [record["usage"][f"{kind}_tokens"] for kind in ("input", "output", "cached")] == [200, 20, 14]
    assert (record["session_setups"][0]["model"], texts(team)) == ("a-model", [None] * 4)
    assert not stored(team, "private wish") and not stored(team, "Answer 1")
    assert (team.path / ".git/agentscm/conversations").stat().st_mode & 0o777 == 0o700


def test_a_line_leads_to_the_prompt_of_its_own_turn(team):
    team.git("config", "agentscm.capture", "local")
    with team.on("topic"):
        team.ok("work", "start", "Mine")
        turn(team, 1, "First wish", a={5: "first line"})
        turn(team, 2, "Second wish", a={9: "second line"})
        team.commit("Both")
        cited = team.ok("work", "conversation")["events"][0]
        team.ok("work", "checkpoint", "--decision", "As asked", "--ref", f"event:{cited['id']}")
        assert texts(team) == ["First wish", "Answer 1", "Second wish", "Answer 2"]
        assert texts(team, cited["digest"]) == ["First wish"] and not stored(team, "own thoughts")
    team.ok("land", "topic", "--strategy", "squash")
    assert [team.ok("work", "why", f"a:{line}")["prompt"]["text"] for line in (5, 9)] == [
        "First wish",
        "Second wish",
    ]


def test_a_line_is_followed_by_its_history_and_not_by_its_text(team):
    def prompt(place):
        return (team.ok("work", "why", place)["prompt"] or {}).get("text")

    team.git("config", "agentscm.capture", "local")
    team.git("branch", "topic")
    team.edit("b", {5: "by a colleague"}, "Theirs")
    with team.on("topic"):
        team.ok("work", "start", "Mine")
        turn(team, 1, "First wish", a={2: "same"})
        fire(team, "UserPromptSubmit", prompt="Second wish")
        team.change("a", {9: "same"})
        fire(team, "SessionStart", source="compact")
        fire(team, "UserPromptSubmit", prompt="<task-notification>Done</task-notification>")
        team.commit("Both")
        team.git("merge", "--no-edit", "main")
        fire(team, "Stop")
        team.change("a", {6: "same"})
        fire(team, "SessionEnd")
        team.commit("By hand")
        assert list(map(prompt, ("a:2", "a:9", "a:6", "b:5"))) == ["First wish", "Second wish", None, None]


@pytest.mark.parametrize("gap", ["cut_short", "too_large", "unknown_shape", "unreadable", "store_full"])
def test_a_bad_transcript_gives_a_gap_and_does_not_stop_the_agent(team, gap):
    team.ok("work", "start", "Mine")
    file = team.path.parent / "transcript.jsonl"
    if gap == "unreadable":
        os.mkfifo(file)
    else:
        file.write_text(
            {"cut_short": rows(1, "Go")[:-9], "unknown_shape": '{"what": 1}\n[]\n'}.get(gap, rows(1, "Go"))
        )
    if gap == "too_large":
        os.truncate(file, 1 << 30)
    if gap == "store_full":
        team.write(".git/agentscm/conversations/other.jsonl", "")
        os.truncate(team.path / ".git/agentscm/conversations/other.jsonl", 64 << 20)
    assert [fire(team, "Stop", transcript_path=str(file)) for _ in range(2)] == ["", ""]
    assert team.ok("work", "show")["conversation"]["gaps"] == {gap: 1}


@pytest.mark.parametrize("missing", ["policy", "capture", "remote"])
def test_nothing_leaves_without_every_opt_in(crew, missing):
    ann = crew.ann
    ann.git("config", "agentscm.capture", "local" if missing == "capture" else "shared")
    ann.git("config", "agentscm.other" if missing == "remote" else "agentscm.conversationRemote", "origin")
    ann.commit("Policy", {".agentscm.toml": "[conversations]\nshare = true\n"})
    if missing != "policy":
        ann.git("push")
    ann.ok("work", "start", "Mine")
    turn(ann, 1, "a private wish")
    if missing != "remote":  # What was said before stays here afterwards too.
        ann.git("push")
        ann.git("config", "agentscm.capture", "shared")
    ann.ok("sync")
    assert texts(ann)[0] == "a private wish" and not crew.origin.holds("private wish")


def test_a_shared_one_goes_without_secrets_to_its_own_remote_and_can_be_deleted(crew):
    ann, bob, talks = crew.ann, crew.bob, crew.origin.clone("talks.git", "--bare")
    crew.policy("[conversations]\nshare = true\n")
    for member in (ann, bob):
        member.git("remote", "add", "talks", talks.path)
        member.git("config", "agentscm.conversationRemote", "talks")
    ann.git("config", "agentscm.capture", "shared")
    work = ann.ok("work", "start", "Mine")["work"]["id"]
    turn(ann, 1, f"Use {TOKEN} and PASSWORD=hunter22")
    assert (ann.ok("sync", "-n")["conversations"]["sent"], talks.refs("refs/agentscm")) == ({work: 3}, {})
    crew.sync()
    assert texts(bob, work) == ["Use [secret] and PASSWORD=[secret]", "Answer 1"]
    assert not stored(ann, TOKEN) and not crew.origin.holds("Answer 1")
    routes = (
        f"/v1/hub/repos/x/change-records/{work}/conversation",
        f"/v1/local/explorer/conversation?work={work}",
    )
    with serving(bob) as client:
        assert [client.get(route).status_code for route in routes] == [403, 403]
    with serving(bob, token="a-long-enough-token-for-the-server") as client:
        assert all("Answer 1" in client.get(route).text for route in routes)
    ann.ok("work", "conversation", "--delete")
    crew.sync()
    assert (talks.refs("refs/agentscm"), texts(bob, work), texts(ann)) == ({}, [], [None, None])


@pytest.fixture
def sharing(crew):
    crew.policy("[conversations]\nshare = true\n")
    for member in (crew.ann, crew.bob):
        member.git("config", "agentscm.conversationRemote", "origin")
    crew.ann.ok("work", "start", "Mine")
    return crew


@pytest.mark.parametrize("how", ["interrupted", "resumed"])
def test_what_was_said_before_the_opt_in_and_is_read_after_it_stays_here(sharing, how):
    ann, transcript = sharing.ann, sharing.ann.path.parent / "transcript.jsonl"
    if how == "interrupted":
        fire(ann, "UserPromptSubmit", prompt="A private wish", transcript_path=str(transcript))
    transcript.write_text(rows(1, "A private wish"))
    ann.git("config", "agentscm.capture", "shared")
    if how == "resumed":
        fire(ann, "SessionStart", source="resume", transcript_path=str(transcript))
    turn(ann, 2, 'With DB_PASS=hunter22 and password: "correct horse battery"')
    sharing.sync()
    work = ann.ok("work", "show")["id"]
    assert texts(sharing.bob, work) == ['With DB_PASS=[secret] and password: "[secret]"', "Answer 2"]


def test_usage_adds_up_by_model_and_agent_and_counts_nothing_twice(team):
    def tell(event, session, *found):
        with (file := team.path.parent / session).open("a") as stream:
            stream.writelines(json.dumps(row) + "\n" for row in found)
        fire(team, event, session, transcript_path=str(file))

    def claude(key, model):
        usage = {"input_tokens": 100, "cache_read_input_tokens": 7, "cache_creation_input_tokens": 2}
        return {"type": "assistant", "message": {"id": key, "model": model, "content": "x", "usage": usage}}

    def cost(big):
        used = {"big": {"costUSD": big}, "small": {"costUSD": 0.25}}
        return {"type": "cost-state", "sessionId": "s", "startTime": 1, "modelUsage": used}

    def sums(rows):
        keys = ("input_tokens", "cache_read_tokens", "cache_write_tokens", "cost_usd")
        return {row["name"]: [row[key] for key in keys] for row in rows}

    team.ok("work", "start", "Mine")
    tell("Stop", "one", *(first := [claude("a", "big"), claude("b", "small")]))
    tell("SessionEnd", "one", cost(1))
    # The totals of a resumed session, and of a fork, go on from the earlier ones.
    tell("SessionEnd", "one", claude("c", "big"), cost(2))
    tell("SessionEnd", "fork", *first, claude("d", "big"), cost(3))
    record = {"response_id": "r", "usage": {"input_tokens": 50, "cached_input_tokens": 20}}
    context = {"type": "turn_context", "payload": {"model": "gpt"}}
    tell("Stop", "codex", context, {"type": "token_usage_record", "payload": record})
    team.ok("work", "usage", "--input-tokens", "5", "--as", "bob")
    found = team.ok("work", "usage", "--since", "1 hour ago")
    assert sums(found["by_model"]) == {
        "big": [300, 21, 6, 3],
        "small": [100, 7, 2, 0.25],
        "gpt": [30, 20, None, None],
        None: [5, None, None, None],
    }
    assert sums(found["by_agent"])["bob"] == [5, None, None, None]
    assert sum(row["input_tokens"] for row in found["by_agent"]) == 435
    assert "$3.2500+" in team.says("work", "usage", "--since", "2020-01-01")
    assert team.ok("work", "usage", "--since", "2999-01-01")["total"]["input_tokens"] is None
    assert "neither a span" in team.envelope("work", "usage", "--since", "soon")["error"]["message"]


def answer(client, text, folder, *, is_summary=False):
    """The rows of one answer, dated now."""
    time, usage = {"timestamp": datetime.now(UTC).isoformat()}, {"input_tokens": 100}
    if client == "claude":
        message = {"id": text, "content": text, "usage": usage}
        kind = {"type": "user", "isCompactSummary": True} if is_summary else {"type": "assistant"}
        found = [{**kind, "cwd": str(folder), "message": message}]
    else:
        item = {"type": "message", "role": "assistant", "content": [{"text": text}]}
        found = [
            {"type": "turn_context", "payload": {"cwd": str(folder)}},
            {"type": "response_item", "payload": item, "metadata": {"compaction_output": is_summary}},
            {
                "type": "token_usage_record",
                "payload": {"response_id": text, "usage": {} if is_summary else usage},
            },
        ]
    return "".join(json.dumps(row | time) + "\n" for row in found)


@pytest.mark.parametrize("client", ["claude", "codex"])
def test_a_row_leaves_only_by_its_own_time_and_folder_and_a_copy_counts_once(sharing, client):
    ann = sharing.ann

    def tell(event, session, said="", **fields):
        with (file := ann.path.parent / session).open("a") as stream:
            stream.write(said)
        fire(ann, event, session, transcript_path=str(file), **fields)

    tell("Stop", "one", early := answer(client, "Before the opt-in", ann.path))
    ann.git("config", "agentscm.capture", "shared")
    tell("SessionStart", "fork", source="fork")
    tell("UserPromptSubmit", "fork", prompt="Go on")
    tell("SubagentStop", "fork", agent_id="x", agent_type="", last_assistant_message="A summary")
    said = [early, answer(client, "A summary", ann.path, is_summary=True)]
    said += [answer(client, "In another clone", sharing.bob.path), answer(client, "Here", ann.path)]
    tell("Stop", "fork", "".join(said))
    tell("SessionStart", "fork", answer(client, "While no hook ran", ann.path), source="resume")
    ann.git("config", "agentscm.capture", "local")
    tell("UserPromptSubmit", "fork", prompt="Turned off")
    late = answer(client, "While it was off", ann.path)
    ann.git("config", "agentscm.capture", "shared")
    tell("UserPromptSubmit", "fork", prompt="On again")
    tell("Stop", "fork", late + answer(client, "Here again", ann.path))
    tell("UserPromptSubmit", "fork", prompt="Once more")
    ann.git("config", "--unset", "agentscm.capture")
    tell("PreToolUse", "fork", answer(client, "Off in mid-turn", ann.path), tool_name="Bash")
    ann.git("config", "agentscm.capture", "shared")
    tell("Stop", "fork", last_assistant_message="Off in mid-turn")
    sharing.sync()
    work = ann.ok("work", "show")
    assert texts(sharing.bob, work["id"]) == ["Go on", "Here", "On again", "Here again", "Once more"]
    assert work["usage"]["input_tokens"] == 700


def test_a_conversation_that_someone_else_deleted_is_not_sent_again(sharing):
    ann, work = sharing.ann, sharing.ann.ok("work", "show")["id"]
    ann.git("config", "agentscm.capture", "shared")
    turn(ann, 1, "Said too much")
    sharing.sync()
    sharing.bob.ok("work", "conversation", work, "--delete")
    ann.git("config", "agentscm.capture", "local")
    ann.ok("sync")
    ann.git("config", "agentscm.capture", "shared")
    turn(ann, 2, "Going on")
    sharing.sync()
    assert texts(sharing.bob, work) == ["Going on", "Answer 2"]
