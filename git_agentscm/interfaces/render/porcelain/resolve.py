from collections import Counter

from git_agentscm.git.errors import command_line, count
from git_agentscm.interfaces.render import lists
from git_agentscm.interfaces.terminal import Style, Terminal
from git_agentscm.porcelain.resolve.results import ConflictedFile, ResolveResult, ShownHunk

_STYLES: dict[str, Style] = {"recorded": "green", "suggested": "yellow", "open": "red"}
_SHOWN_LINES = 12


def resolve(out: Terminal, result: ResolveResult) -> lists.Hints:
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
    if any(file.suggestions for file in waiting):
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
