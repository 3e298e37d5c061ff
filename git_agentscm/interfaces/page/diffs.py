"""A diff as the pages draw it: by file, with numbered and coloured lines."""

import json
import os
import re
import sys
import time
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import accumulate, count, groupby
from pathlib import Path

from git_agentscm.git.process import Git
from git_agentscm.git.text import escaped
from git_agentscm.series.files.unified_diff import unquoted

# A file with more lines or characters is folded after a tenth of them. The fold holds only so many.
_OPEN_LINES, _OPEN_CHARACTERS, _FOLDED_LINES = 500, 50_000, 20_000
# The processor's time for the colours of one diff, and the clock's after which a page asks for no more.
_DIFF_SECONDS, _PAGE_SECONDS = 1.5, 6


@dataclass
class DiffLine:
    """`number` is in the new file. `tokens` are the text after the sign, as pairs of a class and a part."""

    kind: str
    text: str
    number: int | None = None
    tokens: Sequence[Sequence[str]] = ()


@dataclass
class DrawnFile:
    anchor: str
    path: str
    lines: list[DiffLine] = field(default_factory=list)

    @property
    def parts(self) -> tuple[list[DiffLine], list[DiffLine], int]:
        """The lines that are open, those that are folded, and how many are left out."""
        sizes = list(accumulate(len(line.text) for line in self.lines))
        if len(sizes) <= _OPEN_LINES and max(sizes, default=0) <= _OPEN_CHARACTERS:
            return self.lines, [], 0
        fold = sum(size <= _OPEN_CHARACTERS // 10 for size in sizes[: _OPEN_LINES // 10])
        end = fold + _FOLDED_LINES
        return self.lines[:fold], self.lines[fold:end], len(self.lines[end:])


class PageDiffs:
    """Those of one page, which share its anchors and a limited time for colours."""

    def __init__(self) -> None:
        self._anchors = (f"file-{number}" for number in count(1))
        self._deadline = time.monotonic() + _PAGE_SECONDS

    def files(self, diff: str, path: str) -> list[DrawnFile]:
        """`path` is for hunks that come without a header."""
        sections = filter(None, re.split(r"(?m)^(?=diff --git )", diff))
        found = [DrawnFile(next(self._anchors), _path(each) or path, _lines(each)) for each in sections]
        self._colour(found)
        return found

    def _colour(self, files: list[DrawnFile]) -> None:
        """Each side of a hunk is read by itself. Short files come first, and what is late stays plain."""
        sides = [
            (file.path, [line for line in hunk if line.kind in ("same", kind)])
            for file in sorted(files, key=lambda each: len(each.lines))
            for hunk in (list(some) for _, some in groupby(file.lines, lambda line: line.kind == "hunk"))
            for kind in {line.kind for line in hunk} & {"removed", "added"}
        ]
        if not sides or time.monotonic() > self._deadline:
            return
        asked = [(path, "".join(f"{escaped(line.text[1:])}\n" for line in some)) for path, some in sides]
        here = Path(__file__).parent
        words = ("-P", str(here / "highlighting.py"), str(_DIFF_SECONDS))
        done = Git(here, os.environ).attempt(*words, stdin=json.dumps(asked).encode(), program=sys.executable)
        for (_, some), answer in zip(sides, done.stdout.split(b"\n")[:-1], strict=False):
            for line, tokens in zip(some, json.loads(answer), strict=False):
                # A lexer may drop or change text, and a reviewer must see all of it.
                if "".join(part for _, part in tokens) == escaped(line.text[1:]):
                    line.tokens = tokens


def _path(section: str) -> str:
    """As it is afterwards. Unless the file has moved, its header has the same name twice."""
    moved = re.search(r"\n(?:rename|copy) to (.*)", section)
    names = section.partition("\n")[0].removeprefix("diff --git ") if section.startswith("diff ") else ""
    name = moved[1] if moved else names[len(names) // 2 + 1 :].replace("b/", "", 1)
    return unquoted(os.fsencode(name))


def _lines(section: str) -> list[DiffLine]:
    found, number = [], None
    for row in section.removesuffix("\n").split("\n"):
        if hunk := re.match(r"@@ -\S+ \+([0-9]{1,9})", row):
            number = int(hunk[1])
            found.append(DiffLine("hunk", row))
        elif number is None or row.startswith("\\"):
            if not row.startswith(("diff --git ", "index ", "--- ", "+++ ")):
                found.append(DiffLine("about", row))
        elif row.startswith("-"):
            found.append(DiffLine("removed", row))
        else:
            found.append(DiffLine("added" if row.startswith("+") else "same", row, number))
            number += 1
    return found
