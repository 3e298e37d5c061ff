"""Which patch or merge a `fixup!`, `squash!` or `amend!` commit is for, as git finds it."""

import re
from collections.abc import Sequence

from git_agentscm.git.repository import Repository
from git_agentscm.series.model import shape
from git_agentscm.series.model.own_commits import OwnCommits
from git_agentscm.series.model.record import Patch

_PREFIXES = re.compile(r"(?:(?:fixup|squash|amend)! \s*)+")


def is_fixup(patch: Patch) -> bool:
    return bool(_PREFIXES.match(patch.subject))


def of(repo: Repository, patches: Sequence[Patch], own: OwnCommits | None = None) -> dict[str, str]:
    """By id, in the order of folding. With `own`, its merges can be named too."""
    if not any(map(is_fixup, patches)):
        return {}
    entries = list(patches)
    if own and own.merges:
        graph = shape.of(repo, own, next(iter(own.parents)), patches)
        known = {patch.id: patch for patch in patches} | graph.merges
        entries = [known[node] for node in graph.order() if node in known]
    order, found, last = list[str](), dict[str, str](), dict[str, str]()
    for number, patch in enumerate(entries):
        if target := _named(repo, patch, entries[:number]):
            found[patch.id] = found.get(target, target)
            order.insert(order.index(last.get(target, target)) + 1, patch.id)
            last[target] = patch.id
        else:
            order.append(patch.id)
    return {key: found[key] for key in order if key in found}


def _named(repo: Repository, fixup: Patch, earlier: list[Patch]) -> str | None:
    """The first with that subject, the commit of that name, or else the first whose subject begins so."""
    if not (prefixes := _PREFIXES.match(fixup.subject)):
        return None
    named = fixup.subject[prefixes.end() :]
    commit = None if " " in named else repo.resolve(named)
    targets = (
        [each for each in earlier if each.subject == named]
        or [each for each in earlier if each.commit == commit]
        or [each for each in earlier if each.subject.startswith(named)]
    )
    return targets[0].id if targets else None
