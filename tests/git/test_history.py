"""What a few commits settle is what git would say, whatever their clocks say."""

import os
import random
import subprocess

import pytest
from world import Repo

from git_agentscm.git import history, remotes, short_walks
from git_agentscm.git.repository import Repository

SEEDS = range(int(os.environ.get("AGENTSCM_TEST_SEEDS", "4")))
OPTIONS = [(), ("--first-parent",), ("--no-merges", "--min-parents=1"), ("--reverse", "--no-merges")]


def tangle(path, rng, size, clock, *init_options):
    """Commits with merges and several roots, oldest first."""
    path.mkdir()
    (made := Repo(path)).git("init", "-q", *init_options)
    script = ""
    for number in range(1, size + 1):
        near = range(max(1, number - 5), number)
        above = rng.sample(near, min(len(near), rng.choices(range(4), (1, 24, 8, 1))[0]))
        script += f"commit refs/heads/{number:03}\nmark :{number}\n"
        script += f"committer A <a@example.com> {1_000_000_000 + clock(number)} +0000\ndata 3\n{number:03}\n"
        script += "".join(f"{'merge' if n else 'from'} :{parent}\n" for n, parent in enumerate(above))
    made.git("fast-import", "--quiet", stdin=script.encode())
    return made, list(made.refs("refs/heads").values())


@pytest.mark.parametrize("seed", SEEDS)
def test_walks_list_what_git_lists_in_its_order(tmp_path, seed):
    rng = random.Random(seed)
    kind = "--object-format=" + ("sha1", "sha256")[seed // 2 % 2]
    made, every = tangle(tmp_path / "r", rng, 80, lambda number: number // 3, kind)
    if seed % 2:
        made.git("commit-graph", "write", "--reachable")
    with Repository(made.path) as repo:
        for _ in range(40):
            near = every[(start := rng.randrange(70)) : start + rng.choice([6, 12, 70])]
            tips, stops = rng.sample(near, rng.randint(1, 3)), rng.sample(near, rng.randint(0, 2))
            options = rng.choice(OPTIONS)
            rows = made.git("rev-list", "--topo-order", "--parents", *options, *tips, "--not", *stops)
            found = history.parents(repo, tips, stops, *options)
            assert [" ".join([oid, *above]) for oid, above in found.items()] == rows.splitlines()
            base = made.git("merge-base", "--octopus", *(pair := rng.sample(near, 2)), check=False)
            assert history.common_ancestor(repo, pair) == (base or None)


@pytest.mark.parametrize("seed", SEEDS)
def test_wrong_clocks_change_no_answer(tmp_path, seed):
    rng = random.Random(seed)
    made, every = tangle(tmp_path / "r", rng, 40, lambda _: rng.randrange(20))
    below = {oid: set(made.git("rev-list", oid).split()) for oid in every}
    with Repository(made.path) as repo:
        for tip, stop in (rng.sample(every, 2) for _ in range(150)):
            assert set(history.walk(repo, [tip], [stop])) == below[tip] - below[stop]
            assert history.reaches(repo, [stop], tip) == (tip in below[stop])


def test_a_commit_has_the_parents_that_git_reads_in_it(tmp_path):
    made, (root,) = tangle(tmp_path / "r", random.Random(0), 1, lambda number: number)

    def commit(name, parents, below=""):
        above, who = "".join(f"parent {each}\n" for each in parents), "A <a@example.com> 1700000000 +0000"
        raw = f"tree {made.rev('001^{tree}')}\n{above}author {who}\ncommitter {who}\n{below}\n{name}\n"
        return made.git("hash-object", "-w", "-t", "commit", "--stdin", stdin=raw.encode())

    a, b = commit("a", [root]), commit("b", [root])
    odd = [commit("stray", [a], f"parent {b}\n"), commit("upper", [b.upper()]), commit("twice", [a, b, a])]
    with Repository(made.path) as repo:
        for tip in odd:
            assert history.walk(repo, [tip], []) == made.git("rev-list", "--topo-order", tip).split()
            assert history.reaches(repo, [tip], b) == (b in made.git("rev-list", tip))


def test_a_commit_that_a_partial_clone_lacks_is_not_fetched(team):
    team.git("config", "uploadpack.allowFilter", "true")
    team.git("clone", "-q", "--filter=blob:none", f"file://{team.path}", "../partial")
    clone, old, new = Repo(team.path.parent / "partial"), team.rev("main"), team.commit("Later")
    with Repository(clone.path) as repo:
        assert history.walk(repo, [new, old], [], "--ignore-missing", "--missing=allow-any")[0] == old
    assert new not in clone.git("cat-file", "--batch-all-objects", "--batch-check")


@pytest.mark.parametrize("size", [10, 70])
def test_the_commits_that_are_present_are_those_that_git_finds(tmp_path, size):
    made, every = tangle(tmp_path / "r", random.Random(size), size, lambda number: number)
    made.git("tag", "-m", "A tag", "commit", every[0])
    made.git("tag", "-m", "A tag", "tree", f"{every[0]}^{{tree}}")
    asked = {*every[1:], *made.refs("refs/tags").values(), made.rev(f"{every[0]}^{{tree}}"), "1" * 40}
    with Repository(made.path) as repo:
        assert short_walks.present(repo, asked) == set(every)


def test_a_commit_that_came_without_its_parent_is_fetched_again(tmp_path):
    there, _ = tangle(tmp_path / "r", random.Random(0), 1, lambda number: number)
    there.git("switch", "001")
    here = there.clone("clone")
    there.commit("Parent", {"a": "1\n"})
    there.commit("Child", {"a": "2\n"})
    tip = there.rev("HEAD")
    pack = subprocess.check_output(
        ["git", "pack-objects", "--stdout"], cwd=there.path, input=tip.encode() + b"\n"
    )
    here.git("unpack-objects", stdin=pack)
    with Repository(here.path) as repo:
        remotes.download(repo, "origin", {"refs/heads/001": tip})
    assert here.git("show", f"{tip}~:a") == "1"


@pytest.mark.parametrize("seed", SEEDS[:2])
def test_blaming_many_files_agrees_with_git_through_renames(tmp_path, seed):
    rng, script = random.Random(seed), ""
    files = {f"f{n}": [f"line {row} of {n}\n" for row in range(9)] for n in range(12)}
    for number in range(40):
        rows = files[path := rng.choice(sorted(files))]
        rows[rng.randrange(9)] = f"edit {number}\n"
        if number % 4 == 3:
            files[f"new{number}"] = files.pop(path) if rng.random() < 0.7 else list(rows)
        script += "commit refs/heads/main\ncommitter A <a@example.com> 1000000000 +0000\ndata 0\ndeleteall\n"
        for name, text in zip(files, map("".join, files.values()), strict=True):
            script += f"M 100644 inline {name}\ndata {len(text)}\n{text}\n"
    (made := Repo(tmp_path)).git("init", "-q")
    made.git("fast-import", "--quiet", stdin=script.encode())
    tip, base = made.git("rev-parse", "main", "main~30").split()
    with Repository(made.path) as repo:
        found = history.blame_many(repo, tip, [base], list(files))
    for path, commits in zip(files, found, strict=True):
        said = made.git("blame", "-sl", "--root", f"{base}..{tip}", "--", path).splitlines()
        assert commits == [base if row.startswith("^") else row.split()[0] for row in said]
