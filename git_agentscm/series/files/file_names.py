"""Names for new patch files, like those of their neighbours. No other file is renumbered."""

import re
from collections.abc import Collection, Iterator
from pathlib import PurePosixPath

_NUMBERED = re.compile(r"(\d+)[a-z]*([-_])")


def between(
    patch: str, before: str | None, after: str | None, taken: Collection[str], *, sorted_by_name: bool
) -> str:
    """`sorted_by_name` says that the folder has no listing, so the name must sort between the two."""
    like = PurePosixPath(before or after or "0000-.patch")
    suffix = like.suffix if like.suffix.lower() in (".patch", ".diff") else ""
    words = _NUMBERED.sub("", like.stem, count=1)
    if words.count("_") > words.count("-"):
        patch = patch.replace("-", "_")
    lowered = {name.lower() for name in taken}
    for stem in _stems(patch, like, before, after):
        name = str(like.with_name(stem + suffix))
        in_order = (before or "") < name and (not after or name < after)
        if name.lower() not in lowered and (in_order or not sorted_by_name):
            return name
    raise AssertionError("the names never end")


def _stems(patch: str, like: PurePosixPath, before: str | None, after: str | None) -> Iterator[str]:
    number = _NUMBERED.match(like.name)
    following = _NUMBERED.match(PurePosixPath(after).name) if after and before else None
    if number:
        digits, dash = number.groups()
        # Where the numbers leave room, the new one does too.
        step = 10 if len(digits) < 4 and int(digits) % 10 == 0 and int(digits) else 1
        for wanted in (int(digits) + each * (1 if before or not after else -1) for each in (step, 1)):
            if wanted >= 0 and not (following and int(digits) <= int(following[1]) <= wanted):
                yield f"{wanted:0{len(digits)}}{dash}{patch}"
        yield from (f"{digits}{letter}{dash}{patch}" for letter in "abcdefghijklmnopqrstuvwxyz")
    yield patch
    yield from (f"{patch}-{count}" for count in range(2, 100))
    # These sort just after the one before, or first of all.
    for length in range(1, 200):
        yield f"{like.name}{'+' * length}{patch}" if before else f"{'+' * length}{patch}"
