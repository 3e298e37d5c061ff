"""A fork with topic merges against `git rebase --rebase-merges`, and `patch absorb` against git's fixups.

    topic_merges.py CLONE FORK_TAG OLD_BASE NEW_BASE

The new base of the timed rebase has upstream's changes from OLD_BASE to NEW_BASE in every file that no patch
touches, so neither tool stops. The two results must have the same trees, messages and shape.
"""

import argparse
import statistics
import tempfile
from pathlib import Path

from harness import new_repository, run, seconds

ROUNDS = 3


def outline(place, start):
    """Each commit above `start`, with its parents' places in that list."""
    rows = [
        row.split("\0")
        for row in run(
            place, "git", "log", "--topo-order", "--reverse", "--format=%H%x00%P%x00%T %an %s", f"{start}.."
        ).split("\n")
    ]
    places = {commit: number for number, (commit, _, _) in enumerate(rows)}
    return [(facts, [places.get(parent) for parent in parents.split()]) for _, parents, facts in rows]


def compare(name, place, ours, theirs, reset):
    """Each of `ours` and `theirs` is a list of commands. Returns what `reset` saw after each."""
    times, seen = ([], []), [None, None]
    for _ in range(ROUNDS):
        for side, commands in enumerate((ours, theirs)):
            times[side].append(sum(seconds(place, *command)[0] for command in commands))
            seen[side] = reset()
    mine, peer = map(statistics.median, times)
    print(f"{name}: {mine:.2f} s against {peer:.2f} s, {peer / mine:.1f} times as fast")
    return seen


def borrowing(place, clone):
    new_repository(place)
    objects = run(clone, "git", "rev-parse", "--path-format=absolute", "--git-path", "objects")
    (place / ".git/objects/info/alternates").write_text(objects + "\n")


def rebase(place, clone, fork, old, new):
    borrowing(place, clone)
    fork, old, new = (run(clone, "git", "rev-parse", f"{each}^{{commit}}") for each in (fork, old, new))
    start = (
        run(
            place,
            "git",
            "log",
            "--first-parent",
            "-1",
            "--format=%H",
            "--grep=^Start the merging-rebase",
            fork,
        )
        or old
    )
    touched = set(
        run(place, "git", "log", "-m", "--format=", "--name-only", "--no-renames", f"{start}..{fork}").split(
            "\n"
        )
    )
    changed = run(place, "git", "diff", "--name-only", "--no-renames", old, new).split("\n")
    run(place, "git", "checkout", "-b", "upstream", old)
    run(
        place,
        "git",
        "restore",
        "--source",
        new,
        "-SW",
        "--pathspec-from-file=-",
        stdin="\n".join(sorted(set(changed) - touched)),
    )
    run(place, "git", "commit", "-m", "The next release, where no patch is")
    run(place, "git", "checkout", "-b", "series", fork)
    run(place, "git", "agentscm", "init", "--upstream", "upstream")
    state = run(place, "git", "rev-parse", "refs/agentscm/series/series")

    def reset():
        found = outline(place, "upstream")
        run(place, "git", "reset", "--hard", fork)
        run(place, "git", "update-ref", "refs/agentscm/series/series", state)
        return found

    plain = ("git", "rebase", "--rebase-merges", "--onto", "upstream", start)
    ours, theirs = compare("rebase with merges", place, [("git", "agentscm", "rebase")], [plain], reset)
    merges = sum(len(parents) > 1 for _, parents in ours)
    print(
        f"  {len(ours) - merges} patches and {merges} merges, "
        f"{'the same as' if ours == theirs else 'NOT THE SAME AS'} git's"
    )


def absorb(place, clone, base, patches=200):
    """The patches each add a file to `base` of `clone`, or to nothing."""
    borrowing(place, clone)
    if base:
        run(place, "git", "reset", "--hard", run(clone, "git", "rev-parse", f"{base}^{{commit}}"))
    run(place, "git", "commit", "--allow-empty", "-m", "Base")
    run(place, "git", "branch", "upstream")
    for number in range(patches):
        (place / f"file{number}").write_text("".join(f"line {n} of {number}\n" for n in range(40)))
        run(place, "git", "add", f"file{number}")
        run(place, "git", "commit", "-m", f"Patch {number}")
    run(place, "git", "agentscm", "init", "--upstream", "upstream")
    tip, state = run(place, "git", "rev-parse", "HEAD", "refs/agentscm/series/series").split()
    targets = (0, patches // 2, patches - 1)

    def reset():
        found = outline(place, "upstream")
        run(place, "git", "reset", "--hard", tip)
        run(place, "git", "update-ref", "refs/agentscm/series/series", state)
        for file in (place / f"file{number}" for number in targets):
            file.write_text(file.read_text().replace("line 5 ", "better "))
        run(place, "git", "add", "--update")
        return found

    reset()
    fixups = [("git", "commit", "-m", f"fixup! Patch {number}", f"file{number}") for number in targets]
    squash = ("git", "-c", "sequence.editor=:", "rebase", "-i", "--autosquash", "upstream")
    ours, theirs = compare(
        f"absorb into {patches} patches on {base or 'an empty tree'}",
        place,
        [("git", "agentscm", "patch", "absorb")],
        [*fixups, squash],
        reset,
    )
    print(f"  the commits are {'the same as' if ours == theirs else 'NOT THE SAME AS'} git's")


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("clone", type=Path)
    for name in ("fork", "old", "new"):
        parser.add_argument(name)
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        print(run(folder, "git", "version"))
        rebase(Path(folder) / "fork", args.clone, args.fork, args.old, args.new)
        absorb(Path(folder) / "large", args.clone, args.old)
        absorb(Path(folder) / "small", args.clone, None)


if __name__ == "__main__":
    main()
