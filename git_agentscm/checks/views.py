"""A record as it is shown: with what only the reader can tell, such as whether it still applies."""

from pathlib import Path
from typing import Literal

from git_agentscm.checks import outputs
from git_agentscm.checks.judge import Judge, applies
from git_agentscm.checks.record import Facts, Output, StoredEvidence
from git_agentscm.checks.rules import Rules
from git_agentscm.git.error_details import Assurance

Staleness = Literal["tree_changed", "recipe_changed"]
STALE = {"tree_changed": "the content has changed", "recipe_changed": "the check's command has changed"}


class Artifact(Output):
    """`retained_size` is how much of the end this clone has."""

    media_type: Literal["text/plain"] = "text/plain"
    retention: Literal["local"] = "local"
    availability: Literal["available", "truncated", "unavailable"]
    retained_size: int


class EvidenceView(Facts):
    """`signature` is `unverified` if no allowed signer made it, or the record has changed since.

    `extra_files` says that it ran beside files that its tree lacks, so that it satisfies no gate.
    """

    applicability: Literal["current", "stale"]
    stale_because: Staleness | None
    extra_files: bool
    assurance: Assurance
    signature: Literal["none", "verified", "unverified"]
    signer: str | None
    output: Artifact | None

    @property
    def ending(self) -> str:
        code = {"exited": f" with {self.exit_code}", "signalled": f" with {self.signal}"}
        return self.outcome + code.get(self.outcome, "")


def of(judge: Judge, stored: StoredEvidence, rules: Rules, tree: str | None) -> EvidenceView:
    """As it applies to `tree`."""
    record, signer = stored.record, judge.signer(stored)
    check = rules.checks.get(record.name)
    same = record.tree == tree or (
        tree and record.inputs_digest and record.inputs_digest == judge.inputs(check, tree)
    )
    because: Staleness | None = (
        "tree_changed" if not same else None if applies(stored, check) else "recipe_changed"
    )
    return EvidenceView(
        **record.model_dump(include=set(Facts.model_fields)),
        applicability="stale" if because else "current",
        stale_because=because,
        assurance=judge.assurance(stored),
        signature="verified" if signer else "unverified" if record.signature else "none",
        signer=signer,
        extra_files=bool(record.extra_files),
        output=_artifact(outputs.file(judge.repo, record.id), record.output) if record.output else None,
    )


def _artifact(file: Path, output: Output) -> Artifact:
    if not file.exists():
        return Artifact(**dict(output), availability="unavailable", retained_size=0)
    kept = file.stat().st_size
    return Artifact(
        **dict(output), availability="truncated" if kept < output.size else "available", retained_size=kept
    )
