"""Whether edits are of files that nobody else has changed. That needs no merge, and then no scan is due."""

from collections.abc import Sequence

from git_agentscm.collisions import items
from git_agentscm.collisions.shared_commits import SharedCommits
from git_agentscm.core.base import find_base, listing
from git_agentscm.git.checkout import uncommitted
from git_agentscm.git.process import lines
from git_agentscm.git.repository import Repository

_MOST_PATHS = 100


def by_others(repo: Repository, paths: Sequence[str], drafts: items.DraftFinder) -> bool:
    """Of files that the index and HEAD both have. False if there is any doubt.

    The base, and each other item, must have every one under that name, so that no rename leads to it, and
    as it was where that history left ours.
    """
    known, checkouts = listing(repo), uncommitted.checkouts(repo)
    head = next((each.head for each in checkouts if each.path == repo.cwd), None)
    others = [each for each in checkouts if each.path != repo.cwd and each.head]
    if not head or repo.shallow or len(paths) > _MOST_PATHS:
        return False
    base = find_base(repo, known, None)
    active, _ = items.branches(repo, known, [], items.ACTIVE_DAYS, checkouts)
    active += drafts(repo, base, known, active, items.ACTIVE_DAYS)
    tips = list({base.commit, *(item.tip for item in active), *(str(each.head) for each in others)} - {head})
    if not all(repo.objects.info(f"{tip}:{path}") for tip in tips for path in paths):
        return False
    common = SharedCommits(repo, head, tips)
    footings = {tip: common.footings(tip) for tip in tips}
    spans = [f"{tip} {each}" for tip in tips for each in footings[tip] if each != tip]
    differ = ("--literal-pathspecs", "diff-tree", "--stdin", "-r", "--ignore-submodules=none", "--", *paths)
    if not all(footings.values()) or (spans and repo.run(*differ, stdin=lines(spans))):
        return False
    status = ("--no-optional-locks", "--literal-pathspecs", "status", "--porcelain", "-uno", "--", *paths)
    present = [each.path for each in others if (each.path / ".git").exists()]
    return not any(repo.map(lambda path: repo.other_worktree(path).attempt(*status).stdout, present))
