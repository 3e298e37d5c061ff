"""What the benchmarks share: a sealed environment, and ways to measure a whole command."""

import contextlib
import os
import subprocess
import time
from pathlib import Path

ENV = {name: value for name, value in os.environ.items() if not name.startswith("GIT_")} | {
    "GIT_CONFIG_GLOBAL": os.devnull,
    "GIT_CONFIG_NOSYSTEM": "1",
    "JJ_CONFIG": os.devnull,
    "JJ_USER": "Bench",
    "JJ_EMAIL": "bench@example.com",
}


def run(folder, *command, check=True, stdin=None):
    done = subprocess.run(command, cwd=folder, env=ENV, input=stdin, capture_output=True, text=True)
    if check and done.returncode:
        raise SystemExit(f"{' '.join(map(str, command))} failed:\n{done.stdout}{done.stderr}")
    return None if done.returncode else done.stdout.strip()


def new_repository(folder):
    run(folder.parent, "git", "init", "--initial-branch=series", folder.name)
    for key, value in {"user.name": "Bench", "user.email": "bench@example.com", "gc.auto": "0"}.items():
        run(folder, "git", "config", key, value)
    run(folder, "git", "config", "maintenance.auto", "false")


def seconds(folder, *command, stdin=None):
    start = time.perf_counter()
    output = run(folder, *command, stdin=stdin)
    return time.perf_counter() - start, output


def cpu_seconds(folder, *command):
    """Of the command and all its children."""
    before, output = sum(os.times()[2:4]), run(folder, *command)
    return sum(os.times()[2:4]) - before, output


def peak_megabytes(folder, command):
    """The most that the command and all its children held together, as proportional set size on Linux."""
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    process, peak = subprocess.Popen(command, cwd=folder, env=ENV, start_new_session=True, **quiet), 0
    while process.poll() is None:
        # Until it starts its program, a child has its parent's very memory, at the same addresses.
        reports = set()
        for entry in Path("/proc").glob("[0-9]*"):
            with contextlib.suppress(OSError, IndexError):
                if os.getsid(int(entry.name)) == process.pid:
                    text = (entry / "smaps_rollup").read_text()
                    reports.add((text.split()[0], int(text.split("Pss:")[1].split()[0])))
        peak = max(peak, sum(dict(reports).values()))
        time.sleep(0.002)
    return peak * 1024 / 1e6
