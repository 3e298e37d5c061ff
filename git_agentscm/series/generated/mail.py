"""A patch as a mail with DEP-3 headers, which `git am` and `quilt push` both apply."""

import base64
import re
from datetime import UTC, datetime, timedelta, timezone

from git_agentscm.git.commits import Commit
from git_agentscm.series.model import trailers

NAME_HEADER = "X-Agentscm-Name"
# In a message, git or patch(1) would take these for the end of it, or for a change to apply.
_LIKE_A_DIFF = r"(?m)^(?=[ \tX]*(?:diff -|--- |\+\+\+ |\*\*\* |@@ -|Index: )|---\s*$|From \S+ .*\d\d:\d\d)"


def compose(name: str, commit: Commit, diff: bytes, *, armoured: bool = False) -> bytes:
    """It names no commit and no position, so that it stays the same while the patch does.

    `git am` strips carriage returns unless the body is `armoured`, which patch(1) cannot read.
    """
    from email.header import Header
    from email.utils import format_datetime, formataddr

    def encoded(text: str) -> str:
        return text if text.isascii() and text.isprintable() else Header(text, "utf-8").encode()

    author, _, address = commit.author_name.removesuffix(">").rpartition("<")
    status, written = trailers.read(commit.message)["upstream_status"] or "Pending", _date(commit)
    headers = {
        "From": formataddr((author.strip(), "_")).removesuffix("_").removesuffix("<_>") + f"<{address}>",
        "Date": format_datetime(written),
        "Subject": encoded(f"[PATCH] {commit.subject}"),
        "Origin": "backport" if status.lower().startswith("backport") else "vendor",
        "Forwarded": _forwarded(status),
        "Last-Update": written.date().isoformat(),
        "Upstream-Status": encoded(status),
        NAME_HEADER: encoded(name),
        "MIME-Version": "1.0",
        "Content-Type": "text/plain; charset=UTF-8",
        "Content-Transfer-Encoding": "base64" if armoured else "8bit",
    }
    _, *rest = re.split(r"\n\s*\n", commit.message.strip(), maxsplit=1)
    body = "".join(re.sub(_LIKE_A_DIFF, "> ", text) + "\n" for text in rest).encode() + b"---\n" + diff
    head = f"From {'0' * 40} Mon Sep 17 00:00:00 2001\n" + "".join(f"{k}: {v}\n" for k, v in headers.items())
    return head.encode() + b"\n" + (base64.encodebytes(body) if armoured else body)


def unescaped(message: str) -> str:
    """The message of a mail that `compose` wrote, as its commit had it."""
    return re.sub(_LIKE_A_DIFF.replace("^", "^> ", 1), "", message)


def _date(commit: Commit) -> datetime:
    zone = re.search(rb" ([+-])([01]\d)([0-5]\d)$", commit.author)
    offset = timedelta(hours=int(zone[1] + zone[2]), minutes=int(zone[1] + zone[3])) if zone else timedelta()
    return datetime.fromtimestamp(min(commit.author_time, 1 << 37), UTC).astimezone(timezone(offset))


def _forwarded(status: str) -> str:
    lowered = status.lower()
    if lowered.startswith(("inappropriate", "backport", "not-needed")):
        return "not-needed"
    if address := re.search(r"https?://[!-~]*[\w/]", status, re.ASCII):
        return address[0]
    return "yes" if lowered.startswith(("submitted", "accepted", "denied", "merged")) else "no"
