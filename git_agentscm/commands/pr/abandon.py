"""Give up such an attempt, and allow another."""

from git_agentscm.commands.pr import _requests, _text
from git_agentscm.commands.pr._requests import OneArguments, Shown
from git_agentscm.core.command import Context, Effects, Write
from git_agentscm.forge import publication_log, sharing
from git_agentscm.forge import site as sites
from git_agentscm.forge.publication_log import REF
from git_agentscm.git import refs
from git_agentscm.git.errors import unmet


def run(ctx: Context, args: OneArguments) -> Write[Shown]:
    """Allows another request for the same branch and commit, after an uncertain attempt or a closed request.
    It changes nothing on the forge, so look there first.
    """
    found = _requests.chosen(ctx, args, fetch=True)
    if found.state not in ("uncertain", "closed", "abandoned"):
        raise unmet(f"{found.id} is {found.state}; only an uncertain or closed request can be abandoned")

    def apply() -> Shown:
        if not found.last("abandoned"):
            publication_log.note(ctx, found.id, kind="abandoned")
        sharing.send_if_possible(ctx, sites.find(ctx.repo, refs.current_branch(ctx.repo)).remote)
        return _requests.shown(ctx, found)

    return Write(lambda: (_requests.shown(ctx, found), Effects(writes=[REF])), apply)


show = _text.show_request
