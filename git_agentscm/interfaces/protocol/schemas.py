"""JSON Schemas, generated from the models that the commands really use."""

import operator
from collections.abc import Callable, Iterable
from functools import reduce
from typing import Any, Literal

from pydantic import BaseModel, TypeAdapter, create_model
from pydantic.json_schema import GenerateJsonSchema, JsonSchemaMode

from git_agentscm.interfaces.protocol import catalog, registry
from git_agentscm.interfaces.protocol.catalog import PROTOCOL_VERSION
from git_agentscm.interfaces.protocol.envelope import Failure, Success
from git_agentscm.interfaces.protocol.invocation import ApiRequest, Invocation
from git_agentscm.series.model.active_patch import ActiveState
from git_agentscm.series.model.operation import SeriesOperation
from git_agentscm.series.model.record import Series

Schema = dict[str, Any]


def schema(kind: str) -> Schema:
    """`kind` is one of `catalog.SCHEMA_KINDS`."""
    makers: dict[str, Callable[[], Schema]] = {
        "manifest": lambda: _generate(Series, "validation"),
        "invocation": lambda: _generate(_union(map(_invocation, catalog.commands())), "validation"),
        "response": lambda: _generate(_union([*_successes(), Failure]), "serialization"),
        "active-state": lambda: _generate(ActiveState, "validation"),
        "operation": lambda: _generate(SeriesOperation, "validation"),
    }
    if kind != "bundle":
        return makers[kind]()
    return {
        "$schema": GenerateJsonSchema.schema_dialect,
        "forkctl_protocol_version": PROTOCOL_VERSION,
        "schemas": {name.replace("-", "_"): make() for name, make in makers.items()},
    }


def _generate(model: Any, mode: JsonSchemaMode) -> Schema:
    return {"$schema": GenerateJsonSchema.schema_dialect, **TypeAdapter(model).json_schema(mode=mode)}


def _union(models: Iterable[type[BaseModel]]) -> Any:
    return reduce(operator.or_, models)


def _invocation(name: str) -> type[BaseModel]:
    command = registry.load(name)
    fields: Schema = {"command": Literal[name], "arguments": command.arguments}
    request = create_model(f"{registry.title(name)}Request", __base__=ApiRequest, **fields)
    fields = {"mode": Literal["execute", "plan"] if command.plan else Literal["execute"], "request": request}
    return create_model(f"{registry.title(name)}Invocation", __base__=Invocation, **fields)


def _successes() -> Iterable[type[BaseModel]]:
    for command in registry.every():
        for mode, result in (("execute", command.result), ("plan", command.plan)):
            if result:
                fields: Schema = {"command": Literal[command.name], "mode": Literal[mode], "result": result}
                yield create_model(
                    f"{registry.title(command.name)}{mode.title()}Response", __base__=Success, **fields
                )
