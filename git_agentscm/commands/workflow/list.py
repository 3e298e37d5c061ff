"""List the workflows, and their last runs."""

from itertools import islice

from git_agentscm.checks.workflows import graph, runs
from git_agentscm.checks.workflows.graph import Workflow
from git_agentscm.checks.workflows.runs import RunView
from git_agentscm.core import lists, paging
from git_agentscm.core.command import Arguments, Context
from git_agentscm.core.declarations import LOCAL, Route, option
from git_agentscm.core.terminal import Hints, Terminal
from git_agentscm.git.errors import command_line, count
from git_agentscm.store.model import Model

_PAGE, _SEARCHED = 16, 256


class WorkflowListArguments(Arguments):
    before: int | None = option(None, "RUN", "Only older runs.", ge=1)
    q: str = option("", "--search TEXT", "Only runs with this in their id, workflow, commit, tree or state.")


class WorkflowList(Model):
    """`runs` has the newest first. `next_cursor` is the `before` of the next page.

    A search reads at most 256 runs for a page. If that cuts it short, `searched_to` is the last that it read.
    """

    workflows: list[Workflow]
    runs: list[RunView]
    next_cursor: int | None
    searched_to: int | None


def run(ctx: Context, args: WorkflowListArguments) -> WorkflowList:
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
        workflows=list(graph.declared(repo).values()),
        runs=found[:_PAGE],
        next_cursor=found[_PAGE - 1].run_id if found[_PAGE:] else stopped,
        searched_to=stopped,
    )


def show(out: Terminal, result: WorkflowList) -> Hints:
    out.line(f"{count(len(result.workflows), 'workflow')} in .agentscm.toml.")
    out.table(
        [(("bold", w.name), count(len(w.steps), "step"), w.description or "") for w in result.workflows]
    )
    if result.runs:
        out.gap()
    out.table(
        [
            (
                f"run {r.run_id}",
                ("bold", r.workflow),
                lists.state(r.state),
                f"tree {r.tree[:10]}",
                ("dim", r.started_at),
            )
            for r in result.runs
        ]
    )
    if result.next_cursor:
        return [(command_line("workflow", "list", "--before", str(result.next_cursor)), "for older runs")]
    return []


ROUTES = [Route(f"{LOCAL}skill-workflows", "before q")]
