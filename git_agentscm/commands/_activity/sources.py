"""What each ref has gained between two of its commits, as events of the feed."""

import contextlib
import re
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import takewhile
from typing import NamedTuple

from git_agentscm.changes.inbox.letters import Letter
from git_agentscm.changes.review.authority import MEMORY, memory_home, title
from git_agentscm.changes.review.records import DraftEvent, ReviewEvent
from git_agentscm.changes.work.completions import Completion
from git_agentscm.changes.work.state import WorkEvent
from git_agentscm.checks.record import Evidence
from git_agentscm.forge.records import PublicationEvent
from git_agentscm.git import commits, refs, trees
from git_agentscm.git.errors import Error
from git_agentscm.git.repository import Repository
from git_agentscm.leases import table
from git_agentscm.leases.authority import REF as LEASES
from git_agentscm.store import events, kinds, oplog, timeline, unions
from git_agentscm.store.documents import MAX_BYTES, PREFIX

_OPERATIONS = {"land": "landing.landed", "land-push": "landing.pushed", "publish": "publication.published"}


class Happening(NamedTuple):
    """`key` is the same whenever it is read. `order` decides between those of one second and one ref.

    `names` has what it tells of ids and commits: each with its title, and with the work or the review that
    it belongs to. Its own title is that of `about`, or else of its subject.
    """

    time: str
    order: int
    key: str
    kind: str
    by: str
    subject: str
    summary: str
    about: str | None = None
    names: Sequence[tuple[str, str | None, str | None]] = ()


Source = Callable[[Repository, str | None, str], Iterator[Happening]]


def _of_lines(repo: Repository, old: str | None, new: str, only: bytes = b"") -> Iterator[Happening]:
    """Of a ref that only grows, and `only` the lines with that. `doctor` names what cannot be read."""
    ends = [commits.tree_of(repo, each) if each else trees.empty(repo) for each in (old, new)]
    files = {path: entry.oid for path, entry in trees.changed(repo, ends[0], ends[1]).items() if entry}
    sizes = {path: repo.objects.info(oid) for path, oid in files.items()}
    files = {path: info.oid for path, info in sizes.items() if info and info.size <= MAX_BYTES}
    for path, content in zip(files, repo.objects.read_many(list(files.values())), strict=True):
        for line in content.splitlines():
            with contextlib.suppress(ValueError):
                if only in line and (found := _of_line(path, line)):
                    yield found


def _of_line(path: str, line: bytes) -> Happening | None:
    (folder, subject, *_), data, key = f"{path}/".split("/"), unions.decode(line), events.digest(line)

    def told(event: events.Event, kind: str, summary: str | None, about: str = subject) -> Happening:
        return Happening(event.time, event.position, key, kind, event.by, about, summary or "")

    if folder == "work":
        work = WorkEvent.model_validate(data)
        blocked = work.blockers and f"blocked: {', '.join(work.blockers)}"
        parts = (
            blocked,
            work.summary,
            work.decision,
            work.next_action,
            work.action and f"ran {work.action.command}",
            work.to and f"to {work.to}",
        )
        said: str | None = work.title or "; ".join(part for part in parts if part)
        verb = "add" if work.kind == "start" and work.vacant else "claim" if work.claim_id else work.kind
        found = told(work, f"work.{verb}", said)._replace(names=[(subject, work.title, subject)])
        return found if work.kind != "usage" else None
    if folder == "inbox" and (letter := Letter.model_validate(data)).kind == "refusal":
        found = told(letter, "landing.refused", letter.text, letter.branch or "")
        # Each watcher of a queue leaves the same letter.
        return found._replace(key=f"refused {letter.head} {letter.text}", about=letter.head)
    if folder == "completions":
        completion = Completion.model_validate(data)
        return told(completion, "completed", None, completion.about)._replace(key=subject)
    if folder == "drafts":
        draft = DraftEvent.model_validate(data)
        found = told(draft, f"draft.{draft.kind}", ": ".join(filter(None, [draft.branch, draft.title])))
        return found._replace(names=[(key, draft.title, draft.work or None) for key in (subject, draft.head)])
    if folder == "reviews":
        review = ReviewEvent.model_validate(data)
        into = f"into {title(review.authority)}" if review.kind == "merged" else None
        parts_of = [(name, None, subject) for each in review.revisions for name in (each.draft, each.head)]
        found = told(review, f"review.{review.kind}", review.title or review.body or into)
        return found._replace(names=[(subject, review.title, subject), *parts_of])
    if folder == "publications":
        request = PublicationEvent.model_validate(data)
        if request.kind == "observed" and request.request and request.request.state != "open":
            ending = request.request.state
            return told(request, f"publication.{ending}", request.request.url)._replace(
                key=f"{subject} {ending}"
            )
        said = (
            request.manifest.title if request.manifest else request.request.url if request.request else None
        )
        is_news = request.kind not in ("observed", "external")
        found = told(request, f"publication.{request.kind}", said or request.reason)
        return found._replace(names=[(subject, said, None)] if request.manifest else []) if is_news else None
    if not kinds.KINDS["evidence"].holds(folder):
        return None
    run = Evidence.model_validate(data)
    if run.outcome in ("incomplete", "interrupted"):
        return None
    kind = "override" if run.kind == "override" else "flaky" if run.flaky else run.result
    said = ": ".join(filter(None, [f"on {run.branch or run.tree[:10]}", run.summary]))
    return Happening(run.started_at, 0, run.id, f"evidence.{kind}", run.by, run.name, said)


def _of_leases(repo: Repository, old: str | None, new: str) -> Iterator[Happening]:
    """The table has no history, so a lease that came and went between two looks is not seen."""
    found = table.read(repo, new, LEASES)
    for lease in found.leases:
        key, paths = f"lease {lease.generation} {lease.acquired_at}", ", ".join(lease.paths)
        yield Happening(lease.acquired_at, 0, key, "lease.acquired", lease.holder, paths, lease.reason)
    for each in found.events:
        key, paths = f"lease {each.generation} {each.kind} {each.time}", ", ".join(each.paths)
        said = ": ".join(filter(None, [f"from {each.previous_holder}", each.reason]))
        yield Happening(each.time, 1, key, f"lease.{each.kind}", each.by, paths, said)


def _of_operations(repo: Repository, old: str | None, new: str) -> Iterator[Happening]:
    newest_first = list(takewhile(lambda pair: pair[0] != old, oplog.with_commits(repo, new)))
    for order, (commit, entry) in enumerate(reversed(newest_first)):
        if entry.outcome == "done" and entry.kind != "follow":
            kind = _OPERATIONS.get(entry.kind, f"series.{entry.kind}")
            by = commits.read(repo, commit).author_name.partition(" <")[0]
            subject = title(MEMORY) if re.fullmatch(f"{PREFIX}/.*memory", entry.branch) else entry.branch
            yield Happening(entry.finished_at, order, entry.id, kind, by, subject, entry.summary)


def _of_snapshots(repo: Repository, old: str | None, new: str, ref: str) -> Iterator[Happening]:
    """A snapshot does not say who took it."""
    for each in timeline.read(repo, new, ref):
        key, where = f"{ref} {each.id} {each.commit} {each.label}", each.branch or timeline.worktree_of(ref)
        said = ": ".join(filter(None, [f"number {each.id}", each.label]))
        yield Happening(each.time, 0, key, f"snapshot.{each.reason}", "", where, said)


def by_ref(repo: Repository) -> dict[str, Source]:
    """Nothing records which of two refs moved first within a second, so then their order here counts."""
    found: dict[str, Source] = {
        **{ref: partial(_of_snapshots, ref=ref) for ref in refs.read(repo, timeline.REFS)},
        **dict.fromkeys((kind.ref for kind in kinds.EXCHANGED), _of_lines),
        LEASES: _of_leases,
        oplog.REF: _of_operations,
    }
    with contextlib.suppress(Error):  # Of a repository that shares its memory, other reviews are not ours.
        found.setdefault(
            memory_home(repo).local(unions.REVIEWS), partial(_of_lines, only=f'"{MEMORY}"'.encode())
        )
    return found
