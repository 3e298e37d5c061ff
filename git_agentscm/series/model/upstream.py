"""Where upstream is, as this clone last saw it and as it is now."""

from dataclasses import dataclass

from git_agentscm.core.command import Context
from git_agentscm.git import refs, remotes
from git_agentscm.git.errors import Error, command_line, invalid
from git_agentscm.git.repository import Repository
from git_agentscm.series.model.binding import LOCAL

TAGS = "refs/tags/"


@dataclass(frozen=True)
class NewBase:
    name: str
    commit: str
    # A tag's name stays true, so it may be recorded. A branch's does not.
    tag: str | None = None


@dataclass(frozen=True)
class UpstreamLink:
    """Upstream's ref, on the remote that this clone calls `remote`."""

    remote: str
    ref: str

    @property
    def tracking(self) -> str:
        if self.remote == LOCAL or self.ref.startswith(TAGS):
            return self.ref
        return f"refs/remotes/{self.remote}/{self.ref.removeprefix(refs.HEADS)}"

    @property
    def name(self) -> str:
        return self.tracking.split("/", 2)[2]

    def last_seen(self, repo: Repository) -> str | None:
        found = repo.objects.info(f"{self.tracking}^{{commit}}")
        return found.oid if found else None

    def fetch(self, ctx: Context, url: str | None = None) -> NewBase | None:
        """The ref as it is now. A plan gets its objects, from `url` if given, and moves no ref."""
        repo, source = ctx.repo, url or self.remote
        if self.remote == LOCAL:
            commit = self.last_seen(repo)
        elif not url and self.remote not in remotes.names(repo):
            suggest = command_line("init", "--reconfigure", "--upstream", "REMOTE/BRANCH")
            raise Error("not_found", f"upstream's remote, {self.remote}, no longer exists", suggest=suggest)
        elif not (listed := remotes.list_refs(repo, source, self.ref).get(self.ref)):
            return None
        elif ctx.planning:
            remotes.download(repo, source, {self.ref: listed})
            commit = repo.resolve(listed)
        else:
            remotes.fetch(repo, source, self.ref, self.tracking)
            commit = repo.resolve(self.tracking)
        return (
            NewBase(self.name, commit, self.name if self.ref.startswith(TAGS) else None) if commit else None
        )


def named(repo: Repository, revision: str) -> NewBase | None:
    """What `revision` is in this clone."""
    commit = repo.resolve(revision)
    if commit is None:
        return None
    tag = revision.removeprefix(TAGS)
    is_tag = (peeled := repo.objects.info(f"{TAGS}{tag}^{{commit}}")) and peeled.oid == commit
    return NewBase(revision, commit, tag if is_tag and refs.get(repo, TAGS + tag) else None)


def find(ctx: Context, link: UpstreamLink | None, revision: str | None, field: str) -> NewBase:
    """Upstream's tip, fetched first; or `revision`, which may be a tag that only upstream has so far."""
    if link and revision in (None, link.ref):
        if tip := link.fetch(ctx):
            return tip
        suggest = command_line("init", "--reconfigure", "--upstream", "REMOTE/BRANCH")
        raise Error("not_found", f"upstream has no {link.ref}", suggest=suggest)
    assert revision
    target = named(ctx.repo, revision)
    tag = TAGS + revision.removeprefix(TAGS)
    if not target and link and link.remote != LOCAL and refs.is_valid(ctx.repo, tag):
        target = UpstreamLink(link.remote, tag).fetch(ctx)
    if not target:
        raise invalid(field, f"{revision} does not name a commit", "git fetch --all --tags")
    return target
