"""The user's hooks and notes, run as git's own commands would run them."""

import os
from collections.abc import Mapping, Sequence

from git_agentscm.git.errors import Error, ErrorCode
from git_agentscm.git.process import Git, lines, readable
from git_agentscm.git.repository import Repository
from git_agentscm.git.text import without_credentials

_SHOWN = 40


class HookRefusal(Error):
    """A hook said no. Its output is in `causes`."""


def exists(repo: Repository, name: str) -> bool:
    """As a file, or in the configuration, where newer git also looks."""
    configured = any(key.startswith("hook.") for key in repo.settings)
    return configured or os.access(repo.hooks_folder / name, os.X_OK)


def execute(
    repo: Repository,
    name: str,
    *args: str,
    stdin: bytes = b"",
    env: Mapping[str, str] | None = None,
    place: Git | None = None,
) -> tuple[int, str]:
    """Run a hook if there is one, in the checkout `place` if given. Returns its status and all it printed."""
    if not exists(repo, name):
        return 0, ""
    git, hook = place or repo, repo.hooks_folder / name
    if repo.version >= (2, 40):
        (source := repo.scratch / "hook-input").write_bytes(stdin)
        feed = [f"--to-stdin={source}"] if stdin else []
        own = [f"{key}={value}" for key, value in repo.settings.items() if key.startswith("hook.")]
        settings = [w for each in (f"core.hooksPath={hook.parent}", *own) for w in ("-c", each) if place]
        done = git.attempt(*settings, "hook", "run", "--ignore-missing", *feed, name, "--", *args, env=env)
    elif os.access(hook, os.X_OK):
        # Through the shell, since git also runs a script that lacks a #! line.
        done = git.attempt("-c", '"$0" "$@"', str(hook), *args, stdin=stdin, env=env, program="sh")
    else:
        return 0, ""
    return done.returncode, without_credentials(readable(done.stdout + done.stderr))


def require(
    repo: Repository,
    name: str,
    *args: str,
    outcome: str,
    code: ErrorCode = "subprocess_failed",
    stdin: bytes = b"",
    env: Mapping[str, str] | None = None,
    place: Git | None = None,
) -> None:
    """Raise if the hook refuses. `outcome` tells the user what that has left undone."""
    status, said = execute(repo, name, *args, stdin=stdin, env=env, place=place)
    if status:
        from git_agentscm.git.error_details import SubprocessDetails

        raise HookRefusal(
            code,
            f"the {name} hook refused; {outcome}",
            causes=said.splitlines()[-_SHOWN:],
            details=SubprocessDetails(name, [], str(repo.cwd), status, said),
        )
    if said and (name, said) not in repo.hook_output:
        repo.hook_output.append((name, said))


def announce_rewrite(repo: Repository, pairs: Sequence[tuple[str, str]]) -> str | None:
    """Copy notes as `notes.rewriteRef` asks, then run `post-rewrite`. Returns what failed."""
    mapping = lines([f"{old} {new}" for old, new in pairs])
    problems = []
    if "notes.rewriteref" in repo.settings or "GIT_NOTES_REWRITE_REF" in repo.env:
        copied = repo.attempt("notes", "copy", "--for-rewrite=rebase", stdin=mapping)
        if copied.returncode:
            problems.append(f"copying notes: {readable(copied.stderr)}")
    status, said = execute(repo, "post-rewrite", "rebase", stdin=mapping)
    if status:
        problems.append(f"post-rewrite: {said or f'exit status {status}'}")
    return "; ".join(problems) or None
