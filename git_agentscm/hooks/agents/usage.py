"""Whether a repository uses us, told from a few files: an agent's hook runs on every edit, anywhere."""

import os

_SETTINGS = (".claude/settings.json", ".codex/hooks.json", ".cursor/hooks.json")


def worktree_of(path: str) -> str | None:
    """The top of the working tree that holds `path`, which need not exist."""
    while not os.path.exists(f"{path}/.git"):
        path, name = os.path.split(path)
        if not name:
            return None
    return path


def common_dir(top: str) -> str:
    git_dir = f"{top}/.git"
    if pointer := _content(git_dir).removeprefix(b"gitdir: ").rstrip(b"\r\n"):
        git_dir = os.path.join(top, os.fsdecode(pointer))
    return os.path.join(git_dir, os.fsdecode(_content(f"{git_dir}/commondir").rstrip(b"\r\n")))


def uses_us(top: str) -> bool:
    """It has our refs, settings or policy, or its own agent settings call us."""
    common = common_dir(top)
    marks = (f"{common}/refs/agentscm", f"{common}/agentscm/leases", f"{top}/.agentscm.toml")
    if any(map(os.path.exists, marks)):
        return True
    config = _content(f"{common}/config").lower()
    if b"[agentscm" in config or b"agentscmseries" in config:
        return True
    if any(b"agentscm hook agent" in _content(f"{top}/{file}") for file in _SETTINGS):
        return True
    return os.path.isdir(f"{common}/reftable") and _has_our_refs(top)


def _has_our_refs(top: str) -> bool:
    from pathlib import Path

    from git_agentscm.git.process import Git

    return bool(Git(Path(top), os.environ).run("for-each-ref", "--count=1", "refs/agentscm"))


def fired(common: str, client: str) -> str:
    """An empty file, whose time is that of the client's last hook."""
    return f"{common}/agentscm/fired/{client}"


def note_fired(top: str, client: str) -> None:
    os.makedirs(os.path.dirname(file := fired(common_dir(top), client)), exist_ok=True)
    with open(file, "wb"):
        os.utime(file)


def sharing(common: str) -> str:
    """An empty file, since whose time no hook of any session has found the sharing of conversations off."""
    return f"{common}/agentscm/conversations/sharing"


def _content(file: str) -> bytes:
    try:
        with open(file, "rb") as stream:
            return stream.read(1 << 20)
    except OSError:
        return b""
