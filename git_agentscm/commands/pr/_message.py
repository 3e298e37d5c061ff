"""What a proposal says: first what needs a person, then what upstream took, then the other changes."""

from collections.abc import Iterator, Sequence

from git_agentscm.checks import failures
from git_agentscm.commands import range_diff
from git_agentscm.commands.range_diff import PatchPair
from git_agentscm.core import markdown
from git_agentscm.core.command import Context
from git_agentscm.core.forks.binding import PROPOSALS
from git_agentscm.forge.records import BoundEvidence
from git_agentscm.git import commits
from git_agentscm.git.checkout import worktree
from git_agentscm.git.errors import command_line, git_command
from git_agentscm.git.repository import Repository
from git_agentscm.git.text import one_line
from git_agentscm.series.checks import audit
from git_agentscm.series.model.operation import RewriteProgress
from git_agentscm.series.model.record import Series
from git_agentscm.series.remote import proposed
from git_agentscm.series.remote.pending_push import PendingPush

# The tables always fit, and the diffs share the rest.
_LONGEST, _LONGEST_TABLE, _LONGEST_CELL = 40_000, 6000, 300


def text(
    ctx: Context,
    draft: PendingPush,
    old: Series,
    evidence: Sequence[BoundEvidence],
    stop: RewriteProgress | None,
) -> str:
    """`old` is the series as the remote has it."""
    repo, new, guesses = ctx.repo, draft.public.record, _guesses(ctx, draft)
    pairs = range_diff.between(repo, old, new, [r for r in new.history if r not in old.history])
    taken = {
        p.name: p.dropped.upstream_commit for p in pairs if p.dropped and p.dropped.reason == "upstreamed"
    }
    told = {*taken, *(patch.name for patch in new.waiting)}
    changed = [pair for pair in pairs if pair.change not in ("same", "context") and pair.name not in told]
    needs = [
        *_section(
            "Patches that wait",
            "Nothing can be promoted until each is enabled, dropped, or disabled on purpose.",
            ["Patch", "Why", "Upstream commits behind it"],
            [
                [p.name, p.reason, _commit(repo, *(p.waits.similar_commits or p.waits.upstream_commits))]
                for p in new.waiting
                if p.waits
            ],
        ),
        *_section(
            "Guesses",
            "These conflicts were resolved by a guess, which nobody has reviewed. Promoting is that review.",
            ["Patch", "File", "Rule"],
            [[each.name, path, rule] for each in guesses for path, rule in each.guesses.items()],
        ),
        *_section(
            "Checks that did not pass",
            "Their output stays where they ran.",
            ["Check", "Result", "Upstream commit behind it"],
            list(_failures(repo, draft.series, evidence)),
        ),
    ]
    bases = [markdown.cell(each.base_name) if each.base_name else each.base for each in (old, new)]
    moves = f"This moves the series from {bases[0]} to {bases[1]}. " if old.base != new.base else ""
    same = sum(pair.change in ("same", "context") for pair in pairs)
    if needs:
        needs += ["To work on this, in any clone:", _steps(PROPOSALS + new.branch, ["sync"], ["status"])]
    if stop:
        needs.insert(0, of_stop(repo, new.branch, stop))
    parts = [
        *(needs or ["No patch waits, nothing was guessed, and no check is known to fail."]),
        *_section(
            "What upstream took",
            "These patches are dropped.",
            ["Patch", "Upstream commit"],
            [[name, _commit(repo, commit)] for name, commit in taken.items()],
        ),
        "## The proposal",
        f"{moves}Do not merge it here: `{command_line('publish', '--promote')}` publishes it, provided that "
        f"the branch is still at {old.tip}.",
        _table(["Patch", "Change"], [[p.name, p.dropped.reason if p.dropped else p.change] for p in changed]),
        f"Patches that add and remove the same lines as before: {same}.",
        *_diffs("Guess in", guesses),
        *_diffs("Range-diff of", changed),
    ]
    return _fitted(list(filter(None, parts)))


def of_stop(repo: Repository, branch: str, stop: RewriteProgress) -> str:
    """For a conflict that could not be set aside."""
    assert stop.stopped
    paths, onto = worktree.changes(repo).unmerged or stop.stopped.paths, stop.onto_tag
    rebase = ["rebase", *(["--onto", onto] if onto else []), "--resolve"]
    parts = [
        "## A conflict needs you",
        f"It keeps {markdown.cell(stop.onto_name)} out. To get to the conflict, in any clone:",
        _steps(branch, ["sync", "--proposal"], rebase),
        f"Once that has finished, `{command_line('publish', '--propose')}` puts the result in this request.",
        _table(["Open file"], [[path] for path in paths]),
        _table(["Upstream commit behind it"], [[_commit(repo, c)] for c in stop.stopped.conflicting_commits]),
    ]
    return "\n\n".join(filter(None, parts))


def _steps(branch: str, *commands: Sequence[str]) -> str:
    """They work in a new clone, and in one that had the branch on an earlier morning."""
    rows = [git_command("fetch"), git_command("switch", branch), command_line("init")]
    return markdown.block("\n".join([*rows, *(command_line(*each) for each in commands)]), "sh")


def _guesses(ctx: Context, draft: PendingPush) -> list[PatchPair]:
    """Those on the branch, as another clone sees them, so that nothing is quoted that stays here."""
    public, off = draft.public.record, {patch.id for patch in draft.series.disabled}
    shown = [
        each for each in proposed.public_guesses(draft.remote, draft.series, public) if each.patch not in off
    ]
    return range_diff.of_guesses(ctx.repo, public.replacing(guesses=shown))


def _failures(repo: Repository, series: Series, evidence: Sequence[BoundEvidence]) -> Iterator[list[str]]:
    """What `rebase -n --check` has found on this content, unless it has passed since, and what it has not."""
    states = {each.name: each.state for each in evidence}
    names = {series.base_name, *(patch.name for patch in series.patches)}
    for found in failures.remembered(repo, series.tip):
        if states.pop(found.check, None) == "passed":
            continue
        where = f"first at the patch {found.patch}" if found.patch else "on the result"
        suspects = ", ".join(each if each in names else each[:10] for each in found.suspects)
        cause = f"{len(found.suspects)} suspects: {suspects}" if found.suspects else "none found"
        yield [
            found.check,
            "fails without the patches too" if found.without_patches else f"fails {where}",
            _commit(repo, found.upstream_commit) or cause,
        ]
    yield from ([name, state, ""] for name, state in states.items() if state != "passed")
    for each in audit.summary(repo, series).findings:
        if each.severity == "error":
            yield [each.code, f"{each.subject} {each.message}", ""]


def _commit(repo: Repository, *some: str | None) -> str:
    return "; ".join(f"{each[:10]} {commits.read(repo, each).subject}" for each in some[:3] if each)


def _section(title: str, words: str, columns: Sequence[str], rows: Sequence[Sequence[str]]) -> list[str]:
    return [f"## {title}", words, _table(columns, rows)] if rows else []


def _table(columns: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    """Every cell is code, since any may hold other people's text."""
    table = f"| {' | '.join(columns)} |\n|{'---|' * len(columns)}"
    for number, row in enumerate(rows):
        line = " | ".join(markdown.cell(one_line(each, _LONGEST_CELL)) for each in row)
        if len(table) + len(line) > _LONGEST_TABLE:
            return f"{table}\n| and {len(rows) - number} more |"
        table += f"\n| {line} |"
    return table if rows else ""


def _diffs(label: str, pairs: Sequence[PatchPair]) -> list[str]:
    return [f"{label} {markdown.cell(p.name)}:\n\n{markdown.block(p.diff, 'diff')}" for p in pairs if p.diff]


def _fitted(parts: Sequence[str]) -> str:
    kept, room = [], _LONGEST
    for part in parts:
        if len(part) <= room:
            kept.append(part)
            room -= len(part)
    if len(kept) < len(parts):
        kept.append("Some of it is too long for this page; `git agentscm range-diff` has all.")
    return "\n\n".join(kept)
