"""`resolve` in a terminal: a line for each file, and then the hunks."""

from collections import Counter
from difflib import SequenceMatcher
from itertools import groupby

from git_agentscm.commands._resolve.results import ConflictedFile, ResolveResult, ShownHunk
from git_agentscm.core import lists
from git_agentscm.core.terminal import Hints, Style, Terminal, padded, width
from git_agentscm.git.errors import command_line, count

_STYLES: dict[str, Style] = {"suggested": "yellow", "open": "red"}
# The hunks of several files follow unasked only if their sides have no more lines than this.
_SHORT = 40
_CONTEXT = 2


def show(out: Terminal, result: ResolveResult) -> Hints:
    if result.reviewed or result.guessed:
        marked = out.did("Marked", "Would mark")
        out.line(f"{marked} {count(len(result.reviewed), 'patch')} as reviewed.")
        out.labelled("still guessed", result.guessed)
        return [] if result.guessed else [(command_line("publish"), "to publish the series")]
    out.line(_headline(out, result))
    columns = max((width(file.path) for file in result.files), default=0)
    for file in result.files:
        out.line(_state(file), padded(file.path, min(columns, 40)), ("dim", f"  {_summary(file)}"))
    sizes = (len(_rows(each.ours + each.theirs)) for file in result.files for each in file.hunks)
    detailed = result.by_name or len(result.files) == 1 or sum(sizes) <= _SHORT
    if result.accepting:
        for file in (
            file for file in result.files if file.written and not (file.chosen or file.standing_answer)
        ):
            _accepted(out, file)
    elif detailed and result.files:
        sides(out, result)
        for file in result.files:
            heading(out, file)
            for number, each in enumerate(file.hunks, 1):
                if not each.taken:
                    hunk(out, each, number, len(file.hunks))
    if result.explanation or result.diff:
        out.gap()
        out.diff(result.diff, "    ")
        out.text("agent said", result.explanation)
    lists.findings(out, result.findings)
    return _hints(result, detailed=detailed and not result.accepting)


def _headline(out: Terminal, result: ResolveResult) -> str:
    if not result.files:
        return "Nothing is in conflict."
    if not result.accepting:
        tally = Counter(file.status for file in result.files)
        statuses = ", ".join(f"{number} {status}" for status, number in tally.items())
        return f"{count(len(result.files), 'file')} in conflict: {statuses}."
    written = Counter(file.resolved for file in result.files if file.written)
    done = count(written[True], "file") + (f" and part of {written[False]} more" if written[False] else "")
    left = len(result.unmerged) or "none"
    return f"{out.did('Resolved', 'Would resolve')} {done}, which leaves {left} in conflict."


def _state(file: ConflictedFile) -> tuple[Style, str]:
    state = "resolved" if file.resolved else file.status
    return _STYLES.get(state, "green"), f"{state:<11}"


def _summary(file: ConflictedFile) -> str:
    if file.edited:
        return "you have changed it since the stop, so it is not written"
    if file.chosen:
        return "as you chose"
    if file.suggestions:
        return ", ".join(file.suggestions[0].rules)
    if answered := sum(each.suggestion is not None for each in file.hunks):
        how = "taken" if any(each.taken for each in file.hunks) else "suggested"
        return f"{answered} of {count(len(file.hunks), 'hunk')} {how}"
    return f"no suggestion for {count(len(file.hunks), 'hunk')}" if file.hunks else file.reason or ""


def _accepted(out: Terminal, file: ConflictedFile) -> None:
    """A guess is shown however long it is, since nothing asks for a review of it later."""
    out.paragraph(("bold", file.path))
    _suggestions(out, file, limit=1)
    for each in file.hunks:
        if each.suggestion is not None:
            _lines(out, f"line {each.line}", "green", each.suggestion, each.base)


def sides(out: Terminal, result: ResolveResult) -> None:
    out.gap()
    if result.upstream_side == "theirs":
        out.line(("dim", "Ours is this branch, and theirs is what is merged into it."))
    else:
        out.line(
            ("dim", "Ours is upstream with what is applied so far, and theirs is the change being applied.")
        )


def heading(out: Terminal, file: ConflictedFile) -> None:
    out.paragraph(_state(file), ("bold", file.path))
    lists.commits(out, "upstream", {each.commit: each.subject for each in file.upstream_commits})
    lists.commits(out, "own", {each.commit: each.subject for each in file.own_commits})
    out.text("because", file.reason)
    out.text("edited", _summary(file) if file.edited else None)
    _suggestions(out, file)
    out.labelled("choices", [f"{take}: {what}" for take, what in file.options.items()])


def _suggestions(out: Terminal, file: ConflictedFile, limit: int | None = None) -> None:
    for each in file.suggestions[:limit]:
        result = f"git show {each.blob[:10]}" if each.blob else "the file is deleted"
        others = [f"also changes {path}" for path in each.other_files]
        out.labelled("rule", [f"{each.rule}: {each.explanation}", result, *others])


def hunk(out: Terminal, shown: ShownHunk, number: int, total: int) -> None:
    out.paragraph(("cyan", f"    hunk {number} of {total}, at line {shown.line}"))
    _lines(out, "base", "dim", shown.base, shown.ours, shown.theirs)
    _lines(out, "ours", "red", shown.ours, shown.base)
    _lines(out, "theirs", "cyan", shown.theirs, shown.base)
    if shown.suggestion is not None:
        _lines(out, "suggestion", "green", shown.suggestion, shown.base)
        out.text("because", shown.explanation if total > 1 else None)


def _lines(out: Terminal, label: str, style: Style, text: str, *others: str) -> None:
    for number, row in enumerate(excerpt(text, *others)):
        out.line(("dim", f"    {'' if number else label:<13}"), (style, row))


def excerpt(text: str, *others: str) -> list[str]:
    """Only lines that each of `others` has too, and that are not near a difference, are left out."""
    rows, near, shown = _rows(text), set[int](), list[str]()
    for other in others:
        for kind, start, end, _, _ in SequenceMatcher(None, rows, _rows(other)).get_opcodes():
            if kind != "equal":
                near.update(range(start - _CONTEXT, end + _CONTEXT))
    for is_near, numbers in groupby(range(len(rows)), near.__contains__):
        run = ["| " + rows[number].removesuffix("\r") for number in numbers]
        shown += run if is_near or len(run) <= _CONTEXT else [f"({len(run)} unchanged lines)"]
    return shown or ["(no lines)"]


def _rows(text: str) -> list[str]:
    return text.removesuffix("\n").split("\n") if text else []


def _hints(result: ResolveResult, *, detailed: bool) -> Hints:
    waiting = [file for file in result.files if not file.resolved and not file.edited]
    hunks = [each for file in waiting for each in file.hunks if not each.taken]
    hints = []
    if waiting and not detailed:
        hints.append((command_line("resolve", "PATH"), "to see a file's hunks, and the commits behind them"))
    if any(each.code == "answer_untrusted" for each in result.findings):
        hints.append((command_line("trust"), "to allow the standing answer's command"))
    suggested = any(file.suggestions or (file.standing_answer and not result.accepting) for file in waiting)
    if suggested or any(each.suggestion is not None for each in hunks):
        hints.append((command_line("resolve", "--accept"), "to take every suggestion, and leave the rest"))
    for takes in dict.fromkeys("|".join(file.options) for file in waiting if file.options):
        hints.append((f"{command_line('resolve', '--take')} {takes} PATH", "to decide a whole file"))
    if hunks:
        hints.append((command_line("resolve", "-i"), "to decide hunk by hunk"))
    if result.next_action:
        hints.append(
            (result.next_action, "once the files are resolved and added" if result.unmerged else "to go on")
        )
    return hints
