"""Times hooks that have nothing to say beside `python -c pass`, each as its caller runs it.

python tests/bench/hook_cost.py
"""

import argparse
import itertools
import json
import statistics
import sys
import tempfile
from pathlib import Path

from harness import new_repository, run, seconds

AGENT = ("git", "agentscm", "hook", "agent", "claude")


def repository(folder):
    new_repository(folder)
    for number in range(200):
        (folder / f"file{number}").write_text(f"{number}\n")
    run(folder, "git", "add", ".")
    run(folder, "git", "commit", "-m", "Start")
    run(folder, "git", "branch", "-m", "main")
    return folder


def event(folder, tool, file, session="one"):
    given = {"file_path": str(folder / file)}
    message = {"hook_event_name": "PreToolUse", "tool_name": tool, "tool_input": given}
    return json.dumps(message | {"session_id": session, "cwd": str(folder)})


def command(folder, name, changing=None):
    if changing:
        with (folder / changing).open("a") as file:
            file.write("more\n")
    return json.dumps({"hook_event_name": name, "tool_name": "Bash", "session_id": "one", "cwd": str(folder)})


def cases(root):
    """For each, its folder, its command and a function that gives its input."""
    plain, used, numbers = repository(root / "plain"), repository(root / "used"), itertools.count(1)
    run(used, "git", "agentscm", "hook", "install", "--agent", "claude")
    run(used, *AGENT, stdin=event(used, "Edit", "file0"))
    run(used, "git", "switch", "-c", "other")
    (used / "file198").write_text("other\n")
    run(used, "git", "commit", "-am", "Other work")
    run(used, "git", "switch", "-c", "mine", "main")
    (used / "file199").write_text("mine\n")
    run(used, "git", "add", "file199")
    old, new = run(used, "git", "rev-parse", "main", "other").split()
    hook = ("git", "agentscm", "hook", "run")
    return {
        "python -c pass": (root, (sys.executable, "-c", "pass"), str),
        "agent: repository that does not use us": (plain, AGENT, lambda: event(plain, "Edit", "file0")),
        "agent: a tool that edits nothing": (used, AGENT, lambda: event(used, "Read", "file0")),
        "agent: edit of a file that it holds": (used, AGENT, lambda: event(used, "Edit", "file0")),
        "agent: first edit, taking a lease": (
            used,
            AGENT,
            lambda: event(used, "Edit", f"file{next(numbers)}"),
        ),
        "agent: before a command": (used, AGENT, lambda: command(used, "PreToolUse")),
        "agent: after one that changed nothing": (used, AGENT, lambda: command(used, "PostToolUse")),
        "agent: after one that changed its file": (
            used,
            AGENT,
            lambda: command(used, "PostToolUse", "file0"),
        ),
        "agent: before the next, with a snapshot": (used, AGENT, lambda: command(used, "PreToolUse")),
        "pre-push: a fast-forward": (
            used,
            (*hook, "pre-push", "origin"),
            lambda: f"x {new} refs/heads/x {old}",
        ),
        "pre-commit: no lease or collision": (used, (*hook, "pre-commit"), str),
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--runs", type=int, default=50, choices=range(1, 190), metavar="N")
    runs = parser.parse_args().runs
    with tempfile.TemporaryDirectory(prefix="agentscm-bench-") as name:
        found = cases(Path(name))
        times = {case: [] for case in found}
        for _, (case, (folder, command, stdin)) in itertools.product(range(runs), found.items()):
            elapsed, output = seconds(folder, *command, stdin=stdin())
            if output not in ("", "{}"):
                raise SystemExit(f"{case} had something to say: {output}")
            times[case].append(elapsed)
        listed = json.loads(run(Path(name) / "used", "git", "agentscm", "lease", "list", "--json"))
        if len(listed["result"]["leases"]) != runs + 1:
            raise SystemExit("the edits did not take their leases")
        print(f"{run(name, 'git', 'version')}, median of {runs} runs")
    bare = statistics.median(times["python -c pass"])
    for case, values in times.items():
        print(
            f"{case:<40} {statistics.median(values) * 1000:6.1f} ms  "
            f"{statistics.median(values) / bare:4.1f} x"
        )


if __name__ == "__main__":
    main()
