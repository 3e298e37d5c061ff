"""Run the checks, and record the results on the content."""

from collections.abc import Sequence
from typing import Annotated

from pydantic import Field

from git_agentscm.checks import revisions, rules
from git_agentscm.checks.rules import Check
from git_agentscm.checks.runner import Job, Runner
from git_agentscm.commands import _revisions
from git_agentscm.core import lists, narration, policy
from git_agentscm.core.command import Acting, Cli, Context, Effects, Planned, Write
from git_agentscm.core.declarations import Tool, argument, flag, option
from git_agentscm.core.forks import binding
from git_agentscm.core.terminal import Terminal
from git_agentscm.git import commits, history, refs
from git_agentscm.git.error_details import CheckDetails, CheckRun
from git_agentscm.git.errors import Error, command_line, count, invalid, not_found
from git_agentscm.git.repository import Repository
from git_agentscm.store.model import Model, Word
from git_agentscm.store.unions import EVIDENCE

_SERIES = "series"
_MOST_COMMITS = 10_000


class Running(Acting):
    jobs: int = option(1, "-j --jobs N", "How many checks run at once in disposable checkouts.", ge=1, le=64)
    force: bool = flag("Run even what has passed.")
    sign: bool | None = Field(
        None, description="Sign with git's SSH key, and reuse only what is signed. Default: agentscm.sign."
    )


class VerifyArguments(Running):
    names: list[str] = argument([], "NAME", "Default: every check.")
    rev: Word | None = option(
        None, "REV", "Check this commit, in a disposable checkout. Default: the working tree, in place."
    )
    onto: Word | None = option(
        None, "REV", "Check --rev as `land` would merge it into this commit of the target, by its policy."
    )
    each: Annotated[Word | None, Cli(metavar="[RANGE]", bare=_SERIES)] = Field(
        None,
        description="Check each commit of a range such as main..topic, oldest first, until one breaks. "
        "Without a range: each patch of the series.",
    )
    keep_going: bool = flag("With --each, go on after a commit has broken.")
    policy: Word | None = option(
        None, "REV", "Run the checks as this commit declares them. Default: as the working tree does."
    )


class Verified(Model):
    """In a plan, a check that is not `cached` would run."""

    checks: list[CheckRun]


def run(ctx: Context, args: VerifyArguments) -> Write[Verified]:
    """Runs the `[checks.NAME]` of .agentscm.toml, and records each result on the tree that was tested. With
    uncommitted changes that is the tree that committing them all gives, so the record outlives the commit.

    A gate runs in a fresh checkout if the working tree has ignored files, on which a pass must not depend.
    A pass is reused for the same tree, command and set-up, or for the same declared inputs. If any check
    does not pass, the error is `check_failed`.
    """
    repo = ctx.repo
    if args.rev and args.each:
        raise invalid("each", "--rev and --each do not go together")
    rev = _revisions.named(ctx, args.rev) or ("HEAD" if repo.bare and not args.each else None)
    branch = None if args.each else revisions.branch(repo, rev)
    if args.onto:
        if not args.rev or not rev:
            raise invalid("onto", "--onto goes with --rev")
        from git_agentscm.changes.landing import rebuilding

        onto, rev = rebuilding.merged(ctx, revisions.commit(repo, rev, "rev"), args.onto)
        args = args.replacing(policy=args.policy or onto)
    places: Sequence[tuple[str | None, str | None]] = (
        _each(ctx, args.each) if args.each else [(rev and revisions.commit(repo, rev, "rev"), None)]
    )
    checks, gated = _checks(repo, args, places[-1][0])
    runner = Runner(ctx, branch, force=args.force, sign=args.sign)
    order = [(commit, label, name) for commit, label in places for name in checks]

    def job(commit: str | None, label: str | None, name: str) -> Job:
        tree = commits.tree_of(repo, commit) if commit else runner.snapshot.tree
        return Job(name, checks[name], tree, commit, label, is_gate=name in gated)

    def plan() -> Planned[Verified]:
        runs = [runner.reusable(each) or each.skipped() for each in (job(*spot) for spot in order)]
        return Verified(checks=runs), Effects(
            writes=[EVIDENCE] if any(not run.cached for run in runs) else []
        )

    def apply() -> Verified:
        waiting, runs = order[::-1], dict[tuple[str | None, str], CheckRun]()
        broken: set[str | None] = set()

        def upcoming() -> Job | None:
            if not waiting or (broken and waiting[-1][0] not in broken and not args.keep_going):
                return None
            return job(*waiting.pop())

        def done(finished: Job, run: CheckRun) -> None:
            runs[finished.commit, finished.name] = run
            if run.result != "passed":
                broken.add(finished.commit)

        runner.run(upcoming, done, args.jobs, len(order))
        found = [runs.get((spot[0], spot[2])) or job(*spot).skipped() for spot in order]
        if broken:
            raise _failure(runner, found, each=bool(args.each))
        return Verified(checks=found)

    return Write(plan, apply)


def _checks(repo: Repository, args: VerifyArguments, tip: str | None) -> tuple[dict[str, Check], list[str]]:
    """With the names of the gates. Early commits of a range need not have the policy yet."""
    if args.policy:
        chosen = rules.read(repo, revisions.commit(repo, args.policy, "policy"), args.policy)
    else:
        chosen = rules.in_use(repo, tip)
    declared = chosen.checks
    if not declared:
        example = 'for example: [checks.test], and below it: run = "make test"'
        raise not_found(f"{policy.FILE} declares no checks", causes=[example])
    if unknown := [name for name in args.names if name not in declared]:
        raise not_found(f"there is no check {unknown[0][:100]}; there are {', '.join(declared)}")
    return {name: declared[name] for name in args.names or declared}, chosen.gates.checks


def _each(ctx: Context, span: str) -> Sequence[tuple[str, str | None]]:
    """The commits, each with its patch's name or its subject."""
    repo, names = ctx.repo, {}
    if span == _SERIES or binding.of_branch(repo, refs.current_branch(repo)):
        from git_agentscm.series.model import current

        names = {patch.commit: patch.name for patch in current.load(ctx).series.patches}
    if span == _SERIES:
        found = list(names)
    elif ".." not in span or "..." in span:
        raise invalid("each", f"--each takes a range such as main..topic, and {span} is none")
    else:
        stop, tip = (revisions.commit(repo, end or "HEAD", "each") for end in span.split("..", 1))
        found = history.walk(repo, [tip], [stop], f"--max-count={_MOST_COMMITS + 1}")[::-1]
    if not 1 <= len(found) <= _MOST_COMMITS:
        size = f"more than the limit of {_MOST_COMMITS}" if found else "no"
        raise invalid("each", f"{'the series' if span == _SERIES else span} has {size} commits")
    return [(each.oid, names.get(each.oid, each.subject)) for each in commits.read_many(repo, found)]


def _failure(runner: Runner, runs: list[CheckRun], *, each: bool) -> Error:
    bad = [run for run in runs if run.record and run.result != "passed"]
    first, causes = bad[0], []
    names = ", ".join(run.name for run in bad if run.commit == first.commit)
    message = f"{len(bad)} of {count(len(runs), 'check')} did not pass: {names}"
    if later := [run.name for run in runs if not run.commit and run.tree != runs[0].tree]:
        causes = [f"checked on the files as they were after the change: {', '.join(later)}"]
    if each and first.commit:
        message = f"the first commit on which {names} does not pass is {first.commit[:10]}, {first.subject}"
        if first.commit == runs[0].commit:
            causes = [
                f"its parent was not checked: {command_line('verify', '--rev', first.commit[:10] + '~')}"
            ]
    return Error(
        "check_failed",
        message,
        causes=causes,
        details=CheckDetails(runner.findings, runs, first.commit if each else None),
        suggest=command_line("evidence", "show", str(first.record), "--output"),
    )


def show(out: Terminal, result: Verified) -> None:
    trees, reused = {run.tree for run in result.checks}, sum(run.cached for run in result.checks)
    where = f"tree {min(trees)[:10]}" if len(trees) == 1 else count(len(trees), "tree")
    out.line(
        ("green", f"{count(len(result.checks), 'check')} passed"),
        f" on {where}",
        f", {reused} reused." if reused else ".",
    )
    lists.check_runs(out, result.checks)


def show_plan(out: Terminal, plan: Verified) -> None:
    reused = sum(run.cached for run in plan.checks)
    out.line(f"Would run {count(len(plan.checks) - reused, 'check')}, and reuse {reused}.")
    lists.check_runs(out, plan.checks, "would run")


TOOL = Tool(
    "names rev onto force identity",
    "Run the repository's declared checks on the working tree, and record the results on that content. A "
    "pass is reused. It fails with check_failed, and the details then have the output.",
    lambda d: f"{count(len(d['checks']), 'check')} passed, {narration.those(d['checks'], 'cached')} reused.",
    runs=True,
)
