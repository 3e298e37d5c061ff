from git_agentscm.git.errors import count, git_command
from git_agentscm.interfaces.render import gate, lists
from git_agentscm.interfaces.terminal import Terminal
from git_agentscm.porcelain.publish.command import PublishResult


def publish(out: Terminal, result: PublishResult) -> None:
    _headline(out, result)
    gate.rows(out, result.gates)
    lists.labelled(out, "recovery", result.recovery_tags, limit=4)


def publish_plan(out: Terminal, plan: PublishResult) -> None:
    _headline(out, plan)
    gate.rows(out, plan.gates)
    if plan.leaving:
        lists.leaving(out, plan.leaving)
    if plan.refspecs:
        out.gap()
        out.line(git_command("push", "--atomic", plan.remote))
    for refspec, (ref, lease) in zip(plan.refspecs, plan.leases.items(), strict=True):
        out.line("    ", ("dim", f"--force-with-lease={ref}:{lease or ''}"))
        out.line("    ", refspec)


def _headline(out: Terminal, facts: PublishResult) -> None:
    verb = out.did("Published", "Would publish")
    where = f"{facts.remote}/{facts.branch}"
    if facts.up_to_date:
        out.line(("bold", where), f" and its series are already published, at {facts.head[:10]}.")
        return
    if facts.lease is None:
        how = "a new branch"
    elif facts.lease == facts.head:
        how = "the branch was there already"
    else:
        how = f"{'a fast-forward from' if facts.fast_forward else 'replacing'} {facts.lease[:10]}"
    patches = count(facts.patch_count, "patch")
    out.line(f"{verb} {patches} to ", ("bold", where), f" at {facts.head[:10]} ({how}).")
