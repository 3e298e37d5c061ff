"""Progress, on standard error."""

import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import cache, partial

from git_agentscm.core.command import Progress
from git_agentscm.core.terminal import Terminal
from git_agentscm.git.text import escaped


def announce(text: str) -> None:
    """Progress for a pipe or a log, which gets no bar."""
    if not sys.stderr.isatty():
        with suppress(BrokenPipeError):
            Terminal(sys.stderr).line(text)


@contextmanager
def progress_display() -> Iterator[Progress]:
    """A bar on stderr if that is a terminal. It appears with the first report, and leaves no trace."""
    with ExitStack() as stack:
        bar = cache(partial(_bar, stack))
        yield (lambda *report: bar()(*report)) if sys.stderr.isatty() else lambda *_: None


def _bar(stack: ExitStack) -> Progress:
    from rich import progress
    from rich.console import Console

    columns = (
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.MofNCompleteColumn(),
    )
    bar = progress.Progress(*columns, console=Console(stderr=True), transient=True)
    task = bar.add_task("")
    stack.callback(bar.stop)

    def update(description: str, done: int, total: int) -> None:
        rows = "\n".join(escaped(row[:100]) for row in description.split("\n"))
        bar.update(task, description=rows, completed=done, total=total)
        bar.start()

    return update
