"""`resolve -i`: asking about each hunk in a terminal, and then giving `resolve` the answers."""

import sys
from collections.abc import Mapping
from pathlib import Path, PurePosixPath

import click

from git_agentscm.commands._resolve import display
from git_agentscm.commands._resolve.results import ConflictedFile, ResolveResult, ShownHunk
from git_agentscm.core.terminal import Terminal
from git_agentscm.git.errors import Error, invalid
from git_agentscm.git.merging import hunks, mergetool
from git_agentscm.git.repository import Repository
from git_agentscm.interfaces import respond
from git_agentscm.interfaces.protocol.dispatch import Caller, dispatch
from git_agentscm.interfaces.protocol.envelope import Mode, Success

_ANSWERS = {
    "s": "suggestion",
    "o": "ours",
    "t": "theirs",
    "b": "both",
    "e": "edit",
    "l": "leave",
    "q": "quit",
}


def ask(name: str, arguments: Mapping[str, object], mode: Mode, *, as_json: bool) -> int:
    if as_json or arguments.keys() - {"paths"} or not sys.stdin.isatty():
        problem = "-i needs a terminal, and takes only paths; programs give `choices` through the API"
        raise invalid(None, problem)
    response, out = dispatch(name, "execute", arguments, Caller()), Terminal(sys.stdout)
    if not isinstance(response, Success):
        return respond.as_text(response)
    assert isinstance(response.result, ResolveResult)
    if response.result.unmerged:
        display.sides(out, response.result)
    choices, accepted = list[dict[str, object]](), list[str]()
    for file in (each for each in response.result.files if not each.resolved):
        display.heading(out, file)
        if file.edited:
            continue
        as_a_whole = file.suggestions and (
            not file.hunks or file.suggestions[0].rule in ("recorded", "resolver")
        )
        if as_a_whole and click.confirm("Take it?", default=False):
            accepted.append(file.path)
            continue
        if not _of_file(out, file, choices):
            break
    out.gap()
    if not choices and not accepted:
        out.line("Nothing was changed.")
        return 0
    with Repository(Path.cwd()) as repo:
        paths = [str(repo.cwd / path) for path in {*accepted, *(str(each["path"]) for each in choices)}]
    answers = {"paths": paths, "choices": choices, "accept": bool(accepted)}
    return respond.to_command(name, answers, mode)


def _of_file(out: Terminal, file: ConflictedFile, choices: list[dict[str, object]]) -> bool:
    """Adds to `choices`. Returns False if the user has had enough."""
    if file.options:
        take = click.prompt("Take", type=click.Choice([*file.options, "leave", "quit"]))
        if take in file.options:
            choices.append({"path": file.path, "take": take})
        return bool(take != "quit")
    for number, hunk in enumerate(file.hunks, 1):
        if hunk.taken:
            continue
        display.hunk(out, hunk, number, len(file.hunks))
        offered = [key for key in _ANSWERS if key != "s" or hunk.suggestion is not None]
        question = ", ".join(f"[{key}]{_ANSWERS[key][1:]}" for key in offered)
        while True:
            take = _ANSWERS[click.prompt(question, type=click.Choice(offered), show_choices=False)]
            text = _edited(file.path, hunk) if take == "edit" else None
            if take != "edit" or text is not None:
                break
            out.line("The editor failed, or the text still has conflict markers or is not UTF-8.")
        if take == "quit":
            return False
        if take != "leave":
            choices.append(
                {"path": file.path, "hunk": number, "take": "text" if take == "edit" else take, "text": text}
            )
    return True


def _edited(path: str, hunk: ShownHunk) -> str | None:
    marked = f"<<<<<<< ours\n{hunk.ours}||||||| base\n{hunk.base}=======\n{hunk.theirs}>>>>>>> theirs\n"
    with Repository(Path.cwd(), prompts=True) as repo:
        file = repo.scratch / f"hunk{PurePosixPath(path).suffix}"
        file.write_bytes((marked if hunk.suggestion is None else hunk.suggestion).encode())
        try:
            mergetool.edit(repo, repo.scratch, [file.name])
            answer, sides = file.read_bytes(), (hunk.base.encode(), hunk.ours.encode(), hunk.theirs.encode())
            return None if hunks.has_new_markers(answer, *sides) else answer.decode("utf-8-sig")
        except (Error, UnicodeDecodeError):
            return None
