"""A branch and a worktree for new work, set up as the target's policy says."""

import hashlib
import json
import os
from pathlib import Path
from typing import Literal

from git_agentscm.changes import rules
from git_agentscm.core import base
from git_agentscm.core.command import Context
from git_agentscm.git import history, refs, shell, text
from git_agentscm.git.checkout import included, stamps, uncommitted
from git_agentscm.git.disk import spelling
from git_agentscm.git.errors import command_line, invalid, unmet
from git_agentscm.git.process import Git, readable
from git_agentscm.git.repository import Repository
from git_agentscm.store import cache, trust
from git_agentscm.store.model import Model, Oid

# In a worktree's git directory: the stamps of the files that its set-up has written.
_MADE = "agentscm-set-up.json"


class NewWorktree(Model):
    """It begins at `commit`. `setup` is what became of the policy's command, and null if there is none."""

    path: str
    branch: str
    commit: Oid
    detached: bool = False
    setup: Literal["passed", "failed", "untrusted"] | None = None


def choose(ctx: Context, title: str, branch: str | None, place: str | None) -> NewWorktree:
    """Beside the main worktree, under names that are free unless they were given."""
    repo, known = ctx.repo, base.listing(ctx.repo)
    target = base.find_base(repo, known, None)
    if branch and refs.HEADS + branch in known:
        raise unmet(f"the branch {branch} exists", "git worktree list")
    taken = {base.branch_name(ref).partition("/")[0] for ref in known}
    branch = branch or _free_name(repo, text.slug(title), taken)
    return _placed(repo, branch, _newest(ctx, target, known), place, branch)


def choose_for(ctx: Context, branch: str, commit: str, place: str | None) -> NewWorktree:
    """For a change that exists. Its branch is neither moved, nor taken from another worktree."""
    repo, ref = ctx.repo, refs.HEADS + branch
    new = _placed(repo, branch, commit, place, _free_name(repo, branch.replace("/", "-"), set()))
    is_other = refs.get(repo, ref) not in (None, commit)
    return new.replacing(detached=is_other or bool(uncommitted.checked_out(repo, ref)))


def _beside(repo: Repository, name: str) -> Path:
    home = repo.common_dir if repo.bare else uncommitted.checkouts(repo)[0].path
    return home.with_name(f"{home.name.removesuffix('.git')}-{name.replace('/', '-')}")


def _free_name(repo: Repository, wanted: str, taken: set[str]) -> str:
    start = _beside(repo, "")
    folders = (each.name for each in start.parent.iterdir() if each.name.startswith(start.name))
    taken = taken | {each.removeprefix(start.name) for each in folders}
    return text.claim_name(wanted, taken | set(map(spelling.folded, taken)))


def _placed(repo: Repository, branch: str, commit: str, place: str | None, name: str) -> NewWorktree:
    if not refs.is_valid(repo, refs.HEADS + branch):
        raise invalid("branch", f"{branch} cannot be the name of a branch")
    refs.refuse_other_spelling(repo, refs.HEADS + branch)
    path = spelling.real(repo.start / place) if place else _beside(repo, name)
    if path.exists() and (not path.is_dir() or any(path.iterdir())):
        raise unmet(f"{path} exists, and is not an empty folder")
    rules.of_target(repo)  # So that a policy with a mistake is refused before anything is made.
    return NewWorktree(path=str(path), branch=branch, commit=commit)


def _newest(ctx: Context, target: base.Base, known: dict[str, base.Ref]) -> str:
    """The local branch, if it has all of the remote's and further landings."""
    local = known.get(refs.HEADS + target.branch)
    return (
        local.commit if local and history.reaches(ctx.repo, [local.commit], target.commit) else target.commit
    )


def make(ctx: Context, new: NewWorktree) -> None:
    if new.detached:
        words = ["--detach", "--", new.path, new.commit]
    elif refs.get(ctx.repo, refs.HEADS + new.branch) == new.commit:
        words = ["--", new.path, new.branch]
    else:
        words = ["--no-track", "-b", new.branch, "--", new.path, new.commit]
    ctx.repo.other_worktree(ctx.repo.cwd).run("worktree", "add", "--quiet", *words)


def set_up(ctx: Context, new: NewWorktree, work_id: str | None) -> NewWorktree:
    """A bare repository has no main worktree, so there the files come from the one that we are in."""
    is_bare = ctx.repo.settings.get("core.bare") == "true"
    home = ctx.repo.cwd if is_bare else uncommitted.checkouts(ctx.repo)[0].path
    if left := included.copy(ctx.repo, home, Path(new.path)):
        why = "Only plain files that the new worktree lacks and ignores are copied"
        ctx.notice("files_left_out", f"{why}. Left out ({len(left)}): {', '.join(left[:5])}")
    wanted = rules.of_target(ctx.repo).work
    if not wanted.setup:
        return new
    if not trust.is_trusted(ctx.repo, wanted.setup):
        advice = f"`{command_line('trust')}` shows it, and with -y accepts it for the next worktree"
        ctx.notice(
            "setup_not_run", f"The policy's set-up command is not trusted here, and did not run: {advice}."
        )
        return new.replacing(setup="untrusted")
    ctx.progress("Setting up", 0, 1)
    told = {
        "AGENTSCM_WORKTREE": new.path,
        "AGENTSCM_MAIN_WORKTREE": str(home),
        "AGENTSCM_WORK": work_id or "",
    }
    place = Git(Path(new.path), shell.environment(ctx.repo) | told)
    there = ctx.repo.at(place.cwd)
    edits = _contents(there).items() - made_by_setup(there).items()
    ended = shell.run(place, wanted.setup, wanted.timeout, stop=ctx.stop)
    cache.replace(there.git_dir / _MADE, json.dumps(dict(_contents(there).items() - edits)).encode())
    if not ended.well:
        ctx.notice("hook_output", f"The set-up command failed:\n{readable(ended.output[-4000:])}")
    return new.replacing(setup="passed" if ended.well else "failed")


def made_by_setup(repo: Repository) -> dict[str, str]:
    """The stamps of this worktree's uncommitted files that are still as its set-up command left them."""
    if not (file := repo.git_dir / _MADE).exists():
        return {}
    made = json.loads(file.read_bytes())
    return {path: stamp for path, stamp in _contents(repo).items() if path and made.get(path) == stamp}


def _contents(repo: Repository) -> dict[str, str]:
    """Stamps that stay when a file is written again as it was, as by a build that repeats the set-up."""
    for path in (found := stamps.take(repo)):
        if (file := repo.cwd / path).is_file() and not file.is_symlink() and os.access(file, os.R_OK):
            with file.open("rb") as stream:
                found[path] = f"{file.stat().st_mode} {hashlib.file_digest(stream, 'sha256').hexdigest()}"
    return found
