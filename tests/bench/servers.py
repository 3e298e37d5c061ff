"""Times the MCP server's start and a warm call, and loads `serve` while commands write.

pip install '.[mcp,serve]' && python tests/bench/servers.py
"""

import argparse
import http.client
import itertools
import json
import os
import subprocess
import sys
import tempfile
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import anyio
from harness import ENV, new_repository, run, seconds
from mcp import Client, StdioServerParameters
from patch_refresh import report
from rebase import generate

PATHS = (
    "/",
    "/v1/collisions",
    "/v1/local/leases",
    "/v1/local/changes",
    "/v1/local/memory",
    "/v1/local/drafts",
    "/v1/local/explorer/tree",
    "/v1/revisions/HEAD",
    "/v1/hub/standup/work?q=a",
)


async def compare(repo, runs):
    times = {"the MCP call": [], "the command": []}
    server = StdioServerParameters(command="git", args=["agentscm", "mcp"], cwd=repo, env=ENV)
    async with Client(server) as client:
        await client.call_tool("agentscm_lease_list", {})
        for _ in range(runs):
            start = time.perf_counter()
            result = await client.call_tool("agentscm_lease_list", {})
            times["the MCP call"].append(time.perf_counter() - start)
            took, said = seconds(repo, "git", "agentscm", "lease", "list", "--json")
            times["the command"].append(took)
            if not len(result.structured_content["leases"]) == said.count('"holder"') == 10:
                raise SystemExit("they gave different leases")
    report(times, "the MCP call")


def start(repo, runs):
    """The CPU time from its start to the list of tools, beside that of importing the SDK."""
    hello = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "b", "version": "1"}}
    requests = [
        {"id": 1, "method": "initialize", "params": hello},
        {"method": "notifications/initialized"},
        {"id": 2, "method": "tools/list"},
    ]

    def used(*command):
        before, pipes = sum(os.times()[2:4]), {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        with subprocess.Popen(command, cwd=repo, env=ENV, text=True, **pipes) as server:
            for request in requests if command[0] == "git" else ():
                print(json.dumps({"jsonrpc": "2.0"} | request), file=server.stdin, flush=True)
                if "id" in request and "result" not in json.loads(server.stdout.readline()):
                    raise SystemExit(f"{request['method']} failed")
        return sum(os.times()[2:4]) - before

    times = {"importing the SDK": [], "the first start in a clone": [], "a later start": []}
    for _ in range(runs):
        (repo / ".git/agentscm/cache/tools").unlink(missing_ok=True)
        commands = [(sys.executable, "-c", "import mcp"), *[("git", "agentscm", "mcp")] * 2]
        for some, command in zip(times.values(), commands, strict=True):
            some.append(used(*command))
    report(times, "importing the SDK")


def write(repo, end):
    done = 0
    while (number := time.monotonic()) < end:
        done += 4
        run(repo, "git", "agentscm", "lease", "acquire", f"new{number}")
        run(repo, "git", "agentscm", "work", "start", f"A task {number}")
        run(repo, "git", "agentscm", "memory", "store", f"{number}.md", "--content", "Text")
        (repo / f"new{number}").write_text("new\n")
        run(repo, "sh", "-c", "git add . && git commit -qm More")
    return done


def read(port, end, first):
    connection, seen = http.client.HTTPConnection("127.0.0.1", port), Counter()
    for path in itertools.islice(itertools.cycle(PATHS), first, None):
        if time.monotonic() > end:
            break
        connection.request("GET", path)
        response = connection.getresponse()
        response.read()
        seen[response.status] += 1
        time.sleep(0.02)
    return seen


def load(repo, duration, slots):
    command = [
        "git-agentscm",
        "serve",
        "--bind=127.0.0.1:0",
        "--collisions-repo=.",
        f"--max-concurrency={slots}",
    ]
    with subprocess.Popen(command, cwd=repo, env=ENV, stdout=subprocess.PIPE, text=True) as server:
        port, end = (
            int(server.stdout.readline().rstrip("/\n").rpartition(":")[2]),
            time.monotonic() + duration,
        )
        with ThreadPoolExecutor(17) as pool:
            writer, sizes = pool.submit(write, repo, end), []
            readers = [pool.submit(read, port, end, number) for number in range(16)]
            for _ in range(6):
                time.sleep(duration / 6)
                sizes.append(
                    int(Path(f"/proc/{server.pid}/status").read_text().split("VmRSS:")[1].split()[0])
                )
        server.terminate()
    statuses = sum((each.result() for each in readers), Counter())
    print(
        f"{slots} slots, 16 clients, {duration} s, {writer.result()} writes: {dict(sorted(statuses.items()))}"
    )
    print("  resident MB over time:", *(f"{size * 1024 / 1e6:.1f}" for size in sizes))
    if statuses.keys() - {200, 503}:
        raise SystemExit("there was another status than 200 and 503")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--runs", type=int, default=30)
    parser.add_argument("--seconds", type=int, default=30)
    args = parser.parse_args()
    with tempfile.TemporaryDirectory(prefix="agentscm-bench-") as name:
        repo = Path(name) / "repo"
        new_repository(repo)
        generate(repo, patches=10)
        run(repo, "git", "branch", "--force", "main", "HEAD~10")
        for number in range(10):
            run(repo, "git", "agentscm", "lease", "acquire", f"held{number}", "--as", f"agent{number}")
        print(run(repo, "git", "version"))
        start(repo, 5)
        anyio.run(compare, repo, args.runs)
        for slots in (1, 4):
            load(repo, args.seconds, slots)


if __name__ == "__main__":
    main()
