"""Lists in pages. A cursor names the last item, so what is added meanwhile repeats none, and hides none."""

import os
import re
from collections.abc import Callable, Iterable, Mapping
from itertools import islice
from typing import Annotated, TypeVar

from pydantic import Field

from git_agentscm.core.command import Arguments, Cli
from git_agentscm.git.errors import invalid
from git_agentscm.store.model import Model

T = TypeVar("T")
Limit = Annotated[int, Cli(metavar="N"), Field(ge=1, le=200, description="At most this many.")]
Cursor = Annotated[str | None, Cli(metavar="CURSOR"), Field(description="The last page's `next_cursor`.")]


class Paging(Arguments):
    limit: Limit = 50
    cursor: Cursor = None


class Page(Model):
    next_cursor: str | None
    has_more: bool


def cut(
    every: Mapping[str, T],
    limit: int,
    cursor: str | None,
    wanted: Callable[[T], bool] = lambda _: True,
    field: str = "cursor",
) -> tuple[list[T], Page]:
    """`every` is in order, by cursor. It also has what is not wanted, since the cursor's item may have become
    that. `field` is the argument that gave the cursor.
    """
    keys = list(every)
    if cursor is not None:
        if cursor not in every:
            raise invalid(
                field, f"{field} is not from the previous page, or the item it names no longer exists"
            )
        keys = keys[keys.index(cursor) + 1 :]
    found = list(islice((key for key in keys if wanted(every[key])), limit + 1))
    shown, more = found[:limit], len(found) > limit
    return [every[key] for key in shown], Page(next_cursor=shown[-1] if more else None, has_more=more)


def by_path(paths: Iterable[str]) -> dict[str, str]:
    """Paths in the order of their bytes, each under its cursor."""
    return {os.fsencode(path).hex(): path for path in sorted(paths, key=os.fsencode)}


def search_text(given: str) -> str:
    """What to look for in casefolded text. Empty matches all."""
    text = given.strip()
    if len(text.encode(errors="replace")) > 200 or re.search(r"[\0-\x1f\x7f-\x9f]", text):
        raise invalid("q", "the text to search for can have 200 bytes, and no control character")
    return text.casefold()
