"""The tasks, which are open work without a lead: what each waits for, and which is next."""

from collections.abc import Sequence
from functools import cached_property

from git_agentscm.changes.change import Change, Changes
from git_agentscm.changes.verdict import Blocker, Verdicts
from git_agentscm.changes.work.state import Work
from git_agentscm.core.command import Context
from git_agentscm.git.checkout.paths import PathSet
from git_agentscm.git.errors import command_line, invalid
from git_agentscm.leases import scope
from git_agentscm.leases.authority import LeaseAuthority


class Backlog:
    def __init__(self, ctx: Context, changes: Changes) -> None:
        self._ctx, self.changes, self._verdicts = ctx, changes, Verdicts(ctx, changes)
        self.open = [work for work in reversed(changes.all_work(ended=0)) if work.open]
        self.tasks = sorted((work for work in self.open if not work.lead), key=lambda work: -work.priority)
        changes.works({key for task in self.tasks for key in task.texts("after")})  # Read all at once.

    def blockers(self, task: Work) -> list[Blocker]:
        return [each for each in self._verdicts.of(Change(None, task)).blockers if each.code != "unclaimed"]

    def ready(self) -> list[Work]:
        """The next first: by priority, then the oldest. Those whose scope others hold come last."""
        found = [task for task in self.tasks if not self.blockers(task)]
        return sorted(found, key=lambda task: any(map(self._is_held, task.texts("scope"))))

    def _is_held(self, path: str) -> bool:
        return "." in self._held or (bool(self._held) if path == "." else self._held_set.overlaps(path))

    @cached_property
    def _held(self) -> list[str]:
        leases = LeaseAuthority(self._ctx.repo).read().table.leases
        paths = [path for work in self.open if work.lead for path in work.texts("scope")]
        return paths + [path for lease in leases for path in lease.paths]

    @cached_property
    def _held_set(self) -> PathSet:
        return scope.of(self._ctx.repo, self._held)


def prerequisites(changes: Changes, task: Work, names: Sequence[str]) -> list[str]:
    """The ids of the work that `task` is to come after."""
    found = []
    for name in names:
        if not (work := changes.find(name, part="work").work):
            record = command_line("work", "checkpoint", name, "-m", "TEXT")
            raise invalid("after", f"{name} was proposed without a record of its work", record)
        if work.phase == "abandoned":
            raise invalid("after", f"{work.label} is abandoned, and will never land")
        if cycle := changes.chain(work, task.id):
            raise invalid("after", f"that would be a cycle: {' after '.join([task.label, *cycle])}")
        found.append(work.id)
    return found


def mention_freed(ctx: Context, changes: Changes, landed: Sequence[str]) -> None:
    """`changes` are as the landing of the work in `landed` has left them."""
    backlog = Backlog(ctx, changes)
    for task in backlog.tasks:
        if not set(landed).isdisjoint(task.after) and not backlog.blockers(task):
            ctx.notice("task_ready", f"{task.label} can start now: `{command_line('work', 'claim')}`.")
