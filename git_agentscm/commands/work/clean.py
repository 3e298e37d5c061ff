"""Remove the worktrees and branches of what has landed."""

from git_agentscm.changes import change
from git_agentscm.changes.change import Change
from git_agentscm.changes.review.authority import Authority
from git_agentscm.changes.work.state import Work
from git_agentscm.core import actor, branch_move, landings, sessions
from git_agentscm.core.command import Acting, Context, Effects, Write
from git_agentscm.core.forks import binding
from git_agentscm.core.terminal import Terminal
from git_agentscm.git import commits, history, refs
from git_agentscm.git.checkout import shelf, snapshots, uncommitted, worktree
from git_agentscm.git.errors import count, moved_meanwhile
from git_agentscm.git.repository import Repository
from git_agentscm.leases.authority import LeaseAuthority
from git_agentscm.leases.table import Lease
from git_agentscm.store import documents, journal, recovery
from git_agentscm.store.journal import Belongings, RefUpdate
from git_agentscm.store.model import Model, Oid

FOLDER = "cleaned"


class CleanedBranch(Model):
    """`ignored_files` keeps the worktree's files that are not exactly the commit's, if it had any."""

    branch: str
    commit: Oid
    worktree: str | None
    ignored_files: str | None
    drafts: list[str]
    recovery_tags: list[str]


class KeptBranch(Model):
    branch: str
    reason: str


class Cleaned(Model):
    """`kept` are branches of which something has landed, and that stay all the same."""

    target: str
    removed: list[CleanedBranch]
    kept: list[KeptBranch]
    released_leases: int


def run(ctx: Context, args: Acting) -> Write[Cleaned]:
    """For each branch that has landed, and that had a record of work, a draft or a worktree of its own:
    removes that worktree and the branch, closes its drafts, and ends its leases. A branch with uncommitted or
    unlanded work, or a running agent, stays. Commits that no other branch has get a recovery tag. Files that
    are not exactly the branch's are kept in the git directory until `gc` prunes them. `undo` brings it all
    back, but for drafts and leases. It changes no branch of a remote.
    """
    repo, me, operation = ctx.repo, ctx.actor, journal.new_id()
    changes = change.read(ctx)
    log, target = changes.logs[0], changes.target()
    places = {each.branch: each.path for each in uncommitted.checkouts(repo)}
    removed, kept, worktrees = list[CleanedBranch](), [], set()
    tags, deletions, belongings = list[RefUpdate](), list[RefUpdate](), dict[str, Belongings]()
    tips = {ref.removeprefix(refs.HEADS): tip for ref, tip in refs.read(repo, refs.HEADS).items()}
    apart, histories = list(places)[1:], {branch: changes.history_of(branch) for branch in tips}
    done = {
        branch: tip
        for branch, tip in tips.items()
        if _is_done(target, branch, tip, histories[branch], has_worktree=refs.HEADS + branch in apart)
    }
    staying = [tip for branch, tip in tips.items() if branch not in done]
    for branch, tip in done.items():
        ref, name = refs.HEADS + branch, f"{operation}-{len(removed)}"
        unlanded = None if _has(target, tip) else f"it has commits that {target.name} lacks"
        own = histories[branch]
        if reason := _new_work(repo, own, tip) or unlanded or reason_to_keep(repo, ref, tip):
            kept.append(KeptBranch(branch=branch, reason=reason))
            continue
        place, aside = places.get(ref), repo.common_dir / "agentscm" / FOLDER / name
        tags += (own_tags := recovery_tags(repo, name, ref, staying))
        deletions.append(RefUpdate(ref=ref, old=tip, new=None))
        belongings[ref] = Belongings(
            commit=tip,
            settings=_settings(repo, branch),
            worktree=str(place) if place else None,
            shelf=str(aside),
        )
        branch_move.rehearse(repo, deletions[-1], belongings)
        worktrees |= {actor.identify(repo.at(place)).worktree} if place else set()
        has_more = place and not all(is_spare for _, is_spare in shelf.contents(repo, place, tip))
        live = (c.draft for c in own if c.draft and c.draft.live and c.draft.first.authority == target.ref)
        removed.append(
            CleanedBranch(
                branch=branch,
                commit=tip,
                worktree=str(place) if place else None,
                ignored_files=str(aside) if has_more else None,
                drafts=[draft.id for draft in live if _has(target, draft.latest.head)],
                recovery_tags=[tag.ref for tag in own_tags],
            )
        )
    branches, leases = {each.branch for each in removed}, LeaseAuthority(repo)

    def is_over(lease: Lease) -> bool:
        return lease.branch in branches or (lease.worktree in worktrees and not lease.branch)

    released = sum(map(is_over, leases.read().table.leases)) if removed else 0
    facts = Cleaned(target=target.name, removed=removed, kept=kept, released_leases=released)

    def apply() -> None:
        if not removed:
            return
        for key in (key for each in removed for key in each.drafts):
            log.discard(log.drafts[key], me.name)
        written = log.written()
        if released:
            leases.change(me, lambda editor: editor.release_where(is_over))
        for each in removed:  # The others may have taken long, and so may a remote that has the leases.
            if reason := reason_to_keep(repo, refs.HEADS + each.branch, each.commit):
                raise moved_meanwhile(f"{each.branch} changed while this command ran: {reason}")
        ctx.operation_id = branch_move.move(
            repo,
            deletions[-1],
            "clean",
            f"clean {', '.join(sorted(branches)) if len(removed) < 4 else count(len(removed), 'branch')}",
            others=deletions[:-1],
            also=tags,
            records={log.ref: written} if written and written != log.commit else {},
            belongings=belongings,
        )

    writes = [each.worktree for each in removed if each.worktree]
    return Write.of(facts, Effects(writes=writes, ref_updates=[*tags, *deletions]), apply)


def _is_done(target: Authority, branch: str, tip: str, own: list[Change], *, has_worktree: bool) -> bool:
    """Whether the branch is known to have landed, at some time. One that was only begun has not."""
    repo = target.repo
    drafts = [each.draft for each in own if each.draft and each.draft.first.authority == target.ref]
    works = [each.work for each in own if each.work]
    if not (drafts or works or has_worktree) or not target.head or branch == target.name:
        return False
    if binding.of_branch(repo, branch):
        return False
    if any(map(_has_landed, works)) or any(draft.merged_by for draft in drafts):
        return True
    if not _has(target, tip):
        return False
    # A release branch has only cherry-picks, which the target had first. Empty commits land nothing.
    fork = history.common_ancestor(repo, [target.head, tip]) or tip
    if fork != tip and commits.tree_of(repo, fork) == commits.tree_of(repo, tip):
        return False
    said = repo.rows("reflog", "--format=%gs", refs.HEADS + branch, "--")
    return any(row.startswith(("commit", "revert", "am:")) for row in said)


def _has_landed(work: Work) -> bool:
    return not work.open and bool(work.applied[-1].landed)


def _has(target: Authority, tip: str) -> bool:
    return landings.has_landed(target.repo, str(target.head), tip)


def _new_work(repo: Repository, own: list[Change], tip: str) -> str | None:
    """Work that was begun there after the branch had landed, or after its last commit."""
    works = [each.work for each in own if each.work]
    since = "" if any(map(_has_landed, works)) else documents.stamp(commits.read(repo, tip).time)
    new = next((work for work in works if work.open and work.start.time > since), None)
    return f"{new.id} was begun on it since, and is still open" if new else None


def recovery_tags(repo: Repository, name: str, ref: str, staying: list[str]) -> list[RefUpdate]:
    """For what only the branch, its worktree and their reflogs have, which all go."""
    own = [str(refs.get(repo, ref)), *refs.reflog(repo, ref)]
    for there in map(repo.at, uncommitted.checked_out(repo, ref)):
        own += [*refs.reflog(there, "HEAD"), *refs.peeled(there, "refs/worktree", "refs/rewritten").values()]
    lost = history.parents(repo, own, staying)
    tips = lost.keys() - {parent for parents in lost.values() for parent in parents}
    reason = f"{ref.removeprefix(refs.HEADS)} before work clean"
    return [
        recovery.tag(repo, f"{name}-{number}" if number else name, commit, reason)
        for number, commit in enumerate(commit for commit in dict.fromkeys(own) if commit in tips)
    ]


def _settings(repo: Repository, branch: str) -> list[tuple[str, str]]:
    rows = (row.partition("\n")[::2] for row in repo.fields("config", "--local", "--list", "-z"))
    return [(name, value) for name, value in rows if name.rpartition(".")[0] == f"branch.{branch}"]


def reason_to_keep(repo: Repository, ref: str, tip: str) -> str | None:
    """Why a branch cannot go with its worktree at this moment."""
    if command := worktree.reserved(repo).get(ref):
        return f"git {command} has reserved it"
    places = uncommitted.checked_out(repo, ref)
    if len(places) != 1:
        return "it is checked out in several worktrees" if places else None
    place = places[0]
    if place == repo.cwd:
        return "you are in its worktree"
    if not (place / ".git").exists():
        return f"its worktree {place} is not there; `git worktree prune` forgets it"
    there = repo.at(place)
    if not there.worktree_name or (there.git_dir / "locked").exists():
        return "its worktree is locked" if there.worktree_name else "it is checked out in the main worktree"
    if sessions.is_running(there):
        return f"an agent's session is at work in {place}"
    now = snapshots.take(there)
    is_clean = now.tree == commits.tree_of(repo, tip) and not worktree.changes(there).tracked
    if not is_clean or now.left_out or worktree.gits_own_operation(there):
        return f"{place} has uncommitted work"
    has_worktrees = any(place in each.path.parents for each in uncommitted.checkouts(repo))
    if has_worktrees or (there.git_dir / "modules").exists():
        return f"{place} has submodules or worktrees inside it"
    return None


def show(out: Terminal, result: Cleaned) -> None:
    verb = out.did("Removed", "Would remove")
    if result.removed:
        out.line(f"{verb} {count(len(result.removed), 'branch')} that {result.target} has taken in.")
    else:
        out.line("Nothing can be removed yet." if result.kept else "Nothing is left to clean.")
    for each in result.removed:
        out.line("  ", ("bold", each.branch), ("dim", f"  was {each.commit[:10]}"))
        out.text("worktree", each.worktree)
        out.text("aside", each.ignored_files and f"its own files are kept in {each.ignored_files}")
        out.labelled("drafts", each.drafts)
        out.labelled("kept as", each.recovery_tags)
    if result.released_leases:
        out.line(f"  and {count(result.released_leases, 'lease')} that had been taken there")
    for kept in result.kept:
        out.line("  ", ("yellow", "kept "), ("bold", kept.branch), f": {kept.reason}")
