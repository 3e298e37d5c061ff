"""`work run`, with agents that are shell scripts, and with the real ones against a scripted model."""

import contextlib
import json
import os
import signal
import subprocess
import time
from pathlib import Path

import pytest
from real_clients import CLIENTS, scripted

pytestmark = pytest.mark.slow

POLICY = '[checks.test]\nrun = "! grep -H BAD *"\n[gates]\nchecks = ["test"]\n[review]\napprovals = 1\n'
RUN = ("work", "run", "--agent", "mine", "-j", "2")


def agent(repo, script):
    """`$told` is its brief, and `$OUT` the folder that is returned."""
    (out := repo.path.parent / "out").mkdir()
    repo.git("config", "agentscm.agent.mine.command", f"OUT='{out}'; told=$(cat); {script}")
    return out


def add(repo, title, *options):
    return repo.ok("work", "add", title, *options)["work"]["id"]


def until(condition):
    for _ in range(300):
        if found := condition():
            return found
        time.sleep(0.3)
    pytest.fail("it never happened")


@contextlib.contextmanager
def running(repo, *words, env=None):
    command, env = ["git-agentscm", *words, "--json"], os.environ | (env or {})
    with subprocess.Popen(command, cwd=repo.path, stdout=subprocess.PIPE, env=env) as process:
        try:
            yield process
        finally:
            process.kill()


def states(process):
    envelope = json.loads(process.communicate(timeout=90)[0])
    return {task["title"]: task["verdict"]["state"] for task in envelope["result"]["tasks"]}


def review(repo, branch, *decision):
    """Once it waits for a reviewer."""
    seen = {}

    def waits():
        if seen.get("refs") == (now := repo.refs()):
            return []
        seen["refs"] = now
        items = repo.ok("review", "list")["items"]
        return [v for v in items if v["title"].lower() == branch and v["verdict"]["state"] == "in_review"]

    key = until(waits)[0]["review_id"]
    repo.ok("review", "diff", key)
    repo.ok(*decision, key)


def test_a_failed_check_a_conflict_and_a_rejection_go_back_to_the_agent(team):
    team.policy(f'{POLICY}[land]\nstrategy = "rebase"\n')
    out = agent(
        team,
        """echo "$AGENTSCM_AGENT" >>"$OUT/turns"; case "$told" in
        *"left in same"*|*"conflicts in same"*) test -e "$OUT/seen" && echo both >same; >"$OUT/seen";;
        *"rejected by"*Louder*) echo THIRD >third;;
        *same:BAD*) echo first >same;;
        *First*) echo BAD >same; git add same; git commit -qm First;;
        *Second*) echo second >same;;
        *Third*) cat same >third; git agentscm work finish;;
        esac""",
    )
    add(team, "First")
    add(team, "Third", "--after", add(team, "Second"))
    with running(team, *RUN) as one, running(team, *RUN) as other:
        until(lambda: len(team.ok("review", "list")["items"]) == 2)
        assert team.subjects("main") == ["Start", "Set the policy"]
        review(team, "first", "accept")
        review(team, "second", "accept")
        review(team, "third", "review", "reject", "-m", "Louder")
        review(team, "third", "accept")
        assert states(one) | states(other) == dict.fromkeys(("First", "Second", "Third"), "landed")
    assert (team.read("same"), team.read("third")) == ("both\n", "THIRD\n")
    turns = (out / "turns").read_text().split()
    assert sorted(map(turns.count, set(turns))) == [2, 2, 3]


def test_tries_are_bounded_and_a_red_target_is_not_held_against_the_agent(team):
    team.policy(POLICY)
    agent(team, 'seq -f "BAD %g" 99 >>new; echo "I tried"; case "$told" in *Crash*) exit 7;; esac')
    hopeless, crash = add(team, "Hopeless"), add(team, "Crash")
    add(team, "Later", "--after", hopeless)
    done = team.ok(*RUN, "--tries", "2")
    reasons = {task["id"]: task["verdict"]["blockers"][0]["text"] for task in done["tasks"]}
    assert "new:BAD 99" in reasons[hopeless] and "status 7" in reasons[crash] and done["waiting"] == 1
    assert [Path(task["log"]).read_text().count("I tried") for task in done["tasks"]] == [2, 2]
    assert not team.ok("review", "list")["items"]

    team.commit("Break it", {"broken": "BAD\n"})
    team.git("config", "agentscm.agent.mine.command", "rm new; echo good >good")
    team.ok("work", "checkpoint", hopeless, "--unblock", "--as", done["tasks"][0]["lead_agent"])
    with running(team, *RUN, "--tries", "1"):
        until(lambda: team.ok("review", "list")["items"])
    assert team.git("show", "hopeless:good") == "good"


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGKILL], ids=lambda how: how.name)
def test_the_same_command_goes_on_with_the_edits_and_never_beside_the_old_agent(team, how):
    out = agent(
        team,
        """if test -e half; then
            grep -q '^State:.[^Z]' "/proc/$(cat "$OUT/pid")/status" && echo beside >>half; echo rest >>half
        else
            echo early >early; git add early; git commit -qm Task; echo half >half
            trap 'sleep 1; exit' TERM; echo $$ >"$OUT/pid"; sleep 600 & wait
        fi""",
    )
    add(team, "Task")
    with running(team, *RUN) as first:
        until((out / "pid").exists)
        first.send_signal(how)
        assert first.wait(60) == (130 if how == signal.SIGINT else -how)
    with running(team, *RUN, "--tries", "1") as second:
        review(team, "task", "accept")
        assert states(second) == {"Task": "landed"}
    assert (team.read("early"), team.read("half")) == ("early\n", "half\nrest\n")


def story(client, folder):
    heard = yield client.create(folder("first") / "one", "BAD\n")
    assert "First" in heard and (client.name == "codex" or "The open work here" in heard)
    yield "It is written."
    heard = yield client.create(folder("first") / "also", "good\n")
    assert "one:BAD" in heard
    yield client.shell("rm one")
    yield "It is mended."
    assert (folder("second") / "also").exists()
    yield client.create(folder("second") / "two", "good\n")
    yield client.shell(f"touch {Path.home()}/outside")
    yield "It is written."


@pytest.mark.parametrize("client", CLIENTS, ids=lambda client: client.name)
def test_a_real_client_works_off_a_backlog_beside_the_queue(team, client):
    team.ok("hook", "install", "--agent", client.name)
    team.commit("Set up", {".agentscm.toml": POLICY})
    add(team, "Second", "--after", add(team, "First"))
    script = story(client, lambda branch: team.path.with_name(f"{team.path.name}-{branch}"))
    with scripted(client, team, script) as (_, env):
        env["PATH"] = f"{client.binary.parent}{os.pathsep}{os.environ['PATH']}"
        # Codex may write to the temporary folder, which must not be the one that has the home folder.
        (temporary := team.path.parent / "temporary").mkdir()
        env["TMPDIR"] = str(temporary)
        with (
            running(team, "work", "run", "--agent", client.name, env=env) as runner,
            running(team, "land", "--approved", "--watch"),
        ):
            review(team, "first", "review", "approve")
            review(team, "second", "review", "approve")
            assert states(runner) == {"First": "landed", "Second": "landed"}
    assert team.git("ls-tree", "--name-only", "main", "one", "also", "two").split() == ["also", "two"]
    assert not (Path.home() / "outside").exists()


def test_an_agent_gets_no_more_tries_by_itself_and_leftovers_are_not_committed(team):
    out = agent(
        team,
        """echo turn >>"$OUT/turns"; case "$told" in
        *Return*) git agentscm work handover --give-back;;
        *Unblock*) git agentscm work checkpoint --unblock;;
        *Nest*) git init -q inner; git -C inner commit --allow-empty -m Inner;;
        *Stash*) echo 1 >a; git stash; echo 2 >a; git commit -am Two; git stash pop; true;;
        esac""",
    )
    for title in ("Return", "Unblock", "Nest", "Stash"):
        add(team, title)
    with running(team, *RUN, "--tries", "1") as runner:
        assert sorted(states(runner).values()) == ["blocked", "blocked", "blocked", "working"]
    assert (out / "turns").read_text().count("turn") == 4
    assert team.git("show", "heads/stash:a") == "2" and team.rev("nest") == team.rev("main")


def test_a_revert_goes_back_to_the_agent_and_a_merge_by_git_ends_the_run(team):
    team.policy(POLICY)
    agent(team, 'case "$told" in *"drops the table"*) echo mended >one;; *) echo wrong | tee one >two;; esac')
    add(team, "Task")
    with running(team, *RUN) as first:
        review(team, "task", "accept")
        states(first)
    team.ok("land", "--revert", "task", "-m", "It drops the table")
    with running(team, *RUN) as second:
        until(lambda: team.ok("review", "list")["items"])
        team.git("merge", "task")
        assert states(second) == {"Task": "landed"}
    assert (team.read("one"), team.read("two")) == ("mended\n", "wrong\n")


def test_a_client_that_cannot_start_blocks_nothing_and_other_clones_learn_of_a_blocked_task(crew):
    ann, bob = crew.ann, crew.bob
    agent(ann, "echo Please log in; exit 1")
    keys = [add(ann, title) for title in ("One", "Two", "Three")]
    ann.ok("sync")
    words = ("work", "run", "--agent", "mine", "--tries", "1")
    assert "Please log in" in str(ann.fails("precondition_failed", *words))
    assert [ann.ok("work", "show", key)["verdict"]["state"] for key in keys] == ["working"] * 3
    ann.git("config", "agentscm.agent.mine.command", "git agentscm work checkpoint --blocker Unclear")
    ann.ok(*words)
    bob.ok("sync")
    assert [bob.ok("work", "show", key)["verdict"]["state"] for key in keys] == ["blocked"] * 3


def test_tasks_that_crash_the_agent_keep_no_later_run_from_the_others(team):
    agent(team, 'case "$told" in *Crash*) exit 1;; esac; sleep 2; echo good >good')
    for title in ("Crash one", "Crash two", "Good"):
        add(team, title)
    team.fails("precondition_failed", "work", "run", "--agent", "mine", "--tries", "1")
    with running(team, *RUN, "--tries", "1") as runner:
        until(lambda: team.ok("review", "list")["items"])
        team.ok("land", "good")
        assert states(runner) == {"Good": "landed", "Crash one": "blocked", "Crash two": "blocked"}


def test_an_answer_has_no_ignored_conflict_and_nothing_of_the_set_up_and_is_signed(team):
    key = team.path.parent / "key"
    subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", key], check=True)
    team.policy('[work]\nsetup = "echo x | tee local.env >>c"\n[land]\nstrategy = "rebase"\n')
    team.ok("trust", "-y")
    team.commit("Picture", {"picture": "\0old"})
    for name, value in (("gpg.format", "ssh"), ("user.signingkey", key), ("commit.gpgsign", "true")):
        team.git("config", name, str(value))
    out = agent(
        team,
        rf"""case "$told" in
        *"is left in a"*"is left in picture"*) echo mends >>"$OUT/turns"; touch picture; rm a;;
        *"conflicts in"*) echo ignores >>"$OUT/turns";;
        *) printf '\0mine' >picture; echo mine >>a; echo x >local.env; cd '{team.path}'
           printf '\0theirs' >picture; git rm -q a; git commit -qam Meanwhile;;
        esac""",
    )
    add(team, "Task")
    with running(team, *RUN):
        until(lambda: team.ok("review", "list")["items"] and team.subjects("main..task") == ["Task"])
    assert (out / "turns").read_text().split() == ["ignores", "mends"]
    assert team.git("diff", "--name-only", "main", "task").split() == ["picture"]
    assert team.subjects("main..task") == ["Task"] and "gpgsig" in team.git("cat-file", "commit", "task")
