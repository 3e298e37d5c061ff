from git_agentscm.git.errors import command_line, count
from git_agentscm.interfaces.render import lists
from git_agentscm.interfaces.terminal import Terminal
from git_agentscm.leases.commands import Leases


def lease_list(out: Terminal, result: Leases) -> lists.Hints:
    number = count(len(result.leases), "lease") if result.leases else "No leases"
    out.line(f"{number}{_where(result)}. You are {result.identity}.")
    _details(out, result)
    return [] if result.leases else [(command_line("lease", "acquire", "PATH"), "to take one")]


def lease_acquire(out: Terminal, result: Leases) -> None:
    _show(out, result, out.did("Acquired", "Would acquire"))


def lease_renew(out: Terminal, result: Leases) -> None:
    _show(out, result, out.did("Renewed", "Would renew"))


def lease_release(out: Terminal, result: Leases) -> None:
    verb = out.did("Released", "Would release")
    paths = sorted({path for lease in result.leases for path in lease.paths})
    if not paths:
        out.line(f"{result.identity} holds nothing to release{_where(result)}.")
        return
    out.line(f"{verb} {count(len(paths), 'path')}{_where(result)}.")
    lists.some(out, paths, "    ")
    _details(out, result.model_copy(update={"leases": []}))


def lease_handoff(out: Terminal, result: Leases) -> None:
    _show(out, result, out.did("Handed off", "Would hand off"))


def _show(out: Terminal, result: Leases, verb: str) -> None:
    out.line(f"{verb} {count(len(result.leases), 'lease')}{_where(result)}.")
    _details(out, result)


def _where(result: Leases) -> str:
    return f" on {result.remote}" if result.remote else ""


def _details(out: Terminal, result: Leases) -> None:
    for lease in result.leases:
        out.gap()
        you = " (you)" if lease.mine else ""
        lists.lease(out, lease.holder + you, lease.paths, lease.reason, lease.expires_at)
        lists.labelled(out, "generation", [str(lease.generation)])
    if result.events:
        out.gap()
    for event in result.events:
        to = f" to {event.new_holder}" if event.new_holder else ""
        moved = f"{', '.join(event.paths)} from {event.previous_holder}{to}"
        why = f" ({event.reason})" if event.reason else ""
        out.line(("dim", event.time), " ", ("yellow", event.kind), f" by {event.by}: {moved}{why}")
