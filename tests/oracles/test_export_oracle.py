"""What `export` writes gives the branch's tree with quilt, dpkg-source or `git am`."""

import os
import random
import re
import shutil

import patch_material as material
import pytest
from histories import seeds

CONTROL = "Source: pkg\nMaintainer: Bo <bo@example.com>\n\nPackage: pkg\nArchitecture: all\n"
CHANGELOG = """pkg (1-1) unstable; urgency=low

  * New.

 -- Bo <bo@example.com>  Mon, 01 Jan 2024 00:00:00 +0000
"""


def beyond_patch(old, new):
    """Whether the change has one of the things for which an export may be refused."""
    paths = {path for path in old | new if old.get(path) != new.get(path)}
    entries = [files[path] for files in (old, new) for path in paths if path in files]
    return (
        any(mode == material.LINK or b"\0" in content or not content for mode, content in entries)
        or any(re.search(r'["\\\t]', path) for path in paths)
        or any(one.startswith(f"{other}/") for one in paths for other in paths)
        or any(" " in path and old.get(path, "  ")[1] == new.get(path, "  ")[1] for path in paths)
    )


def import_a_folder(chance, repo, folder):
    """One patch, made for an older release. Returns what its header must keep."""
    diff = os.fsencode(repo.process("git", "-c", "core.quotePath=false", "diff-tree", "-p", "old", "new").out)
    if chance.random() < 0.7:
        diff = re.sub(rb"(?m)^(diff --git|index) .*\n", b"", diff)
    header, kept = material.header(chance, "Mend it")
    folder.mkdir(parents=True)
    (folder / "series").write_text("first.patch\n")
    (folder / "first.patch").write_bytes(header + diff)
    if repo.run("import", str(folder)).status:
        repo.run("operation", "abort", "-y")
        shutil.rmtree(folder)
        return []
    if chance.random() < 0.3:
        assert repo.run("patch", "edit", "first", "-u", "Inappropriate").status == 0
    return kept


@pytest.mark.skipif(
    not all(map(shutil.which, ("quilt", "dpkg-source"))), reason="needs quilt and dpkg-source"
)
@pytest.mark.parametrize("seed", seeds(5))
def test_against_quilt_and_dpkg_source(tmp_path, seed):
    chance = random.Random(seed)
    old = material.tree(chance)
    base = material.changed(chance, old, odd=0)
    trees = {"old": old, "new": material.changed(chance, old, odd=0), "up": base, "main": base}
    repo = material.repository(tmp_path / "repo", b"".join(material.commit(*each) for each in trees.items()))
    source, is_debians = material.unpacked(tmp_path / "source", base), chance.random() < 0.4
    folder = source.path / "debian/patches" if is_debians else tmp_path / "patches"
    kept = import_a_folder(chance, repo, folder) if chance.random() < 0.7 else []
    steps = [base, material.found_in(repo.path)]
    for number in range(chance.randint(1, 2)):
        steps.append(material.changed(chance, steps[-1]))
        words = f"Change {number}\n\n" + chance.choice(
            ["Why.", "--- a/a\n+++ b/a\n@@ -1 +1 @@\n-a\n+b", "From: x"]
        )
        stream = material.commit("main", steps[-1], words + "\n", chance.choice(material.PEOPLE), "main^0")
        repo.git("fast-import", "--quiet", stdin=stream)
    repo.git("reset", "--hard")
    if kept and chance.random() < 0.5 and repo.run("patch", "squash", "change-0").status == 0:
        del steps[1]
    if seed % 4 == 3 and repo.ok("export", "../all.mbox")["patches"]:
        repo.git("switch", "--detach", "up")
        repo.git("am", "../all.mbox")
        assert material.found_in(repo.path) == steps[-1]
        repo.git("switch", "main")
    before = material.found_in(folder)
    outcome = repo.run("export", str(folder))
    if outcome.status:
        assert re.search("first|change-", outcome.err) and material.found_in(folder) == before, outcome
        assert any(map(beyond_patch, steps, steps[1:])), outcome
        return
    if "cannot apply" in outcome.out + outcome.err:  # It came that way, and was not written.
        assert material.found_in(folder)["first.patch"] == before["first.patch"]
        assert beyond_patch(*steps[:2])
        return
    if is_debians:
        for name, text in {
            "control": CONTROL,
            "changelog": CHANGELOG,
            "source/format": "3.0 (quilt)\n",
        }.items():
            source.write(f"debian/{name}", text)
        applied = source.process("dpkg-source", "--before-build", ".")
    else:
        applied = source.process("quilt", "--quiltrc=-", "push", "-a", env={"QUILT_PATCHES": str(folder)})
    assert material.found_in(source.path) == steps[-1], applied
    assert applied.status == 0 or not (folder / "series").read_text(), applied
    said = (folder / "first.patch").read_text() if kept else ""
    assert [each for each in kept if each not in said] == []
