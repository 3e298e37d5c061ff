"""Times `collisions` beside a script with one `git diff` a branch and one `merge-tree` an overlapping pair.

    python tests/bench/collision_scan.py --clone DIR --base 1a3e64c6c4 --tip be84a0ce2b
    python tests/bench/collision_scan.py --branches 1000
    python tests/bench/collision_scan.py --one-file
    python tests/bench/collision_scan.py --large-file

With --clone, the branches are the topics that were merged between --base and --tip, and DIR is only read.
Otherwise they are generated. Our conflicting pairs are checked against landing one and merging the other.
"""

import argparse
import itertools
import json
import random
import re
import shutil
import statistics
import tempfile
import time
from pathlib import Path

from harness import ENV, cpu_seconds, new_repository, peak_megabytes, run, seconds

OURS = ("git", "agentscm", "collisions", "--base", "base", "--active-days", "0", "--json")


def extract(folder, clone, base, tip):
    objects = run(clone, "git", "rev-parse", "--path-format=absolute", "--git-path", "objects")
    (folder / ".git/objects/info/alternates").write_text(objects + "\n")
    run(folder, "git", "switch", "-c", "base", run(clone, "git", "rev-parse", base))
    for row in run(clone, "git", "log", "--first-parent", "--format=%P %s", f"{base}..{tip}").splitlines():
        if topic := re.match(r"\w+ (\w+) Merge branch '(.*?)'", row):
            run(folder, "git", "branch", "-f", topic[2], topic[1])


def generate(folder, branches, files, commits=200):
    """Each branch leaves the base at one of its commits, and edits a line in one to five files."""
    chance, stream, clock = random.Random(1), [], itertools.count(1_700_000_000, 60)
    contents = {f"dir{n % 50}/file{n}.c": [f"line {i} of {n}" for i in range(100)] for n in range(files)}
    names = sorted(contents)

    def commit(ref, changed, start=""):
        stream.append(f"commit refs/heads/{ref}\ncommitter Bench <bench@example.com> {next(clock)} +0000\n")
        stream.append(f"data {len(ref)}\n{ref}\n{start}")
        for path, rows in changed.items():
            text = "\n".join(rows) + "\n"
            stream.append(f"M 100644 inline {path}\ndata {len(text)}\n{text}\n")

    def edits(text):
        changed = {path: list(contents[path]) for path in chance.sample(names, chance.randint(1, 5))}
        for rows in changed.values():
            rows[chance.randrange(100)] = text
        return changed

    commit("base", contents)
    for step in range(commits):
        contents |= (changed := edits(f"base {step}"))
        commit("base", changed)
        for number in range(step, branches, commits):
            commit(f"topic{number}", edits(f"topic {number}"), "from refs/heads/base\n")
    run(folder, "git", "fast-import", "--quiet", stdin="".join(stream))
    run(folder, "git", "switch", "base")


def one_file(root, runs):
    """All branches edit one file, each at its own lines."""
    used = {}
    for branches in (50, 150):
        new_repository(folder := root / str(branches))
        stream = []
        for name, number in [("base", -1), *((f"topic{n}", n) for n in range(branches))]:
            text = "".join(f"{name if line == 10 * number else 'line'} {line}\n" for line in range(1500))
            stream.append(f"commit refs/heads/{name}\ncommitter <> 1700000000 +0000\ndata 0\n")
            stream.append("from refs/heads/base\n" if number >= 0 else "")
            stream.append(f"M 100644 inline file\ndata {len(text)}\n{text}\n")
        run(folder, "git", "fast-import", "--quiet", stdin="".join(stream))
        times = []
        for _ in range(runs):
            shutil.rmtree(folder / ".git/agentscm", ignore_errors=True)
            cpu, output = cpu_seconds(folder, *OURS)
            times.append(cpu)
        pairs = json.loads(output)["result"]["collisions"]
        if [pair["git_merge"]["result"] for pair in pairs] != ["clean"] * (branches * (branches - 1) // 2):
            raise SystemExit("not every pair was found to merge")
        used[branches] = statistics.median(times)
        print(f"{branches} branches: {used[branches]:.2f} s of CPU, {used[branches] / used[50]:.1f} x")


def large_file(root):
    """Each branch edits one line of a 50 MB file. A stand-in for git adds up the CPU of merges and diffs."""
    new_repository(folder := root / "large")
    text = "".join(f"line {number}\n" for number in range(1, 4_000_001))
    for name, line in {"base": 0, "a": 4, "b": 4, "c": 3_000_000}.items():
        edited = text.replace(f"\nline {line}\n", f"\n{name}\n")
        head = f"commit refs/heads/{name}\ncommitter <> 1700000000 +0000\ndata 0\n"
        parent = "from refs/heads/base\n" if line else ""
        stream = f"{head}{parent}M 100644 inline file\ndata {len(edited)}\n{edited}\n"
        run(folder, "git", "fast-import", "--quiet", stdin=stream)
    git, logs = shutil.which("git"), (root / "merges", root / "diffs")
    (root / "git").write_text(
        f'#!/bin/bash\ncase " $* " in *" merge-tree "*) log="{logs[0]}";;\n'
        f'*" --histogram "*) log="{logs[1]}";; *) exec "{git}" "$@";; esac\n'
        f'TIMEFORMAT="%U %S"; {{ time "{git}" "$@" 2>&3; }} 3>&2 2>>"$log"\n'
    )
    (root / "git").chmod(0o755)
    ENV["PATH"] = f"{root}:{ENV['PATH']}"
    for names in ("ab", "ac", "abc"):
        shutil.rmtree(folder / ".git/agentscm", ignore_errors=True)
        for log in logs:
            log.write_text("")
        cpu, output = cpu_seconds(folder, "git-agentscm", *OURS[2:], *(f"--refs={name}" for name in names))
        pairs = json.loads(output)["result"]["collisions"]
        found = {"".join(pair["items"]): pair["git_merge"]["result"] for pair in pairs}
        expected = map("".join, itertools.combinations(names, 2))
        if found != {pair: "conflict" if pair == "ab" else "clean" for pair in expected}:
            raise SystemExit(f"only a and b conflict, and we found {found}")
        merging, diffing = (sum(map(float, log.read_text().split())) for log in logs)
        ratio = f"{cpu / merging:.1f} x" if "b" in names else "which need not merge the file"
        print(f"{found}: {cpu:.1f} s of CPU, {merging:.1f} s in merge-tree, {ratio}")
        if diffing:
            print(f"    {diffing:.1f} s in diffs that spare merges; {cpu / (merging + diffing):.1f} x both")


def script(folder):
    names = set(run(folder, "git", "for-each-ref", "--format=%(refname:short)").split()) - {"base"}
    paths = {name: set(run(folder, "git", "diff", "--name-only", f"base...{name}").split()) for name in names}
    pairs = [(a, b) for a, b in itertools.combinations(sorted(names), 2) if paths[a] & paths[b]]
    return pairs, [pair for pair in pairs if run(folder, "git", "merge-tree", *pair, check=False) is None]


def truth(folder, pairs):
    """The branches that land cleanly, and the pairs of them in which one keeps the other from landing."""
    landed = {}
    for name in {name for pair in pairs for name in pair}:
        if tree := run(folder, "git", "merge-tree", "base", name, check=False):
            landed[name] = run(folder, "git", "commit-tree", "-p", "base", "-p", name, "-m", "land", tree)
    both = ((a, b) for pair in pairs if set(pair) <= landed.keys() for a, b in (pair, pair[::-1]))
    failed = (
        pair
        for pair in both
        if run(folder, "git", "merge-tree", landed[pair[0]], pair[1], check=False) is None
    )
    return set(landed), {frozenset(pair) for pair in failed}


def compare(folder, runs):
    def forget():
        shutil.rmtree(folder / ".git/agentscm", ignore_errors=True)
        run(folder, "git", "prune")

    times = {"script": [], "cold": [], "rescan": []}
    for _ in range(runs):
        forget()
        for kind in ("cold", "rescan"):
            elapsed, output = seconds(folder, *OURS)
            times[kind].append(elapsed)
        start = time.perf_counter()
        pairs, blamed = script(folder)
        times["script"].append(time.perf_counter() - start)
    forget()
    memory, report = peak_megabytes(folder, OURS), json.loads(output)["result"]
    clean, expected = truth(folder, pairs)
    ours = {frozenset(pair["items"]) for pair in report["collisions"] if pair["level"] == "conflict"}
    if report["truncated"] or {pair for pair in ours if pair <= clean} != expected:
        raise SystemExit(f"our result differs from git's: {ours ^ expected}")

    print(f"{run(folder, 'git', 'version')}, {len(report['items'])} branches, {len(pairs)} overlapping pairs")
    print(f"conflicting pairs: {len(expected)} of branches that land cleanly, {len(ours - expected)} others")
    print(f"the script, merging tip with tip, blames {len(blamed)}")
    peer = statistics.median(times["script"])
    for kind, values in times.items():
        median = statistics.median(values)
        print(
            f"{kind:<7} {median:6.2f} s  ({min(values):.2f}-{max(values):.2f})  "
            f"{peer / median:5.1f} x the script"
        )
    print(f"peak memory of ours, with all its git processes: {memory:.0f} MB")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--clone", type=Path)
    parser.add_argument("--base")
    parser.add_argument("--tip")
    parser.add_argument("--branches", type=int, default=1000)
    parser.add_argument("--files", type=int, default=2000)
    parser.add_argument("--runs", type=int, default=5)
    parser.add_argument("--one-file", action="store_true")
    parser.add_argument("--large-file", action="store_true")
    args = parser.parse_args()
    if args.clone and not (args.base and args.tip):
        parser.error("--clone needs --base and --tip")
    with tempfile.TemporaryDirectory(prefix="agentscm-bench-") as name:
        if args.one_file:
            one_file(Path(name), args.runs)
            return
        if args.large_file:
            large_file(Path(name))
            return
        folder = Path(name) / "source"
        new_repository(folder)
        if args.clone:
            extract(folder, args.clone, args.base, args.tip)
        else:
            generate(folder, args.branches, args.files)
        run(folder, "git", "commit-graph", "write", "--reachable")
        compare(folder, args.runs)


if __name__ == "__main__":
    main()
