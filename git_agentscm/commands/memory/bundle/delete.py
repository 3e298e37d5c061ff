"""Delete a bundle."""

from git_agentscm.commands.memory.bundle import _bundles
from git_agentscm.commands.memory.bundle._bundles import BundleDeleteArguments, BundleShown
from git_agentscm.core.command import Context, Write
from git_agentscm.memory.bundles import Bundle
from git_agentscm.memory.view import View


def run(ctx: Context, args: BundleDeleteArguments) -> Write[BundleShown]:
    """Its documents stay as they are."""

    def fields(known: dict[str, Bundle], me: str, seen: View) -> dict[str, object]:
        _bundles.as_expected(known, me, args)
        return {"kind": "deleted"}

    return _bundles.change(ctx, args, fields)


show = _bundles.show_bundle
