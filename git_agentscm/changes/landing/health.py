"""Whether a target fails its own gates, and since which commit. No branch is to blame for such a failure."""

import contextlib
from collections.abc import Collection

from git_agentscm.changes.landing.red_target import RedTarget
from git_agentscm.changes.landing.rules import Policies
from git_agentscm.changes.review import authority as authorities
from git_agentscm.changes.review.authority import Authority, Home
from git_agentscm.changes.review.remote import last_seen
from git_agentscm.checks import gates
from git_agentscm.checks.judge import CheckStatus, Judge, applies
from git_agentscm.checks.rules import Check
from git_agentscm.core.command import Context
from git_agentscm.git import commits, history, refs, short_walks
from git_agentscm.git.errors import Error, command_line
from git_agentscm.git.repository import Repository

_MOST_COMMITS = 1000


def red(
    ctx: Context,
    authority: Authority,
    *,
    run: Collection[str] = (),
    tip: str | None = None,
    notes: str | None = None,
) -> RedTarget | None:
    """By the evidence. The checks in `run` are run first, unless they have passed, and then bisected.

    `tip` stands in for the target's head, and `notes` for the evidence.
    """
    repo, policies = ctx.repo, Policies(authority)
    if not (tip := tip or authority.head):
        return None
    rules = policies.at(tip).evidence
    due = {name: check for name, check in rules.checks.items() if name in run}
    if due:
        from git_agentscm.checks.bisection import Bisection

        search = Bisection(ctx, due)
        search.run((name, tip) for name in due)
    judge = Judge(repo, lambda: rules.gates.signers, notes)
    failing = [name for name, found in gates.each(judge, rules, authority.tree(tip)).items() if _fails(found)]
    if not failing:
        return None
    name = failing[0]
    suspects, since = _suspects(judge, policies, name, tip)
    if name in due and not since:
        sought, reach = search.on(name, tip).result, 1
        # Most often it is a recent commit, and an older failure may have been mended since.
        while reach < len(suspects) and search.on(name, suspects[reach]).result == sought:
            reach *= 2
        search.first(name, suspects[:reach][::-1], str, sought)
        _, since = _suspects(Judge(repo, lambda: rules.gates.signers), policies, name, tip)
    # The pass before it may date from before a change outside the repository, such as an outage.
    before = commits.read(repo, since).parents[0] if since else None
    if name in due and before and _has_passed(judge, name, due[name], before):
        since = since if Bisection(ctx, due, force=True).on(name, before).result == "passed" else None
    text = f"{authority.name} is red: it fails {', '.join(failing)} by itself"
    return RedTarget(
        target=authority.name,
        tip=tip,
        checks=failing,
        commit=since,
        text=text + (f", since {since[:10]}, {commits.read(repo, since).subject[:80]}" if since else ""),
        next_action=since and _revert_command(authority, since),
    )


def _revert_command(authority: Authority, commit: str) -> str:
    there = authority.remote and refs.get(authority.repo, last_seen(authority, authority.remote))
    push = ["--push"] if there and history.reaches(authority.repo, [there], commit) else []
    return command_line("land", "--revert", commit[:10], "-m", "WHY", *push)


def line_of(repo: Repository, tip: str) -> dict[str, short_walks.Node]:
    """The target's commits whose evidence counts, the newest first."""
    return history.graph(repo, tip, [], "--first-parent", f"--max-count={_MOST_COMMITS}")


def _fails(found: CheckStatus) -> bool:
    """As it would refuse a branch, so also by a set-up that fails or by changing files."""
    outcome = found.basis.record.outcome if found.basis and found.state == "incomplete" else None
    return found.state == "failed" or outcome in ("setup_failed", "source_changed")


def _has_passed(judge: Judge, name: str, check: Check, commit: str) -> bool:
    """In a run on just its content, whatever has happened since."""
    tree = commits.tree_of(judge.repo, commit)
    known = [*judge.elsewhere(name, check, tree), *judge.notes.on(tree)]
    runs = (each.record for each in known if each.record.name == name and applies(each, check))
    return any(run.result == "passed" and not run.extra_files for run in runs)


def _suspects(judge: Judge, policies: Policies, name: str, tip: str) -> tuple[list[str], str | None]:
    """The commits since the check last passed, or was declared as it now is, the newest first. And the oldest
    of them, if it is known to fail and has never passed.
    """
    check, suspects, since = _declared(policies, name, tip), list[str](), None
    for commit, node in line_of(judge.repo, tip).items():
        found, then = judge.status(name, check, node.tree, "observed"), _declared(policies, name, commit)
        if found.state == "passed" or not check or not then or then.recipe != check.recipe:
            return suspects, since
        suspects.append(commit)
        if _has_passed(judge, name, check, commit):
            return suspects, None
        since = commit if _fails(found) else None
    return suspects, None


def _declared(policies: Policies, name: str, commit: str) -> Check | None:
    with contextlib.suppress(Error):
        return policies.at(commit).evidence.checks.get(name)
    return None


def of_usual_target(ctx: Context) -> RedTarget | None:
    """For an overview. Where there is no target or no usable policy, the verdicts say so."""
    with contextlib.suppress(Error):
        return red(ctx, Authority(ctx.repo, Home(), authorities.of_branch(ctx.repo, None)))
    return None
