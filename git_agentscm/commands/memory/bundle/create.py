"""Name a set of documents."""

from git_agentscm.commands.memory.bundle import _bundles
from git_agentscm.commands.memory.bundle._bundles import BundleCreateArguments, BundleShown
from git_agentscm.core.command import Context, Write


def run(ctx: Context, args: BundleCreateArguments) -> Write[BundleShown]:
    """A bundle is your own named set of documents, for `--bundle`. It needs no review, follows renames, and
    changes neither a document nor what the project uses.
    """
    return _bundles.change(ctx, args, "created", description=args.description, add=args.documents)
