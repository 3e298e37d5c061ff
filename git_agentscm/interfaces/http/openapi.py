"""The OpenAPI document, from the routes and their commands' own models."""

from typing import Any

from pydantic.json_schema import models_json_schema

from git_agentscm import __version__
from git_agentscm.interfaces.http.routes import Endpoint, endpoints
from git_agentscm.interfaces.protocol import catalog, registry
from git_agentscm.store.model import Model

Schema = dict[str, Any]
_FAILURES = {
    "400": "A field is unknown, repeated or unusable, or the response would be too large",
    "401": "The read token is missing or wrong",
    "403": "The origin is not listed",
    "404": "There is no such record",
    "409": "The repository's state or policy is in the way",
    "421": "The Host is not a loopback name",
    "500": "The read failed; the server's log has the reason",
    "503": "Every work slot is in use, or this cannot be read now",
}


class ErrorBody(Model):
    error: str
    message: str


def document() -> Schema:
    results = [registry.load(each.command).result for each in endpoints() if each.route.body == "json"]
    results.append(ErrorBody)
    refs, definitions = models_json_schema(
        [(model, "serialization") for model in dict.fromkeys(results)],
        ref_template="#/components/schemas/{model}",
    )
    schemas = {model: ref for (model, _), ref in refs.items()}
    failures = {
        status: {"description": why, "content": _json(schemas[ErrorBody])}
        for status, why in _FAILURES.items()
    }
    health = {"type": "object", "properties": {"status": {"const": "ok"}}, "required": ["status"]}
    paths: Schema = {
        "/health": {"get": _operation("The process is alive", _json(health), []) | {"security": []}}
    }
    for endpoint in endpoints():
        command, route = registry.load(endpoint.command), endpoint.route
        if route.sparse:
            definitions["$defs"][command.result.__name__]["required"].remove(route.sparse)
        content = _json(schemas[command.result]) if route.body == "json" else {"application/octet-stream": {}}
        operation = _operation(catalog.summary(command.name), content, _parameters(endpoint))
        operation["responses"]["304"] = {"description": "If-None-Match has the ETag that it would have"}
        paths[route.path] = {
            "get": operation | {"description": command.description, "x-command": command.name}
        }
    return {
        "openapi": "3.1.0",
        "info": {"title": "git agentscm", "version": __version__},
        "paths": paths,
        "security": [{}, {"token": []}],
        "components": {
            "schemas": definitions["$defs"],
            "responses": failures,
            "securitySchemes": {"token": {"type": "http", "scheme": "bearer"}},
        },
    }


def _json(schema: Schema) -> Schema:
    return {"application/json": {"schema": schema}}


def _operation(summary: str, content: Schema, parameters: list[Schema]) -> Schema:
    failures = {status: {"$ref": f"#/components/responses/{status}"} for status in _FAILURES}
    responses = {"200": {"description": summary, "content": content}, **failures}
    return {"summary": summary, "parameters": parameters, "responses": responses}


def _parameters(endpoint: Endpoint) -> list[Schema]:
    return [
        {
            "name": name,
            "in": "path" if each.in_path else "query",
            "required": each.required,
            "schema": each.schema.get("items", each.schema),
        }
        for name, each in endpoint.parameters.items()
    ]
