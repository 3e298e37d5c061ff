"""What this clone has seen in the folder that a series mirrors, to tell an edit from what it left there."""

import os
from collections.abc import Iterable, Mapping
from pathlib import Path

from git_agentscm.git import shell
from git_agentscm.git.disk import spelling
from git_agentscm.git.process import Git
from git_agentscm.git.repository import Repository
from git_agentscm.series.files.folder import digest
from git_agentscm.store import cache

FOLDER = "exported"
_KEPT = 12
_ABSENT = ""


class FolderVersions:
    """The series knows the versions that any clone has imported or exported. One that this clone has since
    replaced at this place did not come back by itself.
    """

    def __init__(self, repo: Repository, path: Path, series: str) -> None:
        self._repo, self._path = repo, path
        self._key = digest(os.fsencode(f"{spelling.real(path)}\0{series}"))
        seen, written = cache.read(repo, self._key, FOLDER) or ({}, {})
        # By name, the oldest first.
        self._seen: dict[str, list[str]] = seen
        # Those that are as we wrote them. An undo makes the series forget that.
        self.written: dict[str, str] = written

    def unedited(self, known: Mapping[str, list[str]]) -> dict[str, list[str]]:
        """By name, the digests that are nobody's edit. `known` has those of the series."""
        found = {
            name: [each for each in some if each not in self._seen.get(name, [])[:-1]]
            for name, some in known.items()
        }
        return found | {name: [*found.get(name, ()), own] for name, own in self.written.items()}

    def restored_by_git(self) -> dict[str, list[str]]:
        """The same for files that are back at an earlier version, which their repository has committed."""
        files = {name: file for name in self._seen if (file := self._path / name).is_file()}
        now = {name: digest(file.read_bytes()) for name, file in files.items()}
        if not (earlier := [name for name in now if now[name] in self._seen[name][:-1]]):
            return {}
        there = Git(self._path, shell.environment(self._repo))

        def is_committed(name: str) -> bool:
            return there.attempt("cat-file", "blob", f"HEAD:./{name}").stdout == files[name].read_bytes()

        return {name: [now[name]] for name in earlier if is_committed(name)}

    def note(self, files: Mapping[str, bytes], written: Iterable[str] = ()) -> None:
        """`files` are all that the series has there now."""
        # A disabled patch's file may have stayed.
        now = {
            name: some[-1] if (self._path / name).exists() else _ABSENT for name, some in self._seen.items()
        }
        now |= {name: digest(content) for name, content in files.items()}
        for name, last in now.items():
            self._seen[name] = [*(each for each in self._seen.get(name, ()) if each != last), last][-_KEPT:]
        still = {name: own for name, own in self.written.items() if now[name] == own}
        self.written = still | {name: now[name] for name in written}
        cache.write(self._repo, self._key, [self._seen, self.written], FOLDER)
