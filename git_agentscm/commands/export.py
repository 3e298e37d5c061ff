"""Write the patches as a quilt series or a mailbox."""

from pathlib import Path
from typing import Literal

from pydantic import Field

from git_agentscm.core.command import Arguments, Context, Effects, Planned, Write
from git_agentscm.core.declarations import argument, flag
from git_agentscm.core.forks.binding import QUEUE
from git_agentscm.core.terminal import Terminal
from git_agentscm.git import commits, diffs, refs
from git_agentscm.git.checkout import worktree
from git_agentscm.git.checkout.paths import PathSet
from git_agentscm.git.disk import spelling
from git_agentscm.git.error_details import PathDetails
from git_agentscm.git.errors import Error, command_line, count, invalid, unmet
from git_agentscm.series.files import folder, listing, patch_queue, trial
from git_agentscm.series.files.applying import DiffOptions
from git_agentscm.series.files.destination import Destination
from git_agentscm.series.files.folder import Rendered
from git_agentscm.series.files.trial import Wanted
from git_agentscm.series.files.versions import FolderVersions
from git_agentscm.series.generated import mail
from git_agentscm.series.model import current, operation, record
from git_agentscm.series.model.current import Current
from git_agentscm.series.model.operation import Todo
from git_agentscm.series.model.record import Line, PatchFolder, Series
from git_agentscm.series.rewrite.steps import flatten
from git_agentscm.store import journal
from git_agentscm.store.journal import RefUpdate
from git_agentscm.store.model import Model, Oid

_WHY_DROPPED = {"upstreamed": ", applied upstream", "empty": ", no longer needed"}


class ExportArguments(Arguments):
    path: Line = argument(..., "PATH", "The folder for a quilt series, or the file for a mailbox.")
    mbox: bool | None = Field(
        None, description="Write one mailbox, for `git am`. Default: if PATH ends in .mbox."
    )
    force: bool = flag("Overwrite files that we have neither imported nor exported.")
    commits: bool = flag("For a fork that merges: a patch for each commit, not one of its difference.")
    refresh: bool = flag("Also rewrite the files whose hunks have only moved to other lines.")


class ExportResult(Model):
    """The patches apply to `base`. Of the `files`, only the `changed` are written. All paths are absolute."""

    kind: Literal["quilt", "mbox"]
    base: Oid
    patches: list[str]
    path: str
    files: list[str]
    changed: list[str]
    removed: list[str]
    changelog: list[str] = []
    switched_to: str | None = None


def run(ctx: Context, args: ExportArguments) -> Write[ExportResult]:
    """On the base, `quilt push -a` or `git am` then gives the branch's tree. A fork that merges upstream
    gets one patch; other merges are flattened for the export alone.

    Each file of a folder is tried with GNU patch first, for debian/patches as dpkg-source runs it. If one
    would not give its patch's tree, as with a binary file, nothing is written.

    If the series was imported from a folder, its files keep their names and headers, and only those of
    patches that changed are written. A file that was edited since it was imported or exported is never
    overwritten. From patch-queue/BRANCH, it first goes back to the branch that tracks the folder. The files
    are left there for you to commit.
    """
    repo, place, branch = ctx.repo, ctx.repo.start / args.path, refs.current_branch(ctx.repo) or ""
    home = branch.removeprefix(QUEUE)
    queue = current.find(repo, QUEUE + home) if refs.get(repo, refs.HEADS + home) else None
    packaging = queue.record.folder.packaging if queue and queue.record.folder else None
    real = spelling.real(place)
    if not packaging or not (real == repo.cwd or real.is_relative_to(repo.cwd / packaging)):
        return _export(ctx, args, place)
    ctx.branch = QUEUE + home
    patch_queue.refuse_outdated(repo, home, current.load(ctx).series, packaging)
    if branch == home:
        return _export(ctx, args, place)
    operation.refuse_unfinished(repo, None)
    if work := [path for path in worktree.changes(repo).tracked if not PathSet([packaging]).covers(path)]:
        message = f"uncommitted changes would be carried to {home}: put them in a patch, or stash them"
        raise Error("dirty_worktree", message, details=PathDetails(work), suggest="git status")

    def apply() -> ExportResult:
        with patch_queue.switched(repo, home):
            return _export(ctx, args, real).apply().replacing(switched_to=home)

    return Write(lambda: _plan_on(ctx, args, real, home, packaging), apply)


def _plan_on(
    ctx: Context, args: ExportArguments, place: Path, home: str, packaging: str
) -> Planned[ExportResult]:
    """A plan checks nothing out, so it looks at a copy of that branch's folder, if ours is another."""
    repo, root, theirs = ctx.repo, ctx.repo.cwd, f"{refs.HEADS}{home}:{packaging}"
    if repo.objects.info(theirs) not in (None, repo.objects.info(f"HEAD:{packaging}")):
        (root := repo.scratch / "packaging").mkdir()
        repo.with_files(root).run("read-tree", "-u", f"--prefix={packaging}/", theirs)
    found, effects = _export(ctx, args, root / place.relative_to(repo.cwd)).plan()

    def real(paths: list[str]) -> list[str]:
        return [str(repo.cwd / Path(path).relative_to(root)) for path in paths]

    listed = {name: real(getattr(found, name)) for name in ("files", "changed", "removed")}
    found = found.replacing(path=real([found.path])[0], switched_to=home, **listed)
    return found, effects.replacing(writes=["the index and files", *real(effects.writes)])


def _export(ctx: Context, args: ExportArguments, place: Path) -> Write[ExportResult]:
    repo, now = ctx.repo, current.load(ctx)
    series = now.series
    if (stopped := operation.unfinished(repo, series.id)) and stopped.operation.kind == "import":
        raise journal.in_progress(stopped.operation)
    if series.waiting:
        message = f"{series.waiting[0].name} was set aside, and would be missing: enable, drop or disable it"
        raise Error("patches_waiting", message, suggest=command_line("status"))
    mbox = place.suffix.lower() == ".mbox" if args.mbox is None else args.mbox
    mirror = None if mbox else series.folder
    place = _folder_in(place, mirror) if mirror else place
    target = Destination(repo, place, is_file=mbox)
    # The folder that was imported, as against a copy that an export began.
    is_original = mirror is not None and not target.known and target.has_any(mirror.known)
    if not series.patches and not mirror and not mbox and not target.known and target.has_any(["series"]):
        message = f"the series has no patches, and would empty the list in {args.path}"
        raise unmet(message, command_line("import", "--", args.path))
    if not is_original and not ctx.planning:
        repo.quarantine()
    if whole := now.has_merged and not mirror and not args.commits:
        line = flatten.difference(repo, now.own, series.tip)
    else:
        line = flatten.line_up(ctx, now.own, series.tip, series.patches).todo
    for_dpkg = _is_for_dpkg(place)
    if mirror:
        found = folder.render(
            repo, series, line, refresh=args.refresh, everything=not is_original, for_dpkg=for_dpkg
        )
        _mention_packaging(ctx, mirror, line, place)
        faults = found.faults
        files, filed = found.files, {file.patch for file in found.folder.files}
        patches = [item.patch.name for item in line if item.patch.id in filed]
    else:
        tool: trial.Tool | None = None if mbox else "dpkg-source" if for_dpkg else "quilt"
        mails, faults = _mails(ctx, line, tool, renames=whole and tool != "dpkg-source"), {}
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
    for name, fault in faults.items():
        if name in changed:
            raise _unfit(name, fault)
        ctx.notice("patch_fuzzy", f"{name} stays as it was imported, though {fault}.")
    _mention_guesses(ctx, series)
    facts = ExportResult(
        kind="mbox" if mbox else "quilt",
        base=series.base,
        patches=patches,
        path=str(place),
        files=target.paths(files),
        changed=target.paths(changed),
        removed=target.paths(removed),
        changelog=[] if mbox else _changelog(series, place, changed, removed),
    )

    def apply() -> None:
        # The record comes first, so that whatever is written before a crash is known as ours.
        if updates:
            refs.swap(repo, [update.swap for update in updates], "export")
        if not is_original:
            target.remember(files)
        target.write({name: files[name] for name in changed}, removed)
        if is_original:
            versions.note(files, changed)

    return Write.of(facts, Effects(writes=facts.changed + facts.removed, ref_updates=updates), apply)


def _changelog(series: Series, place: Path, changed: list[str], removed: list[str]) -> list[str]:
    """What becomes of the patch files that the folder has now."""
    order, files = (series.folder.listing, series.folder.files) if series.folder else ("series", [])
    reasons = {patch.id: patch.reason for rewrite in series.history for patch in rewrite.dropped}
    why = {file.name: _WHY_DROPPED.get(reasons.get(file.patch, ""), "") for file in files}
    lines = [f"Drop {name}{why.get(name, '')}." for name in removed]
    if order in changed and (place / order).is_file():
        off, disabled = listing.commented_out((place / order).read_bytes()), {p.id for p in series.disabled}
        lines += [f"Disable {f.name}." for f in files if f.patch in disabled and f.name not in off]
    written = [name for name in changed if name != order]
    lines += [f"Refresh {name}." for name in written if (place / name).exists()]
    return lines + [f"Add {name}." for name in written if not (place / name).exists()]


def _is_for_dpkg(place: Path) -> bool:
    """A source package of another format applies its patches itself."""
    stated = place.parent / "source/format"
    is_debians = spelling.real(place).parts[-2:] == ("debian", "patches")
    return is_debians and (not stated.is_file() or b"quilt" in stated.read_bytes())


def _unfit(name: str, fault: str) -> Error:
    return invalid("mbox", f"{name} cannot be exported: {fault}", command_line("export", "series.mbox"))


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
        file.replacing(exported=folder.digest(found.files[file.name])) if file.name in found.files else file
        for file in found.folder.files
    ]
    after = now.series.replacing(folder=found.folder.replacing(files=files))
    if after.folder == now.series.folder:
        return []
    return [RefUpdate(ref=after.ref, old=now.state, new=record.write(ctx.repo, after, [now.state], "export"))]


def _mention_packaging(ctx: Context, mirror: PatchFolder, line: list[Todo], place: Path) -> None:
    unfiled = folder.unfiled_paths(ctx.repo, mirror, line)
    if paths := [path for path in unfiled if spelling.real(place) not in (ctx.repo.cwd / path).parents]:
        ctx.notice("files_left_out", f"Left out as packaging: {', '.join(paths[:5])}.", paths=paths)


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


def _mails(ctx: Context, line: list[Todo], tool: trial.Tool | None, *, renames: bool) -> dict[str, bytes]:
    """Without a tool, they are for a mailbox."""
    repo, sources = ctx.repo, [item.source for item in line]
    texts = diffs.portable(repo, sources, quoted=not tool, renames=renames)
    paths = diffs.changed_paths(repo, sources)
    mails: dict[str, bytes] = {}
    for item, commit in zip(line, commits.read_many(repo, sources), strict=True):
        name, diff = item.patch.name, texts[item.source]
        if not diff:
            ctx.notice(
                "patch_empty", f"Left out {name}, which changes nothing and would stop git am.", patch=name
            )
            continue
        mails[name] = mail.compose(name, commit, diff, armoured=not tool and b"\r" in diff)
        options, is_first = DiffOptions(), len(mails) == 1
        wanted = tool and Wanted(repo, name, commit, paths[item.source], options, tool, is_first=is_first)
        if wanted and (fault := trial.fault(mails[name], wanted)):
            raise _unfit(name, fault)
    return mails


def _numbered(mails: dict[str, bytes]) -> dict[str, bytes]:
    files = {f"{number:04}-{name}.patch": text for number, (name, text) in enumerate(mails.items(), 1)}
    return files | {"series": "".join(f"{name}\n" for name in files).encode()}


def show(out: Terminal, result: ExportResult) -> None:
    verb = out.did("Wrote", "Would write")
    what, patches = "a mailbox" if result.kind == "mbox" else "a folder", count(len(result.patches), "patch")
    if result.changed or result.removed:
        out.line(f"{verb} {patches} as {what}: ", ("bold", result.path))
    else:
        out.line(("bold", result.path), f" is up to date, with {patches}.")
    changed = result.changed if result.changed != result.files else []
    for label, paths in (("changed", changed), ("removed", result.removed)):
        out.labelled(label, [path.removeprefix(f"{result.path}/") for path in paths], 10)
    out.labelled("applies to", [result.base[:10]])
    if result.switched_to:
        out.labelled("on branch", [f"{result.switched_to}, where the files are yours to commit"])
    if result.changelog:
        out.paragraph("For the changelog:")
        for line in result.changelog:
            out.line(f"  * {line}")
