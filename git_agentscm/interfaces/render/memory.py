from typing import TYPE_CHECKING

from git_agentscm.core import policy
from git_agentscm.git.errors import command_line, count, git_command
from git_agentscm.git.text import rows_of
from git_agentscm.interfaces.render import lists
from git_agentscm.interfaces.terminal import Part, Terminal
from git_agentscm.review.authority import NONE

if TYPE_CHECKING:
    from git_agentscm.memory.activation import Activation
    from git_agentscm.memory.bundle_commands import BundleList, BundleView
    from git_agentscm.memory.export import MemoryExported
    from git_agentscm.memory.indexing import MemoryIndexed
    from git_agentscm.memory.search import MemoryMatches
    from git_agentscm.memory.selection import DocumentsSelected
    from git_agentscm.memory.show import DocumentPage, Loaded
    from git_agentscm.memory.status import MemoryHead, MemoryStatus
    from git_agentscm.memory.store import DocumentStored
    from git_agentscm.memory.view import DocumentView


def memory_list(out: Terminal, page: "DocumentPage") -> lists.Hints:
    if not page.items:
        out.line("There are no documents in view.")
        return [(command_line("memory", "store", "PATH.md", "--file", "FILE"), "to draft one")]
    lists.table(out, [(("dim", e.id), ("bold", e.path), _remark(e), e.title or "") for e in page.items])
    return lists.next_page(page.next_cursor)


def memory_load(out: Terminal, result: "Loaded") -> None:
    for each in result.documents:
        out.gap()
        out.line(("bold", each.path), " ", ("dim", each.id), " ", _remark(each))
        out.line(("dim", f"hash {each.content_hash}"))
        out.gap()
        for row in rows_of(each.content.removeprefix("\ufeff")):
            out.line(row)
    for known in result.unchanged:
        out.gap()
        out.line(("bold", known.path), " is unchanged.")


def memory_search(out: Terminal, page: "MemoryMatches") -> lists.Hints:
    if not page.items:
        out.line("No document matches.")
    for each in page.items:
        how = "" if each.has_words else " (by meaning alone)"
        out.line(("bold", each.path), ("dim", f":{each.line}"), " ", _remark(each), ("dim", how))
        out.line("    ", each.excerpt)
    _ranker(out, page.ranker)
    return lists.next_page(page.next_cursor)


def _ranker(out: Terminal, ranker: str) -> None:
    out.gap()
    how = "words (BM25) and meaning" if ranker == "hybrid" else "words (BM25); `memory index` adds meaning"
    out.line(("dim", f"Ranked by {how}."))


def memory_activate(out: Terminal, result: "Activation") -> None:
    if not result.sections:
        out.line("No section fits the budget." if result.omitted else "No section matches.")
    for each in result.sections:
        out.gap()
        remarks: list[str] = [each.action] if each.action != "add" else []
        remarks += ["unreviewed"] if each.source == "draft" else []
        out.line(
            ("bold", each.path), ("dim", f":{each.line} "), each.heading, " ", ("yellow", ", ".join(remarks))
        )
        for row in rows_of(each.content or ""):
            out.line("    ", row)
    _ranker(out, result.ranker)
    lists.labelled(out, "removed", result.removed)
    lists.text(
        out, "left out", count(result.omitted, "section") + ", for the budget" if result.omitted else None
    )


def memory_index(out: Terminal, result: "MemoryIndexed") -> lists.Hints:
    if out.planning:
        out.line(
            f"Would {'download' if result.downloads else 'use'} {result.model}, and embed every document."
        )
        return []
    out.line(f"Embedded {count(result.sections, 'section')} of {count(result.documents, 'document')}.")
    lists.text(out, "model", result.folder)
    return [(command_line("memory", "activate", "TEXT"), "now also finds by meaning")]


def memory_status(out: Terminal, result: "MemoryStatus") -> lists.Hints:
    heads: dict[str, MemoryHead] = {"The memory": result}
    if result.project:
        heads["This project's own"] = result.project
    for name, head in heads.items():
        if head.update_available:
            out.line(f"{name} has a newer version: ", ("bold", head.latest[:10]), ".")
        else:
            out.line(f"{name} is at {head.latest[:10]}." if head.latest != NONE else "No version is known.")
        if head.remote:
            asked = f"asked at {head.fetched_at}" if head.fetched_at else "never asked"
            lists.text(out, "remote", f"{head.remote}, {asked}")
    behind = any(head.update_available and head.remote for head in heads.values())
    return [(command_line("sync"), "to take it in")] if behind else []


def memory_select(out: Terminal, result: "DocumentsSelected") -> lists.Hints:
    if result.use is None:
        out.line("This project uses every document.")
    else:
        out.line("This project uses only:" if result.use else "This project uses no document.")
        lists.some(out, result.use, "  ", 200)
    commit = git_command("commit", f":/{policy.FILE}")
    return [(commit, "to share this choice with the team")] if result.changed else []


def memory_bundle(out: Terminal, bundle: "BundleView") -> None:
    state = "deleted" if bundle.deleted else count(len(bundle.documents), "document")
    out.line(("bold", bundle.name), f", version {bundle.version}: {state}. ", bundle.description or "")
    marks = {"present": "", "unselected": "not used by this project", "deleted": "deleted"}
    lists.table(out, [(("dim", e.id), e.path or "", ("yellow", marks[e.state])) for e in bundle.documents])


def memory_bundles(out: Terminal, found: "BundleList") -> lists.Hints:
    if not found.items:
        out.line(f"{found.owner} has no bundle.")
        if found.other_owners:
            lists.text(out, "others", ", ".join(found.other_owners))
            return [(command_line("memory", "bundle", "list", "--as", "NAME"), "for those of another name")]
        return [(command_line("memory", "bundle", "create", "NAME", "DOCUMENT"), "to make one")]
    lists.table(
        out,
        [(("bold", e.name), count(len(e.documents), "document"), e.description or "") for e in found.items],
    )
    return []


def memory_store(out: Terminal, result: "DocumentStored") -> lists.Hints:
    if out.planning:
        out.line("Would store ", ("bold", result.path), " in a draft.")
        return []
    draft = result.draft
    again = " (replayed; nothing was written)" if result.replayed else ""
    out.line("Stored ", ("bold", result.path), f" in the draft {draft.draft_id}{again}. It is not published.")
    lists.text(out, "id", result.id)
    lists.text(out, "hash", result.content_hash)
    verb = "resubmit" if draft.review_id else "create"
    submit = command_line("review", verb, draft.review_id or draft.draft_id)
    return [(submit, "to have it reviewed")] if draft.status == "open" else []


def memory_export(out: Terminal, result: "MemoryExported") -> None:
    verb = out.did("Exported", "Would export")
    total = count(len(result.written) + len(result.unchanged), "document")
    out.line(f"{verb} {total} to ", ("bold", result.directory), ".")
    lists.labelled(out, out.did("written", "to write"), result.written)
    lists.labelled(out, out.did("removed", "to remove"), result.removed)
    lists.labelled(out, "unreviewed", result.unreviewed)


def _remark(document: "DocumentView") -> Part:
    if document.draft_ids:
        return "yellow", f"unreviewed, from {', '.join(document.draft_ids)}"
    return (
        "dim",
        "not used" if not document.selected else "this project's own" if document.scope == "project" else "",
    )
