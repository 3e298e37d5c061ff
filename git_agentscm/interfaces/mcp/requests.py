"""Reading a client's requests. The SDK would take any size, and not answer a line that is not JSON."""

import io
import json
import re
from collections.abc import Callable
from typing import BinaryIO

from mcp import types

from git_agentscm.interfaces.protocol.catalog import MAX_BYTES

_ID = rb'[{,]\s*"id"\s*:\s*(?:([0-9]{1,18})|"([\w-]{1,100})")\s*[,}]'


class Lines(io.TextIOWrapper):
    """`refuse` gets the id of a request, if that can be found, and the code and text of its error."""

    def __init__(self, stream: BinaryIO, refuse: Callable[[int | str | None, int, str], None]) -> None:
        super().__init__(stream, "utf-8")
        self._stream, self._refuse = stream, refuse

    def readline(self, size: int = -1, /) -> str:  # type: ignore[override]
        while len(line := self._stream.readline(MAX_BYTES + 1)) > MAX_BYTES:
            start, end = line[:200], line
            while not line.endswith(b"\n") and (line := self._stream.readline(MAX_BYTES)):
                end = end[-200:] + line
            # It stands before or after the parameters.
            found = re.search(_ID, start.partition(b'"params"')[0]) or re.search(_ID, end[-200:])
            key = (int(found[1]) if found[1] else found[2].decode()) if found else None
            self._refuse(
                key, types.INVALID_REQUEST, f"the request is larger than the limit of {MAX_BYTES} bytes"
            )
        text = line.decode(errors="replace")
        try:
            json.loads(text.strip() or "null")
        except json.JSONDecodeError:
            self._refuse(None, types.PARSE_ERROR, "the line is not JSON")
        except (ValueError, RecursionError):
            pass  # The SDK answers what is too long a number, or too deep.
        return text
