"""What differs on a Mac, in a container and on Windows."""

import json
import os
import shutil
import socket
import subprocess
import sys
import zlib
from pathlib import Path

import pytest
from agents import caller, send, session
from mcp import types
from running import check_response
from world import Repo, Team

COMPOSED, DECOMPOSED = "caf\u00e9", "cafe\u0301"


@pytest.fixture
def disk(tmp_path):
    """A real file system that ignores case, and has neither links nor modes."""
    image, place = tmp_path / "image", tmp_path / "disk"
    if os.getuid() or not all(map(shutil.which, ("losetup", "mkfs.exfat", "mount.exfat-fuse"))):
        pytest.skip("needs root, exfat-fuse and exfatprogs")
    place.mkdir()
    image.touch()
    os.truncate(image, 32 << 20)
    subprocess.run(["mkfs.exfat", image], check=True, capture_output=True)
    device = subprocess.run(["losetup", "--find", "--show", image], capture_output=True, text=True).stdout
    if not device:
        pytest.skip("there is no loop device")
    try:
        if subprocess.run(["mount.exfat-fuse", device.strip(), place], capture_output=True).returncode:
            pytest.skip("exFAT cannot be mounted")
        try:
            yield place
        finally:
            subprocess.run(["umount", "--lazy", place], check=True)
    finally:
        subprocess.run(["losetup", "--detach", device.strip()], check=True)


def edit(repo, path):
    return send(repo, "generic", {"event": "edit", "cwd": str(repo.path), "paths": [str(path)]})


def holder(repo, path):
    repo.ok("lease", "acquire", path)
    return repo.holders()[path]


def test_the_identity_outlasts_a_new_host_name_and_a_move_and_a_copy_has_its_own(team, monkeypatch):
    git_dir, system = team.path / ".git", os.uname()
    released = zlib.crc32(f"{socket.gethostname()}\0{git_dir}\0{git_dir.stat().st_ino}".encode())
    before = team.everything()
    team.ok("lease", "acquire", "a", "-n")
    assert team.everything() == before
    team.ok("lease", "acquire", "a")
    shutil.rmtree(git_dir / "agentscm")  # As an older release has left it.
    team.ok("lease", "list")
    monkeypatch.setattr(os, "uname", lambda: os.uname_result([system[0], "elsewhere", *system[2:]]))
    assert holder(team, "b") == (me := f"team-{released:08x}")
    copy = Repo(shutil.copytree(team.path, team.path.parent / "copy/team"))
    assert holder(copy, "c") != me
    (team.path.parent / "moved").mkdir()
    moved = Repo(team.path.rename(team.path.parent / "moved/team"))
    assert holder(moved, "c") == me
    snapshot = Repo(moved.path.rename(team.path))  # It has the same inodes, and its original is still there.
    shutil.copytree(snapshot.path, moved.path)
    assert holder(snapshot, "d") != me


def test_two_containers_of_one_image_differ_although_its_clone_has_an_id(team):
    script = """set -e; hostname "$0"; mount -t tmpfs none ../run; echo "$0" >../run/name
        mount --bind ../run/name /etc/hostname; git-agentscm lease acquire "$1"
    """
    contained = ("unshare", "--uts", "--mount", "sh", "-c")
    if not shutil.which("unshare") or team.process(*contained, "test -f /etc/hostname").status:
        pytest.skip("needs namespaces")
    (team.path.parent / "run").mkdir()
    holder(team, "a")
    for name, path in (("one", "b"), ("two", "c"), ("one", "d")):
        assert team.process(*contained, script, name, path).status == 0
    held = team.holders()
    assert len({held["a"], held["b"], held["c"]}) == 3 and held["d"] == held["b"]


@pytest.mark.parametrize("packed", [False, True])
def test_no_other_spelling_names_or_moves_a_branch(disk, packed):
    team = Team(disk / "team")
    team.branch("Fix/a", a={3: "fix"})
    server = team.clone("server.git", "--bare")
    server.ok("hook", "install", "--server")
    if packed:
        team.git("pack-refs", "--all")
    else:
        team.git("symbolic-ref", "HEAD", "refs/heads/MAIN")
        team.ok("work", "start", "On main")
    before = team.refs("refs/heads")
    team.fails("not_found", "land", "Fix/a", "--into", "Main")
    for name in ("Main", "FIX/A", *([] if packed else ["fix/b"])):
        said = team.says("work", "start", "Other", "--worktree", "--branch", name, status=1)
        assert "this disk ignores case" in said
    team.ok("timeline", "capture")
    team.says("timeline", "fork", "1", "../forked", "--branch", "Main", status=1)
    assert team.refs("refs/heads") == before
    for source in ("Fix/a", ""):
        pushed = team.process("git", "push", str(server.path), f"{source}:refs/heads/Main")
        assert "this disk ignores case" in pushed.err and server.rev("main") == team.rev("main")
    with team.on("Fix/a"):
        team.ok("work", "start", "Fix")
        team.ok("work", "checkpoint", "--blocker", "not yet")
    team.says("land", "fix/A", status=1)


def test_a_file_is_one_in_any_case_and_an_earlier_hook_runs_without_links(disk):
    team = Team(disk / "team")
    team.commit("Add", {"src/a.py": "a", "src/b.py": "b"})
    team.hook("pre-commit", "echo ran >../runs")
    team.ok("hook", "install")
    team.ok("hook", "install", "--agent", "generic")
    shouted = Repo(disk / "TEAM")
    assert edit(team, shouted.path / "SRC/A.py") == edit(team, shouted.path / ".GIT/config") == {}
    (me,) = team.holders().values()
    team.fails("lease_held", "lease", "acquire", "Src/a.PY", "--as", "bob")
    (team.path / "src/b.py").rename(team.path / "src/B.py")
    shouted.ok("lease", "acquire", str(team.path / "SRC/new.py"), "src/b.py")
    assert team.holders() == dict.fromkeys([*team.git("ls-files", "src").split(), "src/new.py"], me)
    team.commit("Again")
    assert team.runs() == ["ran"]


def test_clean_keeps_no_copy_of_the_branchs_files_on_a_disk_without_modes(disk):
    team = Team(disk / "team")
    team.branch("fix", a={3: "fix"})
    team.git("worktree", "add", "../side", "fix")
    team.git("merge", "fix")
    (team.path / ".git/info").mkdir(exist_ok=True)
    (team.path / ".git/info/exclude").write_text("notes\n")
    (disk / "side/notes").write_text("mine")
    (removed,) = team.ok("work", "clean")["removed"]
    assert [each.name for each in Path(removed["ignored_files"]).iterdir()] == ["notes"]
    team.ok("undo")
    assert (disk / "side/notes").read_text() == "mine" and not Repo(disk / "side").git("status", "-s")


def test_a_tool_acts_in_the_worktree_that_the_clients_root_names_in_any_case(disk):
    team = Team(disk / "team")
    team.git("worktree", "add", "../side")

    async def roots(_):
        return types.ListRootsResult(roots=[types.Root(uri=(disk / "SIDE").as_uri())])

    async def talk(client):
        await caller(client, {})("lease_acquire", paths=["A"])
        await caller(client, {})("lease_acquire", paths=["b"], worktree=str(disk / "TEAM"))

    session(team, talk, list_roots_callback=roots, mode="legacy")
    held = team.holders()
    assert held == {"a": holder(Repo(disk / "side"), "c"), "b": holder(team, "d")}


@pytest.mark.parametrize(("setting", "name"), [("true", COMPOSED), ("false", DECOMPOSED)])
def test_names_are_composed_if_git_is_set_to(series, setting, name):
    series.git("config", "core.precomposeUnicode", setting)
    series.ok("lease", "acquire", f"{DECOMPOSED}/a", "-m", DECOMPOSED)
    assert series.ok("lease", "list")["leases"][0]["reason"] == DECOMPOSED
    series.call("lease.acquire", paths=[f"{DECOMPOSED}/b"])
    edit(series, series.path / DECOMPOSED / "c")
    assert sorted(series.holders()) == [f"{name}/{each}" for each in "abc"]
    series.ok("patch", "edit", "patch-a", "--add-scope", f"{DECOMPOSED}/**")
    assert f"{name}/**" in series.patches()[0]["scope"]


def test_a_branch_is_composed_wherever_it_is_named(team):
    team.git("config", "core.precomposeUnicode", "true")
    team.branch(COMPOSED, a={3: "fix"})
    team.ok("propose", DECOMPOSED, "--local")
    assert "+fix" in team.says("review", "diff", DECOMPOSED)
    team.ok("review", "approve", DECOMPOSED, "--as", "bob")
    team.ok("land", DECOMPOSED)
    assert team.rev("main^{tree}") == team.rev(f"{COMPOSED}^{{tree}}")


def test_windows_is_told_to_use_wsl(team):
    start = "from git_agentscm.interfaces.main import main, sys; sys.platform = 'win32'; main()"
    said = team.process(sys.executable, "-c", start, "status")
    assert (said.status, said.err.count("\n"), "WSL" in said.err) == (1, 1, True)
    said = team.process(sys.executable, "-c", start, "status", "--json")
    check_response(response := json.loads(said.out))
    assert (said.status, said.err, "WSL" in response["error"]["message"]) == (1, "", True)
