"""Putting imported patches into a rewrite. Nothing is stored until all of them are in."""

import re
from contextlib import suppress
from functools import cached_property
from typing import NamedTuple

from git_agentscm.core.command import Context
from git_agentscm.git import commits, committing, text
from git_agentscm.git.commits import Commit
from git_agentscm.git.error_details import PatchDetails
from git_agentscm.git.errors import Error, unmet
from git_agentscm.git.merging import conflicts
from git_agentscm.git.merging.merge import Merger
from git_agentscm.series.files import applying, placing, three_way
from git_agentscm.series.files.applying import DiffOptions, Misfit
from git_agentscm.series.files.headers import Header
from git_agentscm.series.files.placing import Placing
from git_agentscm.series.files.sources import Incoming
from git_agentscm.series.model.current import Current
from git_agentscm.series.model.operation import Todo
from git_agentscm.series.model.record import Patch
from git_agentscm.series.rewrite.restack import Restack

_OTHER_RELEASE = "if it was made for an earlier release, import it into an empty series with --onto"


class Committed(NamedTuple):
    commit: Commit
    options: DiffOptions
    fuzzy: bool = False


class Importer:
    def __init__(self, ctx: Context, now: Current, job: Restack, given: Placing, top: str) -> None:
        """`top` is what the patches go onto."""
        self.ctx, self.repo, self.series, self.job = ctx, ctx.repo, now.series, job
        self.given, self.top, self.paths = given, top, set[str]()
        self._ids = {patch.id for patch in (*now.series.patches, *now.series.disabled)}
        # The ids of what was imported, in order.
        self.taken: list[str] = []

    def apply(self, incoming: Incoming) -> str:
        """A new patch on top."""
        return self.add(self.committed(incoming).commit, incoming.name)

    def apply_unless_there(self, incoming: Incoming) -> None:
        """As `git am -3` does. A folder never skips a patch, since its export would delete the file."""
        if done := self._on_top(incoming):
            self.add(done.commit, incoming.name)
        else:
            self.ctx.notice("patch_empty", f"Left out {incoming.where}, which is applied already.")

    def committed(self, incoming: Incoming) -> Committed:
        if not (done := self._on_top(incoming)):
            raise misfit(incoming.where, incoming.name, ["it is applied already", _OTHER_RELEASE])
        return done

    def _on_top(self, incoming: Incoming) -> Committed | None:
        """None if it is applied already."""
        repo, tree = self.repo, commits.tree_of(self.repo, self.top)
        options = placing.options_for(repo, tree, incoming, self.given)
        self.paths.update(path for diff in incoming.text.files for path in options.paths(diff))
        try:
            done = placing.applied(repo, tree, incoming, options)
        except Misfit as why:
            try:
                return self._merged(incoming, tree, options)
            except Misfit:
                raise misfit(incoming.where, incoming.name, [str(why), _OTHER_RELEASE]) from None
        if done.fuzzy:
            self._doubt(incoming, "applies only with less context")
        elif done.moved and applying.has_patch(repo):
            with suppress(Misfit):
                if applying.by_patch(repo, tree, incoming.text.files, options).tree != done.tree:
                    self._doubt(incoming, "fits in several places, and GNU patch takes another than git")
        commit = self._with_header(incoming, done.tree, self.top)
        self.top = commit.oid
        return Committed(commit, options, done.fuzzy)

    def _merged(self, incoming: Incoming, tree: str, options: DiffOptions) -> Committed | None:
        """Its commit lies on what it was made for, so the rewrite merges it, and stops at a conflict."""
        repo, diffs = self.repo, incoming.text.files
        base = three_way.base(repo, tree, diffs, options)
        below = commits.private_writer(repo).create(base.tree, [self.top], "")
        commit = self._with_header(incoming, applying.apply(repo, base.tree, diffs, options).tree, below)
        merge = self.repo.shared(Merger).pick(commit, tree)
        if merge.clean and merge.tree == tree:
            if not base.is_known:  # Git must find the change there too.
                applying.by_git(repo, tree, diffs, options._replace(reverse=not options.reverse))
            return None
        if merge.clean and not base.is_known:
            raise Misfit("where its hunks belong is only a guess")
        if merge.clean:
            self._doubt(incoming, "applies only by a three-way merge")
        self.force_on_top(commit)
        return Committed(commit, options)

    def _doubt(self, incoming: Incoming, how: str) -> None:
        self.ctx.notice("patch_fuzzy", f"{incoming.where} {how}: check where it went.")

    def _with_header(self, incoming: Incoming, tree: str, parent: str) -> Commit:
        header, writer = incoming.header, commits.private_writer(self.repo)
        if header.exact:
            return commits.read(self.repo, writer.copy(header.exact, tree, [parent]))
        subject = (incoming.name or incoming.where) if header.message.startswith("\n") else ""
        message = (subject + header.message).rstrip() + "\n"
        return commits.read(self.repo, writer.create(tree, [parent], message, self._author(header)))

    def force_on_top(self, commit: Commit) -> None:
        """Where it conflicts its own lines are taken, since later patches were made for those."""
        merge = self.repo.shared(Merger).pick(commit, commits.tree_of(self.repo, self.top))
        tree = conflicts.forced(self.repo, merge)
        self.top = commits.private_writer(self.repo).copy(commit, tree, [self.top])

    def add(self, commit: Commit, name: str, replaced: Patch | None = None) -> str:
        patch = replaced.replacing(subject=commit.subject) if replaced else self.new_patch(commit, name)
        self.job.todo.append(Todo(patch=patch, source=commit.oid, words=commit.oid))
        self.taken.append(patch.id)
        return patch.id

    def new_patch(self, commit: Commit, name: str) -> Patch:
        held = (*(item.patch for item in self.job.todo), *self.job.after.disabled)
        own = text.claim_name(usable_name(name or text.slug(commit.subject)), {patch.name for patch in held})
        key = text.claim_name(commit.oid[:12], self._ids)
        return Patch(id=key, name=own, commit=commit.oid, subject=commit.subject)

    def _author(self, header: Header) -> bytes:
        """Whatever it does not state is the importer's."""
        name, _, date = self._me.rpartition(b"> ")
        if header.author or header.email:
            person, address = (
                re.sub(r"[<>\0\n]", "", each).strip() for each in (header.author, header.email)
            )
            name = f"{person or address} <{address}".encode()
        if header.date:
            date = f"{int(header.date.timestamp())} {header.date:%z}".encode()
        return name + b"> " + date

    @cached_property
    def _me(self) -> bytes:
        return committing.author(self.repo)


def usable_name(name: str) -> str:
    return name if re.fullmatch(r"\w[\w.+-]{0,189}", name, re.ASCII) else text.slug(name)


def misfit(where: str, name: str, causes: list[str]) -> Error:
    message = f"{where} does not apply, so nothing was imported"
    return unmet(message, causes=causes, details=PatchDetails(name or where, []))
