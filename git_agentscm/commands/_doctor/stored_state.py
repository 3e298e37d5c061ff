"""Opening each of our refs as its own commands would, and seeing whether anything still uses it."""

import contextlib
import re
from collections.abc import Iterator
from functools import partial

from git_agentscm.commands._doctor.problems import SET_ASIDE, Fault, Repair, setting_aside
from git_agentscm.core.forks import binding
from git_agentscm.core.forks.binding import SERIES
from git_agentscm.git import history, refs, remotes
from git_agentscm.git.checkout import worktree
from git_agentscm.git.errors import Error, command_line, count, git_command
from git_agentscm.git.process import readable
from git_agentscm.git.repository import Repository
from git_agentscm.series.model import active_patch, record
from git_agentscm.series.model.operation import SeriesOperation
from git_agentscm.series.remote import published
from git_agentscm.store import documents, events, journal, kinds, oplog, records, recovery, unions
from git_agentscm.store.documents import PREFIX

_VERSIONS = 50


def _unreadable(repo: Repository, ref: str, commit: str) -> dict[str, str]:
    """Raises if the ref cannot be used. Otherwise, the problem of each record in it that is ignored."""
    kind = kinds.here(ref)
    found = repo.objects.info(f"{commit}^{{commit}}" if ref.startswith(recovery.TAGS) else commit)
    if not found or found.kind != "commit":
        raise documents.damaged(
            ref, "it is not a commit" if repo.objects.info(commit) else "its object is missing"
        )
    if not kind:
        return {}
    opened = kinds.load(kind.reader)(repo, commit, ref) if kind.reader else {}
    ignored: dict[str, str] = opened if kind.parcel else {}
    for entry, model in kind.models.items():
        if kind.parcel:
            ignored |= events.read(repo, commit, entry, kinds.load(model)).unreadable
        else:
            records.read(repo, commit, entry, kinds.load(model), ref)
    return ignored


def _ours(repo: Repository) -> dict[str, str]:
    found = refs.read(repo, PREFIX, unions.EVIDENCE)
    return {ref: oid for ref, oid in found.items() if not ref.startswith(SET_ASIDE)}


def damage(repo: Repository) -> Iterator[Fault]:
    complaints = readable(
        repo.attempt("for-each-ref", "--format=", PREFIX, unions.EVIDENCE, env={"LANGUAGE": "en"}).stderr
    )
    for ref in re.findall(r"ignoring broken ref (refs/\S+)", complaints):
        file = repo.common_dir / ref
        yield Fault("state_damaged", ref, "its file names no object", Repair("delete that file", file.unlink))
    for ref, oid in _ours(repo).items():
        try:
            ignored = _unreadable(repo, ref, oid)
        except Error as error:
            if error.code == "unsupported_format":
                yield Fault("state_newer", ref, error.message.removeprefix(f"{ref} "))
            elif error.code == "subprocess_failed":  # As on a full disk, which says nothing of the ref.
                yield Fault("not_checked", ref, "; ".join([error.message, *error.causes[:2]]))
            else:
                message = error.message.removeprefix(f"{ref} is not a valid record: ")
                yield Fault(
                    "state_damaged", ref, message, setting_aside(repo, ref, oid, _earlier(repo, ref, oid))
                )
            continue
        for path, problem in list(ignored.items())[:1]:
            message = f"{count(len(ignored), 'record')} will be kept and ignored; {path[:200]}: {problem}"
            yield Fault("record_unreadable", ref, message, serious=False)


def _earlier(repo: Repository, ref: str, oid: str | None) -> str | None:
    """A series' last readable version: before `oid`, or the later of the log's and the remote's copy."""
    if not ref.startswith(SERIES):
        return None
    walk = ("rev-list", "--first-parent", f"--max-count={_VERSIONS}")
    own = repo.attempt(*walk, oid, "--").stdout.decode().split() if oid else []
    logged = None
    with contextlib.suppress(Error):
        updates = (update for entry in oplog.entries(repo) for update in entry.ref_updates)
        logged = next((update.new for update in updates if update.ref == ref), None)
    name = ref.removeprefix(SERIES)
    mirrors = [refs.get(repo, published.mirror_ref(each, name)) for each in remotes.names(repo)]
    later = [each for each in mirrors if each and logged and history.reaches(repo, [each], logged)]
    for commit in filter(None, (*own[1:], *later, logged, *mirrors)):
        with contextlib.suppress(Error):
            record.read(repo, commit, ref)
            return commit
    return None


def operations(repo: Repository) -> Iterator[Fault]:
    for ref, commit in refs.read(repo, journal.JOURNALS).items():
        try:
            op = records.read(repo, commit, journal.FILE, SeriesOperation, ref)
        except Error:
            continue
        what, gone = f"the {op.kind} of {op.branch}", not worktree.exists(repo, op.worktree)
        place, look = op.worktree or "that is the main one", command_line("operation", "status")
        there = f", in the worktree {place}" if op.worktree != repo.worktree_name else ""
        stopped = partial(Fault, "operation_stopped", op.id, suggest=look, serious=False)
        interrupted = partial(Fault, "operation_interrupted", op.id)
        if gone and op.checkout:
            yield interrupted(f"{what} is not finished, and its worktree is gone", None, op.next_actions[-1])
        elif op.phase == "conflict":
            yield stopped(f"{what} has stopped at a conflict{there}")
        elif journal.is_any_in_hand(repo):
            yield stopped(f"{what} is not finished, and may be running{there}")
        else:
            yield interrupted(f"{what} was interrupted{there}", suggest=op.next_actions[0])


def orphans(repo: Repository) -> Iterator[Fault]:
    known, bound = _ours(repo), binding.everywhere(repo)
    for series, each in bound.items():
        if (ref := SERIES + series) not in known:
            if copy := _earlier(repo, ref, None):
                restore = partial(refs.swap, repo, [(ref, None, copy)], "doctor")
                repair = Repair("restore the last version that the log or a remote has", restore)
            else:
                forget = partial(binding.forget, repo, each.branch)
                repair = Repair("forget that, so that `init` can begin again", forget)
            message = f"it carries the series {series}, which has no record"
            yield Fault("state_orphaned", each.branch, message, repair)
    for ref, oid in known.items():
        name = ref.rpartition("/")[2]
        is_seriesless = ref.startswith(active_patch.REFS) and SERIES + name not in known
        if ref.startswith(SERIES) and name not in bound:
            yield from _branchless(repo, ref, oid)
        elif is_seriesless or is_of_a_removed_remote(repo, ref):
            message = "its series is gone" if is_seriesless else "its remote is gone"
            yield Fault("state_orphaned", ref, message, setting_aside(repo, ref, oid), serious=False)


def is_of_a_removed_remote(repo: Repository, ref: str) -> bool:
    """A remote may only have been renamed, so a series keeps its copy until it has one under the new name."""
    own = tuple(f"{PREFIX}/remotes/{name}/" for name in remotes.names(repo))
    if not ref.startswith(f"{PREFIX}/remotes/") or ref.startswith(own):
        return False
    bound = binding.everywhere(repo).get(ref.partition("/series/")[2])
    if not bound or not remotes.names(repo):
        return True
    return any(refs.get(repo, published.mirror_ref(name, bound.series)) for name in remotes.names(repo))


def _branchless(repo: Repository, ref: str, oid: str) -> Iterator[Fault]:
    """Only its owner knows whether the branch was deleted on purpose."""
    try:
        series = record.read(repo, oid, ref)
    except Error:
        return
    exists = refs.get(repo, refs.HEADS + series.branch)
    where = [series.branch] if exists else ["-c", series.branch, series.tip[:12]]
    suggest = f"{git_command('switch', *where)} && {command_line('init')}"
    yield Fault(
        "state_orphaned", ref, "no branch carries this series; its commits are kept", None, suggest, False
    )
