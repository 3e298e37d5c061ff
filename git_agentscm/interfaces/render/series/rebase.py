from collections import Counter
from collections.abc import Mapping, Sequence

from git_agentscm.git.errors import command_line, count
from git_agentscm.interfaces.render import lists
from git_agentscm.interfaces.terminal import Style, Terminal
from git_agentscm.series.commands.rebase import RebasePlan
from git_agentscm.series.model.operation import PatchFate
from git_agentscm.series.rewrite.report import RebaseResult

_STYLES: dict[str, Style] = {"clean": "green", "conflict": "red", "blocked": "yellow", "upstreamed": "cyan"}


def rebase_plan(out: Terminal, plan: RebasePlan) -> lists.Hints:
    branch, target = plan.branch or "HEAD", lists.at(plan.new_base, plan.target)
    if plan.up_to_date:
        out.line(("bold", branch), f" is already on {target}.")
        return []
    out.line("Forecast for ", ("bold", branch), f" on {target}: {tally(plan.patches)}.")
    if plan.flattened_merges:
        out.line(f"{count(plan.flattened_merges, 'merge')} would be flattened first.")
    fates(out, plan.patches, plan.subjects)
    lists.labelled(out, "dependents", plan.dependents)
    if not plan.initialized:
        return [(command_line("init"), "to adopt the branch, so that it can be rebased")]
    return [(command_line("rebase", *(["--onto", plan.onto] if plan.onto else [])), "to do it")]


def tally(patches: Sequence[PatchFate]) -> str:
    counts = Counter[str](patch.fate for patch in patches)
    parts = [
        f"{n} {'in conflict' if fate == 'conflict' else fate}" for fate in _STYLES if (n := counts.get(fate))
    ]
    return f"{count(len(patches), 'patch')} ({', '.join(parts)})" if patches else "no patches"


def fates(out: Terminal, patches: Sequence[PatchFate], subjects: Mapping[str, str]) -> None:
    """A run of clean patches takes one line, unless the whole series fits a screen."""
    out.gap()
    run = 0
    for patch in [*patches, None]:
        plain = patch and patch.fate == "clean" and not patch.similar_commits and patch.resolution != "empty"
        if plain and len(patches) > 20:
            run += 1
            continue
        if run:
            out.line(("green", f"{'clean':<11}"), ("dim", count(run, "patch")))
            run = 0
        if patch:
            out.line(
                (_STYLES[patch.fate], f"{patch.fate:<11}"), ("bold", patch.name), f" {patch.commit[:10]}"
            )
            reasons(out, patch, subjects)


def reasons(out: Terminal, patch: PatchFate, subjects: Mapping[str, str]) -> None:
    def named(*oids: str | None) -> dict[str, str]:
        return {oid: subjects[oid] for oid in oids if oid}

    lists.commits(out, "taken in", named(patch.upstream_commit))
    lists.conflict(out, patch.paths, named(*patch.conflicting_commits), named(*patch.similar_commits))
    lists.commits(out, "reverted in", named(patch.reverted_by))
    lists.labelled(
        out, "resolved", [f"{path}, by a recorded resolution" for path in patch.recorded_resolutions]
    )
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
    resolved = sum(patch.resolution == "resolved" for patch in kept)
    counts = [f"{count(len(kept), 'patch')}" + (f" ({resolved} resolved by hand)" if resolved else "")]
    counts += [f"{len(result.dropped_patches)} dropped"] if result.dropped_patches else []
    out.line("Rebased ", ("bold", result.branch), f" onto {target}: {', '.join(counts)}.")
    if result.flattened_merges:
        rest = "".join(
            f"; what only they held is the patch {patch.name}" for patch in kept if patch.from_merges
        )
        lists.labelled(out, "flattened", [count(result.flattened_merges, "merge") + rest])
    for patch in result.dropped_patches:
        taker = patch.upstream_commit
        why = "skipped" if patch.reason == "skipped" else "nothing left to change"
        lists.labelled(
            out, "dropped", [f"{patch.name}: {f'upstream took it in {taker[:10]}' if taker else why}"]
        )
    lists.labelled(out, "also moved", result.moved_branches)
    lists.findings(out, result.check.findings if result.check else [])
    lists.labelled(out, "old tip", [f"{result.old_tip[:10]}, kept as {result.recovery_tag}"])
    return [
        (command_line("range-diff"), "to see what changed in the patches"),
        (command_line("publish"), "to publish it"),
        (command_line("undo"), "to take it back"),
    ]
