"""Search for the request of an uncertain attempt."""

from git_agentscm.commands.pr import _requests, _text
from git_agentscm.commands.pr._offers import Offered
from git_agentscm.commands.pr._requests import OneArguments, Shown
from git_agentscm.core.command import Context, Effects, Intent, Planned
from git_agentscm.core.declarations import Tool
from git_agentscm.forge import attempts, connection, publication_log, sharing, views
from git_agentscm.forge.publication_log import REF
from git_agentscm.git.errors import not_found


def run(ctx: Context, args: OneArguments) -> Intent[Planned[Shown], Offered]:
    """Searches the forge for the request of an uncertain attempt, and adopts it. It never creates one: if it
    finds none, the error is `publication_uncertain` again, until `pr abandon`.
    """
    found = _requests.chosen(ctx, args, fetch=True)
    if found.state == "refused":
        raise not_found(f"{found.id} was refused, so there is no request to recover; create it again")

    def apply() -> Offered:
        if not found.request:
            site = _requests.site_of(ctx, found)
            attempts.recover(ctx, connection.connect(ctx.repo, site, writing=False), found)
            sharing.send_if_possible(ctx, site.remote)
        now = views.detail(publication_log.read(ctx), found.id)
        return Offered(**dict(now), action="unchanged" if found.request else "adopted")

    return Intent(
        lambda: (_requests.shown(ctx, found), Effects(writes=[REF] if not found.request else [])), apply
    )


show = _text.show_request


TOOL = Tool(
    "publication identity",
    "Search the forge for a request whose creation got no answer. It creates nothing.",
    lambda d: f"The request is {d['state']}: {d['action']}.",
    idempotent=True,
    on_forge=True,
)
