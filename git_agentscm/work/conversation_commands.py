import re
from typing import Annotated, Literal

from pydantic import Field

from git_agentscm.core import actor, paging
from git_agentscm.core.command import Acting, Cli, Context, Effects, Write
from git_agentscm.core.paging import Page
from git_agentscm.git import refs
from git_agentscm.git.errors import Error, command_line
from git_agentscm.store import push
from git_agentscm.store.journal import RefUpdate
from git_agentscm.store.model import Line, Model
from git_agentscm.store.push import Parcel
from git_agentscm.work import read_commands, state
from git_agentscm.work.conversations import sharing, spool, views
from git_agentscm.work.conversations.spool import Spool
from git_agentscm.work.conversations.views import ConversationCoverage, SaidView
from git_agentscm.work.write_commands import WorkId

_SHOWN = 2000


class EraseArguments(Acting):
    work_id: WorkId = None


class ConversationArguments(EraseArguments):
    digest: Annotated[Line | None, Cli(positional=True, metavar="DIGEST")] = Field(
        None, description="Only this event, with all its text: its id, or the start of its digest."
    )
    limit: Annotated[int, Cli(metavar="N")] = Field(50, ge=1, le=100, description="At most this many.")
    cursor: paging.Cursor = None


class Conversation(Page):
    """By session, in order. `capture` is this clone's agentscm.capture."""

    type: Literal["work_conversation"] = "work_conversation"
    work_id: str
    capture: str
    coverage: ConversationCoverage
    events: list[SaidView]


class Erased(Model):
    """`texts` counts those of this clone. `remote` is where a shared copy is removed."""

    type: Literal["work_erase"] = "work_erase"
    work_id: str
    texts: int
    remote: str | None


def show(ctx: Context, args: ConversationArguments) -> Conversation:
    """The prompts, replies and calls of tools that the agents' hooks have seen. Their text is kept only
    once agentscm.capture is `local` or `shared`.
    """
    return _page(ctx, args, shared_only=False)


def shared(ctx: Context, args: ConversationArguments) -> Conversation:
    """Only what has been shared, as of the last `sync`."""
    return _page(ctx, args, shared_only=True)


def _chosen(ctx: Context, args: EraseArguments) -> str:
    me, branch = actor.identify(ctx.repo, args.identity).name, refs.current_branch(ctx.repo)
    return state.choose(read_commands.load(ctx), args.work_id, me, branch, finished=True).id


def _page(ctx: Context, args: ConversationArguments, *, shared_only: bool) -> Conversation:
    if not args.digest and re.fullmatch(r"[0-9a-f]{13,64}|[0-9a-f]{8}-[0-9]+", args.work_id or ""):
        args = args.model_copy(update={"work_id": None, "digest": args.work_id})
    work = _chosen(ctx, args)
    events = views.events_of(ctx.repo, work, shared_only=shared_only)
    every = {each.id: each for each in events if each.kind != "turn"}
    if wanted := args.digest:
        every = {key: e for key, e in every.items() if key == wanted or (e.digest or "").startswith(wanted)}
        if not every:
            raise Error(
                "not_found",
                f"{work} has no event {wanted}",
                suggest=command_line("work", "conversation", work),
            )
    shown, page = paging.cut(every, min(args.limit, 10) if wanted else args.limit, args.cursor)
    return Conversation(
        **dict(page),
        work_id=work,
        capture=spool.level(ctx.repo),
        coverage=views.coverage(events),
        events=[views.event(each, None if wanted else _SHOWN) for each in shown],
    )


def erase(ctx: Context, args: EraseArguments) -> Write[Erased]:
    """Deletes its text in this clone, and its ref here and on agentscm.conversationRemote. Other clones lose
    their copies at their next `sync`. The agent's own transcript stays.
    """
    repo, work, store = ctx.repo, _chosen(ctx, args), Spool(ctx.repo)
    own, ref, remote = store.of_work(work), spool.REFS + work, sharing.remote_of(repo)
    theirs = remote.value(ref) if remote else None
    updates = [RefUpdate(ref=ref, old=old, new=None)] if (old := refs.get(repo, ref)) else []
    texts = sum(each.text is not None for each in own)
    facts = Erased(work_id=work, texts=texts, remote=remote.name if remote and theirs else None)

    def apply() -> None:
        store.amend(own, text=None, truncated=False, shareable=False)
        refs.swap(repo, [update.swap for update in updates], "erase")
        if remote and theirs:
            push.send(remote, Parcel([(remote.name_of(ref), theirs, None)]))

    writes = [f"{ref} on {facts.remote}"] if facts.remote else []
    return Write.of(facts, Effects(writes=writes, ref_updates=updates), apply)
