"""Every command's name, handler and one-line summary. Importing this loads no command."""

from dataclasses import dataclass, field

PROTOCOL_VERSION = 1
# Of one request.
MAX_BYTES = 1 << 20
SCHEMA_KINDS = ("bundle", "manifest", "invocation", "response", "active-state", "operation")


@dataclass(frozen=True)
class CommandEntry:
    """`handler` is `MODULE:FUNCTION`, below the package.

    `shortcuts` are command-line flags that run another command, with these arguments too, instead.
    One that is `for_programs` prints only JSON, and is not in the help. `html` gives it the flag --html.
    """

    handler: str
    summary: str
    shortcuts: dict[str, tuple[str, dict[str, object]]] = field(default_factory=dict)
    watchable: bool = False
    for_programs: bool = False
    html: bool = False
    interactive: bool = False
    # The command that answers a person instead, on a branch that has no series.
    without_series: str | None = None


COMMANDS = {
    "init": CommandEntry(
        "series.commands.init.command:init",
        "Adopt this branch's commits as a series, or fetch a published one",
    ),
    "status": CommandEntry(
        "porcelain.status:status",
        "Show where the series stands, and what to do next",
        without_series="work.status",
    ),
    "patch.list": CommandEntry("series.commands.patches.listing:list_", "List the patches, oldest first"),
    "patch.show": CommandEntry("series.commands.patches.listing:show", "Show one patch"),
    "patch.create": CommandEntry("series.commands.patches.selection:create", "Start a new patch, as a draft"),
    "patch.select": CommandEntry("series.commands.patches.selection:select", "Make a patch the active one"),
    "patch.edit": CommandEntry(
        "series.commands.patches.edit:edit", "Change a patch's purpose, status, kind, scope or checks"
    ),
    "patch.refresh": CommandEntry("series.commands.patches.refresh:refresh", "Capture changes into a patch"),
    "patch.absorb": CommandEntry(
        "series.commands.patches.absorb:absorb",
        "Put each staged hunk into the patch that last changed its lines",
    ),
    "patch.finish": CommandEntry(
        "series.commands.patches.selection:finish", "Check the series, and stop working on the active patch"
    ),
    "patch.rename": CommandEntry("series.commands.patches.edit:rename", "Give a patch another name"),
    "patch.reword": CommandEntry("series.commands.patches.edit:reword", "Change a patch's message"),
    "patch.split": CommandEntry(
        "series.commands.patches.split:split", "Make two patches of one, by paths or by hunks"
    ),
    "patch.pick": CommandEntry(
        "series.commands.patches.other_branch:pick", "Bring patches over from another branch"
    ),
    "patch.compare": CommandEntry(
        "series.commands.patches.other_branch:compare",
        "Show which patches another branch has the same, otherwise or not at all",
    ),
    "patch.move": CommandEntry("series.commands.patches.arrange:move", "Move a patch up or down the series"),
    "patch.squash": CommandEntry("series.commands.patches.arrange:squash", "Make one patch of two"),
    "patch.drop": CommandEntry("series.commands.patches.arrange:drop", "Take a patch out for good"),
    "patch.disable": CommandEntry("series.commands.patches.arrange:disable", "Take a patch out for now"),
    "patch.enable": CommandEntry("series.commands.patches.arrange:enable", "Put a disabled patch back"),
    "patch.submit": CommandEntry("forge.create:submit_patch", "Send one patch upstream, as a request"),
    "check": CommandEntry("series.commands.check:check", "Audit the series, or with -s what is staged"),
    "trust": CommandEntry("porcelain.trust:trust", "Show, and accept, commands that came from elsewhere"),
    "contract.edit": CommandEntry(
        "series.commands.documents:edit_contracts", "Require texts that the branch must keep"
    ),
    "documents": CommandEntry(
        "series.commands.documents:documents", "Generate the ledger, exports and manifest"
    ),
    "rebase": CommandEntry(
        "series.commands.rebase:rebase",
        "Move the series to a new base; with -n, forecast every patch's fate",
        shortcuts={
            "--continue": ("operation.continue", {}),
            "--skip": ("operation.skip", {}),
            "--disable": ("operation.skip", {"disable": True}),
            "--abort": ("operation.abort", {"confirmed": True}),
        },
    ),
    "operation.status": CommandEntry(
        "series.commands.operation:status", "Show the operation that is not finished"
    ),
    "operation.continue": CommandEntry(
        "series.commands.operation:continue_", "Go on after resolving a conflict, or a crash"
    ),
    "operation.skip": CommandEntry("series.commands.operation:skip", "Drop the patch in conflict, and go on"),
    "operation.abort": CommandEntry(
        "series.commands.abort:abort", "Give up the operation, and go back to before it"
    ),
    "resolve": CommandEntry(
        "porcelain.resolve.command:resolve",
        "Show a conflict with its suggestions, and accept them",
        interactive=True,
    ),
    "range-diff": CommandEntry(
        "series.commands.range_diff:range_diff", "Show what a rebase changed in each patch"
    ),
    "sync": CommandEntry(
        "porcelain.sync.command:sync", "Take in what others have published, keeping your own work"
    ),
    "publish": CommandEntry(
        "porcelain.publish.command:publish",
        "Push the branch and its series at once, erasing nobody's work",
        shortcuts={"--propose": ("pr.propose", {}), "--promote": ("pr.promote", {})},
    ),
    "log": CommandEntry("series.commands.log:log", "List operations, newest first"),
    "undo": CommandEntry("porcelain.undo:undo", "Revert a whole operation, or a landing"),
    "export": CommandEntry(
        "series.commands.export:export", "Write the patches as a quilt series or a mailbox"
    ),
    "import": CommandEntry(
        "series.commands.import_:import_", "Take in patches from quilt, a mailbox, StGit or forkctl"
    ),
    "instructions": CommandEntry(
        "series.commands.instructions:instructions", "Print the patch workflow, for a coding agent"
    ),
    "collisions": CommandEntry(
        "collisions.commands:collisions",
        "Show which branches and worktrees will conflict when they land",
        watchable=True,
    ),
    "lease.acquire": CommandEntry("leases.commands:acquire", "Hold some paths for a while, all or none"),
    "lease.renew": CommandEntry("leases.commands:renew", "Extend your leases"),
    "lease.release": CommandEntry("leases.commands:release", "Let go of your leases"),
    "lease.handoff": CommandEntry("leases.commands:handoff", "Pass your leases to someone else"),
    "lease.list": CommandEntry("leases.commands:list_", "Show who holds what, why and until when"),
    "verify": CommandEntry("evidence.verify:verify", "Run the checks, and record the results on the content"),
    "evidence.record": CommandEntry(
        "evidence.commands:record", "Report the result of something done elsewhere"
    ),
    "evidence.list": CommandEntry("evidence.commands:list_", "List what was checked on some content"),
    "evidence.show": CommandEntry("evidence.commands:show", "Show one record, and its output"),
    "gate.status": CommandEntry("landing.gate_status:status", "Show which required checks have passed"),
    "gate.post": CommandEntry("forge.commands:post", "Post that on the forge, as a commit status"),
    "skill.list": CommandEntry("work.skills.commands:list_", "List the skills, and which are adopted"),
    "skill.adopt": CommandEntry("work.skills.commands:adopt", "Adopt a skill for this repository"),
    "skill.status": CommandEntry(
        "work.skills.commands:status", "Show how far a branch has come in each skill"
    ),
    "skill.evidence": CommandEntry("work.skills.commands:evidence", "Report on one gate of a skill"),
    "workflow.list": CommandEntry(
        "evidence.workflows.commands:list_", "List the workflows, and their last runs"
    ),
    "workflow.inspect": CommandEntry(
        "evidence.workflows.commands:inspect", "Show a workflow's steps and commands"
    ),
    "workflow.run": CommandEntry("evidence.workflows.commands:run", "Run a workflow on one tree"),
    "workflow.status": CommandEntry("evidence.workflows.commands:status", "Show a run"),
    "workflow.resume": CommandEntry(
        "evidence.workflows.commands:resume", "Go on with a run that has stopped"
    ),
    "workflow.cancel": CommandEntry("evidence.workflows.commands:cancel", "End a run for good"),
    "workflow.handoff": CommandEntry(
        "evidence.workflows.commands:handoff", "Describe a run for whoever goes on with it"
    ),
    "work.start": CommandEntry("work.write_commands:start", "Say what you are setting out to do"),
    "work.checkpoint": CommandEntry(
        "work.write_commands:checkpoint", "Record decisions, blockers and the next action"
    ),
    "work.handover": CommandEntry("work.write_commands:handover", "Pass work on, or take it over"),
    "work.finish": CommandEntry("work.write_commands:finish", "End work"),
    "work.list": CommandEntry("work.read_commands:list_", "List work"),
    "work.show": CommandEntry("work.read_commands:show", "Show one piece of work"),
    "work.search": CommandEntry("work.read_commands:search", "Find work by text"),
    "work.brief": CommandEntry("work.read_commands:brief", "Catch up, in a few lines"),
    "work.usage": CommandEntry("work.write_commands:usage", "Report, or show, the tokens that work has used"),
    "work.status": CommandEntry("porcelain.agents:status", "Show where you stand, and what to do next"),
    "work.clean": CommandEntry(
        "porcelain.clean:clean", "Remove the worktrees and branches of what has landed"
    ),
    "work.why": CommandEntry("porcelain.why:why", "Find the work, and the prompt, behind a line"),
    "work.conversation": CommandEntry(
        "work.conversation_commands:show",
        "Show what was said in its sessions",
        shortcuts={"--delete": ("work.erase", {})},
    ),
    "work.erase": CommandEntry(
        "work.conversation_commands:erase", "Delete a conversation, here and where it is shared"
    ),
    "inbox.list": CommandEntry("inbox.commands:list_", "Show what is new for you"),
    "inbox.send": CommandEntry("porcelain.send:send", "Leave a message for someone"),
    "propose": CommandEntry("porcelain.propose:propose", "Put a branch up for review, or update it there"),
    "accept": CommandEntry("porcelain.accept:accept", "Approve what you were shown, and land it"),
    "timeline.capture": CommandEntry("work.timeline.commands:capture", "Save the working tree as it is"),
    "timeline.list": CommandEntry("work.timeline.commands:list_", "List the snapshots, newest first"),
    "timeline.show": CommandEntry("work.timeline.commands:show", "Show one snapshot"),
    "timeline.diff": CommandEntry(
        "work.timeline.commands:diff", "Compare a snapshot with another, or with the working tree"
    ),
    "timeline.restore": CommandEntry(
        "work.timeline.commands:restore", "Put the files back as they were in a snapshot"
    ),
    "timeline.fork": CommandEntry("work.timeline.commands:fork", "Make a new worktree from a snapshot"),
    "draft.create": CommandEntry(
        "review.commands.drafts:create", "Propose a branch, or operations on files or documents"
    ),
    "draft.update": CommandEntry("review.commands.drafts:update", "Give a draft its next revision"),
    "draft.batch": CommandEntry(
        "review.commands.draft_batch:batch", "Apply operations to drafts, all or none, and only once"
    ),
    "draft.list": CommandEntry("review.commands.show:list_drafts", "List drafts"),
    "draft.show": CommandEntry("review.commands.show:show_draft", "Show one draft"),
    "draft.reconcile": CommandEntry(
        "review.commands.reconcile:reconcile", "Compare a draft with what is there now"
    ),
    "draft.rebase": CommandEntry(
        "review.commands.reconcile:rebase", "Apply that comparison, resolving its conflicts"
    ),
    "draft.discard": CommandEntry("review.commands.drafts:discard", "Give a draft up"),
    "draft.events": CommandEntry("review.commands.draft_events:events", "Follow what happens to your drafts"),
    "review.create": CommandEntry("review.commands.reviews:create", "Submit drafts for review"),
    "review.list": CommandEntry("review.commands.show:list_reviews", "List reviews"),
    "review.show": CommandEntry(
        "review.commands.show:show_review", "Show a review, its approvals and its comments"
    ),
    "review.diff": CommandEntry("review.commands.show:diff_review", "Show the change that a review proposes"),
    "review.comment": CommandEntry("review.commands.reviews:comment", "Comment on a review"),
    "review.approve": CommandEntry("review.commands.reviews:approve", "Approve what you were shown"),
    "review.reject": CommandEntry("review.commands.reviews:reject", "Send a review back to its author"),
    "review.resubmit": CommandEntry("review.commands.reviews:resubmit", "Submit a rejected review again"),
    "review.merge": CommandEntry("landing.commands:merge", "Land exactly what you were shown"),
    "land": CommandEntry(
        "landing.commands:land", "Merge branches in order, each checked on the exact result", watchable=True
    ),
    "memory.list": CommandEntry("memory.show:list_", "List the documents that this project uses"),
    "memory.load": CommandEntry("memory.show:load", "Print documents, as this project sees them"),
    "memory.search": CommandEntry("memory.search:search", "Find documents by their words, the best first"),
    "memory.activate": CommandEntry("memory.activation:activate", "Get the sections that bear on a task"),
    "memory.index": CommandEntry(
        "memory.indexing:index", "Download a model, to find documents by meaning too"
    ),
    "memory.status": CommandEntry("memory.status:status", "Show whether there is a newer memory"),
    "memory.select": CommandEntry("memory.selection:select", "Choose the documents that this project uses"),
    "memory.bundle.create": CommandEntry("memory.bundle_commands:create", "Name a set of documents"),
    "memory.bundle.show": CommandEntry("memory.bundle_commands:show", "Show one bundle"),
    "memory.bundle.list": CommandEntry("memory.bundle_commands:list_", "List your bundles"),
    "memory.bundle.update": CommandEntry(
        "memory.bundle_commands:update", "Add documents to one, or remove some"
    ),
    "memory.bundle.delete": CommandEntry("memory.bundle_commands:delete", "Delete a bundle"),
    "memory.store": CommandEntry("memory.store:store", "Draft a new document, or a change to one"),
    "memory.export": CommandEntry("memory.export:export", "Write the documents into a folder"),
    "pr.create": CommandEntry(
        "forge.create:create", "Push a branch, and open its pull or merge request once"
    ),
    "pr.status": CommandEntry("forge.commands:status", "Show a request, and what happened after its merge"),
    "pr.list": CommandEntry("forge.commands:list_", "List requests"),
    "pr.refresh": CommandEntry("forge.commands:refresh", "Ask the forge about every open request"),
    "pr.recover": CommandEntry("forge.commands:recover", "Search for the request of an uncertain attempt"),
    "pr.abandon": CommandEntry("forge.commands:abandon", "Give up such an attempt, and allow another"),
    "pr.propose": CommandEntry("porcelain.publish.proposals:propose", "Open a rewritten series for review"),
    "pr.promote": CommandEntry("porcelain.publish.proposals:promote", "Publish it, under its original lease"),
    "activity": CommandEntry(
        "porcelain.activity.command:activity", "List what has happened, the newest first"
    ),
    "report": CommandEntry("porcelain.report:report", "Show where everything stands", html=True),
    "doctor": CommandEntry(
        "porcelain.doctor.command:doctor", "Find, and repair, what is wrong with our state"
    ),
    "gc": CommandEntry("porcelain.gc:gc", "Prune old recovery tags, snapshots and caches"),
    "hook.install": CommandEntry(
        "hooks.commands:install", "Install git's hooks, or a coding agent's, keeping what is there"
    ),
    "hook.uninstall": CommandEntry("hooks.commands:uninstall", "Remove the hooks again"),
}

COMMANDS |= {
    name: CommandEntry(handler, summary, for_programs=True)
    for name, handler, summary in (
        ("source.summary", "browse.commands:summary", "Describe the repository"),
        ("source.show", "browse.commands:show", "Show one commit"),
        ("source.file", "browse.commands:file", "Give one file of a commit"),
        ("source.tree", "browse.commands:tree", "List one folder of a commit"),
        ("source.diff", "browse.commands:diff", "List what differs between two commits"),
        ("source.history", "browse.search:history", "List a commit's history"),
        ("source.search", "browse.search:search", "Find text in a commit's files"),
        (
            "source.collisions",
            "collisions.agentscm_profile:report",
            "Give the collisions in AgentSCM's shape",
        ),
        ("source.standing", "porcelain.standing:standing", "Say how fresh this clone's knowledge is"),
        ("gate.overview", "porcelain.branch_gates:overview", "Show the gates of every branch and review"),
        ("evidence.flaky", "porcelain.standing:flaky_checks", "List the checks that pass only sometimes"),
        ("series.outlook", "porcelain.series_overview:outlook", "Show the series, with its forecast"),
        ("skill.runs", "work.skills.listing:list_", "List the runs of skills"),
        ("skill.run", "work.skills.listing:show", "Show one run of a skill"),
        ("work.shared-conversation", "work.conversation_commands:shared", "Show a shared conversation"),
        ("work.versions", "browse.insights:versions", "List the version of each piece of work"),
        ("work.insights", "browse.insights:insights", "List work, with its usage"),
        ("work.insight", "browse.insights:insight", "Show one piece of work's usage"),
        ("work.session", "browse.insights:of_session", "Show the work of an agent's session"),
        ("workflow.library", "browse.workflows:library", "List the workflows that a commit declares"),
        ("workflow.subject", "browse.workflows:subject", "Show the newest run, and its content"),
        ("workflow.changes", "browse.workflows:changes", "Show how that content differs from its target"),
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
    "inbox": "Read what is new for you, and write to others",
    "timeline": "Keep private snapshots of the working tree",
    "draft": "Propose a change to a branch or to the memory",
    "review": "Read, approve and merge drafts",
    "memory": "Read and propose shared guidance for agents",
    "memory.bundle": "Keep named sets of documents, for yourself",
    "pr": "Open and follow pull and merge requests",
    "hook": "Warn at commit and push, and have agents take leases as they edit",
}

# How the help lists the first words of the commands.
TASKS = {
    "Carry patches over upstream": "init status rebase resolve range-diff sync publish",
    "Edit the series": "patch check trust contract documents import export instructions",
    "Work side by side": "collisions lease work inbox timeline memory activity report",
    "Check": "verify evidence gate workflow skill",
    "Review and land": "propose accept draft review land pr",
    "Recover": "log undo operation doctor gc",
    "Connect": "hook mcp serve api completion demo",
}
