from git_agentscm.interfaces.render import land, lists
from git_agentscm.interfaces.terminal import Terminal
from git_agentscm.porcelain.accept import Accepted, AcceptPlan


def accept(out: Terminal, result: Accepted) -> lists.Hints:
    return land.land(out, result)


def accept_plan(out: Terminal, plan: AcceptPlan) -> None:
    land.land(out, plan, "Would approve and land")
    lists.effects(out, plan)
