"""A program that reads pairs of a path and a text, and writes a line with the coloured rows of each.

Some texts keep a lexer's patterns busy for years, and no thread can be stopped in one. A process can.
"""

import json
import signal
import sys
from functools import cache
from itertools import groupby
from pathlib import PurePosixPath

from pygments.lexers import TextLexer, find_lexer_class_for_filename
from pygments.token import Comment, Keyword, Name, Number, String

_CLASSES = {Comment: "tc", Keyword: "tk", String: "ts", Number: "tn"}
_CLASSES |= dict.fromkeys((Name.Function, Name.Class, Name.Tag, Name.Decorator), "tf")
_lexer = cache(lambda name: (find_lexer_class_for_filename(name) or TextLexer)())
_style = cache(lambda token: next((name for kind, name in _CLASSES.items() if token in kind), ""))


def _rows(path: str, text: str) -> list[list[tuple[str, str]]]:
    rows: list[list[tuple[str, str]]] = [[]]
    tokens = _lexer(PurePosixPath(path).name).get_tokens_unprocessed(text)
    for style, alike in groupby(tokens, lambda each: _style(each[1])):
        first, *others = "".join(value for _, _, value in alike).split("\n")
        rows[-1].append((style, first))
        rows += [[(style, each)] for each in others]
    return rows


if __name__ == "__main__":
    signal.setitimer(signal.ITIMER_PROF, float(sys.argv[1]))
    for pair in json.load(sys.stdin):
        sys.stdout.write(json.dumps(_rows(*pair)) + "\n")
        sys.stdout.flush()
