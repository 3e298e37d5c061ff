"""The work that a task comes after, as far as it keeps the task from being claimed."""

from collections.abc import Callable
from typing import Literal, NamedTuple

from git_agentscm.changes.change import Change, Changes
from git_agentscm.changes.work.state import Work
from git_agentscm.core.landings import has_landed
from git_agentscm.git import remotes
from git_agentscm.git.errors import command_line


class Prerequisite(NamedTuple):
    """One that is lost will not land by itself."""

    code: Literal["prerequisite_lost", "prerequisite_open"]
    text: str
    step: str


def unmet(changes: Changes, task: Work, looks_landed: Callable[[Change], bool]) -> list[Prerequisite]:
    """The lost ones first. `looks_landed` asks a change's verdict."""
    lost, waiting, known = [], [], changes.works(after := task.after)
    for key in after:
        work, drop = known.get(key), command_line("work", "checkpoint", task.id, "--not-after", key)
        if not work:
            lost.append((f"{key}, which this clone lacks", command_line("sync")))
        elif work.phase == "abandoned":
            lost.append((f"{work.label}, which is abandoned", drop))
        # Two clones can each have added a part of one.
        elif after != task.start.after and (cycle := changes.chain(work, task.id)):
            lost.append((f"{' after '.join(cycle)}, which is a cycle", drop))
        elif not _has_landed(changes, work, looks_landed):
            waiting.append((f"{work.label}, which has not landed", command_line("work", "show", key)))
    return [
        *(Prerequisite("prerequisite_lost", *each) for each in lost),
        *(Prerequisite("prerequisite_open", *each) for each in waiting),
    ]


def _has_landed(changes: Changes, work: Work, looks_landed: Callable[[Change], bool]) -> bool:
    if not work.open and work.applied[-1].landed:
        return True
    if not work.lead or not looks_landed(change := changes.find(work.id)):
        return False
    # Finished work also looks landed if its branch is deleted, or is in another clone.
    repo, head = changes.repo, next((event.head for event in reversed(work.applied) if event.head), None)
    if not head or change.landings or change.draft or remotes.branch_tip(repo, str(change.branch)):
        return True
    target = changes.target()
    return bool(repo.objects.info(head)) and has_landed(repo, str(target.head), head)
