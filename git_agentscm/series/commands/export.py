from pathlib import Path
from typing import Annotated, Literal

from pydantic import Field

from git_agentscm.core.command import Arguments, Change, Cli, Context, Plan
from git_agentscm.git import commits, diffs
from git_agentscm.git.error_details import PathDetails
from git_agentscm.git.errors import Error, command_line, count, invalid
from git_agentscm.git.merging.merge import Merger
from git_agentscm.series.generated import mail
from git_agentscm.series.model import current
from git_agentscm.series.model.record import Line
from git_agentscm.series.rewrite.steps import flatten
from git_agentscm.store.model import Model, Oid

_BINARY = b"\nGIT binary patch\n"


class ExportArguments(Arguments):
    path: Annotated[Line, Cli(positional=True, metavar="PATH")] = Field(
        description="The folder for a quilt series, or the file for a mailbox."
    )
    mbox: bool | None = Field(
        None, description="Write one mailbox, for `git am`. Default: if PATH ends in .mbox."
    )
    force: bool = Field(False, description="Overwrite files that are there.")


class Exported(Model):
    """`files` are absolute. The patches apply to `base`."""

    kind: Literal["quilt", "mbox"]
    base: Oid
    patches: list[str]
    files: list[str]


class ExportResult(Exported):
    type: Literal["export"] = "export"


class ExportPlan(Exported, Plan):
    type: Literal["export_plan"] = "export_plan"


def export(ctx: Context, args: ExportArguments) -> Change[ExportPlan, ExportResult]:
    """Each patch has DEP-3 and Upstream-Status headers. On the base, `quilt push -a` or `git am` then gives
    the branch's tree. Merges are flattened for the export alone. Only a mailbox can carry binary files.
    """
    repo, now = ctx.repo, current.load(ctx)
    repo.quarantine()
    series, place = now.series, repo.start / args.path
    mbox = place.suffix.lower() == ".mbox" if args.mbox is None else args.mbox
    todo = flatten.line_up(ctx, Merger(repo), now.own, series.tip, series.patches).todo
    sources = [item.source for item in todo]
    texts, mails = diffs.portable(repo, sources), {}
    for item, commit in zip(todo, commits.read_many(repo, sources), strict=True):
        name, diff = item.patch.name, texts[item.source]
        if not diff:
            ctx.notice(
                "patch_empty", f"Left out {name}, which changes nothing and would stop git am.", patch=name
            )
        elif not mbox and (
            _BINARY in diff or b"\n+Subproject commit " in diff or b"\n-Subproject commit " in diff
        ):
            issue = f"{name} changes a binary file or a submodule, which quilt cannot apply"
            raise invalid("mbox", issue, command_line("export", "--mbox", "series.mbox"))
        else:
            mails[name] = mail.compose(name, commit, diff, armoured=mbox and b"\r" in diff)
    if mbox:
        files = {place: b"\n".join(mails.values())}
    else:
        files = {
            place / f"{number:04}-{name}.patch": text for number, (name, text) in enumerate(mails.items(), 1)
        }
        files[place / "series"] = "".join(f"{file.name}\n" for file in files).encode()
    _refuse_overwriting(files, force=args.force)
    if others := sorted(str(file) for file in place.glob("*.patch") if not mbox and file not in files):
        message = f"{place} also has {count(len(others), 'patch')} that its series does not list."
        ctx.notice("files_left_over", message, paths=others)
    facts = Exported(
        kind="mbox" if mbox else "quilt", base=series.base, patches=list(mails), files=list(map(str, files))
    )

    def apply() -> ExportResult:
        for file, content in files.items():
            file.parent.mkdir(parents=True, exist_ok=True)
            file.unlink(missing_ok=True)  # It may be a link to somewhere else.
            file.write_bytes(content)
        return ExportResult(**dict(facts))

    return Change(lambda: ExportPlan(**dict(facts), writes=facts.files), apply)


def _refuse_overwriting(files: dict[Path, bytes], *, force: bool) -> None:
    if folders := [file for file in files if file.is_dir()]:
        raise invalid("path", f"{folders[0]} is a folder")
    taken = [str(file) for file, content in files.items() if file.exists() and file.read_bytes() != content]
    if taken and not force:
        message = f"{count(len(taken), 'file')} would be overwritten; --force allows that"
        raise Error("precondition_failed", message, details=PathDetails(taken))
