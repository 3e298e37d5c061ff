"""A command's arguments, results and help, read from its handler."""

import gc
import importlib
import inspect
import typing
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cache
from typing import Any

from git_agentscm.core.command import Arguments, Change, Context, Plan
from git_agentscm.interfaces.protocol.catalog import COMMANDS
from git_agentscm.store.model import Model


@dataclass(frozen=True)
class Command:
    name: str
    handler: Callable[[Any, Any], Any]
    description: str
    arguments: type[Arguments]
    result: type[Model]
    # None for a command that only reads.
    plan: type[Plan] | None
    needs_repository: bool


@cache
def load(name: str) -> Command:
    module, _, function = COMMANDS[name].handler.partition(":")
    handler = getattr(importlib.import_module(f"git_agentscm.{module}"), function)
    hints = typing.get_type_hints(handler)
    returned = hints["return"]
    plan, result = typing.get_args(returned) if typing.get_origin(returned) is Change else (None, returned)
    return Command(
        name, handler, inspect.getdoc(handler) or "", hints["args"], result, plan, hints["ctx"] is Context
    )


def prepare(names: Iterable[str]) -> None:
    """For a server. Models are built on first use, and two threads must not do that at once. And a command
    hardly collects garbage, which a process that stays must.
    """
    for name in names:
        load(name)
    waiting: list[type[Model]] = [Model]
    while waiting:
        model = waiting.pop()
        model.model_rebuild(raise_errors=False)
        waiting += model.__subclasses__()
    gc.freeze()
    gc.set_threshold(700)
