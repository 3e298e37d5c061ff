"""The full-text index, in SQLite's FTS5. It is a cache, and is brought to the view before each query."""

import contextlib
import re
import sqlite3
import unicodedata
from typing import NamedTuple

from git_agentscm.git.repository import Repository
from git_agentscm.memory.view import View
from git_agentscm.store import cache

_FILE = "memory-1.sqlite"
_MARK = "\x02"
# Scripts that are written without spaces, or glue endings on: each character is a token, and a word a phrase.
_UNSPACED = re.compile(
    "([\u0e00-\u0fff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af\U00020000-\U0003134f])"
)
_TABLE = """CREATE VIRTUAL TABLE IF NOT EXISTS texts USING fts5(
    path, headings, body, tokenize="porter unicode61 remove_diacritics 2 categories 'L* N* Co M*'")"""


class Hit(NamedTuple):
    id: str
    score: float
    # The line with the most matches, from 0, and how far into it the first is, from 0 to 1.
    line: int
    depth: float


def _tokens(text: str) -> str:
    """It keeps every line feed."""
    folded = unicodedata.normalize("NFKC", text).casefold().replace(_MARK, " ").replace("\0", " ")
    return _UNSPACED.sub(r" \1 ", folded)


def expression(query: str) -> str:
    """Any of its words, or of its quoted phrases. Nothing in it is an operator. Empty if it has no word."""
    terms = (_tokens(quoted or word) for quoted, word in re.findall(r'"([^"]*)"|([^\s"]+)', query))
    return " OR ".join(f'"{term.replace(chr(34), " ")}"' for term in terms if any(map(str.isalnum, term)))


def search(repo: Repository, view: View, wanted: str) -> list[Hit]:
    """The best first, and of equals the first by path."""
    file = cache.path(repo, _FILE)
    try:
        file.parent.mkdir(parents=True, exist_ok=True)
        return _search(str(file), view, wanted)
    except (OSError, sqlite3.Error) as error:
        if getattr(error, "sqlite_errorcode", None) != sqlite3.SQLITE_BUSY:
            with contextlib.suppress(OSError):
                file.unlink()
        return _search(":memory:", view, wanted)


def _search(file: str, view: View, wanted: str) -> list[Hit]:
    """One transaction, since worktrees with other views share the file."""
    with contextlib.closing(sqlite3.connect(file, timeout=2, isolation_level=None)) as db:
        db.execute("BEGIN IMMEDIATE")
        db.execute(_TABLE)
        db.execute("CREATE TABLE IF NOT EXISTS known (number INTEGER PRIMARY KEY, id, path, blob)")
        _update(db, view)
        rows = db.execute(
            "SELECT known.id, round(bm25(texts, 4, 3, 1), 9) AS score, highlight(texts, 2, ?, '')"
            " FROM texts JOIN known ON number = texts.rowid WHERE texts MATCH ? ORDER BY score, known.path",
            (_MARK, wanted),
        ).fetchall()
        db.execute("COMMIT")
    return [Hit(key, -score, *_best_line(marked)) for key, score, marked in rows]


def _update(db: sqlite3.Connection, view: View) -> None:
    have = {tuple(row[1:]): row[0] for row in db.execute("SELECT number, id, path, blob FROM known")}
    want = {(each.id, each.path, each.blob): each for each in view.used.values()}
    stale = [(number,) for key, number in have.items() if key not in want]
    db.executemany("DELETE FROM texts WHERE rowid = ?", stale)
    db.executemany("DELETE FROM known WHERE number = ?", stale)
    fresh = [each for key, each in want.items() if key not in have]
    for each, content in zip(fresh, view.contents(fresh), strict=True):
        body = _tokens(content.decode("utf-8-sig", errors="replace"))
        headings = "\n".join(row for row in body.splitlines() if row.startswith("#"))
        number = db.execute("INSERT INTO known VALUES (NULL, ?, ?, ?)", each[:3]).lastrowid
        db.execute(
            "INSERT INTO texts (rowid, path, headings, body) VALUES (?, ?, ?, ?)",
            (number, _tokens(each.path[: -len(".md")]), headings, body),
        )


def _best_line(marked: str) -> tuple[int, float]:
    number, row = max(enumerate(marked.split("\n")), key=lambda pair: pair[1].count(_MARK))
    return number, max(row.find(_MARK), 0) / max(len(row), 1)
