"""Reading what StGit and forkctl know of commits that exist already."""

import codecs
from pathlib import Path
from typing import Annotated, Literal, TypeVar

from pydantic import BaseModel, Field, ValidationError

from git_agentscm.git import parsing
from git_agentscm.git.errors import Error, invalid, not_found, unmet
from git_agentscm.git.repository import Repository
from git_agentscm.series.files import sources
from git_agentscm.series.model.record import (
    Kind,
    Line,
    Metadata,
    PatchCheck,
    PatchName,
    RequiredText,
    Script,
    TreePath,
)
from git_agentscm.store.model import Oid, problem_of

_MAX_BYTES = 2 << 20


class _Foreign(BaseModel, defer_build=True):
    """Another tool's record, of which only what we use is checked."""


class _StgitPatch(_Foreign):
    oid: Oid


class Stack(_Foreign):
    version: Literal[5]
    applied: list[str]
    unapplied: list[str]
    hidden: list[str]
    patches: dict[str, _StgitPatch]


class _Check(_Foreign):
    name: PatchName
    run: Script
    glob: list[Line] = []
    at: Literal["stack", "patch"] = "stack"


class ForkctlPatch(_Foreign):
    name: Line
    kind: Kind = "source"
    purpose: str | None = None
    upstream_status: str | None = None
    drop_when: str | None = None
    scope: list[Line] | None = None
    checks: list[_Check] = []

    @property
    def trailers(self) -> dict[str, str | None]:
        return {"purpose": self.purpose, "upstream_status": self.upstream_status, "drop_when": self.drop_when}

    @property
    def metadata(self) -> Metadata:
        checks = [
            PatchCheck(name=c.name, run=c.run, glob=c.glob, at="patch" if c.at == "patch" else "series")
            for c in self.checks
        ]
        return Metadata(kind=self.kind, scope=self.scope, checks=checks)


class _Disabled(_Foreign):
    patch: ForkctlPatch
    commit: Oid
    position: Annotated[int, Field(ge=0)] = 0
    reason: str = ""


class _Documents(_Foreign):
    ledger: TreePath | None = None
    exports: TreePath | None = None


class _Contracts(_Foreign):
    required_text: list[RequiredText] = []


class ForkctlManifest(_Foreign):
    version: Literal[1] = Field(alias="schema")
    documents: _Documents = Field(default_factory=_Documents)
    bookkeeping_patch: Line | None = None
    patches: list[ForkctlPatch]
    disabled_patches: list[_Disabled] = []
    contracts: _Contracts = Field(default_factory=_Contracts)


def stgit(repo: Repository, branch: str) -> Stack:
    name = f"refs/stacks/{branch}:stack.json"
    if not (info := repo.objects.info(name)) or info.size > 8 * _MAX_BYTES:
        raise not_found(f"{branch} has no stack of StGit 1.0 or newer", "git for-each-ref refs/stacks")
    stack = _read(Stack, repo.objects.read(name), name)
    if unknown := {*stack.applied, *stack.unapplied, *stack.hidden} - stack.patches.keys():
        raise invalid("source", f"{name} has no commit for {min(unknown)}")
    return stack


def forkctl(file: Path) -> ForkctlManifest:
    text = sources.raw_file(file, _MAX_BYTES).removeprefix(codecs.BOM_UTF8)
    return _read(ForkctlManifest, text, str(file))


def _yaml(text: bytes, file: str) -> object:
    try:
        import yaml
    except ImportError:
        raise unmet("reading YAML needs the extra `forkctl`", "pip install pyyaml") from None
    try:
        depth = 0
        for event in yaml.parse(text, yaml.SafeLoader):
            depth += isinstance(event, yaml.CollectionStartEvent) - isinstance(event, yaml.CollectionEndEvent)
            if depth > parsing.MAX_DEPTH:
                raise invalid("source", f"{file} cannot be imported: {parsing.TOO_DEEP}")
            if isinstance(event, yaml.AliasEvent):
                raise invalid("source", f"{file} has an alias, which forkctl does not allow")
        # Every scalar stays text, since YAML 1.1 would make a number of a commit id, and false of `no`.
        data = yaml.load(text, yaml.BaseLoader)
    except yaml.YAMLError as error:
        raise invalid("source", f"{file} is not YAML: {' '.join(str(error).split())}") from None
    return data | {"schema": 1} if isinstance(data, dict) and data.get("schema") == "1" else data


ForeignT = TypeVar("ForeignT", bound=_Foreign)


def _read(model: type[ForeignT], text: bytes, where: str) -> ForeignT:
    try:
        data = parsing.json_value(text) if where.lower().endswith(".json") else _yaml(text, where)
    except ValueError as error:
        raise invalid("source", f"{where} is not JSON: {error}") from None
    if not isinstance(data, dict):
        raise Error("manifest_invalid", f"{where} cannot be imported: it has no fields, such as `patches`")
    try:
        return model.model_validate(data)
    except ValidationError as error:
        raise Error("manifest_invalid", f"{where} cannot be imported: {problem_of(error)}") from None
