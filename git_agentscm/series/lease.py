"""Whether a publication may replace what the remote's branch holds.

A tracking ref says only what was fetched, not what was looked at, so it plays no part. A commit may vanish
from the branch only if this series has held it, or carries the same change under the same message.
"""

from git_agentscm.errors import Error, RemoteDetails, command_line, count
from git_agentscm.git import commits, diffs, history
from git_agentscm.git.repository import Repository
from git_agentscm.series import shape
from git_agentscm.series.current import Current

_NAMED = 50


def strangers(repo: Repository, ours: Current, actual: str) -> list[str]:
    """Commits that `actual` reaches, and that would be lost without this series ever having had them."""
    series = ours.series
    found = commits.read_many(repo, history.walk(repo, [actual], [series.tip, ours.state]))
    messages = {commit.message.strip() for commit in ours.shape.commits}
    alike = [commit for commit in found if len(commit.parents) == 1 and commit.message.strip() in messages]
    ids = diffs.patch_ids(repo, [c.oid for c in (*alike, *ours.shape.commits)]) if alike else {}
    carried = {(ids.get(commit.oid), commit.message.strip()) for commit in ours.shape.commits}
    safe = {commit.oid for commit in alike if (ids.get(commit.oid), commit.message.strip()) in carried}
    return [c.oid for c in found if c.oid not in safe and not shape.is_append_merge(repo, c)]


def check(
    repo: Repository, ours: Current, remote: str, ref: str, expected: str | None, actual: str | None
) -> None:
    """`expected` is the tip that we last published or adopted, and `actual` the remote's now."""
    if actual in (None, expected, ours.series.tip):
        return
    assert actual
    if lost := strangers(repo, ours, actual):
        raise advanced(repo, remote, ref, expected, actual, lost)
    if expected and history.reaches(repo, [expected], actual):
        removed = history.walk(repo, [expected], [actual])
        raise Error(
            "remote_advanced",
            f"someone has taken {count(len(removed), 'commit')} off {ref} on {remote}",
            causes=["publishing would overrule that; if you mean to, name the tip that you replace"],
            details=RemoteDetails(
                remote, ref, expected, actual, commits=commits.summaries(repo, removed[:_NAMED])
            ),
            suggest=command_line("publish", "--replace", actual[:12]),
            retryable=True,
        )


def advanced(
    repo: Repository,
    remote: str,
    ref: str,
    expected: str | None,
    actual: str,
    lost: list[str],
    stderr: str = "",
) -> Error:
    named = commits.summaries(repo, lost[:_NAMED])
    if not lost:
        message = f"{ref} on {remote} changed while this command ran"
        details = RemoteDetails(remote, ref, expected, actual, stderr)
        return Error(
            "remote_advanced", message, details=details, suggest=command_line("publish"), retryable=True
        )
    simple = len(lost) <= _NAMED and all(len(c.parents) == 1 for c in commits.read_many(repo, lost))
    added = simple and (expected is None or history.reaches(repo, [actual], expected))
    override = command_line("publish", "--replace", actual[:12])
    return Error(
        "remote_advanced",
        f"{ref} on {remote} has {count(len(lost), 'commit')} that publishing would erase",
        causes=[
            "nothing was pushed; bring their work into your branch, then publish again",
            f"to replace it knowingly, keeping it under a recovery tag: {override}",
        ],
        details=RemoteDetails(remote, ref, expected, actual, stderr, named),
        suggest=f"git cherry-pick {' '.join(oid[:12] for oid in reversed(lost))}"
        if added
        else f"git log --oneline HEAD..{actual[:12]}",
        retryable=True,
    )
