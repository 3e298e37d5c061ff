"""What is known of each file of a conflict: a recorded resolution, suggestions, or why it stays open."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from git_agentscm.git import commits, trees
from git_agentscm.git.errors import count
from git_agentscm.git.merging import hunks, rerere
from git_agentscm.git.merging.attributes import Attributes
from git_agentscm.git.merging.hunks import ConflictedText, Lines, lines_of
from git_agentscm.git.merging.merge import BASE, OURS, THEIRS, Merge, Stages, real_path
from git_agentscm.git.repository import Repository
from git_agentscm.git.trees import Entry
from git_agentscm.resolve import lines, moves, rules, spacing, stop
from git_agentscm.resolve.moves import Mover, Relocated
from git_agentscm.resolve.rules import Answer, Rule
from git_agentscm.resolve.syntax import Syntax

Status = Literal["recorded", "suggested", "open"]
MAX_BYTES = 2 << 20


class Remedy(NamedTuple):
    """`files` has the conflicted one, which is deleted for None, and any that moved lines are now in."""

    rules: list[Rule]
    files: dict[str, Entry | None]
    # Otherwise some hunk keeps its markers.
    resolves: bool = True


@dataclass
class Advice:
    """`text` and `answers` are there for a conflict between lines, and `reason` if nothing is complete."""

    path: str
    stages: Stages
    reason: str | None = None
    text: ConflictedText | None = None
    answers: list[Answer | None] = field(default_factory=list)
    candidates: list[Remedy] = field(default_factory=list)
    attributes: dict[str, str] = field(default_factory=dict)

    @property
    def status(self) -> Status:
        if not self.candidates:
            return "open"
        return "recorded" if self.candidates[0].rules == ["recorded"] else "suggested"

    def entry(self, repo: Repository, content: bytes) -> Entry:
        return Entry(stop.merged_mode(self.stages), repo.objects.write("blob", content))


def overall(found: Sequence[Advice]) -> Status:
    """The status of a whole conflict. One without files, such as a split folder, is open."""
    statuses = {advice.status for advice in found}
    if "open" in statuses or not statuses:
        return "open"
    return "suggested" if "suggested" in statuses else "recorded"


def files_of(remedies: Iterable[Remedy]) -> dict[str, Entry | None]:
    return {path: entry for remedy in remedies for path, entry in remedy.files.items()}


def first_choices(found: Iterable[Advice]) -> dict[str, Entry | None]:
    return files_of(advice.candidates[0] for advice in found if advice.candidates)


class Adviser:
    """`base` is the commit that the merge began from. No suggestion changes another file in `off_limits`."""

    def __init__(
        self, repo: Repository, merge: Merge, base: str | None, off_limits: Collection[str] = ()
    ) -> None:
        self._repo, self._merge = repo, merge
        self._mover = Mover(
            repo, merge.tree, base and commits.tree_of(repo, base), {*off_limits, *merge.conflicts}
        )

    def advise(self, paths: Collection[str] | None = None) -> list[Advice]:
        """Each suggestion builds on what the first suggestions before it have made of other files."""
        repo, conflicts = self._repo, self._merge.conflicts
        if paths is not None and not paths:
            return []
        found = [Advice(path, conflicts[path]) for path in sorted(conflicts if paths is None else paths)]
        by_path = {advice.path: advice for advice in found}
        for path, name, value in repo.shared(Attributes).of(self._merge.tree, list(by_path)):
            by_path[path].attributes[name] = value
        for advice in found:
            advice.reason = _obstacle(repo, advice.path, advice.stages, advice.attributes)
        both_have = [each for each in found if not each.reason and {OURS, THEIRS} <= each.stages.keys()]
        converted = [_with_new_line_ends(repo, advice.stages) for advice in both_have]
        texts = hunks.split(
            repo, [new or advice.stages for advice, new in zip(both_have, converted, strict=True)]
        )
        for advice, text, new in zip(both_have, texts, converted, strict=True):
            advice.text = text
            self._suggest(advice, text, reformatted=bool(new))
        recorded = rerere.resolve(repo, self._merge)
        for advice in found:
            if not advice.reason and not advice.text:
                self._follow_deleted(advice)
            # What was recorded lacks the file that the lines have moved to.
            if advice.path in recorded and all(len(each.files) == 1 for each in advice.candidates):
                known = Remedy(["recorded"], {advice.path: recorded[advice.path]})
                others = [each for each in advice.candidates if each.files != known.files]
                advice.candidates = [known, *others]
                advice.reason = None
        return found

    def assemble(
        self, advice: Advice, answers: Sequence[Answer], syntax: Syntax | None = None
    ) -> Remedy | None:
        """The file with these answers for its hunks. None if moved lines are lost, or `syntax` objects."""
        text = advice.text
        assert text
        changes = [change for answer in answers for change in answer.transplants]
        moved = self._mover.follow(advice.path, text.base, text.filled([a.lines for a in answers]), changes)
        if not moved or (syntax and not syntax.allows(moved.lines)):
            return None
        own = advice.entry(self._repo, b"".join(moved.lines))
        return Remedy(rules.used_in(answers), {advice.path: own, **self._others(moved)})

    def forget_suggestions(self) -> None:
        """So that `assemble` begins with the files as they are."""
        self._mover.changed.clear()

    def _suggest(self, advice: Advice, text: ConflictedText, *, reformatted: bool) -> None:
        syntax = Syntax(advice.path, text.base, text.ours, text.theirs)
        advice.answers = lines.merge(syntax, text)
        answers = [answer for answer in advice.answers if answer]
        if not text.hunks and not reformatted:
            advice.reason = "its lines merge cleanly, and the conflict is about its path"
        elif len(answers) == len(text.hunks) and (first := self.assemble(advice, answers, syntax)):
            used = rules.boldest_first([*first.rules, "reformatted"]) if reformatted else first.rules
            advice.candidates = [first._replace(rules=used)]
            if "both_inserted" in used and "moved" not in used:
                swapped = lines.merge(syntax, text.swapped())
                second = self.assemble(advice, list(filter(None, swapped)), syntax) if all(swapped) else None
                if second and second.files != first.files:
                    advice.candidates.append(second._replace(rules=["other_order"]))
        else:
            # A hunk whose lines have moved has no answer of its own.
            own = [None if answer and answer.transplants else answer for answer in advice.answers]
            advice.answers = lines.sound_part(syntax, text, own)
            left = f"{advice.answers.count(None)} of {count(len(text.hunks), 'hunk')}"
            advice.reason = f"in {left}, the two sides' changes overlap, and no rule can keep both"
            if all(own):
                advice.reason = "with both sides' changes it would not parse, or would define a name twice"

    def _follow_deleted(self, advice: Advice) -> None:
        """One side deleted the file, and the other changed it."""
        kept = OURS if OURS in advice.stages else THEIRS
        base, changed = (lines_of(self._repo.objects.read(advice.stages[s].oid)) for s in (BASE, kept))
        changes = moves.transplants(base, changed)
        if changes and (moved := self._mover.follow(advice.path, base, Lines(), changes)):
            advice.candidates = [Remedy(["moved"], {advice.path: None, **self._others(moved)})]
        else:
            deleter, other = ("theirs", "ours") if kept == OURS else ("ours", "theirs")
            advice.reason = f"{deleter} deleted it, and {other} changed it"

    def _others(self, moved: Relocated) -> dict[str, Entry]:
        self._mover.changed |= moved.others
        return {
            path: old._replace(oid=self._repo.objects.write("blob", b"".join(new)))
            for path, new in moved.others.items()
            if (old := trees.entry_at(self._repo, self._merge.tree, path))
        }


def _obstacle(repo: Repository, path: str, stages: Stages, attributes: dict[str, str]) -> str | None:
    """Why no rule is tried."""
    modes = {entry.mode for entry in stages.values()}
    if trees.SUBMODULE in modes:
        return "it is a submodule"
    if not all(mode.startswith("100") for mode in modes):
        return "it is a symbolic link"
    if len(stages) == 1 or real_path(path) != path:
        return "the two sides disagree about its path"
    if BASE not in stages and len(modes) > 1:
        return "both sides added it, and only one made it executable"
    if any((info := repo.objects.info(entry.oid)) and info.size > MAX_BYTES for entry in stages.values()):
        return f"it is larger than the limit of {MAX_BYTES} bytes"
    contents = [repo.objects.read(entry.oid) for entry in stages.values()]
    if attributes.get("merge") in ("unset", "binary") or any(b"\0" in content for content in contents):
        return "it is binary, or its attributes say so"
    try:
        b"\n".join(contents).decode()
    except UnicodeDecodeError:
        return "it is not UTF-8"
    if len({b"<" in hunks.markers(content) for content in contents}) > 1:
        return "one version of it has conflict markers of its own"
    return None


def _with_new_line_ends(repo: Repository, stages: Stages) -> Stages | None:
    if BASE not in stages:
        return None
    order = (BASE, OURS, THEIRS)
    if not (texts := spacing.with_new_line_ends(*(repo.objects.read(stages[stage].oid) for stage in order))):
        return None
    blobs = (repo.objects.write("blob", text) for text in texts)
    return {stage: stages[stage]._replace(oid=oid) for stage, oid in zip(order, blobs, strict=True)}
