"""What a patch says of itself in its commit message. Kept there, it survives every plain git command."""

import re
from collections.abc import Mapping

from git_agentscm.git import commits, messages
from git_agentscm.git.commits import Commit
from git_agentscm.git.repository import Repository
from git_agentscm.git.text import BLANKS, squeezed

KEYS = {"purpose": "Downstream-Reason", "upstream_status": "Upstream-Status", "drop_when": "Drop-When"}
# The fields that say something of a patch besides its author and description.
DEP3 = (
    r"Origin|Bug|Bug-[\w-]+|Forwarded|Applied-Upstream|Reviewed-[Bb]y|Acked-[Bb]y|Last-Update"
    r"|Upstream-Status|CVE"
)


def _pattern(field: str) -> str:
    # Anywhere below the subject, since Yocto's patches have Upstream-Status in a paragraph of its own.
    return rf"(?i)\n{KEYS[field]}:(.*(?:\n[ \t]+\S.*)*)"


def read(message: str) -> dict[str, str | None]:
    found = {field: re.findall(_pattern(field), message) for field in KEYS}
    return {field: squeezed(values[-1]) or None if values else None for field, values in found.items()}


def edited(repo: Repository, message: str, changes: Mapping[str, str | None]) -> str:
    """An empty value removes its trailer, and None leaves it."""
    rows = []
    for field, value in changes.items():
        if value is None or squeezed(value) == (read(message)[field] or ""):
            continue
        message = re.sub(_pattern(field), "", message).rstrip(BLANKS) + "\n"
        if value.strip():
            rows.append(f"{KEYS[field]}: {squeezed(value)}")
            message = _agreeing(message, value.strip()) if field == "upstream_status" else message
    return messages.with_trailers(repo, message, rows)


def without(message: str) -> str:
    for field in KEYS:
        message = re.sub(_pattern(field), "", message)
    return message.strip(BLANKS) + "\n"


def reworded(repo: Repository, commit: Commit, message: str) -> str | None:
    """A commit to take an author and a message from; None if `commit` has that message already."""
    if message == commit.message:
        return None
    return commits.private_writer(repo).copy(commit.saying(messages.vetted(repo, message)), commit.tree, [])


def carried(repo: Repository, old: str, new: str) -> str:
    """The message `new`, with those of the trailers of `old` that it does not give itself."""
    said = read(new)
    return edited(repo, new, {field: value for field, value in read(old).items() if not said[field]})


def of_upstream(message: str) -> list[str]:
    """The fields by which it says that upstream has the patch."""
    found = re.findall(
        r"(?i)\n(Applied-Upstream:(?![ \t]*(?:no\b|\n|$)).*|Upstream-Status:[ \t]*Backport.*)", message
    )
    return list(map(squeezed, found))


def forwarded(status: str) -> str:
    lowered = status.lower()
    if lowered.startswith(("inappropriate", "backport", "not-needed")):
        return "not-needed"
    if address := re.search(r"https?://[!-~]*[\w/]", status, re.ASCII):
        return address[0]
    return "yes" if lowered.startswith(("submitted", "accepted", "denied", "merged")) else "no"


def _agreeing(message: str, status: str) -> str:
    """With a `Forwarded` that says whether it was sent as the status does."""
    wanted, unsent = forwarded(status), ("no", "not-needed")

    def field(found: re.Match[str]) -> str:
        agrees = (found[1].strip().lower() in unsent) == (wanted in unsent)
        return found[0] if agrees else f"\nForwarded: {wanted}"

    return re.sub(r"(?i)\nForwarded:(.*)", field, message)


def forwarded_once(message: str) -> str:
    """With only the first such field, as the messages of several patches may each have one."""
    field = r"(?i)\nForwarded:.*(?:\n[ \t]+\S.*)*"
    first = re.search(field, message)
    return message[: first.end()] + re.sub(field, "", message[first.end() :]) if first else message


def with_fields_of(repo: Repository, old: str, new: str) -> str:
    """The message `new`, with each kind of DEP-3 field of `old` that it lacks, and its further authors."""
    fields = re.findall(rf"(?i)\n(({DEP3}|Author|Co-authored-by):.*(?:\n[ \t]+\S.*)*)", old)
    lacking = [row for row, key in fields if f"\n{key.lower()}:" not in new.lower()]
    return messages.with_trailers(repo, new, lacking)
