"""A declared command as a click command: each field of its arguments becomes an option."""

from functools import cached_property, partial
from typing import Annotated, Any, get_args, get_origin

import click
from pydantic.fields import FieldInfo

from git_agentscm.core.command import Acting, Arguments, Cli, Findings
from git_agentscm.git.errors import Error
from git_agentscm.interfaces import respond
from git_agentscm.interfaces.cli import completion_values, watch
from git_agentscm.interfaces.cli.shared_options import shared_options
from git_agentscm.interfaces.protocol import catalog, registry
from git_agentscm.interfaces.protocol.envelope import Mode, failure


def _is_number(field: FieldInfo) -> bool:
    """It may be optional, and have constraints."""
    kinds = get_args(field.annotation) or [field.annotation]
    return int in (get_args(each)[0] if get_origin(each) is Annotated else each for each in kinds)


class Positional(click.Argument):
    def __init__(self, name: str, metavar: str | None, field: FieldInfo) -> None:
        several, required = get_origin(field.annotation) is list, field.is_required()
        shown = (f"{metavar}" if required else f"[{metavar}]") + ("..." if several else "")
        super().__init__(
            [name],
            type=int if _is_number(field) else str,
            required=required,
            nargs=-1 if several else 1,
            metavar=shown,
            shell_complete=partial(completion_values.find, metavar),
        )
        self.term, self.description = str(metavar), field.description or ""


class Shortcut(click.Option):
    def __init__(self, usage: str, target: str, arguments: dict[str, object]) -> None:
        flag, _, value = usage.partition(" ")
        super().__init__([flag], is_flag=not value, metavar=value)
        self._target, self._arguments = target, arguments
        del self.help

    @cached_property
    def help(self) -> str:  # type: ignore[override]
        """Only when it is shown, since it loads the other command."""
        fields = registry.load(self._target).arguments.model_fields
        flags = (_parameter(key, fields[key]).opts[0] for key in self._arguments)
        return f"The same as `{' '.join([*self._target.split('.'), *flags])}`."


class Declared(click.Command):
    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        ctx.allow_extra_args = True
        extra = super().parse_args(ctx, args)
        if extra and not ctx.resilient_parsing:
            ctx.fail(f"Unexpected argument {extra[0]!r}.{self._guess(extra[0])}")
        return extra

    def _guess(self, word: str) -> str:
        """One more of what the command already takes is not an option's value that lacks its flag."""
        takers = [each.opts[0] for each in self.params if isinstance(each, click.Option) and each.metavar]
        takes_words = any(isinstance(each, Positional) for each in self.params)
        return f" Did you mean {takers[0]} {word}?" if takers and not takes_words else ""

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        if rows := [(p.term, p.description) for p in self.params if isinstance(p, Positional)]:
            with formatter.section("Arguments"):
                formatter.write_dl(rows)
        super().format_options(ctx, formatter)


def command(name: str) -> click.Command:
    declared, summary = registry.load(name), catalog.summary(name)
    entry = declared.command_line
    acts = issubclass(declared.arguments, Acting)

    own = {
        key: field
        for key, field in declared.arguments.model_fields.items()
        if key not in Acting.model_fields and not _shown(field).hidden
    }
    spelled = (
        parts.model_fields if (parts := _shown(field).parts) else {key: field} for key, field in own.items()
    )
    fields = [_parameter(key, field) for some in spelled for key, field in some.items()]
    findings = [each for each in (declared.result, declared.planned) if each and issubclass(each, Findings)]
    if findings:
        when = (findings[0].failing.__doc__ or "").removeprefix("If ")
        fields.append(click.Option(["--exit-code"], is_flag=True, help=f"Exit with 1 if {when}"))
    if entry.watchable:
        what = (
            "Keep doing so for whatever is approved" if declared.planned else "Look again every few seconds"
        )
        again = f"{what}, and print each change; with --json, one envelope a line."
        fields.append(click.Option(["--watch"], is_flag=True, help=again))
    if entry.interactive:
        fields.append(
            click.Option(["-i", "--interactive"], is_flag=True, help="Decide hunk by hunk, in a terminal.")
        )
    if entry.html:
        where = "Write the status page to FILE, or to standard output."
        fields.append(click.Option(["--html"], metavar="[FILE]", is_flag=False, flag_value="-", help=where))
    shortcuts = [Shortcut(usage, *target) for usage, target in entry.shortcuts.items()]
    return Declared(
        name.rpartition(".")[2],
        callback=partial(_run, declared),
        params=[*fields, *shortcuts, *shared_options(plans=declared.planned is not None, acts=acts)],
        help=f"{summary}.\n\n{declared.description}",
        short_help=summary,
    )


def _run(declared: registry.Command, /, **values: object) -> int:
    meta, name = click.get_current_context().meta, declared.name
    mode: Mode = "plan" if "agentscm.plan" in meta else "execute"
    asked = "agentscm.json" in meta or meta.get("agentscm.format") == "json"
    as_json = asked or catalog.is_for_programs(name)
    values["identity"] = meta.get("agentscm.identity") if issubclass(declared.arguments, Acting) else None
    try:
        return _answer(declared, values, mode, as_json=as_json)
    except Error as error:
        return (respond.as_envelope if as_json else respond.as_text)(failure(error, name, mode))


def _answer(declared: registry.Command, values: dict[str, object], mode: Mode, *, as_json: bool) -> int:
    ctx, shortcuts = click.get_current_context(), declared.command_line.shortcuts
    chosen = [flag for flag in shortcuts if _is_chosen(flag, values)]
    exit_code, watching = bool(values.pop("exit_code", False)), values.pop("watch", False)
    page, asking = values.pop("html", None), values.pop("interactive", False)
    target, arguments = declared.name, _assembled(declared.arguments, values)
    if chosen:
        target, fixed = shortcuts[chosen[0]]
        unknown = arguments.keys() - registry.load(target).arguments.model_fields.keys()
        if others := [*chosen[1:], *(f"--{key.replace('_', '-')}" for key in sorted(unknown))]:
            ctx.fail(f"{chosen[0].split()[0]} does not go with {others[0]}.")
        arguments |= fixed
    if asking:
        from git_agentscm.interfaces.cli import hunk_by_hunk

        return hunk_by_hunk.ask(target, arguments, mode, as_json=as_json)
    if page and mode == "execute":
        if as_json:
            ctx.fail("--html and --json do not go together.")
        return respond.as_page(arguments, str(page))
    if watching and mode == "execute":
        return watch.follow(target, arguments, as_json=as_json, exit_code=exit_code)
    return respond.to_command(target, arguments, mode, as_json=as_json, exit_code=exit_code)


def _is_chosen(shortcut: str, values: dict[str, object]) -> bool:
    name, _, value = shortcut.lstrip("-").partition(" ")
    return values[name] is not None if value else bool(values.pop(name))


def _shown(field: FieldInfo) -> Cli:
    return next((note for note in field.metadata if isinstance(note, Cli)), Cli())


def _assembled(model: type[Arguments], values: dict[str, object]) -> dict[str, object]:
    """With each nested value built from the options that spell it."""
    given = {k: list(v) if isinstance(v, tuple) else v for k, v in values.items() if v not in (None, ())}
    arguments = dict(given)
    for name, field in model.model_fields.items():
        shown = _shown(field)
        value = given.get(name)
        if shown.parts:
            value = {key: arguments.pop(key) for key in shown.parts.model_fields if key in given}
        if shown.build and value not in (None, {}):
            arguments[name] = shown.build(value)
    return arguments


def _parameter(name: str, field: FieldInfo) -> click.Parameter:
    shown = _shown(field)
    if shown.positional:
        return Positional(name, shown.metavar, field)
    flag = "--" + name.replace("_", "-")
    flags = shown.flags or (flag,)
    # What is not given stays None and is left out, so the model's default is the only one.
    settings: dict[str, Any] = {"help": field.description, "default": None, "metavar": shown.metavar}
    settings["required"] = field.is_required()
    if field.annotation is bool:
        settings["is_flag"] = True
    elif field.annotation == bool | None:
        flags = (f"{flag}/--no-{flag[2:]}",)
    elif field.annotation is int:
        settings |= {"type": int, "help": f"{field.description} Default: {field.default}."}
    elif _is_number(field):
        settings["type"] = int
    elif get_origin(field.annotation) is list:
        settings["multiple"] = True
        settings["nargs"] = len((shown.metavar or name).split())
    if shown.bare:
        settings |= {"is_flag": False, "flag_value": shown.bare}
    if shown.bare or field.is_required():
        del settings["default"]
    settings["shell_complete"] = partial(completion_values.find, shown.metavar)
    return click.Option([*flags, name], **settings)
