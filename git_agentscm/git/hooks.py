"""The user's hooks and notes, as `git rebase` treats them."""

import os
from collections.abc import Sequence

from git_agentscm.git.process import lines, readable
from git_agentscm.git.repository import Repository


def run(repo: Repository, name: str, *args: str, stdin: bytes = b"") -> str | None:
    """Run a hook if there is one. Returns what it said if it failed."""
    if repo.version >= (2, 40):
        (source := repo.scratch / "hook-input").write_bytes(stdin)
        feed = [f"--to-stdin={source}"] if stdin else []
        done = repo.attempt("hook", "run", "--ignore-missing", *feed, name, "--", *args)
    elif os.access(hook := repo.git_path(f"hooks/{name}"), os.X_OK):
        # Through the shell, since git also runs a script that lacks a #! line.
        done = repo.attempt("-c", '"$0" "$@"', str(hook), *args, stdin=stdin, program="sh")
    else:
        return None
    return (
        readable(done.stdout + done.stderr) or f"exit status {done.returncode}" if done.returncode else None
    )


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
