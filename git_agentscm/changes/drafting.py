"""Making a draft, and giving it its next revision. The one before stays in the draft's events."""

import os
from collections.abc import Mapping, Sequence

from git_agentscm.changes import stacks
from git_agentscm.changes.landing import reverts
from git_agentscm.changes.review import candidates, operations, remote
from git_agentscm.changes.review.authority import Authority
from git_agentscm.changes.review.candidates import Candidate
from git_agentscm.changes.review.operations import DraftOperation
from git_agentscm.changes.review.records import message
from git_agentscm.changes.review.state import Draft
from git_agentscm.changes.transaction import Transaction
from git_agentscm.core import branch_move
from git_agentscm.git import commits, committing, history, refs
from git_agentscm.git.commits import Writer
from git_agentscm.git.error_details import CheckDetails
from git_agentscm.git.errors import Error, command_line, git_command, invalid, not_found, unmet
from git_agentscm.git.merging import cherry_pick
from git_agentscm.git.merging.merge import Merge, Merger
from git_agentscm.git.repository import Repository
from git_agentscm.git.text import one_line
from git_agentscm.resolve.standing import Standing
from git_agentscm.store import events, unions
from git_agentscm.store.journal import RefUpdate

# Under its idempotency key, a digest of what was asked. It is empty if there is no key.
Request = dict[str, str]


def replay(tx: Transaction, authority: Authority, request: Request) -> Draft | None:
    """The draft on which this request has been carried out."""
    for key, asked in request.items():
        for draft in tx.log(authority).drafts.values():
            for event in draft.events.values():
                if event.by == tx.me and key in event.requests:
                    if event.requests[key] != asked:
                        problem = f"{key} was the id of another request, on {draft.id}"
                        raise Error("request_id_reused", problem)
                    return draft
    return None


def _seed(tx: Transaction, request: Request) -> str:
    """The same request makes the same ids in any clone."""
    return unions.encode({tx.me: request}).decode() if request else os.urandom(16).hex()


def of_operations(
    tx: Transaction,
    authority: Authority,
    todo: Sequence[DraftOperation],
    request: Request,
    title: str | None,
    description: str | None,
) -> Draft:
    if not title and not todo:
        raise invalid("title", "a draft without operations needs a title")
    base = authority.head if authority.is_memory else authority.existing_head()
    tree = operations.applied(tx.ctx, authority, base, base, todo, _seed(tx, request))
    title = title or line(f"{todo[0].action.capitalize()} {todo[0].resource.path or todo[0].resource.id}")
    head = _writer(tx, authority).create(tree, [base] if base else [], message(title, description))
    words = {"title": title, "description": description}
    return _create(tx, authority, request, base, head, project=authority.project, **words)


def of_branch(
    tx: Transaction,
    authority: Authority,
    branch: str,
    request: Request,
    title: str | None,
    description: str | None,
) -> Draft:
    authority.existing_head()
    if not branch or branch == authority.name:
        raise invalid("branch", f"name a branch other than {authority.name} to propose, or give operations")
    changes, present = tx.changes, tx.changes.on_branch(branch, tx.me)
    for other in present:
        draft = other.draft
        is_rival = draft and draft.live and draft.authority is authority and draft.first.branch == branch
        if draft and is_rival and other.open and (other.work or draft.author == tx.me):
            problem = f"{branch} already has the draft {draft.id}"
            raise unmet(problem, command_line("draft", "update", draft.id))
    if work := changes.work_for(branch, tx.me):
        work.refuse_replaced(tx.me)
    base, tip = span_of(tx, authority, branch, "branch")
    unlanded = [each for each in (*changes.history_of(branch), *present) if each.open or each.abandoned]
    authors = {name for each in unlanded for name in each.authors}
    authors.update(changes.authors_of(work) if work else ())
    facts = {"branch": branch, "work": work.id if work else "", "authors": sorted(authors) or None}
    title = title or _first_subject(tx.repo, base, tip) or line(branch)
    return _create(tx, authority, request, base, tip, title=title, description=description, **facts)


def _create(
    tx: Transaction, authority: Authority, request: Request, base: str | None, head: str, **fields: object
) -> Draft:
    theirs = f"{authority.remote}/{authority.name}"
    seen = None if authority.is_memory else refs.get(tx.repo, f"refs/remotes/{theirs}")
    if remote.unpushed_below(authority, base, seen):
        said = (
            f"The draft builds on {str(base)[:10]}, which {theirs} lacks. It can land there only after that."
        )
        tx.ctx.notice("base_unpublished", said, commit=base)
    key = f"drf_{events.digest(f'draft {_seed(tx, request)}'.encode())[:12]}"
    return tx.log(authority).new_draft(
        key, authority, tx.me, base=base, head=head, requests=request, **fields
    )


def span_of(tx: Transaction, authority: Authority, branch: str, field: str) -> tuple[str, str]:
    """The base and head of a draft of a branch as it is now. It begins where a draft below it ends, or after
    what has landed of it by a squash. `field` is the argument that named the branch.
    """
    repo, log = tx.repo, tx.log(authority)
    found = refs.read(repo, refs.HEADS + branch, f"refs/remotes/{branch}")
    if not (tip := found.get(refs.HEADS + branch) or found.get(f"refs/remotes/{branch}")):
        proposed = [
            each.latest.head for each in log.current_drafts() if each.live and each.first.branch == branch
        ]
        step = git_command("branch", branch, proposed[-1]) if proposed else "git branch --all"
        raise not_found(f"there is no branch {branch}", step)
    tip = reverts.restored(tx, authority, branch, tip)
    if not (base := stacks.fork_point(authority, tip)):
        if repo.shallow:
            problem = f"this clone is shallow, and does not reach where {branch} left {authority.name}"
            raise Error("unsupported_repository", problem, suggest="git fetch --unshallow")
        raise invalid("branch", f"{branch} has no history in common with {authority.name}")
    if base == tip:
        raise invalid(field, f"{branch} has no commit that {authority.name} lacks")
    footing = stacks.footing(tx.changes, authority, branch, tip)
    if footing and footing.commit == tip:
        raise invalid(field, f"{branch} has no commit that {footing.lower.branch} lacks")
    return footing.commit if footing else base, tip


def revise(
    tx: Transaction, draft: Draft, base: str | None, head: str, request: Request, words: Mapping[str, str]
) -> bool:
    """Returns whether there was anything to write. `words` are a new title or description."""
    latest, review, said = draft.latest, draft.review, dict(words)
    if (base, head) == (latest.base, latest.head) and len(draft.heads) == 1 and not words and not request:
        return False
    if latest.branch and latest.title == _first_subject(tx.repo, latest.base, latest.head):
        said.setdefault("title", _first_subject(tx.repo, base, head) or latest.title)
    was_current = review and tx.expect.seen(review.id, "version") == review.version
    work = tx.changes.work_of(draft) if head != latest.head else None
    facts = {"base": base, "head": head, "requests": request, "authors": work.authors if work else None}
    tx.log(draft.authority).revise(draft, tx.me, "updated", **facts, **said)
    if review and was_current:  # An author has seen their own edit.
        tx.expect.show(review.id, {"version": review.version})
    return True


def operate(
    tx: Transaction, draft: Draft, todo: Sequence[DraftOperation], request: Request, words: Mapping[str, str]
) -> None:
    authority, latest = draft.authority, draft.latest
    if latest.branch:
        issue = f"{draft.id} comes from the branch {latest.branch}: commit there, and update the draft"
        raise invalid("operations", issue, command_line("draft", "update", draft.id))
    draft.refuse_rivals()
    tree = operations.applied(tx.ctx, authority, latest.base, latest.head, todo, _seed(tx, request))
    said = message(words.get("title") or latest.title, words.get("description") or latest.description)
    head = _writer(tx, authority).create(tree, [latest.base] if latest.base else [], said)
    tx.log(authority).revise(draft, tx.me, "updated", head=head, requests=request, **words)


def confirmed(tx: Transaction, draft: Draft, given: str | None) -> Candidate:
    """The candidate that was given, or else last shown. That one is then used up."""
    tx.expect.show(draft.id, {"candidate": None})
    return candidates.confirm(draft, given or tx.expect.seen(draft.id, "candidate"))


def restack(tx: Transaction, draft: Draft, footing: stacks.Footing) -> None:
    """Only its own commits move. If one of them conflicts, nothing does."""
    authority, branch = draft.authority, str(draft.latest.branch)
    below = authority.name if footing.has_landed else footing.lower.branch
    candidate = candidates.between(draft, footing.commit, footing.onto)
    onto = None if footing.has_landed else footing.onto[:12]
    conflict = Error(
        "reconciliation_required",
        f"{branch} is stacked on {footing.lower.branch}, and conflicts with {below} as that is now",
        details=candidate.details,
        causes=["nothing has moved: rebase its own commits, resolve the conflicts, and propose it again"],
        suggest=remote.rebase_command(authority, branch, onto=onto, without=footing.commit),
    )
    if candidate.comparison.conflicts:
        raise conflict
    if (tree := candidate.comparison.tree) == authority.tree(footing.onto):
        raise unmet(f"{below} has all that {branch} changes", command_line("draft", "discard", draft.id))
    rebase(tx, candidate, tree, conflict)


def rebase(tx: Transaction, candidate: Candidate, tree: str, stop: Error | None = None) -> None:
    """The draft's branch moves along, if this clone has that. `stop` is raised in place of a squash."""
    draft, latest = candidate.draft, candidate.draft.latest
    authority, ref = draft.authority, refs.HEADS + (latest.branch or "")
    standing = Standing(tx.repo, None if authority.is_memory else authority.head, tx.ctx)
    made = standing.make(Merge(True, tree, {}, candidate.comparison.answers))
    if failures := made.failures:
        step = command_line("trust") if failures[0].code == "answer_untrusted" else None
        problem = f"{draft.id} conflicts with {authority.name}, and its standing answer could not be taken"
        raise Error("operation_conflict", problem, details=CheckDetails([*failures]), suggest=step)
    head = _rebased(tx, candidate, made.tree, standing, stop)
    if latest.branch and (tip := refs.get(tx.repo, ref)):
        if tip not in (event.head for event in draft.events.values()):
            problem = f"{latest.branch} has moved since {draft.id} was made from it"
            raise unmet(problem, command_line("draft", "update", draft.id))
        tx.moves.append(RefUpdate(ref=ref, old=tip, new=head))
        branch_move.rehearse(tx.repo, tx.moves[-1])
    kind = "rebased" if candidate.current == authority.head else "updated"
    tx.log(authority).revise(draft, tx.me, kind, base=candidate.current, head=head)


def _rebased(tx: Transaction, candidate: Candidate, tree: str, standing: Standing, stop: Error | None) -> str:
    """A branch goes commit by commit, if that gives the tree. A resolution belongs to no one commit of
    several, so then it is a merge.
    """
    repo, authority, latest = tx.repo, candidate.draft.authority, candidate.draft.latest
    write, base, onto = _writer(tx, authority), candidate.base or candidate.current, candidate.current
    if latest.branch:
        picked = cherry_pick.pick_all(repo, Merger(repo), write, base, latest.head, onto, standing.settle)
        if not picked.stopped and picked.tree == tree:
            return picked.head
        if (tip := commits.read(repo, latest.head)).parents == (base,):
            return write.copy(tip, tree, [onto])
        if stop:
            raise stop
        if history.reaches(repo, [onto], base):
            words = f"Merge branch '{authority.name}' into {latest.branch}\n"
            return write.create(tree, [latest.head, onto], words)
    return write.create(tree, [onto], message(latest.title, latest.description))


def _writer(tx: Transaction, authority: Authority) -> Writer:
    """Commits for a branch are signed as the user's own are."""
    plain = tx.ctx.planning or authority.is_memory or not tx.repo.committer
    return commits.private_writer(tx.repo) if plain else committing.history_writer(tx.repo)


def _first_subject(repo: Repository, base: str | None, head: str) -> str:
    own = history.walk(repo, [head], filter(None, [base]))
    return line(commits.read(repo, own[-1]).subject) if own else ""


def line(text: str) -> str:
    return one_line(text, 200)
