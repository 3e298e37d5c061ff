"""The arguments that describe a patch, as the API gives them and as the command line spells them."""

from collections.abc import Sequence
from typing import Annotated, Any, Literal

from pydantic import Field

from git_agentscm.core import globs
from git_agentscm.core.command import Arguments, Cli, Context
from git_agentscm.core.declarations import option
from git_agentscm.git.errors import invalid
from git_agentscm.series.model.record import Kind, Line, PatchCheck
from git_agentscm.store.model import Word

Text = Annotated[str, Field(max_length=2000, pattern=r"^[^\x00]*$")]
Globs = Annotated[list[Line], Field(max_length=10_000)]
PatchArgument = Annotated[
    Word | None,
    Cli(positional=True, metavar="PATCH"),
    Field(
        description="A patch's name or id, or a revision that names its commit. Default: the active patch."
    ),
]
NamedPatch = Annotated[
    Word,
    Cli(positional=True, metavar="PATCH"),
    Field(description="A patch's name or id, or a revision that names its commit."),
]
Autostash = Annotated[
    bool | None,
    Field(
        description="Set uncommitted changes aside, and put them back at the end. Default: rebase.autoStash."
    ),
]
HistoryReason = Annotated[
    Text | None, Cli(("-r", "--reason"), "TEXT"), Field(description="Why; kept in the series' history.")
]


class PatchTarget(Arguments):
    patch: PatchArgument = None


class _CheckOptions(Arguments):
    check: list[str] = option(
        [],
        "-C --check NAME=COMMAND",
        "A shell command that must succeed. {files} stands for the files that it is over.",
    )
    check_glob: list[str] = option(
        [], "-g --check-glob NAME=GLOB", "The files that this check is over. Default: the patch's scope."
    )
    check_at: list[str] = option(
        [],
        "NAME=series|patch",
        "Run it on the whole series, which is the default, or on this patch's commit.",
    )
    check_timeout: list[str] = option([], "NAME=SECONDS", "Stop it after this long. Default: 1800.")


def pairs(texts: Sequence[str], option: str) -> list[tuple[str, str]]:
    if bare := [text for text in texts if "=" not in text]:
        raise invalid(option, f"--{option.replace('_', '-')} needs a = in {bare[0]!r}")
    return [text.partition("=")[::2] for text in texts]


def _checks(given: dict[str, Any]) -> object:
    found: dict[str, dict[str, Any]] = {
        name: {"name": name, "run": run, "glob": []} for name, run in pairs(given.pop("check", []), "check")
    }
    for part, texts in given.items():
        for name, value in pairs(texts, part):
            if name not in found:
                raise invalid(part, f"no --check is called {name}")
            if part == "check_glob":
                found[name]["glob"].append(value)
            else:
                found[name][part.removeprefix("check_")] = int(value) if value.isdecimal() else value
    return list(found.values())


class Description(Arguments):
    purpose: Text | None = option(
        None, "-p --purpose TEXT", "Why the fork has it; the trailer Downstream-Reason."
    )
    upstream_status: Text | None = option(
        None,
        "-u --upstream-status TEXT",
        "Such as not-submitted, or Submitted [URL]; the trailer Upstream-Status.",
    )
    drop_when: Text | None = option(None, "-d --drop-when TEXT", "When it can go; the trailer Drop-When.")
    kind: Kind | None = option(
        None,
        "-k --kind source|tooling",
        "A patch is source at first. Tooling gets no file among the generated exports.",
    )
    checks: Annotated[list[PatchCheck], Cli(parts=_CheckOptions, build=_checks)] = Field(
        [], max_length=100, description="Each replaces the patch's check of the same name."
    )
    run: str | None = option(
        None,
        "COMMAND",
        "A shell command that makes the patch, now and whenever what lies below it changes.",
        max_length=10_000,
        pattern=r"^[^\x00]*$",
    )

    @property
    def commands(self) -> list[str]:
        """The user wrote these, and so trusts them."""
        return [*(check.run for check in self.checks), *filter(None, [self.run])]

    @property
    def trailers(self) -> dict[str, str | None]:
        return {"purpose": self.purpose, "upstream_status": self.upstream_status, "drop_when": self.drop_when}

    def checks_after(self, earlier: Sequence[PatchCheck]) -> list[PatchCheck]:
        new = (c.replacing(glob=globs.checked(c.glob, "checks")) for c in self.checks)
        return list({check.name: check for check in (*earlier, *new)}.values())


class SetScope(Arguments):
    mode: Literal["set"]
    patterns: Globs


class AdjustScope(Arguments):
    mode: Literal["add_remove"]
    add: Globs = []
    remove: Globs = []


class _ScopeOptions(Arguments):
    scope: list[str] = option([], "-s --scope --set-scope GLOB", "Replace the scope. Can be repeated.")
    add_scope: list[str] = option([], "-a --add-scope GLOB", "Add to the scope.")
    remove_scope: list[str] = option([], "-r --remove-scope GLOB", "Take this glob out of the scope.")


def _scope_edit(given: dict[str, Any]) -> object:
    if "scope" not in given:
        return {"mode": "add_remove", **{key.removesuffix("_scope"): some for key, some in given.items()}}
    if len(given) > 1:
        raise invalid("scope", "--scope replaces the scope, and cannot go with --add-scope or --remove-scope")
    return {"mode": "set", "patterns": given["scope"]}


ScopeEdit = Annotated[
    Annotated[SetScope | AdjustScope, Field(discriminator="mode")] | None,
    Cli(parts=_ScopeOptions, build=_scope_edit),
]


def scope_after(ctx: Context, scope: Sequence[str], edit: SetScope | AdjustScope) -> list[str]:
    if isinstance(edit, SetScope):
        return globs.checked(edit.patterns, "scope")
    removed = globs.checked(edit.remove, "scope")
    if absent := [glob for glob in removed if glob not in scope]:
        ctx.notice("nothing_matched", f"The scope has no {', '.join(absent)} to remove.", paths=absent)
    return globs.checked([*(glob for glob in scope if glob not in removed), *edit.add], "scope")
