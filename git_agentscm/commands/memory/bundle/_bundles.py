"""What the verbs of `memory bundle` share: arguments, the outcome, the way to add an event, and the text."""

from collections.abc import Sequence
from typing import Literal

from git_agentscm.core.command import Acting, Context, Write
from git_agentscm.core.declarations import argument, option
from git_agentscm.core.terminal import Terminal
from git_agentscm.git.error_details import VersionDetails
from git_agentscm.git.errors import Error, command_line, count, not_found, unmet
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


def change(
    ctx: Context,
    args: BundleName,
    kind: Literal["created", "updated", "deleted"],
    version: int | None = None,
    description: str | None = None,
    add: Sequence[str] = (),
    remove: Sequence[str] = (),
) -> Write[BundleShown]:
    """`version` is the expected one. `add` and `remove` have ids or paths."""
    repo, me, name, seen = ctx.repo, ctx.me, args.name, view.read(ctx)
    removed = {each: found.id if (found := seen.get(each)) else each for each in remove}

    def decide(commit: str | None) -> tuple[str | None, BundleShown]:
        known, log = bundles.load(repo, commit, me)
        bundle = known.get(name, Bundle(name)) if kind == "created" else bundles.existing(known, me, name)
        if kind == "created" and bundle.exists:
            raise unmet(f"{me} already has a bundle {name}", command_line("memory", "bundle", "update", name))
        if version and version != bundle.version:
            raise Error(
                "version_conflict",
                f"{name} has version {bundle.version}, not {version}",
                details=VersionDetails("bundle", name, version, bundle.version),
                suggest=command_line("memory", "bundle", "show", name),
            )
        if strangers := [each for each, key in removed.items() if key not in bundle.documents]:
            raise not_found(f"{strangers[0][:200]} is not in {name}")
        members = {"add": [seen.find(each).id for each in add], "remove": list(removed.values())}
        added = events.Appender(repo, commit, log)
        event = added.new(BundleEvent, me, {"kind": kind, "name": name, "description": description} | members)
        added.add(bundles.FOLDER, bundles.subject(me, name), event)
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


def show(out: Terminal, bundle: BundleView) -> None:
    state = "deleted" if bundle.deleted else count(len(bundle.documents), "document")
    out.line(("bold", bundle.name), f", version {bundle.version}: {state}. ", bundle.description or "")
    marks = {"present": "", "unselected": "not used by this project", "deleted": "deleted"}
    out.table([(("dim", e.id), e.path or "", ("yellow", marks[e.state])) for e in bundle.documents])
