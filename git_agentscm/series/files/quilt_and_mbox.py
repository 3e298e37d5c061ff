"""Reading patches from a quilt series or a mailbox."""

import re
from dataclasses import dataclass
from email import message_from_string
from email.header import decode_header, make_header
from email.utils import parseaddr
from pathlib import Path

from git_agentscm.git.errors import invalid
from git_agentscm.git.process import readable
from git_agentscm.git.repository import Repository
from git_agentscm.series.generated import mail
from git_agentscm.series.model import trailers

MAX_BYTES = 256 << 20
_DIFF = rb"(?m)^(?:diff -|Index: |--- \S.*\n\+\+\+ )"
_DEP3 = r"(?im)^(Description|Subject|Author|From|Date|Last-Update):(.*(?:\n[ \t].*)*)\n?"


@dataclass(frozen=True)
class Incoming:
    """`where` names it in errors. Whatever of the author it does not state is the importer's."""

    where: str
    name: str | None
    message: str
    author: str
    email: str
    date: str
    diff: bytes
    options: tuple[str, ...] = ()


def content(file: Path, limit: int = MAX_BYTES) -> bytes:
    if not file.is_file():
        raise invalid("source", f"{file} is not a file")
    if file.stat().st_size > limit:
        raise invalid("source", f"{file} is larger than the limit of {limit} bytes")
    return file.read_bytes().removeprefix(b"\xef\xbb\xbf")


def from_series(repo: Repository, listing: Path) -> list[Incoming]:
    found = []
    text = content(listing, 1 << 20).decode(errors="surrogateescape")
    if "\0" in text:
        raise invalid("source", f"{listing} is not UTF-8 text")
    for number, row in enumerate(text.splitlines(), 1):
        if not (words := re.split(r"(?:^|\s)#", row)[0].split()):
            continue
        name, *options = words
        if unknown := [option for option in options if not re.fullmatch(r"-p[0-9]{1,2}|-R", option)]:
            raise invalid("source", f"{listing}, line {number}: {unknown[0]} is neither -pN nor -R")
        if "\\" in name:
            raise invalid("source", f"{listing}, line {number}: write {name} with / between folders")
        if Path(name).is_absolute() or ".." in Path(name).parts:
            raise invalid("source", f"{listing}, line {number}: {name} is outside the series' folder")
        found.append(from_file(repo, listing.parent / name, name, tuple(options)))
    return found


def from_file(repo: Repository, file: Path, where: str, options: tuple[str, ...] = ()) -> Incoming:
    name = re.sub(r"^\d{4,}-|\.(patch|diff)$", "", file.name, flags=re.IGNORECASE)
    return _parse(repo, _unix(content(file)), where, name, options)


def from_mailbox(repo: Repository, file: Path) -> list[Incoming]:
    """A mail without a change, such as a cover letter, is passed over."""
    text = _unix(content(file)).lstrip(b"\n")
    if not text.startswith(b"From "):
        diff = re.search(_DIFF, text)
        if diff and re.search(rb"(?m)^From \S+ +\w{3} \w{3} [ \d]\d ", text[diff.end() :]):
            raise invalid(
                "source", f"{file.name} has several mails, so its first line must begin with 'From '"
            )
        return [from_file(repo, file, file.name)]
    (folder := repo.scratch / "mails").mkdir()
    repo.run("mailsplit", "--keep-cr", f"-o{folder}", stdin=text)
    mails = sorted(folder.iterdir(), key=lambda each: int(each.name))
    found = (
        _parse(repo, each.read_bytes(), f"mail {int(each.name)} of {file.name}", None, ()) for each in mails
    )
    return [patch for patch in found if patch.diff]


def _unix(text: bytes) -> bytes:
    """If even a diff's own header ends in CRLF, an editor has converted the file."""
    header = re.search(rb"(?m)^(?:diff --git |\+\+\+ |From ).*\n", text)
    return text.replace(b"\r\n", b"\n") if header and header[0].endswith(b"\r\n") else text


def _parse(repo: Repository, text: bytes, where: str, name: str | None, options: tuple[str, ...]) -> Incoming:
    if b"\0" in text[:200]:
        raise invalid("source", f"{where} is not a patch in UTF-8")
    if odd := re.search(rb'(?m)^--- .*\n\+\+\+ ([^"\n][^\t\n]*\\[^\t\n]*).*\n@@ ', text):
        raise invalid("source", f"{where}: write {readable(odd[1])} with / between folders")
    text = text.removesuffix(b"\n") + b"\n"
    if not re.match(rb"From \S+ ", text):
        return _plain(text, where, name, options)
    body, diff = repo.scratch / "message", repo.scratch / "diff"
    said = repo.run(
        "mailinfo",
        "-b",
        "--encoding=UTF-8",
        "--no-scissors",
        "--quoted-cr=nowarn",
        str(body),
        str(diff),
        stdin=text,
    )
    facts = dict(row.partition(": ")[::2] for row in said.decode(errors="replace").splitlines())
    headers = message_from_string(text.partition(b"\n\n")[0].decode(errors="replace"))
    own, status = (
        str(make_header(decode_header(headers.get(key, "")))) for key in (mail.NAME_HEADER, "Upstream-Status")
    )
    message = (
        f"{facts.get('Subject') or name or where}\n\n{body.read_text('utf-8', 'replace')}".strip() + "\n"
    )
    message = mail.unescaped(message) if own else message
    # Our own header says Pending of a patch that says nothing.
    if status and not own and not trailers.read(message)["upstream_status"]:
        message = trailers.edited(repo, message, {"upstream_status": status})
    change = diff.read_bytes() if re.search(_DIFF, diff.read_bytes()) else b""
    return Incoming(
        where,
        own or name,
        message,
        facts.get("Author", ""),
        facts.get("Email", ""),
        facts.get("Date", ""),
        change,
        options,
    )


def _plain(text: bytes, where: str, name: str | None, options: tuple[str, ...]) -> Incoming:
    """A diff below DEP-3 fields, or below free text, or alone."""
    start = re.search(_DIFF, text)
    if not start and re.search(rb"(?m)^(\*{15}|@@ -\d)", text):
        raise invalid("source", f"{where} is not a unified diff with file names")
    try:
        head = re.split(rb"(?m)^---\s*$", text[: start.start() if start else None])[0].decode()
    except UnicodeDecodeError:
        raise invalid("source", f"the description in {where} is not UTF-8; save it as that") from None
    fields = {key.lower(): value for key, value in reversed(re.findall(_DEP3, head))}
    subject, _, long = (fields.get("description") or fields.get("subject") or "").strip().partition("\n")
    described = "\n".join("" if row.strip() == "." else row[1:] for row in long.splitlines())
    parts = (re.sub(r"^\[PATCH[^]]*\]\s*", "", subject), described, re.sub(_DEP3, "", head))
    first, *rest = [part.strip() for part in parts if part.strip()] or [""]
    # A header of nothing but fields has no subject.
    title = (
        []
        if first and (subject or not re.match(r"(?i)(Upstream-Status|Origin|Forwarded|Bug[\w-]*):", first))
        else [name or where]
    )
    author, email = parseaddr(fields.get("author") or fields.get("from") or "")
    day = fields.get("last-update", "").strip()
    date = fields.get("date", "").strip() or (f"{day} 00:00:00 +0000" if day else "")
    message = "\n\n".join(filter(None, (*title, first, *rest))) + "\n"
    return Incoming(
        where, name, message, author, email, date, text[start.start() :] if start else b"", options
    )
