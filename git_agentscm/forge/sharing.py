"""Publications on the git remote, where an attempt holds back every other clone's."""

from collections.abc import Callable

from git_agentscm.command import Context
from git_agentscm.errors import Error
from git_agentscm.forge import statuses
from git_agentscm.forge.ledger import REF, Ledger
from git_agentscm.git import refs, remotes
from git_agentscm.review import remote as remote_
from git_agentscm.store import namespace, unions

_ATTEMPTS = 12


def take_in(ctx: Context, remote: str) -> Ledger:
    """A plan moves no ref, and is quarantined from here on. Statuses are judged on everyone's evidence."""
    repo, more = ctx.repo, [unions.EVIDENCE] * statuses.enabled(ctx.repo)
    reading = remote_.read(repo, remote, [REF, *more])
    theirs = reading.value(REF)
    if not ctx.planning:
        for ref in more:
            unions.absorb(repo, ref, reading.value(ref))
        return Ledger(repo, unions.absorb(repo, REF, theirs)[0])
    repo.quarantine()
    return Ledger(repo, unions.union(repo, REF, refs.get(repo, REF), theirs))


def send(ctx: Context, remote: str, check: Callable[[Ledger], None] = lambda _: None) -> str | None:
    """Returns why the remote refuses them, if it does. `check` sees the union before each push."""
    repo, refused, why = ctx.repo, list[str | None](), ""
    for attempt in range(_ATTEMPTS):
        try:
            reading = remote_.read(repo, remote, [REF])
        except Error as error:
            if error.code != "remote_advanced":
                raise
            continue
        theirs = reading.value(REF)
        both = unions.absorb(repo, REF, theirs)[0]
        check(Ledger(repo, both))
        if both == theirs:
            return None
        if theirs in refused:
            return why + f". If it accepts only branches: {namespace.USE_BRANCHES}" * (
                reading.name(REF) == REF
            )
        push = remotes.push(
            repo, remote, [(reading.name(REF), theirs, both)], "--no-verify", "--recurse-submodules=no"
        )
        if not push.exit_code:
            return None
        refused, why = [theirs] * (not unions.is_a_lock([push.stderr])), push.why
        unions.back_off(attempt)
    raise Error("remote_advanced", f"the publications kept changing on {remote}", retryable=True)


def send_if_possible(ctx: Context, remote: str) -> None:
    """For what has already happened, and is recorded here."""
    try:
        why = send(ctx, remote)
    except Error as error:
        why = error.message
    if why and all(notice.code != "records_not_sent" for notice in ctx.notices):
        ctx.notice("records_not_sent", f"Your publications did not reach {remote}: {why}")
