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
from git_agentscm.git.errors import invalid


class BundleUpdateArguments(BundleCreateArguments, BundleDeleteArguments):
    remove: list[str] = option([], "DOCUMENT", "Take this one out. Can be repeated.", max_length=MOST)


def run(ctx: Context, args: BundleUpdateArguments) -> Write[BundleShown]:
    """Adds documents, removes them or changes the description. A deleted document is removed by its id."""
    if not (args.documents or args.remove or args.description):
        raise invalid("documents", "name a document to add or to remove, or give a description")
    version = args.expected_version
    return _bundles.change(ctx, args, "updated", version, args.description, args.documents, args.remove)
