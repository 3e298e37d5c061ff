"""Resolutions made in our operations, in a ref that clones merge by union.

Its tree is `<conflict id>/<time>-<digest>/{preimage,postimage}`, as git's rerere recorded them.
"""

import hashlib
import json
import re
import time
from collections.abc import Iterable

from git_agentscm.git import commits, diffs, history, refs, remotes, rerere, trees
from git_agentscm.git.repository import Repository
from git_agentscm.git.rerere import Resolution
from git_agentscm.store import documents, namespace
from git_agentscm.store.documents import PREFIX
from git_agentscm.store.journal import RefUpdate

REF = f"{PREFIX}/resolutions"
_FORMAT_FILE = "format.json"
_PREIMAGE = r"([0-9a-f]{40}|[0-9a-f]{64})/\d+-[0-9a-f]+/preimage"


def share(repo: Repository, conflicts: Iterable[str]) -> None:
    """Keep what rerere has recorded for these conflicts."""
    found = [(conflict, each) for conflict in conflicts for each in rerere.recorded(repo, conflict)]
    if not found:
        return
    old = refs.get(repo, REF)
    tree = commits.tree_of(repo, old) if old else None
    edits: dict[str, bytes] = {}
    for conflict, resolution in found:
        digest = hashlib.sha256(b"\0".join(resolution)).hexdigest()[:16]
        known = tree and any(name.endswith(digest) for name in trees.listing(repo, tree, conflict))
        if not known and max(map(len, resolution)) <= documents.MAX_BYTES:
            folder = f"{conflict}/{int(time.time())}-{digest}"
            edits |= {f"{folder}/{name}": text for name, text in resolution._asdict().items()}
    if edits:
        edits[_FORMAT_FILE] = json.dumps({"format": documents.FORMAT}).encode() + b"\n"
        entries = {
            path: trees.Entry(trees.FILE, repo.objects.write("blob", text)) for path, text in edits.items()
        }
        new = commits.private_writer(repo).create(
            trees.edit(repo, tree, entries), [old] if old else [], "record\n"
        )
        refs.swap(repo, [(REF, old, new)], "record a resolution")


def exchange(
    repo: Repository, destination: str, prefix: str, listed: dict[str, str]
) -> tuple[RefUpdate, RefUpdate]:
    """The updates that take this clone's ref, and the remote's, to their union. No ref moves."""
    name = namespace.remote_name(REF, prefix)
    ours, theirs = refs.get(repo, REF), listed.get(name)
    if theirs:
        remotes.download(repo, destination, {name: theirs})
        documents.read(repo, f"{theirs}^{{commit}}", _FORMAT_FILE, f"{name} on the remote")
    union = _union(repo, ours, theirs) if ours and theirs else ours or theirs
    return RefUpdate(ref=REF, old=ours, new=union), RefUpdate(ref=name, old=theirs, new=union)


def _union(repo: Repository, ours: str, theirs: str) -> str:
    for newer, older in ((theirs, ours), (ours, theirs)):
        if history.reaches(repo, [newer], older):
            return newer
    changes = diffs.differences(repo, [f"{theirs} {ours}"])[0].files
    tree = trees.edit(
        repo, commits.tree_of(repo, ours), {p: new for p, (old, new) in changes.items() if not old}
    )
    return commits.private_writer(repo).create(tree, [ours, theirs], "union\n")


def install(repo: Repository) -> int:
    """Hand rerere the resolutions that it lacks, the newest first. Returns how many."""
    commit = refs.get(repo, REF)
    if not commit or not rerere.is_on(repo):
        return 0
    rows = (row.partition("\t") for row in repo.fields("ls-tree", "-r", "-l", "-z", commit))
    listed = ((path, *facts.split()) for facts, _, path in rows)
    blobs = {
        path: oid
        for path, _, kind, oid, size in listed
        if kind == "blob" and int(size) <= documents.MAX_BYTES
    }
    added = 0
    for path in sorted(blobs, reverse=True):
        if (found := re.fullmatch(_PREIMAGE, path)) and (post := blobs.get(path.replace("/pre", "/post"))):
            added += rerere.add(
                repo, found[1], Resolution(repo.objects.read(blobs[path]), repo.objects.read(post))
            )
    return added
