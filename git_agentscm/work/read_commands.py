"""The commands that show work."""

import re
from typing import Annotated, Literal

from pydantic import Field

from git_agentscm.core import actor, paging
from git_agentscm.core.command import Acting, Arguments, Cli, Context
from git_agentscm.evidence import revisions, rules, target
from git_agentscm.evidence import views as evidence_views
from git_agentscm.evidence.judge import Judge
from git_agentscm.git import refs, remotes
from git_agentscm.git.repository import Repository
from git_agentscm.store.model import Model
from git_agentscm.store.unions import WORK
from git_agentscm.work import state, views
from git_agentscm.work.conversations import views as conversations
from git_agentscm.work.state import Work
from git_agentscm.work.views import ChangeRecord, Source, WorkItem
from git_agentscm.work.write_commands import WorkId

_OTHERS, _FINISHED, _FEW, _SHORT = 8, 3, 3, 300


class WorkPaging(Arguments):
    limit: Annotated[int, Cli(metavar="N")] = Field(20, ge=1, le=50, description="At most this many.")
    cursor: paging.Cursor = None


class WorkListArguments(WorkPaging, Acting):
    all: bool = Field(False, description="Finished work too.")
    mine: bool = Field(False, description="Only what you lead.")


class WorkSearchArguments(WorkPaging):
    q: Annotated[str, Cli(positional=True, metavar="TEXT")] = Field(description="In any letter case.")


class WorkShowArguments(Acting):
    work_id: WorkId = None


class WorkPage(Model):
    """The newest first. `complete` says that no page follows."""

    type: Literal["work_list"] = "work_list"
    items: list[WorkItem]
    next_cursor: str | None
    complete: bool


class Briefing(WorkItem):
    """Texts are cut to 300 characters, and the lists have the last three."""

    intent: str | None
    summary: str | None
    decisions: list[str]
    decisions_omitted: int
    blockers: list[str]
    blockers_omitted: int


class Brief(Model):
    """`current` is the open work of this branch, or the caller's."""

    type: Literal["work_brief"] = "work_brief"
    identity: str
    current: Briefing | None
    others: list[WorkItem]
    others_omitted: int
    finished: list[WorkItem]


def list_(ctx: Context, args: WorkListArguments) -> WorkPage:
    """Open work, the newest first. Other clones' comes with `sync`."""
    works = load(ctx) if args.all or args.cursor else load_open(ctx)
    me = actor.identify(ctx.repo, args.identity).name
    found = [work for work in works if (args.all or work.open) and (not args.mine or work.lead == me)]
    return page_of(works, found, args)


def search(ctx: Context, args: WorkSearchArguments) -> WorkPage:
    """Looks in the title, intent, decisions, branch, lead, owner, id, scope and source issue, of finished
    work too. `123` and `#123` also find that issue.
    """
    wanted = paging.search_text(args.q)

    def matches(work: Work) -> bool:
        issue = work.text("source_issue") or ""
        texts = [work.id, work.lead, work.start.owner, issue, *work.texts("scope")]
        texts += [work.text("title"), work.text("intent"), work.text("branch")]
        texts += [event.decision for event in work.applied]
        numbered = re.fullmatch(r"#\d+", wanted) and re.split("[#/]", issue)[-1] == wanted[1:]
        return bool(numbered) or any(wanted in text.casefold() for text in texts if text)

    works = load(ctx)
    return page_of(works, list(filter(matches, works)), args)


def show(ctx: Context, args: WorkShowArguments) -> ChangeRecord:
    """The change record: what someone needs to pick the work up. It has at most 48 KiB, and counts what it
    leaves out. Its latest action is the last evidence that was recorded for its branch.
    """
    repo = ctx.repo
    me, here = actor.identify(repo, args.identity).name, refs.current_branch(repo)
    works, log = state.load_for(repo, refs.get(repo, WORK), args.work_id, here)
    ctx.mention_unreadable(log.unreadable, WORK)
    work = state.choose(works, args.work_id, me, here, finished=True)
    branch = work.text("branch")
    source, action = _source(repo, branch), None
    judge = Judge(
        repo, lambda: target.governing(repo, target.find(repo, None, branch), None)[0].gates.signers
    )
    for tree, key in judge.notes.recent(1, branch) if branch else ():
        for stored in (each for each in judge.notes.on(tree) if each.record.id == key):
            action = evidence_views.of(judge, stored, rules.read(repo, source.tree, branch), source.tree)
    whole = not any(path.startswith(f"{state.FOLDER}/{work.id}/") for path in log.unreadable)
    said = conversations.coverage(conversations.events_of(repo, work.id))
    return views.change_record(work, source, action, said, whole=whole)


def brief(ctx: Context, args: Acting) -> Brief:
    """Your work, what others have open, and what was finished last. The agents' start hook gives the same."""
    works, me = load_open(ctx, _FINISHED), actor.identify(ctx.repo, args.identity).name
    current = next(iter(state.nearest(works, me, refs.current_branch(ctx.repo))), None)
    works.sort(key=lambda work: work.applied[-1].position, reverse=True)
    others = [work for work in works if work.open and work is not current]
    return Brief(
        identity=me,
        current=_briefing(current) if current else None,
        others=[_short_item(work) for work in others[:_OTHERS]],
        others_omitted=len(others[_OTHERS:]),
        finished=[_short_item(work) for work in works if not work.open][:_FINISHED],
    )


def load(ctx: Context) -> list[Work]:
    works, log = state.load(ctx.repo, refs.get(ctx.repo, WORK))
    ctx.mention_unreadable(log.unreadable, WORK)
    return works


def load_open(ctx: Context, latest: int = 0) -> list[Work]:
    works, log = state.load_open(ctx.repo, refs.get(ctx.repo, WORK), lambda ended: ended[:latest])
    ctx.mention_unreadable(log.unreadable, WORK)
    return works


def page_of(works: list[Work], found: list[Work], args: WorkPaging) -> WorkPage:
    wanted = {work.id for work in found}
    every = {work.cursor: work for work in works}
    shown, page = paging.cut(every, args.limit, args.cursor, lambda work: work.id in wanted)
    return WorkPage(
        items=list(map(views.item, shown)), next_cursor=page.next_cursor, complete=not page.has_more
    )


def _source(repo: Repository, branch: str | None) -> Source:
    commit = remotes.branch_tip(repo, branch) if branch else None
    if branch and not repo.bare and branch == refs.current_branch(repo):
        return Source(commit=commit, tree=revisions.tree(repo, None))
    return Source(commit=commit, tree=revisions.tree(repo, commit) if commit else None)


def _short(text: str) -> str:
    return text if len(text) <= _SHORT else text[: _SHORT - 1] + "…"


def _short_item(work: Work) -> WorkItem:
    item = views.item(work)
    return item.model_copy(update={"next_action": item.next_action and _short(item.next_action)})


def _briefing(work: Work) -> Briefing:
    decisions, blockers = [each.summary for each in views.decisions(work)], work.texts("blockers")
    intent, summary = work.text("intent"), work.text("summary")
    return Briefing(
        **dict(_short_item(work)),
        intent=intent and _short(intent),
        summary=summary and _short(summary),
        decisions=list(map(_short, decisions[-_FEW:])),
        decisions_omitted=len(decisions[:-_FEW]),
        blockers=list(map(_short, blockers[-_FEW:])),
        blockers_omitted=len(blockers[:-_FEW]),
    )
