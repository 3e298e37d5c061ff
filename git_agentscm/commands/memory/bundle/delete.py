"""Delete a bundle."""

from git_agentscm.commands.memory.bundle import _bundles
from git_agentscm.commands.memory.bundle._bundles import BundleDeleteArguments, BundleShown
from git_agentscm.core.command import Context, Write


def run(ctx: Context, args: BundleDeleteArguments) -> Write[BundleShown]:
    """Its documents stay as they are."""
    return _bundles.change(ctx, args, "deleted", args.expected_version)
