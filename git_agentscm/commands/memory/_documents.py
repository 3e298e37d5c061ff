"""The remarks beside a document, and below a ranking."""

from git_agentscm.core.terminal import Part, Terminal
from git_agentscm.memory.view import DocumentView


def ranker(out: Terminal, ranker: str) -> None:
    out.gap()
    how = "words (BM25) and meaning" if ranker == "hybrid" else "words (BM25); `memory index` adds meaning"
    out.line(("dim", f"Ranked by {how}."))


def remark(document: DocumentView) -> Part:
    if document.draft_ids:
        return "yellow", f"unreviewed, from {', '.join(document.draft_ids)}"
    return (
        "dim",
        "not used" if not document.selected else "this project's own" if document.scope == "project" else "",
    )
