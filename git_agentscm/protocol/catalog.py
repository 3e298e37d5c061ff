"""Every command's name, handler and one-line summary. Importing this loads no command."""

from dataclasses import dataclass, field

PROTOCOL_VERSION = 1
SCHEMA_KINDS = ("bundle", "manifest", "invocation", "response", "active-state", "operation")


@dataclass(frozen=True)
class Entry:
    """`shortcuts` are command-line flags that run another command, with these arguments, instead."""

    handler: str
    summary: str
    shortcuts: dict[str, tuple[str, dict[str, object]]] = field(default_factory=dict)
    watchable: bool = False


_SERIES = "git_agentscm.series.commands"
_LEASES = "git_agentscm.leases.commands"
_HOOKS = "git_agentscm.hooks.commands"

COMMANDS = {
    "init": Entry(
        f"{_SERIES}.init:init", "Adopt this branch's commits as a series, or fetch a published one"
    ),
    "status": Entry(f"{_SERIES}.status:status", "Show where the series stands, and what to do next"),
    "patch.list": Entry(f"{_SERIES}.patch:list_", "List the patches, oldest first"),
    "patch.show": Entry(f"{_SERIES}.patch:show", "Show one patch"),
    "patch.create": Entry(f"{_SERIES}.selection:create", "Start a new patch, as a draft"),
    "patch.select": Entry(f"{_SERIES}.selection:select", "Make a patch the active one"),
    "patch.edit": Entry(f"{_SERIES}.edit:edit", "Change a patch's purpose, status, kind, scope or checks"),
    "patch.refresh": Entry(f"{_SERIES}.refresh:refresh", "Capture changes into a patch"),
    "patch.finish": Entry(
        f"{_SERIES}.selection:finish", "Check the series, and stop working on the active patch"
    ),
    "patch.rename": Entry(f"{_SERIES}.edit:rename", "Give a patch another name"),
    "patch.move": Entry(f"{_SERIES}.arrange:move", "Move a patch up or down the series"),
    "patch.squash": Entry(f"{_SERIES}.arrange:squash", "Make one patch of two"),
    "patch.drop": Entry(f"{_SERIES}.arrange:drop", "Take a patch out for good"),
    "patch.disable": Entry(f"{_SERIES}.arrange:disable", "Take a patch out for now"),
    "patch.enable": Entry(f"{_SERIES}.arrange:enable", "Put a disabled patch back"),
    "check": Entry(f"{_SERIES}.check:check", "Audit the series, or with -s what is staged"),
    "trust": Entry(
        f"{_SERIES}.check:trust", "Show, and accept, the commands of checks that came from elsewhere"
    ),
    "contract.edit": Entry(f"{_SERIES}.documents:edit_contracts", "Require texts that the branch must keep"),
    "documents": Entry(f"{_SERIES}.documents:documents", "Generate the ledger, exports and manifest"),
    "rebase": Entry(
        f"{_SERIES}.rebase:rebase",
        "Move the series to a new base; with -n, forecast every patch's fate",
        shortcuts={
            "--continue": ("operation.continue", {}),
            "--skip": ("operation.skip", {}),
            "--abort": ("operation.abort", {"confirmed": True}),
        },
    ),
    "operation.status": Entry(f"{_SERIES}.operation:status", "Show the operation that is not finished"),
    "operation.continue": Entry(
        f"{_SERIES}.operation:continue_", "Go on after resolving a conflict, or a crash"
    ),
    "operation.skip": Entry(f"{_SERIES}.operation:skip", "Drop the patch in conflict, and go on"),
    "operation.abort": Entry(f"{_SERIES}.abort:abort", "Give up the operation, and go back to before it"),
    "range-diff": Entry(f"{_SERIES}.range_diff:range_diff", "Show what a rebase changed in each patch"),
    "sync": Entry(f"{_SERIES}.sync:sync", "Take in what others have published, keeping your own work"),
    "publish": Entry(
        f"{_SERIES}.publish:publish", "Push the branch and its series at once, erasing nobody's work"
    ),
    "log": Entry(f"{_SERIES}.log:log", "List operations, newest first"),
    "undo": Entry(f"{_SERIES}.undo:undo", "Revert a whole operation"),
    "export": Entry(
        "git_agentscm.exchange.export:export", "Write the patches as a quilt series or a mailbox"
    ),
    "import": Entry(
        "git_agentscm.exchange.import_:import_", "Take in patches from quilt, a mailbox, StGit or forkctl"
    ),
    "instructions": Entry(
        f"{_SERIES}.instructions:instructions", "Print the patch workflow, for a coding agent"
    ),
    "collisions": Entry(
        "git_agentscm.collisions.command:collisions",
        "Show which branches and worktrees will conflict when they land",
        watchable=True,
    ),
    "lease.acquire": Entry(f"{_LEASES}:acquire", "Hold some paths for a while, all or none"),
    "lease.renew": Entry(f"{_LEASES}:renew", "Extend your leases"),
    "lease.release": Entry(f"{_LEASES}:release", "Let go of your leases"),
    "lease.handoff": Entry(f"{_LEASES}:handoff", "Pass your leases to someone else"),
    "lease.list": Entry(f"{_LEASES}:list_", "Show who holds what, why and until when"),
    "hook.install": Entry(
        f"{_HOOKS}:install", "Install git's hooks, or a coding agent's, keeping what is there"
    ),
    "hook.uninstall": Entry(f"{_HOOKS}:uninstall", "Remove the hooks again"),
}

NOUNS = {
    "patch": "List, create, edit and arrange the series' patches",
    "contract": "Say what the branch must keep",
    "operation": "Inspect, continue or abort an operation that has stopped",
    "lease": "Hold paths, so that others keep off them",
    "hook": "Warn at commit and push, and have agents take leases as they edit",
}
