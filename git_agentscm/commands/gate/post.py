"""Post that on the forge, as a commit status."""

from typing import Literal

from git_agentscm.checks import revisions, target
from git_agentscm.checks.gates import GateArguments
from git_agentscm.commands import _revisions
from git_agentscm.commands.pr import _requests
from git_agentscm.core.command import Acting, Context, Effects, Write
from git_agentscm.core.declarations import option
from git_agentscm.core.terminal import Terminal
from git_agentscm.forge import connection, publication_log, sharing, statuses
from git_agentscm.forge import site as sites
from git_agentscm.forge.provider import CONTEXT, StatusState, Unanswered
from git_agentscm.forge.publication_log import REF
from git_agentscm.git.errors import command_line, invalid
from git_agentscm.store.model import Model, Oid, Word


class PostArguments(GateArguments, Acting):
    rev: Word | None = option(None, "REV", "Default: HEAD.")


class Posted(Model):
    repository: str
    commit: Oid
    context: str = CONTEXT
    state: StatusState
    description: str
    protection: Literal["unverified"] = "unverified"


def run(ctx: Context, args: PostArguments) -> Write[Posted]:
    """Posts what `gate status --rev` says as the commit status agentscm/gates, on exactly that commit. In a
    merge queue that is the group's own, so evidence for the request's head alone does not make it pass.

    Whether the forge requires the status is not verified.
    """
    repo, rev = ctx.repo, _revisions.named(ctx, args.rev) or "HEAD"
    _requests.take_in(ctx)
    commit, branch = revisions.commit(repo, rev, "rev"), revisions.branch(repo, rev)
    site = sites.find(repo, branch)
    verdict = statuses.judge(ctx, commit, target.find(repo, args.target, branch))
    if not verdict and not statuses.is_green(publication_log.read(ctx), site, commit):
        problem = "the target's policy has no gates, so there is nothing to post"
        raise invalid("target", problem, command_line("gate", "status"))
    verdict = verdict or statuses.WITHDRAWN
    facts = Posted(repository=site.repository, commit=commit, **verdict._asdict())

    def apply() -> None:
        forge = connection.connect(repo, site, writing=True)
        problem = statuses.post(ctx, forge, site, commit, branch, verdict)
        sharing.send_if_possible(ctx, site.remote)
        if isinstance(problem, Unanswered):
            problem.code, problem.causes = "publication_uncertain", ["posting again is safe"]
            problem.message = f"the status may or may not have been posted: {problem.message}"
        if problem:
            raise problem

    return Write.of(facts, Effects(writes=[REF, f"a status in {site.repository}"]), apply)


def show(out: Terminal, result: Posted) -> None:
    where = f" as {result.context} on {result.commit[:10]}: {result.description}"
    out.line(out.did("Posted ", "Would post "), ("bold", result.state), where)
    out.line(("dim", f"Whether {result.repository} requires it is unverified."))
