"""Work that passes between agents and clones."""

import json
import shutil

from running import finished
from templates import built_once
from world import Team

from git_agentscm.interfaces.protocol.dispatch import Caller, dispatch

REF = "refs/agentscm/work"


def work(repo, who, *words):
    return repo.ok("--as", who, "work", *words)


@built_once
def clones(team):
    origin = team.clone("origin.git", "--bare")
    first, second = origin.clone("first"), origin.clone("second")
    work(first, "ada", "start", "Add a cache")
    converge(first, second)
    return first, second


def converge(first, second):
    for clone in (first, second, first):
        clone.ok("sync")


def test_the_change_record(team):
    team.policy('[checks.test]\nrun = "true"')
    team.git("switch", "-c", "cache")
    started = work(
        team, "ada", "start", "Add a cache", "--intent", "Reads are slow", "--scope", "src/", "--issue", "12"
    )
    assert "session_setups" not in team.ok("work", "show")
    work(team, "ada", "checkpoint", "--decision", "Use LRU", "--session", "s1", "--model", "m")
    work(
        team,
        "ada",
        "checkpoint",
        "--decision",
        "Cap it",
        "--ref",
        "version:2",
        "--blocker",
        "No disk",
        "--next",
        "Test",
    )
    work(team, "ada", "checkpoint", "--session", "s1", "--effort", "high")
    team.fails(
        "invalid_request", "--as", "ada", "work", "checkpoint", "--decision", "x", "--ref", "version:9"
    )
    team.ok("verify")
    record = team.ok("work", "show", started["work"]["id"][:8])
    assert [
        record[key]
        for key in ("state", "branch", "scope", "intent", "next_action", "source_issue", "unknowns")
    ] == [*("blocked", "cache", ["src"], "Reads are slow", "Test", "12", ["usage"])]
    assert record["source"] == {"kind": "git", "commit": team.rev("HEAD"), "tree": team.tree()}
    assert (record["decision"]["source_refs"], record["earlier_decisions"][0]["summary"]) == (
        ["version:2"],
        "Use LRU",
    )
    assert [(s["model"], s["effort"], s["permission_mode"]) for s in record["session_setups"]] == [
        ("m", "high", None)
    ]
    assert "test passed (observed, current)" in team.says("work", "show")
    team.change("a", {3: "later"})
    assert team.ok("work", "show")["latest_action"]["applicability"] == "stale"
    assert work(team, "ada", "checkpoint", "--unblock")["work"]["state"] == "active"
    assert "Cap it" in team.says("work", "brief")
    assert "Finished" in team.says("--as", "ada", "work", "finish")
    assert team.ok("work", "list")["items"] == []
    team.fails("precondition_failed", "--as", "ada", "work", "checkpoint", record["id"], "-m", "more")


def test_missing_usage_is_unknown(team):
    work(team, "ada", "start", "Work")
    assert work(team, "ada", "usage")["usage"]["input_tokens"] is None
    assert "unknown" in team.says("work", "usage")
    for _ in range(2):
        work(team, "ada", "usage", "--input-tokens", "100", "--output-tokens", "0", "--request-id", "u1")
    totals = work(team, "ada", "usage")["usage"]
    assert [totals[key] for key in ("input_tokens", "output_tokens", "cached_tokens", "complete")] == [
        100,
        0,
        None,
        True,
    ]
    totals = work(team, "bob", "usage", "--input-tokens", "5")["usage"]
    assert (totals["input_tokens"], totals["complete"]) == (105, False)


def test_a_request_id_replays_even_in_a_race(team):
    words = ("--as", "ada", "work", "start", "Once", "--request-id", "r1")
    results = [finished(p)["result"] for p in [team.race(*words) for _ in range(4)]]
    assert sorted(r["replayed"] for r in results) == [False, True, True, True]
    done = work(team, "ada", "finish", "--request-id", "r2")
    assert work(team, "ada", "finish", "--request-id", "r2") == done | {"replayed": True}
    assert team.ok(*words)["work"] == results[0]["work"]
    team.fails("request_id_reused", "--as", "ada", "work", "start", "Other", "--request-id", "r1")
    assert team.git("rev-list", "--count", REF) == "2"


def test_a_takeover_fences_the_old_lead(team):
    work(team, "ada", "start", "Work")
    team.fails("not_lead", "--as", "bob", "work", "checkpoint", "-m", "x")
    team.fails("invalid_request", "--as", "bob", "work", "handover", "--take")
    assert work(team, "bob", "handover", "--take", "-m", "ada is gone")["work"]["generation"] == 2
    for words in (["checkpoint", "-m", "x"], ["finish"], ["handover", "--to", "cy"]):
        assert "ada is gone" in team.fails("not_lead", "--as", "ada", "work", *words)["causes"][0]
    work(team, "bob", "handover", "--to", "ada")
    team.fails("not_lead", "--as", "ada", "work", "finish", "--generation", "1")
    work(team, "ada", "finish", "--generation", "3")


def test_the_reason_for_a_takeover_does_not_replace_where_the_work_stands(team):
    work(team, "ada", "start", "Work")
    work(team, "ada", "checkpoint", "-m", "half done")
    work(team, "bob", "handover", "--take", "-m", "ada is gone")
    record = team.ok("work", "show")
    assert (record["summary"], record["last_handover"]["summary"]) == ("half done", "ada is gone")


def test_what_the_old_lead_wrote_in_another_clone_has_no_effect(clones):
    first, second = clones
    work(first, "ada", "checkpoint", "--next", "Too late")
    work(first, "ada", "finish")
    for number in range(3):
        work(second, "bob", "usage", "--input-tokens", str(number))
    work(second, "bob", "handover", "--take", "-m", "mine now")
    second.ok("sync")
    assert "bob. Kept, but without effect: 2 events" in first.ok("sync")["notices"]["work_fenced"]["message"]
    converge(first, second)
    record = first.ok("work", "show")
    assert [record[key] for key in ("state", "lead_agent", "next_action", "fenced_events")] == [
        "active",
        "bob",
        None,
        2,
    ]
    assert second.ok("work", "show") == record


def test_rival_takeovers_are_a_conflict_until_the_next(clones):
    first, second = clones
    work(first, "bob", "handover", "--take", "-m", "one")
    work(second, "cy", "handover", "--take", "-m", "two")
    converge(first, second)
    assert sorted(first.ok("work", "show")["rival_leads"]) == ["bob", "cy"]
    assert "rivals" in [each["word"] for each in first.ok("report")["attention"]]
    for who in ("bob", "cy"):
        first.fails("not_lead", "--as", who, "work", "finish")
    assert work(first, "cy", "handover", "--take", "-m", "settled")["work"]["rival_leads"] == []


def test_order_does_not_come_from_clocks(team, monkeypatch):
    for year, title in ((2090, "First"), (1990, "Second")):
        monkeypatch.setenv("GIT_COMMITTER_DATE", f"{year}-01-01T00:00:00Z")
        work(team, "ada", "start", title, "--branch", title)
    assert [item["title"] for item in team.ok("work", "list")["items"]] == ["Second", "First"]


def test_search_and_its_pages(team):
    for number in range(5):
        work(
            team,
            "ada",
            "start",
            f"Größe 100% {number}",
            "--issue",
            f"https://example.com/issues/7{number}",
            "--branch",
            str(number),
        )
    page = team.ok("work", "search", " GRÖßE 100% ", "--limit", "3")
    work(team, "ada", "finish", page["items"][2]["id"])
    rest = team.ok("work", "search", "größe", "--cursor", page["next_cursor"])
    assert [item["branch"] for item in page["items"] + rest["items"]] == list("43210")
    assert (page["complete"], rest["complete"]) == (False, True)
    assert [item["state"] for item in team.ok("work", "search", "#72")["items"]] == ["done"]
    assert team.ok("work", "search", "1_0")["items"] == []
    for words in (["x", "--cursor", "1:wrk_none"], ["x" * 201], ["a\tb"], ["x", "--limit", "51"]):
        team.fails("invalid_request", "work", "search", *words)


def test_the_record_keeps_to_48_kib_and_counts_what_it_omits(team):
    def many(flag, number, size):
        return [word for n in range(number) for word in (flag, f"{n:03}" + '"' * (size - 3))]

    long = '"' * 2000
    work(team, "ada", "start", "Big", "--intent", long, "--next", long, *many("--scope", 40, 1000))
    for number in range(3):
        work(
            team,
            "ada",
            "checkpoint",
            "-m",
            long,
            "--decision",
            long,
            *many("--ref", 20, 1000),
            "--session",
            str(number),
        )
    work(team, "ada", "checkpoint", *many("--blocker", 5, 2000))
    printed = team.says("work", "show", "--json")
    record = json.loads(printed)["result"]
    assert 40 << 10 < len(printed.encode()) <= 48 << 10
    for name, total in {"scope": 40, "blockers": 5, "earlier_decisions": 2, "session_setups": 3}.items():
        assert len(record.get(name, [])) + record[f"{name}_omitted"] == total
    assert len(record["decision"]["source_refs"]) + record["decision"]["source_refs_omitted"] == 20
    assert (
        "limit is 2000"
        in team.fails("invalid_request", "work", "start", "x", "--intent", "x" * 2001)["message"]
    )


def test_an_altered_event_is_reported_and_the_original_survives_a_sync(clones):
    first, second = clones
    editing = Team.worktree(second, "editing", REF)
    (file,) = editing.path.glob("work/*/*.json")
    file.write_text(file.read_text().replace("Add a cache", "Forged"))
    second.git("update-ref", REF, editing.commit("Forge"))
    converge(second, first)
    record = second.ok("work", "show")
    assert (record["title"], record["completeness"]) == ("Add a cache", "partial")
    assert "altered" in record["notices"]["record_unreadable"]["message"]


def test_ended_work_that_is_left_unread_changes_no_answer(team):
    def answers():
        return [team.ok("work", *words) for words in (["brief"], ["list"], ["show"], ["show", keys[0]])]

    keys = []
    for number in range(6):
        keys.append(team.ok("work", "start", f"Task {number}")["work"]["id"])
        team.ok("work", "finish")
    warm = answers()
    assert [each["id"] for each in warm[0]["finished"]] == keys[:2:-1] and warm[2]["id"] == keys[-1]
    shutil.rmtree(team.path / ".git/agentscm/cache")
    assert answers() == warm
    team.ok("work", "usage", keys[0], "--input-tokens", "7")
    assert team.ok("work", "show", keys[0])["usage"]["input_tokens"] == 7
    team.ok("work", "start", "The newest")
    assert team.ok("work", "list", "--all")["items"][0]["title"] == "The newest"


def test_a_batch_is_recorded_in_order_and_once_and_its_actions_are_no_evidence(team):
    team.policy('[checks.test]\nrun = "true"\n[gates]\nchecks = ["test"]')
    team.ok("work", "start", "Add a cache")

    def checkpoint(**arguments):
        response = dispatch("work.checkpoint", "execute", arguments, Caller(team.path)).model_dump()
        return response["error"]["code"] if "error" in response else response["result"]["replayed"]

    before = team.rev(REF)
    assert checkpoint(events=[{"decision": "Lost"}, {"exit_status": 1}]) == "invalid_request"
    events = [{"ran": "make"}, {"decision": "One"}, {"decision": "Two", "next_action": "Old"}]
    assert [checkpoint(events=events, next_action="New", request_id="r") for _ in "12"] == [False, True]
    assert checkpoint(events=events[1:], next_action="New", request_id="r") == "request_id_reused"
    record = team.ok("work", "show")
    assert (team.rev(f"{REF}^"), record["work_version"], record["next_action"]) == (before, 5, "New")
    assert [each["summary"] for each in (record["decision"], *record["earlier_decisions"])] == ["Two", "One"]
    assert record["reported_action"] == {"command": "make", "exit_status": None}
    team.ok("work", "checkpoint", "--ran", "test", "--exit-status", "0")
    assert "test (exit status 0, self-reported)" in team.says("work", "show")
    assert not team.ok("gate", "status")["satisfied"]
