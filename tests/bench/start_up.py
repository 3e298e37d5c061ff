"""Times the commands that only look, on a series of three patches, beside `python -c pass`.

python tests/bench/start_up.py
"""

import sys
import tempfile
from pathlib import Path

from harness import new_repository, run, seconds
from patch_refresh import report
from rebase import generate

RUNS = 30
ONE_MODEL = "import pydantic; pydantic.create_model('One', number=(int, pydantic.Field(1)))()"


def main():
    cases = {
        "bare Python": (sys.executable, "-c", "pass"),
        "one pydantic model": (sys.executable, "-c", ONE_MODEL),
    }
    cases |= {words: ("git", "agentscm", *words.split()) for words in ("status", "patch list", "lease list")}
    times = {name: [] for name in cases}
    with tempfile.TemporaryDirectory(prefix="agentscm-bench-") as name:
        new_repository(repo := Path(name) / "repo")
        generate(repo, files=40, upstream=3, patches=3)
        run(repo, "git", "agentscm", "init", "--upstream", "onto")
        run(repo, "git", "agentscm", "lease", "acquire", "dir0")
        for _ in range(RUNS):
            for case, command in cases.items():
                times[case].append(seconds(repo, *command)[0])
        print(f"{run(repo, 'git', 'version')}, median of {RUNS} runs")
    report(times, "bare Python")


if __name__ == "__main__":
    main()
