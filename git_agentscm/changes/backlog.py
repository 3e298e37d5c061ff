"""The tasks, which are open work without a lead: what each waits for, and which is next."""

from collections.abc import Collection, Iterable, Sequence

from git_agentscm.changes import change
from git_agentscm.changes.change import Change, Changes
from git_agentscm.changes.verdict import Blocker, Verdicts
from git_agentscm.changes.work.state import Work
from git_agentscm.core.command import Context
from git_agentscm.git.errors import command_line, invalid
from git_agentscm.leases import scope
from git_agentscm.leases.authority import LeaseAuthority


class Backlog:
    def __init__(self, ctx: Context, changes: Changes) -> None:
        self._repo, self.changes, self._verdicts = ctx.repo, changes, Verdicts(ctx, changes)
        self.open = [work for work in reversed(changes.all_work(ended=0)) if work.open]
        self.tasks = sorted((work for work in self.open if not work.lead), key=lambda work: -work.priority)
        changes.works({key for task in self.tasks for key in task.after})  # Read all at once.

    def blockers(self, task: Work) -> list[Blocker]:
        return [each for each in self._verdicts.of(Change(None, task)).blockers if each.code != "unclaimed"]

    def ready(self) -> list[Work]:
        """The next first: by priority, then the oldest. Those whose scope others hold come last."""
        found = [task for task in self.tasks if not self.blockers(task)]
        if not any(map(_paths, found)):
            return found
        leases = LeaseAuthority(self._repo).read().table.leases
        running = [path for work in self.open if work.lead for path in _paths(work)]
        held = scope.of(self._repo, [*running, *(path for lease in leases for path in lease.paths)])
        return sorted(found, key=lambda task: any(map(held.overlaps, _paths(task))))


def _paths(work: Work) -> list[str]:
    return ["**" if path == "." else path for path in work.texts("scope")]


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


def mention_freed(ctx: Context, works: Iterable[Work], ended: Collection[str | None]) -> None:
    """Of the tasks among `works`, once it is recorded that the work with the ids in `ended` has landed."""
    waited = {work.id for work in works if not work.lead and set(work.after).intersection(ended)}
    if waited and not ctx.planning:
        backlog = Backlog(ctx, change.read(ctx))
        for task in backlog.tasks:
            if task.id in waited and not backlog.blockers(task):
                ctx.notice("task_ready", f"{task.label} can start now.")
