"""Ranking by words, and where this clone has a model also by meaning."""

from pathlib import Path
from typing import Literal

from git_agentscm.core.command import Context
from git_agentscm.git.errors import Error, command_line, invalid, missing_extra
from git_agentscm.memory import index, sections
from git_agentscm.memory.index import Hit
from git_agentscm.memory.view import View

SETTING = "agentscm.memoryModel"
Ranker = Literal["bm25", "hybrid"]
# Reciprocal rank fusion: a place in a ranking is worth 1 / (_DAMPING + place). By words, that is weighed by
# the square of the share of them that match, since one word in common is mostly chance.
_DAMPING = 2
# A model likens everything to everything a little.
_LEAST_LIKENESS, _LIKEST = 0.15, 50


def rank(ctx: Context, view: View, text: str, field: str, *, by_section: bool) -> tuple[Ranker, list[Hit]]:
    """`field` is the argument that gave `text`."""
    if not (wanted := index.terms(text)):
        raise invalid(field, f"the {field} has no word to search for")
    # Whoever searches for a phrase wants those very words.
    likeness = None if not by_section and text.count('"') > 1 else _likeness(ctx, view, text)
    if likeness is None:
        return "bm25", index.search(ctx.repo, view, wanted, by_section=by_section)
    by_words = index.search(ctx.repo, view, index.terms(text, telling=True), by_section=by_section)
    hits = {(hit.id, hit.part): hit for hit in by_words}
    scores = {key: hits[key].share ** 2 / (_DAMPING + place) for place, key in enumerate(hits, 1)}
    # A document is as like as its likest section.
    likest: dict[tuple[str, int], int] = {}
    for (key, part), cosine in sorted(likeness.items(), key=lambda pair: -pair[1]):
        if cosine < _LEAST_LIKENESS or len(likest) == _LIKEST:
            break
        likest.setdefault((key, part if by_section else 0), part)
    used = view.used
    for place, ((key, unit), part) in enumerate(likest.items(), 1):
        scores[key, unit] = scores.get((key, unit), 0) + 1 / (_DAMPING + place)
        if (key, unit) not in hits:
            line = 0 if by_section else sections.of(view.contents([used[key]])[0])[part].line
            hits[key, unit] = Hit(key, unit, 0, line, 0, 0)
    best = sorted(scores, key=lambda key: -scores[key])
    return "hybrid", [hits[key]._replace(score=round(scores[key], 6)) for key in best]


def _likeness(ctx: Context, view: View, text: str) -> dict[tuple[str, int], float] | None:
    if not (folder := ctx.repo.settings.get(SETTING.lower())):
        return None
    try:
        from git_agentscm.memory import embeddings

        return embeddings.likeness(ctx, Path(folder), view, text)
    except ModuleNotFoundError:
        problem = missing_extra("semantic").message
    except Error as error:
        error.raise_unless("precondition_failed")
        problem = f"{error.message}, and `{command_line('memory', 'index')}` fetches one"
    ctx.notice("extra_missing", f"This was ranked by words alone: {problem}.")
    return None
