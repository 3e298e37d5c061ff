"""Times the agents' commands with 5,000 events and with ten times as many, in the same small repository.

    python tests/bench/long_history.py

Half are events of work, and half of drafts and reviews. All but the last ten of each kind have ended.
"""

import hashlib
import itertools
import json
import statistics
import tempfile
from pathlib import Path

from harness import new_repository, peak_megabytes, run, seconds
from landing import commit
from scale import add_work

COMMANDS = ("work brief", "work start Task", "review list", "land topic{}", "inbox list")
RUNS = 7


def add_reviews(repo, number):
    """A draft, its submission, two comments and its merge."""
    files, positions = {}, itertools.count(1)
    base, head = run(repo, "git", "rev-parse", "main", "reviewed").split()

    def add(subject, **fields):
        common = {"format": 1, "by": "bench", "time": "2026-01-01T00:00:00Z", "authority": "refs/heads/main"}
        line = json.dumps(common | {"position": next(positions)} | fields)
        files[f"{subject}/{hashlib.sha256(line.encode()).hexdigest()[:16]}.json"] = line + "\n"

    for n in range(number // 5):
        draft, review = f"drf_{n:012x}", f"rev_{n:012x}"
        about = {"review": review, "revisions": [{"draft": draft, "base": base, "head": head}]}
        add(f"drafts/{draft}", kind="created", branch=f"old{n}", title="Old", base=base, head=head)
        add(f"reviews/{review}", kind="submitted", title="Old", counts={draft: 1}, **about)
        for _ in range(2):
            add(f"reviews/{review}", kind="commented", review=review, body="Well done")
        if n < number // 5 - 10:
            add(f"reviews/{review}", kind="merged", commit=head, **about)
    run(repo, "git", "fast-import", "--quiet", stdin=commit("refs/agentscm/reviews", None, files, 0))


def prepare(repo, events):
    new_repository(repo)
    stream = [commit("refs/heads/main", None, {"start": "start\n"}, 0)]
    for name in ("reviewed", *(f"topic{n}" for n in range(RUNS + 1))):
        stream.append(commit(f"refs/heads/{name}", "refs/heads/main", {name: "new\n"}, 1))
    run(repo, "git", "fast-import", "--quiet", stdin="".join(stream))
    run(repo, "git", "switch", "main")
    add_work(repo, events // 2)
    add_reviews(repo, events // 2)
    if len(json.loads(run(repo, "git", "agentscm", "review", "list", "--json"))["result"]["items"]) != 10:
        raise SystemExit("the reviews were not read as they were meant")
    return repo


def main():
    with tempfile.TemporaryDirectory(prefix="agentscm-bench-") as name:
        repos = [prepare(Path(name) / str(events), events) for events in (5_000, 50_000)]
        print(f"{run(name, 'git', 'version')}, median of {RUNS} runs")
        first, _ = seconds(repos[1], "git", "agentscm", "work", "brief")
        print(f"the first `work brief` of a clone: {first:.2f} s")
        for words in COMMANDS:
            lines = [("git", "agentscm", *words.format(n).split()) for n in range(RUNS + 1)]
            times = [[seconds(repo, *line)[0] for repo in repos] for line in lines[1:]]
            few, many = map(statistics.median, zip(*times, strict=True))
            memory = peak_megabytes(repos[1], lines[0])
            print(f"{words.format(''):<16} {few:5.2f} s {many:5.2f} s {many / few:4.1f} x {memory:4.0f} MB")


if __name__ == "__main__":
    main()
