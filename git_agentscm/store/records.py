"""A record is one file in a commit. The commit's parents keep alive every commit that the record names."""

import json
import tomllib
from collections.abc import Iterable
from typing import Literal, TypeVar

from pydantic import ValidationError

from git_agentscm.errors import Error
from git_agentscm.git import commits, trees
from git_agentscm.git.repository import Repository
from git_agentscm.model import Model, first_problem

PREFIX = "refs/agentscm"
FORMAT = 1
MAX_BYTES = 16 << 20


class Record(Model):
    format: Literal[1] = 1


RecordT = TypeVar("RecordT", bound=Record)


def write(repo: Repository, file: str, record: Record, parents: Iterable[str | None], message: str) -> str:
    """Commit `record` as TOML or JSON, by the ending of `file`. No ref moves."""
    if file.endswith(".toml"):
        import tomli_w

        text = tomli_w.dumps(record.model_dump(exclude_none=True))
    else:
        text = json.dumps(record.model_dump(), indent=1) + "\n"
    blob = repo.objects.write("blob", text.encode())
    tree = trees.edit(repo, None, {file: trees.Entry(trees.FILE, blob)})
    unique = list(dict.fromkeys(parent for parent in parents if parent))
    return commits.private_writer(repo).create(tree, unique, message + "\n")


def read(repo: Repository, commit: str, file: str, model: type[RecordT], where: str) -> RecordT:
    """The validated record in `commit`, which errors call `where`. It may have come from anyone."""
    info = repo.objects.info(f"{commit}:{file}")
    if info is None or info.kind != "blob":
        raise damaged(where, f"it has no {file}")
    if info.size > MAX_BYTES:
        raise damaged(where, f"{file} has {info.size} bytes, and the limit is {MAX_BYTES}")
    try:
        text = repo.objects.read(info.oid).decode("utf-8-sig")
        data = tomllib.loads(text) if file.endswith(".toml") else json.loads(text)
    except (ValueError, RecursionError) as error:
        raise damaged(where, f"{file}: {error}") from None
    version = data.get("format") if isinstance(data, dict) else None
    if not isinstance(version, int):
        raise damaged(where, f"{file} states no format")
    if version > FORMAT:
        raise Error(
            "unsupported_format",
            f"{where} has format {version}, and this release reads format {FORMAT}: upgrade git agentscm",
        )
    try:
        return model.model_validate(data)
    except ValidationError as error:
        raise damaged(where, "{}: {}: {}".format(file, *first_problem(error))) from None


def damaged(where: str, problem: str) -> Error:
    return Error("manifest_invalid", f"{where} is not a valid record: {problem}")
