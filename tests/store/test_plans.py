"""The plan of every command that writes has the refs that the command then moves."""

import re
import shlex

import pytest
from writers import CASES, prepare

# What a clone notes for itself as it goes: its log, its copies of what remotes have, and snapshots.
NOTED = re.compile(r"refs/(remotes|agentscm/(oplog|journal|remotes|received|timeline))\b")


def named(refs):
    """A new recovery tag, and what is set aside, is named by the time."""
    return {re.sub(r"\d{8}-\d{6}-\w+", "NEW", ref) for ref in refs if not NOTED.match(ref)}


@pytest.mark.parametrize("command", CASES)
def test_a_plan_has_the_refs_that_then_move(world, forge_for, command):
    forge = forge_for("github", world.origin, world, upstream=world.upstream)
    prepare(world, forge, CASES[command])
    words = shlex.split(command.removesuffix(" --exit-code"))
    before, there = world.refs(), world.origin.refs()

    def moved():
        return named(ref for ref, _ in world.refs().items() ^ before.items())

    plan = world.ok(*words, "-n")
    assert world.says(*words, "-n")
    assert (moved(), world.origin.refs()) == (set(), there)
    world.run(*words)
    appended = [each for each in plan["writes"] if re.fullmatch(r"refs/\S+", each)]
    planned = named([*(each["ref"] for each in plan["ref_updates"]), *appended])
    assert planned == moved(), f"only planned: {planned - moved()}, only moved: {moved() - planned}"
    assert [each for each in plan["ref_updates"] if each["old"] != before.get(each["ref"])] == []


def test_the_plans_of_a_rebase_have_the_old_values_the_lease_and_the_next_phase(series):
    series.ok("publish")
    tip, plan = series.rev("main"), series.ok("rebase", "-n")
    moves = {each["ref"]: each["old"] for each in plan["ref_updates"]}
    assert (moves["refs/heads/main"], plan["lease"], len(moves)) == (tip, series.origin.rev("main"), 3)
    for name in "ab":
        series.upstream.edit(name, {3: "upstream"}, f"Upstream {name}")
    series.fails("operation_conflict", "rebase")
    phases = []
    for name in "ab":
        series.resolve(name, {3: "both"})
        phases.append(series.ok("operation", "continue", "-n")["next_phase"])
        response = series.envelope("operation", "continue")
    assert phases == ["conflict", "done"]
    series.forget_the_unreachable()
    report = series.git("cat-file", "blob", response["result"]["result"]["report"])
    assert "resolved patch-a" in report and "clean patch-c" in report and "++both" in report
    series.ok("publish")
    assert not series.origin.holds("resolved patch-a")


def test_the_plan_of_init_has_the_commit_of_its_documents(fork):
    tip = fork.edit("a", {3: "fork"}, "Patch a")
    moves = [(e["ref"], e["old"]) for e in fork.ok("init", "--ledger", "PATCHES.md", "-n")["ref_updates"]]
    assert {("refs/heads/main", tip), ("refs/agentscm/series/main", None)} < set(moves) and len(moves) == 3
