"""One versioned file in a commit. Hooks come through here, so it does without pydantic."""

import json
import time
from collections.abc import Iterable, Mapping
from typing import Any, Final

from git_agentscm.git import commits, parsing, trees
from git_agentscm.git.errors import Error, command_line, unmet
from git_agentscm.git.repository import Repository

PREFIX = "refs/agentscm"
FORMAT = 1
MAX_BYTES = 16 << 20
# The codes of the errors that say so of a record.
UNREADABLE: Final = ("manifest_invalid", "unsupported_format")


def write(
    repo: Repository, file: str, data: Mapping[str, object], parents: Iterable[str | None], message: str
) -> str:
    """Commit `data` as TOML or JSON, by the ending of `file`. No ref moves."""
    if file.endswith(".toml"):
        import tomli_w

        content = tomli_w.dumps(data).encode()
    else:
        content = json.dumps(data).encode() + b"\n"  # To indent it would take five times as long.
    if len(content) > MAX_BYTES:
        raise unmet(f"{file} would grow past the limit of {MAX_BYTES} bytes")
    return commit_files(repo, None, {file: blob(repo, content)}, parents, message + "\n")


def blob(repo: Repository, content: bytes) -> trees.Entry:
    return trees.Entry(trees.FILE, repo.objects.write("blob", content))


def commit_files(
    repo: Repository,
    base: str | None,
    files: Mapping[str, trees.Entry | None],
    parents: Iterable[str | None],
    message: str,
) -> str:
    """A commit of ours with the tree of the commit `base`, but for these files. No ref moves."""
    tree = trees.edit(repo, commits.tree_of(repo, base) if base else None, files)
    return commits.private_writer(repo).create(tree, list(dict.fromkeys(filter(None, parents))), message)


def read(repo: Repository, commit: str, file: str, where: str, newest: int = FORMAT) -> dict[str, Any]:
    """The document in `commit`, which errors call `where`. Only its format has been checked."""
    info = repo.objects.info(f"{commit}:{file}")
    if info is None or info.kind != "blob":
        raise damaged(where, f"it has no {file}")
    if info.size > MAX_BYTES:
        raise damaged(where, f"{file} has {info.size} bytes, and the limit is {MAX_BYTES}")
    parse = parsing.toml_table if file.endswith(".toml") else parsing.json_value
    try:
        data = parse(repo.objects.read(info.oid).decode("utf-8-sig"))
    except ValueError as error:
        raise damaged(where, f"{file}: {error}") from None
    if not isinstance(data, dict) or not isinstance(version := data.get("format"), int):
        raise damaged(where, f"{file} states no format")
    if version > newest:
        raise Error(
            "unsupported_format",
            f"{where} has format {version}, and this release reads format {newest}: upgrade git agentscm",
        )
    return data


def stamp(seconds: float) -> str:
    """Times in this form sort as text."""
    return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(seconds))


def now() -> str:
    return stamp(time.time())


def damaged(where: str, problem: str) -> Error:
    return Error(
        "manifest_invalid",
        f"{where} is not a valid record: {problem}",
        suggest=None if " on " in where else command_line("doctor"),
    )
