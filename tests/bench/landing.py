"""Times landing clean branches, with no checks, beside a loop of `git merge`.

    python tests/bench/landing.py [--clone DIR --base REV]

Without a clone, a tree of 5,000 files is generated. Each branch has two commits, on files of its own.
"""

import argparse
import tempfile
import time
from pathlib import Path

from harness import new_repository, run, seconds
from patch_refresh import report


def commit(ref, parent, files, number):
    rows = [
        f"commit {ref}\ncommitter B <b@example.com> {1_800_000_000 + number} +0000\ndata <<.\nChange "
        f"{number} of {ref}\n.\n"
    ]
    rows += [f"from {parent}\n"] * bool(parent)
    rows += [f"M 100644 inline {path}\ndata {len(text.encode())}\n{text}\n" for path, text in files.items()]
    return "".join(rows)


def prepare(repo, args):
    new_repository(repo)
    if args.clone:
        objects = run(args.clone, "git", "rev-parse", "--path-format=absolute", "--git-path", "objects")
        (repo / ".git/objects/info/alternates").write_text(objects + "\n")
        run(repo, "git", "branch", "main", run(args.clone, "git", "rev-parse", f"{args.base}^{{commit}}"))
    else:
        files = {f"dir{n % 100}/file{n}.c": f"int file{n};\n" * 200 for n in range(args.files)}
        run(repo, "git", "fast-import", "--quiet", stdin=commit("refs/heads/main", None, files, 0))
    run(repo, "git", "switch", "main")
    paths = run(repo, "git", "ls-files", "*.c").splitlines()
    paths = iter(paths[:: len(paths) // (2 * args.branches)])
    names, base, stream = (
        [f"topic{n}" for n in range(args.branches)],
        run(repo, "git", "rev-parse", "main"),
        [],
    )
    for number, name in enumerate(names):
        for parent in (base, None):
            path = next(paths)
            text = (repo / path).read_text(errors="replace") + f"/* {name} */\n"
            stream.append(commit(f"refs/heads/{name}", parent, {path: text}, number))
    run(repo, "git", "fast-import", "--quiet", stdin="".join(stream))
    return names, base


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--clone", type=Path)
    parser.add_argument("--base", default="HEAD")
    parser.add_argument("--files", type=int, default=5000)
    parser.add_argument("--branches", type=int, default=20)
    parser.add_argument("--runs", type=int, default=9)
    args = parser.parse_args()
    with tempfile.TemporaryDirectory(prefix="agentscm-bench-") as name:
        repo = Path(name) / "repo"
        names, base = prepare(repo, args)
        loop = 'for each; do git merge --quiet --no-ff --no-edit "$each" || exit; done'
        cases = {"git agentscm land": ("git", "agentscm", "land"), "git merge": ("sh", "-c", loop, "sh")}
        times, trees = {label: [] for label in cases}, set()
        for _ in range(args.runs):
            for label, command in cases.items():
                run(repo, "git", "reset", "--hard", base)
                time.sleep(1)  # Git reads every file again that is as new as the index.
                run(repo, "git", "status")
                times[label].append(seconds(repo, *command, *names)[0])
                trees.add(run(repo, "git", "log", "--first-parent", "--format=%T", f"{base}..main"))
                if len(trees) > 1 or run(repo, "git", "status", "--porcelain"):
                    raise SystemExit(f"{label} gave another result")
        files = len(run(repo, "git", "ls-files").splitlines())
        print(
            f"{run(repo, 'git', 'version')}, {files} files, {len(names)} branches, median of {args.runs} runs"
        )
        report(times, "git agentscm land")


if __name__ == "__main__":
    main()
