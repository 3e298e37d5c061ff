"""The user's hooks and notes, as `git rebase` treats them."""

import os
from collections.abc import Mapping, Sequence

from git_agentscm.git.process import lines, readable
from git_agentscm.git.repository import Repository


def execute(
    repo: Repository, name: str, *args: str, stdin: bytes = b"", env: Mapping[str, str] | None = None
) -> tuple[int, str]:
    """Run a hook if there is one. Returns its exit status and what it said."""
    if repo.version >= (2, 40):
        (source := repo.scratch / "hook-input").write_bytes(stdin)
        feed = [f"--to-stdin={source}"] if stdin else []
        done = repo.attempt("hook", "run", "--ignore-missing", *feed, name, "--", *args, env=env)
    elif os.access(hook := repo.git_path(f"hooks/{name}"), os.X_OK):
        # Through the shell, since git also runs a script that lacks a #! line.
        done = repo.attempt("-c", '"$0" "$@"', str(hook), *args, stdin=stdin, env=env, program="sh")
    else:
        return 0, ""
    return done.returncode, readable(done.stdout + done.stderr)


def run(repo: Repository, name: str, *args: str, stdin: bytes = b"") -> str | None:
    """What the hook said, if it failed."""
    status, said = execute(repo, name, *args, stdin=stdin)
    return said or f"exit status {status}" if status else None


def announce_rewrite(repo: Repository, pairs: Sequence[tuple[str, str]]) -> str | None:
    """Copy notes as `notes.rewriteRef` asks, then run `post-rewrite`. Returns what failed."""
    mapping = lines([f"{old} {new}" for old, new in pairs])
    problems = []
    if "notes.rewriteref" in repo.settings or "GIT_NOTES_REWRITE_REF" in repo.env:
        copied = repo.attempt("notes", "copy", "--for-rewrite=rebase", stdin=mapping)
        if copied.returncode:
            problems.append(f"copying notes: {readable(copied.stderr)}")
    if said := run(repo, "post-rewrite", "rebase", stdin=mapping):
        problems.append(f"post-rewrite: {said}")
    return "; ".join(problems) or None
