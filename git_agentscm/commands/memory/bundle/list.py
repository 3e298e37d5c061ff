"""List your bundles."""

from typing import Literal

from git_agentscm.commands.memory.bundle import _bundles
from git_agentscm.commands.memory.bundle._bundles import BundleView
from git_agentscm.core.command import Acting, Context
from git_agentscm.core.terminal import Hints, Terminal
from git_agentscm.git import refs
from git_agentscm.git.errors import command_line, count
from git_agentscm.memory import bundles, view
from git_agentscm.store.model import Model
from git_agentscm.store.unions import WORK


class BundleList(Model):
    type: Literal["memory_bundles"] = "memory_bundles"
    owner: str
    items: list[BundleView]
    other_owners: list[str]


def run(ctx: Context, args: Acting) -> BundleList:
    """Those of your other clones come with `sync`."""
    me, seen = ctx.me, view.read(ctx)
    known, log = bundles.load(ctx.repo, refs.get(ctx.repo, WORK), me)
    return BundleList(
        owner=me,
        items=[_bundles.shown(each, seen) for _, each in sorted(known.items()) if each.exists],
        other_owners=sorted({event.by for some in log.subjects.values() for event in some.values()} - {me}),
    )


def show(out: Terminal, found: BundleList) -> Hints:
    if not found.items:
        out.line(f"{found.owner} has no bundle.")
        if found.other_owners:
            out.text("others", ", ".join(found.other_owners))
            return [(command_line("memory", "bundle", "list", "--as", "NAME"), "for those of another name")]
        return [(command_line("memory", "bundle", "create", "NAME", "DOCUMENT"), "to make one")]
    out.table(
        [(("bold", e.name), count(len(e.documents), "document"), e.description or "") for e in found.items]
    )
    return []
