"""Opening a request at most once.

The attempt is stored, here and on the remote, before it is sent. While its outcome is unknown, all that
anyone does is search for it: a search that finds nothing proves nothing, since the forge may still be at
work.
"""

import os
from datetime import datetime, timedelta
from itertools import chain
from typing import Literal

from git_agentscm.core.command import Context
from git_agentscm.forge import connection, descriptions, publication_log, sharing, statuses
from git_agentscm.forge.branches import Offer
from git_agentscm.forge.provider import Forge, Found, Unanswered
from git_agentscm.forge.publication_log import Publication, PublicationLog
from git_agentscm.git.error_details import ForgeDetails
from git_agentscm.git.errors import Error, command_line
from git_agentscm.git.text import one_line

Action = Literal["created", "adopted", "updated", "unchanged"]
_DUPLICATE, _CLOCKS = (409, 422), timedelta(minutes=5)


def latest(known: PublicationLog, offer: Offer) -> Publication | None:
    """The publication that rules out a new request."""
    earlier = known.at(offer.place)
    for state in ("uncertain", "open"):
        if found := [each for each in earlier if each.state == state]:
            return found[0]
    ended = ((each, each.request) for each in reversed(earlier) if not each.last("abandoned"))
    same = (
        each for each, seen in ended if seen and offer.manifest.head in (each.manifest.head, seen.head_sha)
    )
    return next(same, None)


def submit(ctx: Context, known: PublicationLog, offer: Offer) -> tuple[Publication, Action]:
    repo, site = ctx.repo, offer.site
    forge, earlier = connection.connect(repo, site, writing=True), latest(known, offer)
    try:
        if earlier and earlier.state == "uncertain":
            adopted = recover(ctx, forge, earlier)
            if (earlier.manifest.head, earlier.manifest.title) != (offer.manifest.head, offer.manifest.title):
                ctx.notice(
                    "request_not_updated", "An earlier attempt opened it. Run this again to update it."
                )
            return adopted, "adopted"
        found = None
        if earlier and earlier.request and earlier.state in ("open", "closed"):
            earlier, found = observe(ctx, forge, earlier, only_news=offer.purpose == "proposal")
            earlier = latest(publication_log.read(ctx), offer)
        if earlier and earlier.state != "open":
            return earlier, "unchanged"
        offer.require_pushable(repo, known)
        with connection.answers():
            forge.prepare()
        offer.push(repo)
        result, action = _update(ctx, forge, offer, earlier, found) if earlier else _open(ctx, forge, offer)
        statuses.post_for(ctx, forge, site, result, offer.manifest.head)
        return result, action
    finally:
        sharing.send_if_possible(ctx, site.remote)


def observe(
    ctx: Context, forge: Forge, publication: Publication, *, only_news: bool = False
) -> tuple[Publication, Found]:
    """Reads the request, and records what the forge says."""
    assert publication.request
    with connection.answers():
        found = forge.read(publication.request.number)
    if only_news and found.request == publication.request.replacing(head_sha=publication.manifest.head):
        return publication, found
    return publication_log.note(ctx, publication.id, kind="observed", request=found.request), found


def _update(
    ctx: Context, forge: Forge, offer: Offer, earlier: Publication, found: Found | None
) -> tuple[Publication, Action]:
    assert earlier.request
    was, number = earlier.manifest, earlier.request.number
    body = offer.body(earlier.id, found.body if found else "")
    manifest = offer.manifest if offer.retitle else offer.manifest.replacing(title=was.title)
    # Recorded first, so that the next push knows the branch as ours even if the edit fails.
    if manifest != was:
        earlier = publication_log.note(ctx, earlier.id, keep=offer.keep, kind="updated", manifest=manifest)
    title = manifest.title if manifest.title != was.title else None
    if not title and found and found.body.replace("\r\n", "\n").strip() == body:
        return earlier, "unchanged" if manifest == was else "updated"
    try:
        with connection.answers():
            forge.edit(number, title and (found.prefix if found else "") + title, body)
    except Error as error:
        message = f"The branch is pushed, but the request's text was not updated: {error.message}."
        ctx.notice("request_not_updated", message)
    return earlier, "unchanged" if manifest == was and offer.words is None else "updated"


class _Rival(Exception):
    def __init__(self, publication: Publication) -> None:
        self.publication = publication


def _open(ctx: Context, forge: Forge, offer: Offer) -> tuple[Publication, Action]:
    key = f"pub_{os.urandom(6).hex()}"
    for given_up in (each for each in publication_log.read(ctx).at(offer.place) if each.state == "abandoned"):
        if (late := _search(ctx, forge, given_up)) and late.request.state == "open":
            return _update(ctx, forge, offer, _adopt(ctx, given_up, late), late)[0], "adopted"
    try:
        mine = _claim(ctx, key, offer)
    except _Rival as rival:
        if rival.publication.state == "uncertain":
            return recover(ctx, forge, rival.publication), "adopted"
        return rival.publication, "unchanged"
    try:
        with connection.answers():
            request = forge.create(
                offer.place.branch, offer.place.base, offer.manifest.title, offer.body(key), draft=offer.draft
            )
    except Unanswered as error:
        raise _uncertain(mine, [error.message, *error.causes]) from None
    except Error as error:
        return _after_refusal(ctx, forge, mine, error), "adopted"
    return publication_log.note(ctx, key, kind="opened", request=request), "created"


def _claim(ctx: Context, key: str, offer: Offer) -> Publication:
    """Of several who try at once, the compare-and-swap here and the lease on the remote let one through."""
    remote = offer.site.remote

    def refuse_rivals(known: PublicationLog) -> None:
        for other in known.at(offer.place):
            if other.id != key and other.is_live:
                raise _Rival(other)

    facts = {"purpose": offer.purpose, "place": offer.place, "manifest": offer.manifest}
    mine = publication_log.note(ctx, key, keep=offer.keep, unless=refuse_rivals, kind="attempting", **facts)
    try:
        why = sharing.send(ctx, remote, refuse_rivals)
    except (_Rival, Error):
        publication_log.note(ctx, key, kind="refused", reason="It was not sent.")
        raise
    if why:
        message = f"Only this clone knows of the attempt, since {remote} refused the record: {why}"
        ctx.notice("records_not_sent", message)
    return mine


def _after_refusal(ctx: Context, forge: Forge, mine: Publication, error: Error) -> Publication:
    """A forge refuses a second open request for a branch, and the first is then the one to have."""
    if isinstance(error.details, ForgeDetails) and error.details.status in _DUPLICATE:
        try:
            if (found := _search(ctx, forge, mine)) and found.request.state == "open":
                return _adopt(ctx, mine, found)
        except Error as second:
            error.causes.append(f"the search for an existing request failed: {second.message}")
    reason = one_line("; ".join([error.message, *error.causes]), 400)
    publication_log.note(ctx, mine.id, kind="refused", reason=reason)
    raise Error(
        "publication_rejected",
        f"no request was opened: {error.message}",
        causes=[*error.causes, "the branch is pushed, and it is safe to try again"],
        details=error.details,
        retryable=error.retryable,
    )


def recover(ctx: Context, forge: Forge, publication: Publication) -> Publication:
    try:
        found = _search(ctx, forge, publication)
    except Error as error:
        raise _uncertain(publication, [f"the search for it failed: {error.message}", *error.causes]) from None
    if not found:
        give_up = command_line("pr", "abandon", publication.id)
        raise _uncertain(
            publication, ["a search finds none yet", f"if you see none on the forge either: {give_up}"]
        )
    return _adopt(ctx, publication, found)


def _adopt(ctx: Context, publication: Publication, found: Found) -> Publication:
    def is_known(known: PublicationLog) -> bool:
        return bool(known.publications[publication.id].request)

    return publication_log.note(ctx, publication.id, unless=is_known, kind="opened", request=found.request)


def _search(ctx: Context, forge: Forge, publication: Publication) -> Found | None:
    """Ours has our marker. If someone has edited that away: the open one, or a new one for the same
    commit.
    """
    place = publication.place
    with connection.answers():
        since = datetime.fromisoformat(publication.events[0].time) - _CLOCKS
        found = forge.search(place.branch, place.base, since)
        taken = {each.request.number for each in publication_log.read(ctx).at(place) if each.request}
        alike = [each for each in found if each.request.base in (None, place.base)]
        recent = (
            each
            for each in alike
            if each.request.head_sha == publication.manifest.head
            and each.request.number not in taken
            and (not each.created_at or datetime.fromisoformat(each.created_at) > since)
        )
        marked = (each for each in found if descriptions.marker(publication.id) in each.body)
        return next(chain(marked, (each for each in alike if each.request.state == "open"), recent), None)


def _uncertain(publication: Publication, causes: list[str]) -> Error:
    place = publication.place
    return Error(
        "publication_uncertain",
        f"a request for {place.branch} may or may not have been opened, so no second one is sent",
        causes=causes,
        details=ForgeDetails(place.provider, place.repository, publication=publication.id),
        suggest=command_line("pr", "recover", publication.id),
        retryable=True,
    )
