"""Globs over paths: `*` stays within a segment, and `**` crosses them."""

import re
from collections.abc import Callable, Iterable, Sequence

from git_agentscm.git.errors import invalid


def literal(paths: Iterable[str]) -> list[str]:
    """A glob for each path that matches only it."""
    return [re.sub(r"[*?\[\\]", r"\\\g<0>", path) for path in sorted(paths)]


def storable(paths: Iterable[str]) -> list[str]:
    """The same for a record, which can hold no control character, and no byte that is not UTF-8."""
    return [re.sub("[\x00-\x1f\x7f\ud800-\udfff]", "?", glob) for glob in literal(paths)]


def is_literal(glob: str) -> bool:
    return not re.search(r"[*?\[\\]", glob)


def matcher(globs: Sequence[str]) -> Callable[[str], bool]:
    if all(map(is_literal, globs)):
        return set(globs).__contains__
    from wcmatch import glob

    # `dir/**/*` is what `dir/**` means for files, and does not also match a file called `dir`.
    patterns = [each + "/*" if each.endswith("/**") else each for each in globs]
    return glob.compile(
        patterns, flags=glob.GLOBSTAR | glob.DOTGLOB | glob.FORCEUNIX | glob.CASE, limit=0
    ).match


def checked(globs: Iterable[str], field: str) -> list[str]:
    """Without repeats. A folder with a slash after it stands for all that is in it."""
    found = [each.removeprefix("./") + ("**" if each.endswith("/") else "") for each in globs]
    for each in found:
        if not {"", ".", ".."}.isdisjoint(each.split("/")):
            raise invalid(field, f"{each} must be relative to the repository's root, without . or ..")
    return list(dict.fromkeys(found))
