"""Whether a publication may replace what the remote's branch holds.

A tracking ref says only what was fetched, not what was looked at, so it plays no part. What others did to the
branch since our last exchange must survive: no commit that they added may vanish, unless this series has held
it or carries a copy, and none that they took off may come back.
"""

from git_agentscm.git import commits, diffs, history
from git_agentscm.git.commits import Commit
from git_agentscm.git.error_details import RemoteDetails
from git_agentscm.git.errors import Error, command_line, count
from git_agentscm.git.merging.merge import Merger
from git_agentscm.git.repository import Repository
from git_agentscm.series.model import own_commits
from git_agentscm.series.model.current import Current
from git_agentscm.series.remote.published import Published
from git_agentscm.store.journal import RefUpdate
from git_agentscm.store.remote import Remote

_NAMED = 50


def strangers(repo: Repository, ours: Current, actual: str) -> list[str]:
    """Commits that `actual` reaches, and that would be lost without this series ever having had them."""
    found = commits.read_many(repo, history.walk(repo, [actual], [ours.series.tip, ours.state]))
    carried = {_likeness(commit): commit for commit in ours.own.commits}
    alike = [(c, carried[_likeness(c)]) for c in found if len(c.parents) == 1 and _likeness(c) in carried]
    ids, merger = diffs.patch_ids(repo, [commit.oid for pair in alike for commit in pair]), Merger(repo)

    def is_copy(theirs: Commit, copy: Commit) -> bool:
        if ids.get(theirs.oid) == ids.get(copy.oid):
            return True
        picked = merger.pick(theirs, commits.tree_of(repo, copy.parents[0])) if copy.parents else None
        return picked is not None and picked.clean and picked.tree == copy.tree

    safe = {theirs.oid for theirs, copy in alike if is_copy(theirs, copy)}
    return [c.oid for c in found if c.oid not in safe and not own_commits.is_append_merge(repo, c)]


def _likeness(commit: Commit) -> tuple[str, str]:
    """What a rebase or a cherry-pick keeps of a commit."""
    return commit.author_name, commit.message.strip()


def _revived(repo: Repository, ours: Current, last: Published, actual: str) -> list[str]:
    """Commits that someone took off the branch, and that we have still, or have a copy of."""
    expected, tip = last.record.tip, ours.series.tip
    removed = commits.read_many(repo, history.walk(repo, [expected], [actual], "--no-merges"))
    if not removed:
        return []
    kept = set(map(_likeness, commits.read_many(repo, history.walk(repo, [actual], [expected]))))
    not_ours = set(history.walk(repo, [expected], [actual, tip]))
    # Once the series has been at `actual`, a copy was made by someone who saw the removal.
    followed = history.reaches(repo, [ours.state], actual) and not history.reaches(repo, [last.state], actual)
    carried = set() if followed else set(map(_likeness, ours.own.commits))
    gone = (commit for commit in removed if _likeness(commit) not in kept)
    return [commit.oid for commit in gone if commit.oid not in not_ours or _likeness(commit) in carried]


def check(remote: Remote, ours: Current, ref: str, last: Published | None, actual: str | None) -> None:
    """`last` is what we last published or adopted, and `actual` the remote's tip now."""
    repo, expected = remote.repo, last.record.tip if last else None
    if actual is None or actual in (expected, ours.series.tip):
        return
    if lost := strangers(repo, ours, actual):
        # Before the first exchange, it is the last of the remote's commits that the series has had.
        raise _refusal(remote, ref, expected or history.common_ancestor(repo, [ours.state, actual]), lost)
    if last and (revived := _revived(repo, ours, last, actual)):
        what = f"{count(len(revived), 'commit')} off {ref} on {remote.name}"
        message = f"someone has taken {what}, and publishing would undo that"
        raise _refusal(remote, ref, expected, revived, message)


def overtaken(remote: Remote, ours: Current, branch: RefUpdate) -> Error:
    """For a push that has lost a race."""
    remote.fetch(branch.ref)
    if (actual := remote.value(branch.ref)) and (lost := strangers(remote.repo, ours, actual)):
        return _refusal(remote, branch.ref, branch.old, lost)
    message = f"{branch.ref} on {remote.name} changed while this command ran"
    details = RemoteDetails(remote.name, branch.ref, branch.old, actual)
    return Error("remote_advanced", message, details=details, suggest=command_line("publish"), retryable=True)


def _refusal(remote: Remote, ref: str, expected: str | None, oids: list[str], message: str = "") -> Error:
    actual, named = str(remote.value(ref)), commits.summaries(remote.repo, oids[:_NAMED])
    replace = command_line("publish", "--replace", actual[:12])
    return Error(
        "remote_advanced",
        message or f"{ref} on {remote.name} has {count(len(oids), 'commit')} that publishing would erase",
        causes=[
            "nothing was pushed; run `sync` to get their work, then publish again",
            f"to replace it anyway, keeping it under a recovery tag: {replace}",
        ],
        details=RemoteDetails(remote.name, ref, expected, actual, commits=named),
        suggest=command_line("sync"),
        retryable=True,
    )
