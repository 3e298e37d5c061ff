"""Apart from `sessions`, since a hook that has nothing to do loads nothing else."""

from typing import NamedTuple


class AgentSession(NamedTuple):
    """`id` is CLIENT:ID. `subagent` is empty for the session's main agent."""

    id: str
    subagent: str = ""

    @property
    def key(self) -> str:
        return f"{self.id}/{self.subagent}" if self.subagent else self.id
