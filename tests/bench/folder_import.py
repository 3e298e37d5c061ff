"""Importing a Debian package's patches, against `gbp pq import`.

    folder_import.py ORIG_TARBALL DEBIAN_TARBALL

`apt-get source --download-only cron` gets both. The two tools must give the same tree.
"""

import argparse
import shutil
import statistics
import tempfile
from pathlib import Path

from harness import new_repository, run, seconds

ROUNDS = 5
TOOLS = {"ours": ("git", "agentscm", "import", "debian/patches"), "gbp": ("gbp", "pq", "import")}


def package(place, orig, debian):
    new_repository(place)
    run(place, "tar", "xf", orig, "--strip-components=1")
    run(place, "git", "add", "--all", "--force")
    run(place, "git", "commit", "-m", "Upstream")
    run(place, "git", "branch", "upstream")
    run(place, "tar", "xf", debian)
    run(place, "git", "add", "--all", "--force")
    run(place, "git", "commit", "-m", "Packaging")
    run(place, "git", "agentscm", "init", "--upstream", "upstream")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("orig", type=Path)
    parser.add_argument("debian", type=Path)
    args = parser.parse_args()
    times, trees = {name: [] for name in TOOLS}, set()
    with tempfile.TemporaryDirectory() as scratch:
        package(start := Path(scratch, "start"), args.orig.resolve(), args.debian.resolve())
        for number in range(ROUNDS):
            for name, command in TOOLS.items():
                place = shutil.copytree(start, Path(scratch, f"{name}{number}"), symlinks=True)
                run(place, "git", "status")
                times[name].append(seconds(place, *command)[0])
                trees.add(run(place, "git", "rev-parse", "HEAD^{tree}"))
    if len(trees) != 1:
        raise SystemExit("the trees differ")
    ours, peer = map(statistics.median, times.values())
    print(f"{ours:.2f} s against {peer:.2f} s, {peer / ours:.1f} times as fast, with the same tree")


if __name__ == "__main__":
    main()
