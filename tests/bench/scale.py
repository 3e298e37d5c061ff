"""Times the main commands at the usual size and at ten times that, with their memory.

    python tests/bench/scale.py

Ten times is 2,000 patches, 100,000 files, 650 branches, 50 worktrees and 50,000 records. The worktrees are
sparse, and each has an uncommitted edit. Half of the records are evidence, and half are events of work.
"""

import argparse
import hashlib
import json
import random
import tempfile
import time
from pathlib import Path

from cached_verify import POLICY, add_records
from harness import new_repository, peak_megabytes, run, seconds
from landing import commit

USUAL = {"patches": 200, "files": 10_000, "branches": 65, "worktrees": 5, "records": 5_000}


def history(repo, patches, files, branches):
    """Upstream edits the top of files, and the patches the bottom. A branch edits any line of a busy file."""
    chance, names = random.Random(1), [f"d{n // 1000}/e{n // 50 % 20}/f{n}.c" for n in range(files)]
    busy = chance.sample(names, files // 10)
    now = {ref: {} for ref in ("onto", "series")}

    def edited(name, line, text, known):
        rows = known.setdefault(name, [f"{name} {n}" for n in range(20)])
        rows[line] = text
        return "\n".join(rows) + "\n"

    first = {name: edited(name, 0, "first", {}) for name in names} | {".agentscm.toml": POLICY}
    stream, base = [commit("refs/heads/base", None, first, 0)], "refs/heads/base"
    for ref, lines in (("onto", range(1, 8)), ("series", range(12, 20))):
        known = now[ref]
        for n in range(patches):
            touched = {
                name: known.setdefault(name, first[name].splitlines()) for name in chance.sample(busy, 2)
            }
            changes = {name: edited(name, chance.choice(lines), f"{ref} {n}", known) for name in touched}
            stream.append(commit(f"refs/heads/{ref}", None if n else base, changes, n + 1))
    for n in range(branches):
        known = {name: first[name].splitlines() for name in chance.sample(busy[: 4 * branches], 3)}
        changes = {name: edited(name, chance.randrange(20), f"topic {n}", known) for name in known}
        stream.append(commit(f"refs/heads/topic{n}", base, changes, n + 1))
    run(repo, "git", "fast-import", "--quiet", stdin="".join(stream))
    run(repo, "git", "reset", "--hard")


def add_work(repo, number):
    """Pieces of work with ten events each, of which the last finishes all but the newest."""
    files = {}
    for n in range(number):
        kind = {0: "start", 9: "finish"}.get(n % 10, "checkpoint") if n < number - 1 else "checkpoint"
        event = {
            "format": 1,
            "position": n + 1,
            "by": "bench",
            "time": "2026-01-01T00:00:00Z",
            "generation": 1,
        }
        event |= {"kind": kind, "title": f"Task {n // 10}"} | (
            {"outcome": "done"} if kind == "finish" else {}
        )
        line = json.dumps(event)
        files[f"work/wrk_{n // 10:012x}/{hashlib.sha256(line.encode()).hexdigest()[:16]}.json"] = line + "\n"
    run(repo, "git", "fast-import", "--quiet", stdin=commit("refs/agentscm/work", None, files, 0))


def prepare(repo, patches, files, branches, worktrees, records):
    new_repository(repo)
    history(repo, patches, files, branches)
    run(repo, "git", "agentscm", "init", "--upstream", "onto")
    run(repo, "git", "agentscm", "verify")
    add_records(repo, records // 2)
    add_work(repo, records // 2)
    for n in range(worktrees):
        place = repo.with_name(f"{repo.name}-{n}")
        run(repo, "git", "worktree", "add", "--no-checkout", place, f"topic{n}")
        run(place, "git", "sparse-checkout", "set", "--sparse-index", "d0/e0")
        run(place, "git", "checkout")
        (place / f"d0/e0/f{n}.c").write_text("uncommitted\n")
    time.sleep(1)  # Git reads every file again that is as new as the index.
    run(repo, "git", "status")


def cases(branches):
    """Each command, and the shell line that undoes it."""
    topics = " ".join(f"topic{n}" for n in range(branches - branches * 4 // 13, branches))
    scan = "collisions --base base --refs topic* --active-days 0 --worktrees"
    return {
        "status": ("status", ""),
        "rebase -n": ("rebase -n --onto onto", ""),
        "rebase": ("rebase --onto onto", "git agentscm undo"),
        "collisions, a first scan": (scan, "rm -r .git/agentscm/cache"),
        "verify, cached": ("verify", ""),
        "land, of 4 in 13 branches": (f"land {topics} --into base", "git agentscm undo"),
        "work brief": ("work brief", ""),
        "work start": ("work start Task", ""),
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--keep", type=Path, help="make the repositories in this folder, and keep them")
    args, figures = parser.parse_args(), {}
    with tempfile.TemporaryDirectory(prefix="agentscm-bench-") as name:
        for factor in (1, 10):
            size, repo = (
                {key: value * factor for key, value in USUAL.items()},
                (args.keep or Path(name)) / f"x{factor}",
            )
            if not repo.exists():
                prepare(repo, **size)
            for label, (words, back) in cases(size["branches"]).items():
                command = ("git", "agentscm", *words.split())
                megabytes = peak_megabytes(repo, command)
                run(repo, "sh", "-c", f"{back or ':'}; git status")
                figures.setdefault(label, []).append((seconds(repo, *command)[0], megabytes))
                run(repo, "sh", "-c", f"{back or ':'}; sleep {int(bool(back))}; git status")
        print(run(repo, "git", "version"))
    for label, ((small, little), (large, much)) in figures.items():
        times = f"{small:5.2f} s {large:6.2f} s {large / small:5.1f} x"
        print(f"{label:<28} {times}    {little:4.0f} MB {much:5.0f} MB {much / little:4.1f} x")


if __name__ == "__main__":
    main()
