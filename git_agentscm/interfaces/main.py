"""The program's entry, and the one place where outcomes become exit statuses."""

import os
import sys
from collections.abc import Sequence

import click

from git_agentscm.interfaces import cli

USAGE, INTERRUPTED = 2, 130


def run(argv: Sequence[str]) -> int:
    try:
        status = cli.root.main(list(argv), cli.PROGRAM, standalone_mode=False)
    except click.UsageError as error:
        if cli.wants_json(argv):
            from git_agentscm.interfaces import respond

            return respond.usage_error(error.format_message(), cli.command_of(error.ctx))
        error.show()
        return USAGE
    except click.Abort:
        return INTERRUPTED
    except SystemExit:  # What click makes of a broken pipe.
        return 0
    return status or 0


def main() -> None:
    status = run(sys.argv[1:])
    try:
        sys.stdout.flush()
    except BrokenPipeError:
        # Otherwise Python flushes again on its way out, and complains.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    sys.exit(status)
