"""Find, and repair, what is wrong with our state."""

from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Literal

from git_agentscm.changes import rules as work_rules
from git_agentscm.changes.landing import rules as landing
from git_agentscm.changes.review import rules as review
from git_agentscm.checks import rules
from git_agentscm.checks.workflows import graph
from git_agentscm.commands._doctor import locks, stored_state
from git_agentscm.commands._doctor.problems import Code, Fault, Repair
from git_agentscm.commands.hook._files import INSTALLED
from git_agentscm.core import policy
from git_agentscm.core.command import Arguments, Context, Effects, Findings, Planned, Write
from git_agentscm.core.declarations import flag
from git_agentscm.core.terminal import Hints, Part, Style, Terminal
from git_agentscm.git.errors import Error, command_line, count
from git_agentscm.git.repository import Repository
from git_agentscm.hooks.agents import settings, usage
from git_agentscm.hooks.agents.dialects import AGENTS
from git_agentscm.hooks.git import installation
from git_agentscm.store import documents
from git_agentscm.store.journal import RefUpdate
from git_agentscm.store.model import Model

_MANAGERS = (".pre-commit-config.yaml", "lefthook.yml", ".lefthook.yml")
_COLOURS: dict[str, Style] = {"fixed": "green", "error": "red", "warning": "yellow"}


class DoctorArguments(Arguments):
    fix: bool = flag("Repair what can be repaired without losing anything.")


class DoctorProblem(Model):
    """`fix` says what --fix does about it, and is null if that is left to you. A warning breaks no
    command.
    """

    code: Code
    severity: Literal["error", "warning"]
    subject: str
    message: str
    fix: str | None
    fixed: bool
    suggested_command: str | None


class DoctorResult(Findings):
    """`agent_hooks` has, for each agent whose hook has fired in this clone, when it last did."""

    problems: list[DoctorProblem]
    agent_hooks: dict[str, str]
    healthy: bool

    @property
    def failing(self) -> bool:
        """If an error is left."""
        return not self.healthy


def run(ctx: Context, args: DoctorArguments) -> Write[DoctorResult]:
    """Looks for stale locks, interrupted operations, damaged or orphaned state, a policy with mistakes and
    missing hooks. It needs none of that state to be readable, and contacts no remote.

    --fix deletes no commit: a ref that it takes away is kept under refs/agentscm/set-aside/. An interrupted
    operation is left for you to continue or abort.
    """

    def plan() -> Planned[DoctorResult]:
        faults = list(_faults(ctx.repo))
        repairs = [(each.subject, each.repair.moves) for each in faults if args.fix and each.repair]
        updates = [RefUpdate(ref=ref, old=old, new=new) for _, moves in repairs for ref, old, new in moves]
        effects = Effects(writes=[subject for subject, moves in repairs if not moves], ref_updates=updates)
        return _result(ctx.repo, faults, fix=False), effects

    return Write(plan, lambda: _result(ctx.repo, _faults(ctx.repo), fix=args.fix))


def _result(repo: Repository, faults: Iterable[Fault], *, fix: bool) -> DoctorResult:
    problems = [_treated(each, fix=fix) for each in faults]
    healthy = all(each.fixed or each.severity == "warning" for each in problems)
    return DoctorResult(problems=problems, agent_hooks=_fired(repo), healthy=healthy)


def _faults(repo: Repository) -> Iterator[Fault]:
    """In this order, since each repair can be in the way of the next. A check ends before its repairs."""
    checks: dict[str, Callable[[Repository], Iterator[Fault]]] = {
        "locks": locks.examine,
        "records": stored_state.damage,
        "operations": stored_state.operations,
        "orphans": stored_state.orphans,
        "policy": _policy,
        "hooks": _hooks,
        "agents": _agents,
    }
    for name, check in checks.items():
        found: list[Fault] = []
        try:
            found.extend(check(repo))
        except (Error, OSError) as error:
            found.append(Fault("not_checked", name, _said(error)))
        yield from found


def _said(error: Exception) -> str:
    return "; ".join([str(error), *(error.causes[:2] if isinstance(error, Error) else ())])


def _treated(fault: Fault, *, fix: bool) -> DoctorProblem:
    fixed, message = False, fault.message
    if fix and fault.repair:
        try:
            fault.repair.apply()
            fixed = True
        except (Error, OSError) as error:
            message += f"; the repair failed: {_said(error)}"
    return DoctorProblem(
        code=fault.code,
        severity="error" if fault.serious else "warning",
        subject=fault.subject,
        message=message,
        fix=fault.repair.description if fault.repair else None,
        fixed=fixed,
        suggested_command=fault.suggest,
    )


def _policy(repo: Repository) -> Iterator[Fault]:
    try:
        data = policy.read(repo, "HEAD" if repo.bare else None)
        for tables in (rules.Rules, review.ReviewTable, review.MemoryTable, landing.LandTable):
            rules.parse(tables, data)
        graph.of_policy(data)
        rules.parse(work_rules.WorkTables, data)
        policy.hooks(repo)
    except Error as error:
        error.raise_unless("policy_invalid")
        yield Fault("policy_invalid", policy.FILE, error.message.partition(": ")[2])


def _hooks(repo: Repository) -> Iterator[Fault]:
    """Only hooks that were once installed here are put back. A hook manager may call us instead."""
    folder, install = installation.folder(repo), command_line("hook", "install")
    server = bool(repo.bare or installation.uninstall(folder / installation.SERVER))
    managed = any(
        b"agentscm" in file.read_bytes() for name in _MANAGERS if (file := repo.cwd / name).is_file()
    )
    for name in [installation.SERVER] if server else [] if managed else installation.NAMES:
        edit = installation.install(folder / name) if repo.enabled(INSTALLED) else None
        if edit and not installation.is_run(folder / name):
            repair = Repair("install it again", edit.apply)
            message = "it was installed, and git would no longer run it"
            yield Fault("hook_missing", name, message, repair, install)
        elif not server and not installation.uninstall(folder / name):
            message = "it is not installed, so git does not run these checks"
            yield Fault("hook_missing", name, message, suggest=install, serious=False)


def _fired(repo: Repository) -> dict[str, str]:
    files = {agent: Path(usage.fired(str(repo.common_dir), agent)) for agent in AGENTS}
    return {agent: documents.stamp(file.stat().st_mtime) for agent, file in files.items() if file.exists()}


def _agents(repo: Repository) -> Iterator[Fault]:
    for agent in sorted(settings.FILES.keys() - _fired(repo).keys()):
        if settings.calls_us(repo.cwd, agent):
            trust = "Codex runs a hook only once it is trusted, with /hooks"
            why = trust if agent == "codex" else "is git-agentscm on its PATH?"
            message = f"its hooks are installed, and none has ever fired here: {why}"
            yield Fault("hook_never_fired", agent, message, serious=False)


def show(out: Terminal, result: DoctorResult) -> Hints:
    left = [each for each in result.problems if not each.fixed]
    errors, fixed = sum(each.severity == "error" for each in left), len(result.problems) - len(left)
    answer: Part = (
        ("red", f"Found {count(errors, 'problem')}.") if errors else ("green", "Nothing is broken.")
    )
    out.line(f"Repaired {count(fixed, 'problem')}. " if fixed else "", answer)
    for each in result.problems:
        mark = "fixed" if each.fixed else each.severity
        out.line("  ", (_COLOURS[mark], f"{mark:<9}"), ("bold", each.subject), f": {each.message}")
        out.text("did" if each.fixed else "--fix would", each.fix)
    out.labelled("hooks fired", [f"{agent}, last at {time}" for agent, time in result.agent_hooks.items()])
    own = dict.fromkeys(each.suggested_command for each in left if each.suggested_command and not each.fix)
    repair = [(command_line("doctor", "--fix"), "to repair")] if any(each.fix for each in left) else []
    return [*repair, *((command, "") for command in own)]
