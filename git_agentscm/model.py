"""The base of every record, argument and result, and the kinds of value that they share."""

from typing import Annotated

from pydantic import BaseModel, ConfigDict, StringConstraints, ValidationError

Oid = Annotated[str, StringConstraints(pattern=r"^[0-9a-f]{40}([0-9a-f]{24})?$")]

# Text that is handed to git as one argument, and so must never read as an option.
Word = Annotated[str, StringConstraints(pattern=r"^[^-\x00-\x1f\x7f][^\x00-\x1f\x7f]*$", max_length=4096)]


class Model(BaseModel):
    # defer_build: a command pays only for the models that it uses.
    model_config = ConfigDict(
        extra="forbid",
        frozen=True,
        defer_build=True,
        json_schema_serialization_defaults_required=True,
    )


def first_problem(error: ValidationError) -> tuple[str, str]:
    """The dotted field and the issue of the first thing that validation found."""
    problem = error.errors(include_url=False)[0]
    issue = problem["msg"]
    if problem["type"] == "extra_forbidden":
        issue = "unknown field"
    elif problem["type"] == "string_pattern_mismatch":
        issue = (
            f"{problem['input'][:80]!r} is not an acceptable value: it must match {problem['ctx']['pattern']}"
        )
    return ".".join(map(str, problem["loc"])), issue
