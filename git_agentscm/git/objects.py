"""Reading and writing objects. One `cat-file` stays open, and serves every kind of repository alike.

Unless a setting has a say in it, we write objects ourselves; a loose one as gitformat-loose(5) describes it.
Not for use from several threads, except `read_many`.
"""

import io
import os
import threading
import zlib
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from git_agentscm.git.errors import Error
from git_agentscm.git.process import Coprocess, Git, lines

# Up to this many objects are read, or written, one by one in less time than a process takes to start.
_FEW = 40


class ObjectInfo(NamedTuple):
    oid: str
    kind: str
    size: int


class Objects:
    def __init__(self, git: Git, algorithm: str, plain_folder: Callable[[], Path | None]) -> None:
        self._git = git
        self._hash = algorithm
        self._plain_folder = plain_folder
        self._reading = threading.RLock()
        self._running: Coprocess | None = None

    def info(self, name: str) -> ObjectInfo | None:
        """What a revision expression names, if it names exactly one object."""
        with self._reading:
            return self._ask("info", name)

    def read(self, name: str) -> bytes:
        with self._reading:
            info = self._ask("contents", name)
            if info is None:
                raise _missing(name)
            content = self._reader().read(info.size)
            self._reader().read(1)
            return content

    def read_many(self, oids: Sequence[str]) -> list[bytes]:
        if len(oids) <= _FEW:
            return list(map(self.read, oids))
        output = io.BytesIO(self._git.run("cat-file", "--batch", "--buffer", stdin=lines(oids)))
        contents = []
        for oid in oids:
            size = output.readline().split()[-1]
            if not size.isdigit():
                raise _missing(oid)
            contents.append(output.read(int(size) + 1)[:-1])
        return contents

    def write(self, kind: str, content: bytes) -> str:
        if folder := self._plain_folder():
            with suppress(OSError):  # Git tries too, and says why it cannot.
                return self._write_loose(folder, kind, content)
        # --literally: an old commit's odd author line is kept, as git's own rebase keeps it.
        return self._git.text("hash-object", "-w", "-t", kind, "--literally", "--stdin", stdin=content)

    def _write_loose(self, folder: Path, kind: str, content: bytes) -> str:
        oid = self.name_of(kind, content)
        file = folder / oid[:2] / oid[2:]
        try:
            os.utime(file)  # Or gc could prune it as old, just when it is needed again.
        except FileNotFoundError:
            file.parent.mkdir(exist_ok=True)
            draft = file.with_name(f"tmp_obj_{os.urandom(6).hex()}")
            with os.fdopen(os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o444), "wb") as stream:
                stream.write(zlib.compress(_framed(kind, content), 1))
            draft.replace(file)
        return oid

    def name_of(self, kind: str, content: bytes) -> str:
        import hashlib

        return hashlib.new(self._hash, _framed(kind, content)).hexdigest()

    def write_many(self, kind: str, contents: Mapping[str, bytes]) -> None:
        """Trees or commits, by id. One pack is quicker than many files."""
        if len(contents) <= _FEW:
            for content in contents.values():
                self.write(kind, content)
            return
        from git_agentscm.git.disk import packs

        if folder := self._plain_folder():
            with suppress(OSError):
                packs.Pack(self._hash, kind, contents).store(folder / "pack")
                return
        pack = b"".join(packs.Pack(self._hash, kind, contents).pieces())
        self._git.run("index-pack", "--stdin", stdin=pack)

    def close(self) -> None:
        if self._running:
            self._running.close()

    def _ask(self, verb: str, name: str) -> ObjectInfo | None:
        reader = self._reader()
        reader.send(f"{verb} {name}")
        *words, size = reader.read_until(b"\n").split(" ")
        return ObjectInfo(words[0], words[1], int(size)) if size.isdigit() else None

    def _reader(self) -> Coprocess:
        if not self._running or not self._running.is_listening:  # A damaged object ends it.
            self.close()
            self._running = Coprocess(self._git, "cat-file", "--batch-command")
        return self._running


def _framed(kind: str, content: bytes) -> bytes:
    return b"%s %d\0%s" % (kind.encode(), len(content), content)


def _missing(name: str) -> Error:
    return Error("unsupported_repository", f"object {name} is missing from this clone", suggest="git fsck")
