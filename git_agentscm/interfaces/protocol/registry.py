"""A command's arguments, results and help, read from its file."""

import gc
import importlib
import inspect
import re
import typing
from collections.abc import Callable, Iterable
from functools import cache
from typing import Any, Literal

from pydantic import Field, create_model

from git_agentscm.core.command import Arguments, Context, Effects, Intent, Planned, Write
from git_agentscm.core.declarations import CommandLine, Route, Tool
from git_agentscm.interfaces.protocol import catalog
from git_agentscm.store.model import Model


class Command:
    def __init__(self, name: str) -> None:
        module = importlib.import_module(f"git_agentscm.commands.{catalog.module_of(name)}")
        hints = typing.get_type_hints(module.run)
        self.name, self.description = name, inspect.getdoc(module.run) or ""
        self.handler: Callable[[Any, Any], Any] = module.run
        self.arguments: type[Arguments] = hints["args"]
        # What its plan and its result are made from. One that only reads has no plan.
        self.planned, self.outcome = _models(hints["return"])
        self.needs_repository = hints["ctx"] is Context
        # Commands that share a result share its text, which then stands beside the result's model.
        shared = {} if hasattr(module, "show") else vars(inspect.getmodule(self.outcome))
        text = shared | vars(module)
        # None for a command that is only for programs.
        self.show: Callable[[Any, Any], Any] | None = text.get("show")
        # Only where `show` cannot show the plan too.
        self.show_plan: Callable[[Any, Any], Any] | None = text.get("show_plan")
        self.command_line: CommandLine = getattr(module, "COMMAND_LINE", CommandLine())
        tool: Tool | None = getattr(module, "TOOL", None)
        self.tool = tool and tool._replace(name=tool.name or name.replace(".", "_"))
        self.routes: list[Route] = getattr(module, "ROUTES", [])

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
    return Command(name)


def _models(returned: Any) -> tuple[type[Model] | None, type[Model]]:
    if typing.get_origin(returned) not in (Write, Intent):
        return None, returned
    planned, outcome = typing.get_args(returned)[0], typing.get_args(returned)[-1]
    return typing.get_args(planned)[0] if typing.get_origin(planned) is tuple else planned, outcome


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
