"""Diffs, against what plain git prints."""

import os
import random
import re
from itertools import pairwise

import pytest

from git_agentscm.git import diffs, trees
from git_agentscm.git.process import Git
from git_agentscm.git.repository import Repository


@pytest.mark.parametrize("seed", range(5))
def test_hunks_in_process_are_those_of_git_diff(empty, seed):
    chance, old = random.Random(seed), [f"line {n}\n" for n in range(30)]
    new = [chance.choice([row] * 6 + ["", f"other {row}", f"before {row}{row}"]) for row in old]
    empty.commit("Old", {"file": "".join(old)})
    empty.write("file", "".join(new))
    headers = re.findall(r"(?m)^@@ -(\d+),?(\d*) \+\d+,?(\d*) @@", empty.git("diff", "-U0"))
    expected = [
        (int(start) - (gone != "0"), int(gone or 1), int(added or 1)) for start, gone, added in headers
    ]
    assert expected and diffs.hunks("".join(old).encode(), "".join(new).encode()) == expected


def test_changed_lines_tell_content_from_headers(empty):
    old = empty.commit("Old", {"text": "-- gone\nkept\n"})
    new = empty.commit("New", {"text": "kept\n\n++ added\n", "binary": b"\0"})
    with Repository(empty.path) as repo:
        found = {(row.is_added, row.text) for row in diffs.changed_lines(repo, old, new)}
    assert found == {(False, "-- gone"), (True, "++ added"), (True, empty.rev("HEAD:binary"))}


def any_tree(made, chance, leaves, depth=2):
    """Names that sort differently as folders, empty folders, and now and then a mode that git corrects."""
    rows = []
    for name in chance.sample(["a", "a.b", "a0", "b\n\u00e9"], chance.randint(0, 3)):
        if depth and chance.random() < 0.4:
            rows.append(f"040000 tree {any_tree(made, chance, leaves, depth - 1)}\t{name}\0")
        else:
            mode = chance.choice(["100644", "100755", "120000", "160000"] * 6 + ["100664"])
            kind, oid = ("commit", "1" * 40) if mode == "160000" else ("blob", chance.choice(leaves))
            rows.append(f"{mode} {kind} {oid}\t{name}\0")
    return made.git("mktree", "-z", stdin="".join(rows).encode())


@pytest.mark.parametrize("seed", range(int(os.environ.get("AGENTSCM_TEST_SEEDS", "3"))))
def test_small_trees_are_compared_as_git_compares_them(empty, seed):
    chance, line = random.Random(seed), []
    leaves = [empty.git("hash-object", "-w", "--stdin", stdin=text) for text in (b"1", b"2")]
    for _ in range(12):
        above = [f"-p{each}" for each in line[-chance.choice([1, 1, 1, 2]) :]]
        line.append(empty.git("commit-tree", "-mA", *above, any_tree(empty, chance, leaves)))
    spans = [f"{new} {old}" for old, new in pairwise(line)]
    with Repository(empty.path) as repo:
        # So many at once are asked of git.
        assert [diffs.differences(repo, [span])[0] for span in spans] == diffs.differences(repo, spans)
        assert {c: diffs.changed_paths(repo, [c])[c] for c in line} == diffs.changed_paths(repo, line)
        for old, new in pairwise(line):
            raw = repo.fields("diff-tree", "-r", "-z", old, new)
            rows = zip(raw[1::2], map(str.split, raw[::2]), strict=True)
            assert diffs.between(repo, old, new) == [(path, row[4], row[1]) for path, row in rows]
            listed = trees.files(Git(repo.cwd, repo.env), new)
            assert list(trees.files(repo, new).items()) == list(listed.items())
