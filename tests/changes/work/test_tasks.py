"""`work add`, `work ready` and `work claim`."""

import json
from pathlib import Path

from world import Repo


def add(repo, title, *words):
    return repo.ok("work", "add", title, *words, "--as", "ann")["work"]["id"]


def ready(repo):
    return [each["title"] for each in repo.ok("work", "ready")["items"]]


def claim(repo, *words):
    return Repo(Path(repo.ok("work", "claim", "--worktree", *words)["worktree"]["path"]))


def test_tasks_go_by_priority_and_age_and_last_if_their_scope_is_held(team):
    add(team, "Old")
    add(team, "Beside work", "--priority", "9", "--scope", "src/x.py")
    add(team, "Leased", "--priority", "8", "--scope", "docs")
    new = add(team, "New")
    team.ok("work", "checkpoint", new, "--priority", "1", "--as", "bob")
    assert ready(team) == ["Beside work", "Leased", "New", "Old"]
    assert team.ok("work", "status", "--as", "ann")["others"] == 0
    team.ok("work", "start", "Running", "--scope", "src", "--as", "bob")
    team.ok("lease", "acquire", "docs/a.md", "--as", "bob")
    assert ready(team) == ["New", "Old", "Beside work", "Leased"]
    team.fails("not_lead", "work", "handover", new, "--take", "-m", "Mine")
    assert team.ok("work", "claim", "--as", "cy")["work"]["id"] == new
    team.fails("precondition_failed", "work", "claim", new, "--as", "cy")


def test_what_can_never_land_is_refused_or_named(team):
    first = add(team, "First")
    second = add(team, "Second", "--after", first)
    assert "wrk_123456" in team.says("work", "add", "X", "--after", "wrk_123456", status=1)
    said = team.envelope("work", "checkpoint", first, "--after", second)["error"]["message"]
    assert said.endswith(f"First ({first}) after Second ({second}) after First ({first})")
    team.fails("precondition_failed", "work", "claim", second)
    team.ok("work", "finish", first, "--abandon", "--as", "bob")
    verdict = team.ok("work", "show", second)["verdict"]
    assert (verdict["state"], verdict["blockers"][0]["code"]) == ("blocked", "prerequisite_lost")
    assert f"First ({first}), which is abandoned" in team.fails("nothing_ready", "work", "claim")["causes"][0]
    team.ok(*verdict["next"].split()[2:])
    assert ready(team) == ["Second"]


def test_only_a_landing_frees_a_task_also_one_by_plain_git(team):
    first = add(team, "First")
    second = add(team, "Second", "--after", first)
    add(team, "Third", "--after", second)
    one = claim(team)
    one.commit("One", {"one": "1\n"})
    one.ok("propose")
    one.ok("work", "finish")
    assert ready(team) == []
    assert f"Second ({second}) can start now" in team.says("land", first, "--strategy", "squash")
    two = claim(team)
    assert two.read("one") == "1\n"
    two.commit("Two", {"two": "2\n"})
    two.ok("propose")
    team.git("merge", "second")
    assert ready(team) == ["Third"]
    assert "Third" in team.ok("land", "second")["notices"]["task_ready"]["message"]


def test_a_claim_that_was_killed_is_completed_and_one_given_back_keeps_its_edits(team):
    first = add(team, "First")
    add(team, "Second")
    team.hook("post-checkout", "rm $0; kill -9 $(ps -o ppid= -p $PPID)")
    assert team.start("work", "claim", "--worktree").wait() != 0
    one = claim(team)
    assert (one.git("branch", "--show-current"), ready(team)) == ("first", ["Second"])
    one.commit("Begun", {"begun": "1\n"})
    one.ok("propose")
    one.write("half", "more\n")
    one.ok("work", "handover", "--give-back")
    assert ready(team) == ["First", "Second"]
    assert claim(team, first, "--as", "bob").read("half") == "more\n"
    one.fails("not_lead", "work", "checkpoint", "-m", "Still mine?")
    one.ok("propose", "--as", "bob")
    assert team.ok("work", "show", first)["verdict"]["state"] == "in_review"


def test_the_remote_gives_each_task_to_one_claim_and_its_worktree_has_what_landed(crew):
    ann, bob = crew.ann, crew.bob
    tasks = [add(ann, "Same") for _ in range(2)]
    add(ann, "Last", "--after", tasks[0])
    crew.sync()
    private = add(ann, "Not shared", "--priority", "-1", "--after", tasks[1])
    racing = [each.start("work", "claim", "--as", "bot") for each in (ann, bob, ann, bob)]
    answers = [json.loads(each.communicate()[0]) for each in racing]
    assert sorted(each["result"]["work"]["id"] for each in answers if "result" in each) == sorted(tasks)
    assert private not in crew.origin.git("ls-tree", "-r", "refs/agentscm/work")
    ann.git("switch", "-c", "topic")
    ann.ok("work", "checkpoint", tasks[0], "--branch", "topic", "--as", "bot")
    ann.commit("One", {"one": "1\n"})
    ann.ok("land", "topic", "--push")
    address = bob.git("remote", "get-url", "origin")
    bob.git("remote", "set-url", "origin", f"{address}-gone")
    before = bob.refs()
    assert "nothing was claimed" in bob.says("work", "claim", status=1)
    assert bob.refs() == before
    bob.git("remote", "set-url", "origin", address)
    assert claim(bob).read("one") == "1\n"


def test_a_task_waits_for_what_either_clone_named_and_for_commits_that_it_cannot_see(crew):
    ann, bob = crew.ann, crew.bob
    first, second, last = (add(ann, title) for title in ("First", "Second", "Last"))
    crew.sync()
    ann.ok("work", "checkpoint", last, "--after", first)
    bob.ok("work", "checkpoint", last, "--after", second)
    one = claim(ann, first)
    one.commit("One", {"one": "1\n"})
    one.ok("work", "finish")
    crew.sync()
    assert len(bob.ok("work", "show", last)["verdict"]["blockers"]) == 2
    bob.ok("work", "checkpoint", last, "--not-after", second)
    assert ready(bob) == ["Second"]
    ann.ok("land", "first", "--strategy", "squash", "--push")
    crew.sync()
    bob.git("pull")
    assert ready(bob) == ["Second", "Last"]


def test_a_task_does_not_end_with_what_its_claimer_had_proposed_before(team):
    task = add(team, "Next")
    team.git("switch", "-c", "earlier")
    team.commit("Earlier", {"one": "1\n"})
    team.ok("propose")
    team.ok("work", "claim")
    team.ok("land", "earlier")
    assert team.ok("work", "show", task)["verdict"]["state"] == "working"


def test_a_task_that_was_claimed_before_it_had_a_branch_frees_nothing_until_that_lands(team):
    first = add(team, "First")
    add(team, "Second", "--after", first)
    team.ok("work", "claim")
    team.git("switch", "-c", "topic")
    team.commit("One", {"one": "1\n"})
    team.ok("propose")
    team.ok("work", "finish", first)
    assert ready(team) == []
    team.ok("land", "topic", "--strategy", "squash")
    assert ready(team) == ["Second"]
