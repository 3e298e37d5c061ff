"""A command's arguments, results and help, read from its file."""

import gc
import importlib
import inspect
import re
import typing
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import cache
from typing import Any, Literal

from pydantic import Field, create_model

from git_agentscm.core.command import Arguments, Context, Effects, Intent, Planned, Write
from git_agentscm.core.declarations import CommandLine, Route, Tool
from git_agentscm.interfaces.protocol import catalog
from git_agentscm.store.model import Model


@dataclass(frozen=True)
class Command:
    name: str
    handler: Callable[[Any, Any], Any]
    description: str
    arguments: type[Arguments]
    # What its result is made from.
    outcome: type[Model]
    # What its plan is made from. None for a command that only reads.
    planned: type[Model] | None
    needs_repository: bool
    # None for a command that is only for programs.
    show: Callable[[Any, Any], Any] | None
    # Only where `show` cannot show the plan too.
    show_plan: Callable[[Any, Any], Any] | None
    command_line: CommandLine
    tool: Tool | None
    routes: list[Route]

    @property
    def result(self) -> type[Model]:
        return _result_model(self.outcome, self.name)

    @property
    def plan(self) -> type[Model] | None:
        return self.planned and _plan_model(self.planned, self.name)

    def result_of(self, outcome: Model) -> Model:
        return self.result.model_construct(**dict(outcome))

    def plan_of(self, planned: Planned[Model] | Effects) -> Model:
        if isinstance(planned, Effects):
            return planned
        outcome, effects = planned
        facts = {name: value for name, value in outcome if name != "type"}
        return _plan_model(type(outcome), self.name)(**facts, **dict(effects))


@cache
def load(name: str) -> Command:
    module = importlib.import_module(f"git_agentscm.commands.{catalog.module_of(name)}")
    hints = typing.get_type_hints(module.run)
    returned = hints["return"]
    planned, outcome = None, returned
    if typing.get_origin(returned) is Write:
        planned = outcome = typing.get_args(returned)[0]
    elif typing.get_origin(returned) is Intent:
        planned, outcome = typing.get_args(returned)
        if typing.get_origin(planned) is tuple:
            planned = typing.get_args(planned)[0]
    tool = getattr(module, "TOOL", None)
    return Command(
        name=name,
        handler=module.run,
        description=inspect.getdoc(module.run) or "",
        arguments=hints["args"],
        outcome=outcome,
        planned=planned,
        needs_repository=hints["ctx"] is Context,
        show=getattr(module, "show", None),
        show_plan=getattr(module, "show_plan", None),
        command_line=getattr(module, "COMMAND_LINE", CommandLine()),
        tool=tool and replace(tool, name=tool.name or name.replace(".", "_")),
        routes=getattr(module, "ROUTES", []),
    )


def every() -> list[Command]:
    return list(map(load, catalog.commands()))


def title(name: str) -> str:
    """For the name of a schema."""
    return re.sub("[._-]", "", name.title())


@cache
def _result_model(outcome: type[Model], command: str) -> type[Model]:
    """The outcome with a `type`, which is the command's name unless it declares one."""
    if "type" in outcome.model_fields:
        return outcome
    kind = re.sub("[.-]", "_", command)
    fields: dict[str, Any] = {"type": (Literal[kind], kind)}
    return create_model(f"{title(kind)}Result", __base__=outcome, __doc__=outcome.__doc__, **fields)


@cache
def _plan_model(outcome: type[Model], command: str) -> type[Model]:
    """The outcome with the effects, and with `_plan` after its type. A declared plan is that already."""
    if issubclass(outcome, Effects):
        return outcome
    kind = _result_model(outcome, command).model_fields["type"].default + "_plan"
    fields: dict[str, Any] = {"type": (Literal[kind], kind)}
    for name, field in outcome.model_fields.items():
        if "result only" in field.metadata:
            fields[name] = (field.annotation, Field(field.default, exclude=True))
        elif "plan only" in field.metadata:
            fields[name] = (field.annotation, field.default)
    return create_model(title(kind), __base__=(Effects, outcome), __doc__=outcome.__doc__, **fields)


def prepare(names: Iterable[str]) -> None:
    """For a server. Models are built on first use, and two threads must not do that at once. And a command
    hardly collects garbage, which a process that stays must.
    """
    for command in map(load, names):
        _result_model(command.outcome, command.name)
        if command.planned:
            _plan_model(command.planned, command.name)
    waiting: list[type[Model]] = [Model]
    while waiting:
        model = waiting.pop()
        model.model_rebuild(raise_errors=False)
        waiting += model.__subclasses__()
    gc.freeze()
    gc.set_threshold(700)
