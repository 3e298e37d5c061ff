"""The evidence of a commit, and the text of its request."""

import re

from git_agentscm.checks import gates, rules
from git_agentscm.checks import target as targets
from git_agentscm.checks.judge import Judge
from git_agentscm.checks.target import Target
from git_agentscm.core import markdown
from git_agentscm.core.command import Context
from git_agentscm.forge.records import BoundEvidence, Manifest

_BEGIN, _END = "<!-- agentscm:{} -->", "<!-- /agentscm -->"
_ROWS = 50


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
