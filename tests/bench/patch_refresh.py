"""Times refreshing the bottom patch of 200 beside git and StGit, and `status` beside three imports.

    python tests/bench/patch_refresh.py

The history is generated. Every refresh starts from a fresh copy, and its tree is checked against git's.
"""

import argparse
import shutil
import statistics
import sys
import tempfile
from pathlib import Path

from harness import new_repository, run, seconds
from rebase import fresh_copy, generate

OURS = "git agentscm patch refresh"
PATCHES = 200
IMPORTS = "import click, pygit2; from pydantic import BaseModel"


def tools(bottom):
    """Each tool's set-up, which is not timed, and its command."""
    autosquash = f"git commit -q --fixup={bottom} && git -c sequence.editor=: rebase -qi --autosquash base"
    found = {
        OURS: ([["git", "agentscm", "init", "--upstream", "onto"]], [*OURS.split(), bottom]),
        "git rebase --autosquash": ([], ["sh", "-c", autosquash]),
    }
    if shutil.which("stg"):
        setup = [["stg", "init"], ["stg", "uncommit", "-n", str(PATCHES), "p"]]
        found["stg refresh -p"] = (setup, ["stg", "refresh", "--index", "-p", "p1"])
    return found


def report(times, ours):
    for name, values in times.items():
        median = statistics.median(values)
        ratio = median / statistics.median(times[ours])
        print(f"{name:<36} {median:6.3f} s  ({min(values):.2f}-{max(values):.2f})  {ratio:5.2f} x {ours}")


def refreshing(source, runs):
    bottom = run(source, "git", "rev-list", "--reverse", "base..series").split()[0]
    file = run(source, "git", "show", "--name-only", "--format=", bottom).split()[0]
    commands, templates = {}, {}
    for number, (tool, (setup, command)) in enumerate(tools(bottom).items()):
        commands[tool], templates[tool] = command, source.with_name(f"template{number}")
        run(source.parent, "cp", "-a", source.name, templates[tool].name)
        for step in setup:
            run(templates[tool], *step)
        (templates[tool] / file).write_text("refreshed\n" + (source / file).read_text())
        run(templates[tool], "git", "add", file)
    times, trees = {tool: [] for tool in commands}, set()
    for _ in range(runs):
        for tool, command in commands.items():
            with fresh_copy(templates[tool], command) as copy:
                times[tool].append(seconds(copy, *command)[0])
                trees.add(run(copy, "git", "log", "--format=%T", "base..series"))
    if len(trees) != 1:
        raise SystemExit("the tools' results differ")
    report(times, OURS)
    return templates[OURS]


def status(plain, runs):
    documented = plain.with_name("documented")
    run(plain, "git", "reset", "--hard")
    run(plain.parent, "cp", "-a", plain.name, documented.name)
    run(documented, "git", "agentscm", "documents", "--ledger", "PATCHES.md", "--exports", "patches")
    cases = {
        "the imports": (plain, sys.executable, "-c", IMPORTS),
        "git agentscm status": (plain, "git", "agentscm", "status"),
        "git agentscm status, with documents": (documented, "git", "agentscm", "status"),
    }
    times = {name: [] for name in cases}
    for _ in range(runs):
        for name, case in cases.items():
            run(case[0], "git", "status")
            times[name].append(seconds(*case)[0])
    report(times, "the imports")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--runs", type=int, default=5)
    runs = parser.parse_args().runs
    with tempfile.TemporaryDirectory(prefix="agentscm-bench-") as name:
        source = Path(name) / "source"
        new_repository(source)
        generate(source, patches=PATCHES)
        print(f"{run(source, 'git', 'version')}, {PATCHES} patches, median of {runs} runs")
        status(refreshing(source, runs), 4 * runs)


if __name__ == "__main__":
    main()
