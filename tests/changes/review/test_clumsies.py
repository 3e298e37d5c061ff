"""The requests and replies that a client of Clumsies expects."""

import pytest
from world import numbered


@pytest.mark.parametrize("whole", [True, False], ids=["the candidate's own", "one object"])
def test_a_resolved_state(team, whole):
    team.publish_drafts(team.store("one.md", numbered()))
    mine = team.replace("one.md", "line 5\n", "mine\n", "--as", "ann")
    team.write("../theirs", numbered({5: "theirs"}))
    team.publish_drafts(
        team.ok("draft", "create", "--memory", "--update", "one.md", "../theirs")["draft"]["draft_id"]
    )
    found = team.ok("draft", "reconcile", mine, "--as", "ann")
    text = numbered({5: "mine"})
    state = {"exists": True, "resource": {"scope": "org", "path": "one.md"}, "content": {"content": text}}
    asked = {"draft_id": mine, "expected_draft_version": 1, "candidate_id": found["candidate_id"]}
    asked["resolved_state"] = found["draft_state"] if whole else state
    made = team.call(
        "review.create", identity="ann", expected_commit=found["current_commit_id"], drafts=[asked]
    )
    assert (made["draft"]["status"], made["comments"]) == ("submitted", [])
    assert made["drafts"][0]["draft"]["version"] == team.ok("draft", "show", mine)["draft"]["version"]
    assert [each["content"] for each in made["operations"]] == [{"content": text}]


def test_the_events_go_on_from_the_cursor_of_a_batch(team):
    key = team.store("one.md", "One")
    operation = {"action": "update", "resource": {"path": "one.md"}, "content": {"content": "Two"}}
    item = {"local_operation_id": "1", "draft_id": key, "expected_draft_version": 1, "operation": operation}
    cursor = team.call("draft.batch", daemon_installation_id="dmi_1", operations=[item])["cursor"]
    assert team.ok("draft", "events", "--after-cursor", cursor)["events"] == []
    team.ok("draft", "show", key)
    team.ok("draft", "discard", key)
    assert [each["kind"] for each in team.ok("draft", "events", "--after-cursor", cursor)["events"]] == [
        "discarded"
    ]


def test_a_draft_names_its_project_and_scope(team):
    shown = team.ok("draft", "show", team.store("one.md", "One"))
    assert (shown["draft"]["project_id"], shown["draft"]["resource"]) == (team.path.name, {"scope": "org"})
    assert shown["operations"][0]["resource"]["scope"] == "org"
    operation = {"action": "create", "resource": {"scope": "project", "path": "two.md"}}
    operation["content"] = {"content": "Two"}
    assert team.call("draft.create", memory=True, operations=[operation])["code"] == "invalid_request"

    team.git("init", "--bare", shared := team.path.parent / "shared.git")
    team.policy(f'[memory]\nrepository = "{shared}"\nproject = "web"\n')
    for scope in ("project", "org"):
        draft = team.ok("memory", "store", f"{scope}.md", "--content", "Text", "--scope", scope)["draft"]
        assert draft["resource"] == {"scope": scope}
    assert draft["project_id"] == "web"


def test_the_conflict_of_a_bundle_gives_both_versions(team):
    team.ok("memory", "bundle", "create", "mine")
    said = team.fails("version_conflict", "memory", "bundle", "delete", "mine", "--expected-version", "9")
    assert [said["details"][key] for key in ("entity", "expected_version", "actual_version")] == [
        "bundle",
        9,
        1,
    ]
