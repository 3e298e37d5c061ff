"""Taking a landing back by a review of its inverse, and giving the branch that had landed its commits again.

The reopened work gets a handover with the revert as `landed`, and the landing from `base` to `head`.
"""

from git_agentscm.changes.change import Change, Changes
from git_agentscm.changes.review import decisions, records, remote
from git_agentscm.changes.review.authority import Authority
from git_agentscm.changes.review.records import Revision
from git_agentscm.changes.review.state import Review
from git_agentscm.changes.transaction import Transaction
from git_agentscm.changes.work.state import Work, WorkEvent
from git_agentscm.core import branch_move, landings
from git_agentscm.core.command import Context
from git_agentscm.git import commits, history, refs, remotes
from git_agentscm.git.error_details import PathDetails
from git_agentscm.git.errors import Error, command_line, count, git_command, invalid, unmet
from git_agentscm.git.merging import cherry_pick
from git_agentscm.git.merging.merge import Merger
from git_agentscm.git.repository import Repository
from git_agentscm.git.text import one_line
from git_agentscm.store import events
from git_agentscm.store.journal import RefUpdate

_LINE = "--first-parent"


def landing_of(changes: Changes, authority: Authority, name: str) -> Revision:
    """The target's move that `name` stands for. A commit stands for its landing, or else for itself."""
    repo = changes.repo
    line = {key: node.parents for key, node in history.graph(repo, str(authority.head), [], _LINE).items()}
    if (commit := repo.resolve(name)) in line and not remotes.branch_tip(repo, name):
        assert commit
        since = set(list(line)[: list(line).index(commit) + 1])
        merged = (r for r in changes.logs[0].reviews.values() for e in r.merges.values() if e.commit in since)
        worked = (w for w in changes.all_work() if any(e.landed in since for e in w.applied))
        found = [*map(changes.of_review, merged), *(changes.find(work.id) for work in worked)]
        moves = filter(None, (_move(repo, line, change) for change in found))
        own = next((each for each in moves if each.head in since and each.base not in since), None)
        if own or line[commit]:
            return own or Revision(draft="", base=_taken_in(repo, commit)[1], head=commit)
    elif move := _move(repo, line, changes.find(name)):
        return move
    problem = (
        f"{authority.name} has no landing of {name} to take back; a commit of {authority.name} will also do"
    )
    raise invalid("revert", problem, git_command("log", _LINE, authority.name))


def _move(repo: Repository, line: dict[str, list[str]], change: Change) -> Revision | None:
    """The latest landing, as its work has recorded it, or else as the commits that took in its heads show."""
    key, review = change.id or "", change.review
    for event in reversed(change.work.applied if change.work else []):
        if event.outcome and event.base in line and event.landed in line:
            return Revision(draft=key, base=event.base, head=str(event.landed))
    parts = review.revisions if review and review.merges else []
    heads = {each.head for each in parts} or {remotes.branch_tip(repo, str(change.branch)) or ""}
    since = history.walk(repo, list(line)[:1], filter(repo.objects.info, filter(None, heads)), _LINE)
    moves = [(commit, *_taken_in(repo, commit)) for commit in since if line[commit]]
    moves += [(each.head, each.head, str(each.base)) for each in reversed(parts) if each.head in line]
    own = [(commit, before) for commit, head, before in moves if head in heads]
    return Revision(draft=key, base=own[: len(heads)][-1][1], head=own[0][0]) if own else None


def _taken_in(repo: Repository, commit: str) -> tuple[str | None, str]:
    """The head that this commit of the target landed, if any, and the target's tip before that."""
    if recorded := landings.recorded_in(repo, commit):
        return recorded.head, recorded.before
    first, *others = commits.read(repo, commit).parents
    return next(iter(others), None), first


def propose(ctx: Context, changes: Changes, authority: Authority, name: str, why: str) -> Review:
    """With the approval of whoever asks. A review of the same revert goes on, and its rejection stands."""
    log, move = changes.logs[0], landing_of(changes, authority, name)
    waiting = (each for each in log.current_reviews() if each.phase in ("open", "rejected"))
    review = next((each for each in waiting if each.drafts[0].first.reverts == move), None)
    review = review or _submit(ctx, changes, authority, move, name, why)
    if not review.rejections and not decisions.has_approved(review, ctx.me):
        decisions.record(log, review, authority.rules, ctx.me, "approved", why)
    return review


def _submit(
    ctx: Context, changes: Changes, authority: Authority, move: Revision, name: str, why: str
) -> Review:
    repo, log, tip = ctx.repo, changes.logs[0], str(authority.head)
    merge = authority.standing.settle(Merger(repo).merge(*map(authority.tree, (move.head, tip, move.base))))
    if not merge.clean:
        raise Error(
            "operation_conflict",
            f"the revert of {name} conflicts with later commits of {authority.name}, "
            f"in {count(len(merge.paths), 'file')}",
            causes=["nothing was changed; revert those first, or revert it on a branch and propose that"],
            details=PathDetails(merge.paths),
            suggest=git_command("log", _LINE, f"{move.head[:10]}..{tip[:10]}", "--", *merge.paths[:5]),
        )
    if merge.tree == authority.tree(tip):
        raise invalid("revert", f"{authority.name} has nothing of {name} that could be taken back")
    found = changes.find(move.draft) if move.draft else Change(None)
    said = found.draft.latest.title if found.draft else found.work and found.work.text("title")
    title = f'Revert "{one_line(said or commits.read(repo, move.head).subject, 150)}"'
    body = f"{why}\n\nThis takes back {str(move.base)[:12]}..{move.head[:12]}."
    head = ctx.writer().create(merge.tree, [tip], records.message(title, body))
    key = f"drf_{events.digest(f'{head} {ctx.me} {log.commit}'.encode())[:12]}"
    draft = log.new_draft(
        key, authority, ctx.me, base=tip, head=head, title=title, description=body, reverts=move
    )
    review = log.new_review(authority)
    facts = {"title": title, "body": body, "revisions": [draft.revision], "counts": {key: 1}}
    log.note_review(review, ctx.me, kind="submitted", sign=False, **facts)
    return review


def reopening(work: Work | None) -> WorkEvent | None:
    """If the last that has become of its landings is a revert."""
    last = next((event for event in reversed(work.applied) if event.landed), None) if work else None
    return last if last and last.kind == "handover" and last.base else None


def missed(authority: Authority, work: Work | None, tip: str) -> WorkEvent | None:
    """A revert on the target, after which git would land `tip` without what had landed of it before."""
    event, repo = reopening(work), authority.repo
    if not event or not repo.objects.info(revert := str(event.landed)):
        return None
    landing = landings.Landing(str(event.head), tip, str(event.base))
    if history.reaches(repo, [tip], revert) and not landings.has_nothing_of(repo, landing, tip):
        return None
    return event if history.reaches(repo, [str(authority.head)], revert) else None


def restored(tx: Transaction, authority: Authority, branch: str, tip: str) -> str:
    """The tip to propose. All of a branch that has missed a revert is copied, so that it can land whole."""
    repo, ref, onto = tx.repo, refs.HEADS + branch, str(authority.head)
    if not (event := missed(authority, tx.changes.work_for(branch, tx.me), tip)):
        return tip
    if history.reaches(repo, [tip], revert := str(event.landed)):
        raise unmet(
            f"{branch} has taken in the revert of its own landing, so only its later commits would land",
            git_command("revert", "--no-edit", "-m", "1", revert[:10]),
            causes=["bring the rest back on the branch; or to do without all of it, start new work"],
        )
    before = landings.Landings(repo, str(event.base)).stand_in([tip])
    later = set(history.walk(repo, [onto], [str(event.head)]))
    own = [commit for commit in history.walk(repo, [tip], [before], "--reverse") if commit not in later]
    picked = cherry_pick.pick_each(repo, Merger(repo), tx.ctx.writer(), own, onto, authority.standing.settle)
    if picked.stopped:
        raise Error(
            "operation_conflict",
            f"the landing of {branch} was reverted, and its commits now conflict with {authority.name}",
            causes=[f"a plain rebase would drop them; after this one, run `{command_line('propose')}` again"],
            details=PathDetails(picked.stopped[1].paths),
            suggest=remote.rebase_command(authority, branch, without=event.base),
        )
    if refs.get(repo, ref):
        tx.moves.append(RefUpdate(ref=ref, old=tip, new=picked.head))
        branch_move.rehearse(repo, tx.moves[-1])
    tx.ctx.notice(
        "base_moved", f"Its landing was reverted, so all of {branch} is put on {authority.name} again."
    )
    return picked.head
