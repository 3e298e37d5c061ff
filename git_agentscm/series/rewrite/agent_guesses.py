"""An agent's answers in a rewrite: the checks that they must pass, and what it said of them."""

from git_agentscm.agents import clients
from git_agentscm.checks import rules
from git_agentscm.core import execution
from git_agentscm.core.command import Context
from git_agentscm.git import commits, trees
from git_agentscm.git.error_details import Finding
from git_agentscm.git.errors import Error
from git_agentscm.git.merging import causes
from git_agentscm.git.merging.merge import OURS
from git_agentscm.git.repository import Repository
from git_agentscm.resolve import advice, agent, choices
from git_agentscm.series.checks import declared
from git_agentscm.series.model.operation import RewriteProgress, Todo
from git_agentscm.series.model.record import Guess
from git_agentscm.series.rewrite import guessing
from git_agentscm.series.rewrite.guessing import Way
from git_agentscm.series.rewrite.replay import Replay, Step
from git_agentscm.store import cache


def way_through(ctx: Context, progress: RewriteProgress, run: Replay, step: Step, way: Way, head: str) -> Way:
    """`way` as the agent has finished it, or else as it was."""
    assert progress.agent
    repo, files = ctx.repo, advice.first_choices(way.found)
    for part in filter(None, (choices.partly(repo, each) for each in way.found)):
        files |= part.files
    known = trees.edit(repo, step.merge.tree, files)
    left = {each.path: each.reason for each in way.found if not each.candidates}
    own = [step.todo.patch.commit]
    if step.joined:  # A merge has no purpose of its own: that is in the patches whose lines conflict.
        own += causes.search(repo, step.merge, OURS, commits.read(repo, head), step.source.parents[0])()
    upstream, is_merge = run.search_upstream(step)(), bool(step.joined)
    try:
        due = checks(ctx, progress, step.todo)
        task = agent.Task(step.merge, known, left, head, own, upstream, is_merge, due, run.standing)
        reply = agent.ask(ctx, clients.find(repo, progress.agent), task)
    except Error as error:
        said = "; ".join([error.message, *error.causes])
        ctx.notice("resolver_failed", f"{step.todo.patch.name} stays in conflict: {said}.", paths=list(left))
        return way
    keep_explanation(repo, step.source.oid, head, reply.explanation)
    suggested = way.suggested | dict.fromkeys(reply.paths, "agent")
    return way._replace(tree=reply.tree, suggested=suggested, failures=(), checked=True)


def checks(ctx: Context, progress: RewriteProgress, todo: Todo) -> agent.Checks:
    series = progress.wanted(ctx.repo)
    own = series if todo.is_merge else series.replacing(patches=[todo.patch])
    commands = {f"{patch.name}: {check.name}": check.run for patch, check in declared.checks(own)}
    for name, command in commands.items():
        agent.require_trust(ctx.repo, f"the check '{name}'", command)
    # The policy's are about the whole fork, which need not pass them in the middle of a replay.
    whole = agent.Checks({}, lambda commit: [])
    if progress.takes_by_merge:
        whole = policy_checks(ctx, commits.read(ctx.repo, todo.patch.commit).parents[0])
    return agent.Checks(
        commands | whole.commands,
        lambda commit: guessing.failed_checks(ctx, progress, todo, commit) or whole.run(commit),
    )


def policy_checks(ctx: Context, declaring: str | None) -> agent.Checks:
    """The policy must be the fork's or the target's, and never the one that comes in."""
    repo, policy = ctx.repo, rules.read(ctx.repo, declaring)
    chosen = {name: each for name, each in policy.checks.items() if name in (policy.gates.checks or [name])}

    def run(commit: str) -> list[Finding]:
        failed = []
        for name, check in chosen.items():
            recipe = execution.Recipe(check.run, check.timeout, check.setup, check.env, may_write=True)
            if (ran := execution.in_checkout(repo, recipe, commit, ctx.stop)).result != "passed":
                how = ran.ended.in_words(check.timeout)
                failed.append(Finding("check_failed", name, how, output=ran.shown_output))
        return failed

    return agent.Checks({name: check.run for name, check in chosen.items()}, run)


def keep_explanation(repo: Repository, source: str, onto: str, words: str) -> None:
    """Not in the series' record, which is pushed: an agent's words can quote whatever it has read."""
    cache.write(repo, f"{source}-{onto}", words, "explanations")


def explanation(repo: Repository, guess: Guess) -> str:
    words = cache.read(repo, f"{guess.source}-{guess.onto}", "explanations")
    return words if isinstance(words, str) and "agent" in guess.rules.values() else ""
