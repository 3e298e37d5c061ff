"""Every command that writes, killed or failed at each of its git calls. `crashing` has what must hold
then.
"""

import os
import random
import shlex
import subprocess

import pytest
from crashing import Bench
from world import ROOT
from writers import CASES, prepare

from git_agentscm.interfaces.protocol import registry

pytestmark = pytest.mark.slow

# Otherwise a sample: one fault in the second half of some of the cases. Each commit tries others.
EVERY_CALL = os.environ.get("AGENTSCM_TEST_CRASHES") == "all"
SEED = subprocess.run(["git", "rev-parse", "HEAD"], cwd=ROOT, capture_output=True, text=True).stdout

# It only adds a worktree, and the manual says to remove one that is half made.
BY_HAND = {
    "timeline fork 3 ../out/forked -b forked": "git worktree remove -f ../out/forked; git branch -D forked"
}
# The ways to where else these may stop. Running the command again does the rest.
STEPS = {
    "resolve --accept": ["git show :3:a | sed '4s/$/,/' >a"],
    "propose rival": ["draft create rival"],
    # Once the remote has it, the review reads as merged, though this clone has yet to record that.
    "land rival --push --exit-code": [
        "git push origin $(git commit-tree -p main -p rival -m Landed rival^{tree}):refs/heads/main"
    ],
    "accept rival --as bob": ["review approve rival --as bob"],
}


@pytest.mark.parametrize("command", CASES if EVERY_CALL else random.Random(SEED).sample(sorted(CASES), 8))
def test_a_fault_at_a_git_call_loses_nothing(world, forge_for, command, record_property):
    forge = forge_for("github", world.origin, world, upstream=world.upstream)
    prepare(world, forge, CASES[command])
    bench = Bench(world, forge, shlex.split(command), BY_HAND.get(command), STEPS.get(command, ()))
    assert bench.status == (command == "rebase"), bench.said
    count, chance = len(bench.calls), random.Random(SEED + command)
    faults = [(fault, at) for at in range(1, count + 1) for fault in ("kill", "fail")]
    record_property("faults", len(faults))
    for fault, at in faults if EVERY_CALL else [chance.choice(faults[-count:])]:
        bench.crash(fault, at, lasting={"leases"} if command.startswith(("land", "review merge")) else ())


def test_every_command_that_writes_has_a_case():
    tried = {".".join(command.split()[:length]) for command in CASES for length in (1, 2, 3)}
    assert {command.name for command in registry.every() if command.plan} - tried == {
        "memory.index"
    }  # It moves no ref.
