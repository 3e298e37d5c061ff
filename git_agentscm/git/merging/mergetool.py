"""The user's editor and merge tool, on files in a folder of ours. No real index or worktree is touched."""

import subprocess
from collections.abc import Mapping, Sequence
from pathlib import Path

from git_agentscm.git import trees
from git_agentscm.git.errors import Error
from git_agentscm.git.merging.merge import Stages
from git_agentscm.git.process import Git, lines, readable
from git_agentscm.git.repository import Repository
from git_agentscm.git.trees import Entry


def edit(repo: Repository, folder: Path, paths: Sequence[str]) -> None:
    editor = repo.text("var", "GIT_EDITOR")
    command = ["sh", "-c", f'{editor} "$@"', editor, *(str(folder / path) for path in paths)]
    _interact(repo, Git(folder, repo.env), "the editor", command)


def merge_with_tool(
    repo: Repository, folder: Path, conflicts: Mapping[str, Stages]
) -> dict[str, Entry | None]:
    """What `git mergetool` makes of each path; None if it deletes the file."""
    git = repo.with_files(folder)
    off = (
        "core.sparseCheckout",
        "core.splitIndex",
        "core.fsmonitor",
        "core.autocrlf",
        "mergetool.keepBackup",
    )
    settings = [word for name in off for word in ("-c", f"{name}=false")]
    rows = [
        f"{e.mode} {e.oid} {stage}\t{path}" for path, some in conflicts.items() for stage, e in some.items()
    ]
    git.run(*settings, "update-index", "-z", "--index-info", stdin=lines(rows, "\0"))
    _interact(
        repo, git, "git mergetool", ["git", "--literal-pathspecs", *settings, "mergetool", "--", *conflicts]
    )
    tree = git.text(*settings, "write-tree")
    return {path: trees.entry_at(repo, tree, path) for path in conflicts}


def _interact(repo: Repository, place: Git, name: str, command: Sequence[str]) -> None:
    """It gets the terminal if there is one, and otherwise can ask nothing."""
    done = subprocess.run(
        command,
        cwd=place.cwd,
        env=place.env,
        input=None if repo.prompts else b"",
        capture_output=not repo.prompts,
    )
    if done.returncode:
        said = [] if repo.prompts else readable(done.stdout + done.stderr).splitlines()[-10:]
        raise Error(
            "subprocess_failed", f"{name} exited with {done.returncode}, so nothing changed", causes=said
        )
