"""The commands that show a request, settle an uncertain one, and post a status."""

from typing import Annotated, Literal

from pydantic import Field

from git_agentscm.core import actor, paging
from git_agentscm.core.command import Acting, Change, Cli, Context, Effects, Planned, Write
from git_agentscm.core.paging import Limit, Page
from git_agentscm.evidence import revisions, target
from git_agentscm.evidence.gates import GateArguments
from git_agentscm.forge import (
    attempts,
    connection,
    polling,
    publication_log,
    queue_groups,
    sharing,
    statuses,
    views,
)
from git_agentscm.forge import site as sites
from git_agentscm.forge.create import Offered
from git_agentscm.forge.provider import CONTEXT, StatusState, Unanswered
from git_agentscm.forge.publication_log import REF, Publication
from git_agentscm.forge.site import Site
from git_agentscm.forge.views import RequestDetail, RequestItem
from git_agentscm.git import refs
from git_agentscm.git.errors import Error, command_line, invalid
from git_agentscm.store.model import Model, Oid, Word


class OneArguments(Acting):
    publication: Annotated[Word | None, Cli(positional=True, metavar="REQUEST")] = Field(
        None, description="Its number, its branch or its id. Default: this branch's."
    )


class RequestStatusArguments(OneArguments):
    refresh: bool = Field(
        False, description="Ask the forge first. After a merge, also for its runs and deployments."
    )


class RequestListArguments(Acting):
    all: bool = Field(False, description="Those that have ended too.")
    q: Annotated[str, Cli(("--search",), "TEXT")] = Field(
        "", description="In the title, branch, id or number."
    )
    limit: Limit = 50
    before: Annotated[str | None, Cli(metavar="CURSOR")] = Field(
        None, description="The last page's `next_cursor`."
    )


class PostArguments(GateArguments, Acting):
    rev: Annotated[Word | None, Cli(metavar="REV")] = Field(None, description="Default: HEAD.")


class Shown(RequestDetail):
    type: Literal["pr_status"] = "pr_status"


class Listed(Page):
    """The newest first."""

    type: Literal["pr_list"] = "pr_list"
    items: list[RequestItem]


class RequestsRefreshed(Model):
    type: Literal["pr_refresh"] = "pr_refresh"
    items: list[RequestItem]


class Posted(Model):
    type: Literal["gate_post"] = "gate_post"
    repository: str
    commit: Oid
    context: str = CONTEXT
    state: StatusState
    description: str
    protection: Literal["unverified"] = "unverified"


def site_of(ctx: Context, publication: Publication) -> Site:
    """A record can have come from anyone, so the host is always that of this clone's own settings."""
    place = publication.place
    site = sites.find(
        ctx.repo, place.base if publication.purpose == "proposal" else refs.current_branch(ctx.repo)
    )
    if not publication.is_on(site):
        raise Error(
            "forge_unknown", f"{publication.id} is on {place.api}, and this clone is set up for {site.api}"
        )
    names = {name: sites.checked(getattr(place, name), site.provider) for name in ("repository", "source")}
    return site._replace(repository=names["repository"], source=names["source"])


def _refresh(ctx: Context, me: str, publication: Publication) -> Publication:
    site = site_of(ctx, publication)
    forge = connection.connect(ctx.repo, site, writing=False)
    if publication.state == "uncertain":
        publication = attempts.recover(ctx, me, forge, publication)
    if not publication.request:
        return publication
    posts = statuses.enabled(ctx.repo) and publication.state != "merged"
    groups = queue_groups.queued(ctx.repo, site, publication) if posts else []
    publication, found = polling.observe(ctx, me, forge, publication)
    statuses.post_for(ctx, me, forge, site, publication, found.request.head_sha, tuple(groups))
    if posts:
        if site.dialect.queue_branches:
            seen = queue_groups.with_what_the_forge_says(forge, publication.place.base, groups)
            publication = publication_log.note(
                ctx.repo, publication.id, me, kind="observed", request=found.request, groups=seen
            )
        sharing.send_if_possible(ctx, site.remote)
    return polling.outcomes(ctx, me, forge, publication)


def _take_in(ctx: Context) -> None:
    remote = sites.find(ctx.repo, refs.current_branch(ctx.repo)).remote
    try:
        if not ctx.planning:
            sharing.take_in(ctx, remote)
    except Error as error:
        ctx.notice("remote_unreadable", f"Other clones' publications are left out: {error.message}.")


def _chosen(ctx: Context, args: OneArguments, *, fetch: bool) -> Publication:
    """With `fetch`, what other clones have recorded counts too."""
    if fetch:
        _take_in(ctx)
    return publication_log.read(ctx).find(args.publication, refs.current_branch(ctx.repo))


def _shown(ctx: Context, publication: Publication) -> Shown:
    known = publication_log.read(ctx)
    return Shown(**dict(views.detail(known, known.publications[publication.id])))


def status(ctx: Context, args: RequestStatusArguments) -> Write[Shown]:
    """Without --refresh it shows what is recorded, and contacts nobody. With agentscm.forge.statuses set, a
    refresh also posts the gates' status, on the head and on each group of a merge queue.

    The runs and deployments of the merge commit came after the landing, and are no evidence for it.
    """
    found = _chosen(ctx, args, fetch=args.refresh)

    def apply() -> Shown:
        if args.refresh:
            _refresh(ctx, actor.identify(ctx.repo, args.identity).name, found)
        return _shown(ctx, found)

    return Write(lambda: (_shown(ctx, found), Effects(writes=[REF] if args.refresh else [])), apply)


def refresh(ctx: Context, args: Acting) -> Write[RequestsRefreshed]:
    """Does `pr status --refresh` for each request that is open or uncertain. One that cannot be read is
    named, and the rest go on.
    """
    _take_in(ctx)
    live = [
        each
        for each in publication_log.read(ctx).publications.values()
        if each.state in ("open", "uncertain")
    ]

    def apply() -> RequestsRefreshed:
        me, found = actor.identify(ctx.repo, args.identity).name, []
        for each in live:
            try:
                found.append(views.item(_refresh(ctx, me, each)))
            except Error as error:
                if error.code not in ("not_found", "publication_uncertain", "forge_unknown"):
                    raise
                ctx.notice("remote_unreadable", f"{each.id} was not read: {error.message}.")
                found.append(views.item(each))
        return RequestsRefreshed(items=found)

    return Write(
        lambda: (RequestsRefreshed(items=list(map(views.item, live))), Effects(writes=[REF] if live else [])),
        apply,
    )


def list_(ctx: Context, args: RequestListArguments) -> Listed:
    """Those that are open or uncertain, as last read. Other clones' come with `sync`."""
    wanted = paging.search_text(args.q)

    def shown(each: RequestItem) -> bool:
        texts = (each.id, each.title, each.branch)
        found = wanted.lstrip("#") == str(each.number) or any(wanted in text.casefold() for text in texts)
        return found and (args.all or each.state in ("open", "uncertain"))

    every = {key: views.item(each) for key, each in reversed(publication_log.read(ctx).publications.items())}
    items, page = paging.cut(every, args.limit, args.before, shown, "before")
    return Listed(**dict(page), items=items)


def recover(ctx: Context, args: OneArguments) -> Change[Planned[Shown], Offered]:
    """Searches the forge for the request of an uncertain attempt, and adopts it. It never creates one: if it
    finds none, the error is `publication_uncertain` again, until `pr abandon`.
    """
    found = _chosen(ctx, args, fetch=True)
    if found.state == "refused":
        raise Error(
            "not_found", f"{found.id} was refused, so there is no request to recover; create it again"
        )

    def apply() -> Offered:
        if not found.request:
            site, me = site_of(ctx, found), actor.identify(ctx.repo, args.identity).name
            attempts.recover(ctx, me, connection.connect(ctx.repo, site, writing=False), found)
            sharing.send_if_possible(ctx, site.remote)
        known = publication_log.read(ctx)
        now = views.detail(known, known.publications[found.id])
        return Offered(**dict(now), action="unchanged" if found.request else "adopted")

    return Change(lambda: (_shown(ctx, found), Effects(writes=[REF] if not found.request else [])), apply)


def abandon(ctx: Context, args: OneArguments) -> Write[Shown]:
    """Allows another request for the same branch and commit, after an uncertain attempt or a closed request.
    It changes nothing on the forge, so look there first.
    """
    found = _chosen(ctx, args, fetch=True)
    if found.state not in ("uncertain", "closed", "abandoned"):
        raise Error(
            "precondition_failed",
            f"{found.id} is {found.state}; only an uncertain or closed request can be abandoned",
        )

    def apply() -> Shown:
        if not found.last("abandoned"):
            publication_log.note(
                ctx.repo, found.id, actor.identify(ctx.repo, args.identity).name, kind="abandoned"
            )
        sharing.send_if_possible(ctx, sites.find(ctx.repo, refs.current_branch(ctx.repo)).remote)
        return _shown(ctx, found)

    return Write(lambda: (_shown(ctx, found), Effects(writes=[REF])), apply)


def post(ctx: Context, args: PostArguments) -> Write[Posted]:
    """Posts what `gate status --rev` says as the commit status agentscm/gates, on exactly that commit. In a
    merge queue that is the group's own, so evidence for the request's head alone does not make it pass.

    Whether the forge requires the status is not verified.
    """
    repo, rev = ctx.repo, args.rev or "HEAD"
    _take_in(ctx)
    commit, branch = revisions.commit(repo, rev, "rev"), revisions.branch(repo, rev)
    site, verdict = (
        sites.find(repo, branch),
        statuses.judge(ctx, commit, target.find(repo, args.target, branch)),
    )
    before = statuses.last(publication_log.read(ctx), site.api, site.repository, commit)
    if not (verdict := verdict or (statuses.WITHDRAWN if before and before.green else None)):
        raise invalid(
            "target",
            "the target's policy has no gates, so there is nothing to post",
            command_line("gate", "status"),
        )
    facts = Posted(
        repository=site.repository, commit=commit, state=verdict.state, description=verdict.description
    )

    def apply() -> None:
        forge, me = connection.connect(repo, site, writing=True), actor.identify(repo, args.identity).name
        problem = statuses.post(ctx, me, forge, site, commit, branch, verdict, always=True)
        sharing.send_if_possible(ctx, site.remote)
        if isinstance(problem, Unanswered):
            message = f"the status may or may not have been posted: {problem.message}"
            raise Error(
                "publication_uncertain",
                message,
                causes=["posting again is safe"],
                details=problem.details,
                retryable=True,
            )
        if problem:
            raise problem

    return Write.of(facts, Effects(writes=[REF, f"a status in {site.repository}"]), apply)
