"""What this clone has put into a merge that `sync` does not make again. Each becomes a patch on top."""

from collections.abc import Iterator

from git_agentscm.git import commits, diffs, trees
from git_agentscm.git.commits import Commit
from git_agentscm.git.merging import remerge
from git_agentscm.git.merging.merge import Merger
from git_agentscm.git.repository import Repository
from git_agentscm.series.model.shape import Shape


def edits_of_dropped_merges(repo: Repository, old: Shape, lead: Shape, other: Shape) -> Iterator[Commit]:
    """Of merges that `other` has amended, and whose topic `lead` has dropped."""
    for key in sorted(other.merges.keys() & old.merges.keys() - lead.merges.keys()):
        was, now = commits.read_many(repo, [side.merges[key].commit for side in (old, other)])
        changes = remerge.own_changes(repo, [was, now]) if was != now and len(now.parents) > 1 else {}
        ids = diffs.patch_ids(repo, list(changes.values()), context=0)
        if now.oid in changes and ids.get(changes[now.oid]) != ids.get(changes.get(was.oid, "")):
            yield commits.read(repo, changes[now.oid])


def other_resolutions(
    repo: Repository, old: Shape, lead: Shape, other: Shape, tips: tuple[str, str, str]
) -> Iterator[Commit]:
    """If both have merged upstream, and resolved a file differently. Each is that file's change since the
    old tip, and so conflicts with the resolution of `lead`. `tips` are that one and the two sides'.
    """
    own = _new_merges_of_upstream(other, old, lead)
    if not own or not _new_merges_of_upstream(lead, old, other):
        return
    rivals = repo.shared(Merger).of_commits(*tips[1:]).conflicts.keys()
    writer, start = commits.private_writer(repo), commits.tree_of(repo, tips[0])
    for merge in commits.read_many(repo, own) if rivals else ():
        if paths := rivals & repo.shared(Merger).of_commits(*merge.parents[:2]).conflicts.keys():
            tree = trees.edit(repo, start, {path: trees.entry_at(repo, merge.tree, path) for path in paths})
            said = merge.saying(f"Another resolution of: {merge.subject}\n")
            yield commits.read(repo, writer.copy(said, tree, [tips[0]]))


def _new_merges_of_upstream(side: Shape, *others: Shape) -> list[str]:
    return [
        merge.commit
        for key, merge in side.merges.items()
        if all(each.merges.get(key) != merge for each in others)
        and any(parent not in side.parents for parent in side.parents[key][1:])
    ]
