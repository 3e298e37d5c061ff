"""A patch as a mail with DEP-3 headers, which `git am` and `quilt push` both apply."""

import base64
import re
from datetime import UTC, datetime, timedelta, timezone

from git_agentscm.git import commits
from git_agentscm.git.commits import Commit
from git_agentscm.series.model import trailers

NAME_HEADER = "X-Agentscm-Name"
# The author and message in base64, where a mail could not give them back as they are.
EXACT_HEADER = "X-Agentscm-Commit"
_LIKE_A_HEADER = r"(?i)(>From |From:|Subject:|Date:|\[PATCH\])"
# In a message, git or patch(1) would take these for the end of it, or for a change to apply.
_LIKE_A_DIFF = r"(?m)^(?=[ \tX]*(?:diff -|--- |\+\+\+ |\*\*\* |@@ -|Index: )|---\s*$|From \S+ .*\d\d:\d\d)"


def compose(name: str, commit: Commit, diff: bytes, *, armoured: bool = False) -> bytes:
    """It names no commit and no position, so that it stays the same while the patch does.

    `git am` strips carriage returns unless the body is `armoured`, which patch(1) cannot read.
    """
    head, _, body = header(name, commit).partition(b"\n\n")
    if armoured:
        return head.removesuffix(b"8bit") + b"base64\n\n" + base64.encodebytes(body + diff)
    return head + b"\n\n" + body + diff


def header(name: str, commit: Commit, *, plain: bool = False) -> bytes:
    """All above the diff. A `plain` one has only what `git format-patch` would write."""
    from email.header import Header
    from email.utils import format_datetime, formataddr

    def encoded(text: str) -> str:
        return text if text.isascii() and text.isprintable() else Header(text, "utf-8").encode()

    author, _, address = commit.author_name.removesuffix(">").rpartition("<")
    headers = {
        "From": formataddr((author.strip(), "_")).removesuffix("_").removesuffix("<_>") + f"<{address}>",
        "Date": format_datetime(author_date(commit)),
        "Subject": encoded(f"[PATCH] {commit.subject}"),
    }
    body = escaped_body(commit)
    if not plain:
        headers |= {key: encoded(value) for key, value in fields(commit.message, author_date(commit)).items()}
        headers[NAME_HEADER] = encoded(name)
    if not _survives_a_mail(commit):
        exact = b"".join(b"%s %s\n" % each for each in commit.headers if each[0] in (b"author", b"encoding"))
        headers[EXACT_HEADER] = (
            base64.encodebytes(exact + b"\n" + commit.raw_message).decode().strip().replace("\n", "\n ")
        )
    if not plain or not (commit.author_name + commit.message).isascii():
        headers |= {
            "MIME-Version": "1.0",
            "Content-Type": "text/plain; charset=UTF-8",
            "Content-Transfer-Encoding": "8bit",
        }
    if re.match(_LIKE_A_HEADER, body):  # Git looks for such lines only up to the first empty one.
        body = f"From: {commit.author_name}\n\n{body}"
    head = f"From {'0' * 40} Mon Sep 17 00:00:00 2001\n" + "".join(f"{k}: {v}\n" for k, v in headers.items())
    return f"{head}\n{body}---\n".encode()


def fields(message: str, written: datetime) -> dict[str, str]:
    """The DEP-3 fields and Upstream-Status. None of them contradicts what the message says."""
    said = {
        key.lower(): " ".join(value.split())
        for key, value in re.findall(rf"(?m)\n({trailers.DEP3}):(.*(?:\n[ \t].*)*)", message, re.IGNORECASE)
    }
    status = trailers.read(message)["upstream_status"]
    found = {"Last-Update": written.date().isoformat()}
    if status or said.keys().isdisjoint(("origin", "forwarded", "bug", "applied-upstream")):
        status = status or "Pending"
        origin = "backport" if status.lower().startswith("backport") else "vendor"
        found = {
            "Origin": origin,
            "Forwarded": trailers.forwarded(status),
            **found,
            "Upstream-Status": status,
        }
    for key in ("Origin", "Forwarded", "Last-Update"):
        if said.get(key.lower()):
            found[key] = said[key.lower()]
    return found


def without_derived_fields(text: bytes) -> bytes:
    """A mail of ours, less the fields that only repeat what the rest of it says."""
    head, gap, body = text.partition(b"\n\n")
    derived = rf"\n({trailers.DEP3}|{EXACT_HEADER}):.*(\n[ \t].*)*"
    return re.sub(derived.encode(), b"", head) + gap + body


def escaped_body(commit: Commit) -> str:
    _, *rest = re.split(r"\n\s*\n", commit.message.strip(), maxsplit=1)
    return "".join(re.sub(_LIKE_A_DIFF, "> ", text) + "\n" for text in rest)


def _survives_a_mail(commit: Commit) -> bool:
    """Whether git is sure to read this author and message from a mail just as they are."""
    author, message = commit.author_name, commit.message
    subject, gap, body = message.partition("\n\n")
    if len(author) >= 60 or not re.fullmatch(r"\w[\w.'-]*( [\w.'-]+){0,5} <[\w.+-]+@[\w.-]+>", author):
        return False
    if not 86400 * 366 < commit.author_time < 1 << 32 or commit.header(b"encoding"):
        return False
    if "=?" in subject or not re.fullmatch(r"(?!(?i:re):|[\[:])\S+( \S+)*\n?", subject):
        return False
    if not message.endswith("\n") or (gap and body != body.strip() + "\n"):
        return False
    if re.match(_LIKE_A_HEADER, body) or re.search(_LIKE_A_DIFF, body):
        return False
    return not re.search(r"\r|\ufffd|(?m:^> )", message)


def own_parts(written: bytes) -> tuple[str | None, Commit | None]:
    """What a header of ours says of the patch's name, and of its exact commit unless it was edited since."""
    from email import message_from_bytes, policy

    headers = message_from_bytes(written, policy=policy.default)
    name = str(headers.get(NAME_HEADER, "")).strip() or None
    try:
        commit = commits.parse("", b"tree \n" + base64.b64decode(str(headers.get(EXACT_HEADER, ""))))
    except ValueError:
        return name, None
    unedited = commit.author and header(name or "", commit, plain=not name).endswith(
        written.partition(b"\n")[2]
    )
    return name, commit if unedited else None


def unescaped(message: str) -> str:
    """The message of a mail that `compose` wrote, as its commit had it."""
    return re.sub(_LIKE_A_DIFF.replace("^", "^> ", 1), "", message)


def author_date(commit: Commit) -> datetime:
    zone = re.search(rb" ([+-])([01]\d)([0-5]\d)$", commit.author)
    offset = timedelta(hours=int(zone[1] + zone[2]), minutes=int(zone[1] + zone[3])) if zone else timedelta()
    return datetime.fromtimestamp(min(commit.author_time, 1 << 37), UTC).astimezone(timezone(offset))
