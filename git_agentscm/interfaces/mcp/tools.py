"""The schemas of the commands that an agent gets as tools."""

from typing import Any

from pydantic import create_model
from pydantic.json_schema import GenerateJsonSchema

from git_agentscm.core.command import Notice
from git_agentscm.core.declarations import Tool
from git_agentscm.interfaces.protocol.envelope import Problem
from git_agentscm.interfaces.protocol.registry import Command

Schema = dict[str, Any]

# Where a command's own words are missing, or are about the command line.
_DESCRIBED = {
    "identity": "Who acts. Default: the server's name for you.",
    "worktree": "The folder that you work in, if you have moved to another worktree.",
    "paths": "Files or folders, relative to the repository's root.",
    "scope": "The paths that it touches, relative to the repository's root.",
    "take": "Take it over from whoever leads it, who is then locked out. Say why in `summary`.",
    "source_issue": 'Such as "123", or a URL.',
    "source_refs": "What the decision rests on: any identifiers.",
    "blockers": "Things that are in the way, to add to the earlier ones.",
    "capture": 'Default: {"source": "staged"}. {"source": "all"} takes every edit in the patch scope.',
    "content": "The whole text of a new document.",
    "replacements": "For an update; each old_text must occur exactly once.",
    "operations": "Applied in order. create and update need content, and rename needs new_path.",
    "expected_draft_version": "The draft's `version`, as you last read it.",
    "expected_commit": "The draft's coordination.current_commit_id, or ref-none if that is null.",
    "drafts": "Each needs draft_id and expected_draft_version.",
}


def input_schema(command: Command, tool: Tool) -> Schema:
    whole = command.arguments.model_json_schema()
    known = whole["properties"] | {"repo": {"type": "string", "description": "It is ignored."}}
    known["worktree"] = {"type": "string"}
    names = tool.arguments
    offered = {n: known[n] | ({"description": _DESCRIBED[n]} if n in _DESCRIBED else {}) for n in names}
    if command.name == "memory.store":
        offered["scope"] = known["scope"]
    required = [*whole.get("required", []), *(name for name in names if f"{name}!" in tool.takes.split())]
    schema = {"type": "object", "properties": offered, "additionalProperties": False}
    return dict(_inlined(schema | {"required": required}, whole.get("$defs", {})))


def output_schema(command: Command) -> Schema:
    """Clients check a failure against it too, which has `error` in the place of the result's fields."""
    result = command.result
    beside: Schema = {"notices": list[Notice], "cut_short": list[str]}
    both = create_model(result.__name__, __base__=result, __doc__=result.__doc__, **beside)
    schema = both.model_json_schema(mode="serialization", schema_generator=_Escaped)
    schema["properties"]["error"] = {"type": "object", "required": list(Problem.model_fields)}
    schema["anyOf"] = [{"required": schema.pop("required")}, {"required": ["error"]}]
    return schema


class _Escaped(GenerateJsonSchema):
    def str_schema(self, schema: Any) -> Schema:
        """Escapes make a text longer than it may be stored."""
        return {key: value for key, value in super().str_schema(schema).items() if key != "maxLength"}


def _inlined(schema: Any, definitions: Schema) -> Any:
    """Not every client follows a reference, and a title only costs tokens."""
    if isinstance(schema, list):
        return [_inlined(each, definitions) for each in schema]
    if not isinstance(schema, dict):
        return schema
    own = {
        k: v
        for k, v in schema.items()
        if k not in ("$ref", "discriminator") and not (k == "title" and isinstance(v, str))
    }
    named = _inlined(definitions[schema["$ref"].rpartition("/")[2]], definitions) if "$ref" in schema else {}
    return named | {key: _inlined(value, definitions) for key, value in own.items()}
