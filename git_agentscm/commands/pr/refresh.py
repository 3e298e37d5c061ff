"""Ask the forge about every open request."""

from git_agentscm.commands.pr import _requests, _text
from git_agentscm.core.command import Acting, Context, Effects, Write
from git_agentscm.core.terminal import Terminal
from git_agentscm.forge import polling, publication_log, views
from git_agentscm.forge.publication_log import REF, Publication
from git_agentscm.forge.views import RequestItem
from git_agentscm.git.errors import Error
from git_agentscm.store.model import Model


class RequestsRefreshed(Model):
    items: list[RequestItem]


def run(ctx: Context, args: Acting) -> Write[RequestsRefreshed]:
    """Does `pr status --refresh` for each request that is open or uncertain. One that cannot be read is
    named, and the rest go on.
    """
    _requests.take_in(ctx)
    live = publication_log.read(ctx).live

    def refreshed(each: Publication) -> RequestItem:
        try:
            each = polling.refresh(ctx, _requests.site_of(ctx, each), each)
        except Error as error:
            error.raise_unless("not_found", "publication_uncertain", "forge_unknown")
            ctx.notice("remote_unreadable", f"{each.id} was not read: {error.message}.")
        return views.item(each)

    return Write(
        lambda: (RequestsRefreshed(items=list(map(views.item, live))), Effects(writes=[REF] if live else [])),
        lambda: RequestsRefreshed(items=list(map(refreshed, live))),
    )


def show(out: Terminal, result: RequestsRefreshed) -> None:
    _text.rows(out, result.items)
