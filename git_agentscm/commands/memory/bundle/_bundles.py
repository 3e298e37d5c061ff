"""What the verbs of `memory bundle` share: arguments, the outcome, the way to add an event, and the text."""

from collections.abc import Callable
from typing import Literal

from git_agentscm.core.command import Acting, Context, Write
from git_agentscm.core.declarations import argument, option
from git_agentscm.core.terminal import Terminal
from git_agentscm.git.error_details import VersionDetails
from git_agentscm.git.errors import Error, command_line, count
from git_agentscm.memory import bundles, view
from git_agentscm.memory.bundles import Bundle, BundleEvent
from git_agentscm.memory.view import View
from git_agentscm.store import events
from git_agentscm.store.model import Model, Name, Text
from git_agentscm.store.unions import WORK

MOST = 1000


class BundleName(Acting):
    name: Name = argument(..., "NAME", "The bundle.")


class BundleCreateArguments(BundleName):
    documents: list[str] = argument([], "DOCUMENT", "The ids or paths to add.", max_length=MOST)
    description: Text | None = option(None, "-m --description TEXT", "What it is for.")


class BundleDeleteArguments(BundleName):
    expected_version: int | None = option(None, "N", "Refuse unless it has this version.", ge=1)


class BundleMember(Model):
    """`path` is where it is now. One that this project does not use is `unselected`."""

    id: str
    path: str | None
    state: Literal["present", "unselected", "deleted"]


class BundleView(Model):
    name: str
    version: int
    description: str | None
    deleted: bool
    documents: list[BundleMember]


class BundleShown(BundleView):
    type: Literal["memory_bundle"] = "memory_bundle"


def as_expected(known: dict[str, Bundle], me: str, args: BundleDeleteArguments) -> Bundle:
    bundle = bundles.existing(known, me, args.name)
    if args.expected_version and args.expected_version != bundle.version:
        raise Error(
            "version_conflict",
            f"{bundle.name} has version {bundle.version}, not {args.expected_version}",
            details=VersionDetails("bundle", bundle.name, args.expected_version, bundle.version),
            suggest=command_line("memory", "bundle", "show", bundle.name),
        )
    return bundle


def change(
    ctx: Context, args: BundleName, fields: Callable[[dict[str, Bundle], str, View], dict[str, object]]
) -> Write[BundleShown]:
    repo, me, seen = ctx.repo, ctx.me, view.read(ctx, args)

    def decide(commit: str | None) -> tuple[str | None, BundleShown]:
        known, log = bundles.load(repo, commit, me)
        added = events.Appender(repo, commit, log)
        event = added.new(BundleEvent, me, fields(known, me, seen) | {"name": args.name})
        added.add(bundles.FOLDER, bundles.subject(me, args.name), event)
        bundle = known.get(args.name, Bundle(args.name))
        bundle.take(event)
        return added.write(), BundleShown(**dict(shown(bundle, seen)))

    return Write.updating(repo, WORK, "bundle", decide)


def shown(bundle: Bundle, seen: View) -> BundleView:
    def member(key: str) -> BundleMember:
        if not (found := seen.every.get(key)):
            return BundleMember(id=key, path=None, state="deleted")
        return BundleMember(id=key, path=found.path, state="present" if found.selected else "unselected")

    return BundleView(
        name=bundle.name,
        version=bundle.version,
        description=bundle.description,
        deleted=not bundle.exists,
        documents=list(map(member, bundle.documents)),
    )


def show_bundle(out: Terminal, bundle: BundleView) -> None:
    state = "deleted" if bundle.deleted else count(len(bundle.documents), "document")
    out.line(("bold", bundle.name), f", version {bundle.version}: {state}. ", bundle.description or "")
    marks = {"present": "", "unselected": "not used by this project", "deleted": "deleted"}
    out.table([(("dim", e.id), e.path or "", ("yellow", marks[e.state])) for e in bundle.documents])
