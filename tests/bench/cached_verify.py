"""Times a fully cached `verify` beside importing three libraries, with few records and with 50,000.

    python tests/bench/cached_verify.py

The repository is generated. Each of the 50,000 records is on a tree of its own, in a commit of its own.
"""

import argparse
import hashlib
import json
import sys
import tempfile
import time
from pathlib import Path

from harness import new_repository, run, seconds
from patch_refresh import IMPORTS, report
from rebase import generate

REF = "refs/notes/agentscm/evidence"
POLICY = """
[checks.lint]
run = "true"
[checks.types]
run = "true"
[checks.test]
run = "true"
inputs = [".agentscm.toml", "**/*1*"]
"""


def add_records(repo, number):
    template = json.loads(run(repo, "git", "notes", f"--ref={REF}", "show", "HEAD^{tree}").splitlines()[1])
    stream = [f"reset {REF}\nfrom {run(repo, 'git', 'rev-parse', REF)}\n"]
    for each in range(number):
        tree = hashlib.sha1(str(each).encode()).hexdigest()
        line = json.dumps(template | {"tree": tree, "id": f"{tree[:8]}-{each:012x}"}) + "\n"
        stream.append(f"commit {REF}\ncommitter B <b@example.com> {1_700_000_000 + each} +0000\ndata 0\n")
        stream.append(f"M 100644 inline {tree[:2]}/{tree[2:]}\ndata {len(line)}\n{line}\n")
    run(repo, "git", "fast-import", "--quiet", stdin="".join(stream))
    if len(run(repo, "git", "notes", f"--ref={REF}", "list").splitlines()) <= number:
        raise SystemExit("git does not see the records")


def copy(source, name):
    run(source.parent, "cp", "-a", source.name, name)
    return source.with_name(name)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--runs", type=int, default=30)
    runs = parser.parse_args().runs
    verify = ("git", "agentscm", "verify")
    with tempfile.TemporaryDirectory(prefix="agentscm-bench-") as name:
        few = Path(name) / "few"
        new_repository(few)
        generate(few, patches=10)
        (few / ".agentscm.toml").write_text(POLICY)
        run(few, "git", "add", ".")
        run(few, "git", "commit", "-m", "Policy")
        run(few, *verify)
        many, dirty = copy(few, "many"), copy(few, "dirty")
        add_records(many, 50_000)
        (dirty / "new").write_text("untracked\n")
        run(dirty, *verify)
        time.sleep(1)  # Git reads every file again that is as new as the index.
        for repo in (few, many, dirty):
            run(repo, "git", "status")
        cases = {
            "the imports": (few, sys.executable, "-c", IMPORTS),
            "verify": (few, *verify),
            "verify, 50,000 records": (many, *verify),
            "verify, dirty, one by its inputs": (dirty, *verify),
        }
        times = {label: [] for label in cases}
        for _ in range(runs):
            for label, case in cases.items():
                took, said = seconds(*case)
                times[label].append(took)
                if said and "3 reused" not in said:
                    raise SystemExit(f"not all was reused: {said}")
        files = len(run(few, "git", "ls-files").splitlines())
        print(f"{run(few, 'git', 'version')}, {files} files, 3 checks, median of {runs} runs")
        report(times, "the imports")


if __name__ == "__main__":
    main()
