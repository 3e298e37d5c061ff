"""Commit messages: their trailers, as `git interpret-trailers` finds them, and the hooks that judge them."""

import os
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from git_agentscm.git import hooks
from git_agentscm.git.process import Git
from git_agentscm.git.repository import Repository
from git_agentscm.git.text import BLANKS

_START, _END = "Agentscm-Start: .\n", "Agentscm-End: .\n"
_SKIP = "nothing was committed, and --no-verify skips it"


class Parts(NamedTuple):
    """`trailers` are the lines of the last paragraph, if git takes that for trailers."""

    text: str
    trailers: list[str]


def split(repo: Repository, message: str) -> Parts:
    """Git only marks where the trailers are. Its copy of them is not used, since it respells some."""
    message = message.strip(BLANKS) + "\n"
    if "\n\n" not in message.replace("\r", ""):
        return Parts(message.strip(BLANKS), [])
    # Away from the user's `trailer.*` settings, which can add trailers or run commands.
    bare = {"GIT_DIR": os.devnull, "GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1"}
    marks = ("--where=start", f"--trailer={_START}", "--where=end", f"--trailer={_END}")
    git = Git(repo.cwd, repo.env | bare)
    output = git.run("interpret-trailers", "--no-divider", "--if-exists=add", *marks, stdin=message.encode())
    marked = output.decode(errors="replace")
    start, end = len(marked.rpartition(_START)[0]), len(message) - len(marked.rpartition(_END)[2])
    if start >= end:
        return Parts(message.strip(BLANKS), [])
    rest = (message[:start].strip(BLANKS), message[end:].strip(BLANKS))
    return Parts("\n\n".join(filter(None, rest)), message[start:end].strip(BLANKS).split("\n"))


def joined(text: str, trailers: Iterable[str]) -> str:
    """A trailer that is there twice is kept once."""
    entries: list[str] = []
    for row in trailers:
        if entries and row[:1] in (" ", "\t"):
            entries[-1] += f"\n{row}"
        else:
            entries.append(row)
    return "\n\n".join(filter(None, [text.strip(BLANKS), "\n".join(dict.fromkeys(entries))])) + "\n"


def with_trailers(repo: Repository, message: str, rows: Sequence[str]) -> str:
    if not rows:
        return message
    text, trailers = split(repo, message)
    return joined(text, [*trailers, *rows])


def co_authors(author: str, others: Iterable[str]) -> list[str]:
    return [f"Co-authored-by: {other}" for other in dict.fromkeys(others) if other != author]


def vetted(repo: Repository, message: str) -> str:
    """The message of a new commit, as the commit-msg hook leaves it. Raises if that refuses."""
    if not repo.verifies or not hooks.exists(repo, "commit-msg"):
        return message
    (file := repo.scratch / "COMMIT_EDITMSG").write_bytes(message.encode(errors="replace"))
    hooks.require(repo, "commit-msg", str(file), env={"GIT_EDITOR": ":"}, outcome=_SKIP)
    return file.read_bytes().decode(errors="replace").strip(BLANKS) + "\n"


def vet_merge(repo: Repository, tree: str, parents: Sequence[str], branch: str | None) -> None:
    """Run pre-merge-commit in a checkout that is as `git merge` leaves one just before it commits."""
    if not repo.verifies or not hooks.exists(repo, "pre-merge-commit"):
        return
    from git_agentscm.git.checkout import disposable

    with disposable.checkout(repo, parents[0]) as git:
        quiet = ("-c", f"core.hooksPath={os.devnull}")
        if branch:
            git.run(*quiet, "checkout", "--quiet", "-B", branch)
        git.run(*quiet, "read-tree", "-m", "-u", parents[0], tree)
        (git.cwd / ".git" / "MERGE_HEAD").write_text("".join(f"{each}\n" for each in parents[1:]))
        hooks.require(repo, "pre-merge-commit", env={"GIT_EDITOR": ":"}, outcome=_SKIP, place=git)
