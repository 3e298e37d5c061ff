"""Makes the README's picture of the overview, from a staged day of four agents on a clone of pallets/click.

python tests/bench/screenshot.py PATH/TO/click [FOLDER to keep the day in]
"""

import base64
import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from harness import ENV, run

ROOT = Path(__file__).parents[2]
sys.path.append(str(ROOT / "tests/support"))
POLICY = """[checks.compile]
run = "python3 -m compileall -q src"
[gates]
checks = ["compile"]
[review]
approvals = 1
"""


def scm(folder, *words, **more):
    return run(folder, "git", "agentscm", *words, **more)


def change(repo, agent, branch, title, file, line, added, dollars=None, on="main"):
    """A task in a worktree of its own, with one commit. A cost comes as Claude Code reports it."""
    folder = repo.with_name(branch)
    run(repo, "git", "worktree", "add", "-b", branch, folder, on)
    ENV["AGENTSCM_AGENT"] = agent
    scm(folder, "work", "start", title)
    path = folder / "src/click" / file
    path.write_text(path.read_text().replace(f"\n{line}", f"\n{added}\n{line}", 1))
    run(folder, "git", "commit", "-am", title)
    tokens = ("--input-tokens", str(1873 * len(title)), "--output-tokens", str(941 * len(branch)))
    scm(folder, "work", "usage", "--session", branch, *tokens)
    if dollars:
        transcript = repo.with_name(f"{branch}.jsonl")
        row = {"type": "cost-state", "sessionId": branch, "startTime": int(time.time() * 1000)}
        row["modelUsage"] = {"claude": {"costUSD": dollars}}
        transcript.write_text(json.dumps(row) + "\n")
        event = {"hook_event_name": "SessionEnd", "session_id": branch, "transcript_path": str(transcript)}
        scm(folder, "hook", "agent", "claude", stdin=json.dumps(event | {"cwd": str(folder)}))
    scm(folder, "verify", check=False)
    return folder


def stage(source, repo):
    run(repo.parent, "git", "clone", "--shared", source, repo)
    run(repo, "git", "remote", "remove", "origin")
    run(repo, "git", "config", "user.name", "lead")
    run(repo, "git", "config", "user.email", "lead@example.com")
    (repo / ".agentscm.toml").write_text(POLICY)
    run(repo, "git", "add", ".")
    run(repo, "git", "commit", "-m", "Require a check and an approval")
    scm(repo, "verify", "--as", "lead")
    zones = ("types.py", "class DateTime(")
    scm(change(repo, "claude-1", "zones", "Accept time zones in DateTime", *zones, "# UTC", 1.84), "propose")
    change(repo, "claude-1", "dates", "Add a Date type", "types.py", "class Path(", "#", 0.62, "zones")
    echo = ("utils.py", "def echo(")
    scm(change(repo, "claude-2", "flush", "Flush after every echo", *echo, "# Flush.", 2.31), "propose")
    scm(change(repo, "codex-1", "colour", "Honour NO_COLOR in echo", *echo, "# NO_COLOR."), "propose")
    change(repo, "codex-2", "confirm", "Add a timeout to confirm", "termui.py", "def confirm(", "def (")
    ENV["AGENTSCM_AGENT"] = "lead"
    scm(repo, "review", "diff", "zones")
    scm(repo, "review", "approve", "zones")


def photograph(repo):
    from browser import browsing

    command = ["git-agentscm", "serve", "--bind", "127.0.0.1:0", "--collisions-repo", "."]
    with (
        subprocess.Popen(command, cwd=repo, env=ENV, stdout=subprocess.PIPE, text=True) as server,
        browsing(repo.parent) as browser,
    ):
        try:
            url = server.stdout.readline().split()[-1]
            while "still being read" in (tab := browser.open(url)).text("body"):
                time.sleep(1)
            return tab.picture(1060, down_to="#work")
        finally:
            server.terminate()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory(prefix="agentscm-bench-") as name:
        clone = Path(sys.argv[2] if sys.argv[2:] else name).resolve() / "click"
        stage(Path(sys.argv[1]).resolve(), clone)
        (ROOT / "man/overview.png").write_bytes(base64.b64decode(photograph(clone)))
