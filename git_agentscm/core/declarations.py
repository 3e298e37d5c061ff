"""What a command's file may say beside its handler: its options, `COMMAND_LINE`, `TOOL` and `ROUTES`."""

from collections.abc import Callable, Mapping
from typing import Any, Literal, NamedTuple

from pydantic import Field

from git_agentscm.core.command import Cli

MEBIBYTE = 1 << 20
LOCAL, EXPLORER = "/v1/local/", "/v1/local/explorer/"
HUB = "/v1/hub/repos/{repo}"


def option(default: Any, usage: str, description: str, **limits: Any) -> Any:
    """A field that the command line takes as in `usage`: "-m --message TEXT", or only "TEXT" if the flag is
    the field's name. As with `Field`, a `default` of `...` makes it required.
    """
    flags = tuple(word for word in usage.split() if word.startswith("-"))
    metavar = " ".join(usage.split()[len(flags) :])
    return _shown_as(Cli(flags, metavar), default, description, **limits)


def argument(default: Any, metavar: str, description: str, **limits: Any) -> Any:
    return _shown_as(Cli(metavar=metavar, positional=True), default, description, **limits)


def flag(description: str, usage: str = "") -> Any:
    return _shown_as(Cli(tuple(usage.split())), False, description)


def _shown_as(cli: Cli, default: Any, description: str, **limits: Any) -> Any:
    declared = Field(default, description=description, **limits)
    declared.metadata.append(cli)
    return declared


class CommandLine(NamedTuple):
    """`shortcuts` are flags that run another command, with these arguments too, instead.

    One that is written with a value, as "--since WHEN", passes that on.
    """

    shortcuts: Mapping[str, tuple[str, dict[str, object]]] = {}
    watchable: bool = False
    html: bool = False
    interactive: bool = False
    # The command that answers a person instead, on a branch that has no series.
    without_series: str | None = None
    # Arguments that it always gets when a person is to read the result.
    for_a_person: Mapping[str, object] = {}


class Tool(NamedTuple):
    """The command as an MCP tool. None approves, merges, trusts or takes by force.

    `takes` names the arguments that it offers, with `!` if only the command line can do without. `repo` is
    for callers of a hub, and means nothing here. One that `runs` starts the repository's checks or hooks,
    which can do anything. One that acts `on_forge` is offered only under --requests.
    """

    takes: str
    description: str
    # The short text beside a result. It has nothing that others wrote.
    narration: Callable[[dict[str, Any]], str]
    runs: bool = False
    idempotent: bool = False
    displaces: bool = False
    on_forge: bool = False
    # Only if it is not the command's, as in `patch_create`.
    name: str = ""

    @property
    def arguments(self) -> list[str]:
        return [*self.takes.replace("!", "").split(), "worktree"]


class Route(NamedTuple):
    """`query` names the fields, as `field` or `field:argument`; a `!` after one makes it required. A field
    without an argument of the command, such as the hub's `repo`, is accepted and means nothing.

    `fixed` are arguments that a request may override only if `query` has them. `most` lowers a limit.
    """

    path: str
    query: str = ""
    fixed: Mapping[str, object] = {}
    most: int | None = None
    body: Literal["json", "file"] = "json"
    checkout: Literal["own", "collisions", "timeline"] = "own"
    max_bytes: int = 4 * MEBIBYTE
    # It is served only if the server asks for a token.
    private: bool = False
    # A field of the result that the reference leaves out, where the command has null.
    sparse: str | None = None
