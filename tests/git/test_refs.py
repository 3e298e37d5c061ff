"""What is read without starting git is what git would say."""

import os
import random
import shutil
import signal
import subprocess
from pathlib import Path

import pytest

from git_agentscm.git import history, refs, remotes
from git_agentscm.git.checkout import uncommitted
from git_agentscm.git.errors import LostRace
from git_agentscm.git.repository import Repository

PATTERNS = [
    *("refs/heads", "refs/heads/", "refs/heads/a", "refs/heads/a/", "refs/heads/a/b", "refs/heads/a.b"),
    *("refs/heads/main/", "refs/heads/main/x", "refs/heads/none", "refs/heads/*/b", "refs/agentscm"),
    *("refs/tags", "refs/remotes/", "refs/remotes/origin/main", "refs/notes"),
]


@pytest.mark.parametrize("packed", [False, True])
def test_refs_are_listed_as_for_each_ref_lists_them(fork, packed):
    for name in ("heads/a/b", "heads/a/c/d", "heads/a-b", "heads/a.b", "heads/axb", "notes/caf\u00e9"):
        fork.git("update-ref", f"refs/{name}", "HEAD")
    if packed:
        fork.git("pack-refs", "--all")
    fork.git("update-ref", "refs/heads/a/b", fork.commit("Newer than what is packed"))
    fork.git("update-ref", "-d", "refs/heads/a/c/d")
    fork.write(".git/refs/heads/a/e.lock", fork.rev("HEAD") + "\n")
    with Repository(fork.path) as repo:
        for patterns in [*([each] for each in PATTERNS), PATTERNS[1:8][::-1]]:
            assert list(refs.read(repo, *patterns).items()) == list(fork.refs(*patterns).items()), patterns


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("refs/heads/zero", "0" * 40 + "\n"),
        ("refs/heads/empty", ""),
        ("refs/heads/a..b", "ID\n"),
        ("refs/heads/dot.", "ID\n"),
        ("packed-refs", "ID refs/heads/with space\n"),
        ("packed-refs", "ID refs/heads/crlf\r\n"),
    ],
)
def test_a_ref_that_git_ignores_is_not_listed(team, name, content):
    team.write(f".git/{name}", content.replace("ID", tip := team.rev("main")))
    with Repository(team.path) as repo:
        assert refs.read(repo, refs.HEADS) == team.refs(refs.HEADS) == {"refs/heads/main": tip}


def test_a_ref_at_the_end_of_a_long_packed_file_is_found(team):
    tip = team.rev("main")
    team.write(".git/packed-refs", "".join(f"{tip} refs/tags/v{number:05}\n" for number in range(20_000)))
    with Repository(team.path) as repo:
        assert refs.get(repo, "refs/tags/v19999") == tip


def test_an_empty_url_is_refused_plainly(series):
    series.git("config", "remote.origin.url", "")
    assert "origin" in series.says("publish", status=1)


def test_a_question_about_a_name_is_asked_anew(fork):
    old = fork.rev("main")
    with Repository(fork.path) as repo:
        assert history.walk(repo, ["main"], [old]) == []
        new = fork.commit("Meanwhile")
        assert history.walk(repo, ["main"], [old]) == [new]


@pytest.mark.parametrize(
    "setting",
    [
        ("remote.other.prune", "true"),
        ("remote.other.url", "second:repo"),
        ("remote.other.pushurl", "second:repo"),
        ("url.second:.insteadOf", "first:"),
        ("url.second:.pushInsteadOf", "first:"),
    ],
)
def test_a_remotes_urls_are_gits(fork, setting):
    fork.git("remote", "add", "other", "first:repo")
    fork.git("config", "--add", *setting)
    with Repository(fork.path) as repo:
        for options in ([], ["--push"]):
            expected = fork.git("remote", "get-url", "--all", *options, "other").split()
            assert remotes.used_urls(repo, "other", push=bool(options)) == expected


def test_worktrees_are_listed_as_git_lists_them(team):
    def check():
        listed = team.git("worktree", "list", "--porcelain", "-z").split("\0\0")
        facts = [dict(row.partition(" ")[::2] for row in block.split("\0")) for block in listed if block]
        expected = [(Path(each["worktree"]), each["HEAD"], each.get("branch")) for each in facts]
        for place in (team.path, team.path.parent / "a"):
            with Repository(place) as repo:
                found = [(path, head or "0" * 40, ref) for path, head, ref in uncommitted.checkouts(repo)]
                assert found == expected

    names = ["a", "B", "a-b", "c/d", "c.d", "caf\u00e9", "two\nlines", "space "]
    for number, name in enumerate(random.Random(31).sample(names, len(names))):
        team.git("worktree", "add", *(("-b", f"b{number}") if number % 3 else ("--detach",)), f"../{name}")
    check()
    team.git("-C", "../B", "switch", "--orphan", "unborn")
    team.git("pack-refs", "--all")
    shutil.rmtree(team.path.parent / "a-b")
    team.git("config", "core.ignoreCase", "true")
    check()
    team.git("-C", "../c.d", "switch", "-c", "caf\u00e9")
    (team.path / ".git/worktrees/half-made").mkdir()
    check()


def test_each_move_has_its_own_words_in_the_reflog_whatever_came_before(team):
    old, new, own = team.rev("main"), team.commit("Next"), "refs/agentscm/own"
    with Repository(team.path) as repo:
        refs.swap(repo, [(own, None, old)], "first")
        refs.swap(repo, [("refs/heads/b", None, old)], "second")
        team.git("update-ref", own, new)
        team.git("pack-refs", "--all")
        with pytest.raises(LostRace):
            refs.swap(repo, [(own, old, None)], "stale")
        refs.swap(repo, [(own, new, old)], "third")
        refs.swap(repo, [("refs/heads/b", old, new)], "fourth")
        team.hook("reference-transaction", 'test "$1" != committed || echo $PPID >updater')
        refs.swap(repo, [(own, old, new)], "fifth")
        os.kill(int((team.path / "updater").read_text()), signal.SIGINT)
        refs.swap(repo, [(own, new, None)], "after Ctrl-C")
    assert team.git("reflog", "--format=%gs", "b", "--").split("\n") == [
        "agentscm: fourth",
        "agentscm: second",
    ]
    assert not team.refs(own)


@pytest.mark.parametrize("head", ["origin/main", "origin/gone", "other/HEAD"])
def test_branches_have_the_times_and_targets_that_git_gives(fork, head):
    fork.git("symbolic-ref", "refs/remotes/other/HEAD", "refs/remotes/origin/main")
    fork.git("update-ref", "refs/remotes/origin/main", fork.commit("Later"))
    fork.git("pack-refs", "--all")
    fork.git("symbolic-ref", "refs/remotes/origin/HEAD", f"refs/remotes/{head}")
    shape = "--format=%(refname) %(objectname) %(committerdate:unix) %(symref)."
    with Repository(fork.path) as repo:
        found = ["{} {} {} {}.".format(*row) for row in refs.dated(repo, "refs/heads/", "refs/remotes/")]
    assert found == fork.git("for-each-ref", shape, "refs/heads/", "refs/remotes/").split("\n")


def test_an_old_git_is_refused_behind_a_program_that_has_not_changed(team, tmp_path):
    (folder := tmp_path / "bin").mkdir()
    script = f'#!/bin/sh\n[ "$1" = version ] && exec echo "git version $V"\nexec {shutil.which("git")} "$@"\n'
    (folder / "git").write_text(script)
    (folder / "git").chmod(0o755)
    path = f"{folder}:{os.environ['PATH']}"
    said = [
        subprocess.run(
            ["git-agentscm", "work", "add", "Task"],
            cwd=team.path,
            env={**os.environ, "PATH": path, "V": version},
            capture_output=True,
            text=True,
        )
        for version in ("2.39.0", "2.30.1")
    ]
    assert said[0].returncode == 0
    assert "git 2.39 or newer is needed, and this is git version 2.30" in said[1].stderr
