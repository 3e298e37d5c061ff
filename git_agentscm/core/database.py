"""A local SQLite file that is brought up to date and read in one transaction."""

import contextlib
import sqlite3
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

T = TypeVar("T")


def using(file: Path, work: Callable[[sqlite3.Connection], T]) -> T:
    """If the file is busy, damaged or cannot be written, the work is done from nothing, in memory."""
    try:
        file.parent.mkdir(parents=True, exist_ok=True)
        return _in_transaction(str(file), work)
    except (OSError, sqlite3.Error) as error:
        if getattr(error, "sqlite_errorcode", None) != sqlite3.SQLITE_BUSY:
            with contextlib.suppress(OSError):
                file.unlink()
        return _in_transaction(":memory:", work)


def _in_transaction(file: str, work: Callable[[sqlite3.Connection], T]) -> T:
    with contextlib.closing(sqlite3.connect(file, timeout=10, isolation_level=None)) as db:
        db.execute("BEGIN IMMEDIATE")
        found = work(db)
        db.execute("COMMIT")
    return found
