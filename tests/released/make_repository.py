"""Makes a small repository with every kind of record, as a bundle. It is run once for a format.

    python tests/released/make_repository.py PROGRAM BUNDLE

PROGRAM is the `git-agentscm` of that format's release.
"""

import json
import os
import shlex
import sys
import tempfile
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parent.parent / "support"))
from forges import TOKEN, StandIn
from world import Fork

POLICY = (
    '[checks.test]\nrun = "true"\ninputs = ["a"]\n[gates]\nchecks = ["test"]\n[workflows.ci.steps.test]\n'
)


PATCH = "Description: Change c\n\n--- a/c\n+++ b/c\n@@ -8,3 +8,3 @@\n line 8\n-line 9\n+packaged\n line 10\n"


def main(program, bundle, root):
    os.environ.update(GIT_CONFIG_GLOBAL=str(root / "config"), GITHUB_TOKEN=TOKEN, AGENTSCM_AGENT="agent")
    (root / "config").write_text(
        "[user]\nname = Test\nemail = test@example.com\n[init]\ndefaultBranch = main\n"
    )
    fork = Fork(root)
    # So that no record has a path of this machine.
    fork.git("config", f"url.{fork.upstream.path}.insteadOf", "https://example.com/upstream.git")
    fork.git("remote", "set-url", "upstream", "https://example.com/upstream.git")
    forge = StandIn("github", fork.origin)
    forge.set_up(fork)

    def run(commands, status=0):
        for command in commands.split("; "):
            done = fork.process(program, *shlex.split(command))
            assert done.status == status, (command, done)

    fork.policy(POLICY, commit=False)
    run("skill adopt pr-gate")
    fork.commit("Set the policy")
    for name in "abc":
        fork.edit(name, {3: "fork"}, f"Patch {name}")
    fork.upstream.edit("a", {3: "upstream"}, "Upstream a")
    run("init; patch edit patch-a -p Why -s a -C ok=true; patch disable patch-c --reason Later")
    run("rebase", 1)
    fork.resolve("a", {3: "both"})
    run("rebase --continue; workflow run ci; evidence record qa --result passed -m Tried; publish")
    run("lease acquire a --ttl 30d; lease handoff --to other; work start Task --session s1")
    run("work checkpoint --decision Decided; work usage --input-tokens 5; work handover --to other")
    run("skill evidence pr-gate ci --head HEAD -m Green; patch create draft -s d")
    fork.write("loose", "uncommitted\n")
    run("timeline capture -m Saved")
    (fork.path / "loose").unlink()

    run(
        "memory store a.md --content Published; review create; review show --as other; review merge --as "
        "other",
    )
    fork.git("switch", "-c", "topic")
    fork.edit("d", {3: "topic"}, "Topic")
    run("draft create; review create; review show --as other; review approve --as other -m Good")
    run("pr create; gate post; sync")
    forge.requests[0].update(state="merged", merge=fork.rev("HEAD"))
    forge.runs = [(fork.rev("HEAD"), "Build", "success")]
    run("pr status --refresh")

    fork.git("config", "agentscm.capture", "shared")
    fork.git("config", "agentscm.conversationRemote", "origin")
    fork.git("config", "agentscm.completionReporting", "true")
    fork.git("switch", "-c", "talk", "v1")
    fork.policy("[conversations]\nshare = true\n")
    fork.git("branch", "talk-target")
    fork.git("config", "agentscm.base", "talk-target")
    run("work start Talk; inbox send other Hello")
    transcript = root / "transcript.jsonl"
    for event in ("SessionStart", "UserPromptSubmit", "Stop"):
        if event == "Stop":
            transcript.write_text(json.dumps({"type": "user", "message": {"content": "A wish"}}) + "\n")
        message = {"hook_event_name": event, "session_id": "s2", "prompt": "A wish", "cwd": str(fork.path)}
        given = json.dumps(message | {"transcript_path": str(transcript)}).encode()
        assert not fork.process(program, "hook", "agent", "claude", stdin=given).status
    run("sync --records-only; work finish -m Done")
    fork.git("config", "--unset", "agentscm.base")

    fork.git("switch", "-c", "guessing", "v1")
    fork.edit("a", {4: "beside"}, "Beside upstream")
    run("init; rebase --resolve; undo; rebase --resolve")
    fork.git("switch", "-c", "merging", "v1")
    fork.edit("d", {9: "merging"}, "Merging d")
    run("init; rebase --merge")
    fork.git("switch", "-c", "packaging", "v1")
    (root / "patches").mkdir()
    (root / "patches/series").write_text("# A comment\nc.patch\n")
    (root / "patches/c.patch").write_text(PATCH)
    run("init; import ../patches")

    fork.git("switch", "main")
    fork.upstream.edit("b", {3: "upstream"}, "Upstream b")
    run("rebase", 1)
    fork.git("bundle", "create", bundle, "--all")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(sys.argv[1], Path(sys.argv[2]).resolve(), Path(folder))
