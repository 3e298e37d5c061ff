"""Commit statuses from the gates. Each post is stored before it is sent, so a lost reply stays uncertain."""

from collections.abc import Sequence
from functools import partial
from typing import Literal, NamedTuple

from git_agentscm.checks import gates
from git_agentscm.checks.judge import RANKS
from git_agentscm.checks.target import Target
from git_agentscm.core.command import Context
from git_agentscm.forge import branches, connection, publication_log
from git_agentscm.forge.provider import Forge, StatusState, Unanswered
from git_agentscm.forge.publication_log import Publication, PublicationLog
from git_agentscm.forge.records import STATUSES, Group, Place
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


def _subject(where: Site | Place, commit: str) -> str:
    return events.digest(f"{where.api} {where.repository.lower()} {commit}".encode())


def last(known: PublicationLog, where: Site | Place, commit: str) -> PostedStatus | None:
    posts, found, green = known.posts.get(_subject(where, commit), {}), None, False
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
    passed = [gate.assurance for gate in found.gates if gate.state == "passed" and gate.assurance]
    said = f"{len(passed)} of {len(found.gates)} gates passed"
    if passed:
        said += f"; the least assurance is {min(passed, key=RANKS.__getitem__)}"
    failed = any(gate.state == "failed" for gate in found.gates)
    return StatusVerdict("success" if found.satisfied else "failure" if failed else "pending", f"{said}.")


def is_green(known: PublicationLog, site: Site, commit: str) -> bool:
    before = last(known, site, commit)
    return bool(before and before.green)


def post(
    ctx: Context, forge: Forge, site: Site, commit: str, branch: str | None, verdict: StatusVerdict
) -> Error | None:
    """Returns what went wrong."""
    note = partial(publication_log.add, ctx, STATUSES, _subject(site, commit), **verdict._asdict())
    key = note(kind="posting")
    try:
        with connection.answers():
            forge.post_status(commit, branch, *verdict)
    except Error as error:
        if not isinstance(error, Unanswered):
            note(kind="refused", after=key)
        return error
    note(kind="posted", after=key)
    return None


def target(repo: Repository, site: Site, base: str) -> Target | None:
    """The base as the forge has it now; in another repository than the branch's, as last fetched."""
    if site.source == site.repository:
        tip = branches.tip(repo, site, base)
        return Target(f"{site.remote}/{base}", tip) if tip else None
    for remote in remotes.names(repo):
        theirs = remotes.url(repo, remote).removesuffix(".git").endswith(site.repository)
        if theirs and (tip := repo.resolve(f"refs/remotes/{remote}/{base}")):
            return Target(f"{remote}/{base}", tip)
    return None


def post_for(
    ctx: Context,
    forge: Forge,
    site: Site,
    publication: Publication,
    head: str | None,
    groups: Sequence[Group] = (),
) -> None:
    """`head` is the request's on the forge. A commit that was not prepared here gets no status, and one that
    is no longer the head loses its success.
    """
    if not enabled(ctx.repo) or publication.purpose == "patch" or publication.state not in ("open", "closed"):
        return
    known, place = publication_log.read(ctx), publication.place
    aim = target(ctx.repo, site, place.base)
    wanted: dict[str, StatusVerdict | None] = dict.fromkeys(publication.heads)
    is_current = head == publication.manifest.head and publication.state == "open"
    if head and (is_current or is_green(known, site, head)):
        branches.tip(ctx.repo, site, place.branch)
        wanted[head] = judge(ctx, head, aim) if ctx.repo.objects.info(head) else None
    for commit in (group.group_sha for group in groups):
        verdict = judge(ctx, commit, aim)
        # The queue's own job may have evidence that it has not shared.
        if not (verdict and verdict.state == "pending" and is_green(known, site, commit)):
            wanted[commit] = verdict
    for commit, verdict in wanted.items():
        before = last(publication_log.read(ctx), site, commit)
        due = verdict or (WITHDRAWN if before and before.green else None)
        if not due or (before and before[:3] == (*due, "posted")):
            continue
        if problem := post(ctx, forge, site, commit, place.branch, due):
            how = "may not have been" if isinstance(problem, Unanswered) else "was not"
            ctx.notice("status_not_posted", f"The status of {commit[:10]} {how} posted: {problem.message}.")
