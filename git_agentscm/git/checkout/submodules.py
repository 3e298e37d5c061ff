"""The submodules that a tree names, and where this clone has their commits. No URL is ever contacted."""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from git_agentscm.git import shell, trees
from git_agentscm.git.checkout import uncommitted
from git_agentscm.git.errors import Error, git_command, unmet
from git_agentscm.git.process import Git
from git_agentscm.git.repository import Repository

FILE = ".gitmodules"


class Submodule(NamedTuple):
    """`source` is a Git directory that has `commit`, if this clone or any of its worktrees has one."""

    path: str
    commit: str
    source: Path | None

    def is_checked_out(self, root: Path) -> bool:
        return (root / self.path / ".git").exists()


def of_tree(repo: Repository, tree: str) -> list[Submodule]:
    """Each comes before those that are nested in it."""
    if not trees.entry_at(repo, tree, FILE):
        return []
    homes = [repo.common_dir, *repo.common_dir.glob("worktrees/*")]
    homes += [each.path for each in uncommitted.checkouts(repo)]
    return list(_below(repo, shell.environment(repo), tree, homes))


def shortage(repo: Repository, named: Sequence[Submodule]) -> Error | None:
    """About the first of these whose commit this clone lacks."""
    if not (lacking := next((each for each in named if not each.source), None)):
        return None
    problem = f"the submodule {lacking.path} lacks the commit {lacking.commit[:10]}"
    fetch = git_command("-C", str(repo.cwd / lacking.path), "fetch")
    if not lacking.is_checked_out(repo.cwd):
        problem += "; check it out in a worktree that names it"
        fetch = git_command("submodule", "update", "--init", "--recursive", "--checkout")
    return unmet(problem, fetch)


def _below(git: Git, env: dict[str, str], tree: str, homes: Sequence[Path]) -> Iterator[Submodule]:
    """`homes` are the Git directories and working trees of the repository that has `tree`."""

    def at(git_dir: Path) -> Git:
        return Git(git.cwd, env | {"GIT_DIR": str(git_dir), "GIT_WORK_TREE": str(git.cwd)})

    asked = ("config", "--blob", f"{tree}:{FILE}", "-z", "--get-regexp", r"^submodule\..*\.path$")
    rows = (row.partition("\n") for row in git.fields(*asked, ok=(0, 1, 128)))
    names = {path: key.removeprefix("submodule.").removesuffix(".path") for key, _, path in rows}
    for path, (mode, commit) in trees.files(git, tree).items() if names else ():
        if mode != trees.SUBMODULE or path not in names:
            continue
        inner = [place for home in homes for place in (home / "modules" / names[path], home / path)]
        git_dirs = (place / ".git" if (place / ".git").exists() else place for place in inner)
        found = (_source(at(each), commit) for each in git_dirs if (each / "HEAD").exists() or each.is_file())
        source = next(filter(None, found), None)
        yield Submodule(path, commit, source)
        if source:
            nested = _below(at(source), env, commit, [source, *inner])
            yield from (each._replace(path=f"{path}/{each.path}") for each in nested)


def _source(git: Git, commit: str) -> Path | None:
    asked = ("rev-parse", "--path-format=absolute", "--git-common-dir", f"{commit}^{{commit}}", "--")
    done = git.attempt(*asked)
    return None if done.returncode else Path(os.fsdecode(done.stdout.splitlines()[0]))
