"""The whole way through a real Gitea."""

import shutil

import gitea as server
import pytest
from gitea import PASSWORD, until
from served import TITLE, Page, serving
from world import Repo, Team

pytestmark = [pytest.mark.slow, pytest.mark.skipif(not shutil.which("gitea"), reason="needs gitea")]
GATED = '[checks.test]\nrun = "true"\n[gates]\nchecks = ["test"]'


@pytest.fixture(scope="module")
def gitea():
    with server.running() as found:
        yield found


def log_in(clone, gitea, user):
    """With a password in git's credential store, which is all that the forge gets too."""
    file = clone.path.parent / f"credentials-{user}"
    file.write_text(gitea.url.replace("//", f"//{user}:{PASSWORD}@") + "\n")
    clone.git("config", "credential.helper", f"store --file {file}")
    clone.git("config", "agentscm.forge.provider", "gitea")


def clone_as(tmp_path, gitea, name, user):
    Repo(tmp_path).git("clone", f"{gitea.url}/{name}.git", user)
    clone = Team.__new__(Team)
    clone.path = tmp_path / user
    log_in(clone, gitea, user)
    return clone


@pytest.fixture
def hosted(team, gitea):
    team.name = gitea.new_repository("ann")
    team.api = lambda method, path, *body, **how: gitea.ask(
        "ann", method, f"/repos/{team.name}{path}", *body, **how
    )
    team.git("remote", "add", "origin", f"{gitea.url}/{team.name}.git")
    log_in(team, gitea, "ann")
    team.policy(GATED)
    team.git("push", "-u", "origin", "main")
    until(lambda: not team.api("GET", "")["empty"])
    return team


def test_a_request_from_the_draft_to_the_merge(hosted, gitea, monkeypatch):
    monkeypatch.setenv("GITEA_TOKEN", gitea.token("ann"))
    hosted.git("config", "agentscm.forge.statuses", "true")
    hosted.branch("topic", a={3: "topic"})
    hosted.commit("Add a workflow", {".gitea/workflows/ci.yml": WORKFLOW})
    hosted.git("push")

    def status():
        newest = hosted.api("GET", f"/commits/{hosted.rev('topic')}/status")["statuses"]
        return {each["context"]: each["status"] for each in newest}

    opened = hosted.ok("pr", "create", "topic", "--draft", "--title", "First")
    assert (opened["action"], opened["url"]) == ("created", f"{gitea.url}/{hosted.name}/pulls/1")
    assert status() == {"agentscm/gates": "pending"}
    assert opened["draft"] and hosted.says("pr", "status", "topic").startswith("#1 draft: ")
    hosted.ok("verify", "--rev", "topic")
    assert hosted.ok("pr", "create", "topic", "--title", "Second")["action"] == "updated"
    (there,) = hosted.api("GET", "/pulls?state=all")
    assert (there["title"], there["draft"], status()) == ("WIP: Second", True, {"agentscm/gates": "success"})

    hosted.api("PATCH", "/pulls/1", {"title": "Second"})
    until(lambda: hosted.api("POST", "/pulls/1/merge", {"Do": "merge"}, check=False))
    hosted.git("pull")
    until(lambda: hosted.api("GET", f"/actions/runs?head_sha={hosted.rev('main')}")["total_count"])
    seen = hosted.ok("pr", "status", "1", "--refresh")
    assert (seen["state"], seen["merge_commit"]) == ("merged", hosted.rev("main"))
    assert seen["external"]["state"] == "observed"
    assert [(run["name"], run["outcome"]) for run in seen["external"]["ci"]] == [("ci.yml", "pending")]


def test_the_overview_links_to_a_request_until_it_is_merged(hosted, gitea):
    hosted.branch("topic", a={3: "topic"})
    hosted.ok("verify", "--rev", "topic")
    hosted.ok("pr", "create", "topic", "--title", TITLE)
    (there,) = hosted.api("GET", "/pulls")
    with serving(hosted) as client:

        def page():
            return Page(until(lambda: "still being read" not in (text := client.get("/").text) and text))

        shown = page()
        assert f"open #1 {TITLE} by" in shown.texts["requests"] and there["html_url"] in shown.links
        assert "script" not in shown.tags
        until(lambda: hosted.api("POST", "/pulls/1/merge", {"Do": "merge"}, check=False))
        hosted.ok("pr", "refresh")
        assert "requests" not in page().texts


WORKFLOW = (
    "on:\n  push:\n    branches: [main]\njobs:\n  t:\n    runs-on: none\n    steps:\n      - run: 'true'\n"
)


@pytest.mark.parametrize("closed_before", [0, 1])
def test_a_request_that_someone_opened_by_hand_is_adopted_among_many(hosted, closed_before):
    topic, base = "fix/#1", "release/1"
    hosted.branch(topic, a={3: "topic"})
    hosted.git(
        "push", "origin", f"main:refs/heads/{base}", *(f"{topic}:{e}" for e in (topic, "two", "three"))
    )
    for number, name in enumerate([topic] * closed_before + [topic, "two", "three"], 1):
        asked = {"head": name, "base": base, "title": name}
        until(lambda asked=asked: hosted.api("POST", "/pulls", asked, check=False))
        if number == closed_before:
            hosted.api("PATCH", "/pulls/1", {"state": "closed"})
    found = hosted.ok("pr", "create", topic, "--base", base)
    assert (found["action"], found["number"]) == ("adopted", 1 + closed_before)
    assert hosted.api("GET", f"/pulls/{4 + closed_before}", check=False) is None


def test_a_fork_publishes_submits_a_patch_and_meets_a_protected_branch(hosted, gitea, tmp_path):
    name = gitea.ask("bob", "POST", f"/repos/{hosted.name}/forks", {})["full_name"]
    bob = clone_as(tmp_path, gitea, name, "bob")
    bob.git("remote", "add", "-f", "upstream", f"{gitea.url}/{hosted.name}.git")
    bob.edit("a", {3: "fork"}, "Patch a")
    bob.edit("b", {3: "fork"}, "Patch b")
    bob.ok("init")
    bob.ok("verify")
    bob.ok("publish")
    assert [bob.ok("patch", "submit", "patch-b")["action"] for _ in range(2)] == ["created", "unchanged"]
    (there,) = hosted.api("GET", "/pulls")
    assert (there["title"], there["head"]["repo"]["full_name"]) == ("Patch b", name)
    assert [each["filename"] for each in hosted.api("GET", "/pulls/1/files")] == ["b"]

    gitea.ask("bob", "POST", f"/repos/{name}/branch_protections", {"rule_name": "main", "enable_push": True})
    hosted.edit("d", {3: "upstream"}, "Upstream d")
    hosted.git("push")
    bob.ok("rebase")
    bob.ok("verify")
    before = bob.git("ls-remote", "origin")
    error = bob.fails("publication_rejected", "publish")
    assert "protected" in " ".join(error["causes"]) and bob.git("ls-remote", "origin") == before
    bob.ok("publish", "--propose")
    assert "publish --promote --append" in " ".join(
        bob.fails("publication_rejected", "pr", "promote")["causes"]
    )
    bob.ok("pr", "promote", "--append")

    eve = clone_as(tmp_path, gitea, name, "eve")
    eve.ok("init")
    assert (eve.names(), eve.tree()) == (["patch-a", "patch-b"], bob.tree())
    said = eve.says("lease", "acquire", "a", "--remote", "origin", status=1)
    assert "does not let you push" in said and "remotePrefix" not in said
