"""A conflict that is in the index, whoever stopped there: reading it, and writing answers into it."""

import os
import re
from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

from git_agentscm.git import commits, history, trees
from git_agentscm.git.checkout import index, snapshots, worktree
from git_agentscm.git.errors import moved_meanwhile
from git_agentscm.git.merging import hunks
from git_agentscm.git.merging.merge import BASE, OURS, THEIRS, Merge, Stages
from git_agentscm.git.process import lines
from git_agentscm.git.repository import Repository
from git_agentscm.git.trees import Entry

_MARKED_HUNK = rb"(?ms)^(<{3,}) [^\n]*\n(.*?)(?:^\|{3,} [^\n]*\n.*?)?^={3,}\r?\n(.*?)^>{3,} [^\n]*\n"


class Parties(NamedTuple):
    """The commits of a stop, as far as git has noted them. Causes are looked for back to `fork`."""

    ours: str | None
    theirs: str | None = None
    base: str | None = None
    fork: str | None = None
    is_merge: bool = False
    reverted: str | None = None


def parties(repo: Repository) -> Parties:
    ours = repo.resolve("HEAD")
    # Git leaves REBASE_HEAD behind when a rebase ends.
    rebasing = ["REBASE_HEAD"] if worktree.gits_own_operation(repo) == "rebase" else []
    for name in ("MERGE_HEAD", "CHERRY_PICK_HEAD", "REVERT_HEAD", *rebasing):
        if not ours or not (found := repo.objects.info(f"{name}^{{commit}}")):
            continue
        commit = commits.read(repo, found.oid)
        parent = next(iter(commit.parents), None)
        if name == "MERGE_HEAD" or len(commit.parents) > 1:
            fork = history.common_ancestor(repo, [ours, found.oid])
            return Parties(ours, commit.oid, fork, fork, name == "MERGE_HEAD")
        if name == "REVERT_HEAD":
            return Parties(ours, parent, commit.oid, commit.oid, reverted=commit.oid)
        # Its parent ends a search as a merge base would, which can take seconds to find.
        return Parties(ours, commit.oid, parent, parent)
    return Parties(ours)


def merged_mode(stages: Stages) -> str:
    """That of the side that changed it."""
    modes = [stages[stage].mode for stage in (OURS, THEIRS, BASE) if stage in stages]
    return modes[1] if len(modes) == 3 and modes[0] == modes[2] else modes[0]


class Stop:
    """`merge` is what git made, with its markers. `edited` are the conflicted files changed since."""

    def __init__(self, repo: Repository) -> None:
        self._repo = repo
        conflicts = worktree.stages(repo)
        self.files = {path: self._on_disk(path, stages) for path, stages in conflicts.items()}
        made = repo.objects.info("AUTO_MERGE^{tree}")
        marked, self.edited = dict[str, Entry | None](), set[str]()
        for path, stages in conflicts.items():
            gits = trees.entry_at(repo, made.oid, path) if made else None
            found = self.files[path]
            if (found and gits and found.oid == gits.oid) or self._is_gits(stages, found):
                marked[path] = found
            else:
                self.edited.add(path)
                marked[path] = gits if self._is_gits(stages, gits) else None
        self.merge = Merge(False, trees.edit(repo, self._clean_part(conflicts), marked), conflicts)

    def refuse_if_changed(self, paths: Sequence[str]) -> None:
        """For the moment before these are written, since an external resolver can take minutes."""
        now, edited = Stop(self._repo), set(snapshots.unstaged(self._repo)) - self.files.keys()
        edited |= {path for path in self.files if now.files.get(path) != self.files[path]}
        edited |= trees.changed(self._repo, self.merge.tree, now.merge.tree).keys()
        new = (p for p in paths if p not in self.files and not trees.entry_at(self._repo, now.merge.tree, p))
        edited |= {path for path in new if os.path.lexists(self._repo.cwd / path)}
        if found := sorted(edited.intersection(paths)):
            raise moved_meanwhile(f"{found[0]} changed while this command ran; nothing was written")

    def _on_disk(self, path: str, stages: Stages) -> Entry | None:
        """As `git add` would store it. A link or a submodule is taken as git left it."""
        file, entry = self._repo.cwd / path, stages.get(OURS) or next(iter(stages.values()))
        if not entry.mode.startswith("100"):
            return entry
        if file.is_symlink() or not file.is_file():
            return Entry(trees.SUBMODULE, entry.oid) if os.path.lexists(file) else None
        oid = self._repo.text("-c", "core.safecrlf=false", "hash-object", "-w", "--", path)
        return Entry(merged_mode(stages), oid)

    def _is_gits(self, stages: Stages, entry: Entry | None) -> bool:
        """Whether git leaves this for the conflict, in any style of markers and with any labels."""
        sides = [stages[stage] for stage in (OURS, THEIRS) if stage in stages]
        if (
            not entry
            or len(sides) < 2
            or not all(each.mode.startswith("100") for each in (entry, *stages.values()))
        ):
            return entry in sides or not (entry or sides)
        content = self._repo.objects.read(entry.oid)
        if not re.search(_MARKED_HUNK, content):
            return b"\0" in content and entry.oid == sides[0].oid
        text = hunks.split(self._repo, [stages])[0]
        ours, theirs = (text.filled([hunk.ours for hunk in each.hunks]) for each in (text, text.swapped()))
        return all(
            re.sub(_MARKED_HUNK, side, content).rstrip(b"\r\n") == b"".join(expected).rstrip(b"\r\n")
            for side, expected in ((rb"\2", ours), (rb"\3", theirs))
        )

    def _clean_part(self, conflicts: Mapping[str, Stages]) -> str:
        env = index.copied(self._repo)
        private = ("-c", "core.splitIndex=false")
        removal = ("update-index", "--force-remove", "-z", "--stdin")
        self._repo.run(*private, *removal, stdin=lines(list(conflicts), "\0"), env=env)
        return self._repo.text(*private, "write-tree", env=env)


def write(repo: Repository, files: Mapping[str, Entry | None], unfinished: Collection[str] = ()) -> None:
    """Replaces these files, or deletes them for None. Git converts line ends as in any checkout.

    All but the `unfinished` are staged. That comes last, so that a crash cannot leave markers in a file that
    counts as resolved.
    """
    spare = index.copied(repo)
    worktree.set_entries(repo, files, spare)
    if present := [path for path, entry in files.items() if entry]:
        checkout = ("checkout-index", "--force", "--ignore-skip-worktree-bits", "-z", "--stdin")
        repo.run(*checkout, stdin=lines(present, "\0"), env=spare)
    for path in files.keys() - set(present):
        (repo.cwd / path).unlink(missing_ok=True)
    worktree.set_entries(repo, {path: entry for path, entry in files.items() if path not in unfinished})
