"""Checking the stand-in for GitHub, and our requests to it, against GitHub's own description of its API."""

import functools
import json
import os
import re
from pathlib import Path

import jsonschema

FILE = os.environ.get("AGENTSCM_TEST_GITHUB_API")
_BLANK = {"string": "", "integer": 0, "number": 0, "boolean": False, "array": []}


@functools.cache
def _description():
    def with_null(schema):
        if schema.get("nullable") is True:
            return {"anyOf": [{"type": "null"}, {k: v for k, v in schema.items() if k != "nullable"}]}
        return schema

    return json.loads(Path(FILE).read_text(), object_hook=with_null)


def _resolved(schema):
    while "$ref" in schema:
        schema = functools.reduce(dict.get, schema["$ref"].split("/")[1:], _description())
    return schema


def _filled(value, schema):
    """With each required field that the stand-in has no use for. A field that is not described is a
    mistake.
    """
    schema = _resolved(schema)
    if kinds := schema.get("anyOf") or schema.get("oneOf"):
        return None if value is None and {"type": "null"} in kinds else _filled(value, kinds[-1])
    if schema.get("type") == "array":
        return [_filled(each, schema["items"]) for each in value or ()]
    if schema.get("type", "object") != "object":
        return schema.get("enum", [_BLANK[schema["type"]]])[0] if value is None else value
    known, value = schema.get("properties", {}), value or {}
    return {name: _filled(value.get(name), known[name]) for name in {*value, *schema.get("required", ())}}


def _validate(value, schema):
    jsonschema.Draft4Validator(schema | {"components": _description()["components"]}).validate(value)


def checked(method, path, query, body, status, reply):
    """The reply to send."""
    if not FILE or status >= 300 or path == "/user" or "/rules/" in path:  # Theirs are unions.
        return reply
    paths = _description()["paths"]
    (template,) = [p for p in paths if "/repos/" in p and re.fullmatch(re.sub(r"{\w+}", "[^/]+", p), path)]
    operation = paths[template][method.lower()]
    assert query.keys() <= {_resolved(each)["name"] for each in operation["parameters"]}
    if body is not None:
        asked = _resolved(operation["requestBody"]["content"]["application/json"]["schema"])
        _validate(body, asked | {"additionalProperties": False})
    schema = _resolved(operation["responses"][str(status)])["content"]["application/json"]["schema"]
    _validate(whole := _filled(reply, schema), schema)
    return whole
