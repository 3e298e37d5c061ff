"""Find documents by their words, the best first."""

from git_agentscm.changes.review.operations import Unicode
from git_agentscm.commands.memory import _documents
from git_agentscm.core import lists, narration, paging
from git_agentscm.core.command import Context
from git_agentscm.core.declarations import LOCAL, Route, Tool, argument
from git_agentscm.core.paging import Page, Paging
from git_agentscm.core.terminal import Hints, Terminal
from git_agentscm.memory import ranking, view
from git_agentscm.memory.ranking import Ranker
from git_agentscm.memory.view import DocumentView, Narrowing, Origin

_EXCERPT = 200


class MemorySearchArguments(Paging, Narrowing):
    query: Unicode = argument(..., "QUERY", 'Words, and "phrases in quotes".', max_length=1000)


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

    ranker: Ranker
    items: list[MemoryMatch]


def run(ctx: Context, args: MemorySearchArguments) -> MemoryMatches:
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


def show(out: Terminal, page: MemoryMatches) -> Hints:
    if not page.items:
        out.line("No document matches.")
    for each in page.items:
        how = "" if each.has_words else " (by meaning alone)"
        out.line(("bold", each.path), ("dim", f":{each.line}"), " ", _documents.remark(each), ("dim", how))
        out.line("    ", each.excerpt)
    _documents.ranker(out, page.ranker)
    return lists.next_page(page.next_cursor)


TOOL = Tool(
    "query published bundle limit cursor identity",
    "Search the team's guidance, the best match first. Do so before you start on something unfamiliar.",
    narration.of_documents,
)


ROUTES = [Route(f"{LOCAL}memory/search", "q:query published limit cursor")]
