"""Every page of the site in a real browser, 320 px wide, with the keyboard alone."""

import re
import shutil

import pytest
from browser import browsing
from running import eventually
from served import serving

from git_agentscm.interfaces.page.pages import PAGES

# Gives a number to all that can be worked, and counts it.
NUMBERED = """[...document.querySelectorAll('a[href], summary, button, select, input:not([type=hidden])')]
    .filter(each => each.tabIndex >= 0).map((each, number) => each.number = number).length"""
FOCUSED = """(each => ({
    number: each.number ?? null,
    closed: each.tagName == 'SUMMARY' && !each.parentNode.open,
    marked: getComputedStyle(each).outlineStyle != 'none' && each.getBoundingClientRect().width > 0,
    named: !!(each.textContent.trim() || each.title || each.ariaLabel || each.labels?.length),
    markup: each.outerHTML.slice(0, 200),
}))(document.activeElement)"""


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("chromium"), reason="needs chromium")
def test_tab_reaches_and_enter_opens_everything_and_no_page_scrolls_sideways(busy, tmp_path):
    busy.git("switch", "rival")
    busy.commit("Wide and long", {f"{'deep/' * 30}wide.py": f"x = '{'w' * 900}'\n" + "y = 1\n" * 400})
    busy.ok("verify")
    busy.ok("propose")
    busy.git("switch", "main")
    with serving(busy, "--collisions-repo", ".") as client, browsing(tmp_path) as browser:
        site, visited, opened = str(client.base_url).rstrip("/"), set(), 0
        waiting = [f"{site}/", f"{site}/review?id=rival", f"{site}/nowhere"]
        tabbed, skipped = set(), set()
        while waiting:
            address = waiting.pop()
            eventually(lambda url=address: "still being read" not in client.get(url).text)
            tab = browser.open(address)
            tab.text("main")
            tab.value("window.stop()")  # So that it does not reload meanwhile.
            assert not tab.overflows_at(320), address
            number, reached = tab.value(NUMBERED), set()
            for _ in range(number):
                tab.press("Tab")
                focused = tab.value(FOCUSED)
                assert focused["marked"] and focused["named"], (address, number, len(reached), focused)
                reached.add(focused["number"])
                if focused["closed"]:
                    tab.press("Enter")
                    opened += 1
            assert reached == set(range(number)), address
            assert not tab.value("document.querySelectorAll('details:not([open])').length"), address
            assert not tab.overflows_at(320), address
            for href, index in tab.value("[...document.links].map(a => [a.href, a.tabIndex])"):
                (tabbed if index >= 0 else skipped).add(href)
            # One of each kind: a path, with the names of its fields, and an overview's section.
            for link in tab.value("[...document.links].map(a => a.getAttribute('href'))"):
                path, _, query = link.partition("#")[0].partition("?")
                fields = re.findall(r"only=\w+|\w+(?==)", query)
                if link.startswith("./") and (kind := (path[1:], *fields)) not in visited:
                    visited.add(kind)
                    waiting.append(site + link[1:])
            tab.close()
        assert {kind[0] for kind in visited} == set(PAGES) and opened
        assert skipped <= tabbed  # A drawing's links, which a list repeats.
        tab = browser.open(f"{site}/activity")
        tab.text("main")
        tab.value("document.querySelector('nav a').focus()")
        tab.press("Enter")
        eventually(lambda: tab.value("location.pathname") == "/")
