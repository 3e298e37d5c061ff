"""Name a set of documents."""

from git_agentscm.commands.memory.bundle import _bundles
from git_agentscm.commands.memory.bundle._bundles import BundleCreateArguments, BundleShown
from git_agentscm.core.command import Context, Write
from git_agentscm.git.errors import command_line, unmet
from git_agentscm.memory.bundles import Bundle
from git_agentscm.memory.view import View


def run(ctx: Context, args: BundleCreateArguments) -> Write[BundleShown]:
    """A bundle is your own named set of documents, for `--bundle`. It needs no review, follows renames, and
    changes neither a document nor what the project uses.
    """

    def fields(known: dict[str, Bundle], me: str, seen: View) -> dict[str, object]:
        if args.name in known and known[args.name].exists:
            update = command_line("memory", "bundle", "update", args.name)
            raise unmet(f"{me} already has a bundle {args.name}", update)
        added = [seen.find(name).id for name in args.documents]
        return {"kind": "created", "description": args.description, "add": added}

    return _bundles.change(ctx, args, fields)


show = _bundles.show_bundle
