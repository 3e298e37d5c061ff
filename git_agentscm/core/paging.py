"""Lists in pages. A cursor names the last item, so what is added meanwhile repeats none, and hides none."""

import re
from collections.abc import Callable, Mapping
from itertools import islice
from typing import Annotated, TypeVar

from pydantic import Field

from git_agentscm.core.command import Arguments, Cli
from git_agentscm.git.errors import invalid
from git_agentscm.store.model import Model

T = TypeVar("T")
Limit = Annotated[int, Cli(metavar="N"), Field(ge=1, le=200, description="At most this many.")]


class Paging(Arguments):
    limit: Limit = 50
    cursor: Annotated[str | None, Cli(metavar="CURSOR")] = Field(
        None, description="The last page's `next_cursor`."
    )


class Page(Model):
    next_cursor: str | None
    has_more: bool


def cut(
    every: Mapping[str, T], args: Paging, wanted: Callable[[T], bool] = lambda _: True
) -> tuple[list[T], Page]:
    """`every` is in order, and also has what is not wanted, since the cursor's item may have become that."""
    keys = list(every)
    if args.cursor is not None:
        if args.cursor not in every:
            raise invalid(
                "cursor", "cursor must be the `next_cursor` of the page before, and its item is gone"
            )
        keys = keys[keys.index(args.cursor) + 1 :]
    found = list(islice((key for key in keys if wanted(every[key])), args.limit + 1))
    shown, more = found[: args.limit], len(found) > args.limit
    return [every[key] for key in shown], Page(next_cursor=shown[-1] if more else None, has_more=more)


def search_text(given: str) -> str:
    """What to look for in casefolded text. Empty matches all."""
    text = given.strip()
    if len(text.encode(errors="replace")) > 200 or re.search(r"[\0-\x1f\x7f-\x9f]", text):
        raise invalid("q", "the text to search for can have 200 bytes, and no control character")
    return text.casefold()
