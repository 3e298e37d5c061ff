"""Trying a patch file with the program that is to apply it, before it is exported."""

import re
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

from git_agentscm.git import commits, trees
from git_agentscm.git.commits import Commit
from git_agentscm.git.repository import Repository
from git_agentscm.series.files import applying, sources
from git_agentscm.series.files.applying import Applied, DiffOptions, Misfit
from git_agentscm.series.files.unified_diff import BadPatchFile, PatchText

Tool = Literal["quilt", "dpkg-source", "git"]


@dataclass(frozen=True)
class Wanted:
    """What the file is to do: change `paths` as `commit` does. `fuzzy` allows what its import needed."""

    repo: Repository
    name: str
    commit: Commit
    paths: frozenset[str]
    options: DiffOptions
    tool: Tool = "quilt"
    fuzzy: bool = False
    refresh: bool = False
    is_first: bool = False

    @cached_property
    def ends(self) -> tuple[str, str]:
        """The trees before and after it."""
        before = commits.tree_of(self.repo, self.commit.parents[0])
        changes = {path: trees.entry_at(self.repo, self.commit.tree, path) for path in self.paths}
        return before, trees.edit(self.repo, before, changes)


def fault(raw: bytes, wanted: Wanted) -> str | None:
    """None if the file does what is wanted."""
    repo, (before, after) = wanted.repo, wanted.ends
    try:
        done = _applied(repo, before, raw, wanted)
    except (Misfit, BadPatchFile) as why:
        return f"{wanted.tool} cannot apply it ({why})"
    if done.tree != after:
        return f"{wanted.tool} cannot apply its change of {min(trees.changed(repo, done.tree, after))}"
    return "its hunks have moved" if wanted.refresh and (done.moved or done.fuzzy) else None


def _applied(repo: Repository, tree: str, raw: bytes, wanted: Wanted) -> Applied:
    text, options = sources.parsed(raw), wanted.options
    if wanted.tool == "git":
        return applying.by_git(repo, tree, text.files, options)
    if any(diff.needs_git for diff in text.files):
        raise Misfit("it changes a binary file or a submodule")
    if wanted.tool == "dpkg-source":
        _refuse_as_dpkg(repo, tree, text, wanted)
        return applying.by_patch(
            repo, tree, text.files, options, "--fuzz=0", "--remove-empty-files", whole=raw
        )
    done = applying.by_patch(repo, tree, text.files, options, whole=raw)
    if done.fuzzy and not wanted.fuzzy:  # GNU patch also says so of uneven context, all of which git finds.
        applying.by_git(repo, tree, text.files, options)
    return done


def _refuse_as_dpkg(repo: Repository, tree: str, text: PatchText, wanted: Wanted) -> None:
    """What Dpkg::Source::Patch does before it runs GNU patch."""
    options, files = wanted.options, text.files
    if options.flags != ["-p1"]:
        raise Misfit("it knows no options but -p1")
    if wanted.is_first and len({path for diff in files for path in options.paths(diff)[-1:]}) < len(files):
        raise Misfit("the first patch must not have two diffs of one file")
    words = b"".join([text.header, *(diff.between for diff in text.files), text.footer])
    if re.search(rb"(?m)^(--- |\+\+\+ |@@ -)", words):
        raise Misfit("a line of its description looks like a diff")
    for diff in (diff for diff in files if diff.hunks):
        if re.search(rb'(?m)^(---|\+\+\+) "', diff.head):
            raise Misfit(f"the name {diff.new or diff.old} needs quotes")
        for path in options.paths(diff):
            if (file := trees.entry_at(repo, tree, path)) and file.mode == applying.LINK:
                raise Misfit(f"{path} is a link")
            if not file and path.startswith("debian/"):
                raise Misfit(f"{path} belongs to the packaging")
