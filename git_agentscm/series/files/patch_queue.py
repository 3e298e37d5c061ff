"""The branch on which a folder's patches are commits, while the branch that tracks it stays unpatched."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from git_agentscm.core.forks.binding import QUEUE
from git_agentscm.git import commits, history, refs, trees
from git_agentscm.git.checkout import worktree
from git_agentscm.git.checkout.paths import PathSet
from git_agentscm.git.disk import spelling
from git_agentscm.git.error_details import PathDetails
from git_agentscm.git.errors import Error, command_line, unmet
from git_agentscm.git.repository import Repository
from git_agentscm.series.model import current, operation
from git_agentscm.series.model.record import Series
from git_agentscm.series.model.upstream import NewBase


def is_packaging(repo: Repository, branch: str, place: Path, *, rebasing: bool) -> bool:
    """Whether the branch tracks the folder, or the debian/ around it, and must not get its patches.

    One that was made a series on purpose does get them, unless that rewrites it or it is a Debian package.
    """
    if repo.cwd not in spelling.real(place).parents:
        return False
    path, stored = spelling.real(place).relative_to(repo.cwd), current.find(repo, branch)
    is_debians = path.parent.name == "debian"
    if not repo.objects.info(f"{refs.HEADS}{branch}:{path.parent if is_debians else path}"):
        return False
    return not stored or (not stored.record.folder and (rebasing or is_debians))


def refuse_rewrite(repo: Repository, onto: NewBase | None) -> None:
    """Other patches than the package's own would make a series of its branch, and rebase that."""
    if onto and repo.objects.info("HEAD:debian/patches") and not repo.objects.info(f"{onto.commit}:debian"):
        message = "this is a packaging branch, which is never rewritten: import its own patches first"
        raise unmet(message, command_line("import", "debian/patches"))


def release(repo: Repository, packaging: str, wanted: NewBase | None) -> NewBase:
    """The packaging branch stands for the release that it has, as the patches must apply there."""
    tip = NewBase(packaging, current.tip_of(repo, packaging))
    if not wanted:
        return tip
    differing = repo.fields("diff-tree", "--name-only", "-z", wanted.commit, tip.commit)
    return tip if differing == ["debian"] else wanted


def refuse_outdated(repo: Repository, home: str, series: Series, packaging: str) -> None:
    """If the queue rests on an earlier commit of the packaging branch, its files may not apply there now."""
    tip = current.tip_of(repo, home)
    if repo.objects.info(f"{series.base}:{packaging}") and history.reaches(repo, [tip], series.base):
        base, *later = (commits.tree_of(repo, each) for each in (series.base, series.tip, tip))
        patched, moved = (trees.changed(repo, base, tree).keys() for tree in later)
        if paths := sorted(path for path in patched & moved if not PathSet([packaging]).covers(path)):
            message = f"{home} has changed {paths[0]} since, so rebase {series.branch} before the export"
            raise unmet(message, command_line("rebase"), details=PathDetails(paths))


@contextmanager
def switched(repo: Repository, branch: str, start: str | None = None) -> Iterator[None]:
    """HEAD goes to the branch, which is made at `start` if that is given. A refusal takes that back."""
    was, ref = refs.current_branch(repo), refs.HEADS + branch
    old, head = refs.get(repo, ref), repo.resolve("HEAD")
    if was == branch and start in (None, old):
        yield
        return
    _switch(repo, branch, start)
    try:
        yield
    except Error:
        if was and not operation.unfinished(repo, None):
            if head:
                _switch(repo, was, head if was == branch else None)
            else:
                worktree.switch(repo, "HEAD", trees.empty(repo))
            if not old and start and refs.get(repo, ref) == start:
                refs.swap(repo, [(ref, start, None)], "refused import")
        raise


def leave(repo: Repository, branch: str) -> None:
    """After the import that made a queue was given up. The queue stays if it has been worked on."""
    home = branch.removeprefix(QUEUE)
    if home != branch == refs.current_branch(repo) and refs.get(repo, refs.HEADS + home):
        with suppress(Error):
            _switch(repo, home, None)
            repo.run("branch", "--delete", branch)


def _switch(repo: Repository, branch: str, start: str | None) -> None:
    if start and not repo.resolve("HEAD"):  # On a branch without commits, git would overwrite ignored files.
        worktree.refuse_obstacles(repo, trees.empty(repo), start)
    where = ("--no-track", "-C", branch, start) if start else ("--no-guess", branch)
    repo.run("switch", "--quiet", "--no-overwrite-ignore", *where)
    vars(repo).pop("head_ref", None)
