"""Importing a folder of patches. The series mirrors the first, and a second import takes in its edits."""

from pathlib import Path

from git_agentscm.git import commits, trees
from git_agentscm.git.disk import spelling
from git_agentscm.git.errors import unmet
from git_agentscm.git.repository import Repository
from git_agentscm.series.files import folder, listing
from git_agentscm.series.files.importer import Importer
from git_agentscm.series.files.sources import Incoming, SourceFolder
from git_agentscm.series.files.versions import FolderVersions
from git_agentscm.series.model.operation import Todo
from git_agentscm.series.model.record import FolderFile, Patch, PatchFolder, Series
from git_agentscm.series.rewrite.restack import Restack


class FolderImporter(Importer):
    def folder(self, source: SourceFolder) -> None:
        job, names = self.job, {each.where for each in source.patches}
        before = self.series.folder or PatchFolder(commit=self.top)
        mirrored = {file.name: file for file in before.files}
        if mirrored and names.isdisjoint(mirrored):
            for incoming in source.patches:  # Of some other folder.
                self.apply(incoming)
            return
        self.given = self.given._replace(directory=self.given.directory or before.directory or "")
        known = FolderVersions(self.repo, source.path, self.series.id).unedited(before.known)
        unedited = {
            name for name, raw in source.contents.items() if folder.digest(raw) in known.get(name, ())
        }
        is_mirrored = any(item.patch.id == file.patch for item in job.todo for file in before.files)
        if is_mirrored and source.listing and unedited == source.contents.keys() and names <= mirrored.keys():
            return  # A file that it lacks was not deleted by anybody.
        on_branch = [item.patch.id for item in job.todo]
        filed, without_file = self._take_out(before, source, unedited)
        old = folder.contents(self.repo, before) if before.files else {}
        enabled = self._enable(before, source, old)
        # What the branch has dropped or disabled stays so, unless it has nothing of the folder left.
        gone = mirrored.keys() - {*filed, *enabled} if filed or job.after.disabled else set()
        wanted = [each for each in source.patches if each.where not in gone & unedited]
        beneath, files = [item.patch.id for item in job.todo], []
        for number, incoming in enumerate(_in_branchs_order(wanted, before, on_branch), 1):
            self.ctx.progress("Importing", number, len(wanted))
            was = filed.get(incoming.where)
            if was and incoming.where in unedited:
                self.force_on_top(commits.read(self.repo, was.source))
                job.todo.append(was)
                files += [file for file in before.files if file.patch == was.patch.id]
            else:
                files.append(self._read_in(incoming, was.patch if was else enabled.get(incoming.where)))
        job.todo += without_file
        disabled = {patch.id for patch in job.after.disabled}
        parked = [file for file in before.files if file.patch in disabled]
        places = {each.where: number for number, each in enumerate(source.patches)}
        files = sorted(files, key=lambda file: places[file.name]) + parked
        contents = {file.name: old[file.name] for file in parked if file.name in old} | source.contents
        staying = {*contents, *(file.name for file in files)}
        mirror = PatchFolder(
            commit=self.top,
            listing=source.listing,
            files=files,
            known={name: digests for name, digests in before.known.items() if name in staying},
            beneath=beneath,
            directory=self.given.directory or None,
            packaging=self._packaging(source.path),
        )
        job.change(folder=folder.holding(self.repo, mirror, contents))

    def _enable(self, before: PatchFolder, source: SourceFolder, old: dict[str, bytes]) -> dict[str, Patch]:
        """By file name, the disabled patches that somebody has edited, or has listed again."""
        disabled = {patch.id: patch for patch in self.series.disabled}
        was_listed = listing.entries(old[before.listing]) if before.listing in old else old
        present = {each.where: each.raw for each in source.patches}
        found = {
            file.name: disabled[file.patch].bare()
            for file in before.files
            if file.patch in disabled and file.name in present
            if file.name not in was_listed or present[file.name] != old.get(file.name)
        }
        back = {patch.id for patch in found.values()}
        self.job.change(disabled=[patch for patch in self.series.disabled if patch.id not in back])
        return found

    def _take_out(
        self, before: PatchFolder, source: SourceFolder, unedited: set[str]
    ) -> tuple[dict[str, Todo], list[Todo]]:
        """Takes the folder's patches, and all above them, out of the list.

        Returns those that the folder still has, by file name, and those that it has yet to get.
        """
        job, files = self.job, {file.patch: file for file in before.files}
        first = next((number for number, item in enumerate(job.todo) if item.patch.id in files), None)
        if first is None:
            return {}, []
        rendered = folder.render(self.repo, self.series, job.todo).files
        incoming = {each.where for each in source.patches}
        above, job.todo = job.todo[first:], job.todo[:first]
        self.top = commits.read(self.repo, above[0].source).parents[0]
        filed, without_file = {}, []
        for item in above:
            if not (file := files.get(item.patch.id)):
                without_file.append(item)
                continue
            unexported = folder.digest(rendered.get(file.name, b"")) != file.exported
            unexported |= bool(folder.unfiled_paths(self.repo, before, [item]))
            if file.name not in incoming and unexported:
                without_file.append(item)
            elif file.name not in incoming:
                job.record_dropped(item.patch, "dropped")
            elif unexported and file.name not in unedited:
                raise unmet(
                    f"{file.name} and its patch {item.patch.name} have both changed, so nothing was imported",
                    causes=["export to an empty folder, and merge the two files by hand"],
                )
            else:
                filed[file.name] = item
        return filed, without_file

    def _read_in(self, incoming: Incoming, replaced: Patch | None) -> FolderFile:
        commit, options, fuzzy = self.committed(incoming)
        return FolderFile(
            patch=self.add(commit, incoming.name, replaced),
            name=incoming.where,
            strip=options.strip,
            reverse=options.reverse,
            fuzzy=fuzzy,
            words=folder.words_of(commit),
            exported=folder.digest(incoming.raw),
        )

    def _packaging(self, place: Path) -> str | None:
        """If the folder is in this working tree: the one around it, or itself if that is source code."""
        if self.repo.bare or self.repo.cwd not in spelling.real(place).parents:
            return None
        own = spelling.real(place).relative_to(self.repo.cwd)
        around = f"{own.parent}/"
        is_source = around == "./" or any(path.startswith(around) for path in self.paths)
        if own.parent.name != "debian":
            base = commits.tree_of(self.repo, self.job.after.base)
            is_source |= bool(trees.anything_at(self.repo, base, own.parent.parts))
        return str(own if is_source else own.parent)


def start_over(repo: Repository, job: Restack, source: SourceFolder, series: Series, release: str) -> None:
    """Empties the list, if the folder was edited for another release and the series has nothing else."""
    if not (before := series.folder) or series.disabled or series.metadata:
        return
    moved = trees.changed(repo, commits.tree_of(repo, series.base), commits.tree_of(repo, release))
    if all(map(folder.packaging_of(before).covers, moved)) or folder.unfiled_paths(repo, before, job.todo):
        return
    if [item.patch.id for item in job.todo] != [file.patch for file in before.files]:
        return
    if source.contents != folder.contents(repo, before) == folder.render(repo, series, job.todo).files:
        for item, file in zip(job.todo, before.files, strict=True):
            if file.name not in {each.where for each in source.patches}:
                job.record_dropped(item.patch, "dropped")
        job.todo = []


def _in_branchs_order(patches: list[Incoming], before: PatchFolder, on_branch: list[str]) -> list[Incoming]:
    """Unless the folder has changed its own order, a move on the branch stands."""
    ids = {file.name: file.patch for file in before.files if file.patch in on_branch}
    shared = [each for each in patches if each.where in ids]
    names = [each.where for each in shared]
    if names != [name for name in ids if name in names]:
        return patches
    moved = iter(sorted(shared, key=lambda each: on_branch.index(ids[each.where])))
    return [next(moved) if each.where in ids else each for each in patches]
