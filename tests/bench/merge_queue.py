"""Times the queue behind a slow check: several results at once, and batches with bad branches in them.

    python tests/bench/merge_queue.py

The check only sleeps, as if each run had a core of its own. It fails on a tree with a file named bad*.
"""

import argparse
import json
import random
import tempfile
from pathlib import Path

from harness import new_repository, run, seconds
from landing import commit


def land(branches, bad, pause, *options):
    """The seconds, and the runs that were started."""
    with tempfile.TemporaryDirectory(prefix="agentscm-bench-") as name:
        repo, runs = Path(name) / "repo", Path(name) / "runs"
        new_repository(repo)
        check = f"echo >> {runs}; sleep {pause}; ! ls bad*"
        policy = f'[checks.test]\nrun = "{check}"\n[gates]\nchecks = ["test"]\n'
        broken = random.Random(0).sample(range(branches), bad)
        names = [f"{'bad' if number in broken else 'good'}{number}" for number in range(branches)]
        stream = [commit("refs/heads/main", None, {".agentscm.toml": policy}, 0)]
        stream += [commit(f"refs/heads/{each}", "refs/heads/main", {each: each}, 1) for each in names]
        run(repo, "git", "fast-import", "--quiet", stdin="".join(stream))
        run(repo, "git", "switch", "main")
        took, said = seconds(repo, "git", "agentscm", "land", "--json", *options, *names)
        landed = [each["branch"] for each in json.loads(said)["result"]["landed"]]
        if landed != [each for each in names if each.startswith("good")]:
            raise SystemExit(f"{' '.join(options)} landed {landed}")
        return took, runs.read_text().count("\n")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.parse_args()
    one, four = (land(12, 0, 3, "-j", jobs)[0] for jobs in "14")
    print(f"12 branches, a 3 s check: -j 1 {one:.1f} s, -j 4 {four:.1f} s ({one / four:.1f})")
    print("50 branches, a 1 s check:")
    ways = [("-j", "4"), ("--batch",), ("--batch", "-j", "4")]
    for bad, options in [(0, ("-j", "1")), *((bad, way) for bad in (0, 1, 5) for way in ways)]:
        took, runs = land(50, bad, 1, *options)
        print(f"  {bad} bad, {' '.join(options):12} {runs:3} runs {took:5.1f} s")


if __name__ == "__main__":
    main()
