"""Writing to a person. Commit messages and paths are other people's text, and may not drive the terminal."""

import os
from collections.abc import Sequence
from typing import Literal, TextIO

from git_agentscm.git.text import escaped, rows_of

Style = Literal["red", "green", "yellow", "cyan", "bold", "dim"]
Part = str | tuple[Style, str]
# Commands to run next, each with what it is for.
Hints = list[tuple[str, str]]


def width(text: str) -> int:
    """The columns that `text` takes once it is printed."""
    if (shown := escaped(text)).isascii():
        return len(shown)
    from rich.cells import cell_len

    return cell_len(shown)


def padded(text: str, columns: int) -> str:
    return text + " " * (columns - width(text))


class Terminal:
    def __init__(self, stream: TextIO) -> None:
        self._stream = stream
        self._colour = stream.isatty() and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"
        self._blank = True
        self.planning = False

    def did(self, done: str, planned: str) -> str:
        """The words that suit what is shown: a result, or a plan."""
        return planned if self.planning else done

    def line(self, *parts: Part) -> None:
        text = "".join(map(self._styled, parts)).rstrip(" ")
        self._stream.write(
            text.encode(self._stream.encoding, "backslashreplace").decode(self._stream.encoding)
        )
        self._stream.write("\n")
        self._blank = not text

    def gap(self) -> None:
        """One empty line between paragraphs, and none at the top."""
        if not self._blank:
            self.line()

    def paragraph(self, *parts: Part) -> None:
        """The first line of one."""
        self.gap()
        self.line(*parts)

    def some(self, items: Sequence[str], indent: str, limit: int = 20) -> None:
        for item in items[:limit]:
            self.line(indent, item)
        if len(items) > limit:
            self.line(indent, ("dim", f"and {len(items) - limit} more"))

    def labelled(self, label: str, items: Sequence[str], limit: int = 20, omitted: int = 0) -> None:
        """`omitted` counts those that the result itself has left out."""
        more = len(items[limit:]) + omitted
        for number, item in enumerate([*items[:limit], *([f"and {more} more"] if more else [])]):
            self.line(("dim", f"    {'' if number else label:<12} "), item)

    def text(self, label: str, words: str | None) -> None:
        self.labelled(label, rows_of(words or ""), 100)

    def table(self, rows: Sequence[Sequence[Part]]) -> None:
        texts = [[cell if isinstance(cell, str) else cell[1] for cell in row] for row in rows]
        widths = [max(map(width, column)) for column in zip(*texts, strict=True)]
        for row, plain in zip(rows, texts, strict=True):
            cells = zip(row, plain, widths, strict=True)
            self.line(
                *(part for cell, text, w in cells if w for part in ("  ", cell, " " * (w - width(text))))
            )

    def diff(self, text: str, indent: str = "") -> None:
        for row in text.removesuffix("\n").split("\n") if text else ():
            row = row.removesuffix("\r")
            if row.startswith(("diff ", "+++ ", "--- ")):
                self.line(indent, ("bold", row))
            elif row.startswith(("+", "-", "@@")):
                self.line(indent, ("green" if row[0] == "+" else "red" if row[0] == "-" else "cyan", row))
            else:
                self.line(indent, row)

    def _styled(self, part: Part) -> str:
        if isinstance(part, str):
            return escaped(part)
        style, text = part[0], escaped(part[1])
        if not self._colour:
            return text
        import click

        if style in ("bold", "dim"):
            return click.style(text, bold=style == "bold" or None, dim=style == "dim" or None)
        return click.style(text, fg=style)
