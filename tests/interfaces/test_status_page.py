"""The status page, in a real browser."""

import os
import shutil
from html.parser import HTMLParser

import pytest
from served import BRANCH, TITLE, serving


class Page(HTMLParser):
    def __init__(self, markup):
        super().__init__()
        self.tags, self.links, self.texts, self.part = set(), set(), {}, "head"
        self.feed(markup)

    def handle_starttag(self, tag, attrs):
        self.tags.add(tag)
        self.links |= {value for name, value in attrs if name in ("href", "src")}
        self.part = dict(attrs).get("id", self.part)

    def handle_data(self, data):
        self.texts.setdefault(self.part, []).append(data)


def browse(repo, url, *options):
    quiet = [
        "--disable-background-networking",
        "--disable-component-update",
        "--disable-sync",
        "--no-first-run",
    ]
    root = ["--no-sandbox"] * (os.geteuid() == 0)
    profile = f"--user-data-dir={repo.path.parent}/profile"
    done = repo.process("chromium", "--headless", "--disable-gpu", *quiet, *root, profile, *options, url)
    assert done.status == 0, done.err
    return done


@pytest.mark.skipif(not shutil.which("chromium"), reason="needs chromium")
def test_others_text_stays_text_and_the_style_passes_its_own_policy(busy):
    with serving(busy) as client:
        done = browse(busy, str(client.base_url), "--dump-dom", "--enable-logging=stderr")
    page = Page(done.out)
    assert "Content Security Policy" not in done.err
    assert "fork · git agentscm" in page.texts["head"]
    assert page.tags.isdisjoint({"script", "img"}) and all(link.startswith("#") for link in page.links)
    assert (page.texts["collisions"].count("✕"), page.texts["collisions"].count("●")) == (2, 4)
    assert BRANCH in page.texts["collisions"] and BRANCH in page.texts["gates"]
    assert all(TITLE in page.texts[part] for part in ("leases", "work", "reviews"))
    assert "A rebase onto that: 1 clean, 1 conflict." in page.texts["series"]


def test_the_file_names_a_part_that_cannot_be_read_and_shows_the_rest(busy):
    busy.git("update-ref", "refs/agentscm/leases", "HEAD")
    busy.says("report", "--html", "status.html")
    page = Page(busy.read("status.html"))
    assert "could not be read" in "".join(page.texts["leases"]) and TITLE in page.texts["work"]
    assert busy.says("report", "--html").startswith("<!doctype html>")
    assert list(busy.ok("report")["unavailable"]) == ["leases"]
    busy.git("tag", "rival", "main")
    assert [e["status"]["satisfied"] for e in busy.ok("report")["gates"] if e["branch"] == "rival"] == [False]
    assert "1 pair in conflict" in busy.says("report")
    assert "cannot be written" in busy.says("report", "--html", "no/such/folder", status=1)
