"""Show a conflict with its suggestions, and accept them."""

from collections.abc import Iterator
from typing import Annotated

from pydantic import Field

from git_agentscm.commands._resolve import display, results
from git_agentscm.commands._resolve.results import ConflictedFile, ResolveResult
from git_agentscm.core import narration
from git_agentscm.core.command import Arguments, Cli, Context, Effects, Write
from git_agentscm.core.declarations import CommandLine, Tool, argument, flag, option
from git_agentscm.git import commits, trees
from git_agentscm.git.checkout import paths, snapshots, worktree
from git_agentscm.git.errors import command_line, git_command, invalid, unmet
from git_agentscm.git.merging import rerere
from git_agentscm.git.merging.merge import Merge
from git_agentscm.git.repository import Repository
from git_agentscm.resolve import choices, external, stop
from git_agentscm.resolve.advice import Advice, Adviser, Remedy, files_of
from git_agentscm.resolve.choices import FileTake, HunkChoice
from git_agentscm.resolve.stop import Stop
from git_agentscm.series.model import operation
from git_agentscm.series.model.operation import SeriesOperation
from git_agentscm.series.rewrite import conflict_origins
from git_agentscm.store.model import Word

_NAMED_COMMITS = 20


class ResolveArguments(Arguments):
    paths: list[str] = argument(
        [], "PATH", "Only these files, folders or patterns. With --reviewed, these patches.", max_length=1000
    )
    accept: bool = flag("Write every suggestion. A file is staged unless some hunk keeps its markers.")
    take: FileTake | None = Field(
        None,
        description="Decide these files: keep or delete one that a side deleted, move one with its folder or "
        "let it stay, or take ours or theirs of a binary one.",
    )
    agent: Word | None = option(
        None,
        "NAME",
        "As --accept, and this coding agent resolves the rest: claude, codex, or the command in "
        "agentscm.agent.NAME.command.",
    )
    choices: Annotated[list[HunkChoice], Cli(hidden=True)] = Field(
        [],
        max_length=10_000,
        description="Write these answers. A file is staged once each of its hunks has one.",
    )
    reviewed: bool = flag("You have read the guesses of `rebase --resolve` in these patches.")
    all: bool = flag("The same for every patch.")


def run(ctx: Context, args: ResolveArguments) -> Write[ResolveResult]:
    """It works at any stop: one of ours, or that of a plain git merge, rebase or cherry-pick. It lists the
    files. Of those that you name, or of a short conflict, it shows the hunks, the commits behind them, and
    the suggestions, each with the rule that made it.

    A suggestion is a guess. Nothing is written without --accept, --take, --agent or -i, and never a file
    that you have edited since the stop.
    """
    if args.reviewed or args.all:
        from git_agentscm.commands._resolve import reviewed

        if args.accept or args.agent or args.take or args.choices or args.all == bool(args.paths):
            raise invalid("reviewed", "--reviewed takes either the patches' names or --all, and nothing else")
        return reviewed.change(ctx, None if args.all else args.paths)
    if args.take and not args.paths:
        raise invalid("take", "--take needs the paths that it is for", command_line("resolve"))
    if ctx.repo.bare:
        raise unmet("a bare repository has no conflicted files")
    here = Stop(ctx.repo)
    if args.agent:
        from git_agentscm.commands._resolve import by_agent

        if args.choices or args.take:
            raise invalid("agent", "an agent does not go with choices or --take")
        return by_agent.change(ctx, args.agent, here, *_look(ctx, args.replacing(accept=True), here))
    facts, writes = _look(ctx, args, here)
    written = sorted(files_of(writes.values()))

    def apply() -> None:
        if written:
            here.refuse_if_changed(written)
        # Rerere would replay only the file that moved lines have left, and so lose their change.
        rerere.disregard(ctx.repo, [path for path, remedy in writes.items() if "moved" in remedy.rules])
        for remedy in writes.values():
            stop.write(ctx.repo, remedy.files, () if remedy.resolves else remedy.files)
        if writes:
            worktree.refresh(ctx.repo)

    return Write.of(facts, Effects(writes=written), apply)


def _look(ctx: Context, args: ResolveArguments, here: Stop) -> tuple[ResolveResult, dict[str, Remedy]]:
    """Also gives what is to be written for each file."""
    repo, journal = ctx.repo, operation.unfinished(ctx.repo, None)
    ours = journal.operation if journal and journal.operation.stopped else None
    parties = conflict_origins.parties_of(repo, ours)
    wanted = _wanted(repo, args, here.merge)
    standing, target = conflict_origins.standing_of(repo, ours, ctx if args.accept else None)
    given = args.choices + [HunkChoice(path=path, take=args.take) for path in wanted if args.take]
    chosen = {choice.path for choice in given}
    answers = {p: name for p, name in standing.answers(here.merge).items() if p in wanted and p not in chosen}
    wanted = [path for path in wanted if path not in answers]
    searches = {path: conflict_origins.searches(repo, here.merge, path, parties, ours) for path in wanted}
    writing = args.accept or bool(given)
    adviser = Adviser(repo, here.merge, parties.base, snapshots.unstaged(repo) if writing else ())
    # What is not written must play no part in what later suggestions make of other files.
    found = adviser.advise([path for path in wanted if path not in here.edited])
    found += adviser.advise([path for path in wanted if path in here.edited])
    partial = {each.path for each in found if choices.is_partly_taken(repo, each, here.files[each.path])}
    changed = here.edited - partial
    if external.is_set(repo) and not ctx.planning and not given:
        message = commits.read(repo, parties.theirs).message if parties.theirs else ""
        for advice in (each for each in found if each.path not in changed):
            external.consult(ctx, advice, message, searches[advice.path][0].result())
    adviser.forget_suggestions()
    writes, files = {}, []
    for advice in sorted(found, key=lambda each: each.path):
        # Git's rerere has put a recorded resolution into the file already.
        first = advice.candidates[0].files[advice.path] if advice.candidates else None
        on_disk = here.files[advice.path]
        edited = advice.path in changed and not (first and on_disk and first.oid == on_disk.oid)
        taken = advice.path in partial
        options = choices.of_whole_file(repo, advice, here.merge, parties)
        answered = [choice for choice in given if choice.path == advice.path]
        write = None
        if whole := [choice for choice in answered if choice.hunk is None]:
            write = choices.chosen(repo, here.merge, options, whole[-1])
        elif answered:
            write = choices.by_hunks(repo, adviser, advice, answered, taken=taken)
        elif args.accept and advice.candidates:
            write = advice.candidates[0]
        elif args.accept and (write := choices.partly(repo, advice)):
            taken = not edited
        if write and not edited:
            writes[advice.path] = write
        upstream, own = (
            commits.summaries(repo, each.result()[:_NAMED_COMMITS]) for each in searches[advice.path]
        )
        files.append(
            results.file_of(advice, taken=taken).replacing(
                edited=edited,
                written=advice.path in writes,
                resolved=advice.path in writes and writes[advice.path].resolves,
                chosen=advice.path in writes and bool(answered),
                upstream_commits=upstream,
                own_commits=own,
                options={take: option.explanation for take, option in options.items()},
            )
        )
    resolved = {file.path for file in files if file.resolved}
    rest = {path: stages for path, stages in here.merge.conflicts.items() if path not in resolved}
    unanswered = rest.keys() - answers.keys()
    after = Merge(False, trees.edit(repo, here.merge.tree, files_of(writes.values())), rest)
    made, settled = standing.at_stop(after, target, here.edited | unanswered)
    for path, name in answers.items():
        rule, taken = standing.rules[name], args.accept and path in made
        writes |= {path: Remedy([], made)} if taken else {}
        when = " once the rest is resolved" if unanswered else ""
        does = f"keeps the {rule.keep}'s side" if rule.keep else f"runs `{rule.run}`{when}"
        files.append(
            ConflictedFile(
                path=path,
                status="standing",
                standing_answer=name,
                reason=f"resolve.{name} {does}",
                edited=path in here.edited,
                written=taken,
                resolved=taken,
            )
        )
    left = sorted(here.merge.conflicts.keys() - {file.path for file in files if file.resolved})
    files += [] if args.paths else _already_staged(repo, ours, here.merge)
    return ResolveResult(
        files=files,
        upstream_side="theirs" if parties.is_merge else "ours",
        accepting=writing,
        by_name=bool(args.paths),
        unmerged=left,
        findings=[*settled.failures],
        next_action=_next(repo, ours),
    ), writes


def _wanted(repo: Repository, args: ResolveArguments, merge: Merge) -> list[str]:
    if unknown := {choice.path for choice in args.choices} - merge.conflicts.keys():
        raise invalid("choices", f"{min(unknown)} is not in conflict")
    for given in args.paths:
        if not any(map(paths.matcher(repo, [given]), merge.conflicts)):
            raise invalid("paths", f"nothing in {given} is in conflict", command_line("resolve"))
    return list(filter(paths.matcher(repo, args.paths), merge.conflicts) if args.paths else merge.conflicts)


def _already_staged(repo: Repository, ours: SeriesOperation | None, merge: Merge) -> Iterator[ConflictedFile]:
    """At one of our stops, git has staged each recorded resolution."""
    for path in ours.stopped.recorded_resolutions if ours and ours.stopped else []:
        if path not in merge.conflicts:
            staged = Remedy(["recorded"], {path: trees.entry_at(repo, merge.tree, path)})
            yield results.file_of(Advice(path, {}, candidates=[staged])).replacing(resolved=True)


def _next(repo: Repository, ours: SeriesOperation | None) -> str | None:
    if ours:
        return ours.next_actions[0]
    command = worktree.gits_own_operation(repo)
    return git_command(command, "--continue") if command else None


show = display.show
COMMAND_LINE = CommandLine(interactive=True)


def _narrate(result: narration.Data) -> str:
    statuses = narration.tally(file["status"] for file in result["files"])
    return f"Files: {statuses}. {len(result['unmerged'])} still unmerged."


TOOL = Tool(
    "paths accept choices",
    "At a conflict of any merge, rebase or cherry-pick: read each file's hunks, the commits behind "
    "them, and suggestions, which are guesses. Then `accept` writes those, or `choices` your own answers, "
    "such as one of a file's `options`.",
    _narrate,
    runs=True,
)
