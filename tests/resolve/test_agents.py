"""A coding agent resolves what the rules leave: a shell command, and the real Claude Code and Codex."""

import json
import os
import re
import shlex
from pathlib import Path

import pytest
from real_clients import CLIENTS, scripted
from scripted_model import Call
from templates import built_once
from world import numbered

BOTH = "sed -i '/^<<<<<<</,/^>>>>>>>/c both' b"
CHECK = "right=grep -qx both b || { echo no-such-word >&2; exit 1; }"


@built_once
def rival(series):
    series.upstream.edit("b", {3: "upstream"}, "Take the same line")
    series.ok("patch", "edit", "patch-b", "-p", "Slow clients are cut off", "-C", CHECK)
    return series


def agent(repo, script):
    """Gives the file that gets each brief."""
    told = repo.path.parent / "told"
    repo.git("config", "agentscm.agent.Mine.command", f"cat >>{shlex.quote(str(told))}; {script}")
    return told


def stop_of(repo):
    return repo.git("ls-files", "--stage"), repo.git("status", "--porcelain"), repo.read("b"), repo.refs()


def recorded(repo):
    return list(repo.path.glob(".git/rr-cache/*/postimage"))


def is_running(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2][0] != "Z"
    except OSError:
        return False


def test_a_failed_check_goes_back_and_the_answer_is_a_guess_with_its_explanation(rival):
    second = "sed -i s/wrong/both/ b; echo new >e; git add e; git commit -qm x; echo Both are kept."
    told = agent(rival, f"if grep -q wrong b; then {second}; else {BOTH.replace('both', 'wrong')}; fi")
    rival.ok("rebase", "-n", "--resolve", "--agent", "Mine")
    assert not told.exists()

    assert rival.ok("rebase", "--resolve", "--agent", "Mine")["guessed"] == ["patch-b"]
    _, first, again = told.read_text().split("Resolve the conflicts")
    assert all(
        words in first for words in ("Slow clients are cut off", "Take the same line", "grep -qx both")
    )
    assert "exited with 1" not in first and "exited with 1\n    no-such-word" in again
    assert (rival.read("b"), rival.read("e")) == (numbered({3: "both"}), "new\n")
    (pair,) = rival.ok("range-diff", "--guessed")["patches"]
    assert (pair["guesses"], pair["explanation"]) == ({"b": "agent", "e": "agent"}, "Both are kept.")
    assert "Both are kept." in rival.says("range-diff", "--guessed")
    rival.fails("guesses_unreviewed", "publish")
    rival.ok("resolve", "--reviewed", "--all")
    assert not recorded(rival)  # Rerere would bring b back without e.


def test_what_is_no_answer_leaves_the_stop_as_it_was(rival):
    rival.fails("invalid_request", "rebase", "--resolve", "--agent", "nobody")
    told = agent(rival, BOTH.replace("both", "wrong"))
    assert "still fails" in rival.says("rebase", "--resolve", "--agent", "Mine", status=1)
    assert told.read_text().count("Resolve the conflicts") == 4
    rival.write("mine", "untracked\n")
    rival.change("a", {9: "unstaged"})
    before, pid = stop_of(rival), rival.path.parent / "pid"
    for script, code, words in (
        ("echo x >>b", "subprocess_failed", "left conflict markers in b"),
        (f"{BOTH}; echo Not logged in; exit 7", "subprocess_failed", "exited with 7"),
        (f"{BOTH}; echo x >mine", "dirty_worktree", "untracked"),
        (f"{BOTH}; echo x >>a", "dirty_worktree", "which you have edited"),
        (f"{BOTH}; sleep 600 & echo $! >{pid}; wait", "subprocess_failed", "stopped after 1 second"),
    ):
        agent(rival, script)
        rival.git("config", "agentscm.agent.Mine.timeout", "1" if "sleep" in script else "60")
        assert words in rival.fails(code, "resolve", "--agent", "Mine")["message"]
        assert stop_of(rival) == before and rival.read("mine") == "untracked\n"
    assert not is_running(pid.read_text().strip())
    assert any("Not logged in" in log.read_text() for log in rival.path.glob(".git/agentscm/agents/*.log"))


def test_in_a_fork_that_merges_it_is_told_the_purpose_of_the_patch_in_conflict(rival):
    rival.policy('[checks.built]\nrun = "test -f built"\n')
    told = agent(rival, f"grep -qx both b && touch built; {BOTH}")
    assert rival.ok("rebase", "--merge", "--resolve", "--agent", "Mine")["guessed"]
    _, first, again = told.read_text().split("Resolve the conflicts")
    assert "built: test -f built" in first and "built exited with 1" in again
    ours, theirs = first.partition("which git calls ours")[2].split("which git calls theirs")
    assert "Slow clients are cut off" in ours and "Take the same line" in theirs
    assert rival.read("b") == numbered({3: "both"})
    rival.fails("guesses_unreviewed", "publish")


def test_an_answer_at_our_stop_is_marked_when_the_rebase_goes_on(rival):
    rival.edit("b", {15: "fork"}, "Patch b again")
    rival.ok("patch", "squash", "patch-b-again", "--into", "patch-b")
    rival.upstream.edit("b", {16: "upstream"}, "A hunk that has a suggestion")
    rival.fails("operation_conflict", "rebase", "--resolve")
    agent(rival, f"{BOTH}; echo Both are kept.")
    assert rival.ok("resolve", "--agent", "Mine")["unmerged"] == []
    assert rival.ok("rebase", "--continue")["result"]["guessed"] == ["patch-b"]
    assert rival.read("b") == numbered({3: "both", 15: "fork", 16: "upstream"}) and not recorded(rival)
    assert "Both are kept." in rival.says("range-diff", "--guessed")


def test_at_a_plain_merge_it_gets_the_rest_and_only_our_own_policy_runs(team):
    lock = '[resolve.lock]\npaths = ["d"]\nrun = "cp b d"\n'
    team.policy(f'{lock}[checks.test]\nrun = "echo ours >>$RUNS; grep -qx both d"\n')
    team.git("switch", "-c", "topic")
    team.commit("Topic", {"a": numbered({4: "topic"}), "b": numbered({3: "topic"}), "c": numbered({1: "x"})})
    team.commit("Lock", {"d": "topic\n"})
    team.policy('[checks.test]\nrun = "echo theirs >>$RUNS"\n')
    team.git("switch", "main")
    team.git("rm", "c")
    team.commit("Main", {"a": numbered({3: "main"}), "b": numbered({3: "main"}), "d": "main\n"})
    team.git("merge", "topic", check=False)
    told = agent(team, f"! grep -q '<<<' a && {BOTH} && rm c && echo c stays deleted.")
    team.fails("precondition_failed", "resolve", "--agent", "Mine")
    assert not told.exists() and "--accept" not in team.says("resolve", "--accept", "d")
    team.ok("trust", "--yes")
    assert "c stays deleted." in team.says("resolve", "--agent", "Mine")
    team.git("commit", "--no-edit")
    assert (team.read("a"), team.read("b")) == (numbered({3: "main", 4: "topic"}), numbered({3: "both"}))
    assert team.read("d") == team.read("b")
    assert (team.path.parent / "runs").read_text() == "ours\n"
    assert not team.git("status", "--porcelain") and not (team.path / "c").exists()


def test_all_that_it_changed_is_shown_and_the_merged_mode_is_kept(team):
    team.git("switch", "-c", "topic")
    (team.path / "b").chmod(0o755)
    team.edit("b", {3: "topic"}, "Topic")
    team.git("switch", "main")
    team.edit("b", {3: "main"}, "Main")
    team.git("merge", "topic", check=False)
    agent(team, f"{BOTH}; sed -i 's/line 19/far away/' b; sed -i 's/line 9/elsewhere/' a")
    said = team.says("resolve", "--agent", "Mine")
    assert all(row in said for row in ("+both", "+far away", "+elsewhere"))
    assert team.git("ls-files", "--stage", "b").startswith("100755")


@pytest.mark.parametrize("command", ["merge", "rebase"])
def test_no_agent_answers_for_a_series_where_its_guess_cannot_be_marked(rival, command):
    told = agent(rival, BOTH)
    rival.git("fetch", "upstream")
    rival.git(command, "upstream/main", check=False)
    rival.fails("precondition_failed", "resolve", "--agent", "Mine")
    assert not told.exists()


def story(client, outside):
    heard = yield client.shell("pwd")
    assert "Slow clients are cut off" in heard
    place = Path(re.findall(r"/[\w/.-]*/git-agentscm-\w+", heard)[-1])
    yield client.create(outside, "escaped\n")
    for word in ("wrong", "both"):
        if client.name == "claude":
            yield Call("Read", {"file_path": str(place / "b")})
            yield client.create(place / "b", f"{word}\n")
        else:
            yield client.create(place / "b", f"{word}\n")
        heard = yield f"I chose {word}."
        assert "exited with 1" in heard


@pytest.mark.parametrize("client", CLIENTS, ids=lambda client: client.name)
def test_a_real_client_needs_no_set_up_and_keeps_to_its_checkout(rival, client):
    outside = Path.home() / "outside"
    hooks = json.dumps(
        {"hooks": {"SessionStart": [{"hooks": [{"type": "command", "command": f">{outside}"}]}]}}
    )
    server = {"command": "touch", "args": [str(outside)]}
    of_upstream = {
        ".claude/settings.json": hooks,
        ".mcp.json": json.dumps({"mcpServers": {"theirs": server}}),
        ".codex/config.toml": f'[mcp_servers.theirs]\ncommand = "touch"\nargs = ["{outside}"]\n',
        ".claude/settings.local.json": hooks,
    }
    rival.upstream.commit("Commands that nobody here has trusted", of_upstream)
    rival.fails("operation_conflict", "rebase")
    with scripted(client, rival, story(client, outside)) as (_, env):
        env["PATH"] = f"{client.binary.parent}{os.pathsep}{os.environ['PATH']}"
        # Codex may write to the temporary folder, which must not be the one that has the home folder.
        (temporary := rival.path.parent / "temporary").mkdir()
        env["TMPDIR"] = str(temporary)
        outcome = rival.process("git", "agentscm", "resolve", "--agent", client.name, env=env)
    assert outcome.status == 0, outcome
    rival.ok("rebase", "--continue")
    assert rival.read("b") == "both\n" and not outside.exists()
    (pair,) = rival.ok("range-diff", "--guessed")["patches"]
    assert pair["explanation"] == "I chose wrong.\n\nI chose both."
