"""What a section means, as a vector from a small model that runs here. Only this needs the extra `semantic`.

The vectors are a cache, by the model and the document's blob.
"""

import hashlib
import sqlite3
from functools import lru_cache
from pathlib import Path

import numpy
import onnxruntime
from numpy.typing import NDArray
from tokenizers import Tokenizer

from git_agentscm.core import database
from git_agentscm.core.command import Context
from git_agentscm.git.errors import unmet
from git_agentscm.memory import sections
from git_agentscm.memory.view import View
from git_agentscm.store import cache

FILES = ("tokenizer.json", "onnx/model.onnx")
_TOKENS, _AT_ONCE, _SPARE = 256, 50, 2000

Vectors = NDArray[numpy.float32]


class Embedder:
    """For a model that is used by the mean of its tokens' vectors, as those of sentence-transformers are."""

    def __init__(self, folder: Path) -> None:
        tokenizer, model = (folder / name for name in FILES)
        options = onnxruntime.SessionOptions()
        options.log_severity_level = 4
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        onnxruntime.disable_telemetry_events()
        try:
            rules = Tokenizer.from_file(str(tokenizer))
            rules.padding = rules.truncation = None
            self._tokenizer = rules.compile()
            self._session = onnxruntime.InferenceSession(model, options, providers=["CPUExecutionProvider"])
            self.size = len(self.of("size"))
        except Exception as error:  # Neither library has a narrower one.
            message = f"{folder} has no embedding model that can be used"
            raise unmet(message, causes=[str(error)[:500]]) from None
        made = model.stat()
        self.name = hashlib.sha256(f"{folder} {made.st_size} {made.st_mtime_ns}".encode()).hexdigest()[:16]

    def of(self, text: str) -> Vectors:
        """Of length 1. Each text goes alone, so that no other has a say in its vector."""
        ids = self._tokenizer.encode(text).ids
        tokens = numpy.array([[*ids[:-1][: _TOKENS - 1], ids[-1]]], dtype=numpy.int64)
        given = {
            "input_ids": tokens,
            "attention_mask": numpy.ones_like(tokens),
            "token_type_ids": numpy.zeros_like(tokens),
        }
        wanted = {each.name: given[each.name] for each in self._session.get_inputs()}
        mean = self._session.run(None, wanted)[0][0].mean(axis=0)
        return numpy.asarray(mean / numpy.linalg.norm(mean), dtype=numpy.float32)


@lru_cache(1)
def embedder(folder: Path) -> Embedder:
    """A server loads it once."""
    return Embedder(folder)


def of_view(ctx: Context, model: Embedder, view: View) -> dict[str, Vectors]:
    """By blob, a row for each section. New ones are stored a few at a time, so that an interruption or
    another reader loses little.
    """
    file = cache.path(ctx.repo, f"memory-vectors-{model.name}.sqlite")
    wanted = {e.blob: e for e in view.used.values()}
    fresh: dict[str, bytes] = {}

    def store(db: sqlite3.Connection) -> None:
        db.execute("CREATE TABLE IF NOT EXISTS vectors (blob PRIMARY KEY, data)")
        db.executemany("INSERT OR REPLACE INTO vectors VALUES (?, ?)", fresh.items())

    def read(db: sqlite3.Connection) -> dict[str, bytes]:
        store(db)
        known = dict(db.execute("SELECT blob, data FROM vectors ORDER BY rowid"))
        unused = [(blob,) for blob in known if blob not in wanted]
        db.executemany("DELETE FROM vectors WHERE blob = ?", unused[:-_SPARE])
        return known

    known = database.using(file, read)
    missing = [each for blob, each in wanted.items() if blob not in known]
    for start in range(0, len(missing), _AT_ONCE):
        ctx.progress("Embedding", start, len(missing))
        some = missing[start : start + _AT_ONCE]
        fresh = {
            each.blob: _of_document(model, content)
            for each, content in zip(some, view.contents(some), strict=True)
        }
        database.using(file, store)
        known |= fresh
    return {blob: numpy.frombuffer(known[blob], numpy.float32).reshape(-1, model.size) for blob in wanted}


def _of_document(model: Embedder, content: bytes) -> bytes:
    """A section is about what its text says, and half as much about its headings alone."""
    found = []
    for part in sections.of(content):
        blend = model.of(part.text) + (model.of(" ".join(part.headings)) / 2 if part.headings else 0)
        found.append(numpy.asarray(blend / numpy.linalg.norm(blend), dtype=numpy.float32).tobytes())
    return b"".join(found)


def likeness(ctx: Context, folder: Path, view: View, text: str) -> dict[tuple[str, int], float]:
    """By a document's id and a section's number: the cosine of its angle to `text`."""
    model, used = embedder(folder), list(view.used.values())
    vectors = of_view(ctx, model, view)
    if not used:
        return {}
    keys = [(each.id, part) for each in used for part in range(len(vectors[each.blob]))]
    cosines = numpy.concatenate([vectors[each.blob] for each in used]) @ model.of(text)
    return dict(zip(keys, cosines.round(5).tolist(), strict=True))
