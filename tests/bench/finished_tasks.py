"""The CPU time of `work ready` and `work claim`, with no finished tasks and with 10,000. It fails past 1.5 x.

    python tests/bench/finished_tasks.py

Each finished task was filed, claimed, reviewed and landed. Beside them are 40 open ones.
"""

import hashlib
import json
import resource
import statistics
import tempfile
from pathlib import Path

from harness import new_repository, run
from landing import commit
from long_history import add_reviews

COMMANDS = ("work ready", "work claim", "work claim --worktree", "work claim --remote origin")
FINISHED, OPEN, RUNS, LIMIT = 10_000, 40, 7, 1.5


def add_tasks(repo, finished):
    files, head = {}, run(repo, "git", "rev-parse", "main").strip()
    for n in range(finished + OPEN):
        events = [{"kind": "start", "generation": 1, "title": f"Task {n}", "vacant": True}]
        if n < finished:
            events.append({"kind": "handover", "generation": 2, "to": "bench", "branch": f"old{n}"})
            events.append({"kind": "finish", "generation": 2, "outcome": "done", "landed": head})
        for event in events:
            common = {"format": 1, "position": len(files) + 1, "by": "bench", "time": "2026-01-01T00:00:00Z"}
            line = json.dumps(common | event)
            files[f"work/wrk_{n:012x}/{hashlib.sha256(line.encode()).hexdigest()[:16]}.json"] = line + "\n"
    run(repo, "git", "fast-import", "--quiet", stdin=commit("refs/agentscm/work", None, files, 0))


def prepare(repo, finished):
    new_repository(repo)
    stream = commit("refs/heads/main", None, {"start": "start\n"}, 0)
    stream += commit("refs/heads/reviewed", "refs/heads/main", {"new": "new\n"}, 1)
    run(repo, "git", "fast-import", "--quiet", stdin=stream)
    run(repo, "git", "switch", "main")
    add_tasks(repo, finished)
    add_reviews(repo, 5 * (finished + 10))
    return repo


def cpu_seconds(repo, words):
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    run(repo, "git", "agentscm", *words.split())
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def main():
    with tempfile.TemporaryDirectory(prefix="agentscm-bench-") as name:
        repos = [prepare(Path(name) / str(finished), finished) for finished in (0, FINISHED)]
        print(f"{run(name, 'git', 'version').strip()}, median of {RUNS} runs")
        print(f"the first `work ready` of a clone: {cpu_seconds(repos[1], 'work ready'):.2f} s")
        ratios = []
        for words in COMMANDS:
            for repo in repos if "origin" in words else ():
                run(repo, "git", "clone", "--quiet", "--mirror", ".", f"{repo}.git")
                run(repo, "git", "remote", "add", "origin", f"{repo}.git")
            times = [[cpu_seconds(repo, words) for repo in repos] for _ in range(RUNS)]
            none, many = map(statistics.median, zip(*times, strict=True))
            ratios.append(many / none)
            print(f"{words:<28} {none:5.2f} s {many:5.2f} s {ratios[-1]:5.2f} x", flush=True)
    if max(ratios) > LIMIT:
        raise SystemExit(f"more than {LIMIT} x")


if __name__ == "__main__":
    main()
