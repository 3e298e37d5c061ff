"""How the CPU time of `land` grows with the branches, and that of `patch absorb` with the patches.

    python tests/bench/growth.py [--runs N]

Each run is in a fresh copy of a generated repository, and its result is checked with plain git.
"""

import argparse
import shutil
import statistics
import tempfile
from functools import partial
from pathlib import Path

import landing
from harness import cpu_seconds, new_repository, run


def branches(repo, size):
    """Returns the command, and the tree that it must give."""
    names, _ = landing.prepare(repo, argparse.Namespace(clone=None, files=5000, branches=size))
    patch = run(repo, "git", "log", "--patch", "--format=", *names, "^main")
    run(repo, "git", "apply", "--index", stdin=patch + "\n")
    tree = run(repo, "git", "write-tree")
    run(repo, "git", "reset", "--hard")
    return ("land", *names), tree


def patches(repo, size, step=None):
    """Each adds a file. Every `step`th file has a staged hunk, or the first, the middle and the last."""
    new_repository(repo)
    stream = [landing.commit("refs/heads/upstream", None, {}, 0)]
    for number in range(size):
        files = {f"file{number}": "".join(f"line {n} of {number}\n" for n in range(40))}
        stream.append(landing.commit("refs/heads/series", None if number else "upstream", files, number))
    for part in (stream[:1], stream[1:]):
        run(repo, "git", "fast-import", "--quiet", stdin="".join(part))
    run(repo, "git", "reset", "--hard")
    run(repo, "git", "agentscm", "init", "--upstream", "upstream")
    edited = range(0, size, step) if step else (0, size // 2, size - 1)
    for file in (repo / f"file{number}" for number in edited):
        file.write_text(file.read_text().replace("line 5 ", "better "))
    run(repo, "git", "add", "--update")
    return ("patch", "absorb"), run(repo, "git", "write-tree")


def measure(repo, words, tree):
    copy = shutil.copytree(repo, repo.with_name("copy"))
    run(copy, "git", "status")
    cpu, _ = cpu_seconds(copy, "git", "agentscm", *words)
    if run(copy, "git", "rev-parse", "HEAD^{tree}") != tree or run(copy, "git", "status", "--porcelain"):
        raise SystemExit(f"{words[0]} gave another result")
    shutil.rmtree(copy)
    return cpu


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--runs", type=int, default=3)
    args = parser.parse_args()
    cases = (
        ("land, branches", branches, (100, 400)),
        ("absorb of three hunks, patches", patches, (200, 1000)),
        ("absorb into every tenth, patches", partial(patches, step=10), (200, 1000)),
    )
    with tempfile.TemporaryDirectory(prefix="agentscm-bench-") as name:
        for number, (label, prepare, sizes) in enumerate(cases):
            used = []
            for size in sizes:
                words, tree = prepare(repo := Path(name) / f"{number}-{size}", size)
                used.append(statistics.median(measure(repo, words, tree) for _ in range(args.runs)))
                print(f"{label}: {size}, {used[-1]:.2f} s of CPU, {used[-1] / used[0]:.1f} x")


if __name__ == "__main__":
    main()
