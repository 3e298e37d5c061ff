"""The base of every record, argument and result, and the kinds of value that they share."""

import re
from typing import Annotated, Any, Self, TypeVar

from pydantic import (
    AfterValidator,
    BaseModel,
    ConfigDict,
    Field,
    GetPydanticSchema,
    StringConstraints,
    ValidationError,
)
from pydantic_core import core_schema

from git_agentscm.git.text import BLANKS

Oid = Annotated[str, StringConstraints(pattern=r"^[0-9a-f]{40}([0-9a-f]{24})?$")]

# Text that is handed to git as one argument, and so must never read as an option.
Word = Annotated[str, StringConstraints(pattern=r"^[^-\x00-\x1f\x7f][^\x00-\x1f\x7f]*$", max_length=4096)]

T = TypeVar("T")
# A field that is left out, rather than null.
Sparse = Annotated[T | None, Field(exclude_if=lambda value: value is None)]

_UNITS = {"d": 86400, "h": 3600, "m": 60, "s": 1}


def _widen(schema: dict[str, Any]) -> None:
    """The two alternatives have no letter in common, which spares a validator all backtracking."""
    spelt_out = schema["pattern"].replace(r"^\w", r"^[\w]").replace(r"\w", "A-Za-z0-9_")
    schema["pattern"] = re.sub(r"\[.*?\]", r"(?:\g<0>|[^\\x00-\\x7f])", spelt_out)


# For a pattern that begins with \w, which is a letter of any script to us, but of ASCII to JSON Schema.
ANY_SCRIPT = Field(json_schema_extra=_widen)
# Of a check, gate, workflow or skill.
Name = Annotated[str, StringConstraints(pattern=r"^\w[\w.:+/-]*$", max_length=100), ANY_SCRIPT]


class Model(BaseModel):
    # defer_build: a command pays only for the models that it uses.
    model_config = ConfigDict(
        extra="forbid",
        frozen=True,
        defer_build=True,
        json_schema_serialization_defaults_required=True,
    )

    def replacing(self, **fields: object) -> Self:
        """A copy with these fields. They are not validated."""
        return self.model_copy(update=fields)


class Open(Model):
    """Shared with clones of later releases, which may add fields."""

    model_config = ConfigDict(extra="ignore")


def one_of(*words: str) -> GetPydanticSchema:
    """As `Literal`, for the names in a table."""
    return GetPydanticSchema(lambda *_: core_schema.literal_schema(list(words)))


def seconds(text: str) -> int:
    spans = re.findall(r"([0-9]{1,9})([dhms])", lowered := text.lower())
    total = sum(int(number) * _UNITS[unit] for number, unit in spans)
    if "".join(map("".join, spans)) != lowered or not 1 <= total <= 30 * _UNITS["d"]:
        raise ValueError(f"{text[:40]!r} is not a time from 1s to 30d, written like 90s, 20m or 1h30m")
    return total


def text_of(most: int, *, lines: bool = False) -> AfterValidator:
    """For what people and agents write: at most so many bytes, and no control characters."""

    def check(text: str) -> str:
        text = text.replace("\r\n", "\n").strip(BLANKS)
        if found := re.search(f"[\0-\x08\x0b-\x1f\x7f\ud800-\udfff{'' if lines else chr(10)}]", text):
            raise ValueError(f"it has the character {found[0]!a}")
        if (size := len(text.encode())) > most:
            raise ValueError(f"it has {size} bytes, and the limit is {most}")
        if not text.strip():
            raise ValueError("it is empty")
        return text

    return AfterValidator(check)


def _pathname(text: str) -> str:
    if not text or "\0" in text:
        raise ValueError("no file has such a name")
    return text


# Whatever git allows. The limit comes last, or pydantic would refuse the bytes that are not UTF-8.
Pathname = Annotated[str, AfterValidator(_pathname), Field(max_length=4096)]
Line = Annotated[str, text_of(200)]
Text = Annotated[str, text_of(2000, lines=True)]


def first_problem(error: ValidationError) -> tuple[str, str]:
    """The dotted field and the issue of the first thing that validation found."""
    problem = error.errors(include_url=False)[0]
    issue = problem["msg"].removeprefix("Value error, ")
    if problem["type"] == "extra_forbidden":
        issue = "unknown field"
    elif problem["type"] == "string_unicode":
        issue = "it is not UTF-8"
    elif problem["type"] == "string_pattern_mismatch":
        issue = (
            f"{problem['input'][:80]!r} is not an acceptable value: it must match {problem['ctx']['pattern']}"
        )
    return ".".join(map(str, problem["loc"])), issue


def problem_of(error: Exception) -> str:
    said = first_problem(error) if isinstance(error, ValidationError) else [str(error)]
    return ": ".join(filter(None, said))
