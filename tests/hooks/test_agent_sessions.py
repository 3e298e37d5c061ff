"""An agent's name, its shell commands, and what outlasts it."""

import json

import pytest
from agents import fire, send, shell, write


@pytest.fixture
def used(team):
    team.ok("hook", "install", "--agent", "generic")
    return team


def name_in_shell(repo, session, monkeypatch):
    with monkeypatch.context() as changed:
        changed.setenv("CLAUDE_CODE_SESSION_ID", session)
        return repo.ok("lease", "list")["identity"]


def test_each_agent_has_one_name_and_the_next_session_goes_on_under_it(used, monkeypatch):
    worktree = used.ok("lease", "list")["identity"]
    for session, file in (("one", "a"), ("two", "b")):
        fire(used, "SessionStart", session)
        write(used, file, "new", session)
    assert [name_in_shell(used, session, monkeypatch) for session in ("one", "two")] == [
        worktree,
        "claude:two",
    ]
    assert (
        write(used, "a", "x", "two")
        and write(used, "b", "x", "one")
        and write(used, "a", "x", agent_id="sub")
    )
    write(used, "c", "new", agent_id="sub")
    assert used.holders() == {"a": worktree, "b": "claude:two", "c": f"{worktree}/sub"}
    assert name_in_shell(used, "one", monkeypatch) == f"{worktree}/sub"
    fire(used, "SubagentStop", agent_id="sub")
    fire(used, "SessionEnd")
    fire(used, "SessionStart", "three")
    assert (write(used, "a", "more", "three"), write(used, "c", "more", "three")) == ("", "")
    assert name_in_shell(used, "three", monkeypatch) == worktree


def test_the_end_keeps_the_leases_of_unlanded_work_and_those_taken_by_hand(used, monkeypatch):
    monkeypatch.setenv("AGENTSCM_AGENT", "ada")
    used.git("switch", "-c", "topic")
    used.ok("lease", "acquire", "d")
    write(used, "a", "committed")
    used.commit("A")
    write(used, "b", "uncommitted")
    write(used, "c", used.read("c"))
    fire(used, "SessionEnd")
    assert used.holders() == dict.fromkeys("abd", "ada")
    assert used.git("show", f"{used.ok('timeline', 'list')['entries'][0]['commit']}:b") == "uncommitted"


def test_a_shell_command_loses_nothing_and_its_edits_take_leases(used):
    used.ok("lease", "acquire", "b", "--as", "bob")
    used.branch("other", d={3: "other"})
    used.write("notes", "only here")
    assert shell(used, "git clean -fq; echo x >> a; git commit -qam A; git merge -q other") == ""
    assert used.git("show", f"{used.ok('timeline', 'list')['entries'][0]['commit']}:notes") == "only here"
    assert shell(used, "echo x >> a; git commit -qam Again") == ""
    assert '"b" is held by "bob"' in shell(used, "echo x >> b; echo x >> c")
    assert used.holders() == {"b": "bob", "a": "claude:one", "c": "claude:one"}


def test_ignored_files_and_those_that_merge_by_union_raise_no_alarm(used):
    used.commit("Rules", {".gitignore": ".env\n", ".gitattributes": "a merge=union\n"})
    used.ok("hook", "install")
    other = used.worktree("other")
    for file in (".env", "a", "b"):
        write(other, file, "theirs\n", "two")
    assert [bool(write(used, file, "mine\n")) for file in (".env", "a", "b")] == [False, False, True]
    assert used.process("git", "commit", "-qam", "Mine").err == ""


def test_permissions_are_for_our_own_tools_and_never_for_approving_or_landing(team):
    team.write(".git/info/exclude", "mine\n")
    team.ok("hook", "install", "--agent", "claude")
    assert "settings.local.json" not in team.git("status", "--short", "-uall")
    for file in ("settings.json", "settings.local.json"):
        first, *commands = json.loads(team.read(f".claude/{file}"))["permissions"]["allow"]
        assert first == "mcp__agentscm__*" and "Bash(git agentscm propose:*)" in commands
        allowed = tuple(rule.removeprefix("Bash(").removesuffix(":*)") for rule in commands)
        assert all(each.startswith("git agentscm ") for each in allowed)
        risky = ("land", "accept", "review approve", "review merge", "publish", "trust", "api call", "hook")
        assert not any(f"git agentscm {command}".startswith(allowed) for command in risky)
    assert [
        each["subject"] for each in team.ok("doctor")["problems"] if each["code"] == "hook_never_fired"
    ] == ["claude"]
    team.ok("hook", "uninstall", "--agent", "claude")
    assert (team.git("status", "--short", "--ignored"), team.read(".git/info/exclude")) == ("", "mine\n")


def test_installing_again_completes_what_an_earlier_install_wrote(team):
    team.write(
        ".codex/config.toml",
        '[mcp_servers.agentscm]\ncommand = "git"\nargs = ["agentscm", "mcp"]\ntool_timeout_sec = 5\n',
    )
    team.ok("hook", "install", "--agent", "codex")
    assert '"AGENTSCM_AGENT"' in team.read(".codex/config.toml") and "3600" not in team.read(
        ".codex/config.toml"
    )


def test_a_read_only_git_directory_is_named_with_the_way_out(team):
    mounting = ("unshare", "-rm", "sh", "-c")
    if team.process(*mounting, "mount --bind -o ro .git .git").status:
        pytest.skip("this machine allows no mount of one's own")
    script = "mount --bind -o ro .git .git && git agentscm lease list && git agentscm lease acquire a"
    outcome = team.process(*mounting, script, env={"CODEX_SESSION_ID": "one"})
    assert outcome.status == 1 and "read-only" in outcome.err and "--add-dir" in outcome.err


@pytest.mark.parametrize("named", [{}, {"child_conversation_id": "child"}])
def test_a_subagent_of_cursor_takes_nothing_from_its_parent(team, named):
    def tell(event, conversation="parent", **fields):
        about = {"cursor_version": "3", "workspace_roots": [str(team.path)], "conversation_id": conversation}
        return send(team, "cursor", {"hook_event_name": event, **about, **fields})

    team.ok("hook", "install", "--agent", "cursor")
    assert {"postToolUseFailure", "subagentStart", "subagentStop"} < json.loads(
        team.read(".cursor/hooks.json")
    )["hooks"].keys()
    me = team.ok("work", "start", "Mine")["work"]["lead_agent"]
    tell("sessionStart")
    team.ok("inbox", "send", me, "For the parent", "--as", "bob")
    assert tell("subagentStart", subagent_id="s", parent_conversation_id="parent") == {}
    tell("preToolUse", "child", tool_name="Shell")
    team.change("a", {3: "by a command that failed"})
    tell("postToolUseFailure", "child", tool_name="Shell")
    assert tell("subagentStop", status="completed", **named) == {}
    assert team.holders() == {"a": me if named else "cursor:child"}
    assert "For the parent" in tell("stop", status="completed")["followup_message"]
