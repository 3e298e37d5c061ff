"""Makes format-1.bundle: a small repository with every kind of record. It is run once for a format.

    python tests/released/make_repository.py [FIRST]

FIRST is the `git-agentscm` of the format's first release, which then writes the kinds of record that it has.
"""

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


def main(first, root):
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

    def run(program, commands, status=0):
        for command in commands.split("; "):
            done = fork.process(program, *shlex.split(command))
            assert done.status == status, (command, done)

    fork.policy(POLICY, commit=False)
    run(first, "skill adopt pr-gate")
    fork.commit("Set the policy")
    for name in "abc":
        fork.edit(name, {3: "fork"}, f"Patch {name}")
    fork.upstream.edit("a", {3: "upstream"}, "Upstream a")
    run(first, "init; patch edit patch-a -p Why -s a -C ok=true; patch disable patch-c --reason Later")
    run(first, "rebase", 1)
    fork.resolve("a", {3: "both"})
    run(first, "rebase --continue; workflow run ci; evidence record qa --result passed -m Tried; publish")
    run(first, "lease acquire a --ttl 30d; lease handoff --to other; work start Task --session s1")
    run(first, "work checkpoint --decision Decided; work usage --input-tokens 5; work handover --to other")
    run(first, "skill evidence pr-gate ci --head HEAD -m Green; patch create draft -s d")
    fork.write("loose", "uncommitted\n")
    run(first, "timeline capture -m Saved")
    (fork.path / "loose").unlink()

    now = "git-agentscm"
    run(
        now,
        "memory store a.md --content Published; review create; review show --as other; review merge --as "
        "other",
    )
    fork.git("switch", "-c", "topic")
    fork.edit("d", {3: "topic"}, "Topic")
    run(now, "draft create; review create; review show --as other; review approve --as other -m Good")
    run(now, "pr create; gate post; sync")
    forge.requests[0].update(state="merged", merge=fork.rev("HEAD"))
    forge.runs = [(fork.rev("HEAD"), "Build", "success")]
    run(now, "pr status --refresh")
    fork.git("switch", "main")
    fork.upstream.edit("b", {3: "upstream"}, "Upstream b")
    run(first, "rebase", 1)
    fork.git("bundle", "create", Path(__file__).resolve().with_name("format-1.bundle"), "--all")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main([*sys.argv[1:], "git-agentscm"][0], Path(folder))
