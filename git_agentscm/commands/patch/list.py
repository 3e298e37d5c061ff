"""List the patches, oldest first."""

from itertools import groupby
from typing import Literal

from git_agentscm import __version__
from git_agentscm.core import lists, terminal
from git_agentscm.core.command import Arguments, Context
from git_agentscm.core.declarations import flag
from git_agentscm.core.terminal import Hints, Style, Terminal
from git_agentscm.git import commits, diffs, trees
from git_agentscm.git.errors import command_line, count, git_command
from git_agentscm.git.repository import Repository
from git_agentscm.series.model import active_patch, current, metadata
from git_agentscm.series.model.active_patch import ActivePatch
from git_agentscm.series.model.metadata import PatchInfo
from git_agentscm.series.model.record import DisabledPatch, Patch, Series
from git_agentscm.store import cache
from git_agentscm.store.model import Model, Oid


class ListArguments(Arguments):
    all: bool = flag("In a fork that merges, show every patch and file, however many.")


class DifferingFile(Model):
    path: str
    added: int
    removed: int


class ListedPatch(PatchInfo, Patch):
    """`topic` names the merge that brings it in. In a fork that merges, `upstream_commit` is where upstream
    has taken it, and otherwise it is `undone` if merges or later patches have left its files as upstream's.
    """

    active: bool
    topic: str | None
    guessed: bool
    upstream_commit: Oid | None
    undone: bool


class PatchList(Model):
    """Oldest first. A draft is `active`, and is not yet among `patches`.

    A fork that has merged upstream also has its `difference` from the base, by file.
    """

    type: Literal["patch_list"] = "patch_list"
    branch: str
    base: Oid
    base_name: str | None
    patches: list[ListedPatch]
    difference: list[DifferingFile] | None
    all: bool
    merges: list[Patch]
    # The names of the patches and merges with a guess that waits for a review.
    guessed: list[str]
    active: ActivePatch | None
    disabled: list[DisabledPatch]


def run(ctx: Context, args: ListArguments) -> PatchList:
    """The list follows the branch: commits made, amended or rebased with plain git need no repair."""
    now = current.load(ctx)
    series = now.series
    selected = active_patch.read(ctx.repo, series)
    graph = now.graph(ctx.repo)
    topics = graph.topic_names()
    guessed = {guess.patch for guess in series.guesses}
    takers = _takers(ctx, now)
    undone = _undone(ctx.repo, now.series) - takers.keys() if now.own.merges_upstream else set()
    counts = diffs.line_counts(ctx.repo, series.base, series.tip) if now.has_merged else ()
    files = [DifferingFile(path=path, added=added, removed=removed) for path, added, removed in counts]
    return PatchList(
        difference=files if now.has_merged else None,
        all=args.all,
        merges=list(graph.merges.values()),
        guessed=series.guessed,
        branch=now.binding.branch,
        base=series.base,
        base_name=series.base_name,
        patches=[
            ListedPatch(
                **dict(patch),
                **dict(about),
                active=selected is not None and selected.id == patch.id,
                topic=topics.get(patch.id),
                guessed=patch.id in guessed,
                upstream_commit=takers.get(patch.commit),
                undone=patch.commit in undone,
            )
            for patch, about in zip(
                series.patches, metadata.of(ctx.repo, series, series.patches), strict=True
            )
        ],
        active=selected.view if selected else None,
        disabled=series.disabled,
    )


def _takers(ctx: Context, now: current.Current) -> dict[str, str]:
    """It takes a look at all of upstream's history since the fork began, so the answer is kept."""
    if not now.own.merges_upstream:
        return {}
    from git_agentscm.series.rewrite.steps import upstream_merge

    key, known = [__version__, now.series.tip, *now.own.footings], cache.read(ctx.repo, "taken")
    if not known or known[0] != key:
        cache.write(ctx.repo, "taken", known := [key, upstream_merge.taken_so_far(ctx.repo, now.own)])
    return dict(known[1])


def _undone(repo: Repository, series: Series) -> set[str]:
    """A file that is gone from both may only have been renamed, and so tells nothing."""
    base, tip = (commits.tree_of(repo, each) for each in (series.base, series.tip))

    def is_upstreams(path: str) -> bool:
        entry = trees.entry_at(repo, tip, path)
        return entry is not None and entry == trees.entry_at(repo, base, path)

    changed = diffs.changed_paths(repo, [patch.commit for patch in series.patches])
    return {commit for commit, paths in changed.items() if paths and all(map(is_upstreams, paths))}


def _show_difference(out: Terminal, result: PatchList, files: list[DifferingFile]) -> None:
    base = lists.at(result.base, result.base_name)
    lines = f"+{sum(file.added for file in files)} -{sum(file.removed for file in files)} lines"
    out.line(
        ("bold", result.branch), f" differs from upstream's {base} in {count(len(files), 'file')}: {lines}."
    )
    largest = sorted(files, key=lambda file: -file.added - file.removed)
    rows = [f"{f'+{file.added}':>6} {f'-{file.removed}':>6}  {file.path}" for file in largest]
    out.some(rows, "  ", len(rows) if result.all else lists.SCREEN)
    out.gap()


def remarks(patch: ListedPatch) -> list[tuple[Style, str]]:
    every: list[tuple[Style, str]] = [
        ("green", "active" if patch.active else ""),
        ("yellow", "guessed" if patch.guessed else ""),
        ("cyan", f"upstream took it in {patch.upstream_commit[:10]}" if patch.upstream_commit else ""),
        ("yellow", "undone: its files are as upstream has them" if patch.undone else ""),
    ]
    return [(style, words) for style, words in every if words]


def show(out: Terminal, result: PatchList) -> Hints:
    hints, shown = [], result.patches
    if result.difference is not None:
        _show_difference(out, result, result.difference)
        hints.append((git_command("diff", result.base[:10], result.branch), "to read the difference"))
        if len(shown) > lists.SCREEN and not result.all:
            hints.append((command_line("patch", "list", "--all"), f"to list its {len(shown)} patches too"))
            shown = [patch for patch in shown if patch.active or patch.guessed]
    if not result.patches:
        out.line(f"{result.branch} has no patches on {lists.at(result.base, result.base_name)}.")
    width = max((terminal.width(patch.name) for patch in (*result.patches, *result.disabled)), default=0)
    subjects = {merge.name: merge.subject for merge in result.merges}
    for topic, some in groupby(shown, lambda patch: patch.topic):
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
                *((style, f"  ({words})") for style, words in remarks(patch)),
            )
    for merge in result.merges:
        if merge.name in result.guessed:
            out.line(
                ("dim", "merge      "), ("bold", merge.name), "  ", merge.subject, ("yellow", "  (guessed)")
            )
    if result.active and result.active.draft:
        out.line(("dim", "draft      "), ("bold", result.active.name), ("green", "  (active)"))
    for off in result.disabled:
        out.line(
            ("yellow", "waiting    ") if off.waits else ("dim", "disabled   "),
            terminal.padded(off.name, width),
            "  ",
            off.reason,
        )
    return hints
