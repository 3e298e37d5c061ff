"""Reading a client's requests, of which the SDK would take in any size."""

import io
import re
from collections.abc import Callable
from typing import BinaryIO

from git_agentscm.interfaces.protocol.catalog import MAX_BYTES

_ID = rb'[{,]\s*"id"\s*:\s*(?:([0-9]{1,18})|"([\w-]{1,100})")\s*[,}]'


class Lines(io.TextIOWrapper):
    """`refuse` gets the id of each request that is past the limit, if that can be found."""

    def __init__(self, stream: BinaryIO, refuse: Callable[[int | str | None], None]) -> None:
        super().__init__(stream, "utf-8")
        self._stream, self._refuse = stream, refuse

    def readline(self, size: int = -1, /) -> str:  # type: ignore[override]
        while len(line := self._stream.readline(MAX_BYTES + 1)) > MAX_BYTES:
            start, end = line[:200], line
            while not line.endswith(b"\n") and (line := self._stream.readline(MAX_BYTES)):
                end = end[-200:] + line
            # It stands before or after the parameters.
            found = re.search(_ID, start.partition(b'"params"')[0]) or re.search(_ID, end[-200:])
            self._refuse((int(found[1]) if found[1] else found[2].decode()) if found else None)
        return line.decode(errors="replace")
