"""What the commands that open a request share: arguments, the outcome and the plan."""

from typing import Annotated, Literal

from git_agentscm.core.command import Acting, Context, Effects, Intent
from git_agentscm.core.declarations import flag, option
from git_agentscm.forge import attempts, publication_log, views
from git_agentscm.forge.attempts import Action, Offer
from git_agentscm.forge.publication_log import PublicationLog
from git_agentscm.forge.records import BoundEvidence
from git_agentscm.forge.views import RequestDetail
from git_agentscm.git import refs
from git_agentscm.git.text import one_line
from git_agentscm.store import push
from git_agentscm.store.model import Oid, text_of
from git_agentscm.store.remote import Remote


class RequestArguments(Acting):
    title: Annotated[str, text_of(255)] | None = option(
        None, "-t --title TEXT", "Default: the subject of the first commit."
    )
    body: Annotated[str, text_of(20_000, lines=True)] | None = option(
        None, "-m --body TEXT", "Markdown. The evidence is listed below it."
    )
    draft: bool = flag("Open it as a draft, if it is new.")


class Offered(RequestDetail):
    """`action` says what this command did about the request."""

    type: Literal["pr_change"] = "pr_change"
    action: Action


class OfferPlan(Effects):
    """The forge is not asked. `publication` is the one that would be searched for, updated or left as it
    is.
    """

    type: Literal["pr_plan"] = "pr_plan"
    action: Literal["create", "search", "update", "none"]
    publication: str | None
    repository: str
    branch: str
    base: str
    head: Oid
    lease: Oid | None
    title: str
    body: str
    evidence: list[BoundEvidence]


def change(ctx: Context, known: PublicationLog, offer: Offer) -> Intent[OfferPlan, Offered]:
    def plan() -> OfferPlan:
        earlier, place = attempts.latest(known, offer), offer.place
        action = {None: "create", "uncertain": "search", "open": "update"}.get(
            earlier.state if earlier else None, "none"
        )
        if writes := action in ("create", "update"):
            attempts.require_pushable(ctx, known, offer)
            push.check(Remote(ctx.repo, offer.site.remote), offer.parcel)
        return OfferPlan.model_validate(
            offer.manifest.model_dump(include={"head", "title", "evidence"})
            | place.model_dump(include={"repository", "branch", "base"})
            | {
                "action": action,
                "publication": earlier.id if earlier else None,
                "lease": offer.there,
                "body": offer.body(earlier.id if earlier else "pub_0"),
                "writes": [
                    publication_log.REF,
                    f"{refs.HEADS}{place.branch} on {offer.site.remote}",
                    f"a request in {place.repository}",
                ]
                if writes
                else [],
                "hooks": ["pre-push"] if writes and offer.there != offer.manifest.head else [],
            }
        )

    def apply() -> Offered:
        found, action = attempts.submit(ctx, ctx.me, known, offer)
        return Offered(**dict(views.detail(publication_log.read(ctx), found)), action=action)

    return Intent(plan, apply)


def title_of(text: str) -> str:
    return one_line(text, 240) or "Untitled"
