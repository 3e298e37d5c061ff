"""Show a conflict with its suggestions, and accept them."""

from collections import Counter
from typing import Annotated

from pydantic import Field

from git_agentscm.commands._resolve import results
from git_agentscm.commands._resolve.results import ConflictedFile, ResolveResult, ShownHunk
from git_agentscm.core import lists, narration
from git_agentscm.core.command import Arguments, Cli, Context, Effects, Write
from git_agentscm.core.declarations import CommandLine, Tool
from git_agentscm.core.terminal import Style, Terminal
from git_agentscm.git import commits, trees
from git_agentscm.git.checkout import paths, snapshots, worktree
from git_agentscm.git.errors import Error, command_line, count, git_command, invalid
from git_agentscm.git.merging import rerere
from git_agentscm.git.merging.merge import Merge
from git_agentscm.git.repository import Repository
from git_agentscm.resolve import choices, external, stop
from git_agentscm.resolve.advice import Advice, Adviser, Remedy
from git_agentscm.resolve.choices import HunkChoice
from git_agentscm.resolve.stop import Stop
from git_agentscm.series.model import operation
from git_agentscm.series.model.operation import SeriesOperation
from git_agentscm.series.rewrite import conflict_origins
from git_agentscm.store.model import Word

_NAMED_COMMITS = 20


class ResolveArguments(Arguments):
    paths: Annotated[list[str], Cli(positional=True, metavar="PATH")] = Field(
        [],
        max_length=1000,
        description="Only these files, folders or patterns. With --reviewed, these patches.",
    )
    accept: bool = Field(False, description="Write and stage the first suggestion of each file that has one.")
    agent: Annotated[Word | None, Cli(metavar="NAME")] = Field(
        None,
        description="As --accept, and this coding agent resolves the rest: claude, codex, or the command in "
        "agentscm.agent.NAME.command.",
    )
    choices: Annotated[list[HunkChoice], Cli(hidden=True)] = Field(
        [],
        max_length=10_000,
        description="Write these answers. A file is staged once each of its hunks has one.",
    )
    reviewed: bool = Field(
        False, description="You have read the guesses of `rebase --resolve` in these patches."
    )
    all: bool = Field(False, description="The same for every patch.")


def run(ctx: Context, args: ResolveArguments) -> Write[ResolveResult]:
    """It works at any stop: one of ours, or that of a plain git merge, rebase or cherry-pick. For each file
    it shows the conflict, the commits behind it, and its suggestions, each with the rule that made it.

    A suggestion is a guess. Nothing is written without --accept, --agent or -i, and never a file that you
    have edited since the stop.
    """
    if args.reviewed or args.all:
        from git_agentscm.commands._resolve import reviewed

        if args.accept or args.agent or args.choices or args.all == bool(args.paths):
            raise invalid("reviewed", "--reviewed takes either the patches' names or --all, and nothing else")
        return reviewed.change(ctx, None if args.all else args.paths)
    if ctx.repo.bare:
        raise Error("precondition_failed", "a bare repository has no conflicted files")
    here = Stop(ctx.repo)
    if args.agent:
        from git_agentscm.commands._resolve import by_agent

        if args.choices:
            raise invalid("agent", "an agent does not go with choices")
        return by_agent.change(ctx, args.agent, here, *_look(ctx, args.replacing(accept=True), here))
    facts, writes = _look(ctx, args, here)
    written = sorted({path for candidate, _ in writes.values() for path in candidate.files})

    def apply() -> None:
        if written:
            here.refuse_if_changed(written)
        # Rerere would replay only the file that moved lines have left, and so lose their change.
        rerere.disregard(
            ctx.repo, [path for path, (candidate, _) in writes.items() if "moved" in candidate.rules]
        )
        for candidate, whole in writes.values():
            stop.write(ctx.repo, candidate.files, () if whole else candidate.files)
        if writes:
            worktree.refresh(ctx.repo)

    return Write.of(facts, Effects(writes=written), apply)


def _look(
    ctx: Context, args: ResolveArguments, here: Stop
) -> tuple[ResolveResult, dict[str, tuple[Remedy, bool]]]:
    """Also gives what is to be written for each file, and whether that resolves it."""
    repo, journal = ctx.repo, operation.unfinished(ctx.repo, None)
    ours = journal.operation if journal and journal.operation.stopped else None
    parties = conflict_origins.parties_of(repo, ours)
    wanted = _wanted(repo, args, here.merge)
    standing, target = conflict_origins.standing_of(repo, ours, ctx if args.accept else None)
    chosen = {choice.path for choice in args.choices}
    answers = {p: name for p, name in standing.answers(here.merge).items() if p in wanted and p not in chosen}
    wanted = [path for path in wanted if path not in answers]
    searches = {path: conflict_origins.searches(repo, here.merge, path, parties, ours) for path in wanted}
    writing = args.accept or bool(args.choices)
    adviser = Adviser(repo, here.merge, parties.base, snapshots.unstaged(repo) if writing else ())
    # What is not written must play no part in what later suggestions make of other files.
    found = adviser.advise([path for path in wanted if path not in here.edited])
    found += adviser.advise([path for path in wanted if path in here.edited])
    if external.is_set(repo) and not ctx.planning and not args.choices:
        message = commits.read(repo, parties.theirs).message if parties.theirs else ""
        for advice in (each for each in found if each.path not in here.edited):
            external.consult(repo, advice, message, searches[advice.path][0].result(), ctx.stop)
    adviser.forget_suggestions()
    writes, files = {}, []
    for advice in sorted(found, key=lambda each: each.path):
        write = _answer(repo, adviser, advice, args)
        # Git's rerere has put a recorded resolution into the file already.
        first = advice.candidates[0].files[advice.path] if advice.candidates else None
        on_disk = here.files[advice.path]
        edited = advice.path in here.edited and not (first and on_disk and first.oid == on_disk.oid)
        if write and not edited:
            writes[advice.path] = write
        upstream, own = (
            commits.summaries(repo, each.result()[:_NAMED_COMMITS]) for each in searches[advice.path]
        )
        files.append(
            ConflictedFile(
                path=advice.path,
                status=advice.status,
                reason=advice.reason,
                edited=edited,
                written=advice.path in writes,
                resolved=advice.path in writes and writes[advice.path][1],
                upstream_commits=upstream,
                own_commits=own,
                hunks=results.hunks(advice),
                suggestions=[results.suggestion(advice.path, each) for each in advice.candidates],
            )
        )
    rest = _after(repo, here.merge, writes)
    made, settled = standing.at_stop(rest, target, here.edited | (rest.conflicts.keys() - answers.keys()))
    for path, name in answers.items():
        rule, taken = standing.rules[name], args.accept and path in made
        writes |= {path: (Remedy([], made), True)} if taken else {}
        does = (
            f"keeps the {rule.keep}'s side" if rule.keep else f"runs `{rule.run}` once the rest is resolved"
        )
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
        unmerged=left,
        findings=[*settled.failures],
        next_action=_next(repo, ours),
    ), writes


def _after(repo: Repository, merge: Merge, writes: dict[str, tuple[Remedy, bool]]) -> Merge:
    files = {path: entry for remedy, _ in writes.values() for path, entry in remedy.files.items()}
    left = {
        path: stages for path, stages in merge.conflicts.items() if not (path in writes and writes[path][1])
    }
    return Merge(False, trees.edit(repo, merge.tree, files), left)


def _wanted(repo: Repository, args: ResolveArguments, merge: Merge) -> list[str]:
    if unknown := {choice.path for choice in args.choices} - merge.conflicts.keys():
        raise invalid("choices", f"{min(unknown)} is not in conflict")
    for given in args.paths:
        if not any(map(paths.matcher(repo, [given]), merge.conflicts)):
            raise invalid("paths", f"nothing in {given} is in conflict", command_line("resolve"))
    return list(filter(paths.matcher(repo, args.paths), merge.conflicts) if args.paths else merge.conflicts)


def _answer(
    repo: Repository, adviser: Adviser, advice: Advice, args: ResolveArguments
) -> tuple[Remedy, bool] | None:
    if own := [choice for choice in args.choices if choice.path == advice.path]:
        answers = choices.answers(repo, advice, own)
        if not (candidate := adviser.assemble(advice, answers)):
            raise invalid(
                "choices",
                f"the lines that have moved out of {advice.path} cannot be changed where they are now",
            )
        return candidate, len({choice.hunk for choice in own}) == len(answers)
    return (advice.candidates[0], True) if args.accept and advice.candidates else None


def _already_staged(repo: Repository, ours: SeriesOperation | None, merge: Merge) -> list[ConflictedFile]:
    """At one of our stops, git has staged each recorded resolution."""
    recorded = ours.stopped.recorded_resolutions if ours and ours.stopped else []
    return [
        ConflictedFile(
            path=path,
            status="recorded",
            reason=None,
            edited=False,
            resolved=True,
            suggestions=[
                results.suggestion(path, Remedy(["recorded"], {path: trees.entry_at(repo, merge.tree, path)}))
            ],
        )
        for path in recorded
        if path not in merge.conflicts
    ]


def _next(repo: Repository, ours: SeriesOperation | None) -> str | None:
    if ours:
        return ours.next_actions[0]
    command = worktree.gits_own_operation(repo)
    return git_command(command, "--continue") if command else None


_STYLES: dict[str, Style] = {"standing": "green", "recorded": "green", "suggested": "yellow", "open": "red"}
_SHOWN_LINES = 12


def show(out: Terminal, result: ResolveResult) -> lists.Hints:
    verb = out.did("Resolved", "Would resolve")
    if result.reviewed or result.guessed:
        marked = out.did("Marked", "Would mark")
        out.line(f"{marked} {count(len(result.reviewed), 'patch')} as reviewed.")
        lists.labelled(out, "still guessed", result.guessed)
        return [] if result.guessed else [(command_line("publish"), "to publish the series")]
    if not result.files:
        out.line("Nothing is in conflict.")
    elif result.accepting:
        done = sum(file.written and file.resolved for file in result.files)
        out.line(f"{verb} {count(done, 'file')}, which leaves {len(result.unmerged) or 'none'} in conflict.")
    else:
        tally = ", ".join(
            f"{number} {status}" for status, number in Counter(f.status for f in result.files).items()
        )
        out.line(f"{count(len(result.files), 'file')} in conflict: {tally}.")
        sides(out, result)
    for file in result.files:
        heading(out, file)
        for number, each in enumerate(file.hunks, 1):
            if not result.accepting:
                hunk(out, each, number, len(file.hunks))
            elif file.written and file.suggestions and each.suggestion is not None:
                _lines(out, f"line {each.line}", "green", each.suggestion)
    if result.explanation or result.further:
        out.gap()
        lists.text(out, "agent said", result.explanation)
        lists.labelled(out, "also changed", result.further)
    lists.findings(out, result.findings)
    return _hints(result)


def sides(out: Terminal, result: ResolveResult) -> None:
    if result.upstream_side == "theirs":
        out.line(("dim", "Ours is this branch, and theirs is what is merged into it."))
    else:
        out.line(
            ("dim", "Ours is upstream with what is applied so far, and theirs is the change being applied.")
        )


def heading(out: Terminal, file: ConflictedFile) -> None:
    out.gap()
    state: tuple[Style, str] = ("green", "resolved") if file.resolved else (_STYLES[file.status], file.status)
    out.line((state[0], f"{state[1]:<11}"), ("bold", file.path))
    lists.commits(out, "upstream", {each.commit: each.subject for each in file.upstream_commits})
    lists.commits(out, "own", {each.commit: each.subject for each in file.own_commits})
    if not file.written:
        lists.text(out, "because", file.reason)
    if file.edited:
        lists.text(out, "edited", "you have changed it since the stop, so it is not written")
    for each in file.suggestions[: 1 if file.written else None]:
        result = f"git show {each.blob[:10]}" if each.blob else "the file is deleted"
        others = [f"also changes {path}" for path in each.other_files]
        lists.labelled(out, "rule", [f"{each.rule}: {each.explanation}", result, *others])


def hunk(out: Terminal, shown: ShownHunk, number: int, total: int, limit: int = _SHOWN_LINES) -> None:
    out.gap()
    out.line(("cyan", f"    hunk {number} of {total}, at line {shown.line}"))
    _lines(out, "base", "dim", shown.base, limit)
    _lines(out, "ours", "red", shown.ours, limit)
    _lines(out, "theirs", "cyan", shown.theirs, limit)
    if shown.suggestion is not None:
        _lines(out, "suggestion", "green", shown.suggestion, limit)
        if total > 1 or limit != _SHOWN_LINES:
            lists.text(out, "because", shown.explanation)


def _lines(out: Terminal, label: str, style: Style, text: str, limit: int = _SHOWN_LINES) -> None:
    rows = (
        [f"| {row.removesuffix(chr(13))}" for row in text.removesuffix("\n").split("\n")]
        if text
        else ["(no lines)"]
    )
    if len(rows) > limit:
        rows[limit - 3 : -2] = [f"({len(rows) - limit + 1} more lines)"]
    for number, row in enumerate(rows):
        out.line(("dim", f"    {'' if number else label:<13}"), (style, row))


def _hints(result: ResolveResult) -> lists.Hints:
    waiting = [file for file in result.files if not file.resolved and not file.edited and not file.written]
    hints = []
    if any(file.suggestions or file.standing_answer for file in waiting):
        hints.append(
            (command_line("resolve", "--accept"), "to write and stage the first suggestion of each file")
        )
    if any(file.hunks for file in waiting):
        hints.append((command_line("resolve", "-i"), "to decide hunk by hunk"))
    if result.next_action:
        hints.append(
            (result.next_action, "once the files are resolved and added" if result.unmerged else "to go on")
        )
    return hints


COMMAND_LINE = CommandLine(interactive=True)


def _narrate(result: narration.Data) -> str:
    statuses = narration.tally(file["status"] for file in result["files"])
    return f"Files: {statuses}. {len(result['unmerged'])} still unmerged."


TOOL = Tool(
    "resolve",
    "paths accept choices",
    "At a conflict of any merge, rebase or cherry-pick: read each file's hunks, the commits behind "
    "them, and suggestions, which are guesses. Then `accept` writes and stages those, or `choices` your own "
    "answers.",
    _narrate,
    runs=True,
)
