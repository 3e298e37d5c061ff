"""What a plan says would leave this clone."""

from git_agentscm.core.terminal import Terminal
from git_agentscm.git import commits, diffs, trees
from git_agentscm.git.error_details import CommitSummary
from git_agentscm.git.errors import count
from git_agentscm.store import push
from git_agentscm.store.model import Model
from git_agentscm.store.push import Parcel
from git_agentscm.store.remote import Remote

_NAMED = 200


class Leaving(Model):
    """`commits` are the newest 200 of the user's commits that a remote would gain, and `commits_total` counts
    them all. `records` has, for each ref of ours, the files of it that would be sent.
    """

    commits: list[CommitSummary] = []
    commits_total: int = 0
    records: dict[str, list[str]] = {}

    def plus(self, other: "Leaving") -> "Leaving":
        return Leaving(
            commits=[*self.commits, *other.commits][:_NAMED],
            commits_total=self.commits_total + other.commits_total,
            records=self.records | other.records,
        )


def of(remote: Remote, parcel: Parcel) -> Leaving:
    repo, oids, records = remote.repo, push.leaving(remote, parcel), {}
    for ref, old, new in parcel.updates:
        if new and new != old and remote.is_ours(ref) and "/recovery/" not in ref:
            files = diffs.differences(repo, [f"{new} {old}"])[0].files if old else trees.files(repo, new)
            records[ref] = sorted(files)
    return Leaving(commits=commits.summaries(repo, oids[:_NAMED]), commits_total=len(oids), records=records)


def leaving(out: Terminal, going: Leaving) -> None:
    if not going.commits and not going.records:
        return
    out.paragraph("This would leave the clone:")
    rows = [f"{each.commit[:10]} {each.subject}" for each in going.commits]
    out.labelled("commits", rows, 50, going.commits_total - len(rows))
    out.labelled("records", [f"{ref}: {count(len(files), 'file')}" for ref, files in going.records.items()])
