"""One atomic push, and finding out what became of it when git reports a failure."""

from dataclasses import dataclass

from git_agentscm.details import RemoteDetails
from git_agentscm.errors import Error, command_line
from git_agentscm.git import remotes
from git_agentscm.git.remotes import Push
from git_agentscm.git.repository import Repository
from git_agentscm.series import lease
from git_agentscm.series.current import Current
from git_agentscm.store.journal import RefUpdate
from git_agentscm.store.namespace import USE_BRANCHES


@dataclass(frozen=True)
class Delivery:
    remote: str
    # Where to read what a push to `remote` writes.
    destination: str
    prefix: str
    # The branch, the series' state, then recovery tags, resolutions and evidence. Each `old` is a lease.
    updates: list[RefUpdate]


def refuse_hidden(repo: Repository, delivery: Delivery) -> None:
    absent = [update.ref for update in delivery.updates[1:] if update.old is None]
    if absent and remotes.hides(repo, delivery.remote, absent):
        raise Error(
            "publication_rejected",
            f"{delivery.remote} hides refs under {delivery.prefix}, so the series cannot be kept there",
            causes=["nothing was pushed"],
            details=RemoteDetails(delivery.remote, absent[0]),
            suggest=USE_BRANCHES,
        )


def send(repo: Repository, delivery: Delivery, ours: Current) -> None:
    push = remotes.push(repo, delivery.remote, [update.swap for update in delivery.updates])
    if push.exit_code == 0:
        return
    branch = delivery.updates[0]
    details = RemoteDetails(delivery.remote, branch.ref, branch.old, stderr=push.stderr)
    try:
        now = remotes.list_refs(repo, delivery.destination, *(update.ref for update in delivery.updates))
    except Error:
        raise Error(
            "publication_uncertain",
            f"the push failed and {delivery.remote} no longer answers, so it may or may not have arrived",
            causes=[*push.stderr.splitlines(), "publishing again finds out, and is safe either way"],
            details=details,
            suggest=command_line("publish"),
            retryable=True,
        ) from None
    if all(now.get(update.ref) == update.new for update in delivery.updates):
        return
    details.actual = actual = now.get(branch.ref)
    if actual and any(now.get(update.ref) not in (update.old, update.new) for update in delivery.updates):
        remotes.download(repo, delivery.destination, {branch.ref: actual})
        lost = lease.strangers(repo, ours, actual)
        raise lease.advanced(repo, details, lost)
    arrived = [update.ref for update in delivery.updates if update.old != update.new == now.get(update.ref)]
    raise _refusal(delivery, push, details, arrived)


def _refusal(delivery: Delivery, push: Push, details: RemoteDetails, arrived: list[str]) -> Error:
    """Git's words choose only the advice. That the remote is unchanged was read from the remote."""
    remote, branch = delivery.remote, delivery.updates[0].ref
    said = [
        line.strip() for line in push.stderr.splitlines() if line.strip() and not line.startswith("hint:")
    ]
    blamed = {ref: why for ref, why in push.rejected.items() if "atomic" not in why}
    causes = [*(f"{ref}: {why}" for ref, why in blamed.items()), *said]
    causes.append(f"the remote still moved {', '.join(arrived)}" if arrived else "nothing was published")
    use_branches = None if delivery.prefix.startswith("refs/heads/") else USE_BRANCHES
    append = command_line("publish", "--append")
    message, suggest = f"{remote} refused the push", None
    if "support --atomic" in push.stderr:
        message = f"{remote} does not support atomic pushes, and a series is never published in parts"
        causes.append("on a server of your own, set receive.advertiseAtomic to true")
    elif not push.rejected and push.exit_code == 1:
        message = "the push was refused before it reached the remote, as by a pre-push hook"
    elif not push.rejected:
        retry = command_line("publish")
        message = f"could not push to {remote}"
        return Error(
            "subprocess_failed", message, causes=causes, details=details, suggest=retry, retryable=True
        )
    elif blamed and branch not in blamed:
        message, suggest = f"{remote} refused refs under {delivery.prefix}", use_branches
    elif list(blamed) == [branch]:
        message = f"{remote} refused the update of {branch}"
        causes.append(f"if the branch accepts only fast-forwards: {append}")
        suggest = append if "fast-forward" in blamed[branch] else None
    else:
        causes.append(f"if the branch accepts only fast-forwards: {append}")
        causes += [f"if the host accepts only branches: {use_branches}"] if use_branches else []
        suggest = use_branches if delivery.prefix in push.stderr else None
    return Error("publication_rejected", message, causes=causes, details=details, suggest=suggest)
