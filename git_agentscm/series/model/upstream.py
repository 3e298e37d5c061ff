"""Where upstream is, as this clone last saw it and as it is now."""

import fnmatch
import os
import re
from typing import NamedTuple

from git_agentscm.core.command import Context
from git_agentscm.core.forks.binding import LOCAL
from git_agentscm.git import commits, history, refs, remotes
from git_agentscm.git.disk import spelling
from git_agentscm.git.errors import command_line, git_command, invalid, not_found
from git_agentscm.git.repository import Repository
from git_agentscm.store import sightings

TAGS = "refs/tags/"
# What a series follows whose releases come one by one, as archives do. There is no such ref.
ARCHIVES = f"{TAGS}(releases)"
# Who makes the commit of an archive, so that it depends on nothing but the files.
_UNPACKER = b"git agentscm <agentscm@invalid> 1 +0000"


class NewBase(NamedTuple):
    name: str
    commit: str
    # A tag's name stays true, so it may be recorded. A branch's does not.
    tag: str | None = None
    is_archive: bool = False


class UpstreamLink(NamedTuple):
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

    def latest_known(self, repo: Repository) -> str | None:
        """Also what a forecast has seen since, which moved no ref."""
        fetched = self.last_seen(repo)
        seen, _ = sightings.of(repo, self.tracking).get(self.remote, (None, None))
        if not seen or seen == fetched or not repo.objects.info(seen):
            return fetched
        return seen if not fetched or history.reaches(repo, [seen], fetched) else fetched

    def fetch(self, ctx: Context, url: str | None = None) -> NewBase | None:
        """The ref as it is now. A plan gets its objects, from `url` if given, and moves no ref."""
        repo, source = ctx.repo, url or self.remote
        if self.remote == LOCAL:
            commit = self.last_seen(repo)
        elif not url and self.remote not in remotes.names(repo):
            suggest = command_line("init", "--reconfigure", "--upstream", "REMOTE/BRANCH")
            raise not_found(f"upstream's remote, {self.remote}, no longer exists", suggest)
        elif not (listed := remotes.list_refs(repo, source, self.ref).get(self.ref)):
            return None
        elif ctx.planning:
            remotes.download(repo, source, {self.ref: listed})
            commit = repo.resolve(listed)
            if not url and (commit != self.last_seen(repo) or sightings.of(repo, self.tracking)):
                sightings.note(repo, self.tracking, self.remote, commit)
        else:
            remotes.fetch(repo, source, self.ref, self.tracking)
            commit = self.last_seen(repo)
            sightings.forget(repo, self.tracking)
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
    """Upstream's tip, fetched first; or `revision`, which may be a tag that only upstream has so far, or the
    path of an archive or a folder.
    """
    if link and link.ref == ARCHIVES and not revision:
        raise invalid(field, "this series follows no branch, so give the next release with --onto")
    if link and revision in (None, link.ref):
        if tip := link.fetch(ctx):
            return tip
        suggest = command_line("init", "--reconfigure", "--upstream", "REMOTE/BRANCH")
        raise not_found(f"upstream has no {link.ref}", suggest)
    assert revision
    target, tag = named(ctx.repo, revision), TAGS + revision.removeprefix(TAGS)
    if not target and link and link.remote != LOCAL and refs.is_valid(ctx.repo, tag):
        target = UpstreamLink(link.remote, tag).fetch(ctx)
    target = target or archive(ctx.repo, revision, field)
    if not target and is_pattern(revision):
        return _highest_release(ctx, link, revision, field)
    if not target:
        issue = f"{revision} does not name a commit, an archive or a folder"
        raise invalid(field, issue, "git fetch --all --tags")
    return target


def _read_archives(repo: Repository) -> dict[str, NewBase]:
    """By the name that they were given under, those that this command has read."""
    return {}


def archive(repo: Repository, name: str, field: str) -> NewBase | None:
    """The archive or folder at this path, unless a commit has that name."""
    known, path = repo.shared(_read_archives), spelling.real(repo.start / name)
    if name in known or not os.access(path, os.F_OK) or repo.resolve(name):
        return known.get(name)
    from git_agentscm.series.model import archives

    is_tracked = repo.cwd in path.parents and repo.objects.info(f"HEAD:{path.relative_to(repo.cwd)}")
    if path.is_dir() and (is_tracked or repo.cwd.is_relative_to(path)):
        raise invalid(field, f"{name} names no commit, and that folder has this repository's own files")
    label = re.sub(r"^-|[\x00-\x1f\x7f]", "_", path.name)
    commit = commits.Writer(repo, _UNPACKER).create(archives.tree_of(repo, path, field), [], "Release\n")
    known[name] = NewBase(name, commit, label, is_archive=True)
    return known[name]


def keep_bytes(repo: Repository, *bases: str) -> None:
    """An archive's .gitattributes would make files look changed as soon as they are checked out.

    Other branches may need their own, as git-crypt's do. Beside them, only files with a CR are named.
    """
    if not (archives := [each for each in bases if commits.read(repo, each).author == _UNPACKER]):
        return
    file, rows = repo.git_path("info/attributes"), ["* -text -ident -filter -working-tree-encoding"]
    had = file.read_bytes() if file.exists() else b""
    if rows[0].encode() not in had and refs.read(repo, "refs/"):
        found = repo.run("grep", "-lzI", "--full-name", "-e", "\r", *archives, "--", ":/", ok=(0, 1))
        paths = (name.partition(b":")[2].decode("latin-1") for name in found.split(b"\0")[:-1])
        rows = [f"/{re.sub('[^A-Za-z0-9./_-]', '?', path)} -text" for path in dict.fromkeys(paths)]
    if new := [line for row in rows if (line := f"{row}\n".encode()) not in had]:
        file.parent.mkdir(exist_ok=True)
        file.write_bytes(b"".join([*new, had]))


def is_pattern(revision: str) -> bool:
    """No ref's name has these characters, and a revision has them only after a colon or in braces."""
    return bool(re.search(r"[*?\[]", revision)) and not re.search(r"[:{]", revision)


def _highest_release(ctx: Context, link: UpstreamLink | None, pattern: str, field: str) -> NewBase:
    """A tag with a word after its first digit, such as `rc`, is no release unless the pattern has
    that word.
    """
    remote, pattern = link.remote if link else LOCAL, pattern.removeprefix(TAGS)
    tags = refs.read(ctx.repo, TAGS) if remote == LOCAL else remotes.list_refs(ctx.repo, remote, f"{TAGS}*")
    allowed, versions = set(re.findall("[A-Za-z]+", pattern)), {}
    for name in fnmatch.filter((tag.removeprefix(TAGS) for tag in tags), pattern):
        version = re.sub(r"^\D*", "", name)
        if version and allowed.issuperset(re.findall("[A-Za-z]+", version)):
            versions[name] = list(map(int, re.findall(r"\d{1,18}", version)))
    highest = max(sorted(versions), key=versions.__getitem__, default=None)
    if not highest or not (target := UpstreamLink(remote, TAGS + highest).fetch(ctx)):
        listing = git_command("tag") if remote == LOCAL else git_command("ls-remote", "--tags", remote)
        raise invalid(field, f"upstream has no release that matches {pattern}", listing)
    return target
