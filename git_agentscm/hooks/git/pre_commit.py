"""Before a commit: the active patch's scope, other people's leases, and collisions with what is staged.

Only the index is read here. Hook managers hide unstaged edits meanwhile, and under `commit -a` or
`commit PATH` git names a temporary index in the environment.
"""

from collections.abc import Iterator, Sequence

from git_agentscm.changes import draft_items
from git_agentscm.collisions import untouched
from git_agentscm.core import actor, policy, times
from git_agentscm.git import refs
from git_agentscm.git.checkout import worktree
from git_agentscm.git.errors import Error, command_line, line_ranges
from git_agentscm.git.repository import Repository
from git_agentscm.hooks.git.alert import Alert, unchecked
from git_agentscm.leases.authority import LeaseAuthority
from git_agentscm.leases.rules import LeaseEditor
from git_agentscm.store.documents import PREFIX

_SECONDS = 10


def alerts(repo: Repository) -> Iterator[Alert]:
    try:
        levels = policy.hooks(repo)
    except Error as error:
        yield Alert(False, error.message, ["until it is fixed, this hook only warns"])
        levels = {}
    if not (staged := worktree.staged_paths(repo)):
        return
    if (repo.git_dir / "MERGE_HEAD").exists():  # What comes in unchanged is not this commit's doing.
        staged = sorted(set(staged).intersection(worktree.staged_paths(repo, "MERGE_HEAD")))
    for name, check in (("scope", _scope), ("leases", _leases), ("collisions", _collisions)):
        level = levels.get(name, "warn")
        try:
            yield from check(repo, staged, level == "block") if level != "off" else ()
        except Error as error:
            yield unchecked(name, error, blocks=level == "block")


def _scope(repo: Repository, staged: list[str], blocks: bool) -> Iterator[Alert]:
    """`check -s`, if a patch is active. At a conflict, what is staged is some other patch."""
    named, branch = repo.env.get("AGENTSCM_PATCH"), refs.current_branch(repo)
    series_id = repo.settings.get(f"branch.{branch}.agentscmseries")
    if (
        not series_id
        or named == "*"  # `patch absorb` sends each change to a patch that has its lines.
        or not (named or refs.get(repo, f"{PREFIX}/active/{series_id}"))
        or worktree.gits_own_operation(repo)
    ):
        return
    from git_agentscm.core.command import Context
    from git_agentscm.series.checks import patch_scope
    from git_agentscm.series.model import active_patch, current

    series = current.load(Context(repo)).series
    target = active_patch.target(repo, series, named) if named else active_patch.read(repo, series)
    if target and (error := patch_scope.violation(repo, series, target, staged)):
        yield Alert(blocks, error.message, getattr(error.details, "paths", []), error.suggest)


def _leases(repo: Repository, staged: list[str], blocks: bool) -> Iterator[Alert]:
    me = actor.identify(repo)
    editor = LeaseEditor(repo, LeaseAuthority(repo).read().table, me)
    if editor.rivals(staged):
        staged = sorted(set(staged) - worktree.never_conflicting(repo, staged))
    for lease in editor.rivals(staged) if staged else ():
        message = f"{lease.holder} holds {', '.join(lease.paths)} ({times.remaining(lease.expires_at)})"
        details = [f"reason: {lease.reason}"] if lease.reason else []
        if lease.worktree == me.worktree:
            details.append("it was taken in this worktree; if it is yours, set AGENTSCM_AGENT to that name")
        yield Alert(blocks, message, details, command_line("lease", "list"))


def _collisions(repo: Repository, staged: list[str], blocks: bool) -> Iterator[Alert]:
    # Half way through a merge or a rebase, what is staged is other commits' work.
    if worktree.gits_own_operation(repo) in ("merge", "rebase"):
        return
    try:
        if _are_edits(repo, staged) and untouched.by_others(repo, staged, draft_items.find):
            return
        from git_agentscm.collisions import scan

        repo.quarantine()
        request = scan.ScanRequest(draft_items.find, worktrees=True, staged=True, mine=True, timeout=_SECONDS)
        report = scan.scan(repo, request)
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
        earlier = {path: sides for path, sides in (verdict.inherited or {}).items() if path in shared}
        if earlier:
            paths = [_where(path, sides.get(mine.tip, ())) for path, sides in earlier.items()]
            yield Alert(False, f"this branch already conflicts with {other.id}", paths, look)
        quiet = {*earlier, *worktree.never_conflicting(repo, shared)}
        if verdict.result == "clean" and (rest := [path for path in shared if path not in quiet]):
            sharing.append(f"{other.id}: {', '.join(rest)}")
    # A series replaces the branch that it is published to, and is never merged into it.
    is_series = repo.settings.get(f"branch.{refs.current_branch(repo)}.agentscmseries")
    for mine in (item for item in report.items if item.mine and not is_series):
        found = report.landings[mine.tip].conflicts
        if paths := [_where(path, found[path].get(mine.tip, ())) for path in staged if path in found]:
            yield Alert(False, f"what is staged conflicts with the base, {report.base.name}", paths)
    if sharing:
        yield Alert(False, "others change the same files, without a conflict", sharing)
    if report.truncated or any(each.reason == "merge_failed" for each in report.skipped):
        yield Alert(blocks, "some collisions could not be checked, or not in time", [], look)


def _are_edits(repo: Repository, staged: list[str]) -> bool:
    """None is added or deleted, which could be part of a rename."""
    return all(
        "\n" not in path and repo.objects.info(f"HEAD:{path}") and repo.objects.info(f":0:{path}")
        for path in staged
    )


def _where(path: str, ranges: Sequence[Sequence[int]]) -> str:
    return f"{path}  {line_ranges(ranges)}" if ranges else path
