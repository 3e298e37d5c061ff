"""Reading what has become of a request: its state, and the runs of its merge commit."""

from collections.abc import Iterator
from itertools import islice
from typing import TypeVar

from git_agentscm.core.command import Context
from git_agentscm.forge import connection, publication_log
from git_agentscm.forge.provider import CiRun, Deployment, Forge, Found
from git_agentscm.forge.publication_log import Publication
from git_agentscm.forge.records import Outcomes
from git_agentscm.git.errors import Error
from git_agentscm.store import events, unions

_ROWS = 200

T = TypeVar("T")


def observe(
    ctx: Context, me: str, forge: Forge, publication: Publication, *, only_news: bool = False
) -> tuple[Publication, Found]:
    assert publication.request
    with connection.answers():
        found = forge.read(publication.request.number)
    if only_news and found.request == publication.request.replacing(head_sha=publication.manifest.head):
        return publication, found
    return publication_log.note(ctx.repo, publication.id, me, kind="observed", request=found.request), found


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
