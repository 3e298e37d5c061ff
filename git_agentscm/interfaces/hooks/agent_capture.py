"""What a hook adds to its session's conversation, and reports of its model and tokens."""

import contextlib
import hashlib
import math
import time
from functools import cached_property
from pathlib import Path

from pydantic import ValidationError

from git_agentscm.agents import transcripts
from git_agentscm.agents.transcripts import GapReason, Reading, Said, TokenCount
from git_agentscm.changes import rules
from git_agentscm.changes.change import Changes
from git_agentscm.changes.conversations import authorship, spool
from git_agentscm.changes.conversations.spool import Bookmark, ConversationEvent, Spool
from git_agentscm.changes.review.authority import Home
from git_agentscm.changes.review.review_log import ReviewLog
from git_agentscm.changes.work.state import Work
from git_agentscm.commands._work import recording
from git_agentscm.commands.work import usage as work_usage
from git_agentscm.commands.work.usage import UsageArguments
from git_agentscm.core import secrets
from git_agentscm.core.agent_session import AgentSession
from git_agentscm.core.command import Context
from git_agentscm.git import commits, refs, trees
from git_agentscm.git.checkout.snapshots import Snapshot
from git_agentscm.git.disk import spelling
from git_agentscm.git.errors import Error
from git_agentscm.git.repository import Repository
from git_agentscm.hooks.agents import usage
from git_agentscm.hooks.agents.dialects import HookEvent
from git_agentscm.store import documents
from git_agentscm.store.unions import REVIEWS

_TEXT_BYTES = 256 << 10


def take(ctx: Context, session: AgentSession, event: HookEvent, now: Snapshot) -> None:
    repo, store = ctx.repo, Spool(ctx.repo)
    with store.locked(session.key):
        last = store.bookmark(session.key)
        work = _work(repo, ctx.me, documents.stamp(last.time) if last.time else "")
        news, read = _News(repo, store, session.key, work), _reading(event, last)
        since, moment = max(_shared_since(repo, news.level), last.opened or math.inf), time.time()
        is_watched = event.kind == "prompt" or since <= last.time
        for said in (each for each in read.said if each.kind != "prompt" or not last.prompted):
            is_told = is_watched and said.text == event.words
            news.add_text(said, shareable=is_told or _was_watched(repo, event, last, said, since))
        if event.words:
            said = Said("prompt" if event.kind == "prompt" else "reply", event.words, event.turn)
            news.add_text(said, shareable=is_watched)
        for reason in sorted(read.gaps):
            news.add_gap(reason, read.offset)
        if event.kind == "stop" or (event.kind == "end" and last.in_turn):
            news.end_turn(last, now, shareable=is_watched)
        store.append(session.key, news.events)
        counted = store.counted(last.time if last.offset else 0) | last.counted if read.tokens else {}
        paid = store.costs() | last.costs if read.costs else {}
        is_same_turn = event.is_compaction or (last.in_turn and event.kind == "prompt" and not event.words)
        mark = Bookmark(
            time=moment,
            offset=read.offset,
            folder=read.folder,
            head=last.head if is_same_turn else now.head,
            tree=last.tree if is_same_turn else now.tree,
            in_turn=last.in_turn if is_same_turn else event.kind == "prompt",
            prompted=last.prompted or event.kind == "prompt",
            opened=moment if event.is_opening else last.opened or moment,
            counted=last.counted | read.tokens,
            costs=last.costs | read.costs,
        )
        store.set_bookmark(session.key, mark)
    if work:
        with contextlib.suppress(ValidationError):  # Such as a model's name that no record could hold.
            _report(ctx, work, session, event, read, counted, paid)


def _reading(event: HookEvent, last: Bookmark) -> Reading:
    """Until a turn has ended, a transcript need not exist."""
    if event.transcript and (event.kind in ("stop", "end") or last.offset):
        return transcripts.read(event.transcript, last.offset, last.folder)
    return Reading(last.offset, last.folder)


def _shared_since(repo: Repository, level: str) -> float:
    file = Path(usage.sharing(str(repo.common_dir)))
    if level != "shared":
        file.unlink(missing_ok=True)
        return math.inf
    if not file.exists():
        file.touch()
    return file.stat().st_mtime


def _was_watched(repo: Repository, event: HookEvent, last: Bookmark, said: Said, since: float) -> bool:
    """Whether the row's own time and folder show it said here, between hooks that found both opt-ins."""
    went_on = event.kind == "stop" or event.is_compaction or (last.in_turn and not event.is_opening)
    if min(said.time, last.time) < since or (said.time > last.time and not went_on):
        return False
    folder = Path(said.folder)
    top = folder.is_absolute() and folder.is_dir() and usage.worktree_of(str(folder.resolve()))
    return bool(top) and spelling.real(usage.common_dir(str(top))) == repo.common_dir


def _work(repo: Repository, me: str, since: str) -> Work | None:
    """The one that is open here, or else one of this branch that has ended since the turn began."""
    changes, branch = Changes([ReviewLog(repo, Home(), refs.get(repo, REVIEWS))]), refs.current_branch(repo)
    if (work := changes.nearest_work(me)) or not since or not branch:
        return work
    ended = (each.work for each in changes.history_of(branch) if each.work)
    return next((work for work in ended if work.applied[-1].time >= since), None)


def _report(
    ctx: Context,
    work: Work,
    session: AgentSession,
    event: HookEvent,
    read: Reading,
    counted: dict[str, TokenCount],
    paid: dict[str, float],
) -> None:
    own, effort = session.id.partition(":")[2], event.message.get("effort")
    facts: dict[str, object] = {
        "work_id": work.id,
        "session_id": f"{own}/{session.subagent}" if session.subagent else own,
        "parent_session_id": own if session.subagent else None,
        "effort": effort.get("level") if isinstance(effort, dict) else None,
        "permission_mode": event.text("permission_mode") or None,
    }
    is_named = event.kind == "stop" and event.text("model")
    for model in dict.fromkeys(read.models.values()) or ([read.model] if is_named else []):
        keys = [key for key, by in read.models.items() if by == model]
        said = facts | {"model": model or event.text("model") or None}
        for name in TokenCount._fields:
            if now := [n for key in keys if (n := getattr(read.tokens[key], name)) is not None]:
                earlier = sum(getattr(counted[key], name) or 0 for key in keys if key in counted)
                said[name] = max(sum(now) - earlier, 0)
        work_usage.run(ctx, UsageArguments.model_validate(said)).apply()
    if costs := {key.partition(" ")[2]: max(n - paid.get(key, 0), 0) for key, n in read.costs.items()}:
        given = UsageArguments.model_validate(facts)
        recording.change(ctx, given, "usage", lambda *_: [{"costs": costs}]).apply()


class _News:
    """The events that one hook adds."""

    def __init__(self, repo: Repository, store: Spool, session: str, work: Work | None) -> None:
        self._repo, self._session, self._work = repo, session, work.id if work else None
        self._earlier, self._room = store.events(session), store.room()
        self._keys: dict[tuple[str, str | None], set[str]] = {}
        for event in self._earlier:
            self._keys.setdefault((event.gap or event.kind, event.digest), set()).add(event.key)
        self.events: list[ConversationEvent] = []

    @cached_property
    def level(self) -> str:
        """Where the settings cannot be read, the least is kept."""
        try:
            chosen = spool.level(self._repo)
            is_barred = chosen == "shared" and not rules.of_target(self._repo).conversations.share
            return "local" if is_barred else chosen
        except Error:
            return "metadata"

    def add_text(self, said: Said, *, shareable: bool) -> None:
        text = said.text.strip()
        if self.level == "shared":
            text = secrets.scrubbed(text[: 2 * _TEXT_BYTES], self._repo.env)
        content = text.encode(errors="replace")
        digest = hashlib.sha256(content).hexdigest()
        keys = self._keys.setdefault((said.kind, digest), set())
        # The hook and the transcript tell of the same prompt, and one of them may not name its turn.
        if not text or said.key in keys or (keys and (not said.key or "" in keys)):
            return
        keys.add(said.key)
        kept = None if self.level == "metadata" else content[:_TEXT_BYTES].decode(errors="ignore")
        truncated = kept is not None and len(content) > _TEXT_BYTES
        self._add(
            kind=said.kind,
            key=said.key[:200],
            digest=digest,
            size=len(content),
            text=kept,
            truncated=truncated,
            shareable=shareable and self.level == "shared",
        )

    def add_gap(self, reason: GapReason, offset: int) -> None:
        if str(offset) not in (keys := self._keys.setdefault((reason, None), set())):
            keys.add(str(offset))
            self._add(kind="gap", gap=reason, key=str(offset))

    def end_turn(self, began: Bookmark, now: Snapshot, *, shareable: bool) -> None:
        repo, head, before = self._repo, began.head, began.tree
        if not (before and repo.objects.info(before)):
            head, before = now.head, commits.tree_of(repo, now.head) if now.head else trees.empty(repo)
        lines = authorship.written(repo, head, before, now) if before != now.tree else []
        last = [*self._earlier, *self.events][-1:]
        if lines or (last and last[0].kind != "turn"):
            self._add(
                kind="turn", lines=lines, trees=(before, now.tree) if lines else None, shareable=shareable
            )

    def _add(self, **fields: object) -> None:
        sequence = len(self._earlier) + len(self.events) + 1
        about = {"session": self._session, "sequence": sequence, "time": documents.now(), "work": self._work}
        event = ConversationEvent.model_validate(about | {"shareable": self.level == "shared"} | fields)
        self._room -= len(spool.encoded([event]))
        if self._room >= 0 or event.gap == "store_full":
            self.events.append(event)
        else:
            self.add_gap("store_full", 0)
