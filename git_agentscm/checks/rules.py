"""The `[checks]` and `[gates]` of `.agentscm.toml`."""

import hashlib
import re
from typing import Annotated, Any, Self, TypeVar

from pydantic import AfterValidator, BeforeValidator, ConfigDict, Field, ValidationError, model_validator

from git_agentscm.core import globs, policy
from git_agentscm.git.error_details import Assurance
from git_agentscm.git.errors import Error
from git_agentscm.git.repository import Repository
from git_agentscm.store import unions
from git_agentscm.store.model import Model, Name, first_problem, seconds


def _script(text: str) -> str:
    if not text.strip() or "\0" in text:
        raise ValueError("a command cannot be empty, or have a NUL")
    return text


def checked_globs(given: list[str]) -> list[str]:
    try:
        return globs.checked(given, "inputs")
    except Error as error:
        raise ValueError(error.message) from None


def _signer(line: str) -> str:
    if "\n" in line or not re.search(r"\S\s+(sk-)?(ssh|ecdsa)-\S+\s+AAAA", line):
        raise ValueError('a signer is a name and a public key, as in "ci@example.com ssh-ed25519 AAAA..."')
    return line


Signer = Annotated[str, AfterValidator(_signer)]
Script = Annotated[str, AfterValidator(_script)]
Duration = Annotated[int, BeforeValidator(lambda v: seconds(f"{v}s" if type(v) is int else str(v)))]


class PolicyTable(Model):
    model_config = ConfigDict(strict=True)


class Check(PolicyTable):
    run: Script
    kind: Name = "check"
    timeout: Duration = 3600
    inputs: Annotated[list[str], AfterValidator(checked_globs)] = []
    setup: Script | None = None
    env: dict[
        Annotated[str, Field(pattern=r"^[A-Za-z_]\w*$")], Annotated[str, Field(pattern=r"^[^\x00]*$")]
    ] = {}
    fingerprint: Script | None = None
    isolated: bool = False
    retries: Annotated[int, Field(ge=0, le=10)] = 0

    @property
    def recipe(self) -> str:
        """Stands for all that the policy says about how one run of the check goes."""
        declared = {"run": self.run, "setup": self.setup, "env": self.env, "fingerprint": self.fingerprint}
        declared |= {"isolated": "yes"} if self.isolated else {}
        return hashlib.sha256(unions.encode(declared)).hexdigest()


class Gates(PolicyTable):
    checks: list[Name] = []
    assurance: Assurance = "observed"
    assurance_of: dict[Name, Assurance] = {}
    signers: list[Signer] = []

    def least(self, name: str) -> Assurance:
        return self.assurance_of.get(name, self.assurance)


class Rules(PolicyTable):
    checks: dict[Name, Check] = {}
    gates: Gates = Field(default_factory=Gates)

    @model_validator(mode="after")
    def _gates_can_pass(self) -> Self:
        if stray := self.gates.assurance_of.keys() - set(self.gates.checks):
            raise ValueError(f"gates.assurance_of names {min(stray)}, which is not in gates.checks")
        for name in self.gates.checks:
            if name not in self.checks and self.gates.least(name) != "self_reported":
                raise ValueError(f"gates.checks names {name}, and there is no [checks.{name}]")
            if self.gates.least(name) == "signed" and not self.gates.signers:
                raise ValueError(f"the gate {name} must be signed, and gates.signers lists nobody")
        return self


TableT = TypeVar("TableT", bound=PolicyTable)


def parse(model: type[TableT], data: dict[str, Any], owner: str | None = None) -> TableT:
    """`model` names the tables of the file that it wants."""
    try:
        return model.model_validate({key: data[key] for key in model.model_fields if key in data})
    except ValidationError as error:
        raise policy.invalid(": ".join(filter(None, first_problem(error))), owner) from None


def read(repo: Repository, tree: str | None = None, owner: str | None = None) -> Rules:
    return parse(Rules, policy.read(repo, tree, owner), owner)


def in_use(repo: Repository, tree: str | None) -> Rules:
    """The working tree's, or if that declares no check, those of `tree`."""
    own = read(repo)
    return read(repo, tree) if tree and not own.checks else own
