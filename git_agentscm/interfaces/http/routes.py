"""What a request to a route may give: no argument that the route does not name."""

from dataclasses import dataclass
from functools import cache, cached_property
from typing import Any

from git_agentscm.core.declarations import Route
from git_agentscm.interfaces.protocol import registry


@dataclass(frozen=True)
class Endpoint:
    command: str
    route: Route

    @cached_property
    def parameters(self) -> dict[str, "Parameter"]:
        model = registry.load(self.command).arguments.model_json_schema()
        inside = [part[1:-1] for part in self.route.path.split("/") if part.startswith("{")]
        found = {}
        for word in (*inside, *self.route.query.split()):
            name, _, argument = word.removesuffix("!").partition(":")
            declared = model["properties"].get(argument or name)
            schema = _without_null(declared or {"type": "string", "description": "It is ignored."})
            if name == "limit" and self.route.most:
                schema |= {
                    "maximum": self.route.most,
                    "default": self.route.fixed.get("limit", schema["default"]),
                }
            needed = (argument or name) in model.get("required", ()) and name not in self.route.fixed
            required = word in inside or word.endswith("!") or needed
            found[name] = Parameter(
                (argument or name) if declared else None, schema, required, word in inside
            )
        return found


@dataclass(frozen=True)
class Parameter:
    argument: str | None
    schema: dict[str, Any]
    required: bool
    in_path: bool


def _without_null(schema: dict[str, Any]) -> dict[str, Any]:
    """A query leaves a field out instead."""
    kinds = [each for each in schema.get("anyOf", ()) if each != {"type": "null"}]
    own = {key: value for key, value in schema.items() if key not in ("anyOf", "title") and value is not None}
    return own | next(iter(kinds), {})


@cache
def endpoints() -> list[Endpoint]:
    """A fixed segment comes before a parameter that would match it too, since `{` sorts after letters."""
    found = [Endpoint(command.name, route) for command in registry.every() for route in command.routes]
    return sorted(found, key=lambda endpoint: endpoint.route.path)
