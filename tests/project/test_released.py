"""The two promises: programs keep working, and what was stored keeps opening."""

import pytest
from released import interface
from released.make_repository import PATCH
from world import ROOT


def test_nothing_that_programs_rely_on_has_changed():
    old, new = set(interface.FILE.read_text().splitlines()), interface.facts()
    assert interface.broken(old, new) == []
    assert new == old, "to promise what was added, run: python tests/released/interface.py"
    for fact in ("cli land: --quorum VALUE REQUIRED", "in land.quorum REQUIRED"):
        assert interface.broken(old, new | {fact}) == [fact]


def restore(repo, tmp_path, number):
    """A bundle has no settings, so those that `init` made are made again."""
    repo.git("switch", "--orphan", "unborn")
    repo.git("fetch", ROOT / f"tests/released/format-{number}.bundle", "refs/*:refs/*")
    repo.git("switch", "--detach", "main")
    for name in ("origin", "upstream"):
        repo.git("remote", "add", name, tmp_path / name)
    for ref in repo.refs("refs/agentscm/series"):
        name = ref.rpartition("/")[2]
        for key, value in {"Series": name, "Upstream": "upstream", "Downstream": "origin"}.items():
            repo.git("config", f"branch.{name}.agentscm{key}", value)
    return repo


@pytest.mark.parametrize("number", [1, 2])
def test_every_kind_of_record_of_a_release_opens(empty, tmp_path, number):
    repo = restore(empty, tmp_path, number)
    kinds = {ref.split("/")[2] for ref in repo.refs("refs/agentscm")}
    local = {"active", "journal", "oplog", "remotes", "runs", "timeline"}
    shared = {"leases", "memory", "publications", "recovery", "resolutions", "reviews", "series", "work"}
    assert kinds - {"conversations"} == local | shared
    found = repo.ok("doctor")["problems"]
    assert {each["code"] for each in found} == {"operation_stopped", "hook_missing"}, found

    assert repo.ok("operation", "status")["operation"]["kind"] == "rebase"
    repo.ok("operation", "abort", "-y")
    listed = repo.ok("patch", "list")
    assert [each["name"] for each in listed["patches"]] == ["set-the-policy", "patch-a", "patch-b"]
    patch = listed["patches"][1]
    assert (patch["purpose"], patch["scope"], patch["checks"][0]["run"]) == ("Why", ["a"], "true")
    assert (listed["disabled"][0]["reason"], listed["active"]["name"]) == ("Later", "draft")
    assert repo.ok("status")["downstream"]["state"] == "published"
    assert "++both" in repo.says("range-diff") and "publish to origin/main" in repo.says("log")
    assert repo.ok("lease", "list", "--events")["events"][0]["new_holder"] == "other"
    assert repo.gates("--rev", "topic") == {"test": "passed"}
    assert repo.ok("evidence", "show", "qa")["record"]["summary"] == "Tried"
    work = repo.ok("work", "show")
    assert (work["lead_agent"], work["decision"]["summary"], work["usage"]["input_tokens"]) == (
        "other",
        "Decided",
        5,
    )
    assert repo.ok("skill", "status")["runs"][0]["records"] == 1
    assert repo.ok("workflow", "status")["state"] == "passed"
    [saved] = [each for each in repo.ok("timeline", "list")["entries"] if "Saved" in each.values()]
    assert repo.git("show", f"{saved['commit']}:loose") == "uncommitted"
    assert repo.document("a.md")["content"] == "Published"
    assert repo.ok("review", "show", "topic")["review"]["status"] == "approved"
    request = repo.ok("pr", "status", "1")
    assert (request["forge_check"]["state"], request["external"]["ci"][0]["outcome"]) == (
        "success",
        "succeeded",
    )
    assert repo.land("topic") == (["topic"], {})

    repo.git("clone", "--mirror", ".", tmp_path / "origin")
    assert repo.ok("sync", "--records-only")["resolutions_received"] == 1


def test_what_format_2_added_opens(empty, tmp_path):
    repo = restore(empty, tmp_path, 2)
    repo.ok("operation", "abort", "-y")
    assert [each["text"] for each in repo.ok("inbox", "list", "--as", "other")["messages"]] == ["Hello"]
    [conversation] = repo.refs("refs/agentscm/conversations")
    said = repo.ok("work", "conversation", conversation.rpartition("/")[2])
    assert [each["text"] for each in said["events"]] == ["A wish"]

    repo.git("switch", "guessing")
    assert repo.ok("status")["guessed"] == ["beside-upstream"]
    repo.git("switch", "merging")
    assert repo.ok("status")["method"] == "merge"
    repo.git("switch", "packaging")
    repo.ok("export", str(tmp_path / "patches"))
    assert (tmp_path / "patches/series").read_text() == "# A comment\nc.patch\n"
    assert (tmp_path / "patches/c.patch").read_text() == PATCH
