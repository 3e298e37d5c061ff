"""Scopes, the globs of checks and contracts, after upstream has renamed the files that they name."""

import re
from collections.abc import Mapping, Sequence

from git_agentscm.core import globs
from git_agentscm.git import commits, diffs, trees
from git_agentscm.git.repository import Repository
from git_agentscm.series.model.operation import PatchFate
from git_agentscm.series.model.record import Metadata, Series


def followed(repo: Repository, series: Series, old_base: str, fates: Sequence[PatchFate]) -> Series:
    """A patch also gains the paths that the rebase itself took it to, but none that the user added
    at a stop.
    """
    named = any(each.scope or each.checks for each in series.metadata.values()) or series.required_text
    if not named or old_base == series.base:
        return series
    tree = commits.tree_of(repo, series.tip)
    renames = diffs.renames(repo, old_base, series.base)
    metadata = {key: _renamed(repo, tree, each, renames) for key, each in series.metadata.items()}
    for fate in fates:
        own = metadata.get(fate.id)
        if own and own.scope is not None and fate.new_commit:
            paths, owned = diffs.changed_paths(repo, [fate.commit, fate.new_commit]), globs.matcher(own.scope)
            gained = {path for path in paths[fate.new_commit] - paths[fate.commit] if not owned(path)}
            if fate.resolution == "resolved":
                gained &= {renames.get(path) for path in paths[fate.commit]}
            metadata[fate.id] = own.replacing(scope=[*own.scope, *globs.storable(gained)])
    contracts = [
        each.replacing(path=renames[each.path])
        if each.path in renames and not trees.entry_at(repo, tree, each.path)
        else each
        for each in series.required_text
    ]
    return series.replacing(metadata=metadata, required_text=contracts)


def _renamed(repo: Repository, tree: str, metadata: Metadata, renames: Mapping[str, str]) -> Metadata:
    def follow(some: Sequence[str]) -> list[str]:
        return list(dict.fromkeys(_glob(repo, tree, glob, renames) for glob in some))

    checks = [check.replacing(glob=follow(check.glob)) for check in metadata.checks]
    return metadata.replacing(scope=metadata.scope and follow(metadata.scope), checks=checks)


def _glob(repo: Repository, tree: str, glob: str, renames: Mapping[str, str]) -> str:
    """With the new name of the file or the folder that it begins with, if that is gone and has just one."""
    fixed = glob if globs.is_literal(glob) else re.split(r"[*?\[\\]", glob)[0].rpartition("/")[0]
    if not fixed or trees.anything_at(repo, tree, fixed.split("/")):
        return glob
    inside = {old[len(fixed) :]: new for old, new in renames.items() if f"{old}/".startswith(f"{fixed}/")}
    places = {new.removesuffix(rest) for rest, new in inside.items() if new.endswith(rest)}
    return globs.storable(places)[0] + glob[len(fixed) :] if len(places) == 1 else glob
