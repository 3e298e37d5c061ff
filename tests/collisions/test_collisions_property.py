"""Random branches, judged by landing one with `git merge` and then merging the other."""

import itertools
import os
import random

import pytest
from world import Team

from git_agentscm.changes import draft_items
from git_agentscm.collisions import scan, untouched
from git_agentscm.git.repository import Repository

SEEDS = int(os.environ.get("AGENTSCM_TEST_SEEDS", "6"))
BRANCHES = 5


def text(name):
    return "".join(f"{name} {number}\n" for number in range(12))


def mutate(repo, chance):
    """One commit that edits, adds, deletes or renames a file, renames a folder, or adds a file under a
    folder's name.
    """
    files = repo.git("ls-files").splitlines()
    file, kind = (
        chance.choice(files),
        chance.choice(["edit"] * 5 + ["add"] * 3 + ["delete", "rename", "move", "clash"]),
    )
    folder, fresh = file.rpartition("/")[0], chance.choice(["p", "q"])
    if kind == "edit":
        rows = repo.read(file).splitlines()
        # Few values, so that two sides sometimes make the same change.
        rows[chance.randrange(0, 12, 2)] = chance.choice(["x", "y"])
        repo.write(file, "\n".join(rows) + "\n")
    elif kind == "delete" and len(files) > 3:
        repo.git("rm", file)
    elif kind in ("rename", "move"):
        old = folder if kind == "move" and folder else file
        repo.git("mv", old, old + fresh, check=False)
    else:
        path = (
            chance.choice([fresh, f"{fresh}/inner"])
            if kind == "clash"
            else f"{folder}/new{fresh}".lstrip("/")
        )
        if not (repo.path / path).exists() and not (repo.path / path).parent.is_file():
            repo.write(path, text(path + chance.choice("12")))
    repo.commit(kind)


def lands(repo, *names):
    repo.git("switch", "--force", "--detach", "main")
    merged = all(repo.git("merge", "--no-ff", name, check=False) is not None for name in names)
    repo.git("reset", "--hard")
    return merged


@pytest.mark.parametrize("seed", range(SEEDS))
def test_conflicts_are_exactly_those_of_git_merge(tmp_path, seed):
    chance, repo = random.Random(seed), Team(tmp_path / "team")
    repo.commit(
        "Files",
        dict.fromkeys("abcd") | {p: text(p) for p in ("top", "one/a", "one/b", "two/c", "two/deep/d")},
    )
    starts, names = [repo.rev("main")], [f"b{number}" for number in range(BRANCHES)]
    for name in names:
        if chance.random() < 0.4:
            mutate(repo, chance)
            starts.append(repo.rev("main"))
        with repo.on(name, chance.choice(starts)):
            for _ in range(chance.randint(1, 3)):
                mutate(repo, chance)
                starts += [repo.rev("HEAD")] * (chance.random() < 0.25)

    report = repo.ok("collisions")
    found = {item["id"]: item["base_merge"]["result"] for item in report["items"]}
    assert found == {name: "clean" if lands(repo, name) else "conflict" for name in found}
    for name in set(names) - set(found):
        assert name in report["merged_branches"] or any(
            f"refs/heads/{name}" in i["refs"] for i in report["items"]
        )
    clean = [name for name in found if found[name] == "clean"]
    expected = {
        (first, second)
        for first, second in itertools.combinations(clean, 2)
        if repo.git("merge-base", first, second) not in (repo.rev(first), repo.rev(second))
        and not (lands(repo, first, second) and lands(repo, second, first))
    }
    ours = {tuple(pair["items"]) for pair in report["collisions"] if pair["level"] == "conflict"}
    assert {pair for pair in ours if set(pair) <= set(clean)} == expected


@pytest.mark.parametrize("seed", range(SEEDS))
def test_edits_of_one_file_conflict_exactly_where_merge_tree_says(team, seed):
    """Many pairs need no merge. Repeated lines make it matter how a diff lines them up."""
    chance, stream = random.Random(seed), []
    start = [chance.choice(["{", "}", "", f"line {number}", f"line {number}"]) for number in range(30)]
    attribute = ["", "", "f merge=union", "f -merge", "f diff", "* -diff"][seed % 6]
    start[0] = "\0" if attribute == "f diff" else start[0]
    team.write(".git/info/attributes", "* diff\n" if attribute == "f diff" else "")
    team.commit("File", {"f": "\n".join(start) + "\n", ".gitattributes": attribute})
    for number in range(12):
        rows = list(start)
        for _ in range(chance.randint(1, 2)):
            at = chance.randint(1, len(rows))
            rows[at : at + chance.randrange(3)] = chance.choices(
                ["{", "}", "", f"new {number}"], k=chance.randrange(3)
            )
        content = "\n".join(rows) + chance.choice(["\n"] * 5 + [""])
        mode, name = chance.choice([("100644", "f")] * 6 + [("100755", "f"), ("100644", f"g{number}")])
        stream.append(f"commit refs/heads/b{number}\ncommitter <> 1 +0000\ndata 0\nfrom {team.rev('main')}\n")
        stream.append(f"D f\nM {mode} inline {name}\ndata {len(content)}\n{content}\n")
    team.git("fast-import", stdin="".join(stream).encode())
    pairs = team.ok("collisions", "--active-days", "0")["collisions"]
    assert len(pairs) > 20
    for pair in pairs:
        clean = team.git("merge-tree", *pair["items"], check=False) is not None
        assert pair["git_merge"]["result"] == ("clean" if clean else "conflict"), pair


@pytest.mark.parametrize("seed", range(SEEDS))
def test_an_edit_that_is_spared_the_scan_would_have_met_nothing(tmp_path, seed):
    chance, repo, spared = random.Random(seed), Team(tmp_path / "team"), set()
    repo.commit("Files", {p: text(p) for p in ("top", "one/a", "one/b", "two/c", "two/deep/d")})
    for name in ("old", "main", "other", "main", "mine"):
        repo.git(
            "switch", *(["main"] if name == "main" else ["-c", name, "main~" if name == "mine" else "main"])
        )
        mutate(repo, chance)
    for path in repo.git("ls-files").splitlines():
        repo.write(path, "Rewritten\n")
        repo.git("add", path)
        with Repository(repo.path) as opened:
            spared.add(is_spared := untouched.by_others(opened, [path], draft_items.find))
            opened.quarantine()
            found = scan.scan(
                opened, scan.ScanRequest(draft_items.find, worktrees=True, staged=True, mine=True)
            )
        stuck = any(path in found.landings[item.tip].conflicts for item in found.items if item.mine)
        assert not (is_spared and (found.collisions or stuck)), path
        repo.git("reset", "--hard")
    assert True in spared


@pytest.mark.parametrize(
    ("first", "second", "paths"),
    [
        ({"x": "1\n"}, {"x/y": "1\n"}, ["x"]),
        (
            {"dir/a": None, "dir/b": None, "to/a": text("a"), "to/b": text("b")},
            {"dir/new": "1\n"},
            ["to/new"],
        ),
        ({"dir/a": None, "dir/b": None, "to/a": text("a"), "or/b": text("b")}, {"dir/new": "1\n"}, []),
    ],
    ids=["file against directory", "directory rename", "split directory"],
)
def test_conflicts_without_a_shared_path(team, first, second, paths):
    team.commit("Folder", {"dir/a": text("a"), "dir/b": text("b")})
    for name, files in (("first", first), ("second", second)):
        with team.on(name):
            team.commit(name, files)
    (pair,) = team.ok("collisions")["collisions"]
    assert (pair["level"], pair["shared_paths"], pair["git_merge"]["conflicted_paths"]) == (
        "conflict",
        [],
        paths,
    )
    assert not lands(team, "first", "second")
