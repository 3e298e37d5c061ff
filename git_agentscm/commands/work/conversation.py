"""Show what was said in its sessions."""

from git_agentscm.commands.work import _conversations, _text
from git_agentscm.commands.work._conversations import Conversation, ConversationArguments
from git_agentscm.core import lists
from git_agentscm.core.command import Context
from git_agentscm.core.declarations import EXPLORER, CommandLine, Route
from git_agentscm.core.terminal import Terminal
from git_agentscm.git.text import rows_of


def run(ctx: Context, args: ConversationArguments) -> Conversation:
    """The prompts, replies and calls of tools that the agents' hooks have seen. Their text is kept only
    once agentscm.capture is `local` or `shared`.
    """
    return _conversations.page(ctx, args, shared_only=False)


def show(out: Terminal, result: Conversation) -> lists.Hints:
    out.line(("bold", result.work_id), f": {_text.coverage(result.coverage)}.")
    for event in result.events:
        said = (
            f"{event.gap}".replace("_", " ")
            if event.gap
            else f"{event.size:,} bytes, {str(event.digest)[:16]}"
        )
        out.line(
            ("dim", event.id),
            " ",
            ("yellow" if event.gap else "cyan", event.kind.replace("_", " ")),
            ("dim", f"  {said}"),
        )
        rows = [f"| {row}" for row in rows_of(event.text or "")] + (
            ["(cut short)"] if event.truncated else []
        )
        lists.some(out, rows, "    ", len(rows) if len(result.events) == 1 else 12)
    hints = lists.next_page(result.next_cursor)
    if result.capture == "metadata" and not result.coverage.with_text:
        hints = [*hints, ("git config agentscm.capture local", "to keep the text from now on, in this clone")]
    return hints


COMMAND_LINE = CommandLine(shortcuts={"--delete": ("work.erase", {})})


ROUTES = [Route(f"{EXPLORER}conversation", "work:work_id digest limit cursor", private=True)]
