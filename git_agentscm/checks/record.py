"""One line of evidence, as clones share it. It has no path of a host, no command and no output."""

import os
from typing import Annotated, Literal, NamedTuple, Self

from pydantic import BeforeValidator, StringConstraints, model_validator

from git_agentscm.git import signing
from git_agentscm.git.error_details import Coverage, Outcome, Verdict
from git_agentscm.git.repository import Repository
from git_agentscm.store import documents, unions
from git_agentscm.store.model import Line, Name, Oid, Open, Text

NAMESPACE = "agentscm-evidence"

Digest = Annotated[str, StringConstraints(pattern=r"^[0-9a-f]{64}$")]
RecordId = Annotated[str, StringConstraints(pattern=r"^[0-9a-f]{8}-[0-9a-f]{12}$")]
Short = Annotated[str, StringConstraints(max_length=1000)]


def _shown(name: object) -> object:
    """A branch is named only for display, so a check can run on one of any name."""
    return name.encode(errors="backslashreplace").decode()[:1000] if isinstance(name, str) else name


class Output(Open):
    """SHA-256 and size of all that a check printed."""

    digest: Digest
    size: int


class Facts(Open):
    """What a record says, and its view repeats."""

    id: RecordId
    name: Name
    kind: Name
    tree: Oid
    outcome: Outcome
    result: Verdict
    coverage: Coverage
    by: Short
    branch: Annotated[Short, BeforeValidator(_shown)] | None = None
    started_at: Line
    seconds: float | None = None
    exit_code: int | None = None
    signal: int | None = None
    recipe_digest: Digest | None = None
    setup_digest: Digest | None = None
    inputs_digest: Digest | None = None
    summary: Text | None = None


class Evidence(Facts):
    """A run is two lines with one `id`: its start, which is `incomplete`, and its end.

    `overrules` has the failures that a pass knew of when it began, which orders the two without a clock.
    """

    format: Literal[1] = 1
    assurance: Literal["self_reported", "observed"]
    # It ran beside files that its tree lacks, such as ignored ones.
    extra_files: bool | None = None
    # Its tree names submodules, and all were checked out.
    submodules: bool | None = None
    output: Output | None = None
    overrules: list[RecordId] = []
    # It passed where the same run had failed.
    flaky: bool | None = None
    signature: str | None = None

    @model_validator(mode="after")
    def _passes_only_by_exiting(self) -> Self:
        exited = self.outcome == "exited" and self.exit_code == 0
        if self.result == "passed" and self.assurance == "observed" and not exited:
            raise ValueError("it claims a pass, although the command did not exit with 0")
        return self


class StoredEvidence(NamedTuple):
    """`line` has the fields of later releases too, which a signature covers."""

    record: Evidence
    line: bytes

    @property
    def payload(self) -> bytes:
        return unions.encode({key: v for key, v in unions.decode(self.line).items() if key != "signature"})


def new_id(tree: str) -> str:
    return f"{tree[:8]}-{os.urandom(6).hex()}"


def encoded(record: Evidence) -> StoredEvidence:
    return StoredEvidence(record, unions.encode(record.model_dump(exclude_none=True)))


def signed(repo: Repository, record: Evidence) -> Evidence:
    return record.replacing(signature=signing.sign(repo, NAMESPACE, encoded(record).payload))


def reported(name: str, kind: str, tree: str, by: str, branch: str | None, summary: str) -> Evidence:
    """Someone's word, so far without a result."""
    return Evidence(
        id=new_id(tree),
        name=name,
        kind=kind,
        tree=tree,
        outcome="reported",
        result="unknown",
        coverage="unknown",
        assurance="self_reported",
        by=by,
        branch=branch,
        started_at=documents.now(),
        summary=summary,
    )


def override(name: str, tree: str, by: str, branch: str | None, reason: str) -> Evidence:
    """The record of going past a gate."""
    return reported(name, "override", tree, by, branch, reason)
