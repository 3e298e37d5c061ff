"""A branch's files, merged as git merges them."""

import re
from collections.abc import Callable

from git_agentscm.changes.review.content import Changed, Comparison, ContentConflict, ContentItem, Edits
from git_agentscm.git import diffs, trees
from git_agentscm.git.checkout import paths
from git_agentscm.git.error_details import ConflictKind, PathDetails
from git_agentscm.git.errors import Error, invalid, unmet
from git_agentscm.git.merging.merge import BASE, OURS, THEIRS, Merge, Merger, Stages, real_path
from git_agentscm.git.repository import Repository

# What some file system takes for `.git`, once the characters that it ignores are gone.
_GIT = re.compile(r"(?i)(^|[/\\])(\.git|git~1)[. ]*($|[/\\:])")
_IGNORED = re.compile("[\u200c-\u200f\u202a-\u202e\u206a-\u206f\ufeff]")


def names_git(path: str) -> bool:
    return bool(_GIT.search(_IGNORED.sub("", path)))


def occupied(path: str, by: str) -> Error:
    problem = "is taken" if by == path else f"cannot exist beside {by}"
    return unmet(f"the path {path} {problem}", details=PathDetails([by]))


class BranchContent:
    def __init__(self, repo: Repository, answer: Callable[[Merge], Merge]) -> None:
        self._repo, self._answer = repo, answer

    def changes(self, old: str, new: str) -> list[Changed]:
        return [
            Changed(None, *(ContentItem(*side) if side else None for side in sides))
            for sides in diffs.following_renames(self._repo, old, new)
        ]

    def compare(self, base: str, current: str, draft: str) -> Comparison:
        if base == current:
            return Comparison(draft, [])
        merge = self._answer(self._repo.shared(Merger).merge(base, current, draft))
        if merge.clean:
            return Comparison(merge.tree, [], merge.answers)
        if not merge.conflicts:
            message = "git finds a conflict that lies in no file, as when a folder was split"
            raise Error("operation_conflict", message, causes=["merge with git, then update the draft"])
        merged: dict[str, Stages] = {}
        for path, stages in merge.conflicts.items():
            merged.setdefault(real_path(path), {}).update(stages)
        displaced = {real_path(path) for path in merge.conflicts if path != real_path(path)}
        conflicts = [
            ContentConflict(
                None,
                ("occupied_path" if path in displaced else _kind(stages),),
                {stage: ContentItem(path, entry) for stage, entry in stages.items()},
                path,
                stages[max(stages)],
            )
            for path, stages in merged.items()
        ]
        return Comparison(
            trees.edit(self._repo, merge.tree, dict.fromkeys(merge.conflicts)), conflicts, merge.answers
        )

    def edit(self, tree: str, edits: Edits) -> str:
        tree = trees.edit(self._repo, tree, dict.fromkeys(edits))
        items = [item for item in edits.values() if item]
        arriving = [item.path for item in items]
        for path in arriving:
            if trees.anything_at(self._repo, tree, path.split("/")) or arriving.count(path) > 1:
                raise occupied(path, path)
            for folder in filter(None, paths.folders(path)):
                if folder in arriving or trees.entry_at(self._repo, tree, folder):
                    raise occupied(path, folder)
        return trees.edit(self._repo, tree, dict(items))

    def find(self, tree: str, key: str) -> tuple[str, ContentItem] | None:
        entry = trees.entry_at(self._repo, tree, key)
        return (key, ContentItem(key, entry)) if entry else None

    def key_for(self, path: str, seed: str, old: str | None = None) -> str:
        return path

    def path(self, given: str) -> str:
        path = paths.from_root(self._repo, given)
        if not path or names_git(path):
            raise invalid("path", f"{given} cannot be the path of a file")
        return path

    def blob(self, path: str, content: bytes) -> str:
        return self._repo.objects.write("blob", content)


def _kind(stages: Stages) -> ConflictKind:
    if {OURS, THEIRS} <= stages.keys():
        return "content" if BASE in stages else "occupied_path"
    return "existence" if len(stages) == 2 else "path"
