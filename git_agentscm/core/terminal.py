"""Writing to a person. Commit messages and paths are other people's text, and may not drive the terminal."""

import os
from typing import Literal, TextIO

from git_agentscm.git.text import escaped

Style = Literal["red", "green", "yellow", "cyan", "bold", "dim"]
Part = str | tuple[Style, str]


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
