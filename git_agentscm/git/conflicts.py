"""Where in a file a conflict lies, and what the file is when one side wins."""

import io
from dataclasses import dataclass, field

from git_agentscm.git.merge import BASE, OURS, THEIRS, Stages
from git_agentscm.git.repository import Repository
from git_agentscm.git.trees import Entry

# So long that no file's own underline or sample conflict is taken for a marker.
_MARKER = 211


@dataclass
class Side:
    """The merged file with every conflict decided for this side, and the lines where they were."""

    mode: str
    lines: list[bytes] = field(default_factory=list)
    _spans: list[tuple[int, int]] = field(default_factory=list)

    def add_conflict(self, lines: list[bytes]) -> None:
        start = len(self.lines)
        self.lines += lines
        # Lines that this side deleted are found between their neighbours.
        self._spans.append((start + 1, len(self.lines)) if lines else (start, start + 1))

    def ranges(self, margin: int = 0) -> list[tuple[int, int]]:
        """Inclusive, and counted from 1."""
        spans = [(max(first - margin, 1), min(last + margin, len(self.lines))) for first, last in self._spans]
        return [(first, last) for first, last in spans if first <= last]

    def write(self, repo: Repository) -> Entry:
        return Entry(self.mode, repo.objects.write("blob", b"".join(self.lines)))


def sides(repo: Repository, stages: Stages) -> dict[int, Side] | None:
    """OURS and THEIRS of a conflict between two text files. None for any other kind of conflict."""
    if not {OURS, THEIRS} <= stages.keys() or not all(e.mode.startswith("100") for e in stages.values()):
        return None
    files = []
    for stage in (OURS, BASE, THEIRS):
        files.append(repo.scratch / f"stage{stage}")
        files[-1].unlink(missing_ok=True)
        files[-1].write_bytes(repo.objects.read(stages[stage].oid) if stage in stages else b"")
    style = ("-c", "merge.conflictStyle=merge", "merge-file", "--stdout", f"--marker-size={_MARKER}")
    done = repo.attempt(*style, *map(str, files))
    if not 0 <= done.returncode <= 127:  # The number of conflicts; anything else means a binary file.
        return None
    result = {stage: Side(stages[stage].mode) for stage in (OURS, THEIRS)}
    hunk: list[bytes] | None = None
    for line in io.BytesIO(done.stdout):
        if line.startswith(b"<" * _MARKER):
            hunk = []
        elif hunk is None:
            for side in result.values():
                side.lines.append(line)
        elif line.startswith(b"=" * _MARKER):
            result[OURS].add_conflict(hunk)
            hunk = []
        elif line.startswith(b">" * _MARKER):
            result[THEIRS].add_conflict(hunk)
            hunk = None
        else:
            hunk.append(line)
    return result
