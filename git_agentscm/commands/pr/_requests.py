"""Finding one request, and asking the forge about it."""

from typing import Literal

from git_agentscm.core.command import Acting, Context
from git_agentscm.core.declarations import argument
from git_agentscm.forge import publication_log, sharing, views
from git_agentscm.forge import site as sites
from git_agentscm.forge.publication_log import Publication
from git_agentscm.forge.site import Site
from git_agentscm.forge.views import RequestDetail
from git_agentscm.git import refs
from git_agentscm.git.errors import Error
from git_agentscm.store.model import Word


class OneArguments(Acting):
    publication: Word | None = argument(
        None, "REQUEST", "Its number, its branch or its id. Default: this branch's."
    )


class Shown(RequestDetail):
    type: Literal["pr_status"] = "pr_status"


def site_of(ctx: Context, publication: Publication) -> Site:
    """A record can have come from anyone, so the host is always that of this clone's own settings."""
    place = publication.place
    site = sites.find(
        ctx.repo, place.base if publication.purpose == "proposal" else refs.current_branch(ctx.repo)
    )
    if (place.provider, place.api) != (site.provider, site.api):
        raise Error(
            "forge_unknown", f"{publication.id} is on {place.api}, and this clone is set up for {site.api}"
        )
    names = {name: sites.checked(getattr(place, name), site.provider) for name in ("repository", "source")}
    return site._replace(repository=names["repository"], source=names["source"])


def take_in(ctx: Context) -> None:
    remote = sites.find(ctx.repo, refs.current_branch(ctx.repo)).remote
    try:
        if not ctx.planning:
            sharing.take_in(ctx, remote)
    except Error as error:
        ctx.notice("remote_unreadable", f"Other clones' publications are left out: {error.message}.")


def chosen(ctx: Context, args: OneArguments, *, fetch: bool) -> Publication:
    """With `fetch`, what other clones have recorded counts too."""
    if fetch:
        take_in(ctx)
    return publication_log.read(ctx).find(args.publication, refs.current_branch(ctx.repo))


def shown(ctx: Context, publication: Publication) -> Shown:
    return Shown(**dict(views.detail(publication_log.read(ctx), publication.id)))
