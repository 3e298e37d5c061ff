"""Resolutions made in our operations, in a ref that clones merge by union.

Its tree is `<conflict id>/<time>-<digest>/{preimage,postimage}`, as git's rerere recorded them. Beside
those of this clone is `origin.json`, which says where the conflict was, and is never sent.
"""

import hashlib
import json
import re
import time
from collections.abc import Iterable, Iterator, Sequence
from urllib.parse import unquote

from git_agentscm.core.forks import binding
from git_agentscm.git import commits, history, parsing, refs, trees
from git_agentscm.git.merging import rerere
from git_agentscm.git.merging.rerere import RecordedResolution
from git_agentscm.git.repository import Repository
from git_agentscm.series.model import record
from git_agentscm.series.remote import published
from git_agentscm.store import documents, unions
from git_agentscm.store.outbox import Outbox, subject_of
from git_agentscm.store.push import Parcel
from git_agentscm.store.remote import Remote

REF = unions.RESOLUTIONS
_ORIGIN = "origin.json"
_MARKERS = {b"<<<<<<<", b"=======", b">>>>>>>"}
_FORMAT_FILE = "format.json"
_PREIMAGE = r"([0-9a-f]{40}|[0-9a-f]{64})/\d+-[0-9a-f]+/preimage"


def keep(
    repo: Repository, conflicts: Iterable[str], series: str, paths: Sequence[str], bases: Sequence[str]
) -> None:
    """Keep what rerere has recorded for these conflicts, of a series in these files on these bases."""
    found = [(conflict, each) for conflict in conflicts for each in rerere.recorded(repo, conflict)]
    origin = json.dumps({"series": series, "paths": paths, "bases": bases}).encode()

    def edit(old: str | None) -> tuple[str | None, None]:
        tree = commits.tree_of(repo, old) if old else None
        files: dict[str, bytes] = {}
        for conflict, resolution in found:
            digest = hashlib.sha256(b"\0".join(resolution)).hexdigest()[:16]
            known = tree and any(name.endswith(digest) for name in trees.listing(repo, tree, conflict))
            if not known and max(map(len, resolution)) <= documents.MAX_BYTES:
                texts = resolution._asdict() | {_ORIGIN: origin}
                files |= {f"{conflict}/{int(time.time())}-{digest}/{n}": text for n, text in texts.items()}
        if not files:
            return old, None
        files[_FORMAT_FILE] = json.dumps({"format": documents.FORMAT}).encode() + b"\n"
        entries = {path: documents.blob(repo, text) for path, text in files.items()}
        return documents.commit_files(repo, old, entries, [old], "record\n"), None

    if found:
        unions.update(repo, REF, "record a resolution", edit)


def fetched(remote: Remote) -> str | None:
    """The remote's. Raises if they cannot be read."""
    remote.fetch(REF)
    if theirs := remote.value(REF):
        documents.read(remote.repo, f"{theirs}^{{commit}}", _FORMAT_FILE, f"{REF} on the remote")
    return theirs


def parcel(remote: Remote, commit: str | None, publishing: str | None = None) -> Parcel:
    """`publishing` is a tip that goes to the remote in the same push."""
    box = Outbox(remote, REF, commit)
    folders = {subject_of(path) for path in box.news if path.endswith("/postimage")}
    going = {folder for folder in folders if _is_for(remote, f"{commit}:{folder}", publishing)}
    chosen = {p: e for p, e in box.news.items() if subject_of(p) in going and not p.endswith(_ORIGIN)}
    if chosen and _FORMAT_FILE in box.news:
        chosen[_FORMAT_FILE] = box.news[_FORMAT_FILE]
    return box.parcel(chosen)


def _is_for(remote: Remote, folder: str, publishing: str | None) -> bool:
    """A resolution holds whole files. So it goes only to its series' remote, and only if each line of the
    conflict is upstream's or published there, and each line of the answer is still in the series.
    """
    repo = remote.repo
    if not (rows := unions.rows(repo, f"{folder}/{_ORIGIN}")):
        return False
    origin = parsing.json_value(rows[0])
    bound = binding.everywhere(repo).get(origin["series"]) or binding.of_branch(
        repo, refs.renamed(repo).get(unquote(origin["series"]))
    )
    stored = record.stored(repo, bound.series) if bound else None
    if not bound or not stored or binding.downstream(repo, bound) != remote.name:
        return False
    last = published.last_exchanged(repo, bound)
    public = [publishing, remote.value(refs.HEADS + stored[1].branch), last.record.tip if last else None]
    conflict, answer = (
        set(repo.objects.read(f"{folder}/{n}").splitlines()) - _MARKERS for n in RecordedResolution._fields
    )
    return all(
        _have_had(repo, _versions(repo, tips, origin["bases"], origin["paths"]), origin["paths"], lines)
        for lines, tips in ((conflict, public), (answer - conflict, [refs.get(repo, bound.ref), *public]))
    )


def _versions(repo: Repository, tips: list[str | None], bases: list[str], paths: list[str]) -> Iterator[str]:
    """The bases and tips, and only then the commits between them that change these files."""
    here = [tip for tip in dict.fromkeys(tips) if tip and repo.objects.info(tip)]
    bases = [base for base in bases if repo.objects.info(base)]
    yield from (*bases, *here)
    for tip in here if bases else ():
        yield from history.touching_paths(repo, tip, bases[-1], paths)


def _have_had(repo: Repository, versions: Iterator[str], paths: list[str], lines: set[bytes]) -> bool:
    """Whether each line is in one of the files in some version. A long history is read only as needed."""
    missing, seen = set(lines), set[str]()
    while missing and (commit := next(versions, None)):
        tree = commits.tree_of(repo, commit)
        for entry in filter(None, (trees.entry_at(repo, tree, path) for path in paths)):
            if entry.mode != trees.SUBMODULE and entry.oid not in seen:
                seen.add(entry.oid)
                missing.difference_update(repo.objects.read(entry.oid).splitlines())
    return not missing


def install(repo: Repository) -> int:
    """Hand rerere the resolutions that it lacks, the newest first. Returns how many."""
    commit = refs.get(repo, REF)
    if not commit or not rerere.is_on(repo):
        return 0
    blobs = {path: entry.oid for path, entry in trees.files(repo, commit).items() if entry.mode == trees.FILE}
    added = 0
    for found in filter(None, (re.fullmatch(_PREIMAGE, path) for path in sorted(blobs, reverse=True))):
        pair = [blobs.get(f"{subject_of(found[0])}/{name}", "") for name in RecordedResolution._fields]
        if all(oid and not unions.is_oversized(repo, oid) for oid in pair):
            added += rerere.add(repo, found[1], RecordedResolution(*repo.objects.read_many(pair)))
    return added
