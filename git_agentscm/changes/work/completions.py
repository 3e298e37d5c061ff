"""That an agent has ended its work or its turn, for the activity feed, if this clone reports that."""

import contextlib
from typing import Literal

from git_agentscm.git.errors import Error
from git_agentscm.git.repository import Repository
from git_agentscm.store import events, unions
from git_agentscm.store.events import Event
from git_agentscm.store.model import Line

FOLDER, SETTING = "completions", "agentscm.completionReporting"


class Completion(Event):
    """`about` is the id of a piece of work, or the digest of a session."""

    kind: Literal["completed"] = "completed"
    about: Line


def report(repo: Repository, me: str, about: str) -> None:
    """Once for each. It never fails what it reports on."""
    subject = events.digest(about.encode())

    def edit(old: str | None) -> tuple[str | None, None]:
        if old and repo.objects.info(f"{old}:{FOLDER}/{subject}"):
            return old, None
        added = events.Appender(repo, old)
        added.add(FOLDER, subject, added.new(Completion, me, {"about": about}))
        return added.write(), None

    with contextlib.suppress(Error):
        if repo.enabled(SETTING.lower()):
            unions.update(repo, unions.WORK, "completed", edit)
