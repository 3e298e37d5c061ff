from itertools import islice
from typing import Annotated, Literal

from pydantic import Field

from git_agentscm.core import actor, paging
from git_agentscm.core.command import Acting, Arguments, Change, Cli, Context, Effects, Findings
from git_agentscm.evidence import revisions
from git_agentscm.evidence.runner import Runner
from git_agentscm.evidence.verify import Running
from git_agentscm.evidence.workflows import driver, graph, runs
from git_agentscm.evidence.workflows.graph import Workflow
from git_agentscm.evidence.workflows.runs import Run, RunView
from git_agentscm.git import commits
from git_agentscm.git.checkout import snapshots
from git_agentscm.git.errors import Error
from git_agentscm.store import documents
from git_agentscm.store.model import Model, Name, Oid, Word
from git_agentscm.store.unions import EVIDENCE

_PAGE, _SEARCHED = 16, 256

WorkflowName = Annotated[Name, Cli(positional=True, metavar="NAME"), Field(description="The workflow.")]
RunId = Annotated[
    int | None, Cli(positional=True, metavar="RUN"), Field(ge=1, description="Default: the newest.")
]


class WorkflowListArguments(Arguments):
    before: Annotated[int | None, Cli(metavar="RUN")] = Field(None, ge=1, description="Only older runs.")
    q: Annotated[str, Cli(("--search",), "TEXT")] = Field(
        "", description="Only runs with this in their id, workflow, commit, tree or state."
    )


class InspectArguments(Arguments):
    name: WorkflowName


class WorkflowRunArguments(Running):
    name: WorkflowName
    rev: Annotated[Word | None, Cli(metavar="REV")] = Field(
        None, description="Run on this commit, in disposable checkouts. Default: the working tree, in place."
    )


class OneRunArguments(Arguments):
    run_id: RunId = None


class ResumeArguments(OneRunArguments, Running):
    retry: bool = Field(False, description="Run the steps that failed again.")


class CancelArguments(OneRunArguments, Acting):
    pass


class WorkflowList(Model):
    """`runs` has the newest first. `next_cursor` is the `before` of the next page.

    A search reads at most 256 runs for a page. If that cuts it short, `searched_to` is the last that it read.
    """

    type: Literal["workflow_list"] = "workflow_list"
    workflows: list[Workflow]
    runs: list[RunView]
    next_cursor: int | None
    searched_to: int | None


class Inspection(Workflow):
    type: Literal["workflow_inspect"] = "workflow_inspect"
    admission: Literal["not_assessed"] = "not_assessed"


class RunResult(RunView):
    type: Literal["workflow_run"] = "workflow_run"


class RunStatus(RunView, Findings):
    type: Literal["workflow_status"] = "workflow_status"

    @property
    def failing(self) -> bool:
        """If the run has not passed."""
        return self.state != "passed"


class RunPlan(Effects):
    """The steps that are not finished: those whose evidence would be reused, and the rest."""

    type: Literal["workflow_run_plan"] = "workflow_run_plan"
    workflow: str
    tree: Oid
    reused: list[str]
    to_run: list[str]


class CancelPlan(RunView, Effects):
    type: Literal["workflow_cancel_plan"] = "workflow_cancel_plan"


class Handoff(RunView):
    """`remaining` has each step that has not passed, with its definition. `commit` has the run's content."""

    type: Literal["workflow_handoff"] = "workflow_handoff"
    remaining: list[graph.WorkflowStep]
    working_tree_matches: bool


def list_(ctx: Context, args: WorkflowListArguments) -> WorkflowList:
    """The `[workflows.NAME]` of .agentscm.toml, and the last 16 runs in any worktree of this clone."""
    repo = ctx.repo
    numbers = [number for number in runs.ids(repo) if not args.before or number < args.before]
    wanted = paging.search_text(args.q)

    def matches(run: RunView) -> bool:
        texts = (str(run.run_id), run.workflow.casefold(), run.commit, run.tree, run.state)
        return wanted == f"#{run.run_id}" or any(wanted in text for text in texts)

    read = (runs.view(repo, runs.load(repo, number)) for number in numbers[:_SEARCHED])
    found = list(islice(filter(matches, read), _PAGE + 1))
    stopped = numbers[_SEARCHED - 1] if numbers[_SEARCHED:] and not found[_PAGE:] else None
    return WorkflowList(
        workflows=list(graph.declared(repo, repo.resolve("HEAD") if repo.bare else None).values()),
        runs=found[:_PAGE],
        next_cursor=found[_PAGE - 1].run_id if found[_PAGE:] else stopped,
        searched_to=stopped,
    )


def inspect(ctx: Context, args: InspectArguments) -> Inspection:
    """Runs nothing."""
    repo = ctx.repo
    return Inspection(**dict(graph.named(repo, args.name, repo.resolve("HEAD") if repo.bare else None)))


def run(ctx: Context, args: WorkflowRunArguments) -> Change[RunPlan, RunResult]:
    """Each step is a check, and is recorded and reused as by `verify`. A step that fails holds up those that
    need it, unless it is optional. The run stays bound to the content that it began with.
    """
    repo = ctx.repo
    rev = args.rev or ("HEAD" if repo.bare else None)
    commit = revisions.commit(repo, rev, "rev") if rev else None
    workflow = graph.named(repo, args.name, commit)
    me, branch = actor.identify(repo, args.identity).name, revisions.branch(repo, rev)
    runner = Runner(ctx, me, branch, force=args.force, sign=args.sign)
    commit = commit or runner.snapshot.commit(repo)
    new = Run(
        id=0,
        workflow=workflow,
        tree=commits.tree_of(repo, commit),
        commit=commit,
        branch=branch,
        in_place=not rev,
        by=me,
        started_at=documents.now(),
    )
    return Change(
        lambda: _plan(runner, new),
        lambda: RunResult(**dict(driver.drive(runner, runs.create(repo, new).id, args.jobs))),
    )


def status(ctx: Context, args: OneRunArguments) -> RunStatus:
    """A run whose process is gone shows as interrupted."""
    return RunStatus(**dict(runs.view(ctx.repo, runs.load(ctx.repo, args.run_id))))


def resume(ctx: Context, args: ResumeArguments) -> Change[RunPlan, RunResult]:
    """Repeats no finished step. It uses the run's own content and commands, in disposable checkouts if this
    working tree has other content, so it works from any worktree of the clone.
    """
    repo, found = ctx.repo, runs.load(ctx.repo, args.run_id)
    if found.cancelled_by:
        raise Error("precondition_failed", f"run {found.id} was cancelled by {found.cancelled_by}")
    if runs.is_running(repo, found.id):
        raise runs.still_running(found.id)
    runner = Runner(
        ctx, actor.identify(repo, args.identity).name, found.branch, force=args.force, sign=args.sign
    )
    return Change(
        lambda: _plan(runner, found.model_copy(update=driver.afresh(runner, found, retry=args.retry))),
        lambda: RunResult(**dict(driver.drive(runner, found.id, args.jobs, retry=args.retry))),
    )


def cancel(ctx: Context, args: CancelArguments) -> Change[CancelPlan, RunResult]:
    """The steps that are running are ended, with their processes. Evidence of finished ones stays."""
    repo, found = ctx.repo, runs.load(ctx.repo, args.run_id)
    me, shown = actor.identify(repo, args.identity).name, runs.view(repo, found)
    if shown.state in ("passed", "failed"):
        raise Error("precondition_failed", f"run {found.id} has already {shown.state}")

    def apply() -> RunResult:
        cancelled = runs.change(repo, found.id, lambda old: {"cancelled_by": old.cancelled_by or me})
        return RunResult(**dict(runs.view(repo, cancelled)))

    return Change(lambda: CancelPlan(**dict(shown), writes=[f"{runs.REFS}{found.id}"]), apply)


def handoff(ctx: Context, args: OneRunArguments) -> Handoff:
    """What someone needs to take a run on: its content, what has passed, and the commands that remain."""
    repo, found = ctx.repo, runs.load(ctx.repo, args.run_id)
    states = found.states()
    return Handoff(
        **dict(runs.view(repo, found)),
        remaining=[step for step in found.workflow.steps if states[step.name] != "passed"],
        working_tree_matches=not repo.bare and snapshots.take(repo).tree == found.tree,
    )


def _plan(runner: Runner, run: Run) -> RunPlan:
    states = run.states()
    waiting = [step for step in run.workflow.steps if states[step.name] == "pending"]
    reused = [step.name for step in waiting if runner.reusable(driver.job(runner, run, step))]
    to_run = [step.name for step in waiting if step.name not in reused]
    writes = [f"{runs.REFS}{run.id or runs.next_id(runner.repo)}", *([EVIDENCE] if to_run else [])]
    return RunPlan(workflow=run.workflow.name, tree=run.tree, reused=reused, to_run=to_run, writes=writes)
