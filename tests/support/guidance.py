"""A published memory of many documents at once, and the questions that are asked of it."""

import json
import tomllib
from pathlib import Path

DOCUMENTS = tomllib.loads((Path(__file__).parents[1] / "memory/paraphrases.toml").read_text())["documents"]
QUESTIONS = {question: each["path"] for each in DOCUMENTS for question in each["questions"]}
HELD_OUT = {each["held_out"]: each["path"] for each in DOCUMENTS}
TEXTS = {each["path"]: each["text"] for each in DOCUMENTS}


def stream(texts):
    """For `git fast-import`."""
    ids = {f"mem_{number:012x}": path for number, path in enumerate(texts)}
    files = texts | {".ids.json": json.dumps({"format": 1, "ids": ids})}
    head = "commit refs/agentscm/memory\ncommitter A <a@example.com> 1 +0000\ndata 0\n"
    return head + "".join(f"M 100644 inline {p}\ndata {len(t.encode())}\n{t}\n" for p, t in files.items())
