"""What the commands that open a request share: arguments, the outcome and the plan."""

from typing import Annotated, Literal

from git_agentscm.core.command import Acting, Context, Effects, Intent
from git_agentscm.core.declarations import flag, option
from git_agentscm.forge import attempts, publication_log, views
from git_agentscm.forge.attempts import Action
from git_agentscm.forge.branches import Offer
from git_agentscm.forge.publication_log import PublicationLog
from git_agentscm.forge.records import BoundEvidence
from git_agentscm.forge.views import RequestDetail
from git_agentscm.git import refs
from git_agentscm.git.text import one_line
from git_agentscm.store import push
from git_agentscm.store.model import Oid, text_of
from git_agentscm.store.remote import Remote

_Action = Literal["create", "search", "update", "none"]
_ACTIONS: dict[str, _Action] = {"uncertain": "search", "open": "update"}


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
    action: _Action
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
        action, writes = _ACTIONS.get(earlier.state, "none") if earlier else "create", []
        if action in ("create", "update"):
            offer.require_pushable(ctx.repo, known)
            push.check(Remote(ctx.repo, offer.site.remote), offer.parcel)
            pushed = f"{refs.HEADS}{place.branch} on {offer.site.remote}"
            writes = [publication_log.REF, pushed, f"a request in {place.repository}"]
        return OfferPlan(
            **offer.manifest.model_dump(include={"head", "title", "evidence"}),
            **place.model_dump(include={"repository", "branch", "base"}),
            action=action,
            publication=earlier.id if earlier else None,
            lease=offer.there,
            body=offer.body(earlier.id if earlier else "pub_0"),
            writes=writes,
            hooks=["pre-push"] if writes and offer.there != offer.manifest.head else [],
        )

    def apply() -> Offered:
        found, action = attempts.submit(ctx, known, offer)
        return Offered(**dict(views.detail(publication_log.read(ctx), found.id)), action=action)

    return Intent(plan, apply)


def title_of(text: str) -> str:
    return one_line(text, 240) or "Untitled"
