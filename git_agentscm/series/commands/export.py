from pathlib import Path, PurePosixPath
from typing import Annotated, Literal

from pydantic import Field

from git_agentscm.core.command import Arguments, Change, Cli, Context, Plan
from git_agentscm.git import commits, diffs, refs
from git_agentscm.git.errors import Error, command_line, count, invalid
from git_agentscm.git.merging.merge import Merger
from git_agentscm.git.repository import Repository
from git_agentscm.series.files import folder
from git_agentscm.series.files.destination import Destination
from git_agentscm.series.files.folder import Rendered
from git_agentscm.series.files.versions import FolderVersions
from git_agentscm.series.generated import mail
from git_agentscm.series.model import current, operation, record
from git_agentscm.series.model.current import Current
from git_agentscm.series.model.operation import Todo
from git_agentscm.series.model.record import Line, PatchFolder, Series
from git_agentscm.series.rewrite.steps import flatten
from git_agentscm.store.journal import RefUpdate
from git_agentscm.store.model import Model, Oid

_BINARY = b"\nGIT binary patch\n"


class ExportArguments(Arguments):
    path: Annotated[Line, Cli(positional=True, metavar="PATH")] = Field(
        description="The folder for a quilt series, or the file for a mailbox."
    )
    mbox: bool | None = Field(
        None, description="Write one mailbox, for `git am`. Default: if PATH ends in .mbox."
    )
    force: bool = Field(False, description="Overwrite files that we have neither imported nor exported.")
    refresh: bool = Field(
        False, description="Also rewrite the files whose hunks have only moved to other lines."
    )


class Exported(Model):
    """The patches apply to `base`. Of the `files`, only the `changed` are written. All paths are absolute."""

    kind: Literal["quilt", "mbox"]
    base: Oid
    patches: list[str]
    path: str
    files: list[str]
    changed: list[str]
    removed: list[str]


class ExportResult(Exported):
    type: Literal["export"] = "export"


class ExportPlan(Exported, Plan):
    type: Literal["export_plan"] = "export_plan"


def export(ctx: Context, args: ExportArguments) -> Change[ExportPlan, ExportResult]:
    """On the base, `quilt push -a` or `git am` then gives the branch's tree. Merges are flattened for the
    export alone. Only a mailbox can carry binary files.

    If the series was imported from a folder, its files keep their names and headers, and only those of
    patches that changed are written. A file that was edited since it was imported or exported is never
    overwritten.
    """
    repo, now = ctx.repo, current.load(ctx)
    series, place = now.series, repo.start / args.path
    if (stopped := operation.unfinished(repo, series.id)) and stopped.operation.kind == "import":
        raise operation.in_progress(stopped.operation)
    mbox = place.suffix.lower() == ".mbox" if args.mbox is None else args.mbox
    mirror = None if mbox else series.folder
    place = _folder_in(place, mirror) if mirror else place
    target = Destination(repo, place.parent if mbox else place)
    # The folder that was imported, as against a copy that an export began.
    is_original = mirror is not None and not target.known and target.has_any(mirror.known)
    if not series.patches and not mirror and not mbox and not target.known and target.has_any(["series"]):
        message = f"the series has no patches, and would empty the list in {args.path}"
        raise Error("precondition_failed", message, suggest=command_line("import", args.path))
    if not is_original and not ctx.planning:
        repo.quarantine()
    line = flatten.line_up(ctx, Merger(repo), now.own, series.tip, series.patches).todo
    if not mbox and (not mirror or mirror.listing == "series"):
        _refuse_file_for_folder(repo, line)
    if mirror:
        found = folder.render(repo, series, line, refresh=args.refresh, everything=not is_original)
        _refuse_binary(mirror, found.files)
        files, filed = found.files, {file.patch for file in found.folder.files}
        patches = [item.patch.name for item in line if item.patch.id in filed]
    else:
        mails = _mails(ctx, line, mbox=mbox)
        files = {place.name: b"\n".join(mails.values())} if mbox else _numbered(mails)
        patches = list(mails)
    updates, gone = list[RefUpdate](), list[str]()
    versions = FolderVersions(repo, place, series.id)
    if mirror and is_original:
        target.known = versions.unedited(mirror.known) | versions.restored_by_git()
        # An undo may have taken back a patch whose file is there.
        filed_here = {file.name for file in found.folder.files}
        undone = [name for name in versions.written if name not in {*files, *filed_here, *found.gone}]
        updates, gone = _remembering(ctx, now, found), found.gone + undone
    elif not mbox:
        gone = [name for name in target.known if name not in files]
        _mention_unlisted(ctx, place, {*files, *gone})
    changed, removed = target.changes(files, gone, force=args.force)
    _mention_guesses(ctx, series)
    facts = Exported(
        kind="mbox" if mbox else "quilt",
        base=series.base,
        patches=patches,
        path=str(place),
        files=target.paths(files),
        changed=target.paths(changed),
        removed=target.paths(removed),
    )

    def plan() -> ExportPlan:
        return ExportPlan(**dict(facts), writes=facts.changed + facts.removed, ref_updates=updates)

    def apply() -> ExportResult:
        # The record comes first, so that whatever is written before a crash is known as ours.
        if updates:
            refs.swap(repo, [update.swap for update in updates], "export")
        if not is_original and not mbox:
            target.remember(files)
        target.write({name: files[name] for name in changed}, removed)
        if is_original:
            versions.note(files, changed)
        return ExportResult(**dict(facts))

    return Change(plan, apply)


def _refuse_binary(mirror: PatchFolder, files: dict[str, bytes]) -> None:
    """Unless the folder is not for quilt, or had that very file."""
    for name, text in files.items():
        is_new = folder.digest(text) not in mirror.known.get(name, ())
        if mirror.listing == "series" and is_new and _needs_git(text):
            issue = f"{name} would change a binary file or a submodule, which quilt cannot apply"
            raise invalid("mbox", issue)


def _refuse_file_for_folder(repo: Repository, line: list[Todo]) -> None:
    changed = diffs.changed_paths(repo, [item.source for item in line])
    for item in line:
        folders = {str(above) for path in changed[item.source] for above in PurePosixPath(path).parents}
        if both := sorted(folders.intersection(changed[item.source])):
            issue = f"{item.patch.name} swaps a file and a folder at {both[0]}, which quilt cannot apply"
            raise invalid("mbox", issue, command_line("patch", "split", item.patch.name))


def _folder_in(place: Path, mirror: PatchFolder) -> Path:
    """As for `import`, the folder may be named by its listing, or by the package around it."""
    if mirror.listing and place.name == mirror.listing and place.is_file():
        return place.parent
    inside = (place / name for name in ("", "patches", "debian/patches"))
    return next((each for each in inside if any((each / name).is_file() for name in mirror.known)), place)


def _remembering(ctx: Context, now: Current, found: Rendered) -> list[RefUpdate]:
    operation.refuse_unfinished(ctx.repo, now.series.id)
    if found.left_out:
        message = (
            f"Left out {', '.join(found.left_out[:5])}, which the series had before the folder was imported."
        )
        ctx.notice("patches_not_exported", message)
    files = [
        file.model_copy(update={"exported": folder.digest(found.files[file.name])})
        if file.name in found.files
        else file
        for file in found.folder.files
    ]
    after = now.series.model_copy(update={"folder": found.folder.model_copy(update={"files": files})})
    if after.folder == now.series.folder:
        return []
    return [RefUpdate(ref=after.ref, old=now.state, new=record.write(ctx.repo, after, [now.state], "export"))]


def _mention_unlisted(ctx: Context, place: Path, ours: set[str]) -> None:
    if unlisted := sorted(str(each) for each in place.glob("*.patch") if each.name not in ours):
        message = f"The folder also has {count(len(unlisted), 'patch')} that its series does not list."
        ctx.notice("files_left_over", message, paths=unlisted)


def _mention_guesses(ctx: Context, series: Series) -> None:
    if series.guessed:
        read = command_line("range-diff", "--guessed")
        ctx.notice(
            "guesses_exported",
            f"Nobody has reviewed the guesses in {', '.join(series.guessed[:5])}: see `{read}`.",
        )


def _mails(ctx: Context, line: list[Todo], *, mbox: bool) -> dict[str, bytes]:
    sources = [item.source for item in line]
    texts, mails = diffs.portable(ctx.repo, sources), {}
    for item, commit in zip(line, commits.read_many(ctx.repo, sources), strict=True):
        name, diff = item.patch.name, texts[item.source]
        if not diff:
            ctx.notice(
                "patch_empty", f"Left out {name}, which changes nothing and would stop git am.", patch=name
            )
        elif not mbox and _needs_git(diff):
            issue = f"{name} changes a binary file or a submodule, which quilt cannot apply"
            raise invalid("mbox", issue, command_line("export", "--mbox", "series.mbox"))
        else:
            mails[name] = mail.compose(name, commit, diff, armoured=mbox and b"\r" in diff)
    return mails


def _needs_git(diff: bytes) -> bool:
    return any(mark in diff for mark in (_BINARY, b"\n+Subproject commit ", b"\n-Subproject commit "))


def _numbered(mails: dict[str, bytes]) -> dict[str, bytes]:
    files = {f"{number:04}-{name}.patch": text for number, (name, text) in enumerate(mails.items(), 1)}
    return files | {"series": "".join(f"{name}\n" for name in files).encode()}
