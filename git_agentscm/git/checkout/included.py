"""The ignored files that `.worktreeinclude` names for new worktrees. Many are secrets."""

import contextlib
import re
import shutil
from pathlib import Path

from git_agentscm.git.process import Git, lines
from git_agentscm.git.repository import Repository

FILE = ".worktreeinclude"


def copy(repo: Repository, source: Path, target: Path) -> list[str]:
    """Returns those that were left out. Nothing is overwritten, and no link is followed."""
    if not (source / FILE).is_file():
        return []
    old, new = repo.other_worktree(source), repo.other_worktree(target)
    named = _ignored(old, old.fields("ls-files", "-z", "--others", "--ignored", f"--exclude-from={FILE}"))
    plain = [
        path
        for path in named
        if all((top / path).resolve() == top.resolve() / path for top in (source, target))
        and (source / path).is_file()
        and not (target / path).exists()
    ]
    left = set(named)
    for path in _ignored(new, plain):
        with contextlib.suppress(OSError):
            (target / path).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy2(source / path, target / path)
            left.remove(path)
    _keep_ignored(new, repo.common_dir / "info/exclude")
    return sorted(left)


def _ignored(git: Git, paths: list[str]) -> list[str]:
    given = lines([f"./{path}" for path in paths], "\0")  # So that a leading colon is no magic.
    found = git.fields("--no-literal-pathspecs", "check-ignore", "-z", "--stdin", stdin=given, ok=(0, 1))
    return [path.removeprefix("./") for path in found]


def _keep_ignored(git: Git, exclude: Path) -> None:
    """Or else an agent that rewrites `.gitignore` would bring them into the next snapshot or commit."""
    rows = git.fields("status", "--porcelain", "-z", "--ignored=matching", "--untracked-files=normal")
    patterns = [re.sub(r"[][*?\\ ]", r"\\\g<0>", row[3:]) for row in rows if row.startswith("!! ")]
    listed = exclude.read_bytes().splitlines() if exclude.exists() else []
    wanted = ["/" + re.sub("[\r\n]", "?", each) for each in patterns]
    if missing := [each for each in wanted if lines([each], "") not in listed]:
        exclude.parent.mkdir(exist_ok=True)
        with exclude.open("ab") as file:
            file.write(lines(["", f"# Copied for {FILE}", *missing]))
