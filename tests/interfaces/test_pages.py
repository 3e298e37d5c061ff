"""The pages: in a real browser, and as a reader sees their text."""

import re
import shutil
import socket

import pytest
from browser import browsing
from running import eventually
from served import BRANCH, TITLE, Page, serving
from world import Repo, numbered


def written(repo):
    return Page(repo.says("report", "--html")).texts


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("chromium"), reason="needs chromium")
def test_a_reviewer_with_several_tabs_and_a_remote_that_never_answers(busy, tmp_path):
    busy.ok("review", "comment", busy.review, "-m", TITLE, "--path", "b", "--line", "3", "--as", "bob")
    with socket.create_server(("127.0.0.1", 0)) as silent, browsing(tmp_path) as browser:
        busy.git("remote", "add", "slow", f"git://127.0.0.1:{silent.getsockname()[1]}/r")
        busy.git("config", "agentscm.leaseRemote", "slow")
        with serving(busy) as client:
            # On a busy machine more than the remote's part is slow at first.
            eventually(lambda: 'class="arcs"' in (page := client.get("/").text) and 'class="fate' in page)
            first, second, third, fourth = tabs = [browser.open(f"{client.base_url}?x={n}") for n in range(4)]
            for tab in tabs:
                assert "still being read" in tab.text("#leases") and TITLE in tab.text("#work")
                assert tab.value("document.title") == "fork · git agentscm"
            assert first.value("getComputedStyle(document.querySelector('section')).borderRadius") == "8px"
            assert first.value(
                "[...document.querySelectorAll('.arcs path')].map(p => p.classList[0]).join()"
            ) == ("same-file,same-file,conflict")
            assert not first.overflows_at(320)

            first.click("#reviews li a")
            assert BRANCH in first.text("#review") and TITLE in first.text("#comments")
            assert "+one" in first.text("#diff div.added") and "missing" in first.text("#gates")
            second.click("#collisions li a")
            assert re.search(r"(?s)line 3.*\+one.*rival.*\+two", second.text(".sides"))
            third.click(".fate.bad")
            assert "Upstream a" in third.text("#fate")
            fourth.click("#work li a")
            assert "Test it" in fourth.text("#work dl")
            assert not any(tab.overflows_at(320) for tab in tabs)
            assert not any(tab.value("document.querySelectorAll('script, img').length") for tab in tabs)


def test_every_link_leads_to_a_page_and_the_pages_follow_the_repository(busy):
    # The fixture may have been built long ago, for another test.
    busy.git("fetch", "upstream")
    busy.ok("evidence", "record", "qa", "--result", "passed", "-m", "Tried")
    busy.git("switch", "rival")
    with serving(busy, "--collisions-repo", ".") as client:
        pages, waiting = {}, ["./"]
        while waiting:
            reply = client.get(link := waiting.pop())
            pages[link] = Page(reply.text)
            assert reply.status_code == 200 and "could not be read" not in reply.text, link
            assert pages[link].tags.isdisjoint({"script", "img"})
            waiting = [*{*waiting, *(each for each in pages[link].links if each[0] != "#")} - pages.keys()]
        kinds = {link[2:].partition("?")[0] for link in pages}
        assert kinds == {"", "series", "patch", "collision", "review", "work", "activity"}
        overview = pages["./"].texts
        assert "1 clean, 1 in conflict" in overview["series"] and "upstream" not in overview["collisions"]
        assert "Today" in pages["./activity"].texts["activity"]
        absent = client.get("/review?id=rev_000000000")
        assert (absent.status_code, absent.headers["content-type"]) == (404, "text/html; charset=utf-8")
        lost = client.get("/reviews/1", headers={"Accept": "text/html"})
        assert (lost.status_code, Page(lost.text).links) == (404, {"../"})
        assert client.get("/v1/other", headers={"Accept": "text/html"}).json()["error"] == "not_found"
        busy.ok("work", "start", "Something new")
        assert "Something new" in Page(client.get("/").text).texts["work"]


def test_the_file_names_a_part_that_cannot_be_read_and_shows_the_rest(busy):
    busy.git("update-ref", "refs/agentscm/leases", "HEAD")
    busy.says("report", "--html", "status.html")
    page = Page(busy.read("status.html"))
    assert "could not be read" in page.texts["leases"] and TITLE in page.texts["work"]
    assert "there may be more" in page.texts["attention"] and all(link[0] == "#" for link in page.links)
    assert list(busy.ok("report")["unavailable"]) == ["leases"]
    busy.git("tag", "rival", "main")
    assert [e["status"]["satisfied"] for e in busy.ok("report")["gates"] if e["branch"] == "rival"] == [False]
    assert "1 pair in conflict" in busy.says("report")
    assert "cannot be written" in busy.says("report", "--html", "no/such/folder", status=1)


def test_gates_count_every_branch_and_judge_what_a_review_proposes(team):
    team.policy('[checks.test]\nrun = "! grep -q broken a"\n[gates]\nchecks = ["test"]')
    team.branch("topic", a={3: "broken"})
    team.submit("topic")
    team.fails("check_failed", "verify", "--rev", "topic")
    team.branch("topic", a={3: "mended"})
    team.ok("verify", "--rev", "topic")
    for number in range(22):
        team.git("branch", f"b{number}", team.git("commit-tree", "-p", "main", "-m", number, team.tree()))
    texts = written(team)
    assert "Satisfied on 1 of 25." in texts["gates"] and "as under review test: failed" in texts["gates"]
    assert "topic has commits that its review lacks" in texts["attention"]


def test_a_broken_policy_leaves_the_other_branches_judged(team):
    for name, text in (("broken", "[gates"), ("sound", '[checks.t]\nrun = "true"\n[gates]\nchecks = ["t"]')):
        with team.on(name):
            team.policy(text)
    assert re.search("not judged: broken .*sound .* t: missing", written(team)["gates"])


def test_a_patch_that_upstream_reverted_is_not_clean_and_a_forecast_counts_as_seen(series):
    series.upstream.edit("a", {3: "fork"}, "Patch a")
    series.upstream.git("revert", "--no-edit", "HEAD")
    series.ok("rebase", "-n")
    text = written(series)["series"]
    assert (
        "had 3 new commits" in text
        and "reverted in" in text
        and "then reverted it" in written(series)["attention"]
    )


def test_an_empty_repository_a_trunk_and_what_is_left_out(tmp_path):
    Repo(tmp_path).git("init", "--initial-branch=trunk", "r")
    repo = Repo(tmp_path / "r")
    assert "no commits yet" in repo.says("report", "--html")
    repo.commit("Start", {"a": numbered()})
    old = {"GIT_COMMITTER_DATE": "1500000000 +0000"}
    repo.git("branch", "idle", repo.git("commit-tree", "-p", "trunk", "-m", "Old", repo.tree(), env=old))
    text = Page(repo.says("report", "--html", "--no-worktrees")).texts["collisions"]
    assert "in flight on trunk" in text and "1 branch without a commit" in text and "uncommitted work" in text


def test_idle_branches_are_compared_and_one_that_is_gone_is_no_all_clear(team, monkeypatch):
    team.branch("new", a={3: "new"})
    monkeypatch.setenv("GIT_COMMITTER_DATE", "1500000000 +0000")
    team.branch("old", a={3: "old"})
    with serving(team) as client:
        assert "the other no longer does" in client.get("/collision?a=old&b=new").text
        assert [client.get(f"/collision{query}").status_code for query in ("", "?a=gone&b=new")] == [404, 404]


def test_a_review_says_that_it_conflicts_and_outlives_a_broken_policy(team):
    team.branch("topic", a={3: "topic"})
    team.submit("topic")
    with serving(team) as client:
        assert "git agentscm accept" in client.get("/review?id=topic").text
        team.edit("a", {3: "main"}, "Meanwhile")
        text = Page(client.get("/review?id=topic").text).texts["review"]
        assert "it conflicts with main in 1 file: a" in text and "accept" not in text
        team.policy("[[[")
        texts = Page(client.get("/review?id=topic").text).texts
        assert "No approval can be counted: on main" in texts["review"] and "+topic" in texts["file-1"]
