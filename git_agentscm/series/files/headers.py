"""The author and message in a patch's header: a mail, DEP-3 fields, `git show`, Mercurial or text."""

import re
from datetime import UTC, datetime, timedelta, timezone
from email import message_from_bytes, policy
from email.utils import parsedate_to_datetime
from typing import Literal, NamedTuple, cast

from git_agentscm.git import messages
from git_agentscm.git.commits import Commit
from git_agentscm.git.repository import Repository
from git_agentscm.git.text import squeezed
from git_agentscm.series.files.unified_diff import BadPatchFile
from git_agentscm.series.generated import mail
from git_agentscm.series.model import trailers

# The line with which a mailbox begins each mail.
ENVELOPE = rb"From \S+ +\w{3} \w{3} [ \d]\d \d\d:\d\d"
_FIELD = r"(?im)^(%s):(.*(?:\n[ \t].*)*)\n?"
_OF_THE_COMMIT = _FIELD % "Description|Subject|Author|From|Date"
_FIRST_FIELD = r"(?i)(Upstream-Status|Origin|Forwarded|Bug[\w-]*|Last-Update|Applied-Upstream|CVE):"
# The lines of a mail that say what the commit says, or how it is encoded.
DERIVED = r"From|Date|Subject|MIME-Version|Content-[\w-]+|X-Agentscm-\w+"
_ADDRESSING = r"To|Cc|Bcc|Reply-To|Message-Id|In-Reply-To|References"

HeaderStyle = Literal["mail", "bare mail", "commented", "fields"]


class Header(NamedTuple):
    """Without a subject, `message` begins with an empty line. What is not stated is empty, or None."""

    message: str
    author: str = ""
    email: str = ""
    date: datetime | None = None
    # What our own export says beside that.
    name: str | None = None
    exact: Commit | None = None


def style_of(header: bytes) -> HeaderStyle:
    """A `bare mail` lacks the mailbox's first line, as `gbp pq export` writes it."""
    if re.match(ENVELOPE, header):
        return "mail"
    fields = re.match(rb"(?:[\w-]+:.*\n(?:[ \t].*\n)*)+", header)
    names = set(re.findall(rb"(?m)^([\w-]+):", fields[0].lower())) if fields else set()
    if {b"from", b"subject"} <= names and not {b"description", b"author"} & names:
        return "bare mail"
    rows = [row for row in header.splitlines() if row.strip(b"- \t") and row != b"@DPATCH@"]
    return "commented" if rows and all(row.startswith(b"#") for row in rows) else "fields"


def decoded(text: bytes) -> bytes:
    """A mail whose body is in base64 or quoted-printable, with that undone. Any other text as it is."""
    head, _, _ = text.partition(b"\n\n")
    encoding = rb"(?im)^Content-Transfer-Encoding: *(base64|quoted-printable).*"
    if "mail" not in style_of(head + b"\n") or not re.search(encoding, head):
        return text
    body = cast(bytes | None, message_from_bytes(text).get_payload(decode=True))
    return re.sub(encoding, b"Content-Transfer-Encoding: 8bit", head) + b"\n\n" + (body or b"")


def read(repo: Repository, header: bytes) -> Header:
    """Raises BadPatchFile."""
    style = style_of(header)
    try:
        if "mail" in style:
            return _of_mail(repo, header)
        text = re.split(r"(?m)^---\s*$", header.decode())[0]
    except UnicodeDecodeError:
        raise BadPatchFile("has a description that is not UTF-8; save it as that") from None
    if text.startswith("# HG changeset patch\n"):
        return _of_mercurial(text)
    if shown := re.match(r"commit [0-9a-f]{7,}.*\n((?:[\w-]+: .*\n)+)\n", text):
        return _of_git_show(repo, shown[1], text[shown.end() :])
    if style == "commented":
        text = re.sub(r"(?m)^(#!.*\n|@DPATCH@\n|#+ ?(DP: ?)?)", "", text)
    return _of_fields(repo, text)


def _of_mail(repo: Repository, header: bytes) -> Header:
    name, exact = mail.own_parts(header)
    if exact:
        return Header(exact.message, name=name, exact=exact)
    body, rest = repo.scratch / "message", repo.scratch / "rest"
    # With --encoding instead of the setting, git converts nothing.
    reading = (
        "-c",
        "i18n.commitEncoding=UTF-8",
        "mailinfo",
        "-u",
        "-b",
        "--no-scissors",
        "--quoted-cr=nowarn",
    )
    # Unless a diff seems to follow, git drops the fields with which the body begins.
    said = repo.run(*reading, str(body), str(rest), stdin=header + b"\n---\n").decode()
    facts = dict(row.partition(": ")[::2] for row in said.split("\n"))
    # Git also ends the message at a line that only looks like the start of a diff.
    words = body.read_bytes() + re.split(rb"(?m)^---\s*$", rest.read_bytes())[0]
    stated = message_from_bytes(header, policy=policy.default)
    # And it takes a first line that only looks like a date or a sender for one.
    for key, is_one in (("Date", _date), ("From", lambda text: "@" in text)):
        line = re.match(
            rf"(?is)\s*(?:[\w-]+:[^\n]*\n)*?({key}:([^\n]*)\n)".encode(), header.partition(b"\n\n")[2]
        )
        if line and not is_one(line[2].decode()) and line[1] not in words:
            words, facts[key] = line[1] + words, str(stated.get(key, ""))
    message = f"{facts.get('Subject', '')}\n\n{words.decode().strip()}".rstrip() + "\n"
    date = _date(facts.get("Date", ""))
    if name:
        message = mail.unescaped(message)
    # What our own export adds, and nobody has changed since, says nothing new.
    known = mail.fields(message, date) if name and date else {}
    # One that was really sent has dozens of fields about its journey.
    kept = trailers.DEP3 if "Received" in stated else rf"(?!({DERIVED}|{_ADDRESSING})$).*"
    fields = [(key, " ".join(_unfolded(value).split())) for key, value in stated.raw_items()]
    new = (f"{k}: {v}" for k, v in fields if re.fullmatch(kept, k, re.IGNORECASE) and known.get(k) != v)
    rows = [row for row in new if row not in message]
    author, email = facts.get("Author", ""), facts.get("Email", "")
    senders = [_unfolded(each) for k, v in stated.raw_items() if k.lower() == "from" for each in _people(v)]
    # Git takes one sender, and only with an address.
    if senders and (author == email or (len(senders) > 1 and email in " ".join(senders))):
        author, email = _person(senders[0])
    rows += [f"Co-authored-by: {each}" for each in senders[1:]]
    return Header(messages.with_trailers(repo, message, rows), author, email, date, name)


def _unfolded(value: str) -> str:
    """And decoded as plain text, whichever field it is of."""
    return str(policy.default.header_fetch_parse("X", value))


def _of_git_show(repo: Repository, head: str, body: str) -> Header:
    authors = re.findall(r"(?m)^Author: +(.*)", head)
    date = re.findall(r"(?m)^(?:Author)?Date: +(.*)", head)
    rows = [row for row in head.splitlines() if not re.match(r"(Author|Commit|Merge)(Date)?:|Date:", row)]
    rows += [f"Co-authored-by: {each}" for each in authors[1:]]
    message = messages.with_trailers(repo, re.sub(r"(?m)^    ", "", body).strip() + "\n", rows)
    return Header(message, *_person("".join(authors[:1])), _date("".join(date[:1])))


def _of_mercurial(text: str) -> Header:
    facts = dict(re.findall(r"(?m)^# (User|Date) (.*)", text))
    stamp = re.fullmatch(r"(\d{1,11}) (-?[1-4]?\d{1,4})", facts.get("Date", "").strip())
    date = stamp and datetime.fromtimestamp(int(stamp[1]), timezone(-timedelta(seconds=int(stamp[2]))))
    message = re.sub(r"(?m)^# (HG changeset|User|Date|Node ID|Parent|Branch| ) .*\n", "", text).strip()
    return Header(message + "\n", *_person(facts.get("User", "")), date)


def _of_fields(repo: Repository, text: str) -> Header:
    """Every field that does not become the subject, the author or the date stays in the message."""
    used: dict[str, str] = {}
    authors: list[str] = []

    def take(field: re.Match[str]) -> str:
        key, value = field[1].lower(), field[2].strip()
        if key in ("author", "from") and value:
            authors.extend(each for row in value.split("\n") for each in _people(row))
        elif (kind := "date" if key == "date" else "words") not in used and (kind == "words" or _date(value)):
            used[kind] = value
        else:
            return field[0]
        return ""

    rest = re.sub(_OF_THE_COMMIT, take, text)
    updated = re.search(_FIELD % "Last-Update", rest)
    if updated and "date" not in used and _date(updated[2]):
        used["date"], rest = updated[2], rest.replace(updated[0], "", 1)
    subject, _, long = used.get("words", "").partition("\n")
    described = "\n".join("" if row.strip() == "." else row[1:] for row in long.splitlines())
    parts = [
        part.strip() for part in (re.sub(r"^\[PATCH[^]]*\]\s*", "", subject), described, rest) if part.strip()
    ]
    if not subject and (not parts or re.match(_FIRST_FIELD, parts[0])):
        parts.insert(0, "")  # A header of nothing but fields has no subject.
    message = "\n\n".join(parts) + "\n"
    if others := [f"Co-authored-by: {each}" for each in authors[1:]]:
        message = messages.with_trailers(repo, "." + message, others)[1:]
    return Header(message, *_person("".join(authors[:1])), _date(used.get("date", "")))


def _people(text: str) -> list[str]:
    return list(filter(None, map(squeezed, re.split(r"(?<=>)\s*(?:,|and\b|\n)", text))))


def _person(text: str) -> tuple[str, str]:
    """DEP-3 allows a name without an address, which a parser of mail would take apart."""
    if found := re.fullmatch(r"(.*?)\s*<([^<>]*)>(.*)", text.strip()):
        return (found[1].strip('"') + found[3]).strip() or found[2], found[2]
    return text.strip(), text.strip() if re.fullmatch(r"\S+@\S+", text.strip()) else ""


def _date(text: str) -> datetime | None:
    try:
        is_iso = re.match(r"\s*\d{4}-", text)
        found = datetime.fromisoformat(text.strip()) if is_iso else parsedate_to_datetime(text)
    except ValueError:
        return None
    return found.replace(tzinfo=found.tzinfo or UTC) if found.year > 1970 else None


def written(like: bytes, name: str, commit: Commit) -> bytes:
    """A header for `commit`, of the same kind as the one that it is to be `like`."""
    if "mail" in (style := style_of(like)):
        header = mail.header(name, commit, plain=True)
        if mail.EXACT_HEADER.encode() not in header:
            tag = re.search(rb"(?m)^Subject: (\[[^]\n]*PATCH[^]\n]*\] )?", like)
            header = header.replace(b"Subject: [PATCH] ", b"Subject: ", 1) if tag and not tag[1] else header
        return header if style == "mail" else header.partition(b"\n")[2]
    body = mail.escaped_body(commit)
    fields = re.findall(_FIELD % f"{trailers.DEP3}|Co-authored-by", body)
    text = re.sub(_FIELD % f"{trailers.DEP3}|Co-authored-by", "", body).strip()
    rows = [
        f"Description: {commit.subject}",
        *(f" {row if row.strip() else '.'}" for row in text.split("\n") if text),
    ]
    rows += [f"Author: {commit.author_name.removesuffix(' <>')}"]
    rows += [f"{'Author' if key.lower() == 'co-authored-by' else key}:{value}" for key, value in fields]
    if not any(key.lower() == "last-update" for key, _ in fields):
        rows.append(f"Last-Update: {mail.author_date(commit).date().isoformat()}")
    whole = "\n".join(rows) + "\n"
    return (re.sub(r"(?m)^(?=.)", "# ", whole) if style == "commented" else whole).encode() + b"\n"
