"""A release as an archive or an unpacked folder, read straight into git's objects."""

import lzma
import os
import stat
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from git_agentscm.git import trees
from git_agentscm.git.checkout.paths import folders
from git_agentscm.git.errors import invalid
from git_agentscm.git.repository import Repository

MAX_BYTES, MAX_MEMBERS = 2 << 30, 500_000
_BATCH_BYTES, _MAX_HEADER = 64 << 20, 1 << 20
_UTF8 = 0x800
_DAMAGE = (tarfile.TarError, zipfile.BadZipFile, zlib.error, lzma.LZMAError, EOFError, OSError, RuntimeError)


class _Member(NamedTuple):
    """`mode` is as `stat` gives it. A hard link has the name of an earlier member in `same_as`."""

    name: str
    mode: int
    size: int
    read: Callable[[], bytes]
    same_as: str = ""


def tree_of(repo: Repository, path: Path, field: str) -> str:
    try:
        with ExitStack() as stack:
            members = _of_archive(path, stack) if path.is_file() else _of_folder(path)
            files = _stored(repo, _checked(members))
    except (*_DAMAGE, ValueError) as problem:
        raise invalid(field, f"{path.name} cannot be read as a release: {problem}") from None
    # Beside the top folder, macOS packs what the Finder knows of it.
    own = [name for name in files if not name.startswith(("._", "__MACOSX/"))]
    tops = {name.partition("/")[0] for name in own}
    if path.is_file() and len(tops) == 1 and tops.isdisjoint(files):
        files = {name.partition("/")[2]: files[name] for name in own}
    return trees.edit_in_turn(repo, trees.empty(repo), [files])[0]


def _of_folder(top: Path, inside: str = "") -> Iterator[_Member]:
    for file in (top / inside).iterdir():
        name, facts = inside + file.name, file.lstat()
        if file.is_symlink():
            yield _Member(name, facts.st_mode, 0, partial(os.readlink, bytes(file)))
        elif not file.is_dir():
            yield _Member(name, facts.st_mode, facts.st_size, file.read_bytes)
        elif file.name != ".git":
            yield from _of_folder(top, f"{name}/")


class _StrictHeader(tarfile.TarInfo):
    """Left alone, tarfile takes a damaged or missing header for the archive's end."""

    @classmethod
    def fromtarfile(cls, archive: tarfile.TarFile) -> Any:
        try:
            return super().fromtarfile(archive)
        except tarfile.HeaderError as problem:
            if type(problem).__name__ == "EOFHeaderError":
                raise
            raise tarfile.ReadError("it is damaged or cut short") from None

    def _proc_member(self, archive: tarfile.TarFile) -> Any:
        """The hook that tarfile offers before it reads a long name or further fields into memory."""
        if self.size < 0 or (not self.isreg() and self.size > _MAX_HEADER):
            raise ValueError("a header is damaged")
        return super()._proc_member(archive)  # type: ignore[misc]


def _of_archive(path: Path, stack: ExitStack) -> Iterator[_Member]:
    with path.open("rb") as file:
        is_zip = file.read(4) == b"PK\3\4"
    if is_zip:
        archive = stack.enter_context(zipfile.ZipFile(path))
        for each in archive.infolist():
            mode = stat.S_IFDIR if each.is_dir() else each.external_attr >> 16
            mode = mode if stat.S_IFMT(mode) else mode | stat.S_IFREG
            # Many tools write a name's own bytes without saying so, which zipfile reads as DOS would.
            name = each.filename
            if not each.flag_bits & _UTF8 and each.create_system and name == each.orig_filename:
                name = os.fsdecode(name.encode("cp437"))
            yield _Member(
                name if each.create_system else name.replace("\\", "/"),
                mode,
                each.file_size,
                partial(archive.read, each),
            )
        return
    try:
        packed = stack.enter_context(tarfile.TarFile.open(path, tarinfo=_StrictHeader))
    except tarfile.ReadError:
        raise ValueError("it is no whole zip, tar, tar.gz, tar.bz2 or tar.xz; unpack other kinds") from None
    yield from _of_tar(packed)


def _of_tar(archive: tarfile.TarFile) -> Iterator[_Member]:
    def content(member: tarfile.TarInfo) -> bytes:
        file = archive.extractfile(member) if member.isreg() else None
        return file.read() if file else os.fsencode(member.linkname)

    for each in archive:
        kind = stat.S_IFLNK if each.issym() else stat.S_IFREG if each.isreg() or each.islnk() else 0
        same_as = each.linkname if each.islnk() else ""
        yield _Member(each.name, kind | stat.S_IMODE(each.mode), each.size, partial(content, each), same_as)
    # The compression's checksum is only verified at its very end.
    if archive.fileobj and len(archive.fileobj.read(_BATCH_BYTES)) == _BATCH_BYTES:
        raise ValueError("it goes on after its end")


def _checked(members: Iterator[_Member]) -> list[_Member]:
    """Those that git can hold. Nothing is stored before all have been seen."""
    found, size = [], 0
    for number, member in enumerate(members, 1):
        size += member.size
        if size > MAX_BYTES or number > MAX_MEMBERS:
            raise ValueError(f"it unpacks to more than {MAX_BYTES >> 30} GiB or {MAX_MEMBERS} files")
        name = _inside(member.name)
        if stat.S_IFMT(member.mode) in (stat.S_IFREG, stat.S_IFLNK) and ".git" not in name.lower().split("/"):
            found.append(member._replace(name=name))
    if not (names := {member.name for member in found}):
        raise ValueError("it has no files")
    if both := names & {"", *(folder for name in names for folder in folders(name) if folder != name)}:
        raise ValueError(f"{min(both) or '.'} is both a folder and a file or link")
    return found


def _inside(name: str) -> str:
    if name.startswith("/") or ".." in name.split("/") or "\0" in name:
        raise ValueError(f"{name} lies outside it")
    return "/".join(part for part in name.split("/") if part not in ("", "."))


def _stored(repo: Repository, members: list[_Member]) -> dict[str, trees.Entry]:
    """No filter or ignore rule sees them."""
    files, batch = dict[str, trees.Entry](), bytearray()
    for member in members:
        if not member.same_as:
            content = member.read()
            batch += b"blob\ndata %d\n%s\n" % (len(content), content)
            mode = "120000" if stat.S_ISLNK(member.mode) else "100755" if member.mode & 0o100 else trees.FILE
            files[member.name] = trees.Entry(mode, repo.objects.name_of("blob", content))
        elif linked := files.get(_inside(member.same_as)):
            files[member.name] = linked
        else:
            raise ValueError(f"{member.name} is a hard link to a file that it lacks")
        if len(batch) > _BATCH_BYTES or member is members[-1]:
            repo.run("fast-import", "--quiet", "--depth=0", stdin=bytes(batch))
            batch.clear()
    return files
