"""`status`: the series' own, and what has become of the patches that were sent upstream."""

from typing import Literal

from git_agentscm.core.command import Context, NoArguments
from git_agentscm.git import diffs, refs
from git_agentscm.series.commands import status as of_series
from git_agentscm.series.model import current, operation
from git_agentscm.series.rewrite import unfinished
from git_agentscm.store.model import Model
from git_agentscm.store.unions import PUBLICATIONS


class SubmittedPatch(Model):
    """As the forge had it at `observed_at`. A merged patch can be dropped, unless it has been `edited`
    since it was sent.
    """

    patch: str
    publication: str
    state: Literal["uncertain", "open", "closed", "merged"]
    number: int | None
    url: str | None
    observed_at: str | None
    edited: bool


class Status(of_series.SeriesStatus):
    submitted: list[SubmittedPatch]


def status(ctx: Context, args: NoArguments) -> Status:
    """Shows the base, how far upstream has moved, whether the branch is published, uncommitted work, any
    operation that is not finished, and the patches that were submitted upstream. No remote
    is contacted, and no declared check is run.
    """
    if not ctx.branch and not current.bound(ctx.repo) and (journal := unfinished.find(ctx.repo)):
        error = operation.in_progress(journal.operation)
        error.suggest = journal.operation.next_actions[0]
        raise error
    any_sent = ctx.repo.background.submit(refs.get, ctx.repo, PUBLICATIONS)
    found, now = of_series.of(ctx)
    return Status(**dict(found), submitted=_submitted(ctx, now) if any_sent.result() else [])


def _submitted(ctx: Context, now: current.Current) -> list[SubmittedPatch]:
    from git_agentscm.forge import publication_log, views

    every = publication_log.read(ctx).publications.values()
    sent = {p.manifest.patch_id: p for p in every if p.state in ("uncertain", "open", "closed", "merged")}
    found = []
    for patch in (each for each in now.series.patches if each.id in sent):
        publication = sent[patch.id]
        facts = views.item(publication).model_dump(include={"state", "number", "url", "observed_at"})
        edited = (
            diffs.patch_ids(ctx.repo, [patch.commit], context=0).get(patch.commit)
            != publication.manifest.patch_digest
        )
        found.append(SubmittedPatch(edited=edited, patch=patch.name, publication=publication.id, **facts))
    return found
