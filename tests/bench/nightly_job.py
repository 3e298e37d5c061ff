"""Times the steps of hooks/github/rebase.yml against the rebase and its checks alone.

    python tests/bench/nightly_job.py
    python tests/bench/nightly_job.py --check 'make -j2' --clone DIR --tip TIP --base BASE --onto ONTO

There is a new release and no conflict. The history is that of rebase.py, the remotes are local, and the forge
is the tests' stand-in for GitHub. Each side starts in a fresh clone, which is not timed. The job's extra work
does not depend on the check, so the default measures one that takes no time and one that sleeps for 10 s.
"""

import argparse
import resource
import shutil
import statistics
import sys
import tempfile
import time
from pathlib import Path

import tomli_w
from harness import ENV, run
from rebase import make_history, parse_with_history

sys.path.append(str(Path(__file__).parents[1] / "support"))
import forges
import nightly
from world import Repo

OURS = ("git", "agentscm")
ALONE = [("rebase", "--onto", "v*", "--resolve"), ("check",), ("verify",)]


def publish(root, source, check):
    """Makes `upstream.git`, with the release v2, and `published.git`, with the series and its policy."""
    for name in ("upstream.git", "published.git"):
        run(root, "git", "init", "--bare", "--initial-branch=series", name)
    run(root, "cp", "-a", source, fork := root / "fork")
    run(fork, "git", "push", root / "upstream.git", "onto:refs/heads/main", "onto:refs/tags/v2")
    run(fork, "git", "remote", "add", "-f", "upstream", root / "upstream.git")
    run(fork, "git", "remote", "add", "origin", root / "published.git")
    (fork / ".agentscm.toml").write_text(tomli_w.dumps({"checks": {"test": {"run": check}}}))
    run(fork, "git", "add", ".agentscm.toml")
    run(fork, "git", "commit", "-m", "Set the policy")
    run(fork, *OURS, "init", "--upstream", "upstream/main")
    run(fork, *OURS, "publish")


def clocks():
    used = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.perf_counter(), used.ru_utime + used.ru_stime


def night(root, *, whole):
    """The seconds and CPU seconds, and the resulting tree."""
    origin, runner = root / "origin.git", root / "runner"
    run(root, "cp", "-a", "published.git", origin)
    run(root, "git", "clone", origin, runner)
    forge = forges.StandIn("github", Repo(origin))
    forge.set_up(Repo(runner))
    if not whole:
        run(runner, "git", "config", "user.name", "Bench")
        run(runner, "git", "config", "user.email", "bench@example.com")
        run(runner, *OURS, "init")
    time.sleep(1)  # Files as new as the index would all be read again.
    run(runner, "git", "status")
    start = clocks()
    if whole:
        for name, _, done in nightly.steps(runner, forge.url, forges.TOKEN, ENV):
            if done.returncode:
                raise SystemExit(f"{name} failed:\n{done.stdout}{done.stderr}")
    else:
        for words in ALONE:
            run(runner, *OURS, *words)
    took = [end - begin for begin, end in zip(start, clocks(), strict=True)]
    forge.stop()
    if whole and "| ` test ` | passed |" not in forge.requests[0]["body"]:
        raise SystemExit("the request does not say that the check passed")
    tree = run(runner, "git", "rev-parse", "HEAD^{tree}")
    shutil.rmtree(origin)
    shutil.rmtree(runner)
    return *took, tree


def compare(root, runs):
    rounds = [(night(root, whole=True), night(root, whole=False)) for _ in range(runs)]
    if any(job[2] != alone[2] for job, alone in rounds):
        raise SystemExit("the job's result differs from the rebase's")
    for column, unit in enumerate(("s", "s of CPU")):
        job, alone = (statistics.median(each[side][column] for each in rounds) for side in (0, 1))
        print(f"  the job {job:.2f} {unit}, the rebase and its checks {alone:.2f}: {job / alone:.2f} x")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--check", action="append", help="a shell command; may be repeated")
    parser.add_argument("--runs", type=int, default=3)
    args = parse_with_history(parser)
    with tempfile.TemporaryDirectory(prefix="agentscm-bench-") as name:
        source = Path(name) / "source"
        make_history(source, args)
        for number, check in enumerate(args.check or ["true", "sleep 10"]):
            (root := Path(name) / str(number)).mkdir()
            publish(root, source, check)
            print(f"with the check `{check}`, median of {args.runs} runs:")
            compare(root, args.runs)


if __name__ == "__main__":
    main()
