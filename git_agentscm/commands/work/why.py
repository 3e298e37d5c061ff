"""Find the work, and the prompt, behind a line."""

import re
from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

from git_agentscm.changes import change, lookups
from git_agentscm.changes.change import Changes
from git_agentscm.changes.conversations import authorship
from git_agentscm.changes.conversations import views as conversations
from git_agentscm.changes.conversations.authorship import LineOfFile
from git_agentscm.changes.conversations.spool import ConversationEvent, Spool
from git_agentscm.changes.conversations.views import SaidView
from git_agentscm.changes.work import views
from git_agentscm.changes.work.state import Work
from git_agentscm.changes.work.views import Decision, WorkItem
from git_agentscm.core import base, narration
from git_agentscm.core.command import Acting, Context
from git_agentscm.core.declarations import Tool, argument
from git_agentscm.core.terminal import Hints, Terminal
from git_agentscm.git import commits, diffs, history, remotes
from git_agentscm.git.checkout import paths, snapshots
from git_agentscm.git.error_details import CommitSummary
from git_agentscm.git.errors import command_line, invalid, not_found
from git_agentscm.git.repository import Repository
from git_agentscm.store.model import Model, Pathname

Match = Literal["commit", "rewritten", "text", "uncommitted"]


class WhyArguments(Acting):
    place: Pathname = argument(..., "PATH:LINE", "As in src/db.py:12.")


class Why(Model):
    """`match` says how the work was found: it has that very `commit`, or one that was `rewritten` into it, or
    that commit is a squash of its `text`; or the line is `uncommitted`, and the work is open here.

    `prompt` began the turn in which the line was written. Its text is null unless that was captured.
    """

    path: str
    line: int
    text: str
    commit: CommitSummary | None
    match: Match | None
    work: WorkItem | None
    # Those who worked in its worktree, or proposed it.
    authors: list[str]
    intent: str | None
    decisions: list[Decision]
    prompt: SaidView | None


class _Span(NamedTuple):
    work: Work
    base: str
    head: str


def run(ctx: Context, args: WhyArguments) -> Why:
    """Gives the work with its intent and decisions, and the prompt if its conversation was captured. It
    follows the line with `git blame`, and survives a rebase and a squash.
    """
    repo = ctx.repo
    if not (given := re.fullmatch(r"(.+):([0-9]{1,9})", args.place)):
        raise invalid("place", "give a file and a line, as in src/db.py:12")
    path, number = paths.from_root(repo, given[1]), int(given[2])
    lines = diffs.text_lines(repo, "HEAD" if repo.bare else snapshots.take(repo).tree, path)
    if not 1 <= number <= len(lines):
        raise not_found(f"{path} has lines 1 to {len(lines)}" if lines else f"{path} is no text file here")
    text, origin = lines[number - 1], history.origin(repo, path, number)
    changes = change.read(ctx)
    match: Match | None
    if origin.commit:
        line = LineOfFile(origin.path, diffs.text_lines(repo, origin.commit, origin.path), origin.line - 1)
        work, match = _author(repo, list(_spans(changes)), origin.commit, line, path)
    else:
        line = LineOfFile(path, lines, number - 1)
        work = changes.nearest_work(ctx.me)
        match = "uncommitted" if work else None
    events = conversations.events_of(repo, work.id) if work else Spool(repo).of_work(None)
    prompt = _prompt(repo, events, line)
    return Why(
        path=path,
        line=number,
        text=text,
        commit=commits.summaries(repo, [origin.commit])[0] if origin.commit else None,
        match=match,
        work=views.item(work) if work else None,
        authors=changes.authors_of(work) if work else [],
        intent=work.text("intent") if work else None,
        decisions=views.decisions(work)[-16:] if work else [],
        prompt=conversations.event(prompt, 4000) if prompt else None,
    )


def _spans(changes: Changes) -> Iterator[_Span]:
    """Where each one's commits are, or once were."""
    repo, target, works = changes.repo, base.usual(changes.repo), changes.all_work()
    for draft in changes.logs[0].drafts.values():
        if draft.first.branch:
            owner = changes.work_of(draft) or lookups.implied_work(changes.of_draft(draft))
            yield from (_Span(owner, each.base, each.head) for each in draft.at_hand.values() if each.base)
    for work in works:
        branch = work.text("branch")
        for event in work.applied:
            if event.base and event.head:
                yield _Span(work, event.base, event.head)
            elif event.landed and event.kind == "finish":
                yield _Span(work, f"{event.landed}^", event.landed)
        tip = remotes.branch_tip(repo, branch) if branch and work.open else None
        if tip and target and (start := history.common_ancestor(repo, [tip, target.commit])):
            yield _Span(work, start, tip)


def _author(
    repo: Repository, spans: Sequence[_Span], commit: str, line: LineOfFile, name_now: str
) -> tuple[Work | None, Match | None]:
    """Of several, the one with the fewest commits, since a stacked branch also has those beneath it."""
    blamed, found = commits.read(repo, commit), dict[Match, list[tuple[int, Work]]]()
    info = repo.objects.info
    for span in spans:
        work, start, head = span
        if not (info(start) and info(head)):
            continue
        if all(info(f"{start}:{name}") == info(f"{head}:{name}") for name in (line.path, name_now)):
            continue
        own = commits.read_many(repo, history.walk(repo, [head], [start]))
        if any(each.oid == commit for each in own):
            found.setdefault("commit", []).append((len(own), work))
        elif any((each.author, each.subject) == (blamed.author, blamed.subject) for each in own):
            found.setdefault("rewritten", []).append((len(own), work))
        elif authorship.adds(repo, start, head, line) and _is_squash(repo, span, commit, line.path):
            found.setdefault("text", []).append((len(own), work))
    for match in ("commit", "rewritten", "text"):
        if match in found:
            return min(found[match], key=lambda each: each[0])[1], match
    return None, None


def _is_squash(repo: Repository, span: _Span, commit: str, path: str) -> bool:
    """The work's landing recorded that, or the commit adds to the file all that the work did."""
    if any(event.landed == commit for event in span.work.applied):
        return True
    own = authorship.added(repo, span.base, span.head, path).values()
    return set(own) <= set(authorship.added(repo, f"{commit}^", commit, path).values())


def _prompt(
    repo: Repository, events: Sequence[ConversationEvent], line: LineOfFile
) -> ConversationEvent | None:
    """That of the last turn to write the line. Without a turn's files, only a unique line is known."""
    found, asked = None, dict[str, ConversationEvent]()
    checksum, is_unique = authorship.checksum(line.path, line.text), line.lines.count(line.text) == 1
    for event in events:
        if event.kind == "prompt":
            asked[event.session] = event
        elif checksum in event.lines:
            trees = event.trees if all(map(repo.objects.info, event.trees or ())) else None
            if authorship.adds(repo, *trees, line) if trees else is_unique:
                found = asked.get(event.session, found)
    return found


def show(out: Terminal, result: Why) -> Hints:
    out.line(("bold", f"{result.path}:{result.line}"), f"  {result.text.strip()}")
    commit = result.commit
    out.text("commit", f"{commit.commit[:10]} {commit.subject}" if commit else "none yet")
    if work := result.work:
        how = " (it added the same text)" if result.match == "text" else ""
        out.text("work", f"{work.id} {work.title}{how}")
        out.text("lead", work.lead_agent)
        out.text("authors", ", ".join(result.authors))
    else:
        out.text("work", "none that is recorded wrote it")
    out.text("intent", result.intent)
    out.text("decisions", "\n".join(each.summary for each in result.decisions))
    if prompt := result.prompt:
        out.text("prompt", prompt.text or f"not captured; it was event {prompt.id} of {prompt.session}")
    return [(command_line("work", "show", work.id), "for its record")] if work else []


TOOL = Tool(
    "place",
    "Find the work that wrote a line, with its intent and decisions.",
    lambda d: narration.of_work(d["work"]) if d["work"] else "No recorded work wrote that line.",
)
