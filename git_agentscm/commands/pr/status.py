"""Show a request, and what happened after its merge."""

from git_agentscm.commands.pr import _requests, _text
from git_agentscm.commands.pr._requests import OneArguments, Shown
from git_agentscm.core.command import Context, Effects, Write
from git_agentscm.core.declarations import HUB, Route, Tool, flag
from git_agentscm.forge import polling
from git_agentscm.forge.publication_log import REF


class RequestStatusArguments(OneArguments):
    refresh: bool = flag("Ask the forge first. After a merge, also for its runs and deployments.")


def run(ctx: Context, args: RequestStatusArguments) -> Write[Shown]:
    """Without --refresh it shows what is recorded, and contacts nobody. With agentscm.forge.statuses set, a
    refresh also posts the gates' status, on the head and on each group of a merge queue.

    The runs and deployments of the merge commit came after the landing, and are no evidence for it.
    """
    found = _requests.chosen(ctx, args, fetch=args.refresh)

    def apply() -> Shown:
        if args.refresh:
            polling.refresh(ctx, _requests.site_of(ctx, found), found)
        return _requests.shown(ctx, found)

    return Write(lambda: (_requests.shown(ctx, found), Effects(writes=[REF] if args.refresh else [])), apply)


show = _text.show_request


TOOL = Tool(
    "publication refresh identity",
    "Read one request, with its evidence. With `refresh`, ask the forge first.",
    lambda d: f"The request is {d['state']}.",
    idempotent=True,
    on_forge=True,
)


ROUTES = [Route(HUB + "/publications/{publication}")]
