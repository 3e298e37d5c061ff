"""Where a command takes a revision, any name of a change will also do."""

from typing import TypeVar

from git_agentscm.core.command import Context

NameT = TypeVar("NameT", str, str | None)


def named(ctx: Context, name: NameT) -> NameT:
    """The changes are loaded only for a name that git does not know."""
    if not name or ctx.repo.resolve(name):
        return name
    from git_agentscm.changes import lookups

    return lookups.revision_of(ctx, name)
