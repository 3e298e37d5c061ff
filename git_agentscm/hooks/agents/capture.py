"""What a hook adds to its session's conversation, and reports of its model and tokens."""

import contextlib
import hashlib
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from pydantic import ValidationError

from git_agentscm.core import secrets
from git_agentscm.core.agent_session import AgentSession
from git_agentscm.core.command import Context
from git_agentscm.git import commits, diffs, refs
from git_agentscm.git.errors import Error
from git_agentscm.git.repository import Repository
from git_agentscm.store import documents
from git_agentscm.store.unions import WORK
from git_agentscm.work import rules, state, write_commands
from git_agentscm.work.conversations import spool, transcripts
from git_agentscm.work.conversations.spool import Bookmark, ConversationEvent, Spool
from git_agentscm.work.conversations.transcripts import GapReason, Reading, Said, TokenCount
from git_agentscm.work.state import Work

_TEXT_BYTES, _FILES, _LINES = 256 << 10, 200, 10_000


class Turn(NamedTuple):
    """What a hook is told at a `moment`: start, prompt, stop or end. `text` is the prompt or the
    last reply.
    """

    session: AgentSession
    moment: str
    id: str
    text: str
    transcript: str
    model: str
    effort: str
    permission_mode: str
    # Its transcript has what was said before this start.
    resumed: bool = False


def take(ctx: Context, me: str, turn: Turn, tree: str) -> None:
    """`tree` has the files as they are now."""
    repo, session, store = ctx.repo, turn.session.key, Spool(ctx.repo)
    with store.locked(session):
        last, ending = store.bookmark(session), turn.moment in ("stop", "end")
        work = _work(repo, me, last.since)
        news = _News(repo, store, session, work)
        # What the transcript has gained may have been said before the opt-ins.
        is_older = news.level == "shared" and (not last.shareable if last.since else turn.resumed)
        # Until a turn has begun, a transcript need not exist.
        has_rows = turn.transcript and (
            ending or last.offset or (is_older and Path(turn.transcript).exists())
        )
        read = transcripts.read(turn.transcript, last.offset) if has_rows else Reading(last.offset)
        for said in read.said:
            news.add_text(said, shareable=not is_older or said.text == turn.text)
        if turn.text:
            news.add_text(Said("prompt" if turn.moment == "prompt" else "reply", turn.text, turn.id))
        for reason in sorted(read.gaps):
            news.add_gap(reason, read.offset)
        if ending:
            news.end_turn(_lines(repo, last.tree, tree))
        store.append(session, news.events)
        counted = dict(list(read.tokens.items())[-1:]) or last.counted
        mark = Bookmark(
            offset=read.offset,
            tree=tree,
            since=documents.now(),
            counted=counted,
            shareable=news.level == "shared",
        )
        store.set_bookmark(session, mark)
    if work and (read.tokens or (turn.moment == "stop" and turn.model)):
        _report(ctx, me, work, turn, read, last)


def _work(repo: Repository, me: str, since: str) -> Work | None:
    """The one that is open here, or else one of this branch that has ended since the turn began."""
    branch = refs.current_branch(repo)
    works, _ = state.load_open(
        repo, refs.get(repo, WORK), lambda ended: (each for each in ended if since and each.time >= since)
    )
    ended = (w for w in works if since and w.text("branch") == branch and w.applied[-1].time >= since)
    return next(iter(state.nearest(works, me, branch)), None) or next(ended, None)


def _lines(repo: Repository, before: str | None, after: str) -> list[int]:
    if not (before and repo.objects.info(before)):
        head = repo.objects.info("HEAD")
        before = commits.tree_of(repo, head.oid) if head else after
    if before == after or len(diffs.between(repo, before, after)) > _FILES:
        return []
    added = diffs.added_by_path(repo, before, after)
    return sorted({spool.checksum(path, line) for path, lines in added.items() for line in lines})[:_LINES]


def _report(ctx: Context, me: str, work: Work, turn: Turn, read: Reading, last: Bookmark) -> None:
    session = turn.session
    own = session.id.partition(":")[2]
    facts: dict[str, object] = {
        "session_id": f"{own}/{session.subagent}" if session.subagent else own,
        "parent_session_id": own if session.subagent else None,
        "model": read.model or turn.model or None,
        "effort": turn.effort or None,
        "permission_mode": turn.permission_mode or None,
    }
    for place, name in enumerate(TokenCount._fields if read.tokens else ()):
        earlier = sum(count[place] for key, count in last.counted.items() if key in read.tokens)
        facts[name] = max(sum(count[place] for count in read.tokens.values()) - earlier, 0)
    with contextlib.suppress(ValidationError):  # Such as a model's name that no record could hold.
        given = write_commands.UsageArguments.model_validate(facts | {"work_id": work.id, "identity": me})
        write_commands.usage(ctx, given).apply()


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
            return (
                "local"
                if chosen == "shared" and not rules.of_target(self._repo).conversations.share
                else chosen
            )
        except Error:
            return "metadata"

    def add_text(self, said: Said, *, shareable: bool = True) -> None:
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

    def end_turn(self, lines: list[int]) -> None:
        last = [*self._earlier, *self.events][-1:]
        if lines or (last and last[0].kind != "turn"):
            self._add(kind="turn", lines=lines)

    def _add(self, **fields: object) -> None:
        sequence = len(self._earlier) + len(self.events) + 1
        about = {"session": self._session, "sequence": sequence, "time": documents.now(), "work": self._work}
        event = ConversationEvent.model_validate(about | {"shareable": self.level == "shared"} | fields)
        self._room -= len(spool.encoded([event]))
        if self._room >= 0 or event.gap == "store_full":
            self.events.append(event)
        else:
            self.add_gap("store_full", 0)
