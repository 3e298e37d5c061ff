"""Show how that content differs from its target."""

import json
from typing import Literal

from pydantic import Field

from git_agentscm.commands.source import _views
from git_agentscm.commands.source._views import DiffEntry
from git_agentscm.commands.workflow import subject as workflow_subject
from git_agentscm.core.command import Arguments, Context, NoArguments
from git_agentscm.core.declarations import Route
from git_agentscm.git import diffs, trees
from git_agentscm.git.repository import Repository
from git_agentscm.git.trees import Entry
from git_agentscm.store.model import Model, Oid, Sparse

_FILE_BYTES, _ALL_BYTES = 256 << 10, 2 << 20


class SubjectArguments(Arguments):
    limit: int = Field(4096, ge=1, le=4096, description="At most this many files.")


class ChangedFile(DiffEntry):
    """Each side that exists has `_text` if it is UTF-8, and otherwise `_base64`, unless it is `omitted`."""

    before_text: Sparse[str] = None
    before_base64: Sparse[str] = None
    after_text: Sparse[str] = None
    after_base64: Sparse[str] = None
    omitted: Sparse[bool] = None


class WorkflowChanges(Model):
    """`complete` is false if a file, or a file's content, was left out."""

    commit: Oid | None
    base: Oid | None
    entries: list[ChangedFile]
    truncated: bool
    complete: bool
    admission: Literal["not_assessed"] = "not_assessed"


def run(ctx: Context, args: SubjectArguments) -> WorkflowChanges:
    """With the content of each file whose sides have at most 256 KiB together, until the entries have 2
    MiB.
    """
    repo, found = ctx.repo, workflow_subject.run(ctx, NoArguments())
    changed = diffs.differences(repo, [f"{found.commit} {found.base}"])[0].files if found.base else {}
    entries, room = list[ChangedFile](), _ALL_BYTES
    for path, sides in _views.page_of(changed, args.limit, None)[0].items():
        entry = _changed_file(repo, path, *sides)
        if (room := room - len(json.dumps(entry.model_dump()))) < 0:
            break
        entries.append(entry)
    cut = len(entries) < len(changed)
    whole = not cut and not any(entry.omitted for entry in entries) and bool(found.base)
    return WorkflowChanges(
        commit=found.commit, base=found.base, entries=entries, truncated=cut, complete=whole
    )


def _changed_file(repo: Repository, path: str, before: Entry | None, after: Entry | None) -> ChangedFile:
    facts = dict(_views.diff_entry(path, before, after))
    if _views.size(repo, before) + _views.size(repo, after) > _FILE_BYTES:
        return ChangedFile(**facts, omitted=True)
    for prefix, side in (("before_", before), ("after_", after)):
        if side and side.mode != trees.SUBMODULE:
            facts |= _views.encoded(repo.objects.read(side.oid), prefix)
    return ChangedFile(**facts)


ROUTES = [Route("/v1/workflow/inspection", "limit")]
