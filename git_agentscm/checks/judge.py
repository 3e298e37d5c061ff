"""What the evidence says of one check on one tree."""

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Literal, NamedTuple

from git_agentscm.checks.inputs import Inputs
from git_agentscm.checks.notes import Notes
from git_agentscm.checks.record import NAMESPACE, Evidence, StoredEvidence
from git_agentscm.checks.rules import Check
from git_agentscm.core.command import Context
from git_agentscm.git import refs, signing
from git_agentscm.git.checkout import submodules
from git_agentscm.git.error_details import Assurance, CheckRun
from git_agentscm.git.errors import count
from git_agentscm.git.repository import Repository

State = Literal["passed", "failed", "insufficient", "incomplete", "stale", "missing"]
RANKS: dict[Assurance, int] = {"self_reported": 0, "observed": 1, "signed": 2}


class CheckStatus(NamedTuple):
    """`basis` is the record that decides the state."""

    state: State
    basis: StoredEvidence | None = None
    earlier_failures: int = 0


class Judge:
    def __init__(
        self, repo: Repository, signers: Callable[[], Sequence[str]] | None = None, notes: str | None = None
    ) -> None:
        """Without `signers`, those of the checked-out branch's target. `notes` is a commit of evidence."""
        self.repo, self.notes = repo, Notes(repo, notes)
        self._signers = signers
        self._verified: dict[bytes, str | None] = {}
        self.digests = Inputs(repo)

    @cached_property
    def signers(self) -> Sequence[str]:
        if self._signers:
            return self._signers()
        from git_agentscm.checks import target

        found = target.find(self.repo, None, refs.current_branch(self.repo))
        return target.governing(self.repo, found, None)[0].gates.signers

    def signer(self, stored: StoredEvidence) -> str | None:
        signature = stored.record.signature
        if not signature or stored.record.assurance != "observed" or not self.signers:
            return None
        if stored.line not in self._verified:
            self._verified[stored.line] = signing.signer(
                self.repo, NAMESPACE, stored.payload, signature, self.signers
            )
        return self._verified[stored.line]

    def assurance(self, stored: StoredEvidence) -> Assurance:
        return "signed" if self.signer(stored) else stored.record.assurance

    def rank(self, stored: StoredEvidence) -> int:
        return RANKS[self.assurance(stored)]

    def inputs(self, check: Check | None, tree: str) -> str | None:
        if check and check.inputs and self.repo.objects.info(tree):
            return self.digests.digest(check.inputs, tree)
        return None

    def elsewhere(self, name: str, check: Check | None, tree: str) -> list[StoredEvidence]:
        """The check's runs, and reported failures, on other trees with the same declared inputs."""
        if not (inputs := self.inputs(check, tree)):
            return []
        others = (other for other in self.notes.trees_with(inputs) if other != tree)
        return [
            each
            for other in others
            for each in self._about(name, other)
            if each.record.inputs_digest == inputs
            or (each.record.outcome, each.record.result) == ("reported", "failed")
        ]

    def failures(self, name: str, check: Check | None, tree: str) -> list[Evidence]:
        known = [*self._about(name, tree), *self.elsewhere(name, check, tree)]
        return [record for record, _ in known if _counts_against(record)]

    def status(
        self,
        name: str,
        check: Check | None,
        tree: str,
        least: Assurance,
        setup: str | None = None,
        *,
        fresh: bool = True,
    ) -> CheckStatus:
        """With `setup`, only a pass under that fingerprint counts. With `fresh`, only one that a fresh
        checkout of the tree would give.
        """
        known = [*self.elsewhere(name, check, tree), *self._about(name, tree)]
        current = [each for each in known if applies(each, check)]
        failures = [each for each in current if _counts_against(each.record)]
        passes = [
            each for each in current if each.record.result == "passed" and each.record.coverage != "partial"
        ]
        passes = [each for each in passes if not (fresh and each.record.extra_files)]
        if passes and self.repo.objects.info(f"{tree}:{submodules.FILE}"):
            passes = [each for each in passes if each.record.submodules or each.record.outcome == "reported"]
        enough = [each for each in passes if self.rank(each) >= RANKS[least]]

        def overruled(failure: StoredEvidence, by: list[StoredEvidence]) -> bool:
            """What was seen to fail is not talked away."""
            rank = RANKS[failure.record.assurance]
            return any(failure.record.id in p.overrules and RANKS[p.assurance] >= rank for p, _ in by)

        if standing := [each for each in failures if not overruled(each, passes)]:
            certain = [each for each in standing if each.record.result == "failed"]
            return CheckStatus("failed", certain[-1]) if certain else CheckStatus("incomplete", standing[-1])
        usable = [each for each in enough if setup is None or each.record.setup_digest == setup]
        # A pass under another fingerprint does not bring back one from before a failure under this one.
        if usable and all(
            overruled(f, usable if f.record.setup_digest == setup else enough) for f in failures
        ):
            best = max(reversed(usable), key=self.rank)
            return CheckStatus("passed", best, len(failures))
        if weak := [each for each in passes if each not in enough]:
            return CheckStatus("insufficient", weak[-1])
        if current:
            return CheckStatus("incomplete", current[-1])
        return CheckStatus("stale", known[-1]) if known else CheckStatus("missing")

    def report(
        self, stored: StoredEvidence, tree: str, commit: str | None, earlier_failures: int
    ) -> CheckRun:
        """Of evidence that is reused for `tree`."""
        found = stored.record
        return CheckRun(
            found.name,
            found.result,
            True,
            tree,
            commit,
            reused="same_tree" if found.tree == tree else "same_inputs",
            record=found.id,
            outcome=found.outcome,
            coverage=found.coverage,
            assurance=self.assurance(stored),
            seconds=found.seconds,
            earlier_failures=earlier_failures,
            flaky=bool(found.flaky),
        )

    def mention_malformed(self, ctx: Context) -> None:
        if found := list(self.notes.malformed.values()):
            first = f"line {found[0].line} on tree {found[0].tree[:10]}: {found[0].problem}"
            ctx.notice(
                "record_unreadable", f"Ignored {count(len(found), 'unreadable record')} of evidence; {first}."
            )

    def _about(self, name: str, tree: str) -> list[StoredEvidence]:
        return [s for s in self.notes.on(tree) if s.record.name == name and s.record.kind != "override"]


def _counts_against(record: Evidence) -> bool:
    """A run that fails and leaves a log behind proves nothing, but an earlier pass is now in doubt."""
    return record.result == "failed" or (record.outcome == "source_changed" and record.exit_code != 0)


def applies(stored: StoredEvidence, check: Check | None) -> bool:
    """Whether it is about the check as the policy now declares it."""
    return (
        stored.record.assurance == "self_reported" or not check or stored.record.recipe_digest == check.recipe
    )
