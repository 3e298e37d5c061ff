"""A pack and its index, as gitformat-pack(5) describes them."""

import hashlib
import os
import zlib
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from itertools import accumulate
from pathlib import Path

_KINDS = {"commit": 1, "tree": 2}


class Pack:
    def __init__(self, algorithm: str, kind: str, contents: Mapping[str, bytes]) -> None:
        """`contents` are by id, and less than 2 GB in all. They are mostly ids, which do not compress."""
        self._kind, self._contents, self._checksum = kind, contents, hashlib.new(algorithm)
        self._rows: list[tuple[bytes, bytes, bytes]] = []

    def pieces(self) -> Iterator[bytes]:
        self._checksum.update(head := b"PACK" + (2).to_bytes(4) + len(self._contents).to_bytes(4))
        yield head
        offset = len(head)
        for oid, content in self._contents.items():
            # The kind and 4 bits of the size, then 7 bits at a time. A high bit says that more follow.
            start, byte, size = [], _KINDS[self._kind] << 4 | len(content) & 15, len(content) >> 4
            while size:
                start.append(byte | 128)
                byte, size = size & 127, size >> 7
            self._checksum.update(entry := bytes([*start, byte]) + zlib.compress(content, 0))
            self._rows.append((bytes.fromhex(oid), zlib.crc32(entry).to_bytes(4), offset.to_bytes(4)))
            offset += len(entry)
            yield entry
        yield self._checksum.digest()

    def store(self, folder: Path) -> None:
        """As git does it: both files are on the disk for good before the index makes the pack known."""
        self._save(folder, "pack", self.pieces())
        ids, checks, offsets = zip(*sorted(self._rows), strict=True)
        first_bytes = Counter(oid[0] for oid in ids)
        fan_out = (total.to_bytes(4) for total in accumulate(first_bytes[byte] for byte in range(256)))
        index = b"".join([b"\xfftOc\0\0\0\2", *fan_out, *ids, *checks, *offsets, self._checksum.digest()])
        self._save(folder, "idx", [index, hashlib.new(self._checksum.name, index).digest()])

    def _save(self, folder: Path, ending: str, pieces: Iterable[bytes]) -> None:
        folder.mkdir(exist_ok=True)
        draft = folder / f"tmp_{ending}_{os.urandom(6).hex()}"
        with os.fdopen(os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o444), "wb") as stream:
            stream.writelines(pieces)
            stream.flush()
            os.fsync(stream)
        draft.replace(folder / f"pack-{self._checksum.hexdigest()}.{ending}")
