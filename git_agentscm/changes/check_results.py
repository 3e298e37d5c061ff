"""What each check has said of a change: on its commits, on what would land, and on what has landed."""

from git_agentscm.changes.change import Change
from git_agentscm.changes.inbox import letters
from git_agentscm.changes.review import approvals
from git_agentscm.changes.review.authority import Authority
from git_agentscm.changes.review.records import Revision
from git_agentscm.checks import gates, outputs, target
from git_agentscm.checks.judge import Judge, State
from git_agentscm.checks.record import Evidence
from git_agentscm.checks.rules import Rules
from git_agentscm.core import lists
from git_agentscm.git import commits
from git_agentscm.git.errors import Error, count
from git_agentscm.store.model import Model

_OUTPUT_CHARACTERS = 20_000


class ChangeCheck(Model):
    """`content` says what was checked. It is `sound` if it has passed, with no failure or override before.

    `output` is the end of what `record` printed, or null if this clone lacks that.
    """

    name: str
    content: str
    state: State
    gate: bool
    sound: bool
    text: str
    record: str | None
    output: str | None


def of(change: Change, authority: Authority, revisions: list[Revision], *, landed: bool) -> list[ChangeCheck]:
    """A gate that has not run is named once, for the content that counts most."""
    repo, found = authority.repo, list[ChangeCheck]()
    landings = list(filter(repo.objects.info, change.landings)) if landed else []
    contents = {commits.tree_of(repo, each): "as it landed" for each in reversed(landings)}
    heads = [each.head for each in revisions]
    bases = {} if landed else {authority.head: f"merged into {authority.name}"}
    for letter in () if landed else letters.read(repo).values():
        if letter.head in heads and letter.merged_into and repo.objects.info(letter.merged_into):
            bases.setdefault(letter.merged_into, f"in a refused landing, on {letter.merged_into[:10]}")
    for base, words in bases.items() if revisions else ():
        if tree := approvals.replayed(authority, revisions, authority.tree(base)):
            contents.setdefault(tree, words)
    for head in heads:
        contents.setdefault(commits.tree_of(repo, head), f"at {head[:10]}")
    aim = target.Target(authority.name, landings[-1] if landings else str(authority.head))
    try:
        rules = target.governing(repo, aim, next(iter(contents)))[0] if contents else Rules()
    except Error as error:  # The verdict says so.
        error.raise_unless("policy_invalid")
        rules = Rules()
    judge = Judge(repo, lambda: rules.gates.signers)
    for number, (tree, words) in enumerate(contents.items()):
        names = [*(() if number else rules.gates.checks), *(each.name for each, _ in judge.notes.on(tree))]
        found += [_result(judge, rules, name, tree, words) for name in dict.fromkeys(names)]
    if change.branch and not landed:
        since = change.work.start.time if change.work else ""
        answered = {each.name for each in found if each.record}
        for last in _last_records(judge, change.branch):
            if last.result == "failed" and last.name not in answered and last.started_at >= since:
                # It may have run on uncommitted work, which its output would give away.
                other = _result(judge, rules, last.name, last.tree, "on another state of its branch")
                found.append(other.replacing(output=None))
    return found


def _last_records(judge: Judge, branch: str) -> list[Evidence]:
    """One for each check that has lately run there."""
    recent = reversed(judge.notes.recent(50, branch))
    records = (each for tree, key in recent for each, _ in judge.notes.on(tree) if each.id == key)
    return list({each.name: each for each in records}.values())


def _result(judge: Judge, rules: Rules, name: str, tree: str, content: str) -> ChangeCheck:
    is_gate = name in rules.gates.checks
    least = rules.gates.least(name) if is_gate else "self_reported"
    status = judge.status(name, rules.checks.get(name), tree, least, fresh=is_gate)
    record = status.basis.record if status.basis else None
    doubts = [
        f"overridden by {each.by}: {each.summary}"
        for each, _ in judge.notes.on(tree)
        if each.kind == "override" and each.name == name
    ]
    if status.earlier_failures:
        flaky = " (flaky)" if record and record.flaky else ""
        doubts.insert(0, f"after {count(status.earlier_failures, 'failure')}{flaky}")
    said = [gates.shortfall(judge, status, least), *doubts]
    if status.basis and record:
        how = judge.assurance(status.basis).replace("_", "-")
        said += filter(None, [f"{how} by {judge.signer(status.basis) or record.by}", record.summary])
    file = outputs.file(judge.repo, record.id) if record else None
    kept = file.read_bytes().decode(errors="replace") if file and file.exists() else None
    return ChangeCheck(
        name=name,
        content=content,
        state=status.state,
        gate=is_gate,
        sound=status.state == "passed" and not doubts,
        text="; ".join(said),
        record=record.id if record else None,
        output=kept and "\n".join(lists.output_rows(kept))[-_OUTPUT_CHARACTERS:],
    )
