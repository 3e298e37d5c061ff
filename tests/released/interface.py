"""What programs can rely on, a fact a line. After adding to it: python tests/released/interface.py"""

from pathlib import Path

import click

from git_agentscm.interfaces.cli.groups import PROGRAM, children
from git_agentscm.interfaces.cli.root import root
from git_agentscm.interfaces.protocol import registry
from git_agentscm.interfaces.protocol.envelope import Failure

FILE = Path(__file__).with_name("interface.txt")
_BOUNDS = ("minimum", "maximum", "minLength", "maxLength", "maxItems", "default")


def grammar(ctx):
    name, params = ctx.command_path.removeprefix(PROGRAM).strip() or "-", ctx.command.params
    yield f"cli {name}"
    for number, each in enumerate(each for each in params if isinstance(each, click.Argument)):
        yield f"cli {name}: argument {number}{'...' * (each.nargs < 0)}{' REQUIRED' * each.required}"
    for each in (each for each in params if isinstance(each, click.Option)):
        for flag in (*each.opts, *each.secondary_opts):
            values = " VALUE" * each.nargs * (not each.is_flag)
            yield f"cli {name}: {flag}{values}{' REQUIRED' * each.required}"
    for child in children(ctx):
        yield from grammar(child)


def fields(schema, definitions, path, *, given):
    """For what is `given`, each kind and value that is accepted. Otherwise, all that a field can be, as
    one fact.
    """
    schema = definitions[schema["$ref"].rpartition("/")[2]] if "$ref" in schema else schema
    kinds = [
        definitions[e["$ref"].rpartition("/")[2]] if "$ref" in e else e
        for e in schema.get("anyOf", schema.get("oneOf", [schema]))
    ]
    types = sorted({each.get("type", "any") for each in kinds})
    yield from [f"{path} {kind}" for kind in types] if given else [f"{path} {'|'.join(types)}"]
    for each in kinds:
        yield from (
            f"{path} = {value}" for value in each.get("enum", [each["const"]] if "const" in each else [])
        )
        yield from (
            f"{path} {key} {(schema | each)[key]}" for key in _BOUNDS if given and (schema | each).get(key)
        )
        inner = {f".{name}": value for name, value in each.get("properties", {}).items()}
        if isinstance(rest := each.get("items", each.get("additionalProperties")), dict):
            inner["[]"] = rest
        yield from (f"{path}.{name} REQUIRED" for name in each.get("required", ()) if given)
        for step, value in inner.items():
            yield from fields(value, definitions, path + step, given=given)


def of_model(model, path, *, given=False):
    schema = model.model_json_schema(mode="validation" if given else "serialization")
    return fields(schema, schema.get("$defs", {}), path, given=given)


def commands():
    yield from of_model(Failure, "failure")
    results = {}
    for command in registry.every():
        yield from of_model(command.arguments, f"in {command.name}", given=True)
        for model in filter(None, (command.result, command.plan)):
            results[kind := model.model_fields["type"].default] = model
            yield f"gives {command.name} {kind}"
    for kind, model in results.items():
        yield from of_model(model, f"out {kind}")


def servers():
    from git_agentscm.interfaces.http.routes import endpoints
    from git_agentscm.interfaces.mcp.tools import input_schema
    from git_agentscm.interfaces.page.pages import PAGES

    yield from (f"page {path}" for path in PAGES)
    for endpoint in endpoints():
        route = f"route {endpoint.route.path}"
        yield f"{route} {endpoint.command}"
        yield from (f"{route}: {n}{' REQUIRED' * each.required}" for n, each in endpoint.parameters.items())
    for command in (each for each in registry.every() if each.tool):
        tool, schema = f"tool {command.tool.name}", input_schema(command, command.tool)
        yield f"{tool} {command.name}"
        yield from (f"{tool}: {n}{' REQUIRED' * (n in schema['required'])}" for n in schema["properties"])


def facts():
    # A command keeps the help option of its first context, which without the settings would lack -h.
    top = click.Context(root, info_name=PROGRAM, **root.context_settings)
    return {*grammar(top), *commands(), *servers()}


def broken(old, new):
    """What is gone, and what is newly required of something that was there."""
    owners = {fact.rpartition(" ")[0] for fact in old} | old
    required = (fact for fact in new - old if fact.endswith(" REQUIRED"))
    asked = (
        fact
        for fact in required
        if (fact.partition(":")[0] if ":" in fact else fact.rpartition(".")[0]) in owners
    )
    gone = (fact for fact in old - new if not fact.endswith(" REQUIRED") or not _is_optional_now(fact, new))
    return sorted([*gone, *asked])


def _is_optional_now(fact, new):
    name = fact.removesuffix(" REQUIRED")
    return any(each == name or each.startswith(f"{name} ") for each in new)


if __name__ == "__main__":
    now = facts()
    if gone := broken(set(FILE.read_text().splitlines()) if FILE.exists() else set(), now):
        raise SystemExit("\n".join(["This would break programs:", *gone]))
    FILE.write_text("".join(f"{fact}\n" for fact in sorted(now)))
