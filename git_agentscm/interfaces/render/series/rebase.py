from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import groupby
from typing import Literal

from git_agentscm.git.errors import command_line, count
from git_agentscm.interfaces.render import lists
from git_agentscm.interfaces.terminal import Style, Terminal
from git_agentscm.series.commands.rebase import RebasePlan
from git_agentscm.series.model.operation import PatchFate
from git_agentscm.series.model.record import DroppedPatch
from git_agentscm.series.rewrite.report import RebaseResult

_STYLES: dict[str, Style] = {"clean": "green", "conflict": "red", "blocked": "yellow", "upstreamed": "cyan"}


_WAYS: tuple[tuple[Literal["resolved", "recorded", "guessed"], str], ...] = (
    ("resolved", "resolved by hand"),
    ("recorded", "resolved as recorded"),
    ("guessed", "guessed"),
)


def rebase_plan(out: Terminal, plan: RebasePlan) -> lists.Hints:
    branch, target = plan.branch or "HEAD", lists.at(plan.new_base, plan.target)
    if plan.up_to_date:
        out.line(("bold", branch), f" is already on {target}.")
        return []
    if plan.by_merge:
        _merge_forecast(out, plan, branch, target)
    else:
        out.line("Forecast for ", ("bold", branch), f" on {target}: {tally(plan.patches)}.")
        if plan.flattened_merges:
            out.line(f"{count(plan.flattened_merges, 'merge')} would be flattened first.")
        _summary(out, plan)
        stopping = [merge for merge in plan.merges if merge.fate != "clean"]
        fates(out, [*plan.patches, *stopping], plan.subjects, everything=plan.all)
    lists.labelled(out, "dependents", plan.dependents)
    if not plan.initialized:
        return [(command_line("init"), "to adopt the branch, so that it can be rebased")]
    hints = [(command_line("rebase", *plan.options), "to do it")]
    if "--resolve" not in plan.options and any(
        each.suggested_paths for each in (*plan.patches, *plan.merges)
    ):
        hints.append(
            (command_line("rebase", *plan.options, "--resolve"), "to do it, and take the suggestions")
        )
    if not plan.all and len(plan.patches) > lists.SCREEN:
        hints.append((command_line("rebase", "-n", *plan.options, "--all"), "to see every patch"))
    return hints


def _summary(out: Terminal, plan: RebasePlan) -> None:
    conflicts = [each for each in (*plan.patches, *plan.merges) if each.fate == "conflict"]
    if stopping := sum(merge.fate == "conflict" for merge in plan.merges):
        out.line(f"{count(stopping, 'merge')} would conflict.")
    if answered := [each for each in conflicts if _is_answered(each)]:
        out.line(
            f"Of the conflicts, {len(answered)} can be settled by a suggestion or a recorded resolution."
        )
    if plan.merges:
        gone = sum(merge.resolution == "empty" for merge in plan.merges)
        going = f", and {gone} would be dropped, having nothing left to merge" if gone else ""
        out.line(f"{count(len(plan.merges) - gone, 'merge')} would be kept{going}.")
    if plan.folded:
        out.line(f"{count(len(plan.folded), 'fixup')} would be folded in.")


def _is_answered(patch: PatchFate) -> bool:
    return bool(patch.paths) and {*patch.recorded_resolutions, *patch.suggested_paths}.issuperset(patch.paths)


def _merge_forecast(out: Terminal, plan: RebasePlan, branch: str, target: str) -> None:
    merge = plan.merges[0]
    outcome = (
        f"it conflicts in {count(len(merge.paths), 'file')}" if merge.fate == "conflict" else "it is clean"
    )
    out.line("Forecast for ", ("bold", branch), f" merging {target}: {outcome}.")
    reasons(out, merge, plan.subjects)
    limit = len(plan.patches) if plan.all else 8
    lists.labelled(out, "against", [patch.name for patch in plan.patches if patch.fate == "conflict"], limit)
    taken = [f"{each.name}, in {each.upstream_commit[:10]}" for each in plan.patches if each.upstream_commit]
    lists.labelled(out, "upstream took", taken, limit)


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
    deciding = [each for each in patches if each.fate == "conflict" and not _is_answered(each)]
    out.gap()
    begun = set()
    for topic, some in groupby(patches if whole else deciding, lambda patch: patch.topic):
        if topic:
            out.line(("dim", f"topic {topic}{', continued' if topic in begun else ''}"))
            begun.add(topic)
        for patch in some:
            name = f"the merge {patch.name}" if patch.is_merge else patch.name
            out.line(
                (_STYLES[patch.fate], f"{'  ' if topic else ''}{patch.fate:<11}"),
                ("bold", name),
                f" {patch.commit[:10]}",
            )
            reasons(out, patch, subjects, brief=not whole)
    if whole:
        return
    out.gap()
    rest = {
        "suggested": [each for each in patches if each.fate == "conflict" and each not in deciding],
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

    paths = lists.with_remedies(patch.paths, patch.recorded_resolutions, patch.suggested_paths)
    if brief:
        lists.labelled(
            out, "in", [", ".join(paths[:3]) + (f", and {len(paths) - 3} more" if paths[3:] else "")]
        )
        lists.commits(out, "similar to", named(*patch.similar_commits[:1]))
        lists.commits(
            out, "changed by", named(*patch.conflicting_commits[:1] if not patch.similar_commits else ())
        )
        return
    lists.commits(out, "taken in", named(patch.upstream_commit))
    lists.conflict(out, paths, named(*patch.conflicting_commits), named(*patch.similar_commits))
    lists.commits(out, "reverted in", named(patch.reverted_by))
    lists.labelled(out, "needs", patch.blocked_by, limit=4)
    if patch.fate == "upstreamed" and not patch.upstream_commit:
        lists.labelled(out, "because", ["it has nothing left to change"])
    elif patch.fate == "clean" and patch.resolution == "empty":
        lists.labelled(out, "dropped", ["earlier patches leave it nothing to change"])


def rebase(out: Terminal, result: RebaseResult) -> lists.Hints:
    target = lists.at(result.new_base, result.target)
    if result.up_to_date:
        out.line(("bold", result.branch), f" is already on {target}.")
        return []
    kept = [patch for patch in result.patches if patch.new_commit]
    ways = Counter(step.resolution for step in (*result.patches, *result.merges) if step.new_commit)
    how = ", ".join(f"{ways[way]} {words}" for way, words in _WAYS if ways[way])
    gone: dict[str, list[DroppedPatch]] = {"dropped": [], "disabled": [], "folded in": []}
    for each in result.dropped_patches:
        gone[{"disabled": "disabled", "squashed": "folded in"}.get(each.reason, "dropped")].append(each)
    if result.merged:
        out.line(f"Merged {target} into ", ("bold", result.branch), f"{f' ({how})' if how else ''}.")
        lists.labelled(out, "upstream took", [patch.name for patch in kept if patch.fate == "upstreamed"], 8)
    else:
        counts = [count(len(kept), "patch") + (f" ({how})" if how else "")]
        counts += (
            [count(number, "merge")]
            if (number := sum(bool(each.new_commit) for each in result.merges))
            else []
        )
        counts += [f"{len(some)} {label}" for label, some in gone.items() if some]
        out.line("Rebased ", ("bold", result.branch), f" onto {target}: {', '.join(counts)}.")
    if result.flattened_merges:
        rest = "".join(
            f"; their own changes are now the patch {patch.name}" for patch in kept if patch.from_merges
        )
        lists.labelled(out, "flattened", [count(result.flattened_merges, "merge") + rest])
    # Those that upstream took need no second look, so they come last.
    dropped = sorted(gone["dropped"], key=lambda patch: bool(patch.upstream_commit))
    lists.labelled(out, "dropped", [f"{patch.name}: {_why_dropped(patch)}" for patch in dropped], 10)
    for label in ("disabled", "folded in"):
        lists.labelled(out, label, [patch.name for patch in gone[label]], 10)
    lists.labelled(out, "topics gone", [merge.name for merge in result.merges if not merge.new_commit], 5)
    lists.labelled(out, "guessed", result.guessed, 10)
    lists.labelled(out, "also moved", result.moved_branches)
    lists.findings(out, result.check.findings if result.check else [])
    lists.labelled(out, "old tip", [f"{result.old_tip[:10]}, kept as {result.recovery_tag}"])
    if result.guessed:
        return [*lists.REVIEW_GUESSES, (command_line("undo"), "to take it back")]
    return [
        (command_line("range-diff"), "to see what changed in the patches"),
        (command_line("publish"), "to publish it"),
        (command_line("undo"), "to take it back"),
    ]


def _why_dropped(patch: DroppedPatch) -> str:
    if patch.upstream_commit:
        return f"upstream took it in {patch.upstream_commit[:10]}"
    words = {"skipped": "skipped", "guessed": "a guessed resolution left it empty"}
    return words.get(patch.reason, "nothing left to change")
