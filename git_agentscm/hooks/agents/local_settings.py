"""Claude Code's settings for this clone alone.

It ignores the permissions in a project's shared settings until its user has trusted the folder, which
`claude -p` never asks. Whoever runs `hook install` grants them here, for this clone and all its worktrees.
"""

from pathlib import Path

from git_agentscm.git.checkout import uncommitted
from git_agentscm.git.repository import Repository
from git_agentscm.hooks.agents import permissions, settings
from git_agentscm.hooks.installed_files import HookEdit

_FILE = ".claude/settings.local.json"
_EXCLUDED = f"/{_FILE}\n".encode()


def install(repo: Repository) -> list[HookEdit]:
    text, found = settings.read(file := _file(repo))
    if not (edit := settings.edit(file, text, found, permissions.granted(found))):
        return []
    exclude, listed = _exclude(repo)
    if _EXCLUDED in listed:
        return [edit]
    return [HookEdit(exclude, listed.removesuffix(b"\n") + b"\n" + _EXCLUDED if listed else _EXCLUDED), edit]


def uninstall(repo: Repository) -> list[HookEdit]:
    text, found = settings.read(file := _file(repo))
    if not (edit := settings.edit(file, text, found, rest := permissions.revoked(found))):
        return []
    exclude, listed = _exclude(repo)
    return [edit] if rest else [HookEdit(file), HookEdit(exclude, listed.replace(_EXCLUDED, b""))]


def _file(repo: Repository) -> Path:
    return (uncommitted.checkouts(repo)[0].path / _FILE).resolve()


def _exclude(repo: Repository) -> tuple[Path, bytes]:
    file = (repo.common_dir / "info" / "exclude").resolve()
    return file, file.read_bytes() if file.exists() else b""
