"""`memory status`: whether this clone has the latest of the memory."""

from typing import Annotated, Literal

from pydantic import Field

from git_agentscm.core.command import Arguments, Cli, Context
from git_agentscm.git import history
from git_agentscm.git.errors import Error
from git_agentscm.git.text import without_credentials
from git_agentscm.review.authority import MEMORY, NONE, Authority, memory_home
from git_agentscm.store import documents, sightings
from git_agentscm.store.model import Model, Oid
from git_agentscm.store.remote import Remote


class MemoryStatusArguments(Arguments):
    local_commit_id: Annotated[Oid | None, Cli(("--local-commit",), "ID")] = Field(
        None, description="The `commit_id` of what you have read. Default: this clone's."
    )
    fetch: bool = Field(False, description="Ask the remote now. Only `sync` takes in what it has.")


class MemoryStatus(Model):
    """`latest` is the newest head that is known, or `ref-none`. `fetched_at` is when `remote` was asked."""

    type: Literal["memory_status"] = "memory_status"
    ref: str
    remote: str | None
    local_commit_id: Oid | None
    latest: str
    update_available: bool
    fetched_at: str | None


def status(ctx: Context, args: MemoryStatusArguments) -> MemoryStatus:
    """Compares your commit of the memory with the newest that this clone knows of."""
    repo = ctx.repo
    authority = Authority(repo, memory_home(repo), MEMORY)
    remote = authority.remote and without_credentials(authority.remote)
    theirs, when = sightings.of(repo, authority.local_ref).get(remote or "", (None, None))
    if args.fetch:
        if not authority.remote:
            raise Error("precondition_failed", "there is no remote to ask", suggest="git remote -v")
        theirs, when = Remote(repo, authority.remote).value(MEMORY), documents.now()
    ours = authority.head
    is_known = theirs and ours and repo.objects.info(theirs) and history.reaches(repo, [ours], theirs)
    latest, local = ours if is_known else theirs or ours, args.local_commit_id or ours
    return MemoryStatus(
        ref=MEMORY,
        remote=remote,
        local_commit_id=local,
        latest=latest or NONE,
        update_available=latest not in (None, local),
        fetched_at=when,
    )
