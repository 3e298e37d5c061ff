"""The shortcut for runs of picks gives the trees that `git cherry-pick` gives."""

import os
import random

import pytest
from world import Repo

from git_agentscm.git import commits
from git_agentscm.git.merging import plain_picks
from git_agentscm.git.repository import Repository

FOLDERS = ["", "a/", "a/b/", "a.b/", "c/", "ü x/"]
ATTRIBUTES = ["f1* merge=union", "f2* -merge", "0 -merge", "*3 binary", "*4 text eol=crlf", "1 merge=union"]


def mutate(chance, files, odd):
    """Edits a line, or with the probability `odd` does what can make a rename or an attribute count."""
    path = chance.choice(sorted(files))
    mode, rows = files[path]
    fresh = f"{chance.choice(FOLDERS)}f{chance.randrange(40)}"
    kind = chance.choice(
        ["add", "delete", "rename", "folder", "mode", "link", "attributes", "nest", "binary"]
    )
    if chance.random() > odd:
        at = chance.randrange(len(rows))
        files[path] = mode, [*rows[:at], f"edit {chance.randrange(3)}", *rows[at + 1 :]]
    elif kind in ("add", "rename", "nest"):
        fresh = {"nest": f"{path}/inner"}.get(kind, fresh)
        if kind != "add":
            del files[path]
        if not any(name.startswith(f"{fresh}/") for name in files):
            files[fresh] = mode, rows if kind != "add" else [f"{fresh} {n}" for n in range(40)]
    elif kind == "folder":
        old, new = chance.sample(FOLDERS[1:], 2)
        for name in [name for name in files if name.startswith(old)]:
            files[f"{new}moved/{name.removeprefix(old)}"] = files.pop(name)
    elif kind == "delete":
        del files[path]
    elif kind == "attributes":
        files[f"{chance.choice(FOLDERS)}.gitattributes"] = "100644", chance.sample(ATTRIBUTES, 2)
    elif kind == "binary":
        files[path] = "100644", [*rows, "\0"]
    elif "gitattributes" not in path:
        files[path] = "120000" if kind == "link" else "100755", rows[:1] if kind == "link" else rows


def history(chance):
    names = {f"{chance.choice(FOLDERS)}f{number}" for number in range(14)}
    start, stream = {name: ("100644", [f"{name} {n}" for n in range(40)]) for name in sorted(names)}, []

    def commit(branch, files, parent=""):
        stream.append(f"commit refs/heads/{branch}\ncommitter <> 1 +0000\ndata 0\n{parent}deleteall\n")
        for path, (mode, rows) in files.items():
            text = "\n".join(rows) + "\n"
            stream.append(f"M {mode} inline {path}\ndata {len(text.encode())}\n{text}\n")

    commit("base", start)
    for branch, length, changes, odd in (("onto", 1, 12, 0.3), ("series", 14, 2, 0.3)):
        files = dict(start)
        for number in range(length):
            for _ in range(changes):
                mutate(chance, files, odd)
            commit(branch, files, "" if number else "from refs/heads/base\n")
    return "".join(stream).encode()


@pytest.mark.parametrize("seed", range(int(os.environ.get("AGENTSCM_TEST_SEEDS", "4"))))
def test_with_renames_modes_and_attributes(tmp_path, monkeypatch, seed):
    monkeypatch.setattr(plain_picks, "SHORTEST", 1)
    monkeypatch.setattr(plain_picks, "_MANY_FILES", 2)
    chance, taken, refused = random.Random(seed), 0, 0
    for number in range(4):
        Repo(tmp_path).git("init", f"--object-format={'sha1' if number else 'sha256'}", str(number))
        plain = Repo(tmp_path / str(number))
        plain.git("fast-import", stdin=history(chance))
        plain.git("switch", "onto")
        with Repository(plain.path) as repo:
            sources = commits.read_many(repo, plain.git("rev-list", "--reverse", "base..series").split())
            picks = plain_picks.PlainPicks(repo, sources, {})
            for place, source in enumerate(sources):
                before = plain.tree()
                found = picks.result(place, before)
                repo.objects.read(found.tree if found else before)
                done = repo.attempt(
                    "cherry-pick", "--keep-redundant-commits", "--allow-empty-message", source.oid
                )
                if found:
                    changed = repo.fields("diff-tree", "-r", "-z", "--name-only", before, "HEAD")
                    assert (done.returncode, plain.tree(), set(changed)) == (0, *found), (number, place, done)
                elif done.returncode:
                    (plain.path / ".git/index.lock").unlink(missing_ok=True)  # Git crashes on a few of these.
                    plain.git("reset", "--hard")
                taken, refused = taken + bool(found), refused + (not found)
    assert taken > 3 and refused > 3
