"""The full-text index, in SQLite's FTS5. It is a cache, and is brought to the view before each query."""

import re
import sqlite3
import unicodedata
from collections import Counter
from typing import NamedTuple

from git_agentscm.core import database
from git_agentscm.git.repository import Repository
from git_agentscm.memory import sections
from git_agentscm.memory.view import View
from git_agentscm.store import cache

_MARK = "\x02"
# Scripts that are written without spaces, or glue endings on: each character is a token, and a word a phrase.
_UNSPACED = re.compile(
    "([\u0e00-\u0fff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af\U00020000-\U0003134f])"
)
_COMMON = re.findall(
    r"\w+",
    """a about after all an and any are as at be been before but by can could did do does for from get got had
    has have how i if in into is it its just me may must my no not of on one or our out should so some than
    that the their them then there these they this to up us was we were what when where which who why will
    with would you your""",
)
_TABLE = """CREATE VIRTUAL TABLE IF NOT EXISTS texts USING fts5(
    path, headings, body, tokenize="porter unicode61 remove_diacritics 2 categories 'L* N* Co M*'")"""


class Hit(NamedTuple):
    """`part` is the number of a section, or 0 for the whole document."""

    id: str
    part: int
    score: float
    # The line with the most matches, from 0, and how far into it the first is, from 0 to 1.
    line: int
    depth: float
    # The share of the terms that it has.
    share: float


def _tokens(text: str) -> str:
    """It keeps every line feed."""
    folded = unicodedata.normalize("NFKC", text).casefold().replace(_MARK, " ").replace("\0", " ")
    return _UNSPACED.sub(r" \1 ", folded)


def terms(query: str, *, telling: bool = False) -> list[str]:
    """Its words and its quoted phrases, in none of which anything is an operator.

    With `telling`, without the English words that any text has.
    """
    found = [_tokens(quoted or word) for quoted, word in re.findall(r'"([^"]*)"|([^\s"]+)', query)]
    wanted = (term for term in found if not telling or term.strip(".,;:?!") not in _COMMON)
    return [f'"{term.replace(chr(34), " ")}"' for term in wanted if any(map(str.isalnum, term))]


def search(repo: Repository, view: View, wanted: list[str], *, by_section: bool) -> list[Hit]:
    """Those with any of the terms: the best first, and of equals the first by path."""

    def work(db: sqlite3.Connection) -> list[Hit]:
        db.execute(_TABLE)
        db.execute("CREATE TABLE IF NOT EXISTS known (number INTEGER PRIMARY KEY, id, path, blob, part)")
        _update(db, view, by_section=by_section)
        having = "SELECT rowid FROM texts WHERE texts MATCH ?"
        counts = Counter(number for term in set(wanted) for (number,) in db.execute(having, (term,)))
        rows = db.execute(
            "SELECT number, id, part, round(bm25(texts, 4, 3, 1), 9) AS score, highlight(texts, 2, ?, '')"
            " FROM texts JOIN known ON number = texts.rowid WHERE texts MATCH ?"
            " ORDER BY score, known.path, part",
            (_MARK, " OR ".join(wanted)),
        )
        return [
            Hit(key, part, -score, *_best_line(marked), counts[number] / len(set(wanted)))
            for number, key, part, score, marked in rows
        ]

    file = cache.path(repo, f"memory-{'sections' if by_section else 'documents'}-2.sqlite")
    return database.using(file, work) if wanted else []


def _update(db: sqlite3.Connection, view: View, *, by_section: bool) -> None:
    have = db.execute("SELECT number, id, path, blob FROM known").fetchall()
    want = {(each.id, each.path, each.blob): each for each in view.used.values()}
    stale = [row[:1] for row in have if row[1:] not in want]
    db.executemany("DELETE FROM texts WHERE rowid = ?", stale)
    db.executemany("DELETE FROM known WHERE number = ?", stale)
    known = {row[1:] for row in have}
    fresh = [each for key, each in want.items() if key not in known]
    for each, content in zip(fresh, view.contents(fresh), strict=True):
        if by_section:
            parts = [(section.heading, section.text) for section in sections.of(content)]
        else:
            text = content.decode("utf-8-sig", errors="replace")
            parts = [("\n".join(row for row in text.splitlines() if row.startswith("#")), text)]
        for part, (headings, body) in enumerate(parts):
            number = db.execute("INSERT INTO known VALUES (NULL, ?, ?, ?, ?)", (*each[:3], part)).lastrowid
            db.execute(
                "INSERT INTO texts (rowid, path, headings, body) VALUES (?, ?, ?, ?)",
                (number, _tokens(each.path[: -len(".md")]), _tokens(headings), _tokens(body)),
            )


def _best_line(marked: str) -> tuple[int, float]:
    number, row = max(enumerate(marked.split("\n")), key=lambda pair: pair[1].count(_MARK))
    return number, max(row.find(_MARK), 0) / max(len(row), 1)
