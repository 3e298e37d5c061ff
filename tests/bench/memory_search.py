"""How often the right document is among the first two, and what meaning costs in a warm MCP call.

    python tests/bench/memory_search.py

It needs the extras mcp and semantic, and downloads the model.
"""

import json
import random
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from harness import ENV, new_repository, run, seconds

sys.path.append(str(Path(__file__).parents[1] / "support"))
from guidance import HELD_OUT, QUESTIONS, TEXTS, stream


class Server:
    def __init__(self, repo):
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        self.process = subprocess.Popen(["git", "agentscm", "mcp"], cwd=repo, env=ENV, text=True, **pipes)
        client = {"name": "bench", "version": "1"}
        self.ask("initialize", {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client})
        self.send({"method": "notifications/initialized"})

    def send(self, message):
        print(json.dumps({"jsonrpc": "2.0"} | message), file=self.process.stdin, flush=True)

    def ask(self, method, params):
        self.send({"id": 1, "method": method, "params": params})
        return json.loads(self.process.stdout.readline())["result"]

    def first_two(self, tool, question):
        asked = {"text": question} if tool == "activate" else {"query": question, "limit": 8}
        found = self.ask("tools/call", {"name": f"agentscm_memory_{tool}", "arguments": asked})[
            "structuredContent"
        ]
        return list(dict.fromkeys(each["path"] for each in found.get("sections") or found.get("items", ())))[
            :2
        ]


def filler(count):
    """Notes of three sections, made of the words of Python's own docstrings."""
    chance, found = random.Random(0), {}
    words = [word for module in (json, random, subprocess, tempfile) for word in module.__doc__.split()]
    for number in range(count):
        parts = (f"## {chance.choice(words)}\n{' '.join(chance.choices(words, k=60))}\n" for _ in range(3))
        found[f"notes/{number}.md"] = f"# Note {number}\n" + "\n".join(parts)
    return found


def measure(repo, label):
    server = Server(repo)
    for tool in ("search", "activate"):
        server.first_two(tool, "warm")
        times, right = [], set()
        for question, path in (QUESTIONS | HELD_OUT).items():
            began = time.perf_counter()
            right |= {question} if path in server.first_two(tool, question) else set()
            times.append(time.perf_counter() - began)
        scores = ", ".join(f"{len(right & some.keys())} of {len(some)}" for some in (QUESTIONS, HELD_OUT))
        print(f"  {label:6} {tool:8} {scores} held out, {statistics.median(times) * 1000:.0f} ms")
    server.process.stdin.close()
    server.process.wait()


def main():
    for total in (len(TEXTS), 1000):
        with tempfile.TemporaryDirectory(prefix="agentscm-bench-") as name:
            repo = Path(name) / "repo"
            new_repository(repo)
            run(repo, "git", "fast-import", "--quiet", stdin=stream(TEXTS | filler(total - len(TEXTS))))
            print(f"{total} documents")
            measure(repo, "bm25")
            print(f"  memory index: {seconds(repo, 'git', 'agentscm', 'memory', 'index')[0]:.1f} s")
            measure(repo, "hybrid")


if __name__ == "__main__":
    main()
