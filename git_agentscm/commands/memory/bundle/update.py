"""Add documents to one, or remove some."""

from git_agentscm.commands.memory.bundle import _bundles
from git_agentscm.commands.memory.bundle._bundles import (
    MOST,
    BundleCreateArguments,
    BundleDeleteArguments,
    BundleShown,
)
from git_agentscm.core.command import Context, Write
from git_agentscm.core.declarations import option
from git_agentscm.git.errors import invalid, not_found
from git_agentscm.memory.bundles import Bundle
from git_agentscm.memory.view import View


class BundleUpdateArguments(BundleCreateArguments, BundleDeleteArguments):
    remove: list[str] = option([], "DOCUMENT", "Take this one out. Can be repeated.", max_length=MOST)


def run(ctx: Context, args: BundleUpdateArguments) -> Write[BundleShown]:
    """Adds documents, removes them or changes the description. A deleted document is removed by its id."""
    if not (args.documents or args.remove or args.description):
        raise invalid("documents", "name a document to add or to remove, or give a description")

    def fields(known: dict[str, Bundle], me: str, seen: View) -> dict[str, object]:
        bundle = _bundles.as_expected(known, me, args)
        removed = [found.id if (found := seen.get(name)) else name for name in args.remove]
        if strangers := [
            name for name, key in zip(args.remove, removed, strict=True) if key not in bundle.documents
        ]:
            raise not_found(f"{strangers[0][:200]} is not in {bundle.name}")
        added = [seen.find(name).id for name in args.documents]
        return {"kind": "updated", "description": args.description, "add": added, "remove": removed}

    return _bundles.change(ctx, args, fields)


show = _bundles.show_bundle
