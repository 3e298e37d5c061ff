"""Every command's name, handler and one-line summary. Importing this loads no command."""

from dataclasses import dataclass, field

PROTOCOL_VERSION = 1
SCHEMA_KINDS = ("bundle", "manifest", "invocation", "response", "active-state", "operation")


@dataclass(frozen=True)
class Entry:
    """`shortcuts` are command-line flags that run another command, with these arguments too, instead.

    One that is `for_programs` prints only JSON, and is not in the help. `html` gives it the flag --html.
    """

    handler: str
    summary: str
    shortcuts: dict[str, tuple[str, dict[str, object]]] = field(default_factory=dict)
    watchable: bool = False
    for_programs: bool = False
    html: bool = False


_SERIES = "git_agentscm.series.commands"
_LEASES = "git_agentscm.leases.commands"
_HOOKS = "git_agentscm.hooks.commands"
_EVIDENCE = "git_agentscm.evidence"
_SKILLS = "git_agentscm.skills.commands"
_WORKFLOWS = "git_agentscm.workflows.commands"
_WORK = "git_agentscm.work"
_REVIEW = "git_agentscm.review.commands"
_FORGE = "git_agentscm.forge"
_LANDING = "git_agentscm.landing"
_MEMORY = "git_agentscm.memory"
_TIMELINE = "git_agentscm.timeline.commands"

COMMANDS = {
    "init": Entry(
        f"{_SERIES}.init:init", "Adopt this branch's commits as a series, or fetch a published one"
    ),
    "status": Entry(
        "git_agentscm.overview.status:status", "Show where the series stands, and what to do next"
    ),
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
    "patch.submit": Entry(f"{_FORGE}.offering:submit_patch", "Send one patch upstream, as a request"),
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
    "sync": Entry(
        "git_agentscm.sharing.sync:sync", "Take in what others have published, keeping your own work"
    ),
    "publish": Entry(
        "git_agentscm.sharing.publish:publish",
        "Push the branch and its series at once, erasing nobody's work",
        shortcuts={"--propose": ("pr.propose", {}), "--promote": ("pr.promote", {})},
    ),
    "log": Entry(f"{_SERIES}.log:log", "List operations, newest first"),
    "undo": Entry(f"{_LANDING}.undo:undo", "Revert a whole operation, or a landing"),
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
    "verify": Entry(f"{_EVIDENCE}.verify:verify", "Run the checks, and record the results on the content"),
    "evidence.record": Entry(f"{_EVIDENCE}.commands:record", "Report the result of something done elsewhere"),
    "evidence.list": Entry(f"{_EVIDENCE}.commands:list_", "List what was checked on some content"),
    "evidence.show": Entry(f"{_EVIDENCE}.commands:show", "Show one record, and its output"),
    "gate.status": Entry(f"{_LANDING}.gate_status:status", "Show which required checks have passed"),
    "gate.post": Entry(f"{_FORGE}.commands:post", "Post that on the forge, as a commit status"),
    "skill.list": Entry(f"{_SKILLS}:list_", "List the skills, and which are adopted"),
    "skill.adopt": Entry(f"{_SKILLS}:adopt", "Adopt a skill for this repository"),
    "skill.status": Entry(f"{_SKILLS}:status", "Show how far a branch has come in each skill"),
    "skill.evidence": Entry(f"{_SKILLS}:evidence", "Report on one gate of a skill"),
    "workflow.list": Entry(f"{_WORKFLOWS}:list_", "List the workflows, and their last runs"),
    "workflow.inspect": Entry(f"{_WORKFLOWS}:inspect", "Show a workflow's steps and commands"),
    "workflow.run": Entry(f"{_WORKFLOWS}:run", "Run a workflow on one tree"),
    "workflow.status": Entry(f"{_WORKFLOWS}:status", "Show a run"),
    "workflow.resume": Entry(f"{_WORKFLOWS}:resume", "Go on with a run that has stopped"),
    "workflow.cancel": Entry(f"{_WORKFLOWS}:cancel", "End a run for good"),
    "workflow.handoff": Entry(f"{_WORKFLOWS}:handoff", "Describe a run for whoever goes on with it"),
    "work.start": Entry(f"{_WORK}.writing:start", "Say what you are setting out to do"),
    "work.checkpoint": Entry(f"{_WORK}.writing:checkpoint", "Record decisions, blockers and the next action"),
    "work.handover": Entry(f"{_WORK}.writing:handover", "Pass work on, or take it over"),
    "work.finish": Entry(f"{_WORK}.writing:finish", "End work"),
    "work.list": Entry(f"{_WORK}.reading:list_", "List work"),
    "work.show": Entry(f"{_WORK}.reading:show", "Show one piece of work"),
    "work.search": Entry(f"{_WORK}.reading:search", "Find work by text"),
    "work.brief": Entry(f"{_WORK}.reading:brief", "Catch up, in a few lines"),
    "work.usage": Entry(f"{_WORK}.writing:usage", "Report, or show, the tokens that work has used"),
    "timeline.capture": Entry(f"{_TIMELINE}:capture", "Save the working tree as it is"),
    "timeline.list": Entry(f"{_TIMELINE}:list_", "List the snapshots, newest first"),
    "timeline.show": Entry(f"{_TIMELINE}:show", "Show one snapshot"),
    "timeline.diff": Entry(f"{_TIMELINE}:diff", "Compare a snapshot with another, or with the working tree"),
    "timeline.restore": Entry(f"{_TIMELINE}:restore", "Put the files back as they were in a snapshot"),
    "timeline.fork": Entry(f"{_TIMELINE}:fork", "Make a new worktree from a snapshot"),
    "draft.create": Entry(
        f"{_REVIEW}.drafts:create", "Propose a branch, or operations on files or documents"
    ),
    "draft.update": Entry(f"{_REVIEW}.drafts:update", "Give a draft its next revision"),
    "draft.batch": Entry(f"{_REVIEW}.drafts:batch", "Apply operations to drafts, all or none, and only once"),
    "draft.list": Entry(f"{_REVIEW}.reading:list_drafts", "List drafts"),
    "draft.show": Entry(f"{_REVIEW}.reading:show_draft", "Show one draft"),
    "draft.reconcile": Entry(f"{_REVIEW}.reconcile:reconcile", "Compare a draft with what is there now"),
    "draft.rebase": Entry(f"{_REVIEW}.reconcile:rebase", "Apply that comparison, resolving its conflicts"),
    "draft.discard": Entry(f"{_REVIEW}.drafts:discard", "Give a draft up"),
    "draft.events": Entry(f"{_REVIEW}.stream:events", "Follow what happens to your drafts"),
    "review.create": Entry(f"{_REVIEW}.reviews:create", "Submit drafts for review"),
    "review.list": Entry(f"{_REVIEW}.reading:list_reviews", "List reviews"),
    "review.show": Entry(f"{_REVIEW}.reading:show_review", "Show a review, its approvals and its comments"),
    "review.diff": Entry(f"{_REVIEW}.reading:diff_review", "Show the change that a review proposes"),
    "review.comment": Entry(f"{_REVIEW}.reviews:comment", "Comment on a review"),
    "review.approve": Entry(f"{_REVIEW}.reviews:approve", "Approve what you were shown"),
    "review.reject": Entry(f"{_REVIEW}.reviews:reject", "Send a review back to its author"),
    "review.resubmit": Entry(f"{_REVIEW}.reviews:resubmit", "Submit a rejected review again"),
    "review.merge": Entry(f"{_LANDING}.commands:merge", "Land exactly what you were shown"),
    "land": Entry(f"{_LANDING}.commands:land", "Merge branches in order, each checked on the exact result"),
    "memory.list": Entry(f"{_MEMORY}.reading:list_", "List the documents that this project uses"),
    "memory.load": Entry(f"{_MEMORY}.reading:load", "Print documents, as this project sees them"),
    "memory.search": Entry(f"{_MEMORY}.search:search", "Find documents by their words, the best first"),
    "memory.store": Entry(f"{_MEMORY}.store:store", "Draft a new document, or a change to one"),
    "memory.export": Entry(f"{_MEMORY}.export:export", "Write the documents into a folder"),
    "pr.create": Entry(f"{_FORGE}.offering:create", "Push a branch, and open its pull or merge request once"),
    "pr.status": Entry(f"{_FORGE}.commands:status", "Show a request, and what happened after its merge"),
    "pr.list": Entry(f"{_FORGE}.commands:list_", "List requests"),
    "pr.refresh": Entry(f"{_FORGE}.commands:refresh", "Ask the forge about every open request"),
    "pr.recover": Entry(f"{_FORGE}.commands:recover", "Search for the request of an uncertain attempt"),
    "pr.abandon": Entry(f"{_FORGE}.commands:abandon", "Give up such an attempt, and allow another"),
    "pr.propose": Entry("git_agentscm.sharing.proposals:propose", "Open a rewritten series for review"),
    "pr.promote": Entry("git_agentscm.sharing.proposals:promote", "Publish it, under its original lease"),
    "report": Entry("git_agentscm.overview.report:report", "Show where everything stands", html=True),
    "doctor": Entry("git_agentscm.upkeep.doctor:doctor", "Find, and repair, what is wrong with our state"),
    "gc": Entry("git_agentscm.upkeep.pruning:gc", "Prune old recovery tags, snapshots and caches"),
    "hook.install": Entry(
        f"{_HOOKS}:install", "Install git's hooks, or a coding agent's, keeping what is there"
    ),
    "hook.uninstall": Entry(f"{_HOOKS}:uninstall", "Remove the hooks again"),
}

COMMANDS |= {
    name: Entry(f"git_agentscm.{handler}", summary, for_programs=True)
    for name, handler, summary in (
        ("source.summary", "source.commands:summary", "Describe the repository"),
        ("source.show", "source.commands:show", "Show one commit"),
        ("source.file", "source.commands:file", "Give one file of a commit"),
        ("source.tree", "source.commands:tree", "List one folder of a commit"),
        ("source.diff", "source.commands:diff", "List what differs between two commits"),
        ("source.history", "source.finding:history", "List a commit's history"),
        ("source.search", "source.finding:search", "Find text in a commit's files"),
        ("series.outlook", "overview.series:outlook", "Show the series, with its forecast"),
        ("skill.runs", "skills.listing:list_", "List the runs of skills"),
        ("skill.run", "skills.listing:show", "Show one run of a skill"),
        ("work.versions", "work.insights:versions", "List the version of each piece of work"),
        ("work.insights", "work.insights:insights", "List work, with its usage"),
        ("work.insight", "work.insights:insight", "Show one piece of work's usage"),
        ("work.session", "work.insights:of_session", "Show the work of an agent's session"),
        ("workflow.library", "workflows.inspection:library", "List the workflows that a commit declares"),
        ("workflow.subject", "workflows.inspection:subject", "Show the newest run, and its content"),
        ("workflow.changes", "workflows.inspection:changes", "Show how that content differs from its target"),
    )
}

NOUNS = {
    "source": "Read commits and their files",
    "series": "Read the series",
    "patch": "List, create, edit and arrange the series' patches",
    "contract": "Say what the branch must keep",
    "operation": "Inspect, continue or abort an operation that has stopped",
    "lease": "Hold paths, so that others keep off them",
    "evidence": "Record and inspect what was checked",
    "gate": "See what the policy still asks for",
    "skill": "Follow a procedure, such as the way to a merged pull request",
    "workflow": "Run checks that depend on one another",
    "work": "Keep a record that another agent can pick up",
    "timeline": "Keep private snapshots of the working tree",
    "draft": "Propose a change to a branch or to the memory",
    "review": "Read, approve and merge drafts",
    "memory": "Read and propose shared guidance for agents",
    "pr": "Open and follow pull and merge requests",
    "hook": "Warn at commit and push, and have agents take leases as they edit",
}

# How the help lists the first words of the commands.
TASKS = {
    "Carry patches over upstream": "init status rebase range-diff sync publish",
    "Edit the series": "patch check trust contract documents import export instructions",
    "Work side by side": "collisions lease work timeline memory report",
    "Check": "verify evidence gate workflow skill",
    "Review and land": "draft review land pr",
    "Recover": "log undo operation doctor gc",
    "Connect": "hook mcp serve api completion demo",
}
