"""Reading what has become of a request: its state, its place in a queue, and the runs of its merge commit."""

from collections.abc import Iterator
from itertools import islice
from typing import TypeVar

from git_agentscm.core.command import Context
from git_agentscm.forge import attempts, connection, publication_log, queue_groups, sharing, statuses
from git_agentscm.forge.provider import CiRun, Deployment, Forge
from git_agentscm.forge.publication_log import Publication
from git_agentscm.forge.records import Outcomes
from git_agentscm.forge.site import Site
from git_agentscm.git.errors import Error
from git_agentscm.store import events, unions

_ROWS = 200

T = TypeVar("T")


def refresh(ctx: Context, site: Site, publication: Publication) -> Publication:
    """It also posts the statuses that are due."""
    forge = connection.connect(ctx.repo, site, writing=False)
    if publication.state == "uncertain":
        publication = attempts.recover(ctx, forge, publication)
    if not publication.request:
        return publication
    posts = statuses.enabled(ctx.repo) and publication.state != "merged"
    groups = queue_groups.queued(ctx.repo, site, publication) if posts else []
    publication, found = attempts.observe(ctx, forge, publication)
    statuses.post_for(ctx, forge, site, publication, found.request.head_sha, groups)
    if posts:
        if site.dialect.queue_branches:
            seen = queue_groups.with_what_the_forge_says(forge, publication.place.base, groups)
            publication = publication_log.note(
                ctx, publication.id, kind="observed", request=found.request, groups=seen
            )
        sharing.send_if_possible(ctx, site.remote)
    return _outcomes(ctx, forge, publication)


def _outcomes(ctx: Context, forge: Forge, publication: Publication) -> Publication:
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
    return publication_log.note(ctx, publication.id, kind="external", outcomes=None if now == before else now)
