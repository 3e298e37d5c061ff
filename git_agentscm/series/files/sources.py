"""Reading what is to be imported: a folder of patches, single files or a mailbox."""

import codecs
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from git_agentscm.git import messages
from git_agentscm.git.errors import invalid
from git_agentscm.git.repository import Repository
from git_agentscm.series.files import headers, listing, unified_diff
from git_agentscm.series.files.headers import Header
from git_agentscm.series.files.unified_diff import BadPatchFile, PatchText

MAX_BYTES = 256 << 20
_ENDINGS = (".patch", ".diff", ".dpatch")


@dataclass(frozen=True)
class Incoming:
    """`where` names it in errors, and is its path in its folder. `options` are from the listing."""

    where: str
    name: str
    raw: bytes
    header: Header
    text: PatchText
    options: Sequence[str] = ()


@dataclass(frozen=True)
class SourceFolder:
    """`listing` names the file that orders the patches, if there is one. `contents` has all, by name."""

    path: Path
    patches: list[Incoming]
    contents: dict[str, bytes]
    listing: str | None = None


@contextmanager
def naming(where: str) -> Iterator[None]:
    try:
        yield
    except BadPatchFile as problem:
        raise invalid("source", f"{where} {problem}") from None


def raw_file(file: Path, limit: int = MAX_BYTES) -> bytes:
    if not file.is_file():
        raise invalid("source", f"{file} is not a file")
    if file.stat().st_size > limit:
        raise invalid("source", f"{file} is larger than the limit of {limit} bytes")
    return file.read_bytes()


def is_listing(file: Path) -> bool:
    name = file.name.lower()
    return name in (*listing.NAMES, "series.txt", "series.conf") or name.endswith(".series")


def folder(repo: Repository, path: Path) -> SourceFolder:
    """`path` is a listing, or a folder that has one, or else has patch files whose names give their order."""
    places = [place for place in (path, path / "patches", path / "debian/patches") if place.is_dir()]
    found = (
        file for place in places for file in sorted(place.iterdir()) if file.name.lower() in listing.NAMES
    )
    if file := path if path.is_file() else next(found, None):
        with naming(str(file)):
            entries = listing.entries(raw := raw_file(file, 1 << 20))
        patches = [from_file(repo, file.parent / name, name, options) for name, options in entries.items()]
        return SourceFolder(
            file.parent, patches, {p.where: p.raw for p in patches} | {file.name: raw}, file.name
        )
    for place in places:
        files = sorted(each for each in place.iterdir() if each.is_file() and each.suffix.lower() in _ENDINGS)
        # A cover letter has no change.
        if patches := [each for file in files if (each := from_file(repo, file, file.name)).text.files]:
            return SourceFolder(place, patches, {p.where: p.raw for p in patches})
    raise invalid("source", f"{path} has no file called series, and no patch that ends in .patch or .diff")


def from_file(repo: Repository, file: Path, where: str, options: Sequence[str] = ()) -> Incoming:
    name = re.sub(r"^\d{3,}[-_](?=.*\w\.)|\.(patch|diff|dpatch)$", "", file.name, flags=re.IGNORECASE)
    return _incoming(repo, raw_file(file), where, name, options)


def from_mailbox(repo: Repository, file: Path) -> list[Incoming]:
    """Or from one patch. A mail without a change, such as a cover letter, is passed over."""
    text = unix(raw_file(file)).lstrip(b"\n")
    if not re.match(headers.ENVELOPE, text):
        if re.search(rb"(?m)^@@ -.*\n(?s:.*)^" + headers.ENVELOPE, text[: 16 << 20]):
            raise invalid(
                "source", f"{file.name} has several mails, so its first line must begin with 'From '"
            )
        return [from_file(repo, file, file.name)]
    (mails := repo.spare_index().with_suffix(".mails")).mkdir()
    repo.run("mailsplit", "--keep-cr", f"-o{mails}", stdin=text)
    files = sorted(mails.iterdir(), key=lambda each: int(each.name))
    found = (_incoming(repo, each.read_bytes(), f"mail {int(each.name)} of {file.name}") for each in files)
    return [patch for patch in found if patch.text.files]


def is_converted(raw: bytes) -> bool:
    """If even the diffs' own headers end in CRLF, an editor has converted the file."""
    rows = re.findall(rb"(?m)^(?:diff --git |\+\+\+ .*\n@@ -|%s).*\n" % headers.ENVELOPE, raw)
    return bool(rows) and all(row.endswith(b"\r\n") for row in rows)


def unix(raw: bytes) -> bytes:
    text = raw.removeprefix(codecs.BOM_UTF8)
    return text.replace(b"\r\n", b"\n") if is_converted(text) else text


def parsed(raw: bytes) -> PatchText:
    """Raises BadPatchFile."""
    if b"\0" in raw[:200]:
        raise BadPatchFile("is not a patch in UTF-8")
    if b"\r@@ -" in raw and b"\n@@ -" not in raw:
        raise BadPatchFile("has lines that end in a carriage return alone; save it with line feeds")
    return unified_diff.parse(headers.decoded(unix(raw)))


def _incoming(
    repo: Repository, raw: bytes, where: str, name: str = "", options: Sequence[str] = ()
) -> Incoming:
    with naming(where):
        text = parsed(raw)
        header = headers.read(repo, text.header.lstrip(b"\n"))
        for diff in text.files:
            if further := re.search(rb"(?ms)^%s.*" % headers.ENVELOPE, diff.between):
                header = _with_further_mail(repo, header, headers.read(repo, further[0]))
    return Incoming(where, header.name or name, raw, header, text, options)


def _with_further_mail(repo: Repository, first: Header, further: Header) -> Header:
    """A file of a folder is one patch, even with several mails."""
    authors = (f"{each.author} <{each.email}>" for each in (first, further))
    credit = messages.co_authors(next(authors), authors) if further.author else []
    message = messages.with_trailers(repo, f"{first.message}\n{further.message}", credit)
    return first._replace(message=message, exact=None)
