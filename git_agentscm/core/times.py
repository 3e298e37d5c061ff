"""Recorded times, as a person reads them. One that cannot be read is shown as it is."""

import time
from datetime import UTC, datetime

from git_agentscm.git.errors import count

_UNITS = ((86400, "day"), (3600, "hour"), (60, "minute"))


def _local(stamp: str) -> datetime | None:
    try:
        return datetime.fromisoformat(stamp).astimezone()
    except (ValueError, OverflowError):
        return None


def ago(stamp: str) -> str:
    if not (then := _local(stamp)):
        return stamp
    seconds = (datetime.now(UTC) - then).total_seconds()
    for size, unit in _UNITS:
        if abs(seconds) >= size:
            span = count(int(abs(seconds) // size), unit)
            return f"{span} ago" if seconds > 0 else f"in {span}"
    return "just now" if seconds > -1 else "in a moment"


def staleness(stamp: str | None) -> str | None:
    """In words, unless that time of a fetch is within the last day."""
    if stamp and (then := _local(stamp)) and (datetime.now(UTC) - then).days < 1:
        return None
    return f"its last recorded fetch was {ago(stamp)}" if stamp else "no fetch of it is recorded"


def clock(stamp: str) -> str:
    """In this machine's time zone."""
    then = _local(stamp)
    return f"{then:%Y-%m-%d %H:%M:%S %Z}" if then else stamp


def hour(stamp: str) -> str:
    return f"{then:%H:%M:%S}" if (then := _local(stamp)) else stamp


def day(stamp: str) -> str:
    if not (then := _local(stamp)):
        return "At an unknown time"
    days = (datetime.now().astimezone().date() - then.date()).days
    return {0: "Today", 1: "Yesterday"}.get(days, f"{then:%A, %Y-%m-%d}")


def remaining(expires_at: str) -> str:
    seconds = max(int(datetime.fromisoformat(expires_at).timestamp() - time.time()), 0)
    size, unit = next(
        (s, u) for s, u in ((86400, "d"), (3600, "h"), (60, "m"), (1, "s")) if seconds >= 2 * s or s == 1
    )
    return f"{round(seconds / size)}{unit} left"
