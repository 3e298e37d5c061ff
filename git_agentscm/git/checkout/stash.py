"""Setting uncommitted work aside, in git's own stash format."""

from git_agentscm.git import commits
from git_agentscm.git.errors import Error, git_command
from git_agentscm.git.repository import Repository


def create(repo: Repository) -> str | None:
    """A stash commit that no ref names yet. The files stay as they are."""
    try:
        return repo.text("stash", "create", "agentscm autostash") or None
    except Error:
        if not (intended := repo.fields("diff-files", "--diff-filter=A", "--name-only", "-z")):
            raise
        message = f"git cannot stash {intended[0]}, which `git add -N` has added; nothing has changed"
        add = git_command("add", *(f":(top,literal){path}" for path in intended[:20]))
        raise Error("dirty_worktree", message, suggest=add) from None


def without(repo: Repository, stash: str, taken: str) -> str | None:
    """The stash that the same files would make if the tree `taken`, all of it staged, had been committed."""
    whole = commits.read(repo, stash)
    index = commits.read(repo, whole.parents[1])
    if whole.tree == index.tree == taken:
        return None
    writer = commits.private_writer(repo)
    head = writer.copy(index, taken, index.parents)
    return writer.copy(whole, whole.tree, [head, writer.copy(index, index.tree, [head])])


def apply(repo: Repository, stash: str) -> bool:
    """Put the work back, staged as it was where that is possible. False if it conflicts."""
    for how in (["--index"], []):
        done = repo.attempt(*(args := ("stash", "apply", "--quiet", *how, stash)), env={"LANGUAGE": "en"})
        if done.returncode == 0:
            return True
        # Newer git also exits with 128 when the work merely does not fit, but says "error".
        if done.returncode < 0 or b"fatal: " in done.stderr:
            raise repo.failure(args, done.returncode, done.stderr)
    return False


def store(repo: Repository, stash: str) -> None:
    repo.run("stash", "store", "--quiet", "-m", "agentscm autostash", stash)
