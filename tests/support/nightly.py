"""Runs the steps of hooks/github/rebase.yml as a runner would, in a clone that is already checked out."""

import os
import subprocess
from pathlib import Path

import yaml

WORKFLOW = Path(__file__).parents[2] / "hooks/github/rebase.yml"


def steps(clone, server, token, env=os.environ):
    """Each step's name, whether it had the token, and its ended process."""
    workflow = yaml.safe_load(WORKFLOW.read_text())
    head = subprocess.run(["git", "rev-parse", "HEAD"], cwd=clone, capture_output=True, text=True).stdout
    runner = {
        "GITHUB_SHA": head.strip(),
        "GITHUB_SERVER_URL": server,
        "GITHUB_STEP_SUMMARY": str(summary_of(clone)),
    }
    common = {name: value for name, value in env.items() if not name.endswith("_TOKEN")}
    common |= workflow["env"] | runner
    failed = False
    for step in workflow["jobs"]["propose"]["steps"]:
        if "uses" in step or step["name"] == "Install":
            continue
        if {None: not failed, "failure()": failed}[step.get("if")]:
            own = {name: {"${{ github.token }}": token}[value] for name, value in step.get("env", {}).items()}
            done = subprocess.run(
                ["bash", "-ec", step["run"]], cwd=clone, env=common | own, capture_output=True, text=True
            )
            failed = failed or bool(done.returncode)
            yield step["name"], bool(own), done


def summary_of(clone):
    return clone.with_name(f"{clone.name}.md")
