"""Before a commit: other people's leases on what is staged, and collisions with it.

Only the index is read here. Hook managers hide unstaged edits meanwhile, and under `commit -a` or
`commit PATH` git names a temporary index in the environment.
"""

from collections.abc import Iterator, Sequence

from git_agentscm import policy
from git_agentscm.errors import Error, command_line, line_ranges
from git_agentscm.git import worktree
from git_agentscm.git.repository import Repository
from git_agentscm.hooks.alert import Alert, unchecked
from git_agentscm.leases import table
from git_agentscm.leases.authority import Authority
from git_agentscm.leases.ledger import Ledger
from git_agentscm.store import actor

_LEVELS = ("warn", "block", "off")
_SECONDS = 10


def alerts(repo: Repository) -> Iterator[Alert]:
    try:
        levels = policy.choices(repo, "hooks", {"leases": _LEVELS, "collisions": _LEVELS})
    except Error as error:
        yield Alert(False, error.message, ["until it is mended, this hook only warns"])
        levels = {"leases": "warn", "collisions": "warn"}
    if not (staged := worktree.staged_paths(repo)):
        return
    for name, check in (("leases", _leases), ("collisions", _collisions)):
        try:
            yield from check(repo, staged, levels[name] == "block") if levels[name] != "off" else ()
        except Error as error:
            yield unchecked(name, error, blocks=levels[name] == "block")


def _leases(repo: Repository, staged: list[str], blocks: bool) -> Iterator[Alert]:
    for lease in Ledger(repo, Authority(repo).read().table, actor.identify(repo)).rivals(staged):
        message = f"{lease.holder} holds {', '.join(lease.paths)} ({table.remaining(lease.expires_at)})"
        details = [f"reason: {lease.reason}"] if lease.reason else []
        yield Alert(blocks, message, details, command_line("lease", "list"))


def _collisions(repo: Repository, staged: list[str], blocks: bool) -> Iterator[Alert]:
    from git_agentscm.collisions import scan

    # Half way through a merge or a rebase, what is staged is other commits' work.
    if worktree.gits_own_operation(repo) in ("merge", "rebase"):
        return
    try:
        report = scan.scan(repo, scan.Request(worktrees=True, staged=True, mine=True, timeout=_SECONDS))
    except Error as error:
        if error.code == "not_found":  # No base, as before the first commit.
            return
        raise
    look, sharing = command_line("collisions", "--mine", "--worktrees", "--diff"), []
    for pair, shared, verdict in report.collisions:
        mine, other = pair if pair[0].mine else pair[::-1]
        if verdict.result == "conflict":
            paths = [_where(path, sides.get(mine.tip, ())) for path, sides in verdict.conflicts.items()]
            yield Alert(blocks, f"what is staged conflicts with {other.id}", paths, look)
        elif verdict.result == "clean":
            sharing.append(f"{other.id}: {', '.join(shared)}")
    for mine in (item for item in report.items if item.mine):
        found = report.landings[mine.tip].conflicts
        if paths := [_where(path, found[path].get(mine.tip, ())) for path in staged if path in found]:
            yield Alert(False, f"what is staged conflicts with the base, {report.base.name}", paths)
    if sharing:
        yield Alert(False, "others change the same files, without a conflict", sharing)
    if report.truncated or any(each.reason == "merge_failed" for each in report.skipped):
        yield Alert(blocks, "some collisions could not be checked, or not in time", [], look)


def _where(path: str, ranges: Sequence[Sequence[int]]) -> str:
    return f"{path}  {line_ranges(ranges)}" if ranges else path
