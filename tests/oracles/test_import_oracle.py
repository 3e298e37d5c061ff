"""`import` gives the tree of `git apply`, or else of GNU patch, and refuses what both refuse."""

import os
import random
import re
import shutil

import patch_material as material
import pytest
from histories import seeds


def made_elsewhere(chance, repo, context):
    """The diff from `old` to `new`. It names no blob, which would allow a three-way merge."""
    style = chance.choice(["--no-renames", "-M", "--find-copies-harder", "plain"])
    options = ["--binary", f"-U{context}", "--no-renames" if style == "plain" else style]
    diff = os.fsencode(repo.process("git", "diff-tree", "-p", *options, "old", "new").out)
    if style == "plain" and b"GIT binary" not in diff:
        return re.sub(rb"(?m)^(diff --git|index|(old|new|new file|deleted file) mode) .*\n", b"", diff)
    return re.sub(rb"(?m)^index \w+\.\.\w+(.*\n)(?=---)", rb"index 1234567..7654321\1", diff)


@pytest.mark.skipif(not shutil.which("patch"), reason="GNU patch is not installed")
@pytest.mark.parametrize("seed", seeds(8))
def test_against_git_apply_and_gnu_patch(tmp_path, seed):
    chance = random.Random(seed)
    old = material.tree(chance)
    new, target = material.changed(chance, old), old
    for _ in range(chance.randrange(4)):
        target = material.changed(chance, target, odd=0.15)
    trees = {"old": old, "new": new, "up": target, "main": target}
    repo = material.repository(tmp_path / "repo", b"".join(material.commit(*each) for each in trees.items()))
    diff = made_elsewhere(chance, repo, context := chance.choice([0, 1, 2, 3, 3, 3, 5]))
    header, kept = material.header(chance, "Mend it")
    (file := tmp_path / "one.patch").write_bytes(header + diff)
    peers = [["git", "apply"], ["patch", "-p1", "--forward", "--batch", "--no-backup-if-mismatch", "-i"]]
    # Git puts a hunk without context at the end of its file, wherever its header says that it belongs.
    misplaces = context == 0 and re.search(rb"(?m)^@@ -(?!0,0 |1 |1,[1-9])", diff)
    # Without an index, it takes a folder for a submodule and passes over its diff.
    if misplaces or repo.process("git", "apply", "--cached", "--check", str(file)).status:
        del peers[0]
    expected = None
    for number, peer in enumerate(peers):
        place = material.unpacked(tmp_path / f"peer{number}", target)
        if diff and place.process(*peer, str(file)).status == 0:
            expected = material.found_in(place.path)
            break
    before = repo.refs("refs/heads", "refs/agentscm/series")
    outcome = repo.run("import", str(file))
    if expected is None:
        assert outcome.status == 1 or "applied already" in outcome.out + outcome.err or not diff, outcome
        repo.run("operation", "abort", "-y")
        assert (repo.refs("refs/heads", "refs/agentscm/series"), material.found_in(repo.path)) == (
            before,
            target,
        )
        return
    assert (outcome.status, material.found_in(repo.path)) == (0, expected), outcome
    said = repo.git("log", "-1", "--format=%ae%n%B")
    assert [each for each in kept if each not in said] == []
