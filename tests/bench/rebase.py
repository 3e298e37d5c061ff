"""Times whole rebase commands side by side: ours, git's, and those of StGit and jj where installed.

    python tests/bench/rebase.py
    python tests/bench/rebase.py --clone DIR --tip v2.54.0.windows.1 --base v2.54.0 --onto v2.55.0

Without --clone the history is generated. With it, DIR is only read, and the series is those of its patches
that plain cherry-pick applies to both bases. Every run starts from a fresh copy, so no tool finds objects
that an earlier run wrote; like a new clone, it has no commit-graph. Then each tool rebases again and again
in one packed repository that has a commit-graph, and is taken back in between. Every result's tree is checked
against git's. With --keep, the history is made only once, in that folder.
"""

import argparse
import contextlib
import json
import os
import random
import shutil
import statistics
import tempfile
import time
from pathlib import Path

from harness import new_repository, peak_megabytes, run, seconds

OURS, PEER = "git agentscm rebase", "git rebase"
UNDO = {
    OURS: ["git", "agentscm", "undo"],
    PEER: ["git", "reset", "--hard", "ORIG_HEAD"],
    "jj rebase": ["jj", "undo"],
}


def generate(folder, files=4000, upstream=1000, patches=164):
    """Upstream edits the first half of files and the patches the second, so all merge cleanly."""
    chance, stream, clock = random.Random(1), [], iter(range(1_700_000_000, 2_000_000_000, 60))
    original = {f"dir{n % 60}/file{n}.c": [f"line {i} of {n}" for i in range(200)] for n in range(files)}

    def commit(ref, message, contents, start=""):
        stream.append(f"commit {ref}\ncommitter Bench <bench@example.com> {next(clock)} +0000\n")
        stream.append(f"data {len(message)}\n{message}\n{start}")
        for path, rows in contents.items():
            text = "\n".join(rows) + "\n"
            stream.append(f"M 100644 inline {path}\ndata {len(text)}\n{text}\n")

    commit("refs/heads/base", "Start", original)
    busy = chance.sample(sorted(original), files // 4)
    for ref, number, lines in (("onto", upstream, range(95)), ("series", patches, range(105, 200))):
        contents = {path: list(original[path]) for path in busy}
        for n in range(number):
            touched = chance.sample(busy, chance.randint(1, 4))
            for path in touched:
                contents[path][chance.choice(lines)] = f"{ref} change {n}"
            start = "" if n else "from refs/heads/base\n"
            commit(
                f"refs/heads/{ref}", f"{ref} change {n}", {path: contents[path] for path in touched}, start
            )
    run(folder, "git", "fast-import", "--quiet", stdin="".join(stream))
    run(folder, "git", "reset", "--hard")


def extract(folder, clone, tip, base, onto):
    objects = run(clone, "git", "rev-parse", "--path-format=absolute", "--git-path", "objects")
    (folder / ".git/objects/info/alternates").write_text(objects + "\n")
    for name, revision in {"base": base, "onto": onto}.items():
        run(folder, "git", "branch", name, run(clone, "git", "rev-parse", f"{revision}^{{commit}}"))
    run(folder, "git", "reset", "--hard", run(clone, "git", "rev-parse", f"{tip}^{{commit}}"))
    listed = json.loads(run(folder, "git", "agentscm", "init", "-n", "--upstream", "base", "--json"))
    wanted = [patch["commit"] for patch in listed["result"]["patches"]]
    while True:
        kept = applying(folder, "base", applying(folder, "onto", wanted))
        if kept == wanted:
            break
        wanted = kept
    run(folder, "git", "reflog", "expire", "--expire=now", "--all")
    run(folder, "git", "repack", "-ad")
    (folder / ".git/objects/info/alternates").unlink()
    run(folder, "git", "prune")


def applying(folder, start, commits):
    run(folder, "git", "reset", "--hard", start)
    kept = []
    for commit in commits:
        if run(folder, "git", "cherry-pick", commit, check=False) is None:
            run(folder, "git", "cherry-pick", "--abort", check=False)
        else:
            kept.append(commit)
    return kept


def tools(folder, patches):
    """Each tool's set-up, which is not timed, and its command."""
    found = {
        OURS: (
            [["git", "agentscm", "init", "--upstream", "onto"]],
            ["git", "agentscm", "rebase", "--onto", "onto"],
        ),
        PEER: ([], ["git", "rebase", "onto"]),
    }
    if shutil.which("stg"):
        found["stg rebase"] = (
            [["stg", "init"], ["stg", "uncommit", "-n", str(patches)]],
            ["stg", "rebase", "onto"],
        )
    if shutil.which("jj") and version(folder) >= (2, 41):
        found["jj rebase"] = (
            [["jj", "git", "init", "--colocate"]],
            ["jj", "rebase", "-b", "series", "-d", "onto"],
        )
    if version(folder) >= (2, 44):
        command = "git replay --onto onto base..series | git update-ref --stdin"
        found["git replay (no checkout)"] = ([], ["sh", "-c", command])
    return found


def version(folder):
    return tuple(int(part) for part in run(folder, "git", "version").split()[2].split(".")[:2])


@contextlib.contextmanager
def fresh_copy(template, command, name="run"):
    copy = template.with_name(name)
    run(template.parent, "cp", "-a", template.name, copy.name)
    time.sleep(1)  # Files as new as the index would all be read again.
    run(copy, *(["jj", "status"] if command[0] == "jj" else ["git", "status"]))
    os.sync()
    yield copy
    shutil.rmtree(copy)


def parse_with_history(parser):
    """The parser's arguments, and those that choose the history."""
    parser.add_argument("--clone", type=Path)
    for name in ("--tip", "--base", "--onto"):
        parser.add_argument(name)
    args = parser.parse_args()
    if args.clone and not (args.tip and args.base and args.onto):
        parser.error("--clone needs --tip, --base and --onto")
    return args


def make_history(source, args):
    new_repository(source)
    if args.clone:
        extract(source, args.clone, args.tip, args.base, args.onto)
    else:
        generate(source)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--runs", type=int, default=5)
    parser.add_argument("--keep", type=Path, metavar="DIR")
    parser.add_argument("--only", metavar="PEER", help="time no other peer than this one, such as jj")
    args = parse_with_history(parser)
    with tempfile.TemporaryDirectory(prefix="agentscm-bench-") as name:
        source = args.keep.absolute() if args.keep else Path(name) / "source"
        if not source.exists():
            make_history(source, args)
        compare(source, Path(name), args.runs, args.only)


def again(templates, commands, runs):
    """The tools take turns, since the machine's speed drifts."""
    times, copies = {tool: [] for tool in commands if tool in UNDO}, {}
    with contextlib.ExitStack() as stack:
        for number, tool in enumerate(times):
            copies[tool] = stack.enter_context(fresh_copy(templates[tool], commands[tool], f"run{number}"))
        for number in range(runs + 1):
            for tool, copy in copies.items():
                times[tool].append(seconds(copy, *commands[tool])[0])
                if not number:
                    run(copy, "git", "repack", "-adk")
                    run(copy, "git", "commit-graph", "write", "--reachable")
                run(copy, *UNDO[tool])
                time.sleep(1)
                run(copy, *(["jj", "status"] if commands[tool][0] == "jj" else ["git", "status"]))
                os.sync()
    return {tool: some[1:] for tool, some in times.items()}


def report(times, trees):
    ours = statistics.median(times[OURS])
    for tool, some in times.items():
        median, remark = statistics.median(some), "" if trees[tool] == trees[PEER] else "  (another tree)"
        spread = f"{min(some):.2f}-{max(some):.2f}"
        print(f"{tool:<25} {median:5.2f} s  ({spread})  {median / ours:4.2f} x ours{remark}")


def compare(source, folder, runs, only):
    patches = int(run(source, "git", "rev-list", "--count", "base..series"))
    commands, templates = {}, {}
    for number, (tool, (setup, command)) in enumerate(tools(source, patches).items()):
        if only and tool != OURS and not tool.startswith(only):
            continue
        commands[tool], templates[tool] = command, folder / f"template{number}"
        run(folder, "cp", "-a", source, templates[tool])
        for step in setup:
            run(templates[tool], *step)
    times, trees = {tool: [] for tool in commands}, {}
    for _ in range(runs):
        for tool, command in commands.items():
            with fresh_copy(templates[tool], command) as copy:
                times[tool].append(seconds(copy, *command)[0])
                trees[tool] = run(copy, "git", "rev-parse", "series^{tree}")
    if PEER not in trees:
        with fresh_copy(templates[OURS], ["git"]) as copy:
            run(copy, "git", "rebase", "onto")
            trees[PEER] = run(copy, "git", "rev-parse", "series^{tree}")
    if trees[OURS] != trees[PEER]:
        raise SystemExit("our result differs from git's")
    with fresh_copy(templates[OURS], commands[OURS]) as copy:
        memory = peak_megabytes(copy, commands[OURS])

    print(
        f"{run(source, 'git', 'version')}, {patches} patches, {os.cpu_count()} cores, median of {runs} runs"
    )
    report(times, trees)
    print("again and again:")
    report(again(templates, commands, runs), trees)
    print(f"peak memory of ours, with all its git processes: {memory:.0f} MB")


if __name__ == "__main__":
    main()
