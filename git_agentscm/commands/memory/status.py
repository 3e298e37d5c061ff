"""Show whether there is a newer memory."""

from git_agentscm.changes.review.authority import MEMORY, NONE, Authority, Home, memory_home
from git_agentscm.core.command import Arguments, Context
from git_agentscm.core.declarations import LOCAL, Route, flag, option
from git_agentscm.core.terminal import Hints, Terminal
from git_agentscm.git import history
from git_agentscm.git.errors import command_line, unmet
from git_agentscm.git.text import without_credentials
from git_agentscm.store import documents, sightings
from git_agentscm.store.model import Model, Oid
from git_agentscm.store.remote import Remote


class MemoryStatusArguments(Arguments):
    local_commit_id: Oid | None = option(
        None, "--local-commit ID", "The `commit_id` of what you have read. Default: this clone's."
    )
    fetch: bool = flag("Ask the remote now. Only `sync` takes in what it has.")


class MemoryHead(Model):
    """`latest` is the newest head that is known, or `ref-none`. `fetched_at` is when `remote` was asked."""

    ref: str
    remote: str | None
    local_commit_id: Oid | None
    latest: str
    update_available: bool
    fetched_at: str | None


class MemoryStatus(MemoryHead):
    """Where the memory is another repository's, `project` is about this one's own documents on top of it."""

    project: MemoryHead | None


def run(ctx: Context, args: MemoryStatusArguments) -> MemoryStatus:
    """Compares your commit of the memory with the newest that this clone knows of."""
    main, own = (Authority(ctx.repo, home, MEMORY) for home in (memory_home(ctx.repo), Home()))
    if args.fetch and not main.remote:
        raise unmet("there is no remote to ask", "git remote -v")
    project = _head(own, None, fetch=args.fetch) if main.home.repository else None
    return MemoryStatus(
        **dict(_head(main, args.local_commit_id, fetch=args.fetch)),
        project=project if project and project.latest != NONE else None,
    )


def _head(authority: Authority, given: str | None, *, fetch: bool) -> MemoryHead:
    repo = authority.repo
    remote = authority.remote and without_credentials(authority.remote)
    theirs, when = sightings.of(repo, authority.local_ref).get(remote or "", (None, None))
    if fetch and authority.remote:
        theirs, when = Remote(repo, authority.remote).value(MEMORY), documents.now()
    ours = authority.head
    is_known = theirs and ours and repo.objects.info(theirs) and history.reaches(repo, [ours], theirs)
    latest, local = ours if is_known else theirs or ours, given or ours
    return MemoryHead(
        ref=MEMORY,
        remote=remote,
        local_commit_id=local,
        latest=latest or NONE,
        update_available=latest not in (None, local),
        fetched_at=when,
    )


def show(out: Terminal, result: MemoryStatus) -> Hints:
    heads: dict[str, MemoryHead] = {"The memory": result}
    if result.project:
        heads["This project's own"] = result.project
    for name, head in heads.items():
        if head.update_available:
            out.line(f"{name} has a newer version: ", ("bold", head.latest[:10]), ".")
        else:
            out.line(f"{name} is at {head.latest[:10]}." if head.latest != NONE else "No version is known.")
        if head.remote:
            asked = f"asked at {head.fetched_at}" if head.fetched_at else "never asked"
            out.text("remote", f"{head.remote}, {asked}")
    behind = any(head.update_available and head.remote for head in heads.values())
    return [(command_line("sync"), "to take it in")] if behind else []


ROUTES = [Route(f"{LOCAL}memory/status", "local_commit_id")]
