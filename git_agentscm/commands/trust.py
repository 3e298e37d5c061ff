"""Show, and accept, commands that came from elsewhere."""

from git_agentscm.changes import rules
from git_agentscm.changes.review import review_log
from git_agentscm.changes.review.authority import Home
from git_agentscm.core.command import Arguments, Context, Effects, Write
from git_agentscm.core.declarations import flag
from git_agentscm.core.terminal import Hints, Terminal
from git_agentscm.git import refs
from git_agentscm.git.errors import command_line, count
from git_agentscm.resolve.standing import Standing
from git_agentscm.series.checks import declared
from git_agentscm.series.model import current
from git_agentscm.series.rewrite import conflict_origins
from git_agentscm.store import trust
from git_agentscm.store.model import Model


class TrustArguments(Arguments):
    confirmed: bool = flag("Accept the commands that are shown.", "-y --yes")


class CheckCommand(Model):
    """`patch` is empty for a command of the policy."""

    patch: str
    name: str
    run: str


class TrustResult(Model):
    """`commands` are those that were waiting."""

    commands: list[CheckCommand]
    accepted: bool


def run(ctx: Context, args: TrustArguments) -> Write[TrustResult]:
    """A patch's command or check that came from another clone or an import, the policy's set-up of a new
    worktree, and its standing answers outside `land`, are not run until they have been accepted here. Without
    -y this only shows them. A command runs with your rights, and can run any file of the branch.
    """
    repo = ctx.repo
    series = current.load(ctx).series if current.bound(repo) else None
    checks = declared.checks(series) if series else ()
    commands = [CheckCommand(patch=patch.name, name=each.name, run=each.run) for patch, each in checks]
    makers = series.commands([*series.patches, *series.disabled]) if series else ()
    commands += [CheckCommand(patch=name, name="--run", run=run) for name, run in makers]
    if setup := rules.of_target(repo).work.setup:
        commands.append(CheckCommand(patch="", name="work.setup", run=setup))
    log, branch = review_log.read(ctx, Home()), refs.current_branch(repo)
    targets = [d.authority.head for d in log.current_drafts() if branch and d.first.branch == branch]
    policies = (Standing(repo, commit) for commit in (conflict_origins.policy_commit(repo), *targets))
    answers = {rule.run: name for each in policies for name, rule in each.rules.items() if rule.run}
    commands += [CheckCommand(patch="", name=f"resolve.{name}", run=run) for run, name in answers.items()]
    waiting = [each for each in commands if not trust.is_trusted(repo, each.run)]
    outcome = TrustResult(commands=waiting, accepted=args.confirmed and not ctx.planning)
    effects = Effects(writes=["config agentscm.*.trusted"] if waiting else [], requires_confirmation=True)
    return Write.of(outcome, effects, lambda: trust.grant(repo, (e.run for e in waiting if args.confirmed)))


def show(out: Terminal, result: TrustResult) -> Hints:
    if not result.commands:
        out.line("No command is waiting to be trusted.")
        return []
    number = count(len(result.commands), "command")
    out.line(f"Trusted {number}:" if result.accepted else f"{number} from another clone would run as you:")
    for command in result.commands:
        out.line("  ", ("bold", f"{command.patch or 'the policy'}: {command.name}"))
        for row in command.run.split("\n"):
            out.line("    | ", row)
    if not result.accepted:
        return [(command_line("trust", "-y"), "to accept them")]
    checks = any(each.patch and each.name != "--run" for each in result.commands)
    return [(command_line("check"), "to run them")] if checks else []


show_plan = show
