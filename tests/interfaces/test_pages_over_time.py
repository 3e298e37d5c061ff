"""What the pages say while the repository moves on: a collision, a slow reading, the feed, and a reload."""

import re
import shutil
import threading
import time

import pytest
from browser import browsing
from running import eventually
from served import serving
from world import numbered

from git_agentscm.interfaces.page import rendering
from git_agentscm.interfaces.page.readings import Reader, Visit

CLEAR, CLASH = "They do not collide", "the other no longer does"


def shown(reader, path, patience=None, **query):
    status, body = rendering.render(Visit(reader, patience, worktrees=True), path, query, served=True)
    return status, re.sub(r"<[^>]*>", "", body.decode().partition("<main")[2])


def test_an_address_outlives_new_names_a_commit_and_a_landing(team):
    reader, place = Reader(team.path, lambda problem: problem.message), team.path.parent / "wt"

    def page(a, b):
        status, text = shown(reader, "/collision", a=a, b=b)
        assert status == 200
        return text

    team.branch("one", a={3: "said by one"})
    team.branch("far", b={3: "far"})
    team.git("worktree", "add", "-b", "two", str(place), "main")
    (place / "a").write_text(numbered({3: "said by two"}))
    assert CLASH in page("one", tree := f"worktree:{place}") and CLEAR in page("one", "far")
    team.git("-C", str(place), "commit", "-am", "Two")
    team.git("branch", "alias", "one")
    assert CLASH in page("one", tree) and "the same commit" in page("one", "alias")
    (place / "other").write_text("More work\n")
    assert "+said by two" in page("one", tree) and "stacked" in page("two", tree)
    team.git("merge", "--ff-only", "one")
    text = page("one", "two")
    assert "one has nothing left" in text and "two does not land on main" in text and CLEAR not in text
    assert "+said by one" in text and "+said by two" in text
    assert CLEAR not in page("far", "two")
    team.git("branch", "-D", "one")
    status, text = shown(reader, "/collision", a="one", b="two")
    assert status == 404 and "two does not land on main" in text


@pytest.mark.parametrize("renamer", ["main", "one", "two"])
def test_both_sides_have_their_lines_whoever_renames_the_file(team, renamer):
    for name in ("one", "two"):
        team.branch(name, a={13: f"said by {name}"})
    team.git("switch", renamer)
    team.git("mv", "a", "moved")
    team.commit("Move", {"moved": "New\n" + team.read("moved")})
    (conflict,) = team.ok("collisions", "--diff")["collisions"][0]["conflicts"]
    assert conflict["path"] == "moved" and len(conflict["sides"]) == 2
    for side in conflict["sides"]:
        line = 14 if side["item"] == renamer else 13
        changed = [row for row in side["diff"].split("\n") if row.startswith(("+", "-"))]
        assert side["lines"] == [[line, line]] and changed[1:] == [f"+said by {side['item']}"]


def test_a_slow_reading_is_never_shown_as_current(team, tmp_path):
    """A filter holds up the reading of the worktree, for as long as a file is there."""
    team.branch("one", a={3: "one"})
    team.branch("two", b={3: "two"})
    hold, waiting = tmp_path / "hold", tmp_path / "waiting"
    team.git("config", "filter.slow.clean", f"while [ -e {hold} ]; do touch {waiting}; sleep 0.05; done; cat")
    team.write(".git/info/attributes", "note filter=slow\n")
    team.write("note", "Uncommitted\n")
    reader = Reader(team.path, lambda problem: problem.message)

    def page(patience=None):
        return shown(reader, "/collision", patience, a="one", b="two")[1]

    assert CLEAR in page()
    hold.touch()
    try:
        team.write("note", "Changed\n")
        assert "may no longer hold" in (text := page(0.01)) and CLEAR not in text
        eventually(waiting.exists)
        rival = team.git("commit-tree", "-p", "main", "-m", "Rival", "two^{tree}")
        team.git("branch", "-f", "one", rival)
        assert "still being read" in (text := page(0.01)) and CLEAR not in text
    finally:
        threading.Timer(0.2, hold.unlink).start()
    assert "Both change the same files" in page()


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("chromium"), reason="needs chromium")
def test_a_reload_erases_nothing_and_a_page_that_stays_says_its_age(team, tmp_path):
    for name in ("one", "two"):
        with team.on(name):
            team.commit(name, {f"file{number}": name for number in range(6)})
    with serving(team) as client, browsing(tmp_path) as browser:
        eventually(lambda: "<details" in client.get("/").text)
        search, lists, watched = tabs = [
            browser.open(str(client.base_url.join(page))) for page in ("activity", "", "?watch=1")
        ]
        search.text("form")
        search.value("document.querySelector('input').value = 'review rej'")
        lists.click("summary")
        watched.text("summary")
        age = "getComputedStyle(document.querySelector('.reload'), '::before').visibility"
        assert lists.value(age) == "hidden"
        team.ok("work", "start", "Something new")
        while "Something new" not in watched.text("main"):
            assert lists.value("performance.now()") < 120_000
            time.sleep(1)
        assert search.value("document.querySelector('input').value") == "review rej"
        assert lists.value("document.querySelector('details').open")
        lists.value("document.getAnimations().forEach(each => each.finish())")
        assert lists.value(age) == "visible" and not any(tab.overflows_at(320) for tab in tabs)
        lists.click(".reload a")
        eventually(lambda: "Something new" in lists.text("main"))
