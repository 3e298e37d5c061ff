"""Importing a folder of patches. The series mirrors the first, and a second import takes in its edits."""

from pathlib import Path
from typing import NamedTuple

from git_agentscm.git import commits
from git_agentscm.git.errors import Error
from git_agentscm.series.files import folder
from git_agentscm.series.files.importer import Importer
from git_agentscm.series.files.placing import Placing
from git_agentscm.series.files.sources import Incoming, SourceFolder
from git_agentscm.series.model.operation import Todo
from git_agentscm.series.model.record import FolderFile, Patch, PatchFolder


class _Filed(NamedTuple):
    file: FolderFile
    item: Todo


class FolderImporter(Importer):
    def folder(self, source: SourceFolder, given: Placing) -> None:
        job, names = self.job, {each.where for each in source.patches}
        before = self.series.folder or PatchFolder(commit=self.top)
        if before.files and names.isdisjoint(file.name for file in before.files):
            for incoming in source.patches:  # Of some other folder.
                self.apply(incoming, given)
            return
        given = given._replace(directory=given.directory or before.directory or "")
        filed, without_file = self._take_out(before, source)
        beneath, files = [item.patch.id for item in job.todo], []
        for number, incoming in enumerate(source.patches, 1):
            self.ctx.progress("Importing", number, len(source.patches))
            was = filed.get(incoming.where)
            if was and folder.digest(incoming.raw) in before.known.get(incoming.where, ()):
                self.force_on_top(commits.read(self.repo, was.item.source))
                job.todo.append(was.item)
                files.append(was.file)
            else:
                files.append(self._read_in(incoming, given, was.item.patch if was else None))
        job.todo += without_file
        contents = {each.where: each.raw for each in source.patches}
        if source.listing:
            contents[source.listing] = source.listed
        disabled = {patch.id for patch in self.series.disabled}
        files += [file for file in before.files if file.patch in disabled and file.name not in names]
        staying = {*contents, *(file.name for file in files)}
        mirror = PatchFolder(
            commit=self.top,
            listing=source.listing,
            files=files,
            known={name: digests for name, digests in before.known.items() if name in staying},
            beneath=beneath,
            directory=given.directory or None,
            packaging=self._packaging(source.path),
        )
        job.change(folder=folder.holding(self.repo, mirror, contents))

    def _take_out(self, before: PatchFolder, source: SourceFolder) -> tuple[dict[str, _Filed], list[Todo]]:
        """Takes the folder's patches, and all above them, out of the list.

        Returns those that the folder still has, by file name, and those that it has yet to get.
        """
        job, files = self.job, {file.patch: file for file in before.files}
        first = next((number for number, item in enumerate(job.todo) if item.patch.id in files), None)
        if first is None:
            return {}, []
        rendered = folder.render(self.repo, self.series, job.todo).files
        incoming = {each.where: folder.digest(each.raw) for each in source.patches}
        above, job.todo = job.todo[first:], job.todo[:first]
        self.top = commits.read(self.repo, above[0].source).parents[0]
        filed, without_file = {}, []
        for item in above:
            if not (file := files.get(item.patch.id)):
                without_file.append(item)
                continue
            unexported = folder.digest(rendered.get(file.name, b"")) != file.exported
            if file.name not in incoming and unexported:
                without_file.append(item)
            elif file.name not in incoming:
                job.record_dropped(item.patch, "dropped")
            elif unexported and incoming[file.name] not in before.known.get(file.name, ()):
                raise Error(
                    "precondition_failed",
                    f"{file.name} and its patch {item.patch.name} have both changed, so nothing was imported",
                    causes=["export to an empty folder, and merge the two files by hand"],
                )
            else:
                filed[file.name] = _Filed(file, item)
        return filed, without_file

    def _read_in(self, incoming: Incoming, given: Placing, replacing: Patch | None) -> FolderFile:
        applier = self.applied(incoming, given)
        commit = self.committed(incoming, applier)
        if replacing:
            patch = replacing.model_copy(update={"subject": commit.subject})
            self.job.todo.append(Todo(patch=patch, source=commit.oid, words=commit.oid))
            self.taken.append(patch.id)
        return FolderFile(
            patch=replacing.id if replacing else self.add(commit, incoming.name),
            name=incoming.where,
            strip=applier.options.strip,
            reverse=applier.options.reverse,
            fuzzy=applier.fuzzy,
            words=folder.words_of(commit),
            exported=folder.digest(incoming.raw),
        )

    def _packaging(self, place: Path) -> str | None:
        """If the folder is in this working tree: the one around it, or itself if a patch changes that."""
        if self.repo.bare or self.repo.cwd not in place.resolve().parents:
            return None
        own = place.resolve().relative_to(self.repo.cwd)
        around = f"{own.parent}/"
        is_source = around == "./" or any(path.startswith(around) for path in self.paths)
        return str(own if is_source else own.parent)
