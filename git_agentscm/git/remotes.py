"""Remotes and transport. Only `store.push` pushes, and always atomically and under leases."""

import os
import re
from collections.abc import Sequence
from typing import NamedTuple

from git_agentscm.git import refs, short_walks
from git_agentscm.git.errors import Error, LostRace
from git_agentscm.git.process import lines, readable
from git_agentscm.git.refs import HEADS, Swap
from git_agentscm.git.repository import Repository
from git_agentscm.git.text import without_credentials

# Tells our own pre-push hook that the push is ours.
LEASED = "AGENTSCM_LEASED_PUSH"
# `--refmap=` keeps the configured refspecs from moving tracking refs on the side.
_FETCH = ("fetch", "--quiet", "--no-write-fetch-head", "--no-recurse-submodules", "--no-prune", "--refmap=")
_FEW = 24
_REDIRECTS = (".pushurl", ".insteadof", ".pushinsteadof")

# What git, curl and ssh say when asking again would get the same answer.
_FINAL = (
    r"(?i)authentication failed|could not read (username|password)|permission (to .* )?denied|access denied"
    r"|returned error: 40[0-7]|certificate|host key verification|repository.* not found|not allowed"
)


def is_final(said: str) -> bool:
    return bool(re.search(_FINAL, said))


def names(repo: Repository) -> list[str]:
    keys = (key for key in repo.settings if key.startswith("remote.") and key.endswith(".url"))
    return [key.removeprefix("remote.").removesuffix(".url") for key in keys]


def branch_tip(repo: Repository, branch: str) -> str | None:
    """A reviewer's clone may have the branch only as a remote's."""
    places = (HEADS, *(f"refs/remotes/{remote}/" for remote in names(repo)))
    return next(filter(None, (refs.get(repo, place + branch) for place in places)), None)


def shareable_url(repo: Repository, url: str) -> str:
    """`url` as another clone can use it: without credentials, and not relative to this one."""
    if "://" not in url:
        return url if ":" in url.partition("/")[0] or url.startswith("~") else str((repo.cwd / url).resolve())
    return without_credentials(url)


def url(repo: Repository, remote: str) -> str:
    return shareable_url(repo, repo.settings[f"remote.{remote}.url"])


def used_urls(repo: Repository, remote: str, *, push: bool) -> list[str]:
    """Where git would go. It is asked only if some setting may lead it elsewhere than to the one URL."""
    written = repo.values_of(f"remote.{remote}.url")
    if len(written) == 1 and written[0] and not any(key.endswith(_REDIRECTS) for key in repo.settings):
        return written
    return repo.text("remote", "get-url", *(["--push"] if push else []), "--all", "--", remote).split("\n")


def push_destination(repo: Repository, remote: str) -> str:
    """What to read in order to see the repository that a push to `remote` writes."""
    urls = used_urls(repo, remote, push=True)
    if len(urls) > 1:
        raise Error(
            "publication_rejected",
            f"remote {remote} pushes to {len(urls)} URLs, and a push to several cannot be atomic",
            suggest="git remote -v",
        )
    return remote if urls[0] == used_urls(repo, remote, push=False)[0] else urls[0]


def add(repo: Repository, remote: str, address: str) -> None:
    repo.run("remote", "add", "--", remote, address)
    repo.forget_settings()


def _contact(repo: Repository, remote: str, *args: str, stdin: bytes = b"") -> str:
    try:
        return repo.text(*args, stdin=stdin, env={"LANGUAGE": "en", **repo.fetching})
    except Error as error:
        raise Error(
            error.code,
            f"could not read from {remote}",
            causes=error.causes,
            details=error.details,
            retryable=not is_final("\n".join(error.causes)),
        ) from None


def list_refs(repo: Repository, remote: str, *patterns: str) -> dict[str, str]:
    """The remote's refs now. A pattern matches the end of a name, so look up the exact one wanted."""
    rows = _contact(repo, remote, "ls-remote", "--refs", "--", remote, *patterns).split("\n")
    return {name: oid for oid, _, name in (row.partition("\t") for row in rows if row)}


def default_branch(repo: Repository, remote: str) -> str | None:
    row = _contact(repo, remote, "ls-remote", "--symref", "--", remote, "HEAD").partition("\t")[0]
    return row.removeprefix("ref: ") if row.startswith(f"ref: {HEADS}") else None


def fetch(repo: Repository, remote: str, source: str, destination: str) -> None:
    """Update one ref that `list_refs` showed, with the tags that point into it. For one that is absent,
    git would make do with a branch whose short name is `source`."""
    force = "" if destination.startswith("refs/tags/") else "+"
    # Maintenance would go on in the background, and remove the empty folders that a merge is about to fill.
    _contact(repo, remote, *_FETCH, "--no-auto-maintenance", "--", remote, f"{force}{source}:{destination}")


def download(repo: Repository, remote: str, listed: dict[str, str], *, unrelated: bool = False) -> None:
    """Get the objects of refs that `list_refs` showed, moving no ref here.

    For a commit without parents, `unrelated` spares the search for common history, and any partial filter.
    """
    wanted = [ref for ref, oid in listed.items() if not repo.objects.info(oid)]
    if not _complete(repo, remote, {ref: oid for ref, oid in listed.items() if ref not in wanted}, unrelated):
        wanted = list(listed)
    if wanted:
        options = ("--no-tags", "--no-auto-maintenance", "--stdin")
        fetch = ("-c", "fetch.negotiationAlgorithm=noop", *_FETCH, "--no-filter") if unrelated else _FETCH
        _contact(repo, remote, *fetch, *options, "--", remote, stdin=lines(wanted))
    if moved := [ref for ref in wanted if not repo.objects.info(listed[ref])]:
        raise LostRace(
            "remote_advanced", f"{moved[0]} was replaced while it was being fetched", retryable=True
        )


def _complete(repo: Repository, remote: str, listed: dict[str, str], unrelated: bool) -> bool:
    """A fetch that is under way, or was cut short, has stored a commit before what the commit needs.

    What a ref here reaches is whole, and this clone's copies of a few listed refs often settle that.
    """
    tracking = [f"refs/remotes/{remote}/{ref.removeprefix(HEADS)}" for ref in listed if remote in names(repo)]
    copies = list(refs.read(repo, *listed, *tracking).values()) if 0 < len(listed) <= _FEW else []
    oids = [oid for oid in listed.values() if oid not in copies]
    if not oids or short_walks.nearby(repo, oids, copies) == {}:
        return True
    walk = ("rev-list", "--objects", "--quiet", "--missing=allow-promisor", "--stdin")
    known = () if unrelated else ("--not", "--all")
    return repo.attempt(*walk, *known, stdin=lines(oids)).returncode == 0


class PushReply(NamedTuple):
    """`accepted` are the refs that the remote has moved, and `rejected` has the reason for each other."""

    exit_code: int
    accepted: set[str]
    rejected: dict[str, str]
    stderr: str


def refspec(update: Swap) -> str:
    return f"{update[2] or ''}:{update[0]}"


def push(repo: Repository, remote: str, updates: Sequence[Swap], *, submodules: bool = False) -> PushReply:
    """It runs no hook. Leases carry explicit ids, and no refspec has a `+`, which would override its lease.

    With `submodules`, git sees to it that their commits are pushed, if the user has asked for that.
    """
    options = ["--atomic", "--porcelain", "--no-verify", "--no-follow-tags"]
    if not submodules:
        options.append("--recurse-submodules=no")
    elif repo.settings.get("push.recursesubmodules") == "only":  # That would push nothing of ours.
        options.append("--recurse-submodules=check")
    options += [f"--force-with-lease={ref}:{old or ''}" for ref, old, _ in updates]
    mirror = f"remote.{remote}.mirror"
    settings = ["-c", f"{mirror}=false"] if mirror in repo.settings else []
    done = repo.attempt(
        *settings, "push", *options, "--", remote, *map(refspec, updates), env={"LANGUAGE": "en"}
    )
    rows = [row.split("\t", 2) for row in os.fsdecode(done.stdout).split("\n") if row.count("\t") >= 2]
    return PushReply(
        done.returncode,
        {spec.partition(":")[2] for flag, spec, _ in rows if flag != "!"},
        {spec.partition(":")[2]: reason for flag, spec, reason in rows if flag == "!"},
        without_credentials(readable(done.stderr)),
    )
