"""Publications on the git remote, where an attempt holds back every other clone's."""

from collections.abc import Callable

from git_agentscm.core.command import Context
from git_agentscm.core.forks import outline
from git_agentscm.forge import statuses
from git_agentscm.forge.publication_log import REF, PublicationLog
from git_agentscm.forge.records import PUBLICATIONS
from git_agentscm.git.error_details import RemoteDetails
from git_agentscm.git.errors import Error, LostRace
from git_agentscm.store import outbox, push, unions
from git_agentscm.store.outbox import Outbox, subject_of
from git_agentscm.store.push import Parcel
from git_agentscm.store.remote import Remote


def take_in(ctx: Context, name: str) -> PublicationLog:
    """A plan moves no ref. Statuses are judged on everyone's evidence."""
    remote = Remote(ctx.repo, name)
    if ctx.planning:
        remote.fetch(REF)
    elif statuses.enabled(ctx.repo):
        outbox.take_in(remote, unions.EVIDENCE)
    return PublicationLog(ctx.repo, outbox.take_in(remote, REF, planning=ctx.planning).commit)


def parcel(remote: Remote, commit: str | None) -> Parcel:
    """A publication goes only to the remote that its branch was pushed to."""
    box = Outbox(remote, REF, commit)
    touched, held_back, kept = set(map(subject_of, box.news)), box.foreign_subjects(), list[str]()
    states = list[str]()
    for each in PublicationLog(remote.repo, commit).publications.values() if touched else ():
        if (subject := f"{PUBLICATIONS}/{each.id}") not in touched - held_back:
            continue
        if box.is_there(subject) or any(map(remote.has, each.heads)):
            proposals = [event.manifest.proposal for event in each.events if event.manifest]
            kept += [*each.heads, *(p.follows for p in proposals if p and p.follows)]
            states += [proposal.state for proposal in proposals if proposal]
        else:
            held_back.add(subject)
    disabled = [p.commit for state in states for p in outline.read(remote.repo, state, "a proposal").disabled]
    return box.parcel(box.events(held_back), [*kept, *disabled], states)


def send(ctx: Context, name: str, check: Callable[[PublicationLog], None] = lambda _: None) -> str | None:
    """Returns why the remote refuses them, if it does. `check` sees the union before each push."""
    remote = Remote(ctx.repo, name)

    def choose(commit: str | None) -> Parcel:
        check(PublicationLog(ctx.repo, commit))
        return parcel(remote, commit)

    try:
        outbox.send(remote, REF, choose)
    except Error as error:
        if isinstance(error, LostRace) or not isinstance(error.details, RemoteDetails):
            raise
        return push.in_a_sentence(error)
    return None


def send_if_possible(ctx: Context, remote: str) -> None:
    """For what has already happened, and is recorded here."""
    try:
        why = send(ctx, remote)
    except Error as error:
        why = error.message
    if why:
        ctx.notice_once("records_not_sent", f"Your publications did not reach {remote}: {why}")
