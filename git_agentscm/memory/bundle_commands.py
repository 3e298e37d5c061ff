"""`memory bundle`."""

from collections.abc import Callable
from typing import Annotated, Literal

from pydantic import Field

from git_agentscm.core import actor
from git_agentscm.core.command import Acting, Cli, Context, Effects, Write
from git_agentscm.git import refs
from git_agentscm.git.error_details import VersionDetails
from git_agentscm.git.errors import Error, command_line, invalid
from git_agentscm.memory import bundles, view
from git_agentscm.memory.bundles import Bundle, BundleEvent
from git_agentscm.memory.view import View, Viewing
from git_agentscm.review import documents
from git_agentscm.store import events, unions
from git_agentscm.store.model import Model, Name, Text
from git_agentscm.store.unions import WORK

_MOST = 1000


class BundleName(Acting):
    name: Annotated[Name, Cli(positional=True, metavar="NAME")] = Field(description="The bundle.")


class BundleCreateArguments(BundleName):
    documents: Annotated[list[str], Cli(positional=True, metavar="DOCUMENT")] = Field(
        [], max_length=_MOST, description="The ids or paths to add."
    )
    description: Annotated[Text | None, Cli(("-m", "--description"), "TEXT")] = Field(
        None, description="What it is for."
    )


class BundleDeleteArguments(BundleName):
    expected_version: Annotated[int | None, Cli(metavar="N")] = Field(
        None, ge=1, description="Refuse unless it has this version."
    )


class BundleUpdateArguments(BundleCreateArguments, BundleDeleteArguments):
    remove: Annotated[list[str], Cli(metavar="DOCUMENT")] = Field(
        [], max_length=_MOST, description="Take this one out. Can be repeated."
    )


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


class BundleList(Model):
    type: Literal["memory_bundles"] = "memory_bundles"
    owner: str
    items: list[BundleView]
    other_owners: list[str]


def create(ctx: Context, args: BundleCreateArguments) -> Write[BundleShown]:
    """A bundle is your own named set of documents, for `--bundle`. It needs no review, follows renames, and
    changes neither a document nor what the project uses.
    """

    def fields(known: dict[str, Bundle], me: str, seen: View) -> dict[str, object]:
        if args.name in known and known[args.name].exists:
            update = command_line("memory", "bundle", "update", args.name)
            raise Error("precondition_failed", f"{me} already has a bundle {args.name}", suggest=update)
        added = [seen.find(name).id for name in args.documents]
        return {"kind": "created", "description": args.description, "add": added}

    return _change(ctx, args, fields)


def update(ctx: Context, args: BundleUpdateArguments) -> Write[BundleShown]:
    """Adds documents, removes them or changes the description. A deleted document is removed by its id."""
    if not (args.documents or args.remove or args.description):
        raise invalid("documents", "name a document to add or to remove, or give a description")

    def fields(known: dict[str, Bundle], me: str, seen: View) -> dict[str, object]:
        bundle = _as_expected(known, me, args)
        removed = [(documents.named(seen.every, name) or (name,))[0] for name in args.remove]
        if strangers := [
            name for name, key in zip(args.remove, removed, strict=True) if key not in bundle.documents
        ]:
            raise Error("not_found", f"{strangers[0][:200]} is not in {bundle.name}")
        added = [seen.find(name).id for name in args.documents]
        return {"kind": "updated", "description": args.description, "add": added, "remove": removed}

    return _change(ctx, args, fields)


def delete(ctx: Context, args: BundleDeleteArguments) -> Write[BundleShown]:
    """Its documents stay as they are."""

    def fields(known: dict[str, Bundle], me: str, seen: View) -> dict[str, object]:
        _as_expected(known, me, args)
        return {"kind": "deleted"}

    return _change(ctx, args, fields)


def show(ctx: Context, args: BundleName) -> BundleShown:
    """With each document's present path, or a mark if it has been deleted."""
    bundle = bundles.find(ctx.repo, actor.identify(ctx.repo, args.identity).name, args.name)
    return BundleShown(**dict(_shown(bundle, _view(ctx, args))))


def list_(ctx: Context, args: Acting) -> BundleList:
    """Those of your other clones come with `sync`."""
    me, seen = actor.identify(ctx.repo, args.identity).name, _view(ctx, args)
    known, log = bundles.load(ctx.repo, refs.get(ctx.repo, WORK), me)
    return BundleList(
        owner=me,
        items=[_shown(each, seen) for _, each in sorted(known.items()) if each.exists],
        other_owners=sorted({event.by for some in log.subjects.values() for event in some.values()} - {me}),
    )


def _view(ctx: Context, args: Acting) -> View:
    return view.read(ctx, Viewing(identity=args.identity, published=False))


def _as_expected(known: dict[str, Bundle], me: str, args: BundleDeleteArguments) -> Bundle:
    bundle = bundles.existing(known, me, args.name)
    if args.expected_version and args.expected_version != bundle.version:
        raise Error(
            "version_conflict",
            f"{bundle.name} has version {bundle.version}, not {args.expected_version}",
            details=VersionDetails("bundle", bundle.name, args.expected_version, bundle.version),
            suggest=command_line("memory", "bundle", "show", bundle.name),
        )
    return bundle


def _change(
    ctx: Context, args: BundleName, fields: Callable[[dict[str, Bundle], str, View], dict[str, object]]
) -> Write[BundleShown]:
    repo, me, seen = ctx.repo, actor.identify(ctx.repo, args.identity).name, _view(ctx, args)

    def decide(commit: str | None) -> tuple[str | None, BundleShown]:
        known, log = bundles.load(repo, commit, me)
        added = events.Appender(repo, commit, log)
        event = added.new(BundleEvent, me, fields(known, me, seen) | {"name": args.name})
        added.add(bundles.FOLDER, bundles.subject(me, args.name), event)
        bundle = known.get(args.name, Bundle(args.name))
        bundle.take(event)
        return added.write(), BundleShown(**dict(_shown(bundle, seen)))

    return Write(
        lambda: (decide(refs.get(repo, WORK))[1], Effects(writes=[WORK])),
        lambda: unions.update(repo, WORK, "bundle", decide),
    )


def _shown(bundle: Bundle, seen: View) -> BundleView:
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
