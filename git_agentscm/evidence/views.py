"""A record as it is shown: with what only the reader can tell, such as whether it still applies."""

from typing import Literal

from git_agentscm.evidence import outputs
from git_agentscm.evidence.judge import Judge, applies
from git_agentscm.evidence.record import StoredEvidence
from git_agentscm.evidence.rules import Rules
from git_agentscm.git.error_details import Assurance, Coverage, Outcome, Verdict
from git_agentscm.store.model import Model, Oid


class Artifact(Model):
    """`retained_size` is how much of the end this clone has."""

    digest: str
    size: int
    media_type: Literal["text/plain"] = "text/plain"
    retention: Literal["local"] = "local"
    availability: Literal["available", "truncated", "unavailable"]
    retained_size: int


class EvidenceView(Model):
    """`signature` is `unverified` if no allowed signer made it, or the record has changed since.

    `extra_files` says that it ran beside files that its tree lacks, so that it satisfies no gate.
    """

    id: str
    name: str
    tree: Oid
    kind: str
    outcome: Outcome
    result: Verdict
    applicability: Literal["current", "stale"]
    stale_because: Literal["tree_changed", "recipe_changed"] | None
    coverage: Coverage
    extra_files: bool
    assurance: Assurance
    signature: Literal["none", "verified", "unverified"]
    signer: str | None
    by: str
    branch: str | None
    started_at: str
    seconds: float | None
    exit_code: int | None
    signal: int | None
    recipe_digest: str | None
    setup_digest: str | None
    inputs_digest: str | None
    summary: str | None
    output: Artifact | None


def of(judge: Judge, stored: StoredEvidence, rules: Rules, tree: str | None) -> EvidenceView:
    """As it applies to `tree`."""
    record, signer = stored.record, judge.signer(stored)
    check = rules.checks.get(record.name)
    same = record.tree == tree or (
        tree and record.inputs_digest and record.inputs_digest == judge.inputs(check, tree)
    )
    because = "tree_changed" if not same else None if applies(stored, check) else "recipe_changed"
    artifact = None
    if record.output:
        file = outputs.file(judge.repo, record.id)
        kept = file.stat().st_size if file.exists() else None
        artifact = Artifact(
            **dict(record.output),
            availability="unavailable"
            if kept is None
            else "truncated"
            if kept < record.output.size
            else "available",
            retained_size=kept or 0,
        )
    derived = {
        "applicability": "stale" if because else "current",
        "stale_because": because,
        "assurance": judge.assurance(stored),
        "signature": "verified" if signer else "unverified" if record.signature else "none",
        "signer": signer,
        "extra_files": bool(record.extra_files),
        "output": artifact,
    }
    stored_fields = record.model_dump(include=set(EvidenceView.model_fields))
    return EvidenceView.model_validate(stored_fields | derived)
