"""Diffs, against what plain git prints."""

import random
import re

import pytest

from git_agentscm.git import diffs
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
