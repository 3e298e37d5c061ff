"""The names of the commands, which are those of their files. Importing this loads no command."""

import keyword
import os
from functools import cache

import git_agentscm

PROTOCOL_VERSION = 1
# Of one request.
MAX_BYTES = 1 << 20
SCHEMA_KINDS = ("bundle", "manifest", "invocation", "response", "active-state", "operation")

_COMMANDS = os.path.join(os.path.dirname(git_agentscm.__file__), "commands")

# These print only JSON, and are not in the help.
_FOR_PROGRAMS = {
    "source",
    "series",
    "evidence.flaky",
    "gate.overview",
    "skill.run",
    "skill.runs",
    "work.insight",
    "work.insights",
    "work.overview",
    "work.session",
    "work.shared-conversation",
    "work.versions",
    "workflow.changes",
    "workflow.library",
    "workflow.subject",
}


def module_of(name: str) -> str:
    words = (word + "_" if keyword.iskeyword(word) else word.replace("-", "_") for word in name.split("."))
    return ".".join(words)


def _place(name: str) -> str:
    return os.path.join(_COMMANDS, *module_of(name).split("."))


def is_for_programs(name: str) -> bool:
    return name in _FOR_PROGRAMS or name.partition(".")[0] in _FOR_PROGRAMS


def is_noun(name: str) -> bool:
    return os.path.isdir(_place(name))


@cache
def below(noun: str = "") -> list[str]:
    """The names of its commands and nouns."""
    stems = (
        e.name.removesuffix(".py") for e in os.scandir(_place(noun)) if e.name.endswith(".py") or e.is_dir()
    )
    words = sorted(stem.removesuffix("_").replace("_", "-") for stem in stems if not stem.startswith("_"))
    return [f"{noun}.{word}" if noun else word for word in words]


def commands(noun: str = "") -> list[str]:
    return [each for name in below(noun) for each in (commands(name) if is_noun(name) else [name])]


def summary(name: str) -> str:
    """The first line of its file."""
    file = _place(name) + ("/__init__.py" if is_noun(name) else ".py")
    with open(file, encoding="utf-8") as stream:
        return stream.readline().strip().strip('"').removesuffix(".")
