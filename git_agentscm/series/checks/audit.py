"""Whether a series keeps its own rules. Nothing here runs a declared command."""

import hashlib
from collections.abc import Iterator

from git_agentscm import __version__
from git_agentscm.core import globs
from git_agentscm.git import commits, diffs, refs, trees
from git_agentscm.git.error_details import Finding
from git_agentscm.git.repository import Repository
from git_agentscm.series.model.current import Current
from git_agentscm.series.model.record import Series
from git_agentscm.store import cache, recovery
from git_agentscm.store.model import Model, Oid


class CheckSummary(Model):
    """`source_tree` is the tree below the bookkeeping patch. Only findings of severity `error` spoil `ok`."""

    ok: bool
    source_tree: Oid
    findings: list[Finding]


def summary(
    repo: Repository, series: Series, *more: Finding, fresh: bool = False, remember: bool = False
) -> CheckSummary:
    """`fresh` says that the documents have just been generated.

    With `remember`, a series with documents whose content was in order last time is not rendered again.
    """
    if remember and series.documents:
        content = _remembered(repo, series)
    else:
        content = _content(repo, series, fresh=fresh)
    findings = [*content, *_recovery_tags(repo, series), *more]
    tip = commits.read(repo, series.tip)
    last = series.patches[-1] if series.patches else None
    if last and series.is_bookkeeping(last) and (own := commits.read(repo, last.commit)).tree == tip.tree:
        tip = commits.read(repo, own.parents[0])
    return CheckSummary(
        ok=all(f.severity != "error" for f in findings), source_tree=tip.tree, findings=findings
    )


def of_branch(repo: Repository, now: Current, *more: Finding, remember: bool = False) -> CheckSummary:
    """Also against the record. Plain git may change the branch freely, so those are only warnings."""
    present, missing = {patch.id for patch in now.series.patches}, []
    for patch in (each for each in now.record.patches if each.id not in present):
        message = f"was recorded as {patch.commit[:10]}, and is no longer on the branch"
        missing.append(Finding("patch_missing", patch.name, message, severity="warning"))
    return summary(repo, now.series, *missing, *more, remember=remember)


def _content(repo: Repository, series: Series, *, fresh: bool = False) -> list[Finding]:
    """What follows from the record and its commits alone."""
    findings = [*_scopes(repo, series), *_required_text(repo, series)]
    return [*findings, *_documents(repo, series)] if series.documents and not fresh else findings


def _remembered(repo: Repository, series: Series) -> list[Finding]:
    key = hashlib.sha256(ascii([__version__, repo.version, series.model_dump()]).encode()).hexdigest()
    if cache.read(repo, "audited") == key:
        return []
    if not (findings := _content(repo, series)):
        cache.write(repo, "audited", key)
    return findings


def _scopes(repo: Repository, series: Series) -> Iterator[Finding]:
    declared = [
        (p, it.scope) for p in series.patches if (it := series.metadata.get(p.id)) and it.scope is not None
    ]
    if not declared:
        return
    from git_agentscm.series.generated import documents

    changed = diffs.changed_paths(repo, [patch.commit for patch, _ in declared])
    for patch, scope in declared:
        owned, generated = globs.matcher(scope), series.documents if series.is_bookkeeping(patch) else None
        if outside := sorted(
            p for p in changed[patch.commit] if not owned(p) and not documents.is_generated(generated, p)
        ):
            yield Finding("scope_violation", patch.name, "changes paths outside its scope", outside)


def _recovery_tags(repo: Repository, series: Series) -> Iterator[Finding]:
    found = refs.peeled(repo, recovery.TAGS) if series.history else {}
    for rewrite in series.history[-recovery.FETCHED :]:
        if not rewrite.has_old_tip or recovery.was_pruned(repo, rewrite.id):
            continue
        if (target := found.get(rewrite.recovery_tag)) is None:
            yield Finding(
                "recovery_tag_missing", rewrite.recovery_tag, "is gone; `git agentscm sync` makes it again"
            )
        elif target != rewrite.old_tip:
            yield Finding("recovery_tag_mismatch", rewrite.recovery_tag, f"must name {rewrite.old_tip[:10]}")


def _required_text(repo: Repository, series: Series) -> Iterator[Finding]:
    for contract in series.required_text:
        entry = trees.entry_at(repo, commits.tree_of(repo, series.tip), contract.path)
        if not entry or entry.mode == trees.SUBMODULE:
            yield Finding(
                "required_text_missing", contract.path, "is required, but is not a file on the branch"
            )
        elif contract.contains.encode() not in repo.objects.read(entry.oid):
            yield Finding("required_text_missing", contract.path, f"must contain {contract.contains!r}")


def _documents(repo: Repository, series: Series) -> Iterator[Finding]:
    from git_agentscm.series.generated import documents

    settings, tree = series.documents, commits.tree_of(repo, series.tip)
    assert settings
    mend = "`git agentscm documents` mends that"
    if not series.patches or not series.is_bookkeeping(series.patches[-1]):
        yield Finding("bookkeeping_not_last", settings.name, f"must be the last patch; {mend}")
    wanted = documents.generate(repo, series, [tree])
    own = [patch.commit for patch in series.patches if series.is_bookkeeping(patch)]
    changed = set[str]().union(*diffs.changed_paths(repo, own).values())
    present = {path for path in changed if documents.is_generated(settings, path)}
    exports = trees.listing(repo, tree, settings.exports) if settings.exports else {}
    for path in sorted({*wanted, *present}):
        folder, _, name = path.rpartition("/")
        entry = exports.get(name) if folder == settings.exports else trees.entry_at(repo, tree, path)
        content = repo.objects.read(entry.oid) if entry and entry.mode != trees.SUBMODULE else None
        if content != wanted.get(path):
            yield Finding("document_stale", path, f"is not what the series generates; {mend}")
