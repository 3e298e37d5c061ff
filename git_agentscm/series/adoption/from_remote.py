"""Taking on a series that another clone published."""

from dataclasses import replace

from git_agentscm.core.command import Context
from git_agentscm.core.forks import binding
from git_agentscm.core.forks.binding import PROPOSALS, Binding
from git_agentscm.git import history, refs, remotes, text
from git_agentscm.git.errors import Error, command_line, git_command, invalid, not_found, unmet
from git_agentscm.git.repository import Repository
from git_agentscm.series.adoption import own_branch
from git_agentscm.series.adoption.own_branch import InitRequest, SeriesSetup
from git_agentscm.series.model import current, record
from git_agentscm.series.model.current import Current, StoredSeries
from git_agentscm.series.model.record import Series
from git_agentscm.series.remote import force_check, proposed, published, series_merge, shared_resolutions
from git_agentscm.series.remote.published import Published
from git_agentscm.store import documents, outbox, unions
from git_agentscm.store.journal import RefUpdate, in_sequence
from git_agentscm.store.remote import Remote


def hydrate(
    ctx: Context, branch: str, request: InitRequest, stored: StoredSeries | None
) -> SeriesSetup | None:
    """None if nothing is published for `branch`, or nothing that this clone can take on yet."""
    repo = ctx.repo
    if stored:
        remote = binding.downstream(repo, stored.binding)
    else:
        remote = own_branch.downstream_remote(repo, branch, request, "upstream")
    if remote is None:
        return None
    adopting = bool(request.names_upstream or request.base)
    names = _published_names(repo, branch, remote, request, stored)
    if names[-1].startswith(PROPOSALS) and not adopting:
        return _proposal(ctx, branch, Remote(repo, remote), names[-1], stored)
    try:
        theirs = published.search(there := Remote(repo, remote, only_reading=True), names)
    except Error as error:
        if error.code != "subprocess_failed" or not adopting:
            raise
        ctx.notice(
            "remote_unreadable", f"Could not ask {remote} whether it already has a series for {branch}."
        )
        return None
    if theirs is None:
        return None
    if adopting:
        problem = f"{remote} already has a series for {theirs.record.branch}; init without options fetches it"
        raise invalid("upstream" if request.names_upstream else "base", problem, command_line("init"))
    there.fetch(ref := refs.HEADS + theirs.record.branch)
    theirs = proposed.after_merges(there, theirs, actual := there.value(ref))
    if stored and (
        theirs.record.id != stored.record.id or history.reaches(repo, [stored.state], theirs.state)
    ):
        return None
    # The record's tip, unless plain git has since replaced it on the remote.
    tip = actual if actual and not history.reaches(repo, [actual], theirs.record.tip) else theirs.record.tip
    if not _has_their_work(ctx, branch, tip, stored):
        behind = f"{branch} does not contain {tip[:10]}, the tip that is published on {remote}"
        suggest = git_command("pull", "--rebase", remote, theirs.record.branch)
        if not stored:
            raise unmet(behind, suggest, causes=["move the branch there, then init"])
        ctx.notice("series_behind", f"{behind}. `git agentscm sync` takes it in.", commit=tip)
        return None
    return _take(ctx, branch, there, theirs, stored)


def _proposal(
    ctx: Context, branch: str, remote: Remote, name: str, stored: StoredSeries | None
) -> SeriesSetup | None:
    """The newest version of the open proposal that the branch has, unless the series has had that."""
    repo, tip = ctx.repo, current.tip_of(ctx.repo, branch)
    outbox.take_in(remote, unions.PUBLICATIONS, planning=ctx.planning)
    offer, had = proposed.find(remote, name), stored and published.last_proposed(repo, stored.binding)
    every = [each for _, each in proposed.versions(offer.publication)] if offer else []
    tips = [tip, *refs.reflog(repo, refs.HEADS + branch)]
    found = next((each for each in every if history.reaches(repo, tips, each.tip)), None)
    if stored and (not found or (had and history.reaches(repo, [had.state], found.state))):
        return None
    if not offer or not found:
        problem = f"{branch} is not at an open proposal of {remote.name}"
        raise not_found(problem, command_line("pr", "list", "--all"))
    series = proposed.for_its_branch(offer.read(found.state).record)
    state = record.write(repo, series, [found.state, refs.get(repo, series.ref)], "take the proposal")
    own = published.exchanging(repo, remote.name, series.id + published.PROPOSED, found.state)
    setup = _take(ctx, branch, remote, Published(state, series), stored)
    fork = published.exchanging(repo, remote.name, series.id, found.state_lease)
    return replace(setup, updates=in_sequence([*setup.updates, fork, own]))


def _published_names(
    repo: Repository, branch: str, remote: str, request: InitRequest, stored: StoredSeries | None
) -> list[str]:
    if stored:
        return [stored.record.branch]
    if request.downstream_branch:
        return [request.downstream_branch.removeprefix(refs.HEADS)]
    tracked = repo.settings.get(f"branch.{branch}.merge", "").removeprefix(refs.HEADS)
    follows = tracked and repo.settings.get(f"branch.{branch}.remote") == remote
    return [branch, tracked] if follows and not (request.names_upstream or request.base) else [branch]


def _has_their_work(ctx: Context, branch: str, tip: str, stored: StoredSeries | None) -> bool:
    """Taking on a series allows `publish` to replace its tip, so only a first `init` may go by the reflog."""
    repo = ctx.repo
    if history.reaches(repo, [current.tip_of(repo, branch)], tip):
        return True
    if tip not in refs.reflog(repo, refs.HEADS + branch):
        return False
    return not stored or not force_check.strangers(
        repo, current.follow(replace(ctx, notices=[]), stored), tip
    )


def _take(
    ctx: Context, branch: str, remote: Remote, theirs: Published, stored: StoredSeries | None
) -> SeriesSetup:
    repo, series = ctx.repo, theirs.record
    holder = binding.everywhere(repo).get(series.id)
    if holder and holder.branch != branch:
        message = f"the series published as {series.branch} is already on the branch {holder.branch}"
        raise unmet(message, git_command("switch", holder.branch))
    remote.fetch(unions.RESOLUTIONS, *(rewrite.recovery_tag for rewrite in series.history))
    both = own = refs.get(repo, unions.RESOLUTIONS)
    try:
        both = unions.union(repo, unions.RESOLUTIONS, own, shared_resolutions.fetched(remote))
    except Error as error:
        error.raise_unless(*documents.UNREADABLE)
        ctx.notice("record_unreadable", f"Ignored the recorded resolutions: {error.message}.")
    if stored:
        bound, new_url = stored.binding, None
    else:
        upstream_remote, new_url = _upstream_remote(ctx, series, remote.name)
        bound = Binding(branch, series.id, upstream_remote, remote.name)
    if ours := record.stored(repo, series.id):
        now = published.join(ctx, StoredSeries(bound, *ours), theirs)
    else:
        now = _followed(ctx, StoredSeries(bound, theirs.state, series), new_url)
    updates = [
        *published.missing_tags(remote, series.history),
        RefUpdate(ref=unions.RESOLUTIONS, old=own, new=both),
        RefUpdate(ref=series.ref, old=ours[0] if ours else None, new=now.saved(repo)),
        published.exchanging(repo, remote.name, series.id, theirs.state),
    ]
    return SeriesSetup("hydrated", now, updates, new_url, remote.prefix)


def _followed(ctx: Context, stored: StoredSeries, url: str | None) -> Current:
    """The first record here must not take a release that plain git has merged for patches."""
    tip = current.tip_of(ctx.repo, stored.binding.branch)
    try:
        return current.follow(ctx, stored, series_merge.upstream_now(ctx, stored, tip, url=url))
    except Error as error:
        error.raise_unless("subprocess_failed")
        ctx.notice(
            "base_uncertain", "Upstream cannot be read, so commits that plain git added are not recorded."
        )
        return current.follow(ctx, stored, tip=stored.record.tip)


def _upstream_remote(ctx: Context, series: Series, downstream: str) -> tuple[str, str | None]:
    """This clone's name for upstream, and its URL if there is no such remote yet."""
    repo, wanted = ctx.repo, series.upstream
    if wanted.url is None:
        return downstream, None
    known = remotes.names(repo)
    if same := [name for name in known if remotes.url(repo, name) == wanted.url]:
        return wanted.remote if wanted.remote in same else same[0], None
    if not refs.is_valid(repo, f"refs/remotes/{wanted.remote}/x"):
        raise documents.damaged(
            f"the series on {downstream}", f"{wanted.remote} is not a valid name for a remote"
        )
    if wanted.remote in known and wanted.remote != downstream:
        message = (
            f"The series has upstream at {wanted.url}. Using your remote {wanted.remote}, which differs."
        )
        ctx.notice("upstream_url_differs", message)
        return wanted.remote, None
    return text.claim_name("upstream" if wanted.remote in known else wanted.remote, set(known)), wanted.url
