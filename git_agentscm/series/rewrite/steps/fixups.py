"""Commits that begin with `fixup!`, `squash!` or `amend!`, and folding them as `git rebase --autosquash`
does.
"""

from collections.abc import Sequence

from git_agentscm.git import commits, messages
from git_agentscm.git.commits import Commit
from git_agentscm.git.repository import Repository
from git_agentscm.series.model import fixup_targets, trailers
from git_agentscm.series.model.operation import Todo
from git_agentscm.series.model.record import DroppedPatch, Patch


def folded(
    repo: Repository, patches: Sequence[Patch], todo: Sequence[Todo]
) -> tuple[list[Todo], list[DroppedPatch]]:
    """`todo` with each fixup after its patch, and the fixups as the series' history records them."""
    present = {item.patch.id for item in todo}
    into = {k: v for k, v in fixup_targets.of(patches).items() if {k, v} <= present}
    result, dropped = [], []
    for item in (item for item in todo if item.patch.id not in into):
        own = [each for each in todo if into.get(each.patch.id) == item.patch.id]
        commit = commits.read(repo, item.source)
        message = commit.message
        for fixup in own:
            message = message_after(repo, message, commits.read(repo, fixup.source))
            dropped.append(DroppedPatch(**dict(fixup.patch), reason="squashed", into=item.patch.id))
        if not own:
            result.append(item)
            continue
        words = trailers.reworded(repo, commit, message) or commit.oid
        patch = item.patch.model_copy(update={"subject": commits.read(repo, words).subject})
        result += [
            Todo(patch=patch, source=each.source, words=words, folds=each is not item)
            for each in (item, *own)
        ]
    return result, dropped


def message_after(repo: Repository, message: str, fixup: Commit) -> str:
    """A patch's message once `fixup` is part of it. Its purpose, status and drop condition stay."""
    body = fixup.message.strip().partition("\n\n")[2].strip()
    if not body or fixup.subject.startswith("fixup! "):
        return message
    if fixup.subject.startswith("amend! "):
        return trailers.carried(repo, message, body + "\n")
    old, new = messages.split(repo, message), messages.split(repo, f"{fixup.subject}\n\n{body}")
    text = "\n\n".join(filter(None, [old.text, new.text.partition("\n\n")[2]]))
    return messages.joined(text, [*old.trailers, *new.trailers])
