"""The groups of GitHub's merge queue, which keeps a branch for each while it is queued."""

import hashlib
import re
from collections.abc import Callable, Sequence
from typing import Literal, TypeVar

from git_agentscm.core import policy
from git_agentscm.forge import connection, statuses
from git_agentscm.forge.provider import Forge
from git_agentscm.forge.publication_log import Publication
from git_agentscm.forge.records import Group
from git_agentscm.forge.site import Site
from git_agentscm.git import commits, history, refs, remotes
from git_agentscm.git.errors import Error
from git_agentscm.git.repository import Repository
from git_agentscm.store import unions

_MOST = 10

T = TypeVar("T")


def queued(repo: Repository, site: Site, publication: Publication) -> list[Group]:
    request, place = publication.request, publication.place
    if not request or not site.dialect.queue_branches or place.repository != place.source:
        return []
    prefix = f"{refs.HEADS}{site.dialect.queue_branches}/{place.base}/pr-"
    listed = remotes.list_refs(repo, site.remote, f"{prefix}*")
    named = {ref: re.fullmatch(re.escape(prefix) + "([0-9]{1,9})-[0-9a-f]{40}", ref) for ref in listed}
    numbers = {listed[ref]: int(found[1]) for ref, found in named.items() if found}
    ours = {ref: listed[ref] for ref, found in named.items() if found and int(found[1]) == request.number}
    if not ours:
        return []
    remotes.download(repo, site.remote, ours)
    aim = statuses.target(repo, site, place.base)
    rules = repo.objects.info(f"{aim.commit}:{policy.FILE}") if aim else None
    groups = []
    for ref, commit in list(ours.items())[:_MOST]:
        below = history.walk(repo, [commit], [aim.commit] if aim else [], "--topo-order")[1:]
        tree, base = commits.tree_of(repo, commit), ref[-40:]
        bound = {"commit": commit, "tree": tree, "base": base, "policy": rules.oid if rules else None}
        groups.append(
            Group(
                group_sha=commit,
                base_sha=base,
                pr_head_sha=request.head_sha,
                stacked_on=[numbers[each] for each in below if each in numbers][:_MOST],
                binding_digest=hashlib.sha256(unions.encode(bound)).hexdigest(),
            )
        )
    return groups


def with_what_the_forge_says(forge: Forge, base: str, groups: Sequence[Group]) -> list[Group]:
    required = _or_unknown(forge.requirement, base) if groups else "unknown"
    return [
        group.replacing(
            ruleset_requirement=required, status_source=_or_unknown(forge.status_source, group.group_sha)
        )
        for group in groups
    ]


def _or_unknown(ask: Callable[[str], T], about: str) -> T | Literal["unknown"]:
    try:
        with connection.answers():
            return ask(about)
    except Error:
        return "unknown"
