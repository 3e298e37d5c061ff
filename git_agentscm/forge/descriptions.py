"""The evidence of a commit, and the text of its request."""

import re
from collections.abc import Sequence

from git_agentscm.checks import gates, rules
from git_agentscm.checks import target as targets
from git_agentscm.checks.judge import Judge
from git_agentscm.checks.target import Target
from git_agentscm.commands.range_diff import PatchPair
from git_agentscm.core import markdown
from git_agentscm.core.command import Context
from git_agentscm.forge.records import BoundEvidence, Manifest
from git_agentscm.series.model.record import Series

_BEGIN, _END = "<!-- agentscm:{} -->", "<!-- /agentscm -->"
_ROWS, _LONGEST = 50, 30_000


def evidence(ctx: Context, tree: str, aim: Target | None) -> list[BoundEvidence]:
    """Each gate, and then every other check that has a record on the tree."""
    repo = ctx.repo
    policy = targets.governing(repo, aim, tree)[0]
    judge = Judge(repo, lambda: policy.gates.signers)
    checks, found = rules.read(repo, tree).checks | policy.checks, gates.each(judge, policy, tree)
    for name in dict.fromkeys(r.name for r, _ in judge.notes.on(tree) if r.kind != "override"):
        found.setdefault(name, judge.status(name, checks.get(name), tree, "self_reported"))
    return [
        BoundEvidence(
            name=name,
            state=state,
            required=policy.gates.least(name) if name in policy.gates.checks else None,
            assurance=judge.assurance(basis) if basis else None,
            record=basis.record.id if basis else None,
            by=(judge.signer(basis) or basis.record.by) if basis else None,
        )
        for name, (state, basis, _) in list(found.items())[:_ROWS]
    ]


def marker(publication: str) -> str:
    return _BEGIN.format(publication)


def body(own: str, publication: str, manifest: Manifest, more: str) -> str:
    """The author's `own` words, then our part, whose first line is how a search knows the request."""
    rows = [
        f"| {markdown.cell(e.name)} | {e.state} | {e.assurance or ''} | {markdown.cell(e.by or '')} | "
        f"{e.required or ''} |"
        for e in manifest.evidence
    ]
    table = ["| Check | State | Assurance | By | A gate needs |", "|---|---|---|---|---|", *rows]
    key = (
        "`self_reported` is someone's word, `observed` was run by git agentscm, and `signed` also has the "
        "signature of a signer whom the policy lists. Branch protection is not verified."
    )
    about = f"commit {manifest.head}, tree `{manifest.tree[:12]}`"
    said = (
        [f"Evidence for {about}:", "\n".join(table), key]
        if rows
        else [f"No evidence is recorded for {about}."]
    )
    return "\n\n".join(filter(None, [own, marker(publication), more, *said, _END]))


def without_ours(body: str) -> str:
    """What people wrote, also on the forge."""
    return re.sub(rf"(?ms)^{_BEGIN.format('pub_[0-9a-f]+')}.*^{_END}", "", body).strip()


def of_range_diff(
    old: Series, new: Series, pairs: Sequence[PatchPair], guesses: Sequence[PatchPair], command: str
) -> str:
    changed = [pair for pair in pairs if pair.change not in ("same", "context")]
    rest = len(pairs) - len(changed)
    head = (
        f"This moves the series from {old.base} to {new.base}. " if old.base != new.base else ""
    ) + f"Do not merge it here: `{command}` publishes it, provided that the branch is still at {old.tip}."
    rows = [
        f"| {markdown.cell(pair.name)} | {pair.change} | "
        + (
            f"{markdown.cell(pair.dropped.reason)} {pair.dropped.upstream_commit or ''}"
            if pair.dropped
            else ""
        )
        + " |"
        for pair in changed
    ]
    table = ["| Patch | Change | Why |", "|---|---|---|", *rows[:100]] if rows else []
    diffs = [
        f"Range-diff of {markdown.cell(p.name)}:\n\n{markdown.block(p.diff, 'diff')}"
        for p in changed
        if p.diff
    ]
    same = f"Patches that add and remove the same lines as before: {rest}."
    answers = [
        f"Guess in {markdown.cell(each.name)}:\n\n{markdown.block(each.diff, 'diff')}"
        for each in guesses
        if each.diff
    ]
    parts = [head, _guesses(guesses), "\n".join(table), same, *answers, *diffs]
    return _fitted(list(filter(None, parts)), cut=bool(rows[100:]))


def _guesses(guesses: Sequence[PatchPair]) -> str:
    rows = [
        f"| {markdown.cell(each.name)} | {markdown.cell(path)} | {markdown.cell(rule)} |"
        for each in guesses
        for path, rule in each.guesses.items()
    ]
    more = [f"| and {len(rows) - 100} more | | |"] if rows[100:] else []
    said = (
        "**These conflicts were resolved by a guess, which nobody has reviewed.** Approving this is "
        "that review."
    )
    return (
        "\n".join([said, "", "| Patch | File | Rule |", "|---|---|---|", *rows[:100], *more]) if rows else ""
    )


def _fitted(parts: Sequence[str], *, cut: bool) -> str:
    kept, room = [], _LONGEST
    for part in parts:
        if len(part) <= room:
            kept.append(part)
            room -= len(part)
    if cut or len(kept) < len(parts):
        kept.append("Some of it is too long for this page; `git agentscm range-diff` has all.")
    return "\n\n".join(kept)
