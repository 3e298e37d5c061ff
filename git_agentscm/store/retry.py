"""The one loop around a compare-and-swap, here or on a remote, and the pace of whatever polls."""

import time
from collections.abc import Callable
from typing import TypeVar

from git_agentscm.git.errors import LostRace

# It gives up only after both: a slow check leaves time for few attempts, and a crowd needs many.
_ATTEMPTS, _PATIENCE = 10, 120.0
# A lock may be that of a slow process, or of one that was killed.
_PATIENCE_WITH_A_LOCK = 15.0
PAUSE, _LONGEST_PAUSE = 1.0, 15.0

T = TypeVar("T")


def until_won(attempt: Callable[[], T]) -> T:
    """`attempt` reads, decides and swaps. It runs again whenever someone else was first."""
    began = last_move = time.monotonic()
    lost = 0
    while True:
        try:
            return attempt()
        except LostRace as race:
            lost, now = lost + 1, time.monotonic()
            if not race.locked:
                last_move = now
            if (lost >= _ATTEMPTS and now - began > _PATIENCE) or now - last_move > _PATIENCE_WITH_A_LOCK:
                raise
        back_off(lost)


def next_pause(pause: float, *, idle: bool) -> float:
    """A remote is asked less often while nothing happens."""
    return min(pause * 1.5, _LONGEST_PAUSE) if idle else PAUSE


def back_off(attempt: int) -> None:
    import random

    time.sleep(random.uniform(0, min(0.02 * 2**attempt, 2.0)))
