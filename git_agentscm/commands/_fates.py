"""The text for the fates of patches: in a forecast, at the stop of an operation, and after a rebase."""

from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import groupby

from git_agentscm.core import lists
from git_agentscm.core.terminal import Hints, Style, Terminal
from git_agentscm.git.errors import command_line, count
from git_agentscm.series.model.operation import PatchFate
from git_agentscm.series.model.record import DisabledPatch, DroppedPatch
from git_agentscm.series.rewrite.operation_status import OperationSummary
from git_agentscm.series.rewrite.report import RebaseResult

_STYLES: dict[str, Style] = {"clean": "green", "conflict": "red", "blocked": "yellow", "upstreamed": "cyan"}
_WAYS = {
    "resolved": "resolved by hand",
    "recorded": "resolved as recorded",
    "standing": "by a standing answer",
    "guessed": "guessed",
}


def is_answered(patch: PatchFate) -> bool:
    answered = {*patch.recorded_resolutions, *patch.suggested_paths, *patch.standing_answers}
    return bool(patch.paths) and answered.issuperset(patch.paths) and not patch.findings


def name_of(patch: PatchFate) -> str:
    return f"the merge {patch.name}" if patch.is_merge else patch.name


def style_of(patch: PatchFate) -> Style:
    """One that applies is not well if upstream has or had something like it, or if it is left empty."""
    is_doubtful = patch.reverted_by or patch.similar_commits or patch.resolution == "empty"
    return "yellow" if patch.fate == "clean" and is_doubtful else _STYLES[patch.fate]


def tally(patches: Sequence[PatchFate]) -> str:
    counts = Counter[str](patch.fate for patch in patches)
    parts = [
        f"{n} {'in conflict' if fate == 'conflict' else fate}" for fate in _STYLES if (n := counts.get(fate))
    ]
    return f"{count(len(patches), 'patch')} ({', '.join(parts)})" if patches else "no patches"


def fates(
    out: Terminal, patches: Sequence[PatchFate], subjects: Mapping[str, str], *, everything: bool = False
) -> None:
    """Unless the series fits a screen, only what needs a decision is shown in full, and the rest is named."""
    whole = everything or len(patches) <= lists.SCREEN
    deciding = [each for each in patches if each.fate == "conflict" and not is_answered(each)]
    out.gap()
    begun = set()
    for topic, some in groupby(patches if whole else deciding, lambda patch: patch.topic):
        if topic:
            out.line(("dim", f"topic {topic}{', continued' if topic in begun else ''}"))
            begun.add(topic)
        for patch in some:
            out.line(
                (style_of(patch), f"{'  ' if topic else ''}{patch.fate:<11}"),
                ("bold", name_of(patch)),
                f" {patch.commit[:10]}",
            )
            reasons(out, patch, subjects, brief=not whole)
    if whole:
        return
    out.gap()
    rest = {
        "standing": [each for each in patches if each.resolution == "standing"],
        "suggested": [
            each
            for each in patches
            if is_answered(each) and each.fate == "conflict" and each.resolution != "standing"
        ],
        **{fate: [each for each in patches if each.fate == fate] for fate in ("blocked", "upstreamed")},
    }
    for label, named in rest.items():
        if named:
            more = f", and {len(named) - 2} more" if named[2:] else ""
            out.line(
                (_STYLES.get(label, "green"), f"{label:<11}"),
                ", ".join(each.name for each in named[:2]) + more,
            )


def reasons(out: Terminal, patch: PatchFate, subjects: Mapping[str, str], *, brief: bool = False) -> None:
    def named(*oids: str | None) -> dict[str, str]:
        return {oid: subjects[oid] for oid in oids if oid}

    paths = lists.with_remedies(
        patch.paths, patch.recorded_resolutions, patch.suggested_paths, patch.standing_answers
    )
    lists.findings(out, patch.findings)
    out.labelled("may go", patch.signs)
    if brief:
        out.labelled("in", [", ".join(paths[:3]) + (f", and {len(paths) - 3} more" if paths[3:] else "")])
        lists.commits(out, "similar to", named(*patch.similar_commits[:1]))
        lists.commits(
            out, "changed by", named(*patch.conflicting_commits[:1] if not patch.similar_commits else ())
        )
        return
    out.labelled("made again by", patch.run.split("\n") if patch.run else [], limit=3)
    lists.commits(out, "taken in", named(patch.upstream_commit))
    lists.conflict(out, paths, named(*patch.conflicting_commits), named(*patch.similar_commits))
    lists.commits(out, "reverted in", named(patch.reverted_by))
    out.labelled("needs", patch.blocked_by, limit=4)
    out.labelled("set aside", ["it would wait for you"] if patch.resolution == "waiting" else [])
    if patch.fate == "upstreamed" and not patch.upstream_commit:
        out.labelled("because", ["it has nothing left to change"])
    elif patch.fate == "clean" and patch.resolution == "empty":
        out.labelled("dropped", ["earlier patches leave it nothing to change"])


def waiting(out: Terminal, patches: Sequence[DisabledPatch]) -> Hints:
    out.labelled("waiting", [f"{patch.name}: {patch.reason}" for patch in patches], lists.SCREEN)
    purposes = {
        "enable": "to take it up",
        "drop": "to give it up",
        "disable": "to publish without it for now",
    }
    return [(command_line("patch", verb, p.name), why) for p in patches[:1] for verb, why in purposes.items()]


def show_unfinished(out: Terminal, operation: OperationSummary) -> Hints:
    where = "" if operation.here else f" in the worktree {operation.worktree or '(main)'}"
    if not operation.patch:
        out.line(("yellow", "Interrupted: "), f"{operation.summary}, on {operation.branch}{where}.")
        purposes = {"--continue": "to finish it", "--abort": "to go back to before it"}
        return [(action, purposes[action.split()[3]]) for action in operation.next_actions]
    place = f"{operation.done + 1} of {operation.done + operation.remaining}"
    out.line(f"'{operation.summary}' is stopped{where} at ", ("bold", operation.patch.name), f" ({place}).")
    reasons(out, operation.patch, operation.subjects)
    if operation.here:
        out.labelled("unmerged", operation.unmerged_paths or ["none"])
    if operation.autostash:
        out.labelled("autostash", [f"{operation.autostash[:10]}, which comes back at the end"])
    return lists.at_a_conflict(operation.kind, operation.skip_drops)


def show_rebased(out: Terminal, result: RebaseResult) -> Hints:
    target = lists.at(result.new_base, result.target)
    if result.up_to_date:
        out.line(("bold", result.branch), f" is already on {target}.")
        return waiting(out, result.waiting)
    kept = [patch for patch in result.patches if patch.new_commit]
    gone: dict[str, list[DroppedPatch]] = {"dropped": [], "disabled": [], "folded in": []}
    for each in (each for each in result.dropped_patches if each.reason != "waiting"):
        gone[{"disabled": "disabled", "squashed": "folded in"}.get(each.reason, "dropped")].append(each)
    if result.merged:
        out.line(f"Merged {target} into ", ("bold", result.branch), ".")
        out.labelled("upstream took", [patch.name for patch in kept if patch.fate == "upstreamed"], 8)
    else:
        merges = [merge for merge in result.merges if merge.new_commit]
        ways = Counter[str | None](step.resolution for step in kept + merges)
        how = ", ".join(f"{ways[way]} {words}" for way, words in _WAYS.items() if ways[way])
        counts = [count(len(kept), "patch") + (f" ({how})" if how else "")]
        counts += [count(len(merges), "merge")] if merges else []
        counts += [f"{len(some)} {label}" for label, some in gone.items() if some]
        counts += [f"{len(result.waiting)} waiting"] if result.waiting else []
        out.line("Rebased ", ("bold", result.branch), f" onto {target}: {', '.join(counts)}.")
    if result.flattened_merges:
        rest = "".join(
            f"; their own changes are now the patch {patch.name}" for patch in kept if patch.from_merges
        )
        out.labelled("flattened", [count(result.flattened_merges, "merge") + rest])
    # Those that upstream took need no second look, so they come last.
    dropped = sorted(gone["dropped"], key=lambda patch: bool(patch.upstream_commit))
    out.labelled("dropped", [f"{patch.name}: {_why_dropped(patch)}" for patch in dropped], 10)
    for label in ("disabled", "folded in"):
        out.labelled(label, [patch.name for patch in gone[label]], 10)
    out.labelled("topics gone", [merge.name for merge in result.merges if not merge.new_commit], 5)
    out.labelled("guessed", result.guessed, 10)
    deciding = waiting(out, result.waiting) + (lists.REVIEW_GUESSES if result.guessed else [])
    out.labelled("also moved", result.moved_branches)
    lists.findings(out, result.check.findings if result.check else [])
    out.labelled("old tip", [f"{result.old_tip[:10]}, kept as {result.recovery_tag}"])
    if deciding:
        return [*deciding, (command_line("undo"), "to take it back")]
    return [
        (command_line("range-diff"), "to see what changed in the patches"),
        (command_line("publish"), "to publish it"),
        (command_line("undo"), "to take it back"),
    ]


def _why_dropped(patch: DroppedPatch) -> str:
    if patch.upstream_commit:
        return f"upstream took it in {patch.upstream_commit[:10]}"
    words = {
        "upstreamed": "upstream has it",
        "skipped": "skipped",
        "guessed": "a guessed resolution left it empty",
    }
    return words.get(patch.reason, "nothing left to change")
