"""The folder that an export writes to, and which of its files may be replaced."""

import os
from collections.abc import Collection, Iterable, Mapping
from pathlib import Path

from git_agentscm.git.disk import spelling
from git_agentscm.git.error_details import PathDetails
from git_agentscm.git.errors import command_line, count, invalid, unmet
from git_agentscm.git.repository import Repository
from git_agentscm.series.files.folder import digest
from git_agentscm.series.files.versions import FOLDER
from git_agentscm.store import cache


class Destination:
    """`known` has, by name, digests of contents that are nobody's edit: at first, our last export's."""

    def __init__(self, repo: Repository, place: Path, *, is_file: bool) -> None:
        self._repo, self._key = repo, digest(os.fsencode(spelling.real(place)))
        self._path = place.parent if is_file else place
        last = cache.read(repo, self._key, FOLDER) if place.exists() else None
        self.known: Mapping[str, list[str]] = last or {}

    def has_any(self, names: Iterable[str]) -> bool:
        return any((self._path / name).is_file() for name in names)

    def paths(self, names: Iterable[str]) -> list[str]:
        return [str(self._path / name) for name in names]

    def changes(
        self, files: Mapping[str, bytes], gone: Collection[str], *, force: bool
    ) -> tuple[list[str], list[str]]:
        """The names to write and to remove. Raises if that would lose somebody's text."""
        if folders := [name for name in files if (self._path / name).is_dir()]:
            raise invalid("path", f"{self._path / folders[0]} is a folder")
        there = {
            name: (self._path / name).read_bytes()
            for name in (*files, *gone)
            if (self._path / name).is_file()
        }
        changed = [name for name, content in files.items() if there.get(name) != content]
        removed = [name for name in gone if name in there and self._is_inside(name)]
        if outside := [name for name in changed if not self._is_inside(name)]:
            raise invalid("path", f"{outside[0]} would be written through a link that leaves {self._path}")
        strange = [
            name
            for name in changed + removed
            if name in there and digest(there[name]) not in self.known.get(name, ())
        ]
        if edited := [name for name in strange if name in self.known]:
            raise unmet(
                f"somebody has edited {count(len(edited), 'file')} since the last import or export, so "
                "nothing was written",
                command_line("import", str(self._path)),
                details=PathDetails(self.paths(edited)),
                causes=["import the folder again to keep the edits, or delete those files to discard them"],
            )
        if strange and not force:
            message = f"{count(len(strange), 'file')} would be overwritten; --force allows that"
            raise unmet(message, details=PathDetails(self.paths(strange)))
        return changed, removed

    def _is_inside(self, name: str) -> bool:
        return (self._path / name).parent.resolve().is_relative_to(self._path.resolve())

    def remember(self, files: Mapping[str, bytes]) -> None:
        """With what they had before, which a crash may leave there."""
        now = {name: [*self.known.get(name, [])[-1:], digest(content)] for name, content in files.items()}
        left = {name: some for name, some in self.known.items() if (self._path / name).is_file()}
        cache.write(self._repo, self._key, left | now, FOLDER)

    def write(self, files: Mapping[str, bytes], removed: Iterable[str]) -> None:
        for name, content in files.items():
            (file := self._path / name).parent.mkdir(parents=True, exist_ok=True)
            # Through a new file, since the old one may be a link to somewhere else.
            (draft := file.with_name(f".{file.name[:100]}.new")).unlink(missing_ok=True)
            draft.write_bytes(content)
            if file.is_file():
                draft.chmod(file.stat().st_mode)
            draft.replace(file)
        for name in removed:
            (self._path / name).unlink()
