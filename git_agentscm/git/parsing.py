"""Reading JSON and TOML that may have come from anyone. Every fault is a ValueError, and is found quickly."""

import json
import re
from collections.abc import Callable
from typing import Any

MAX_DEPTH = 64
TOO_DEEP = f"it is nested deeper than the limit of {MAX_DEPTH} levels"
_STRINGS_AND_COMMENTS = (
    r'(?s)"""(?:[^"\\]++|\\.|"(?!""))*+"{0,5}'
    r"|'''(?:[^']++|'(?!''))*+'{0,5}"
    r'|"(?:[^"\\\n]++|\\.)*+"?'
    r"|'[^'\n]*+'?"
    r"|#[^\n]*+"
)


def json_value(text: str | bytes, pairs: Callable[[list[tuple[str, Any]]], Any] | None = None) -> Any:
    """`pairs` makes each object from its keys and values."""
    try:
        return json.loads(text, object_pairs_hook=pairs)
    except RecursionError:
        raise ValueError("it is nested too deeply") from None


def toml_table(text: str) -> dict[str, Any]:
    import tomllib

    # tomllib needs time and memory in the square of a dotted key's length.
    if re.search(rf"(?:\.[\w \t-]*+){{{MAX_DEPTH}}}", re.sub(_STRINGS_AND_COMMENTS, "", text)):
        raise ValueError(TOO_DEEP)
    try:
        return tomllib.loads(text)
    except RecursionError:
        raise ValueError("it is nested too deeply") from None
