"""Commits as raw bytes, so that a rewrite keeps the author line, encoding and message exactly."""

import re
import time
from collections.abc import Sequence
from itertools import takewhile
from typing import TYPE_CHECKING, NamedTuple

from git_agentscm.git.repository import Repository
from git_agentscm.git.text import BLANKS

if TYPE_CHECKING:
    from git_agentscm.git.error_details import CommitSummary

_SIGNATURES = (b"gpgsig", b"gpgsig-sha256")
_KEPT = 1000
LANDED = b"agentscm-landed"
_REPLACED_IN_A_COPY = (b"tree", b"parent", b"author", b"committer", b"mergetag", LANDED, *_SIGNATURES)


class Commit(NamedTuple):
    oid: str
    tree: str
    parents: tuple[str, ...]
    headers: tuple[tuple[bytes, bytes], ...]
    raw_message: bytes

    def header(self, name: bytes) -> bytes:
        return next((value for key, value in self.headers if key == name), b"")

    @property
    def author(self) -> bytes:
        """Name, address and date."""
        return self.header(b"author")

    @property
    def author_name(self) -> str:
        return self._decode(self.author.rpartition(b">")[0] + b">")

    @property
    def time(self) -> int:
        return _seconds(self.header(b"committer"))

    @property
    def author_time(self) -> int:
        return _seconds(self.author)

    @property
    def signed(self) -> bool:
        return any(key in _SIGNATURES for key, _ in self.headers)

    @property
    def message(self) -> str:
        return self._decode(self.raw_message)

    @property
    def subject(self) -> str:
        paragraph = re.split(r"\n[ \t\r]*\n", self.message.strip(BLANKS), maxsplit=1)[0]
        return " ".join(line.strip(BLANKS) for line in paragraph.split("\n"))

    def saying(self, message: str) -> "Commit":
        """With another message, to be written by `Writer.copy`."""
        # The author's name is in the old encoding too.
        recoded = self._decode(self.author).encode() if self.header(b"encoding") else self.author
        kept = (header for header in self.headers if header[0] != b"encoding")
        headers = tuple((key, recoded if key == b"author" else value) for key, value in kept)
        return self._replace(headers=headers, raw_message=message.encode(errors="replace"))

    def _decode(self, text: bytes) -> str:
        try:
            return text.decode(self.header(b"encoding").decode() or "utf-8", errors="replace")
        except (LookupError, ValueError):  # The header can name anything.
            return text.decode(errors="replace")


def _seconds(identity: bytes) -> int:
    found = re.search(rb"> (\d+)", identity)
    return int(found[1]) if found else 0


def parse(oid: str, raw: bytes) -> Commit:
    head, _, message = raw.partition(b"\n\n")
    headers = tuple(line.partition(b" ")[::2] for line in re.split(rb"\n(?! )", head))
    # For git, a `parent` further down is just another header, and an id can be in upper case.
    links = takewhile(lambda line: line.startswith(b"parent "), head.split(b"\n")[1:])
    parents = tuple(line.removeprefix(b"parent ").decode().lower() for line in links)
    return Commit(oid, headers[0][1].decode().lower(), parents, headers, message)


def read(repo: Repository, oid: str) -> Commit:
    return parse(oid, repo.objects.read(oid))


def tree_of(repo: Repository, oid: str) -> str:
    return read(repo, oid).tree


def read_many(repo: Repository, oids: Sequence[str]) -> list[Commit]:
    """A rewrite asks for its patches at each of its stages, so a series' worth is kept."""
    kept = repo.shared(_kept)
    found = {oid: kept[oid] for oid in oids if oid in kept}
    new = [oid for oid in oids if oid not in found]
    found |= {oid: parse(oid, raw) for oid, raw in zip(new, repo.objects.read_many(new), strict=True)}
    if len(kept) + len(new) <= _KEPT:
        kept |= {oid: found[oid] for oid in new if re.fullmatch("[0-9a-f]{40,64}", oid)}
    return [found[oid] for oid in oids]


def _kept(repo: Repository) -> dict[str, Commit]:
    return {}


def summaries(repo: Repository, oids: Sequence[str]) -> list["CommitSummary"]:
    from git_agentscm.git.error_details import CommitSummary

    return [CommitSummary(commit.oid, commit.author_name, commit.subject) for commit in read_many(repo, oids)]


def bookkeeper(repo: Repository) -> bytes:
    """The identity on our own records. A clone that has none, as in CI, can still read and publish."""
    return repo.committer or b"git agentscm <agentscm@invalid> %d +0000" % time.time()


class Writer:
    """Writes commits as one committer."""

    def __init__(self, repo: Repository, committer: bytes, *, sign: bool = False) -> None:
        self._repo = repo
        self.committer = committer
        self.sign = sign
        self._waiting: dict[str, bytes] = {}

    def create(self, tree: str, parents: Sequence[str], message: str, author: bytes | None = None) -> str:
        raw = self._raw(tree, parents, author or self.committer, (), message.encode(errors="replace"))
        return self._repo.objects.write("commit", raw)

    def copy(self, original: Commit, tree: str, parents: Sequence[str], *extra: tuple[bytes, bytes]) -> str:
        return self._repo.objects.write("commit", self._raw_copy(original, tree, parents, *extra))

    def copy_later(self, original: Commit, tree: str, parents: Sequence[str]) -> str:
        """The commit is not there until `flush`."""
        raw = self._raw_copy(original, tree, parents)
        self._waiting[oid := self._repo.objects.name_of("commit", raw)] = raw
        return oid

    def flush(self) -> None:
        waiting, self._waiting = self._waiting, {}
        self._repo.objects.write_many("commit", waiting)

    def _raw_copy(
        self, original: Commit, tree: str, parents: Sequence[str], *extra: tuple[bytes, bytes]
    ) -> bytes:
        kept = [(key, value) for key, value in original.headers if key not in _REPLACED_IN_A_COPY]
        return self._raw(tree, parents, original.author, [*kept, *extra], original.raw_message)

    def _raw(
        self,
        tree: str,
        parents: Sequence[str],
        author: bytes,
        extra: Sequence[tuple[bytes, bytes]],
        message: bytes,
    ) -> bytes:
        headers = [
            (b"tree", tree.encode()),
            *((b"parent", parent.encode()) for parent in parents),
            (b"author", author),
            (b"committer", self.committer),
            *extra,
        ]
        head = b"".join(b"%s %s\n" % header for header in headers)
        if self.sign:
            from git_agentscm.git import signing

            signed = signing.of_commit(self._repo, head + b"\n" + message, self.committer)
            name = b"gpgsig" if len(tree) == 40 else b"gpgsig-sha256"
            head += b"%s %s\n" % (name, signed.strip().replace(b"\n", b"\n "))
        return head + b"\n" + message


def private_writer(repo: Repository) -> Writer:
    """For commits that only our refs, or nothing, will point to."""
    return Writer(repo, bookkeeper(repo))
