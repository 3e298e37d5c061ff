"""Making a series of the commits that a branch already has, inferring what was not said."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, Literal

from pydantic import ValidationError

from git_agentscm.core.command import Arguments, Context
from git_agentscm.core.declarations import option
from git_agentscm.core.forks import binding
from git_agentscm.core.forks.binding import LOCAL, SERIES, Binding
from git_agentscm.git import history, refs, remotes, text
from git_agentscm.git.errors import Error, command_line, git_command, invalid, unmet
from git_agentscm.git.repository import Repository
from git_agentscm.series.model import (
    active_patch,
    current,
    own_commits,
    patch_identity,
    record,
    siblings,
    upstream,
)
from git_agentscm.series.model.current import Current, StoredSeries
from git_agentscm.series.model.own_commits import OwnCommits
from git_agentscm.series.model.record import Patch, Series, Upstream
from git_agentscm.series.model.upstream import TAGS, NewBase, UpstreamLink
from git_agentscm.series.remote import published
from git_agentscm.store.journal import RefUpdate
from git_agentscm.store.model import Word, first_problem


class InitRequest(Arguments):
    upstream: Word | None = option(
        None, "REMOTE/BRANCH", "What the patches are carried on: REMOTE/BRANCH, a remote, or a local branch."
    )
    base: Word | None = option(
        None, "REV", "The upstream commit below the first patch. Default: the newest that the branch has."
    )
    upstream_remote: Word | None = option(None, "REMOTE", "Upstream's remote, instead of --upstream.")
    upstream_url: Word | None = option(
        None, "URL", "Add upstream's remote with this URL, if it does not exist."
    )
    upstream_ref: Word | None = option(None, "REF", "Upstream's branch or tag, instead of --upstream.")
    downstream_remote: Word | None = option(
        None, "REMOTE", "The remote to publish to. Default: the one that git would push to."
    )
    downstream_branch: Word | None = option(
        None, "NAME", "The branch to publish to. Default: this branch's name."
    )

    @property
    def names_upstream(self) -> bool:
        return any((self.upstream, self.upstream_remote, self.upstream_url, self.upstream_ref))

    @property
    def given(self) -> dict[str, str]:
        return {name: value for name in InitRequest.model_fields if (value := getattr(self, name))}

    def as_options(self) -> list[str]:
        given = ((name, value) for name, value in self.given.items() if name != "upstream_url")
        return [word for name, value in given for word in ("--" + name.replace("_", "-"), value)]


@dataclass(frozen=True)
class SeriesSetup:
    """What `init` is to do. `add_remote` is the URL of an upstream remote that does not exist yet."""

    how: Literal["created", "hydrated", "existing"]
    now: Current
    updates: list[RefUpdate]
    add_remote: str | None = None
    prefix: str | None = None


def unclaimed(repo: Repository, branch: str, request: InitRequest) -> StoredSeries | None:
    """The series of a branch of this name that was deleted, and has been made again with the same work."""
    series_id = binding.series_id(request.downstream_branch or branch)
    found = None if series_id in binding.everywhere(repo) else record.stored(repo, series_id)
    if not found or request.names_upstream or request.base:
        return None
    remote = found[1].upstream.remote
    downstream = downstream_remote(repo, branch, request, remote)
    return StoredSeries(Binding(branch, series_id, remote, downstream), *found)


def downstream_remote(
    repo: Repository, branch: str, request: InitRequest, upstream_remote: str | None
) -> str | None:
    if request.downstream_remote and request.downstream_remote not in remotes.names(repo):
        raise invalid("downstream_remote", f"there is no remote {request.downstream_remote}", "git remote -v")
    return request.downstream_remote or binding.likely_downstream(repo, branch, upstream_remote)


def adopt(ctx: Context, branch: str, request: InitRequest, stored: StoredSeries | None) -> SeriesSetup:
    """A new series, or `stored` with other settings."""
    repo, tip = ctx.repo, current.tip_of(ctx.repo, branch)
    parent = None if stored else siblings.cut_from(ctx, tip)
    source = stored or parent
    link, new_url = source and source.link, None
    if not link or request.names_upstream:
        link, new_url = _link(ctx, branch, request, stored)
    if parent and link.remote == LOCAL and link.ref == parent.binding.ref:
        parent = None  # It is carried on top of that series, and has none of its patches.
    if link.remote == LOCAL and link.ref == refs.HEADS + branch:
        raise invalid("upstream", f"{branch} cannot be its own upstream")
    if new_url or not (seen := link.last_seen(repo)):
        if not (fetched := link.fetch(ctx, new_url)):
            listing = git_command("ls-remote", "--heads", link.remote)
            raise invalid("upstream", f"{link.remote} has no {link.ref}", listing)
        seen = fetched.commit
    base = _base(ctx, link if not new_url else None, link.ref, request.base, tip)

    downstream = stored.binding.downstream_remote if stored and not request.downstream_remote else None
    downstream = downstream or downstream_remote(repo, branch, request, link.remote)
    published_as = request.downstream_branch or (stored.record.branch if stored else branch)
    published_as = published_as.removeprefix(refs.HEADS)
    if not refs.is_valid(repo, refs.HEADS + published_as):
        raise invalid("downstream_branch", f"{published_as} is not a valid branch name")
    if downstream == link.remote and link.ref == refs.HEADS + published_as:
        downstream = None  # That is upstream itself.

    if stored and not base:
        found = current.follow(ctx, stored).own
    else:
        found = own_commits.measure(
            repo, tip, [seen, *([base.commit] if base else []), *(parent.series.bases if parent else [])]
        )
    if base and found.base != base.commit:
        message = f"The branch has upstream commits newer than {base.name}, so its base is {found.base[:10]}."
        ctx.notice("base_moved", message, commit=found.base)
    earlier = stored.record if stored else parent.series if parent else None
    before = earlier.patches if earlier else []
    known = patch_identity.match(repo, before, found.commits, strictly=not stored).found if earlier else {}
    kept = dict(stored.record) if stored else _inherited(earlier, known.values(), found)
    # Under its old id it would draw every clone that publishes the old branch to the new one.
    moved = stored is not None and stored.record.branch != published_as
    url = None
    if link.remote not in (LOCAL, downstream):
        url = remotes.shareable_url(repo, new_url) if new_url else remotes.url(repo, link.remote)
    given_tag = base.tag if base and base.commit == found.base else None
    try:
        settings = {
            "id": stored.record.id if stored and not moved else _free_id(repo, branch, published_as),
            "branch": published_as,
            "base": found.base,
            "base_name": given_tag or history.tagged(repo).get(found.base),
            "other_bases": found.other_bases,
            "tip": tip,
            "upstream": Upstream(remote=link.remote, url=url, ref=link.ref),
            "patches": patch_identity.patches_for(found.commits, known),
        }
        series = Series.model_validate(kept | settings)
    except ValidationError as error:
        raise invalid(None, "the series cannot be recorded: {}: {}".format(*first_problem(error))) from None
    old = stored.state if stored else refs.get(repo, series.ref)
    state = stored.state if stored and series == stored.record else record.write(repo, series, [old], "init")
    now = Current(Binding(branch, series.id, link.remote, downstream), state, series, series, found)
    updates = [RefUpdate(ref=series.ref, old=None if moved else old, new=state)]
    if stored and moved:
        updates.append(RefUpdate(ref=stored.record.ref, old=old, new=None))
        if active := refs.get(repo, was := active_patch.REFS + stored.record.id):
            updates.append(RefUpdate(ref=active_patch.REFS + series.id, old=None, new=active))
            updates.append(RefUpdate(ref=was, old=active, new=None))
    return SeriesSetup("existing" if stored else "created", now, updates, new_url)


def empty(ctx: Context, branch: str, start: NewBase, follows: str | None) -> SeriesSetup:
    """An empty series at `start`, for a branch that need not exist yet. It `follows` a branch or archives."""
    repo, tip = ctx.repo, start.commit
    old = refs.get(repo, refs.HEADS + branch)
    if old and not history.reaches(repo, [tip], old):
        message = f"{branch} has commits, but no series; export what you need of it, and delete or rename it"
        raise unmet(message, git_command("log", branch))
    series = Series(
        id=_free_id(repo, branch, branch),
        branch=branch,
        base=tip,
        base_name=start.tag,
        tip=tip,
        upstream=Upstream(remote=LOCAL, ref=refs.HEADS + follows if follows else upstream.ARCHIVES),
    )
    bound = Binding(branch, series.id, LOCAL, binding.likely_downstream(repo, branch, LOCAL))
    state = record.write(repo, series, [], "init")
    now = Current(bound, state, series, series, own_commits.measure(repo, tip, [tip]))
    return SeriesSetup("created", now, [RefUpdate(ref=series.ref, old=None, new=state)])


def under_present_name(ctx: Context, stored: StoredSeries) -> StoredSeries:
    """After `git branch -m`. A plan moves no ref."""
    repo = ctx.repo
    if (name := published.downstream_name(repo, stored)) == stored.record.branch:
        return stored
    setup = adopt(ctx, name, InitRequest(downstream_branch=name), stored)
    if not ctx.planning:
        # In this order the branch has a series at every moment.
        refs.swap(repo, [update.swap for update in setup.updates if update.new], "rename")
        binding.save(repo, setup.now.binding)
        refs.swap(repo, [update.swap for update in setup.updates if not update.new], "rename")
    return setup.now


def _inherited(parent: Series | None, patches: Iterable[Patch], own: OwnCommits) -> dict[str, Any]:
    """For a new series: how it takes upstream, and what the series that it was cut from says of these
    patches.
    """
    ids, found = {patch.id for patch in patches}, {"method": "merge" if own.merges_upstream else None}
    if not parent or not ids:
        return found
    return found | {
        "metadata": {key: value for key, value in parent.metadata.items() if key in ids},
        "guesses": [guess for guess in parent.guesses if guess.patch in ids],
        "documents": parent.documents if parent.documents and parent.documents.patch in ids else None,
        "required_text": parent.required_text if ids >= {patch.id for patch in parent.patches} else [],
    }


def _free_id(repo: Repository, branch: str, published_as: str) -> str:
    wanted = binding.series_id(published_as)
    taken = {ref.removeprefix(SERIES) for ref in refs.read(repo, SERIES)}
    taken |= {series for series, bound in binding.everywhere(repo).items() if bound.branch != branch}
    return text.claim_name(wanted, taken)


def _base(
    ctx: Context, link: UpstreamLink | None, upstream_ref: str, revision: str | None, tip: str
) -> NewBase | None:
    if revision in (None, upstream_ref):
        return None
    base = upstream.find(ctx, link, revision, "base")
    if not history.reaches(ctx.repo, [tip], base.commit):
        if ctx.repo.shallow:
            message = f"this clone is shallow, and does not reach {revision}"
            raise Error("unsupported_repository", message, suggest="git fetch --unshallow")
        raise invalid("base", f"the branch does not contain {revision}; without --base, the base is inferred")
    return base


def _link(
    ctx: Context, branch: str, request: InitRequest, stored: StoredSeries | None
) -> tuple[UpstreamLink, str | None]:
    """Upstream, and the URL to give its remote if that is new."""
    repo, known = ctx.repo, remotes.names(ctx.repo)
    remote, ref, url = request.upstream_remote, request.upstream_ref, request.upstream_url
    if request.upstream:
        if remote or ref:
            raise invalid("upstream", "give either --upstream, or --upstream-remote and --upstream-ref")
        remote, ref = _split(repo, request.upstream, adding=url is not None)
    remote = remote or (
        stored.link.remote if stored else "upstream" if url else _likely_upstream(repo, branch)
    )
    if remote in known and url and remotes.url(repo, remote) != remotes.shareable_url(repo, url):
        raise invalid("upstream_url", f"the remote {remote} exists, with another URL", "git remote -v")
    new_url = url if (is_new := remote not in (LOCAL, *known)) else None
    if is_new and not (url and refs.is_valid(repo, f"refs/remotes/{remote}/x")):
        adding = git_command("remote", "add", remote, "URL")
        raise invalid("upstream_remote", f"there is no remote {remote}", adding)
    ref = ref or (stored.link.ref if stored and not request.upstream else _default_ref(repo, remote, new_url))
    link = UpstreamLink(remote, ref if ref.startswith((refs.HEADS, TAGS)) else refs.HEADS + ref)
    if not refs.is_valid(repo, link.ref):
        raise invalid("upstream_ref", f"{ref} is not a valid branch name")
    return link, new_url


def _split(repo: Repository, name: str, *, adding: bool) -> tuple[str, str | None]:
    short = name.removeprefix("refs/remotes/")
    for remote in sorted(remotes.names(repo), key=len, reverse=True):
        if short == remote or short.startswith(remote + "/"):
            rest = short.removeprefix(remote).removeprefix("/")
            return remote, None if rest in ("", "HEAD") else rest
    local = refs.HEADS + name.removeprefix(refs.HEADS)
    if not adding and refs.get(repo, local):
        return LOCAL, local
    remote, _, branch = short.partition("/")
    if not adding and ("://" in name or ":" in remote or not remote or remote.startswith(".")):
        suggest = command_line("init", "--upstream-url", remotes.shareable_url(repo, name))
        raise invalid("upstream", "--upstream takes REMOTE/BRANCH, not a URL", suggest)
    return remote, branch or None


def _likely_upstream(repo: Repository, branch: str) -> str:
    known = remotes.names(repo)
    if "upstream" in known:
        return "upstream"
    # In a plain clone of upstream, the patches are on a branch that the remote does not have.
    if len(known) == 1 and not refs.get(repo, f"refs/remotes/{known[0]}/{branch}"):
        return known[0]
    problem = f"no series is published for {branch}, and no remote is called upstream: say what upstream is"
    raise invalid("upstream", problem, command_line("init", "--upstream", "REMOTE/BRANCH"))


def _default_ref(repo: Repository, remote: str, new_url: str | None) -> str:
    tracking = f"refs/remotes/{remote}/"
    if not new_url and (head := refs.symbolic(repo, tracking + "HEAD")):
        return head.removeprefix(tracking)
    if default := remotes.default_branch(repo, new_url or remote):
        return default
    usual = [name for name in ("main", "master") if refs.get(repo, tracking + name)]
    if len(usual) != 1:
        suggest = command_line("init", "--upstream", f"{remote}/BRANCH")
        raise invalid("upstream", f"{remote} has no default branch", suggest)
    return usual[0]
