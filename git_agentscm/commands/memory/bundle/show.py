"""Show one bundle."""

from git_agentscm.commands.memory.bundle import _bundles
from git_agentscm.commands.memory.bundle._bundles import BundleName, BundleShown
from git_agentscm.core.command import Context
from git_agentscm.memory import bundles, view


def run(ctx: Context, args: BundleName) -> BundleShown:
    """With each document's present path, or a mark if it has been deleted."""
    bundle = bundles.find(ctx.repo, ctx.me, args.name)
    return BundleShown(**dict(_bundles.shown(bundle, view.read(ctx))))
