"""What we need of a forge, in the same terms for each."""

import re
from collections.abc import Callable, Iterator, Mapping
from datetime import datetime
from importlib import import_module
from typing import Annotated, Literal, NamedTuple, Protocol, get_args
from urllib.parse import SplitResult

from pydantic import BeforeValidator, Field

from git_agentscm.git.errors import Error
from git_agentscm.git.text import one_line
from git_agentscm.store.model import Oid, Open, Word

# Each is a module of `providers/`, which has a `DIALECT`.
Provider = Literal["github", "gitlab", "gitea"]
CONTEXT = "agentscm/gates"

RequestState = Literal["open", "closed", "merged"]
StatusState = Literal["success", "failure", "pending", "error"]
Outcome = Literal["pending", "running", "succeeded", "failed", "cancelled", "superseded", "unknown"]
Requirement = Literal["required_any_source", "required_from_another_source", "not_required", "unknown"]
StatusSource = Literal["hub", "another_account", "absent", "unknown"]


def _label(value: object) -> object:
    return one_line(value)[:100] if isinstance(value, str) else value


def _link(value: object) -> object:
    return value if isinstance(value, str) and re.fullmatch(r"https?://[\x21-\x7e]{1,500}", value) else None


def _commit(value: object) -> object:
    return value if isinstance(value, str) and re.fullmatch(r"[0-9a-f]{40}([0-9a-f]{24})?", value) else None


# Each came from the forge, and is made harmless rather than refused.
Label = Annotated[str | None, BeforeValidator(_label)]
Link = Annotated[str | None, BeforeValidator(_link)]
Commit = Annotated[Oid | None, BeforeValidator(_commit)]


class Unanswered(Error):
    """The request may have been carried out."""

    def __init__(self, error: Error, *, slow: bool = False) -> None:
        super().__init__(
            error.code, error.message, details=error.details, causes=error.causes, retryable=True
        )
        self.slow = slow


class Token(NamedTuple):
    """`origin` says where it came from. With `user`, it may be that user's password."""

    secret: str
    origin: str
    user: str | None = None

    def __repr__(self) -> str:
        return f"the token from {self.origin}"


class Request(Open):
    """A pull or merge request. `merge_commit` is null until it is merged."""

    number: int = Field(ge=1)
    url: Link = None
    state: RequestState
    draft: bool = False
    base: Word | None = None
    head_sha: Commit = None
    merge_commit: Commit = None


class Found(NamedTuple):
    request: Request
    body: str
    created_at: str | None
    # What the title must begin with for the request to stay a draft.
    prefix: str = ""


class _Job(Open):
    run_id: int
    name: Label = None
    outcome: Outcome
    provider_updated_at: Label = None
    html_url: Link = None


class CiRun(_Job):
    attempt: int | None = None
    branch: Label = None


class Deployment(_Job):
    environment: Label = None


class Forge(Protocol):
    """A method that writes raises Unanswered if it may have, and any other error only if it has not."""

    def prepare(self) -> None:
        """Read whatever `create` needs, so that `create` is one request."""
        return

    def create(self, branch: str, base: str, title: str, body: str, *, draft: bool) -> Request: ...

    def search(self, branch: str, base: str, since: datetime) -> list[Found]:
        """The open one into `base`, or else at least those that have changed `since`; or it raises."""

    def read(self, number: int) -> Found: ...

    def edit(self, number: int, title: str | None, body: str) -> None: ...

    def close(self, number: int) -> None: ...

    def post_status(self, commit: str, branch: str | None, state: StatusState, description: str) -> None: ...

    def runs(self, commit: str) -> Iterator[CiRun]: ...

    def deployments(self, commit: str, since: str) -> Iterator[Deployment]:
        return iter(())

    def requirement(self, base: str) -> Requirement:
        """What the branch's rules ask of our status, in a merge queue."""
        return "unknown"

    def status_source(self, commit: str) -> StatusSource:
        """Who posted the newest status of our context."""
        return "unknown"


class Dialect(NamedTuple):
    """All that sets one provider apart."""

    # Takes a `Client`.
    forge: Callable[..., Forge]
    headers: Callable[[Token | None], dict[str, str]]
    # Those of the environment whose token is meant for an API.
    token_variables: Callable[[Mapping[str, str], SplitResult], tuple[str, ...]]
    # Only these are known by name. A token must not go to a host because its name resembles one.
    hosts: tuple[str, ...]
    api_path: str
    # What to set for a host that no variable is meant for.
    token_advice: str = ""
    other_names: tuple[str, ...] = ()
    # If its public host has the API at another name: what that begins with. Any other URL is taken as given.
    api_prefix: str = ""
    has_subgroups: bool = False
    can_be_in_a_folder: bool = False
    takes_passwords: bool = False
    page_size_parameter: str = "per_page"
    number_sign: str = "#"
    # The folder of its merge queue's branches.
    queue_branches: str | None = None


def dialect(provider: Provider) -> Dialect:
    found: Dialect = import_module(f"git_agentscm.forge.providers.{provider}").DIALECT
    return found


def dialects() -> dict[Provider, Dialect]:
    return {provider: dialect(provider) for provider in get_args(Provider)}
