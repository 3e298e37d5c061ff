"""The agents' hook, fed the messages that their makers document."""

import json
import shutil
import sys

import pytest
from agents import send


def message(agent, repo, session, *files):
    """An edit of `files`, or without any the session's end."""
    paths = [str(repo.path / file) for file in files]
    if agent == "generic":
        return {
            "event": "edit" if files else "end",
            "session_id": session,
            "cwd": str(repo.path),
            "paths": files,
        }
    if agent == "cursor":
        common = {"conversation_id": session, "workspace_roots": [str(repo.path)]}
    else:
        common = {"session_id": session, "cwd": str(repo.path)}
    name = "PreToolUse" if files else "SessionEnd"
    common["hook_event_name"] = name[0].lower() + name[1:] if agent == "cursor" else name
    if agent == "codex":
        patch = "".join(f"*** Update File: {file}\n@@\n-a\n+b\n" for file in files)
        return common | {
            "tool_name": "apply_patch",
            "tool_input": {"command": f"*** Begin Patch\n{patch}*** End Patch"},
        }
    return common | {"tool_name": "Write", "tool_input": {"file_path": "".join(paths), "content": "x"}}


def act(repo, session, *files, agent="claude"):
    return send(repo, agent, message(agent, repo, session, *files))


@pytest.fixture
def used(team):
    team.ok("hook", "install", "--agent", "generic")
    return team


REFUSALS = {
    "claude": lambda text: {
        "hookSpecificOutput": {
            "hookEventName": "PreToolUse",
            "permissionDecision": "deny",
            "permissionDecisionReason": text,
        }
    },
    "cursor": lambda text: {"permission": "deny", "user_message": text, "agent_message": text},
    "generic": lambda text: {"decision": "deny", "reason": text},
}
REFUSALS["codex"] = REFUSALS["claude"]


@pytest.mark.parametrize("agent", sorted(REFUSALS))
def test_an_edit_leases_a_held_file_is_refused_once_and_the_end_releases(used, agent):
    tree = used.worktree("agent")
    used.ok("lease", "acquire", "--as", "ada", "src/**", "-m", "her reason")
    assert act(tree, "one", "a", agent=agent) == {}
    assert used.holders() == {"src/**": "ada", "a": f"{agent}:one"}
    reply = act(tree, "one", "src/new.py", agent=agent)
    text = list(reply.get("hookSpecificOutput", reply).values())[-1]
    assert reply == REFUSALS[agent](text)
    assert ('"ada"' in text, '"her reason"' in text) == (True, True)
    assert act(tree, "one", "src/new.py", agent=agent) == {}
    assert act(tree, "one", "src/other.py", agent=agent) != {}
    assert act(tree, "one", agent=agent) == {}
    assert used.holders() == {"src/**": "ada"}


def test_sessions_exclude_each_other_and_so_do_one_sessions_worktrees(used):
    tree = used.worktree("agent")
    assert act(used, "one", "a") == {}
    assert "claude:one" in str(act(used, "two", "a"))
    assert act(tree, "one", "a") != {}
    act(used, "two")
    assert used.holders() == {"a": "claude:one"}


def test_a_further_edit_writes_nothing(used):
    act(used, "one", "a")
    before = used.everything()
    assert act(used, "one", "a") == {}
    assert used.everything() == before


def test_an_agents_shell_and_its_hook_do_not_get_in_each_others_way(used):
    used.ok("hook", "install")
    used.ok("lease", "acquire", "a")
    assert act(used, "one", "a") == act(used, "one", "b") == {}
    assert act(used, "two", "a") != {}
    used.ok("lease", "acquire", "b", "c")
    used.write("b", "edited\n")
    assert used.process("git", "commit", "-qam", "Edit").err == ""
    act(used, "one")
    assert set(used.holders("--mine")) == {"a", "b", "c"}


def test_a_named_agent_holds_under_its_name(used, monkeypatch):
    used.ok("lease", "acquire", "--as", "ada", "a")
    monkeypatch.setenv("AGENTSCM_AGENT", "ada")
    assert act(used, "one", "a") == act(used, "one", "b") == {}
    assert used.holders() == {"a": "ada", "b": "ada"}
    act(used, "one")
    assert used.holders() == {"a": "ada"}


def test_a_patch_of_several_files_takes_nothing_until_it_passes(used):
    used.ok("lease", "acquire", "--as", "ada", "b")
    assert act(used, "one", "a", "b", agent="codex") != {}
    assert used.holders() == {"b": "ada"}
    assert act(used, "one", "a", "b", agent="codex") == {}
    assert used.holders() == {"b": "ada", "a": "codex:one"}


def test_cursor_is_told_after_an_edit_that_it_could_not_be_refused(used):
    used.ok("lease", "acquire", "--as", "ada", "a")
    reply = send(used, "cursor", message("cursor", used, "one", "a") | {"hook_event_name": "postToolUse"})
    assert list(reply) == ["additional_context"]


def test_leases_hold_across_clones_and_an_unreachable_remote_lets_the_edit_through(team):
    origin = team.clone("origin.git", "--bare")
    first, second = origin.clone("first"), origin.clone("second")
    for clone in (first, second):
        clone.git("config", "agentscm.leaseRemote", "origin")
    assert act(first, "one", "a") == {}
    assert "claude:one" in str(act(second, "two", "a"))
    second.ok("lease", "acquire", "a", "--as", "ada", "--force", "-m", "mine")
    assert "ada" in str(act(first, "one", "a"))
    origin.path.rename(origin.path.with_name("away"))
    assert act(second, "three", "a") == {}


def test_a_reply_is_short_and_free_of_control_characters(used):
    for number in range(30):
        used.ok("lease", "acquire", "--as", f"h{number}", f"f{number}", "-m", "\x1b\u202e" * 240)
    reply = act(used, "one", *(f"f{number}" for number in range(30)), agent="generic")
    assert len(json.dumps(reply)) < 10_000
    assert not {"\x1b", "\u202e"} & set(reply["reason"])


def test_malformed_input_and_other_tools_get_no_opinion_and_write_nothing(used):
    good, before = message("claude", used, "one", "a"), used.everything()
    inputs = [b"", b"{", b"[]", b"null", b"\xff\xfe", b"[" * 100_000, {}, good | {"tool_input": None}]
    inputs += [good | {"tool_name": "Read"}, good | {"hook_event_name": "Notification"}, good | {"cwd": 7}]
    inputs += [good | {"tool_input": {"file_path": path}} for path in (1, "", "a\0", "/", ".git/config")]
    assert [send(used, "claude", given) for given in inputs] == [{}] * len(inputs)
    assert [send(used, agent, good) for agent in ("", "nobody", "--odd")] == [{}] * 3
    assert used.everything() == before


def test_a_damaged_table_lets_the_edit_through(used):
    used.git("update-ref", "refs/agentscm/leases", "HEAD")
    assert act(used, "one", "a") == {}


def test_nothing_is_written_in_a_repository_that_does_not_use_us(team):
    team.ok("collisions")
    before = team.everything()
    assert act(team, "one", "a") == act(team, "one") == {}
    assert team.everything() == before


def test_a_clone_uses_us_if_the_settings_were_committed_or_its_refs_are_packed(team):
    team.ok("hook", "install", "--agent")
    packed = team.clone("packed")
    team.commit("Settings")
    packed.ok("lease", "acquire", "--as", "ada", "a")
    packed.git("gc")
    assert act(packed, "one", "a") != {}
    act(clone := team.clone("clone"), "one", "a")
    assert clone.holders() == {"a": "claude:one"}


@pytest.mark.parametrize("words", [["agent", "claude"], ["run", "pre-commit"], ["run", "pre-push", "origin"]])
def test_a_hook_with_nothing_to_say_loads_no_heavy_module(used, words):
    used.write("b", "staged\n")
    used.git("add", "b")
    given = json.dumps(message("claude", used, "one", "a")).encode() if "agent" in words else b""
    outcome = used.process(
        sys.executable, "-X", "importtime", "-m", "git_agentscm", "hook", *words, stdin=given
    )
    loaded = {row.rpartition("|")[2].strip() for row in outcome.err.splitlines()}
    assert "git_agentscm.git.repository" in loaded
    assert not loaded & {"click", "pydantic", "dataclasses", "rich", "detect_secrets"}


@pytest.mark.parametrize("agent", ["claude", "codex", "cursor"])
def test_the_installed_command_works_and_uninstalling_leaves_no_file(team, agent):
    (file,) = team.ok("hook", "install", "--agent", agent)["files"]
    given = message(agent, team, "one", "a")
    entry = json.loads(team.read(file["path"]))["hooks"][given["hook_event_name"]][0]
    team.process("sh", "-c", entry.get("hooks", [entry])[0]["command"], stdin=json.dumps(given).encode())
    assert team.holders() == {"a": f"{agent}:one"}
    team.ok("hook", "uninstall", "--agent")
    assert team.git("status", "--short") == ""


@pytest.mark.parametrize(("start", "end", "indent"), [("", "\n", 2), ("\ufeff", "\r\n", "\t")])
def test_other_settings_survive_byte_for_byte(team, start, end, indent):
    theirs = {"matcher": "Bash", "hooks": [{"type": "command", "command": "echo \u00e9"}]}
    settings = {
        "model": "x",
        "hooks": {"PreToolUse": [theirs], "Notification": []},
        "permissions": {"deny": ["y"]},
    }
    text = start + (json.dumps(settings, indent=indent, ensure_ascii=False) + "\n").replace("\n", end)
    file = team.path / ".claude/settings.json"
    team.write(file, text)
    team.ok("hook", "install", "--agent", "claude")
    assert team.ok("hook", "install", "--agent")["files"][0]["action"] == "unchanged"
    now = json.loads(file.read_bytes())
    assert (now["hooks"]["PreToolUse"][0], len(now["hooks"]["PreToolUse"])) == (theirs, 4)
    team.ok("hook", "uninstall", "--agent", "claude")
    assert file.read_bytes() == text.encode()


@pytest.mark.parametrize("text", ["{", "// note\n{}", "[]", '{"hooks": []}', '{"a": 1, "a": 2}'])
def test_settings_that_cannot_be_edited_stop_the_whole_install(team, text):
    team.write(".cursor/hooks.json", text)
    before = team.everything()
    error = team.fails("precondition_failed", "hook", "install", "--agent", "claude", "--agent", "cursor")
    assert ".cursor/hooks.json" in error["message"]
    shutil.rmtree(team.path / ".git/agentscm/cache", ignore_errors=True)
    assert team.everything() == before
