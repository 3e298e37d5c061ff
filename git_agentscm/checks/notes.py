"""Evidence in git's notes, on the tree that was tested. No lookup reads more than one tree's note.

`inputs/` is no note. For each digest of a check's declared inputs, it lists the trees that had them.
"""

import re
from collections.abc import Iterable, Sequence

from git_agentscm.checks.record import Evidence, StoredEvidence, encoded
from git_agentscm.git import refs, trees
from git_agentscm.git.repository import Repository
from git_agentscm.store import unions
from git_agentscm.store.documents import MAX_BYTES
from git_agentscm.store.model import Model, Oid, problem_of

REF = unions.EVIDENCE
_OID = r"[0-9a-f]{40}(?:[0-9a-f]{24})?"


class Malformed(Model):
    """`line` is its number in the note."""

    tree: Oid
    line: int
    problem: str


class Notes:
    """The notes as they were when this was made, or last added to."""

    def __init__(self, repo: Repository, commit: str | None = None) -> None:
        """`commit` stands in for the ref's own."""
        self.repo = repo
        self.commit = commit or refs.get(repo, REF)
        self.malformed: dict[tuple[str, int], Malformed] = {}

    def on(self, tree: str) -> list[StoredEvidence]:
        """In the order of the note, without the starts of runs that have ended."""
        found = []
        for number, line in enumerate(self._lines(self.commit, tree)[0], 1):
            try:
                record = Evidence.model_validate(unions.decode(line))
                if record.tree != tree:
                    raise ValueError("it is about another tree")
                found.append(StoredEvidence(record, line))
            except ValueError as error:
                self.malformed[tree, number] = Malformed(tree=tree, line=number, problem=problem_of(error))
        ended = {record.id for record, _ in found if record.outcome != "incomplete"}
        return [each for each in found if each.record.outcome != "incomplete" or each.record.id not in ended]

    def trees_with(self, inputs: str) -> list[str]:
        rows = (row.decode(errors="replace") for row in self._rows(self.commit, _index(inputs)))
        return [row for row in rows if re.fullmatch(_OID, row)]

    def annotated(self) -> list[str]:
        """Every tree that has a note."""
        return _noted(trees.files(self.repo, self.commit)) if self.commit else []

    def containing(self, text: str) -> list[str]:
        """Every tree whose note has this text."""
        if not self.commit:
            return []
        options = ("--files-with-matches", "--fixed-strings", "--full-name", "--no-color", "-z")
        found = self.repo.fields("grep", *options, "-e", text, self.commit, "--", ok=(0, 1))
        return _noted(each.partition(":")[2] for each in found)

    def recent(self, most: int, branch: str | None = None) -> list[tuple[str, str]]:
        """The trees and ids of the records that the ref's history took in last, newest first."""
        if not self.commit:
            return []
        wanted = f"--grep=Branch: [{branch}]" if branch else "--grep=Tree: "
        options = ("--topo-order", "--no-merges", f"--max-count={most}", "--fixed-strings", "--format=%b")
        bodies = self.repo.text("rev-list", *options, wanted, self.commit, "--")
        return list(dict.fromkeys(re.findall(rf"(?m)^Tree: ({_OID})\nRecord: (\S+)$", bodies)))

    def add(self, record: Evidence) -> None:
        def edit(old: str | None) -> tuple[str, str]:
            new = self.after(old, [record])
            return new, new

        self.commit = unions.update(self.repo, REF, "evidence", edit)

    def after(self, commit: str | None, records: Sequence[Evidence]) -> str:
        """A commit that adds records about one tree. No ref moves."""
        last = records[-1]
        lines, places = self._lines(commit, last.tree)
        files: dict[str, Sequence[bytes] | None] = dict.fromkeys(places)
        files[f"{last.tree[:2]}/{last.tree[2:]}"] = [*lines, *(encoded(record).line for record in records)]
        if last.inputs_digest:
            listed = self._rows(commit, index := _index(last.inputs_digest))
            files[index] = list(dict.fromkeys([*listed, last.tree.encode()]))
        message = f"{last.name}: {last.outcome}\n\nTree: {last.tree}\nRecord: {last.id}\n"
        return unions.appended(self.repo, commit, files, message + f"Branch: [{last.branch or ''}]\n")

    def _lines(self, commit: str | None, tree: str) -> tuple[list[bytes], list[str]]:
        """`git notes` moves notes between depths of folders, so each is looked at."""
        found = {}
        for path in ("/".join([*re.findall("..", tree[: 2 * n]), tree[2 * n :]]) for n in range(4)):
            if commit and (info := self.repo.objects.info(f"{commit}:{path}")):
                found[path] = unions.rows(self.repo, info.oid)
                if info.size > MAX_BYTES:
                    problem = f"the note has {info.size} bytes, and the limit is {MAX_BYTES}"
                    self.malformed[tree, 0] = Malformed(tree=tree, line=1, problem=problem)
        return list(dict.fromkeys(row for rows in found.values() for row in rows)), list(found)

    def _rows(self, commit: str | None, path: str) -> list[bytes]:
        return unions.rows(self.repo, f"{commit}:{path}") if commit else []


def _noted(paths: Iterable[str]) -> list[str]:
    return [name for name in dict.fromkeys(p.replace("/", "") for p in paths) if re.fullmatch(_OID, name)]


def _index(inputs: str) -> str:
    return f"inputs/{inputs[:2]}/{inputs[2:]}"
