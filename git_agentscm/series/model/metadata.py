"""All that is known of a patch: from its message, from the record, and by default from its change."""

from collections.abc import Sequence

from git_agentscm.core import globs
from git_agentscm.git import commits, diffs, text
from git_agentscm.git.errors import unmet
from git_agentscm.git.repository import Repository
from git_agentscm.series.model import trailers
from git_agentscm.series.model.record import Kind, Metadata, Patch, PatchCheck, Series
from git_agentscm.store.model import Model


class PatchInfo(Model):
    """Unless `scope_declared`, the scope is the paths that the patch changes now. `run` makes it."""

    kind: Kind
    purpose: str | None
    upstream_status: str | None
    drop_when: str | None
    scope: list[str]
    scope_declared: bool
    checks: list[PatchCheck]
    run: str | None = None


def info(stored: Metadata, message: str, scope: list[str]) -> PatchInfo:
    """`scope` counts unless one is declared."""
    return PatchInfo(
        kind=stored.kind,
        **trailers.read(message),
        scope=scope if stored.scope is None else stored.scope,
        scope_declared=stored.scope is not None,
        checks=stored.checks,
        run=stored.run,
    )


def of(repo: Repository, series: Series, patches: Sequence[Patch]) -> list[PatchInfo]:
    stored = {patch.commit: series.metadata.get(patch.id, Metadata()) for patch in patches}
    undeclared = [commit for commit, each in stored.items() if each.scope is None]
    paths = repo.background.submit(diffs.changed_paths, repo, undeclared)
    return [
        info(stored[commit.oid], commit.message, globs.literal(paths.result().get(commit.oid, ())))
        for commit in commits.read_many(repo, [patch.commit for patch in patches])
    ]


def joined(repo: Repository, series: Series, patches: Sequence[Patch]) -> Metadata:
    """For the first patch, once it has taken the others in."""
    every, checks, names = of(repo, series, patches), list[PatchCheck](), set[str]()
    for check in (check for each in every for check in each.checks):
        if check not in checks:
            checks.append(check.replacing(name=text.claim_name(check.name, names)))
    scope = list(dict.fromkeys(glob for each in every for glob in each.scope))
    if len(commands := dict(series.commands(patches))) > 1:
        message = f"{' and '.join(commands)} each have a command, and one patch can have only one"
        raise unmet(message, causes=["`patch edit NAME --run ''` removes a command"])
    return Metadata(
        kind=every[0].kind,
        scope=scope if any(each.scope_declared for each in every) else None,
        checks=checks,
        run=next(iter(commands.values()), None),
    )
