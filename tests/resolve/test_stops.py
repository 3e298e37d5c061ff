"""`resolve` at the stops of plain git: what it names, what it writes, and the user's own resolver."""

import os
import pty
import subprocess

import pytest
from templates import built_once
from world import numbered

BOTH = numbered({1: "the file a", 5: "topic", 6: "main"})


@built_once
def rivals(team):
    """On `topic`, the file a has a suggestion against main, and b has none."""
    team.branch("topic", a={5: "topic"}, b={5: "topic", 15: "topic"})
    team.edit("a", {18: "far away"}, "Unrelated")
    team.edit("a", {6: "main", 18: "line 18"}, "Next door")
    team.edit("b", {5: "main", 16: "main"}, "Rival")
    return team


def subjects(commits):
    return [each["subject"] for each in commits]


@pytest.mark.parametrize(
    ("on", "command"),
    [
        ("topic", "merge main"),
        ("topic", "rebase main"),
        ("main", "cherry-pick topic^"),
        ("topic", "rebase --apply main"),
    ],
)
def test_it_names_the_commits_behind_any_stop_of_gits(rivals, on, command):
    rivals.git("switch", on)
    rivals.git(*command.split(), check=False)
    result = rivals.ok("resolve", "a")
    [file] = result["files"]
    assert (file["status"], subjects(file["upstream_commits"])) == ("suggested", ["Next door"])
    assert subjects(file["own_commits"]) == ["topic: a"]
    assert result["next_action"] == f"git {command.split()[0]} --continue"
    rivals.ok("resolve", "--accept", "a")
    assert rivals.git("show", ":a") + "\n" == rivals.read("a") == BOTH


@pytest.mark.parametrize("style", ["merge", "diff3", "zdiff3"])
def test_a_file_that_was_edited_since_the_stop_is_never_written(rivals, style):
    rivals.git("merge", "topic", check=False)
    rivals.git("checkout", f"--conflict={style}", "a")
    marked = rivals.read("a")
    for edited in (marked.replace("line 12", "mine"), marked.replace("\ntopic", "\nmine"), numbered(), ""):
        rivals.write("a", edited)
        file = rivals.ok("resolve", "--accept")["files"][0]
        assert (file["edited"], file["written"], rivals.read("a")) == (True, False, edited)
    rivals.write("a", marked)
    rivals.ok("resolve", "--accept", "-n")
    assert rivals.read("a") == marked
    assert rivals.ok("resolve", "--accept")["unmerged"] == ["b"]


def test_the_checkouts_line_ends_and_the_mode_are_kept(rivals):
    rivals.git("update-index", "--chmod=+x", "a")
    rivals.git("commit", "-m", "Executable")
    rivals.git("config", "core.autocrlf", "true")
    (rivals.path / "a").unlink()
    rivals.git("restore", "a")
    rivals.git("merge", "topic", check=False)
    rivals.ok("resolve", "--accept")
    assert (rivals.path / "a").read_bytes() == BOTH.replace("\n", "\r\n").encode()
    assert rivals.git("ls-files", "--stage", "a").startswith("100755 ")


def test_a_recorded_resolution_comes_first_and_collisions_and_land_say_what_there_is(rivals):
    def said():
        item = rivals.ok("collisions")["items"][0]
        [refused] = rivals.ok("land", "topic")["refused"]
        return (
            [each["status"] for each in item["base_conflicts"]],
            refused["suggested_paths"],
            refused["recorded_resolutions"],
        )

    assert said() == (["suggested", "open"], ["a"], [])
    rivals.git("config", "rerere.enabled", "true")
    rivals.git("merge", "topic", check=False)
    rivals.write("b", "by hand\n")
    rivals.git("rerere")
    rivals.git("merge", "--abort")
    assert said() == (["suggested", "recorded"], ["a"], ["b"])
    rivals.git("merge", "topic", check=False)
    assert [file["status"] for file in rivals.ok("resolve", "--accept")["files"]] == ["suggested", "recorded"]
    assert rivals.git("show", ":b") == "by hand"


def test_choices_stage_a_file_only_once_each_hunk_has_one(rivals):
    rivals.git("merge", "topic", check=False)
    assert (
        rivals.call("resolve", choices=[{"path": "b", "hunk": 1, "take": "suggestion"}])["code"]
        == "invalid_request"
    )
    assert rivals.call("resolve", choices=[{"path": "b", "hunk": 1, "take": "text", "text": "agreed"}])[
        "unmerged"
    ] == ["a", "b"]
    assert "line 4\nagreed\nline 6" in rivals.read("b")
    assert "<<<<<<< ours\nline 15\nmain\n=======\ntopic\nline 16\n>>>>>>> theirs\n" in rivals.read("b")


def test_in_a_terminal_it_goes_through_the_hunks(rivals):
    rivals.git("merge", "topic", check=False)
    rivals.fails("invalid_request", "resolve", "-i")
    ours, theirs = pty.openpty()
    os.write(ours, b"s\ne\nwhat\ns\n")
    env = os.environ | {"GIT_EDITOR": "echo typed >"}
    done = subprocess.run(
        ["git-agentscm", "resolve", "-i"],
        cwd=rivals.path,
        stdin=theirs,
        capture_output=True,
        env=env,
        timeout=60,
    )
    assert done.returncode == 0, done
    assert rivals.read("a") == BOTH
    assert rivals.git("show", ":b") + "\n" == numbered({1: "the file b", 5: "typed", 15: "topic", 16: "main"})


def test_the_resolver_gets_what_stays_open_and_is_asked_once(rivals):
    rivals.git("switch", "topic")
    rivals.git("merge", "main", check=False)
    for command, why in (
        ("git merge-file %A %O %B; true", "conflict markers"),
        ("echo no; exit 3", "3: no"),
        ("true", "no answer"),
    ):
        rivals.git("config", "agentscm.resolver", command)
        file = rivals.ok("resolve", "--accept", "b")["files"][0]
        assert (file["status"], why in file["reason"]) == ("open", True)
    script = "echo %P >> ../runs; { sed -s -n 5p %O %A %B; cat %M; grep -c Rival %C; } > ../out; cp ../out %A"
    rivals.git("config", "agentscm.resolver", script)
    assert [file["suggestions"][0]["rule"] for file in rivals.ok("resolve")["files"]] == [
        "neighbours",
        "resolver",
    ]
    rivals.ok("resolve", "--accept")
    assert (rivals.runs(), rivals.read("b")) == (["b"], "line 5\ntopic\nmain\nRival\n1\n")


def test_the_rebase_head_of_a_finished_rebase_is_not_blamed(team):
    team.git("update-ref", "REBASE_HEAD", team.edit("a", {5: "rebased"}, "Long finished"))
    team.change("b", {5: "stashed"})
    stash = team.git("stash", "create")
    team.edit("b", {5: "committed"}, "Edit b")
    team.git("stash", "apply", stash, check=False)
    assert [file["own_commits"] for file in team.ok("resolve")["files"]] == [[]]


@pytest.mark.parametrize("size", [7, 12])
def test_accept_takes_the_hunks_that_have_an_answer_and_the_rest_can_still_be_chosen(rivals, size):
    rivals.write(".git/info/attributes", f"b conflict-marker-size={size}\n")
    rivals.git("config", "merge.conflictStyle", "diff3")
    rivals.git("merge", "topic", check=False)
    assert rivals.ok("resolve", "--accept")["unmerged"] == ["b"]
    rest = f"{'<' * size} ours\nmain\n{'|' * size} base\nline 5\n{'=' * size}\ntopic\n{'>' * size} theirs"
    assert rivals.read("b") == numbered({1: "the file b", 5: rest, 15: "topic", 16: "main"})
    [file] = rivals.ok("resolve")["files"]
    assert (file["edited"], [each["taken"] for each in file["hunks"]]) == (False, [False, True])
    assert rivals.call("resolve", choices=[{"path": "b", "hunk": 1, "take": "ours"}])["unmerged"] == []
    assert rivals.git("show", ":b") + "\n" == numbered({1: "the file b", 5: "main", 15: "topic", 16: "main"})


def test_a_long_conflict_is_a_line_for_each_file_and_no_line_that_differs_is_cut(team):
    long = [f"row {number}\n" for number in range(60)]

    def commit(rows):
        for name in ("one", "two"):
            team.write(name, "".join(rows))
        team.git("add", ".")
        team.git("commit", "-m", "Rows")

    commit(long)
    team.git("switch", "-c", "topic")
    commit([f"rewritten {number}\n" for number in range(30)])
    team.git("switch", "main")
    commit([*long[:30], "the one change\n", *long[31:]])
    team.git("merge", "topic", check=False)
    listed = team.git("agentscm", "resolve").split("\n")
    assert [row.split()[:2] for row in listed[1:3]] == [["open", "one"], ["open", "two"]]
    assert len(listed) < 10
    shown = team.git("agentscm", "resolve", "one")
    assert all(f"| {row}\n" in shown for row in ["the one change", *(f"rewritten {n}" for n in range(30))])
    assert "(28 unchanged lines)" in shown


@pytest.mark.parametrize("on", ["main", "topic"])
def test_a_deleted_file_a_moved_folder_and_a_binary_file_have_choices(team, on):
    def commit(**files):
        for name, text in files.items():
            team.write(name.replace("_", "/"), text)
        team.git("add", ".")
        team.git("commit", "-m", "Files")

    commit(old_first=numbered(), image="\0base")
    team.git("switch", "-c", "topic")
    commit(a="changed\n", b="changed too\n", old_x="x\n", old_y="y\n", image="\0topic")
    team.git("switch", "main")
    team.git("rm", "a", "b")
    team.git("mv", "old", "new")
    commit(image="\0main")
    team.git("switch", on)
    team.git("merge", "topic" if on == "main" else "main", check=False)
    team.fails("invalid_request", "resolve", "--take", "delete")
    team.fails("invalid_request", "resolve", "--take", "delete", "a", "image")
    team.write("old/y", "untracked")
    team.fails("invalid_request", "resolve", "--take", "stay", "new/y")
    for take, path in {
        "keep": "a",
        "delete": "b",
        "stay": "new/x",
        "move": "new/y",
        "theirs": "image",
    }.items():
        team.ok("resolve", "--take", take, path)
    tracked = team.git("ls-files", "a", "b", "old", "new").split()
    assert (tracked, team.git("diff", "--name-only")) == (["a", "new/first", "new/y", "old/x"], "")
    assert [team.read(path) for path in ("a", "old/x", "old/y")] == ["changed\n", "x\n", "untracked"]
    assert team.read("image") == ("\0topic" if on == "main" else "\0main")
    assert team.git("ls-files", "--others") == "old/y"


def test_markers_that_git_has_put_into_a_stage_are_no_answer(team):
    team.branch("topic", b={3: "topic"})
    with team.on("topic"):
        team.commit("Add", {"z": "other\n"})
    team.edit("b", {3: "main"}, "Main")
    team.git("mv", "b", "z")
    team.git("commit", "-m", "Rename")
    team.git("merge", "topic", check=False)
    assert "<<<<<<<<" in team.git("show", ":2:z")
    team.fails("invalid_request", "resolve", "--take", "ours", "z")
    team.git("config", "agentscm.agent.mine.command", f"git show {team.rev(':2:z')} >z")
    assert "left conflict markers" in team.fails("subprocess_failed", "resolve", "--agent", "mine")["message"]
    team.ok("resolve", "--take", "theirs", "z")
    assert team.read("z") == "other\n"
