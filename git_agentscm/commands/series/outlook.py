"""Show the series, with its forecast."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Literal

from git_agentscm.commands import _fates, rebase, resolve, status
from git_agentscm.commands._resolve.results import ConflictedFile, file_of
from git_agentscm.commands.patch import list as patch_list
from git_agentscm.commands.patch.list import ListArguments, PatchList
from git_agentscm.commands.rebase import RebaseArguments, RebasePlan
from git_agentscm.commands.resolve import ResolveArguments
from git_agentscm.commands.status import Status
from git_agentscm.core import lists, narration, times
from git_agentscm.core.command import Acting, Arguments, Context, Notice
from git_agentscm.core.declarations import LOCAL, Route, Tool, flag, option
from git_agentscm.git import history, refs
from git_agentscm.git.errors import count, not_found
from git_agentscm.resolve.advice import Advice
from git_agentscm.series.model import current
from git_agentscm.series.model.operation import PatchFate
from git_agentscm.series.model.upstream import ARCHIVES, TAGS
from git_agentscm.store.model import Model, Word


class OutlookArguments(Arguments):
    onto: Word | None = option(None, "REV", "A fetched tag, branch or commit of upstream. Default: its tip.")
    hunks: bool = flag("Also give each conflict's lines and suggestions.")


class Concern(Model):
    """One that `is_stop` holds up a rebase or a publication."""

    is_stop: bool
    word: str
    text: str


class SeriesOutlook(Model):
    """`forecast` is null during an operation, and without `onto` if upstream had nothing new. `releases` are
    upstream's tags after the base, the newest first. `concerns` is empty only if the series needs nobody.
    `conflicts` has, by the id of a patch or merge, what `resolve` would show at its stop.
    """

    type: Literal["series_outlook"] = "series_outlook"
    status: Status
    patches: PatchList
    forecast: RebasePlan | None
    releases: list[str]
    concerns: list[Concern]
    conflicts: dict[str, list[ConflictedFile]]

    @property
    def fates(self) -> dict[str, PatchFate]:
        """By id, those of the forecast, or that of the stop."""
        stopped = [self.status.operation.patch] if self.status.operation else []
        return {each.id: each for each in (self.forecast.patches if self.forecast else stopped) if each}


def run(ctx: Context, args: OutlookArguments) -> SeriesOutlook:
    """The results of `status`, `patch list` and `rebase -n`. It contacts no remote, and runs no command."""
    repo, now = ctx.repo, status.run(ctx, Acting(identity=None))
    quiet, stored = replace(ctx, planning=True, notices=[]), current.find(repo, now.branch)
    assert stored
    patches, upstream = patch_list.run(replace(quiet, notices=[]), ListArguments()), now.upstream
    tips = [*current.upstream_branches(repo, stored), *filter(None, [upstream.commit])]
    tags, name = refs.peeled(repo, TAGS), args.onto or upstream.name
    commit = _upstreams_commit(ctx, name, tags, tips) if args.onto else upstream.commit
    forecast, advice = None, dict[str, list[Advice]]()
    if (args.onto or upstream.new_commits) and not now.operation:
        # Any other name would make the rebase ask the remote.
        onto = name if name != upstream.ref and repo.resolve(name) == commit else commit
        forecast = rebase.preview(quiet, RebaseArguments.model_validate({"onto": onto}), advice)
    conflicts = {key: list(map(file_of, found)) for key, found in advice.items() if args.hunks}
    if args.hunks and (stop := now.operation) and stop.patch and stop.here:
        conflicts[stop.patch.id] = resolve.run(quiet, ResolveArguments.model_validate({})).plan()[0].files
    newer = history.walk(repo, tips, [now.base], "--ancestry-path", "--topo-order") if tags and tips else []
    place = {commit: number for number, commit in enumerate(newer)}
    releases = sorted((place[oid], tag.removeprefix(TAGS)) for tag, oid in tags.items() if oid in place)
    notices = [each for each in quiet.notices if each not in ctx.notices]
    concerns = [*_of_status(now), *(_of_forecast(forecast, notices) if forecast else ())]
    return SeriesOutlook(
        status=now,
        patches=patches,
        forecast=forecast,
        releases=[tag for _, tag in releases],
        concerns=sorted(concerns, key=lambda each: not each.is_stop),
        conflicts=conflicts,
    )


def _upstreams_commit(ctx: Context, name: str, tags: dict[str, str], tips: list[str]) -> str:
    """No other, since a conflict would show the lines of a stash or a snapshot to whoever reads a page."""
    commit = ctx.repo.resolve(name) if refs.is_valid(ctx.repo, TAGS + name) else None
    if commit and (commit == tags.get(TAGS + name) or (tips and history.reaches(ctx.repo, tips, commit))):
        return commit
    raise not_found(f"{name} is no tag, branch or commit of upstream that this clone has fetched")


def _of_status(now: Status) -> Iterator[Concern]:
    if now.operation or now.git_operation:
        what = now.operation.summary if now.operation else f"git {now.git_operation}"
        yield Concern(is_stop=True, word="unfinished", text=what)
    if now.waiting:
        yield Concern(is_stop=True, word="waiting", text=lists.few([patch.name for patch in now.waiting]))
    if now.guessed:
        yield Concern(is_stop=True, word="guessed", text=f"{lists.few(now.guessed)}, not yet reviewed")
    for each in now.check.findings:
        yield Concern(is_stop=each.severity == "error", word=each.code, text=f"{each.subject} {each.message}")
    if now.proposal:
        yield Concern(is_stop=False, word="proposal", text=now.proposal.title)
    if behind := now.downstream.new_commits:
        text = f"{now.downstream.remote} has {count(behind, 'commit')} that the series lacks"
        yield Concern(is_stop=False, word="behind", text=text)
    upstream = now.upstream
    if upstream.new_commits is None and upstream.ref != ARCHIVES:
        yield Concern(is_stop=False, word="unknown", text=f"{upstream.name} has not been fetched")
    elif upstream.moves and (said := times.staleness(upstream.fetched_at)):
        yield Concern(is_stop=False, word="stale", text=f"{upstream.name}: {said}")


def _of_forecast(plan: RebasePlan, notices: list[Notice]) -> Iterator[Concern]:
    if plan.by_merge and plan.stops:
        text = f"merging {plan.target}, in {lists.few(plan.merges[0].paths)}"
        yield Concern(is_stop=True, word="conflict", text=text)
    steps = [] if plan.by_merge else [*plan.patches, *plan.merges]
    for fate in ("conflict", "blocked"):
        if stops := [_fates.name_of(each) for each in steps if each.fate == fate and each.is_stop]:
            yield Concern(is_stop=True, word=fate, text=f"{lists.few(stops, 2)}, on {plan.target}")
    if emptied := [each.name for each in plan.patches if each.resolution == "empty"]:
        yield Concern(is_stop=False, word="dropped", text=f"{lists.few(emptied)}, on {plan.target}")
    for code in dict.fromkeys(each.code for each in notices):
        first, *others = (each.message for each in notices if each.code == code)
        more = f" There are {len(others) + 1} such." if others else ""
        yield Concern(is_stop=False, word="note", text=first + more)


TOOL = Tool(
    "",
    "In a fork: read its patches, the active one, uncommitted work, and what a rebase would do to each.",
    narration.of_series,
    name="series_status",
)


ROUTES = [Route(f"{LOCAL}series")]
