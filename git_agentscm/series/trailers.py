"""What a patch says of itself in its commit message. Kept there, it survives every plain git command."""

import re
from collections.abc import Mapping

from git_agentscm.git import commits
from git_agentscm.git.commits import Commit
from git_agentscm.git.repository import Repository

KEYS = {"purpose": "Downstream-Reason", "upstream_status": "Upstream-Status", "drop_when": "Drop-When"}


def _pattern(field: str) -> str:
    # Anywhere below the subject, since Yocto's patches have Upstream-Status in a paragraph of its own.
    return rf"(?i)\n{KEYS[field]}:(.*(?:\n[ \t]+\S.*)*)"


def read(message: str) -> dict[str, str | None]:
    found = {field: re.findall(_pattern(field), message) for field in KEYS}
    return {
        field: " ".join(values[-1].split()) or None if values else None for field, values in found.items()
    }


def edited(message: str, changes: Mapping[str, str | None]) -> str:
    """An empty value removes its trailer, and None leaves it."""
    for field, value in changes.items():
        if value is None or " ".join(value.split()) == (read(message)[field] or ""):
            continue
        message = re.sub(_pattern(field), "", message).rstrip() + "\n"
        if value.strip():
            _, gap, last = message.rstrip().rpartition("\n\n")
            in_block = gap and all(re.match(r"[\w-]+: |[ \t]", row) for row in last.split("\n"))
            message += f"{'' if in_block else chr(10)}{KEYS[field]}: {' '.join(value.split())}\n"
    return message


def without(message: str) -> str:
    return edited(message, dict.fromkeys(KEYS, "")).strip() + "\n"


def reworded(repo: Repository, commit: Commit, message: str) -> str | None:
    """A commit to take an author and a message from; None if `commit` has that message already."""
    if message == commit.message:
        return None
    return commits.private_writer(repo).copy(commit.saying(message), commit.tree, [])
