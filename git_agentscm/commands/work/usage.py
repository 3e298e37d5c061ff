"""Report, or show, the tokens that work has used."""

from typing import Annotated, Any

from pydantic import Field

from git_agentscm.changes.change import Changes
from git_agentscm.changes.work.state import Tokens, Usage, Work
from git_agentscm.commands._work import recording
from git_agentscm.commands._work.recording import Reporting, WorkChanged, WorkId
from git_agentscm.core.command import Cli, Context, Write
from git_agentscm.core.declarations import CommandLine

Count = Annotated[Tokens | None, Cli(metavar="N"), Field(description="Since the last report.")]


class UsageArguments(Reporting):
    work_id: WorkId = None
    input_tokens: Count = None
    output_tokens: Count = None
    cached_tokens: Count = None
    cache_read_tokens: Count = None
    cache_write_tokens: Count = None


def run(ctx: Context, args: UsageArguments) -> Write[WorkChanged]:
    """Anyone can report, and reports add up. Without numbers it only shows the totals. What was never
    reported is unknown, not zero. With --since it adds up all work, by model and by agent.
    """
    counts = args.model_dump(include=set(Usage.model_fields), exclude_none=True)
    if args.cache_read_tokens is not None and args.cache_write_tokens is not None:
        counts.setdefault("cached_tokens", args.cache_read_tokens + args.cache_write_tokens)

    def fields(changes: Changes, work: Work, me: str) -> list[dict[str, Any]]:
        if counts:
            return [{"usage": Usage(**counts)}]
        known = any(
            e.setup and (e.setup.session_id, e.setup.model) == (args.session_id, args.model)
            for e in work.events.values()
        )
        return [{}] if args.model and not known else []

    return recording.change(ctx, args, "usage", fields)


COMMAND_LINE = CommandLine(shortcuts={"--since WHEN": ("work.cost", {})})
