"""Commit statuses from the gates. Each post is stored before it is sent, so a lost reply stays uncertain."""

from typing import Literal, NamedTuple

from git_agentscm.checks import gates
from git_agentscm.checks.target import Target
from git_agentscm.core.command import Context
from git_agentscm.forge import branches, connection, publication_log
from git_agentscm.forge.provider import Forge, StatusState, Unanswered
from git_agentscm.forge.publication_log import Publication, PublicationLog
from git_agentscm.forge.records import STATUSES, Group
from git_agentscm.forge.site import SETTINGS, Site
from git_agentscm.git import commits, remotes
from git_agentscm.git.errors import Error
from git_agentscm.git.repository import Repository
from git_agentscm.store import events

Posting = Literal["posted", "uncertain", "refused"]


class StatusVerdict(NamedTuple):
    state: StatusState
    description: str


WITHDRAWN = StatusVerdict("pending", "The earlier result of the gates is out of date.")


class PostedStatus(NamedTuple):
    """The last post. `green` says that the forge may be showing a success, whether or not that was it."""

    state: StatusState
    description: str
    posting: Posting
    green: bool
    time: str


def enabled(repo: Repository) -> bool:
    return repo.enabled(f"{SETTINGS}.statuses")


def _subject(api: str, repository: str, commit: str) -> str:
    return events.digest(f"{api} {repository.lower()} {commit}".encode())


def last(known: PublicationLog, api: str, repository: str, commit: str) -> PostedStatus | None:
    posts, found, green = known.posts.get(_subject(api, repository, commit), {}), None, False
    answers = {event.after: event.kind for event in posts.values()}
    for key, event in ((key, event) for key, event in posts.items() if event.kind == "posting"):
        answer = answers.get(key)
        posting: Posting = answer if answer in ("posted", "refused") else "uncertain"
        green = (event.state == "success" and posting != "refused") or (green and posting != "posted")
        found = PostedStatus(event.state, event.description, posting, green, event.time)
    return found


def judge(ctx: Context, commit: str, aim: Target | None) -> StatusVerdict | None:
    """Only by the target's own gates. None if it has none."""
    try:
        found = gates.evaluate(ctx, commits.tree_of(ctx.repo, commit), aim, commit)
    except Error as error:
        error.raise_unless("policy_invalid")
        return StatusVerdict("error", "The policy cannot be read.")
    if not found.policy_from or not found.gates:
        return None
    passed = [gate for gate in found.gates if gate.state == "passed"]
    least = next(
        (a for a in ("self_reported", "observed", "signed") if any(g.assurance == a for g in passed)), None
    )
    said = f"{len(passed)} of {len(found.gates)} gates passed" + (
        f"; the least assurance is {least}" if least else ""
    )
    failed = any(gate.state == "failed" for gate in found.gates)
    return StatusVerdict("success" if found.satisfied else "failure" if failed else "pending", f"{said}.")


def post(
    ctx: Context,
    me: str,
    forge: Forge,
    site: Site,
    commit: str,
    branch: str | None,
    verdict: StatusVerdict | None,
    *,
    always: bool = False,
) -> Error | None:
    """Without a verdict, it only takes a success back. Returns what went wrong."""
    repo, subject = ctx.repo, _subject(site.api, site.repository, commit)
    before = last(publication_log.read(ctx), site.api, site.repository, commit)
    if not verdict and before and before.green:
        verdict = WITHDRAWN
    if not verdict or (before and not always and before[:3] == (*verdict, "posted")):
        return None
    facts = verdict._asdict()
    key = publication_log.change(
        repo, lambda known: known.appended(STATUSES, subject, me, kind="posting", **facts)
    )
    problem = None
    try:
        with connection.answers():
            forge.post_status(commit, branch, *verdict)
    except Unanswered as error:
        return error
    except Error as error:
        problem = error
    kind = "refused" if problem else "posted"
    publication_log.change(
        repo, lambda known: known.appended(STATUSES, subject, me, kind=kind, after=key, **facts)
    )
    return problem


def target(repo: Repository, site: Site, base: str) -> Target | None:
    """The base as the forge has it now; in another repository than the branch's, as last fetched."""
    if site.source == site.repository:
        tip = branches.tips(repo, site.remote, base)[0]
        return Target(f"{site.remote}/{base}", tip) if tip else None
    for remote in remotes.names(repo):
        theirs = remotes.url(repo, remote).removesuffix(".git").endswith(site.repository)
        if theirs and (tip := repo.resolve(f"refs/remotes/{remote}/{base}")):
            return Target(f"{remote}/{base}", tip)
    return None


def post_for(
    ctx: Context,
    me: str,
    forge: Forge,
    site: Site,
    publication: Publication,
    head: str | None,
    groups: tuple[Group, ...] = (),
) -> None:
    """`head` is the request's on the forge. A commit that was not prepared here gets no status, and one that
    is no longer the head loses its success.
    """
    if not enabled(ctx.repo) or publication.purpose == "patch" or publication.state not in ("open", "closed"):
        return
    known, place = publication_log.read(ctx), publication.place
    aim = target(ctx.repo, site, place.base)
    wanted: dict[str, StatusVerdict | None] = dict.fromkeys(publication.heads)

    def is_green(commit: str) -> bool:
        before = last(known, site.api, site.repository, commit)
        return bool(before and before.green)

    if head and ((head == publication.manifest.head and publication.state == "open") or is_green(head)):
        branches.tips(ctx.repo, site.remote, place.branch)
        wanted[head] = judge(ctx, head, aim) if ctx.repo.objects.info(head) else None
    for commit in (group.group_sha for group in groups):
        verdict = judge(ctx, commit, aim)
        # The queue's own job may have evidence that it has not shared.
        if not (verdict and verdict.state == "pending" and is_green(commit)):
            wanted[commit] = verdict
    for commit, verdict in wanted.items():
        if problem := post(ctx, me, forge, site, commit, place.branch, verdict):
            how = "may not have been" if isinstance(problem, Unanswered) else "was not"
            ctx.notice("status_not_posted", f"The status of {commit[:10]} {how} posted: {problem.message}.")
