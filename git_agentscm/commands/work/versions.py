"""List the version of each piece of work."""

from pydantic import Field

from git_agentscm.commands._work import readings
from git_agentscm.core.command import Arguments, Context
from git_agentscm.core.declarations import LOCAL, Route
from git_agentscm.store.model import Line, Model


class VersionsArguments(Arguments):
    limit: int = Field(50, ge=1, le=100, description="At most this many.")
    after: Line | None = Field(None, description="The last page's `next_after`.")


class Pointer(Model):
    id: str
    version: int


class Versions(Model):
    """By id."""

    changes: list[Pointer]
    next_after: str | None


def run(ctx: Context, args: VersionsArguments) -> Versions:
    """A version is the `work_version` of `work show`."""
    rest = sorted((w for w in readings.load(ctx) if w.id > (args.after or "")), key=lambda work: work.id)
    page = [Pointer(id=work.id, version=len(work.applied)) for work in rest[: args.limit]]
    return Versions(changes=page, next_after=page[-1].id if rest[args.limit :] else None)


ROUTES = [Route(f"{LOCAL}changes", "limit after")]
