"""Times the overview of 200 branches, some with reviews, beside the command `collisions`.

python tests/bench/pages.py
"""

import statistics
import subprocess
import tempfile
import time
import urllib.request
from pathlib import Path

from harness import ENV, new_repository, run, seconds

POLICY = '[checks.test]\nrun = "true"\n[gates]\nchecks = ["test"]\n'


def commit(ref, parent, files):
    rows = [f"commit refs/heads/{ref}\ncommitter B <b@example.com> {int(time.time())} +0000\ndata 1\n.\n"]
    rows += [f"from refs/heads/{parent}\n"] if parent else []
    return "".join(
        rows + [f"M 100644 inline {path}\ndata {len(text)}\n{text}\n" for path, text in files.items()]
    )


def text(changed=None):
    return "".join(f"{'changed' if number == changed else 'line'} {number}\n" for number in range(100))


def main():
    with tempfile.TemporaryDirectory(prefix="agentscm-bench-") as name:
        repo = Path(name) / "repo"
        new_repository(repo)
        stream = [commit("main", None, {f"file{n}": text() for n in range(50)} | {".agentscm.toml": POLICY})]
        stream += [commit(f"topic{n}", "main", {f"file{n % 50}": text(n % 99)}) for n in range(200)]
        run(repo, "git", "fast-import", "--quiet", stdin="".join(stream))
        run(repo, "git", "switch", "main")
        for number in range(10):
            run(repo, "git", "agentscm", "propose", f"topic{number}")
        command = ["git-agentscm", "serve", "--bind", "127.0.0.1:0", "--collisions-repo", "."]
        with subprocess.Popen(command, cwd=repo, env=ENV, stdout=subprocess.PIPE, text=True) as server:
            url, opener = (
                server.stdout.readline().split()[-1],
                urllib.request.build_opener(urllib.request.ProxyHandler({})),
            )

            def load():
                began = time.perf_counter()
                while b"still being read" in opener.open(url).read():
                    pass
                return time.perf_counter() - began

            def after_a_change(number):
                run(repo, "git", "branch", "--force", "moving", f"topic{number}")
                return load()

            print(f"the first load: {load():.2f} s")
            scan = ("git", "agentscm", "collisions", "--worktrees")
            times = [(load(), seconds(repo, *scan)[0], after_a_change(number)) for number in range(9)]
            server.terminate()
        warm, scanned, changed = map(statistics.median, zip(*times, strict=True))
        print(f"collisions: {scanned:.2f} s")
        print(f"warm: {warm:.2f} s, {warm / scanned:.2f} times that (at most 1)")
        print(f"after a ref has moved: {changed:.2f} s, {changed / scanned:.2f} times that (at most 2)")


if __name__ == "__main__":
    main()
