from pathlib import Path
from typing import Annotated, Literal

from pydantic import Field

from git_agentscm.core.command import Arguments, Change, Cli, Context
from git_agentscm.git.errors import invalid
from git_agentscm.series.files import quilt_and_mbox, stgit_and_forkctl
from git_agentscm.series.files.importer import Importer
from git_agentscm.series.model.record import Line
from git_agentscm.series.rewrite import restack
from git_agentscm.series.rewrite.restack import Restack, Restacked, RestackPlan
from git_agentscm.store.model import Model

Source = Literal["quilt", "mbox", "stgit", "forkctl"]


class ImportArguments(Arguments):
    source: Annotated[Line | None, Cli(positional=True, metavar="SOURCE")] = Field(
        None,
        description="A quilt series or its folder; a mailbox or a patch; or a forkctl manifest in "
        ".json or .yaml. "
        "With --stgit, the stack's branch, by default this one.",
    )
    stgit: bool = Field(False, description="Import a StGit stack.")


class Imported(Model):
    kind: Source
    patches: list[str]
    disabled: list[str]


class ImportResult(Imported, Restacked):
    type: Literal["import"] = "import"


class ImportPlan(Imported, RestackPlan):
    type: Literal["import_plan"] = "import_plan"


def import_(ctx: Context, args: ImportArguments) -> Change[ImportPlan, ImportResult]:
    """Patch files become new patches on top of the series. From StGit and forkctl, commits that the branch
    has already get their names and metadata. If a patch does not apply, it is named and nothing is imported.
    """
    repo, now = ctx.repo, restack.prepare(ctx)
    kind, file = _recognise(repo.start, args)
    job = Restack(ctx, now, "import", f"import from {kind}")
    job.carry_work()
    intake = Importer(ctx, now, job)
    if kind == "stgit":
        intake.stack(stgit_and_forkctl.stgit(repo, args.source or now.binding.branch))
    elif kind == "forkctl":
        intake.manifest(stgit_and_forkctl.forkctl(file), file)
    else:
        found = (quilt_and_mbox.from_series if kind == "quilt" else quilt_and_mbox.from_mailbox)(repo, file)
        if not any(incoming.diff for incoming in found):
            raise invalid("source", f"{args.source} holds no patch")
        for number, incoming in enumerate(found, 1):
            ctx.progress("Importing", number, len(found))
            intake.apply(incoming)
    facts = Imported(
        kind=kind,
        patches=[item.patch.name for item in job.todo if item.patch.id in intake.taken],
        disabled=[patch.name for patch in job.after.disabled if patch not in now.series.disabled],
    )
    return Change(
        lambda: ImportPlan(**dict(job.plan()), **dict(facts)),
        lambda: ImportResult(**dict(job.apply()), **dict(facts)),
    )


def _recognise(start: Path, args: ImportArguments) -> tuple[Source, Path]:
    if args.stgit:
        return "stgit", start
    if (source := args.source) is None:
        raise invalid("source", "say what to import, or give --stgit")
    path = start / source
    if path.is_dir():
        listings = (path / name for name in ("series", "patches/series", "debian/patches/series"))
        if not (listing := next((each for each in listings if each.is_file()), None)):
            raise invalid("source", f"{source} has no file called series")
        return "quilt", listing
    if path.suffix.lower() in (".json", ".yaml", ".yml"):
        return "forkctl", path
    return "quilt" if "series" in (path.name.lower(), path.suffix[1:].lower()) or path.name.lower() in (
        "series.txt",
        "series.conf",
    ) else "mbox", path
