"""A Markdown document in parts, each under its headings."""

import re
from typing import NamedTuple

# A longer section is cut between paragraphs, so that it fits a budget and a model's input.
LONGEST = 1200
_HEADING = re.compile(r" {0,3}(#{1,6})[ \t]+(.*?)(?:[ \t]+#+)?[ \t\r]*")
_UNDERLINE = re.compile(r" {0,3}(=+|-{2,})[ \t\r]*")
_FENCE = re.compile(r" {0,3}(`{3,}|~{3,})")


class Section(NamedTuple):
    """`line` is its first, from 0. `text` begins with its heading, unless it continues a longer section."""

    headings: tuple[str, ...]
    line: int
    text: str

    @property
    def heading(self) -> str:
        return " > ".join(self.headings)


def of(content: bytes) -> list[Section]:
    """A heading with nothing under it is left out, unless the document has nothing else."""
    rows, found = content.decode("utf-8-sig", errors="replace").split("\n"), list[Section]()
    starts = _starts(rows)
    named = None if any(start[1] == 1 for start in starts) else _front_matter(rows)[1]
    above = [(1, named)] if named else []
    for (start, level, text, size), end in zip(starts, [*(s[0] for s in starts[1:]), len(rows)], strict=True):
        if level:
            above = [*(each for each in above if each[0] < level), (level, text[:200])]
        if any(map(str.strip, rows[start + size : end])) or (end == len(rows) and level and not found):
            headings = tuple(name for _, name in above)
            found += [Section(headings, line, text) for line, text in _pieces(rows, start, end)]
    return found


def title(content: bytes) -> str | None:
    """Its first heading of the top level, or else the `title` of its front matter."""
    rows = content.decode("utf-8-sig", errors="replace").split("\n")
    return next((text[:200] for _, level, text, _ in _starts(rows) if level == 1), _front_matter(rows)[1])


def _front_matter(rows: list[str]) -> tuple[int, str | None]:
    """How many lines it takes, and its title."""
    ends = (number for number, row in enumerate(rows) if number and row.rstrip() in ("---", "..."))
    size = next(ends, -1) + 1 if rows[0].rstrip() == "---" else 0
    titles = (row.removeprefix("title:").strip().strip("\"'") for row in rows[:size] if row[:6] == "title:")
    return size, next(titles, "")[:200] or None


def _starts(rows: list[str]) -> list[tuple[int, int, str, int]]:
    """The line, level, title and number of lines of each heading. The first stands for the top."""
    top = _front_matter(rows)[0]
    found, fence = [(top, 0, "", 0)], ""
    for number, row in enumerate(rows[top:], top):
        marker = _FENCE.match(row)
        if fence:
            fence = "" if marker and marker[1].startswith(fence) else fence
        elif marker:
            fence = marker[1]
        elif len(row) < 1000 and (heading := _HEADING.fullmatch(row)):
            found.append((number, len(heading[1]), heading[2], 1))
        elif (
            _UNDERLINE.fullmatch(row)
            and _stands_alone(rows, number - 1)
            and found[-1][0::3] != (number - 1, 1)
        ):
            found.append((number - 1, 1 if "=" in row else 2, rows[number - 1].strip(), 2))
    return found


def _stands_alone(rows: list[str], number: int) -> bool:
    return number >= 0 and bool(rows[number].strip()) and (number == 0 or not rows[number - 1].strip())


def _pieces(rows: list[str], start: int, end: int) -> list[tuple[int, str]]:
    found, size, gap = [], 0, start
    for number in range(start, end):
        size += len(rows[number]) + 1
        if size > LONGEST and number > start:
            cut = gap if gap > start + 1 else number
            found.append((start, "\n".join(rows[start:cut])))
            start, size = cut, sum(len(row) + 1 for row in rows[cut : number + 1])
        if not rows[number].strip():
            gap = number + 1
    found.append((start, "\n".join(rows[start:end])))
    return [
        (line, text[at : at + 2 * LONGEST].rstrip())
        for line, text in found
        for at in range(0, len(text.rstrip()), 2 * LONGEST)
    ]
