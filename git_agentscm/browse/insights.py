"""Work in bulk, for programs: what has changed, and what it has cost."""

from typing import Literal

from pydantic import Field

from git_agentscm.core.command import Arguments, Context
from git_agentscm.git.errors import Error
from git_agentscm.store.model import Line, Model
from git_agentscm.work import read_commands, state, views
from git_agentscm.work.read_commands import WorkPaging, WorkShowArguments
from git_agentscm.work.state import Work
from git_agentscm.work.views import ChangeRecord, UsageTotals, WorkItem


class VersionsArguments(Arguments):
    limit: int = Field(50, ge=1, le=100, description="At most this many.")
    after: Line | None = Field(None, description="The last page's `next_after`.")


class InsightArguments(Arguments):
    work_id: Line = Field(description="Its id.")


class SessionArguments(Arguments):
    session_id: Line = Field(description="As it was reported with --session.")


class Pointer(Model):
    id: str
    version: int


class Versions(Model):
    """By id."""

    type: Literal["work_versions"] = "work_versions"
    changes: list[Pointer]
    next_after: str | None


class Insight(WorkItem):
    type: Literal["work_insight"] = "work_insight"
    usage: UsageTotals
    checkpoints: int
    handovers: int


class Insights(Model):
    """The newest first."""

    type: Literal["work_insights"] = "work_insights"
    items: list[Insight]
    next_cursor: str | None
    complete: bool


def versions(ctx: Context, args: VersionsArguments) -> Versions:
    """A version is the `work_version` of `work show`."""
    rest = sorted((w for w in read_commands.load(ctx) if w.id > (args.after or "")), key=lambda work: work.id)
    page = [Pointer(id=work.id, version=len(work.applied)) for work in rest[: args.limit]]
    return Versions(changes=page, next_after=page[-1].id if rest[args.limit :] else None)


def insights(ctx: Context, args: WorkPaging) -> Insights:
    """Of finished work too. Usage that was never reported is unknown, not zero."""
    works = read_commands.load(ctx)
    page, by_id = read_commands.page_of(works, works, args), {work.id: work for work in works}
    items = [_insight(by_id[item.id]) for item in page.items]
    return Insights(items=items, next_cursor=page.next_cursor, complete=page.complete)


def insight(ctx: Context, args: InsightArguments) -> Insight:
    """Usage that was never reported is unknown, not zero."""
    return _insight(state.choose(read_commands.load(ctx), args.work_id, "", None))


def of_session(ctx: Context, args: SessionArguments) -> ChangeRecord:
    """The newest open work that the session has reported on in its present generation."""
    for work in (each for each in read_commands.load(ctx) if each.open):
        current = (event.setup for event in work.applied if event.generation == work.generation)
        if any(setup and setup.session_id == args.session_id for setup in current):
            return read_commands.show(ctx, WorkShowArguments(identity=None, work_id=work.id))
    raise Error("not_found", f"the session {args.session_id} has no open work")


def _insight(work: Work) -> Insight:
    kinds = [event.kind for event in work.applied]
    return Insight(
        **dict(views.item(work)),
        usage=views.usage(work),
        checkpoints=kinds.count("checkpoint"),
        handovers=kinds.count("handover"),
    )
