"""A disk can take several spellings for one name. `realpath` keeps the one that it is given."""

import os
import unicodedata
from contextlib import suppress
from pathlib import Path


def folded(name: str) -> str:
    """Equal for names that such a disk takes for one."""
    return unicodedata.normalize("NFC", name).casefold()


def stored(folder: Path, path: str) -> str:
    """`path`, which begins at `folder`, with each part that exists spelled as its folder lists it."""
    parts: list[str] = []
    for name in path.split("/"):
        parent = "/".join([str(folder), *parts])
        # Two looks spare us the listing on a disk that tells spellings apart.
        is_doubtful = not name.isascii() or os.path.lexists(f"{parent}/{name.swapcase()}")
        with suppress(OSError):
            if is_doubtful and os.path.lexists(f"{parent}/{name}"):
                listed = os.listdir(parent)  # noqa: PTH208, since a Path for each name would slow the hooks
                if name not in listed:
                    name = next((each for each in listed if folded(each) == folded(name)), name)
        parts.append(name)
    return "/".join(parts)


def real(path: str | Path) -> Path:
    """The one name of a file, which need not exist: absolute, behind all links, and as the disk spells it."""
    return Path("/", stored(Path("/"), os.path.realpath(path)[1:]))
