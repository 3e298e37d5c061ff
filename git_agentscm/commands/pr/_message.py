"""What a proposal says to the maintainer."""

from collections.abc import Sequence

from git_agentscm.commands import range_diff
from git_agentscm.commands.range_diff import PatchPair
from git_agentscm.core import markdown
from git_agentscm.core.command import Context
from git_agentscm.git.errors import command_line
from git_agentscm.series.model.record import Series
from git_agentscm.series.remote.pending_push import PendingPush

_LONGEST = 30_000


def text(ctx: Context, draft: PendingPush, old: Series) -> str:
    """`old` is the series as the remote has it."""
    new = draft.public.record
    pairs = range_diff.between(ctx.repo, old, new, [r for r in new.history if r not in old.history])
    return _description(old, new, pairs, _guesses(ctx, draft), command_line("publish", "--promote"))


def _guesses(ctx: Context, draft: PendingPush) -> list[PatchPair]:
    """Those on the branch. A conflict is quoted only if all of its commits go there, or are there."""
    series, off = draft.series, {patch.id for patch in draft.series.disabled}
    found = zip(series.guesses, range_diff.of_guesses(ctx.repo, series), strict=True)
    return [
        pair.replacing(diff="") if draft.remote.lacks([guess.source, guess.commit], [series.tip]) else pair
        for guess, pair in found
        if guess.patch not in off
    ]


def _description(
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
    parts = [head, _guess_table(guesses), "\n".join(table), same, *answers, *diffs]
    return _fitted(list(filter(None, parts)), cut=bool(rows[100:]))


def _guess_table(guesses: Sequence[PatchPair]) -> str:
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
