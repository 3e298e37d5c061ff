from __future__ import annotations

from collections import Counter
from itertools import groupby
from typing import TYPE_CHECKING

from git_agentscm.git.errors import command_line, count
from git_agentscm.interfaces import terminal
from git_agentscm.interfaces.render import lists
from git_agentscm.interfaces.render.series import restack
from git_agentscm.interfaces.terminal import Terminal
from git_agentscm.series.model.metadata import PatchInfo

if TYPE_CHECKING:
    from git_agentscm.series.commands.patches.absorb import AbsorbResult
    from git_agentscm.series.commands.patches.arrange import ArrangeResult
    from git_agentscm.series.commands.patches.edit import EditResult, RenameResult, RewordResult
    from git_agentscm.series.commands.patches.listing import PatchList, PatchShow
    from git_agentscm.series.commands.patches.other_branch import BranchComparison
    from git_agentscm.series.commands.patches.refresh import RefreshResult
    from git_agentscm.series.commands.patches.selection import CreateResult, FinishResult, SelectResult
    from git_agentscm.series.commands.patches.split import SplitResult

_REFRESH = [(command_line("patch", "refresh"), "to capture what you have staged")]


def patch_list(out: Terminal, result: PatchList) -> None:
    if not result.patches:
        out.line(f"{result.branch} has no patches on {lists.at(result.base, result.base_name)}.")
    width = max((terminal.width(patch.name) for patch in (*result.patches, *result.disabled)), default=0)
    subjects = {merge.name: merge.subject for merge in result.merges}
    for topic, some in groupby(result.patches, lambda patch: patch.topic):
        if topic:
            out.line(("cyan", f"topic {topic}"), ("dim", f"  {subjects.pop(topic, 'continued')}"))
        for patch in some:
            out.line(
                "  " if topic else "",
                ("yellow", patch.commit[:10]),
                " ",
                ("bold", terminal.padded(patch.name, width)),
                "  ",
                patch.subject,
                ("green", "  (active)" if patch.active else ""),
                ("yellow", "  (guessed)" if patch.guessed else ""),
                (
                    "cyan",
                    f"  (upstream took it in {patch.upstream_commit[:10]})" if patch.upstream_commit else "",
                ),
                ("yellow", "  (undone: its files are as upstream has them)" if patch.undone else ""),
            )
    for merge in result.merges:
        if merge.name in result.guessed:
            out.line(
                ("dim", "merge      "), ("bold", merge.name), "  ", merge.subject, ("yellow", "  (guessed)")
            )
    if result.active and result.active.draft:
        out.line(("dim", "draft      "), ("bold", result.active.name), ("green", "  (active)"))
    for off in result.disabled:
        out.line(("dim", "disabled   "), terminal.padded(off.name, width), "  ", off.reason)


def patch_show(out: Terminal, result: PatchShow) -> None:
    place = (
        f"patch {result.position}"
        if result.position
        else "disabled"
        if result.disabled
        else "not yet in the series"
    )
    out.line(("bold", result.name), f" ({place}, id {result.id}{', active' if result.active else ''})")
    if result.commit:
        out.line("Commit: ", ("yellow", result.commit))
        out.line("Author: ", result.author or "")
        out.line("Date:   ", result.author_date or "")
    _profile(out, result, trailers=False)
    lists.labelled(out, "export", [result.export] if result.export else [])
    out.line()
    for row in result.message.rstrip().split("\n"):
        out.line("    ", row.removesuffix("\r"))
    out.gap()
    lists.diff(out, result.diff)


def _profile(out: Terminal, about: PatchInfo, *, trailers: bool = True) -> None:
    lists.labelled(out, "kind", [about.kind])
    said = {"purpose": about.purpose, "upstream": about.upstream_status, "drop when": about.drop_when}
    for label, text in said.items():
        lists.labelled(out, label, [text] if text and trailers else [])
    lists.labelled(out, "scope", about.scope, limit=10)
    lists.labelled(out, "checks", [f"{check.name}: {check.run}" for check in about.checks])


def patch_create(out: Terminal, result: CreateResult) -> lists.Hints:
    ending = out.did(", which is now the active patch.", ".")
    out.line(out.did("Created", "Would create"), " the draft ", ("bold", result.name), ending)
    _profile(out, result)
    return _REFRESH


def patch_select(out: Terminal, result: SelectResult) -> lists.Hints:
    out.line(("bold", result.active.name), out.did(" is now", " would be"), " the active patch.")
    return _REFRESH


def patch_edit(out: Terminal, result: EditResult) -> None:
    verb = out.did("Edited" if result.old != result.new else "Nothing to change in", "Would edit")
    out.line(f"{verb} ", ("bold", result.patch), ".")
    _profile(out, result.new)
    restack.done(out, result)


def patch_refresh(out: Terminal, result: RefreshResult) -> lists.Hints:
    if not result.captured_paths and not out.planning:
        unstaged = [(command_line("patch", "refresh", "--all"), "to capture changes that are not staged")]
        return unstaged if result.capture.source == "staged" else []
    verb, files = out.did("Captured", "Would capture"), count(len(result.captured_paths), "file")
    ending = out.did(f", now {(result.new_commit or 'dropped')[:10]}.", ".")
    out.line(f"{verb} {files} in ", ("bold", result.patch), ending)
    lists.some(out, result.captured_paths, "    ", 10)
    return restack.done(out, result)


def patch_finish(out: Terminal, result: FinishResult) -> lists.Hints:
    if not result.check:
        verb = "Could not yet finish" if result.blockers else "Would run the check, and finish"
        out.line(f"{verb} ", ("bold", result.patch), ".")
        lists.some(out, result.messages, "    ")
        return []
    out.line("Finished ", ("bold", result.patch), ". The check passes, and no patch is active.")
    lists.findings(out, result.check.findings)
    return [(command_line("publish"), "to publish it")]


def patch_rename(out: Terminal, result: RenameResult) -> None:
    out.line(out.did("Renamed", "Would rename"), f" {result.old_name} to ", ("bold", result.patch), ".")
    restack.done(out, result)


def patch_reword(out: Terminal, result: RewordResult) -> lists.Hints:
    verb = out.did("Reworded" if result.recovery_tag else "Nothing to change in", "Would reword")
    out.line(f"{verb} ", ("bold", result.patch), f": {result.subject}")
    return restack.done(out, result)


def patch_split(out: Terminal, result: SplitResult) -> lists.Hints:
    out.line(
        out.did("Split ", "Would split "), ("bold", result.new_patch), " off ", ("bold", result.patch), "."
    )
    lists.labelled(out, "it changes", result.moved_paths, 10)
    return restack.done(out, result)


def patch_absorb(out: Terminal, result: AbsorbResult) -> lists.Hints:
    places = [(hunk, f"{hunk.path}:{hunk.line}" if hunk.line else hunk.path) for hunk in result.hunks]
    taken = [f"{place} into {hunk.patch}" for hunk, place in places if hunk.patch]
    out.line(out.did("Absorbed", "Would absorb"), f" {len(taken)} of {count(len(places), 'staged hunk')}.")
    lists.some(out, taken, "    ")
    lists.labelled(
        out, "still staged", [f"{place}: {hunk.reason}" for hunk, place in places if not hunk.patch]
    )
    return restack.done(out, result)


def patch_compare(out: Terminal, result: BranchComparison) -> lists.Hints:
    words = {
        "differs": "differ",
        "only_here": f"only on {result.branch}",
        "only_there": f"only on {result.other}",
        "same": "the same",
    }
    counts = Counter[str](patch.state for patch in result.patches)
    tally = ", ".join(f"{counts[state]} {said}" for state, said in words.items() if counts[state])
    out.line(("bold", result.branch), f" against {result.other}: {tally or 'no patches'}.")
    for state in words:
        for patch in (each for each in result.patches if each.state == state):
            if state != "same" or result.all or len(result.patches) <= lists.SCREEN:
                out.line(
                    ("dim" if state == "same" else "yellow", f"{state.replace('_', ' '):<11}"),
                    ("bold", patch.name),
                    f"  {patch.subject}",
                )
                lists.diff(out, patch.diff, "    ")
    missing = [f"{result.other}:{patch.name}" for patch in result.patches if patch.state == "only_there"]
    return [(command_line("patch", "pick", missing[0]), "to bring one over")] if missing else []


def _arranged(out: Terminal, result: ArrangeResult) -> lists.Hints:
    verb, _, what = result.summary.partition(" ")
    past = {"drop": "Dropped", "squash": "Squashed", "pick": "Picked"}.get(verb, f"{verb.title()}d")
    left = count(len(result.patches), "patch")
    ending = out.did(f". {result.branch} has {left}.", f", leaving {left}.")
    out.line(out.did(past, f"Would {verb}"), " ", ("bold", what), ending)
    return restack.done(out, result)


patch_drop = patch_disable = patch_enable = patch_move = patch_squash = patch_pick = _arranged
