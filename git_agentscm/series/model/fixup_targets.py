"""Which patch a `fixup!`, `squash!` or `amend!` commit is for, as git finds it."""

import re
from collections.abc import Sequence

from git_agentscm.series.model.record import Patch

_PREFIXES = re.compile(r"(?:(?:fixup|squash|amend)! +)+")


def is_fixup(patch: Patch) -> bool:
    return bool(_PREFIXES.match(patch.subject))


def of(patches: Sequence[Patch]) -> dict[str, str]:
    """By id. It is an earlier patch with that subject, that commit, or else a subject that begins so."""
    found: dict[str, str] = {}
    for number, patch in enumerate(patches):
        if not (prefixes := _PREFIXES.match(patch.subject)):
            continue
        named, earlier = patch.subject[prefixes.end() :], patches[:number]
        targets = (
            [each for each in earlier if each.subject == named]
            or [each for each in earlier if len(named) >= 4 and each.commit.startswith(named)]
            or [each for each in earlier if each.subject.startswith(named)]
        )
        if targets:
            found[patch.id] = found.get(targets[0].id, targets[0].id)
    return found
