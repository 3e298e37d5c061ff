"""What git tells a hook of a ref, and what the hook has to say."""

from collections.abc import Sequence
from typing import NamedTuple

from git_agentscm.git.errors import Error


class Alert(NamedTuple):
    blocks: bool
    message: str
    details: Sequence[str] = ()
    suggest: str | None = None


def oid_of(word: str) -> str | None:
    return word if word.strip("0") else None


def unchecked(what: str, error: Error, *, blocks: bool) -> Alert:
    return Alert(blocks, f"could not check {what}: {error.message}", error.causes[:3], error.suggest)
