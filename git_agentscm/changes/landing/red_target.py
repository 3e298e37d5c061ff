"""A target that fails its own gates. `status` names this without loading the code that finds one."""

from git_agentscm.core.terminal import Terminal
from git_agentscm.store.model import Model, Oid


class RedTarget(Model):
    """`checks` are the gates that `tip` fails. The first of them has failed since `commit`, which is null
    while the evidence leaves that open. `text` says all that.
    """

    target: str
    tip: Oid
    checks: list[str]
    commit: Oid | None
    text: str
    next_action: str | None


def show(out: Terminal, found: RedTarget | None) -> None:
    if found:
        out.line(("red", found.text), ".")
        out.text("next", "land a fix" + (f", or {found.next_action}" if found.next_action else ""))
        out.gap()
