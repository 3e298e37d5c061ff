"""The one way out. Every push comes through `send`, which knows what it makes reachable on the remote."""

import re
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from git_agentscm.git import commits, history, hooks, refs, remotes, trees
from git_agentscm.git.errors import Error, LostRace
from git_agentscm.git.process import is_a_passing_lock, lines
from git_agentscm.git.refs import Swap
from git_agentscm.git.remotes import PushReply
from git_agentscm.store import kinds
from git_agentscm.store.namespace import USE_BRANCHES
from git_agentscm.store.remote import Remote


class Parcel(NamedTuple):
    """Refs to move on a remote, each under a lease. A branch's new tip is meant to go there. So are the
    commits in `meant`, which our records carry along. No other commit of the user's may leave.

    `originals` are revisions of commits that stay here, and leave as a squash or a copy. `for_review` says
    that a request shows the parcel's guesses to its reviewers.
    """

    updates: Sequence[Swap] = ()
    meant: Sequence[str] = ()
    originals: Sequence[str] = ()
    for_review: bool = False

    @property
    def moves(self) -> bool:
        return any(old != new for _, old, new in self.updates)


def joined(parcels: Iterable[Parcel]) -> Parcel:
    every = list(parcels)
    return Parcel(
        [update for each in every for update in each.updates],
        [commit for each in every for commit in each.meant],
        [commit for each in every for commit in each.originals],
        any(each.for_review for each in every),
    )


def leaving(remote: Remote, parcel: Parcel) -> list[str]:
    """The user's commits that the remote would gain, newest first."""
    return remote.lacks(_meant(remote, parcel))


def strays(remote: Remote, parcel: Parcel) -> list[str]:
    """The user's commits that it would gain too, and that nobody meant for it."""
    repo = remote.repo
    own = [(ref, old, new) for ref, old, new in parcel.updates if new and new != old and remote.is_ours(ref)]
    if not own:
        return []
    stops = [*_meant(remote, parcel), *(old for _, old, _ in parcel.updates if old)]
    moving = [kind for ref, _, _ in own if (kind := kinds.on_a_remote(ref))]
    tips = [new for _, _, new in own]

    def is_record(entry: str) -> bool:
        return any(kind.holds(entry) for kind in moving)

    def users(oids: list[str]) -> list[str]:
        found = commits.read_many(repo, oids)
        return [c.oid for c in found if not all(map(is_record, trees.entries(repo, c.tree)))]

    # A lease or a record carries nothing at all, and that is known without a look at the remote's branches.
    are_roots = all(not commits.read(repo, f"{tip}^{{commit}}").parents for tip in tips)
    if are_roots and kinds.KINDS["series"] not in moving:
        return users([tip for tip in tips if tip not in stops])
    return users(remote.lacks(tips, stops))


def check(remote: Remote, parcel: Parcel) -> None:
    """Raises if it has anything that must not leave. A plan asks this, too."""
    if unmeant := strays(remote, parcel):
        raise Error(
            "publication_rejected",
            f"this push would take {unmeant[0][:10]} to {remote.name}, which should not be sent there",
            causes=["nothing was pushed"],
        )
    if (tips := _meant(remote, parcel)) and parcel.moves and not parcel.for_review:
        # What only a proposal has taken there is still new to a branch.
        there = [old for ref, old, _ in parcel.updates if old and not remote.is_ours(ref)] or remote.tips
        remote.repo.guard([*tips, *parcel.originals], there, [ref for ref, _, _ in parcel.updates])


def send(remote: Remote, parcel: Parcel, confirm: Callable[[], None] = lambda: None) -> None:
    """Returns once the remote's refs have moved, all of them. What became of a failure is read back.

    Raises LostRace if one of them was no longer as leased. `remote` is then up to date for another attempt.
    `confirm` can stop the push at the last moment, after the pre-push hook.
    """
    if not parcel.moves:
        return
    check(remote, parcel)
    _run_hook(remote, parcel)
    _refuse_hidden(remote, parcel.updates)
    confirm()
    branches = any(not remote.is_ours(ref) for ref, _, _ in parcel.updates)
    reply = remotes.push(remote.repo, remote.name, parcel.updates, submodules=branches)
    if reply.exit_code == 0 and reply.accepted >= {ref for ref, _, _ in parcel.updates}:
        remote.note_moved(parcel.updates)
    else:
        _find_out(remote, parcel.updates, reply)


def in_a_sentence(error: Error) -> str:
    """Why a push failed, for a notice."""
    said = [cause for cause in error.causes if cause != "nothing was pushed"]
    advice = f" If it accepts only branches: {USE_BRANCHES}" if error.suggest == USE_BRANCHES else ""
    if isinstance(error, hooks.HookRefusal):
        return "\n".join(["the pre-push hook refused.", *said])
    if error.code == "guesses_unreviewed":
        return "; ".join([error.message, *said])
    return f"{next(iter(said), error.message)}.{advice}"


def _meant(remote: Remote, parcel: Parcel) -> list[str]:
    return [*(new for ref, _, new in parcel.updates if new and not remote.is_ours(ref)), *parcel.meant]


def _run_hook(remote: Remote, parcel: Parcel) -> None:
    """It is told of branches as git tells it, and of each commit that a record carries as of a new ref. So a
    scanner or Git LFS sees the user's commits, and none of our own.
    """
    repo, updates = remote.repo, parcel.updates
    branches = [update for update in updates if not remote.is_ours(update[0])]
    if not (branches or parcel.meant) or not hooks.exists(repo, "pre-push"):
        return
    new = set(remote.lacks(parcel.meant, [tip for _, _, tip in branches if tip]))
    carrier = next((ref for ref, _, _ in updates if remote.is_ours(ref)), "")
    carried = [(carrier, None, tip) for tip in dict.fromkeys(parcel.meant) if tip in new]
    rows = [
        f"{tip} {tip} {ref} {old or '0' * len(tip)}"
        for ref, old, tip in (*branches, *carried)
        if tip and tip != old
    ]
    if not branches and remote.accepted.issuperset(rows):
        return
    named = remote.name in remotes.names(repo)
    url = remotes.used_urls(repo, remote.name, push=True)[0] if named else remote.name
    hooks.require(
        repo,
        "pre-push",
        remote.name,
        url,
        stdin=lines(rows),
        env={remotes.LEASED: "1"},
        outcome="nothing was pushed",
        code="publication_rejected",
    )
    remote.accepted.update(rows)


def _refuse_hidden(remote: Remote, updates: Sequence[Swap]) -> None:
    """A server refuses a hidden ref but applies the rest of an atomic push, so this must be known first.
    Deleting a name below the ref asks the question and leaves nothing behind. Deleting the ref itself would
    not do: a server checks no lease on that, so it would erase what a rival push has just created.
    """
    absent = [ref for ref, old, _ in updates if not old and remote.is_ours(ref) and "/recovery/" not in ref]
    if not absent or len(updates) == 1:
        return
    probe = remotes.push(remote.repo, remote.name, [(f"{ref}/probe", None, None) for ref in absent])
    if hidden := [ref for ref in absent if "hidden ref" in probe.rejected.get(f"{ref}/probe", "")]:
        from git_agentscm.git.error_details import RemoteDetails

        raise Error(
            "publication_rejected",
            f"{remote.name} hides refs under {hidden[0].removesuffix('/evidence').partition('/series/')[0]}",
            causes=["nothing was pushed"],
            details=RemoteDetails(remote.name, hidden[0]),
            suggest=USE_BRANCHES,
        )


def _find_out(remote: Remote, updates: Sequence[Swap], reply: PushReply) -> None:
    """Returns if the push arrived after all."""
    from git_agentscm.git.error_details import RemoteDetails

    said = [row.strip() for row in reply.stderr.splitlines() if row.strip() and not row.startswith("hint:")]
    (first, lease, _), name = updates[0], remote.name
    details = RemoteDetails(name, first, lease, stderr=reply.stderr)
    try:
        remote.refresh()
    except Error as error:
        raise Error(
            "publication_uncertain",
            f"the push failed and {name} no longer answers, so it may or may not have arrived",
            causes=[*said, "run the same command again to find out; that is safe either way"],
            details=details,
            retryable=error.retryable,
        ) from None
    now = remote.listed
    details.actual = now.get(first)
    if all(now.get(ref) == new for ref, _, new in updates):
        return
    if moved := [ref for ref, old, new in updates if now.get(ref) not in (old, new)]:
        if not reply.rejected and _was_built_on(remote, updates):
            return
        message = f"{moved[0]} on {name} changed while this command ran"
        raise LostRace("remote_advanced", message, details=details, retryable=True)
    if is_a_passing_lock(reply.stderr):
        race = LostRace(
            "publication_rejected",
            f"a ref stayed locked on {name}",
            causes=said,
            details=details,
            retryable=True,
        )
        race.locked = True
        raise race
    arrived = [ref for ref, old, new in updates if old != new == now.get(ref)]
    refusal = _refusal(remote, updates, reply, said)
    refusal.details = details
    refusal.causes.append(f"the remote still moved {', '.join(arrived)}" if arrived else "nothing was pushed")
    raise refusal


def _was_built_on(remote: Remote, updates: Sequence[Swap]) -> bool:
    """Whether a branch arrived although the reply was lost, and someone has pushed on top of it since."""
    ref, old, new = updates[0]
    if remote.is_ours(ref) or not new or old == new:
        return False
    remote.fetch(ref)
    now = remote.value(ref)
    return bool(now and history.reaches(remote.repo, [now], new))


def _refusal(remote: Remote, updates: Sequence[Swap], reply: PushReply, said: list[str]) -> Error:
    """Git's words choose only the advice. That the remote is unchanged was read from the remote."""
    blamed = {ref: why for ref, why in reply.rejected.items() if "atomic" not in why}
    causes = [*(f"{ref}: {why}" for ref, why in blamed.items()), *said]
    own = [ref for ref, _, _ in updates if remote.is_ours(ref) and not ref.startswith(refs.HEADS)]
    message, suggest = f"{remote.name} refused the push", None
    if "support --atomic" in reply.stderr:
        message = f"{remote.name} does not support atomic pushes, and nothing is pushed in parts"
        causes.append("on a server of your own, set receive.advertiseAtomic to true")
    elif not reply.rejected:
        again = not remotes.is_final(reply.stderr) and "submodule" not in reply.stderr
        return Error("subprocess_failed", f"could not push to {remote.name}", causes=causes, retryable=again)
    elif re.search(r"(?i)permission denied for writing", reply.stderr):  # As Gitea says it.
        message = f"{remote.name} does not let you push"
    elif blamed and all(map(remote.is_ours, blamed)):
        message, suggest = f"{remote.name} refused refs under {remote.prefix}", USE_BRANCHES if own else None
    elif len(blamed) == 1:
        message = f"{remote.name} refused the update of {next(iter(blamed))}"
    elif own:
        causes.append(f"if the host accepts only branches: {USE_BRANCHES}")
        suggest = USE_BRANCHES if remote.prefix in reply.stderr else None
    return Error("publication_rejected", message, causes=causes, suggest=suggest)
