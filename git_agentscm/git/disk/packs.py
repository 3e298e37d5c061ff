"""A pack and its index, as gitformat-pack(5) describes them."""

import hashlib
import os
import zlib
from collections import Counter
from collections.abc import Mapping
from itertools import accumulate
from pathlib import Path

_KINDS = {"commit": 1, "tree": 2}


def build(algorithm: str, kind: str, contents: Mapping[str, bytes]) -> tuple[bytes, bytes]:
    """`contents` are by id, and less than 2 GB in all. They are mostly ids, which do not compress."""
    pack, rows = bytearray(b"PACK" + (2).to_bytes(4) + len(contents).to_bytes(4)), []
    for oid, content in contents.items():
        # The kind and 4 bits of the size, then 7 bits at a time. A high bit says that more follow.
        entry, byte, size = bytearray(), _KINDS[kind] << 4 | len(content) & 15, len(content) >> 4
        while size:
            entry.append(byte | 128)
            byte, size = size & 127, size >> 7
        entry += bytes([byte]) + zlib.compress(content, 0)
        rows.append((bytes.fromhex(oid), zlib.crc32(entry).to_bytes(4), len(pack).to_bytes(4)))
        pack += entry
    pack += (checksum := hashlib.new(algorithm, pack).digest())
    ids, checks, offsets = zip(*sorted(rows), strict=True)
    first_bytes = Counter(oid[0] for oid in ids)
    fan_out = (total.to_bytes(4) for total in accumulate(first_bytes[byte] for byte in range(256)))
    index = b"".join([b"\xfftOc", (2).to_bytes(4), *fan_out, *ids, *checks, *offsets, checksum])
    return bytes(pack), index + hashlib.new(algorithm, index).digest()


def store(folder: Path, algorithm: str, pack: bytes, index: bytes) -> None:
    """As git does it: both are on the disk for good before the index makes the pack known."""
    folder.mkdir(exist_ok=True)
    name = pack[-hashlib.new(algorithm).digest_size :].hex()
    for ending, content in (("pack", pack), ("idx", index)):
        draft = folder / f"tmp_{ending}_{os.urandom(6).hex()}"
        with os.fdopen(os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o444), "wb") as stream:
            stream.write(content)
            stream.flush()
            os.fsync(stream)
        draft.replace(folder / f"pack-{name}.{ending}")
