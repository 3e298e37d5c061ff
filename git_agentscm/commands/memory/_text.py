from git_agentscm.commands.memory.bundle._bundles import BundleView
from git_agentscm.core import lists
from git_agentscm.core.terminal import Part, Terminal
from git_agentscm.git.errors import count
from git_agentscm.memory.view import DocumentView


def ranker(out: Terminal, ranker: str) -> None:
    out.gap()
    how = "words (BM25) and meaning" if ranker == "hybrid" else "words (BM25); `memory index` adds meaning"
    out.line(("dim", f"Ranked by {how}."))


def memory_bundle(out: Terminal, bundle: BundleView) -> None:
    state = "deleted" if bundle.deleted else count(len(bundle.documents), "document")
    out.line(("bold", bundle.name), f", version {bundle.version}: {state}. ", bundle.description or "")
    marks = {"present": "", "unselected": "not used by this project", "deleted": "deleted"}
    lists.table(out, [(("dim", e.id), e.path or "", ("yellow", marks[e.state])) for e in bundle.documents])


def remark(document: DocumentView) -> Part:
    if document.draft_ids:
        return "yellow", f"unreviewed, from {', '.join(document.draft_ids)}"
    return (
        "dim",
        "not used" if not document.selected else "this project's own" if document.scope == "project" else "",
    )
