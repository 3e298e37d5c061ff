"""Commits that begin with `fixup!`, `squash!` or `amend!`, and folding them as `git rebase --autosquash`
does.
"""

from collections.abc import Mapping, Sequence

from git_agentscm.git import commits, messages
from git_agentscm.git.commits import Commit
from git_agentscm.git.repository import Repository
from git_agentscm.git.text import BLANKS
from git_agentscm.series.model import trailers
from git_agentscm.series.model.operation import Todo
from git_agentscm.series.model.record import DroppedPatch, Patch


def folded(
    repo: Repository, targets: Mapping[str, str], todo: Sequence[Todo], merges: Mapping[str, Patch]
) -> tuple[list[Todo], list[DroppedPatch]]:
    """`todo` with each fixup after its patch, and the fixups as the series' history records them."""
    items = {item.patch.id: item for item in todo}
    items |= {key: Todo(patch=merge, source=merge.commit, is_merge=True) for key, merge in merges.items()}
    into = {fixup: target for fixup, target in targets.items() if fixup in items and target in items}
    result, dropped = [], []
    for item in (item for key, item in items.items() if key not in into):
        if own := [items[fixup] for fixup, target in into.items() if target == item.patch.id]:
            dropped += [DroppedPatch(**dict(e.patch), reason="squashed", into=item.patch.id) for e in own]
            folds = [item.replacing(source=each.source, folds=True) for each in own]
            result += worded(repo, folds if item.is_merge else [item, *folds], [each.patch for each in own])
        elif not item.is_merge:
            result.append(item)
    return result, dropped


def worded(repo: Repository, entries: Sequence[Todo], fixups: Sequence[Patch]) -> list[Todo]:
    """The entries of one patch, with the message that these fixups give it."""
    patch = entries[0].patch
    commit = commits.read(repo, patch.commit)
    message = message_after(repo, commit.message, commits.read_many(repo, [each.commit for each in fixups]))
    words = trailers.reworded(repo, commit, message)
    patch = patch.replacing(subject=commits.read(repo, words or commit.oid).subject)
    words = words if entries[0].is_merge else words or commit.oid
    return [entry.replacing(patch=patch, words=words) for entry in entries]


def message_after(repo: Repository, message: str, fixups: Sequence[Commit]) -> str:
    """A patch's message once `fixups` are part of it. Its purpose, status and drop condition stay.

    As in git, an `amend!` that follows a `squash!` replaces nothing.
    """
    squashed = False
    for fixup in fixups:
        body = fixup.message.strip(BLANKS).partition("\n\n")[2].strip(BLANKS)
        squashed |= fixup.subject.startswith("squash! ")
        if not body or fixup.subject.startswith("fixup! "):
            continue
        if squashed:
            old, new = messages.split(repo, message), messages.split(repo, f"{fixup.subject}\n\n{body}")
            text = "\n\n".join(filter(None, [old.text, new.text.partition("\n\n")[2]]))
            message = messages.joined(text, [*old.trailers, *new.trailers])
        else:
            message = trailers.carried(repo, message, body + "\n")
    return message
