from typing import Annotated, Literal

from pydantic import Field

from git_agentscm.core import paging
from git_agentscm.core.command import Cli, Context
from git_agentscm.core.paging import Page, Paging
from git_agentscm.memory import ranking, view
from git_agentscm.memory.ranking import Ranker
from git_agentscm.memory.view import DocumentView, Narrowing, Origin
from git_agentscm.review.operations import Unicode

_EXCERPT = 200


class MemorySearchArguments(Paging, Narrowing):
    query: Annotated[Unicode, Cli(positional=True, metavar="QUERY")] = Field(
        max_length=1000, description='Words, and "phrases in quotes".'
    )


class MemoryMatch(DocumentView):
    """`excerpt` is from `line`, which has the most matches. Scores compare only within one search.

    Without `has_words`, it was found by its meaning alone.
    """

    score: float
    has_words: bool
    line: int
    excerpt: str


class MemoryMatches(Origin, Page):
    """The best first. The `ranker` is `hybrid` if meaning had a say too."""

    type: Literal["memory_search"] = "memory_search"
    ranker: Ranker
    items: list[MemoryMatch]


def search(ctx: Context, args: MemorySearchArguments) -> MemoryMatches:
    """Searches the effective view for any of the words, and ranks by BM25; paths and headings weigh more.
    Letter case, accents and English endings do not matter. After `memory index`, it also finds by meaning,
    unless the query has a phrase.
    """
    seen = view.read(ctx, args)
    ranker, every = ranking.rank(ctx, seen, args.query, "query", by_section=False)
    hits, page = paging.cut({hit.id: hit for hit in every}, args.limit, args.cursor)
    found, items = [seen.every[hit.id] for hit in hits], []
    for hit, document, content in zip(hits, found, seen.contents(found), strict=True):
        row = content.decode("utf-8-sig", errors="replace").split("\n")[hit.line]
        start = max(min(int(hit.depth * len(row)) - _EXCERPT // 3, len(row) - _EXCERPT), 0)
        excerpt = row[start : start + _EXCERPT].strip()
        items.append(
            MemoryMatch(
                **dict(view.shown(document, content)),
                score=hit.score,
                has_words=hit.share > 0,
                line=hit.line + 1,
                excerpt=excerpt,
            )
        )
    return MemoryMatches(**dict(page), **dict(seen.origin), ranker=ranker, items=items)
