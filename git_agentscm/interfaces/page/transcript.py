"""What a command says in a terminal, as data, so that a page has the same words and none of them cut off."""

import io
from collections.abc import Callable, Sequence
from typing import NamedTuple

from git_agentscm.core.terminal import Hints, Part, Terminal


class Statement(NamedTuple):
    """Without a `label`, it is a line."""

    label: str
    items: Sequence[str]


class Transcript(Terminal):
    def __init__(self, show: Callable[..., Hints | None], *results: object) -> None:
        super().__init__(io.StringIO())
        self.statements: list[Statement] = []
        self.hints = show(self, *results) or []

    def line(self, *parts: Part) -> None:
        if text := "".join(part if isinstance(part, str) else part[1] for part in parts).strip():
            self.statements.append(Statement("", [text]))

    def labelled(self, label: str, items: Sequence[str], limit: int = 20, omitted: int = 0) -> None:
        if items:
            self.statements.append(Statement(label, [*items, *([f"and {omitted} more"] if omitted else [])]))
