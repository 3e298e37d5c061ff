"""Reading what has become of a request: its state, its merge queue, and the runs of its merge commit."""

import re
from collections.abc import Iterator
from itertools import islice
from typing import TypeVar

from git_agentscm.core.command import Context
from git_agentscm.forge import connection, publication_log
from git_agentscm.forge.provider import CiRun, Deployment, Forge, Found
from git_agentscm.forge.publication_log import Publication
from git_agentscm.forge.records import Group, Outcomes
from git_agentscm.git import refs, remotes
from git_agentscm.git.errors import Error
from git_agentscm.git.repository import Repository
from git_agentscm.store import events, unions

_ROWS = 200

T = TypeVar("T")


def observe(
    ctx: Context, me: str, forge: Forge, publication: Publication, groups: list[Group] | None = None
) -> tuple[Publication, Found]:
    assert publication.request
    with connection.answers():
        found = forge.read(publication.request.number)
    return publication_log.note(
        ctx.repo, publication.id, me, kind="observed", request=found.request, groups=groups
    ), found


def queued(repo: Repository, remote: str, publication: Publication) -> list[Group]:
    """GitHub keeps a branch for each group while it is in the queue."""
    request, place = publication.request, publication.place
    if not request or place.provider != "github" or place.repository != place.source:
        return []
    prefix = f"{refs.HEADS}gh-readonly-queue/{place.base}/pr-{request.number}-"
    listed = remotes.list_refs(repo, remote, f"{prefix}*")
    ours = {ref: oid for ref, oid in listed.items() if re.fullmatch(re.escape(prefix) + "[0-9a-f]{40}", ref)}
    remotes.download(repo, remote, ours)
    return [
        Group(group_sha=oid, base_sha=ref[-40:], pr_head_sha=request.head_sha) for ref, oid in ours.items()
    ][:10]


def outcomes(ctx: Context, me: str, forge: Forge, publication: Publication) -> Publication:
    """A read that fails before it has anything leaves the one before."""
    commit, problems = publication.request.merge_commit if publication.request else None, list[str]()
    if not commit:
        return publication

    def some(rows: Iterator[T]) -> list[T]:
        found: list[T] = []
        try:
            with connection.answers():
                found.extend(islice(rows, _ROWS + 1))
        except Error as error:
            problems.append(error.message)
        return found

    ci: list[CiRun] = some(forge.runs(commit))
    deployments: list[Deployment] = some(forge.deployments(commit, publication.events[0].time))
    if problems:
        ctx.notice("outcomes_unread", f"The runs of the merge commit could not all be read: {problems[0]}.")
        if not ci and not deployments:
            return publication
    room = _ROWS
    while True:
        whole = not problems and max(len(ci), len(deployments)) <= room
        now = Outcomes(complete=whole, ci=ci[:room], deployments=deployments[:room])
        if len(unions.encode(now.model_dump())) < events.MAX_BYTES - 1000:
            break
        room //= 2
    before = next((event.outcomes for event in reversed(publication.events) if event.outcomes), None)
    return publication_log.note(
        ctx.repo, publication.id, me, kind="external", outcomes=None if now == before else now
    )
