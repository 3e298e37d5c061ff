"""What a run is about, and what a revision's workflows are, for programs that cannot ask git."""

import json
from typing import Literal

from pydantic import Field

from git_agentscm.browse import views
from git_agentscm.browse.views import DiffEntry, TreePath
from git_agentscm.core import policy
from git_agentscm.core.command import Arguments, Context, NoArguments
from git_agentscm.evidence import target
from git_agentscm.evidence.workflows import graph, runs
from git_agentscm.evidence.workflows.graph import Workflow
from git_agentscm.evidence.workflows.runs import RunView
from git_agentscm.git import commits, diffs, history, refs, trees
from git_agentscm.git.errors import Error, invalid
from git_agentscm.git.repository import Repository
from git_agentscm.git.trees import Entry
from git_agentscm.store.model import Model, Oid, Sparse, Word
from git_agentscm.store.unions import WORK
from git_agentscm.work import state

_FILE_BYTES, _ALL_BYTES = 256 << 10, 2 << 20


class LibraryArguments(Arguments):
    change: Word = Field(description="The id of some work, for its branch; or any revision.")
    library: TreePath = Field(description=f"The path of a policy file there, such as {policy.FILE}.")


class SubjectArguments(Arguments):
    limit: int = Field(4096, ge=1, le=4096, description="At most this many files.")


class WorkflowLibrary(Model):
    type: Literal["workflow_library"] = "workflow_library"
    revision: Oid
    library: str
    workflows: list[Workflow]
    admission: Literal["not_assessed"] = "not_assessed"


class WorkflowSubject(Model):
    """`run` is the newest, and `commit` its content; before any run, HEAD. `base` is where that left its
    target, and null if there is none.
    """

    type: Literal["workflow_subject"] = "workflow_subject"
    run: RunView | None
    commit: Oid | None
    base: Oid | None
    admission: Literal["not_assessed"] = "not_assessed"


class ChangedFile(DiffEntry):
    """Each side that exists has `_text` if it is UTF-8, and otherwise `_base64`, unless it is `omitted`."""

    before_text: Sparse[str] = None
    before_base64: Sparse[str] = None
    after_text: Sparse[str] = None
    after_base64: Sparse[str] = None
    omitted: Sparse[bool] = None


class WorkflowChanges(Model):
    """`complete` is false if a file, or a file's content, was left out."""

    type: Literal["workflow_changes"] = "workflow_changes"
    commit: Oid | None
    base: Oid | None
    entries: list[ChangedFile]
    truncated: bool
    complete: bool
    admission: Literal["not_assessed"] = "not_assessed"


def library(ctx: Context, args: LibraryArguments) -> WorkflowLibrary:
    """Runs nothing."""
    repo = ctx.repo
    works = state.load(repo, refs.get(repo, WORK))[0] if args.change.startswith("wrk_") else []
    branch = next((work.text("branch") for work in works if work.id == args.change), None)
    commit = views.commit(repo, refs.HEADS + branch if branch else args.change)
    if "\n" in args.library or not trees.entry_at(repo, commits.tree_of(repo, commit), args.library):
        raise Error("not_found", f"{commit[:10]} has no file {args.library[:200]}")
    try:
        found = graph.of_policy(policy.read(repo, commit, file=args.library))
    except Error as error:
        raise invalid("library", error.message.replace(policy.FILE, args.library[:200], 1)) from None
    return WorkflowLibrary(revision=commit, library=args.library, workflows=list(found.values()))


def subject(ctx: Context, args: NoArguments) -> WorkflowSubject:
    """The working tree is not read."""
    repo = ctx.repo
    run = runs.load(repo, None) if runs.ids(repo) else None
    commit = run.commit if run else repo.resolve("HEAD")
    aim = target.find(repo, None, run.branch if run else refs.current_branch(repo))
    base = history.common_ancestor(repo, [aim.commit, commit]) if aim and commit else None
    return WorkflowSubject(run=runs.view(repo, run) if run else None, commit=commit, base=base)


def changes(ctx: Context, args: SubjectArguments) -> WorkflowChanges:
    """With the content of each file whose sides have at most 256 KiB together, until the entries have 2
    MiB.
    """
    repo, found = ctx.repo, subject(ctx, NoArguments())
    changed = diffs.differences(repo, [f"{found.commit} {found.base}"])[0].files if found.base else {}
    entries, room = list[ChangedFile](), _ALL_BYTES
    for path, sides in views.page_of(changed, args.limit, None)[0].items():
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
    facts = dict(views.diff_entry(path, before, after))
    if views.size(repo, before) + views.size(repo, after) > _FILE_BYTES:
        return ChangedFile(**facts, omitted=True)
    for prefix, side in (("before_", before), ("after_", after)):
        if side and side.mode != trees.SUBMODULE:
            facts |= views.encoded(repo.objects.read(side.oid), prefix)
    return ChangedFile(**facts)
