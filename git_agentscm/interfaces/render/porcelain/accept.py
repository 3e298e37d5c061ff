from git_agentscm.interfaces.render import land, lists
from git_agentscm.interfaces.terminal import Terminal
from git_agentscm.porcelain.accept import Accepted


def accept(out: Terminal, result: Accepted) -> lists.Hints:
    return land.land(out, result, "Would approve and land")
