"""List the workflows that a commit declares."""

from typing import Literal

from pydantic import Field

from git_agentscm.checks.workflows import graph
from git_agentscm.checks.workflows.graph import Workflow
from git_agentscm.commands import _revisions
from git_agentscm.commands.source import _views
from git_agentscm.commands.source._views import TreePath
from git_agentscm.core import policy
from git_agentscm.core.command import Arguments, Context
from git_agentscm.core.declarations import LOCAL, Route
from git_agentscm.git import commits, trees
from git_agentscm.git.errors import Error, invalid, not_found
from git_agentscm.store.model import Model, Oid, Word


class LibraryArguments(Arguments):
    change: Word = Field(description="An id of a change, for its branch; or any revision.")
    library: TreePath = Field(description=f"The path of a policy file there, such as {policy.FILE}.")


class WorkflowLibrary(Model):
    revision: Oid
    library: str
    workflows: list[Workflow]
    admission: Literal["not_assessed"] = "not_assessed"


def run(ctx: Context, args: LibraryArguments) -> WorkflowLibrary:
    """Runs nothing."""
    repo = ctx.repo
    commit = _views.commit(repo, _revisions.named(ctx, args.change))
    if "\n" in args.library or not trees.entry_at(repo, commits.tree_of(repo, commit), args.library):
        raise not_found(f"{commit[:10]} has no file {args.library[:200]}")
    try:
        found = graph.of_policy(policy.read(repo, commit, file=args.library))
    except Error as error:
        raise invalid("library", error.message.replace(policy.FILE, args.library[:200], 1)) from None
    return WorkflowLibrary(revision=commit, library=args.library, workflows=list(found.values()))


ROUTES = [Route(f"{LOCAL}skill-workflow-library", "change library")]
