"""Take in patches from quilt, a mailbox, StGit or forkctl."""

from pathlib import Path
from typing import Literal, NamedTuple

from git_agentscm.commands import _restack, init, rebase
from git_agentscm.commands.init import InitArguments
from git_agentscm.commands.operation import abort
from git_agentscm.commands.operation.abort import AbortArguments
from git_agentscm.commands.rebase import RebaseArguments, RebasePlan
from git_agentscm.core import globs, lists
from git_agentscm.core.command import Arguments, Context, Planned, PlanOnly, ResultOnly, Write
from git_agentscm.core.declarations import argument, flag, option
from git_agentscm.core.forks.binding import LOCAL, QUEUE
from git_agentscm.core.terminal import Hints, Terminal
from git_agentscm.git import history, refs
from git_agentscm.git.checkout import worktree
from git_agentscm.git.error_details import OperationDetails
from git_agentscm.git.errors import Error, command_line, count, invalid
from git_agentscm.series.adoption import own_branch
from git_agentscm.series.adoption.own_branch import SeriesSetup
from git_agentscm.series.files import folder_importer, patch_queue, placing, sources, stgit_and_forkctl
from git_agentscm.series.files.folder_importer import FolderImporter
from git_agentscm.series.files.importer import Importer
from git_agentscm.series.files.placing import Placing
from git_agentscm.series.files.sources import SourceFolder
from git_agentscm.series.files.stack_importer import StackImporter
from git_agentscm.series.files.versions import FolderVersions
from git_agentscm.series.model import current, operation, upstream
from git_agentscm.series.model.current import Current
from git_agentscm.series.model.record import Line
from git_agentscm.series.model.upstream import NewBase, UpstreamLink
from git_agentscm.series.rewrite import restack, uncommitted_work
from git_agentscm.series.rewrite.report import RebaseResult
from git_agentscm.series.rewrite.restack import Restack, Restacked
from git_agentscm.store.journal import RefUpdate, in_sequence
from git_agentscm.store.model import Word

Source = Literal["quilt", "mbox", "stgit", "forkctl"]


class ImportArguments(Arguments):
    source: Line | None = argument(
        None,
        "SOURCE",
        "A folder of patches, or its series file; a mailbox or a patch; or a forkctl manifest in .json or "
        ".yaml. With --stgit, the stack's branch, by default this one.",
    )
    more: list[Line] = argument([], "FILE", "Further patches or mailboxes.", max_length=10_000)
    base: Word | None = option(
        None, "REV", "The release that the patches were made for: a commit, an archive or an unpacked folder."
    )
    onto: Word | None = option(
        None, "-o --onto REV", "Then rebase onto this commit, archive or folder. With -n, forecast that."
    )
    resolve: bool = flag("Rebase as with `rebase --resolve`.")
    strip: int | None = option(
        None,
        "-p --strip N",
        "Take N folders off each name, unless the series file says. Default: 1, or 0 if only that finds the "
        "files.",
        ge=0,
        le=99,
    )
    directory: Line | None = option(
        None, "DIR", "The patches apply in this folder, named from the repository's root."
    )
    stgit: bool = flag("Import a StGit stack.")


class ImportResult(Restacked):
    kind: Source
    patches: list[str]
    disabled: list[str]
    removed: list[str]
    rebase: ResultOnly[RebaseResult | None] = None
    forecast: PlanOnly[RebasePlan | None] = None


def run(ctx: Context, args: ImportArguments) -> Write[ImportResult]:
    """Patch files become new patches on top of the series, applied by `git apply`, or by GNU patch where git
    wants an exact fit. One that fits neither stops for a three-way resolution. The series remembers a folder,
    so that `export` changes only what has changed, and importing it again takes in what was edited there.

    A branch that tracks the folder, as Debian's do, is left as it is. The patches go to patch-queue/BRANCH,
    which is checked out until `export`.

    From StGit and forkctl, commits that the branch has already get their names and metadata.
    """
    repo = ctx.repo
    kind, paths = _recognise(repo.start, args)
    source = sources.folder(repo, paths[0]) if kind == "quilt" else None
    loose = [patch for path in paths for patch in sources.from_mailbox(repo, path)] if kind == "mbox" else []
    incoming = source.patches if source else loose
    if kind in ("quilt", "mbox") and not any(each.text.files for each in incoming):
        raise invalid("source", f"{args.source} holds no patch")
    now, setup, base_given, target, is_made = _ground(ctx, args, source)
    directory = globs.checked([args.directory.rstrip("/")], "directory")[0] if args.directory else ""
    given = Placing(args.strip, directory)
    job, base = Restack(ctx, now, "import", f"import from {kind}"), now.series.tip
    is_away = now.binding.branch != refs.current_branch(repo)
    release = base_given or (target if is_away and target and not target.is_archive else None)
    if source and release:
        folder_importer.start_over(repo, job, source, now.series, release.commit)
    if base_given and not job.todo:
        base = base_given.commit
        job.change(base=base, base_name=base_given.tag)
    elif base_given and base_given.commit != now.series.base and not (source and now.series.folder):
        raise invalid("base", f"the series has patches already, and they are not on {args.base}")
    elif target and incoming and not job.todo:
        latest = target.commit if now.series.patches else now.series.base
        base = placing.made_for(repo, latest, incoming, given, is_a_guess=target.commit == latest)
        if base != now.series.base:
            job.change(base=base, base_name=history.tagged(repo).get(base))
        if base != latest:
            ctx.notice(
                "base_moved",
                f"The patches fit {job.after.base_name} best, so they go onto that first.",
                commit=base,
            )
    intake: Importer
    if kind in ("stgit", "forkctl"):
        intake = StackImporter(ctx, now, job, Placing(), now.series.tip)
        if kind == "stgit":
            intake.stack(stgit_and_forkctl.stgit(repo, args.source or now.binding.branch))
        else:
            intake.manifest(stgit_and_forkctl.forkctl(paths[0]), paths[0])
    elif source:
        intake = FolderImporter(ctx, now, job, given, base)
        intake.folder(source)
    else:
        intake = Importer(ctx, now, job, given, base)
        for patch in loose:
            intake.apply_unless_there(patch)
    taken = [item.patch.name for item in job.todo if item.patch.id in intake.taken]
    disabled = [patch.name for patch in job.after.disabled if patch not in now.series.disabled]
    removed = [patch.name for patch in job.dropped if patch.reason == "dropped"]
    write = job.write(
        lambda done: ImportResult(**dict(done), kind=kind, patches=taken, disabled=disabled, removed=removed)
    )
    onto = target.name if target else None
    rebasing = RebaseArguments.model_validate({"onto": onto, "resolve": args.resolve, "merge": False})

    def plan() -> Planned[ImportResult]:
        (found, effects), after = write.plan(), job.planned
        forecast = rebase.preview_of(ctx, now, after, target, rebasing) if target and after else None
        if setup:
            updates = in_sequence(setup.updates + effects.ref_updates)
            effects = effects.replacing(ref_updates=updates)
        return found.replacing(forecast=forecast), effects

    def apply() -> ImportResult:
        if target and target.commit != job.after.base:
            uncommitted_work.refuse_unless_stashed(repo, worktree.changes(repo), None, "git stash")
        upstream.keep_bytes(repo, *(each.commit for each in (base_given, target) if each))
        with patch_queue.switched(repo, now.binding.branch, now.series.tip if is_made else None):
            return carry_out()

    def carry_out() -> ImportResult:
        earlier, updates = list[RefUpdate](), job.plan()[1].ref_updates if target else []
        try:
            if setup:
                init.change(ctx, setup, InitArguments()).apply()
                earlier = setup.updates
            if source:
                FolderVersions(repo, source.path, now.series.id).note(source.contents)
            done, earlier = write.apply(), in_sequence([*earlier, *updates])
            rebased = rebase.run(ctx, rebasing).apply() if target else None
        except Error as error:
            if earlier:
                _take_back(ctx, now, earlier)
            if onto and isinstance(error.details, OperationDetails) and error.details.kind == "import":
                error.causes.append(f"once the import is finished: {command_line('rebase', '--onto', onto)}")
            raise
        return done.replacing(rebase=rebased)

    return Write(plan, apply)


class _Ground(NamedTuple):
    """The series that takes the patches, and their releases. `is_made` if its branch is yet to be made."""

    now: Current
    setup: SeriesSetup | None
    base: NewBase | None
    target: NewBase | None
    is_made: bool = False


def _ground(ctx: Context, args: ImportArguments, source: SourceFolder | None) -> _Ground:
    repo, branch, stored = ctx.repo, refs.current_branch(ctx.repo), current.find(ctx.repo)
    operation.refuse_unfinished(repo, stored.binding.series if stored else None)
    home = (branch or "").removeprefix(QUEUE)
    is_tracked = bool(source and patch_queue.is_packaging(repo, home, source.path, rebasing=bool(args.onto)))
    named = filter(None, [args.base, args.onto])
    has_archive = any(upstream.archive(repo, name, "onto" if name == args.onto else "base") for name in named)
    setup = None
    if not branch or not (is_tracked or (has_archive and not stored)):
        if not stored and (revision := args.onto or args.base):
            patch_queue.refuse_rewrite(repo, upstream.named(repo, revision))
            setup = init.prepare(ctx, _following(ctx, revision))
        now = setup.now if setup else restack.prepare(ctx)
        return _Ground(now, setup, *_releases(ctx, args, now.link))
    base, target = _releases(ctx, args, stored.link if stored else None)
    tip = refs.get(repo, refs.HEADS + home)
    # A branch of recipes, or of debian/ alone, has none of upstream's files, and is nothing to rebase onto.
    has_source = tip and (not base or history.reaches(repo, [tip], base.commit))
    follows = home if is_tracked and has_source else None
    if queue := current.find(repo, QUEUE + home):
        operation.refuse_unfinished(repo, queue.binding.series)
        now = current.follow(ctx, queue)
    else:
        start = base or (NewBase(home, tip) if tip else target)
        assert start
        is_taken = is_tracked or tip not in (None, base and base.commit)
        setup = own_branch.empty(ctx, QUEUE + home if is_taken else branch, start, follows)
        now = setup.now
    if now.link.ref == refs.HEADS + home:
        target = patch_queue.release(repo, home, target or base)
    return _Ground(now, setup, base, target, is_made=setup is not None)


def _releases(
    ctx: Context, args: ImportArguments, link: UpstreamLink | None
) -> tuple[NewBase | None, NewBase | None]:
    base = upstream.find(ctx, link, args.base, "base") if args.base else None
    return base, upstream.find(ctx, link, args.onto, "onto") if args.onto else None


def _take_back(ctx: Context, now: Current, earlier: list[RefUpdate]) -> None:
    """At once after a refusal. After a stop, it is left to an abort."""
    if stopped := operation.unfinished(ctx.repo, now.series.id):
        stopped.save(prelude=earlier)
        return
    tip = current.tip_of(ctx.repo, now.binding.branch)
    operation.begin(ctx.repo, now.binding, "import", "refused import", tip).save(
        phase="aborting", prelude=earlier
    )
    abort.run(ctx, AbortArguments(confirmed=True)).apply()


def _following(ctx: Context, onto: str) -> InitArguments:
    """A branch without a series follows the tag or branch that it is to be rebased onto."""
    ref = ctx.repo.text(
        "rev-parse", "--symbolic-full-name", "--verify", "--quiet", "--end-of-options", onto, ok=(0, 1, 128)
    )
    if ref and not ref.startswith("refs/remotes/"):
        return InitArguments(upstream_remote=LOCAL, upstream_ref=ref)
    return InitArguments(upstream=ref or None)


def _recognise(start: Path, args: ImportArguments) -> tuple[Source, list[Path]]:
    paths = [start / name for name in filter(None, [args.source, *args.more])]
    if args.resolve and not args.onto:
        raise invalid("resolve", "--resolve goes with --onto")
    if not paths and not args.stgit:
        raise invalid("source", "say what to import, or give --stgit")
    kinds = list(map(_kind, paths))
    if args.more and (args.stgit or set(kinds) != {"mbox"}):
        raise invalid(
            "more",
            "only patches and mailboxes can be imported together; give a folder or a series file alone",
        )
    return "stgit" if args.stgit else kinds[0], paths


def _kind(path: Path) -> Source:
    if path.is_dir() or sources.is_listing(path):
        return "quilt"
    return "forkctl" if path.suffix.lower() in (".json", ".yaml", ".yml") else "mbox"


_SOURCES = {"quilt": "the folder", "mbox": "mails and patch files", "stgit": "StGit"}


def show(out: Terminal, result: ImportResult) -> Hints:
    some = count(len(result.patches), "patch") if result.patches else "no new or changed patch"
    out.line(out.did("Imported", "Would import"), f" {some} from {_SOURCES.get(result.kind, result.kind)}.")
    out.some(result.patches, "    ", 10)
    if result.branch.startswith(QUEUE):
        out.labelled("on branch", [f"{result.branch}, until `export`"])
    out.labelled("disabled", result.disabled, limit=10)
    out.labelled("removed", result.removed, limit=10)
    if result.forecast:
        out.gap()
        return rebase.show_plan(out, result.forecast)
    hints = _restack.done(out, result)
    if not result.rebase:
        return hints
    out.gap()
    rebase.show(out, result.rebase)
    hints = [(command_line("range-diff"), "to see what changed in the patches")]
    if result.rebase.guessed:
        hints = lists.REVIEW_GUESSES[:1]
    if result.kind == "quilt":
        hints.append((command_line("export", "DIR"), "to write them back to the folder"))
    return hints
