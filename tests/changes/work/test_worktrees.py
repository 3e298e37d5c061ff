"""`work start --worktree`, `work clean` and `work why`."""

import json
from pathlib import Path

from world import Repo


def begin(team, title):
    return Repo(Path(team.ok("work", "start", title, "--worktree")["worktree"]["path"]))


def test_the_set_up_command_is_the_targets_and_runs_once_trusted(team):
    team.commit("Policy", {".agentscm.toml": '[work]\nsetup = "echo ran > log"\n'})
    team.write(".agentscm.toml", '[work]\nsetup = "echo other > log"\n')
    first = begin(team, "Add a cache")
    assert [each["run"] for each in team.ok("trust", "-y")["commands"]] == ["echo ran > log"]
    second = begin(team, "Add a cache")
    assert ((first.path / "log").exists(), second.read("log")) == (False, "ran\n")
    assert [place.git("branch", "--show-current") for place in (first, second)] == [
        "add-a-cache",
        "add-a-cache-2",
    ]
    second.ok("work", "checkpoint", "-m", "I lead this")


def test_included_files_reach_the_worktree_and_its_set_up_but_no_commit(team):
    setup = "echo $AGENTSCM_WORK $AGENTSCM_WORKTREE $AGENTSCM_MAIN_WORKTREE $(cat .env) > log"
    ignore = "*.env\ncache/\nlog\n"
    team.commit("Policy", {".agentscm.toml": f'[work]\nsetup = "{setup}"\n', ".gitignore": ignore})
    team.ok("trust", "-y")
    team.write(".gitignore", ignore + "only-here\n")
    team.write(".worktreeinclude", "\ufeff*.env\r\n!no.env\r\ncache/key\r\nonly-here\r\nnotes\r\na\r\n")
    wanted = [".env", ":x [1].env", "cache/key"]
    for name in (*wanted, "no.env", "cache/other", "only-here", "notes", "a"):
        team.write(name, "secret")
    (team.path / ".env").chmod(0o600)
    (team.path / "link.env").symlink_to(".env")
    started = team.ok("work", "start", "One", "--worktree")
    new = Repo(Path(started["worktree"]["path"]))
    files = [file for file in new.path.rglob("*") if file.is_file() and file.read_text() == "secret"]
    assert sorted(str(file.relative_to(new.path)) for file in files) == wanted
    assert (new.path / ".env").stat().st_mode & 0o777 == 0o600
    assert new.read("log").split() == [started["work"]["id"], str(new.path), str(team.path), "secret"]
    new.write(".gitignore", "log\n")
    assert new.git("add", "-An") == "add '.gitignore'"
    listed = team.read(".git/info/exclude")
    assert (begin(new, "Two").read(".env"), team.read(".git/info/exclude")) == ("secret", listed)
    new.git("checkout", ".gitignore")
    new.edit("b", {5: "unreviewed"}, "One")
    for option, expected in (([], set()), (["--set-up"], {".env", "log"})):
        opened = Path(team.ok("work", "open", "one", *option)["worktree"]["path"])
        assert {file.name for file in opened.iterdir()} & {".env", "log"} == expected


def test_clean_takes_only_what_has_landed_and_loses_nothing(team):
    team.commit("Ignore", {".gitignore": ".env\n"})
    places = {name: begin(team, name) for name in ("done", "dirty", "further", "open", "begun")}
    for name, file in zip(places, "abcd", strict=False):
        places[name].edit(file, {5: name}, name)
    done = places["done"]
    done.ok("draft", "create")
    done.write(".env", "precious")
    squashed = done.rev("HEAD")
    team.ok("land", "done", "dirty", "further", "--strategy", "squash")
    team.edit("a", {5: "changed again"}, "Later")
    done.ok("lease", "acquire", "a")
    places["dirty"].write("untracked", "x")
    places["further"].edit("c", {9: "more"}, "More")
    before = team.refs()
    assert (len(team.ok("work", "clean", "-n")["removed"]), team.refs()) == (1, before)
    result = team.ok("work", "clean")
    assert [each["branch"] for each in result["kept"]] == ["dirty", "further"]
    assert [name for name, place in places.items() if not place.path.exists()] == ["done"]
    assert (team.refs("refs/heads/done"), team.holders(), team.ok("draft", "list")["items"]) == ({}, {}, [])
    team.ok("gc")
    team.forget_the_unreachable()
    assert Path(result["removed"][0]["ignored_files"], ".env").read_text() == "precious"
    assert team.subjects(f"{squashed}^!") == ["done"] and team.ok("doctor")["healthy"]


def test_why_survives_a_rebase_a_squash_and_a_rename(team):
    def why(place):
        found = team.ok("work", "why", place)
        return found["work"] and found["work"]["title"], found["match"]

    for name, file in (("first", "a"), ("second", "b"), ("third", "c")):
        with team.on(name):
            team.ok("work", "start", name)
            team.edit(file, {5: f"written by {name}"}, name)
            if name != "first":
                team.ok("work", "finish")
    team.ok("land", "first")
    team.git("cherry-pick", "second")
    team.git("merge", "--squash", "third")
    team.git("commit", "-m", "Squashed")
    team.git("mv", "a", "renamed")
    team.git("commit", "-m", "Rename")
    team.git("branch", "-D", "first", "second", "third")
    team.ok("work", "start", "fourth")
    team.change("d", {5: "not committed"})
    assert list(map(why, ("renamed:5", "b:5", "c:5", "d:5", "b:6"))) == [
        ("first", "commit"),
        ("second", "rewritten"),
        ("third", "text"),
        ("fourth", "uncommitted"),
        (None, None),
    ]
    team.fails("not_found", "work", "why", "b:99")


def test_clean_keeps_what_only_looks_finished(team):
    reverted, again, detached = (begin(team, name) for name in ("reverted", "again", "detached"))
    reverted.commit("Two files", {"debug": "on\n", "feature": "1\n"})
    again.edit("a", {5: "again"}, "Again")
    detached.edit("b", {5: "detached"}, "Detached")
    detached.git("switch", "--detach")
    experiment = detached.commit("Experiment", {"tried": "1\n"})
    detached.git("switch", "detached")
    release = team.worktree("release")
    team.ok("land", "reverted", "again", "detached", "--strategy", "squash")
    release.git("cherry-pick", "-x", "main")
    reverted.commit("No more debugging", {"debug": None})
    again.ok("work", "start", "The next job")
    result = team.ok("work", "clean")
    assert [each["branch"] for each in result["kept"]] == ["again", "reverted"]
    assert [each["branch"] for each in result["removed"]] == ["detached"] and release.path.exists()
    team.forget_the_unreachable()
    assert team.subjects(f"{experiment}^!") == ["Experiment"]


def test_undo_brings_back_all_that_clean_put_aside(team):
    team.commit("More", {".gitignore": ".env\n", ".gitattributes": "note filter=strip\n", "lib/a": "a\n"})
    team.git("config", "filter.strip.clean", "head -n 1")
    place = begin(team, "topic")
    first = place.commit("First try", {"note": "first\n"})
    place.commit("Note", {"note": "kept\nonly in the file\n"}, "--amend")
    place.write(".env", "precious")
    place.git("init", "lib")
    team.git("config", "branch.topic.description", "Two\nlines")
    team.ok("land", "topic")
    before = {file: text for file, text in place.everything().items() if file != place.path / ".git"}
    (removed,) = team.ok("work", "clean")["removed"]
    assert sorted(each.name for each in Path(removed["ignored_files"]).iterdir()) == [".env", "lib", "note"]
    assert [team.rev(f"{tag}^{{}}") for tag in removed["recovery_tags"]] == [first]
    assert (team.ok("log")["operations"][0]["summary"], place.path.exists()) == ("clean topic", False)
    place.path.mkdir()
    team.fails("precondition_failed", "undo")
    place.path.rmdir()
    team.ok("undo")
    assert before.items() <= place.everything().items()
    assert team.git("config", "branch.topic.description") == "Two\nlines"
    place.write("new", "work")
    team.fails("precondition_failed", "undo")
    (place.path / "new").unlink()
    team.ok("undo")
    assert (team.refs("refs/heads/topic"), place.path.exists()) == ({}, False)


def test_undo_gives_each_cleaned_worktree_its_own_settings_and_names_each_branch(team):
    sparse, full = begin(team, "sparse"), begin(team, "full")
    sparse.edit("a", {5: "sparse"}, "Sparse")
    full.edit("b", {5: "full"}, "Full")
    team.ok("land", "sparse", "full")
    sparse.git("sparse-checkout", "set", "--no-cone", "/a")
    sparse.git("config", "--worktree", "user.email", "own@example.com")
    team.git("sparse-checkout", "set", "--no-cone", "/c")  # Git copies this to a new worktree.

    def state():
        asked = ("config --list --worktree", "sparse-checkout list", "ls-files -t", "status --short")
        return [each.git(*words.split(), check=False) for each in (sparse, full) for words in asked]

    before = state()
    assert len(team.ok("work", "clean")["removed"]) == 2
    said = team.says("undo")
    assert state() == before
    assert "full is back" in said and "sparse is back" in said


def test_clean_waits_for_a_bisect_and_for_an_agent(team):
    def tell(event):
        message = json.dumps({"event": event, "session_id": "s", "cwd": str(running.path)})
        running.process("git", "agentscm", "hook", "agent", "generic", stdin=message.encode())

    bisected, running = begin(team, "bisected"), begin(team, "running")
    bisected.edit("a", {5: "bisected"}, "Bisected")
    running.edit("b", {5: "running"}, "Running")
    team.ok("land", "bisected", "running")
    bisected.git("bisect", "start")
    tell("start")
    assert team.ok("work", "clean")["removed"] == []
    bisected.git("bisect", "reset")
    tell("end")
    assert [each["ignored_files"] for each in team.ok("work", "clean")["removed"]] == [None, None]
    assert list((team.path / ".git/agentscm/cleaned").iterdir()) == []
