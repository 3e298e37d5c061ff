"""The command line as a Usage specification in KDL, from which mise and `usage` make help and completion."""

import json
from collections.abc import Iterator

import click

from git_agentscm import __version__
from git_agentscm.interfaces.cli.groups import PROGRAM, Catalog, children
from git_agentscm.interfaces.cli.options import Positional


def document(root: click.Group) -> str:
    top = click.Context(root, info_name=PROGRAM, **root.context_settings)
    head = [f"name {_quoted(PROGRAM)}", 'bin "git-agentscm"', f"version {_quoted(__version__)}"]
    return "\n".join([*head, f"about {_quoted(root.help)}", *_body(top)]) + "\n"


def _body(ctx: click.Context) -> Iterator[str]:
    for parameter in ctx.command.params:
        several = " var=#true" if parameter.multiple or parameter.nargs < 0 else ""
        if isinstance(parameter, click.Argument):
            name = str(parameter.name).upper()
            text = parameter.description if isinstance(parameter, Positional) else ""
            usage = f"<{name}>" if parameter.required else f"[{name}]"
            yield f"arg {_quoted(usage)} help={_quoted(text)}{several}"
        elif isinstance(parameter, click.Option) and not parameter.hidden:
            # Of two long spellings, Usage takes only one.
            flags = dict(reversed([(flag.startswith("--"), flag) for flag in parameter.opts]))
            value = [] if parameter.is_flag else [f"<{str(parameter.name).upper()}>"]
            negation = "".join(f" negate={_quoted(flag)}" for flag in parameter.secondary_opts)
            usage = " ".join([*(flags[long] for long in sorted(flags)), *value])
            yield f"flag {_quoted(usage)} help={_quoted(parameter.help)}{several}{negation}"
    summaries = ctx.command.summaries() if isinstance(ctx.command, Catalog) else {}
    for child in children(ctx):
        summary = summaries.get(str(child.info_name)) or child.command.get_short_help_str(100)
        yield f"cmd {_quoted(child.info_name)} help={_quoted(summary)} {{"
        yield from (f"    {row}" for row in _body(child))
        yield "}"


def _quoted(text: str | None) -> str:
    return json.dumps(text or "", ensure_ascii=False)
