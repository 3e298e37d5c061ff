"""`resolve --agent`: the files of a stop that have no answer go to a coding agent."""

from git_agentscm.agents import clients
from git_agentscm.agents.clients import AgentClient
from git_agentscm.commands._resolve import results
from git_agentscm.commands._resolve.results import ConflictedFile, ResolveResult
from git_agentscm.core.command import Context, Effects, Write
from git_agentscm.git import diffs, trees
from git_agentscm.git.checkout import snapshots, worktree
from git_agentscm.git.error_details import PathDetails
from git_agentscm.git.errors import Error, command_line, unmet
from git_agentscm.git.merging import markers, rerere
from git_agentscm.git.trees import Entry
from git_agentscm.resolve import agent, stop
from git_agentscm.resolve.advice import Remedy, files_of
from git_agentscm.resolve.stop import Stop
from git_agentscm.series.model import current, operation
from git_agentscm.series.model.operation import SeriesJournal
from git_agentscm.series.rewrite import agent_guesses, conflict_origins, guessing


def change(
    ctx: Context, name: str, here: Stop, seen: ResolveResult, writes: dict[str, Remedy]
) -> Write[ResolveResult]:
    """`seen` and `writes` are those of --accept. A plan starts no agent."""
    client, journal = clients.find(ctx.repo, name), operation.unfinished(ctx.repo, None)
    if here.files and not (journal and journal.operation.stopped) and (bound := current.bound(ctx.repo)):
        raise unmet(
            f"at a stop of plain git, an agent's answer could not be marked as a guess in {bound.branch}",
            command_line("rebase", "--resolve", "--agent", name),
            causes=["resolve this conflict without an agent, or abort it and take upstream with `rebase`"],
        )
    known = files_of(writes.values())
    effects = Effects(writes=sorted({*known, *(file.path for file in seen.files if not file.edited)}))
    return Write(lambda: (seen, effects), lambda: _finish(ctx, client, here, seen, known))


def _finish(
    ctx: Context, client: AgentClient, here: Stop, seen: ResolveResult, known: dict[str, Entry | None]
) -> ResolveResult:
    """Either all is written, or nothing."""
    repo, journal = ctx.repo, operation.unfinished(ctx.repo, None)
    ours = journal.operation if journal and journal.operation.stopped else None
    progress = ours.rebase if ours else None
    wanted = [file for file in seen.files if file.path in here.files and not file.edited]
    if len(wanted) < len(here.files):  # The command of a standing answer needs the whole tree.
        wanted = [file for file in wanted if file.resolved or not file.standing_answer]
    if not wanted:
        return seen
    # The agent sees these as they are, and may not change them.
    others = {path: here.files[path] for path in here.files.keys() - {file.path for file in wanted}}
    before = trees.edit(repo, here.merge.tree, others)
    if unfinished := markers.left_in(repo, here.merge, before, others):
        ctx.notice("not_selected", f"No check is run, since {unfinished[0]} keeps its conflict markers.")
        checks = agent.Checks({}, lambda commit: [])
    elif progress:
        checks = agent_guesses.checks(ctx, progress, progress.todo[0])
    else:
        checks = agent_guesses.policy_checks(ctx, conflict_origins.policy_commit(repo))
    standing, target = conflict_origins.standing_of(repo, ours, ctx)
    merge = standing.settle(here.merge._replace(tree=trees.edit(repo, before, known)), target, others)
    left = {file.path: file.reason for file in wanted if not file.resolved and not file.standing_answer}
    own = [each.commit for file in wanted for each in file.own_commits]
    upstream = [each.commit for file in wanted for each in file.upstream_commits]
    head, is_merge = repo.resolve("HEAD"), seen.upstream_side == "theirs"
    task = agent.Task(merge, merge.tree, left, head, own, upstream, is_merge, checks, standing)
    reply = agent.ask(ctx, client, task)
    answers = {file.path: trees.entry_at(repo, reply.tree, file.path) for file in wanted}
    answers |= trees.changed(repo, before, reply.tree)

    if edited := sorted(answers.keys() & {*others, *(set(snapshots.unstaged(repo)) - here.files.keys())}):
        message = f"the answer changes {edited[0]}, which you have edited or left out; nothing was written"
        raise Error("dirty_worktree", message, details=PathDetails(edited))
    worktree.refuse_obstacles(repo, before, reply.tree)
    here.refuse_if_changed(list(answers))
    guessed = {file.path: str(file.suggestions[0].rule) for file in wanted if file.status == "suggested"}
    guessed |= dict.fromkeys(reply.paths, "agent")
    if journal and progress and guessed:
        _mark(journal, guessed, reply.explanation)
    rerere.disregard(repo, guessed)
    stop.write(repo, answers)
    worktree.refresh(repo)

    by_agent = {path: trees.entry_at(repo, reply.tree, path) for path in reply.paths}
    done = {file.path: _answered(file, reply, answers[file.path]) for file in wanted}
    return seen.replacing(
        files=[done.get(file.path, file) for file in seen.files],
        unmerged=sorted(others),
        findings=[],
        explanation=reply.explanation,
        diff=diffs.text_between(repo, before, trees.edit(repo, before, by_agent)),
    )


def _mark(journal: SeriesJournal, guessed: dict[str, str], explanation: str) -> None:
    """`rebase --continue` gives the guess its commit."""
    progress, head = journal.operation.rebase, journal.operation.head
    assert progress
    todo, earlier = progress.todo[0], progress.pending_guess(head)
    new = guessing.mark(todo, (earlier.rules if earlier else {}) | guessed, head, head)
    agent_guesses.keep_explanation(journal.repo, todo.source, head, explanation)
    journal.save(rebase=progress.replacing(guesses=[*(g for g in progress.guesses if g != earlier), new]))


def _answered(file: ConflictedFile, reply: agent.Reply, entry: Entry | None) -> ConflictedFile:
    if file.path in reply.paths:
        answer = results.suggestion(file.path, Remedy(["agent"], {file.path: entry}))
        file = file.replacing(status="suggested", reason=None, hunks=[], suggestions=[answer])
    return file.replacing(written=True, resolved=True)
