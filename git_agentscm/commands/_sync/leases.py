"""Making a remote this clone's authority for leases, once `sync` has seen that the team keeps them there."""

from git_agentscm.core import actor
from git_agentscm.core.command import Context
from git_agentscm.git.errors import Error
from git_agentscm.leases.authority import REF, SETTING, LeaseAuthority
from git_agentscm.leases.table import Lease
from git_agentscm.store.remote import Remote


def is_due(remote: Remote) -> bool:
    return bool(remote.value(REF)) and SETTING.lower() not in remote.repo.settings


def adopt(ctx: Context, remote: Remote) -> None:
    """The leases that are held in this clone move there too, where their paths are free."""
    repo, lost = ctx.repo, list[Lease]()
    try:
        own = LeaseAuthority(repo).read().table.leases
        moved = LeaseAuthority(repo, remote.name).change(
            actor.identify(repo), lambda editor: editor.take_in(own)
        )
        lost = [lease for lease in own if lease.paths not in (each.paths for each in moved)]
    except Error as error:
        ctx.notice("records_not_sent", f"This clone's leases did not reach {remote.name}: {error.message}.")
    repo.configure(SETTING, remote.name)
    message = f"{remote.name} keeps leases, so this clone now uses those: {SETTING} is set."
    if paths := [path for lease in lost for path in lease.paths]:
        message += f" Someone else there holds {', '.join(paths[:10])}."
    ctx.notice("leases_shared", message, paths=paths)
