from typing import TYPE_CHECKING

from git_agentscm.git.errors import command_line, count
from git_agentscm.interfaces.render import lists
from git_agentscm.interfaces.terminal import Part, Terminal

if TYPE_CHECKING:
    from git_agentscm.memory.export import MemoryExport
    from git_agentscm.memory.search import MemoryMatches
    from git_agentscm.memory.show import DocumentPage, Loaded
    from git_agentscm.memory.store import Store, StorePlan
    from git_agentscm.memory.view import DocumentView


def memory_list(out: Terminal, page: "DocumentPage") -> lists.Hints:
    if not page.items:
        out.line("This project has no documents.")
        return [(command_line("memory", "store", "PATH.md", "--file", "FILE"), "to draft one")]
    lists.table(out, [(("dim", e.id), ("bold", e.path), _remark(e), e.title or "") for e in page.items])
    return lists.next_page(page.next_cursor)


def memory_load(out: Terminal, result: "Loaded") -> None:
    for each in result.documents:
        out.gap()
        out.line(("bold", each.path), " ", ("dim", each.id), " ", _remark(each))
        out.line(("dim", f"hash {each.content_hash}"))
        out.gap()
        for row in each.content.removeprefix("\ufeff").splitlines():
            out.line(row)


def memory_search(out: Terminal, page: "MemoryMatches") -> lists.Hints:
    if not page.items:
        out.line("No document matches.")
    for each in page.items:
        out.line(("bold", each.path), ("dim", f":{each.line}"), " ", _remark(each))
        out.line("    ", each.excerpt)
    return lists.next_page(page.next_cursor)


def memory_store(out: Terminal, result: "Store") -> lists.Hints:
    draft = result.draft
    again = " (replayed; nothing was written)" if result.replayed else ""
    out.line("Stored ", ("bold", result.path), f" in the draft {draft.draft_id}{again}. It is not published.")
    lists.text(out, "id", result.id)
    lists.text(out, "hash", result.content_hash)
    verb = "resubmit" if draft.review_id else "create"
    submit = command_line("review", verb, draft.review_id or draft.draft_id)
    return [(submit, "to have it reviewed")] if draft.status == "open" else []


def memory_store_plan(out: Terminal, plan: "StorePlan") -> None:
    out.line("Would store ", ("bold", plan.path), " in a draft.")
    lists.effects(out, plan)


def memory_export(out: Terminal, result: "MemoryExport", verb: str = "Exported") -> None:
    total = count(len(result.written) + len(result.unchanged), "document")
    out.line(f"{verb} {total} to ", ("bold", result.directory), ".")
    lists.labelled(out, "written" if verb == "Exported" else "to write", result.written)
    lists.labelled(out, "removed" if verb == "Exported" else "to remove", result.removed)
    lists.labelled(out, "unreviewed", result.unreviewed)


def memory_export_plan(out: Terminal, plan: "MemoryExport") -> None:
    memory_export(out, plan, "Would export")


def _remark(document: "DocumentView") -> Part:
    if document.draft_ids:
        return "yellow", f"unreviewed, from {', '.join(document.draft_ids)}"
    return "dim", "not used" if not document.selected else ""
