"""What `--check` finds. It is apart from the search, which a command without that option does not load."""

from git_agentscm.git.error_details import Verdict
from git_agentscm.store.model import Model, Oid


class Break(Model):
    """`patch` is the first at which the check fails, unless it fails `without_patches` too.

    `before` is its result on the old base. If that is a pass, `upstream_commit` is the first on upstream's
    first-parent line with which it fails. Where unknown results leave open which patch or commit it is, that
    field is null, and `suspects` has those that it may be.
    """

    check: str
    patch: str | None
    without_patches: bool
    upstream_commit: Oid | None
    before: Verdict
    suspects: list[str]
    output: str


class FailingItems(Model):
    """Several `items` pass alone and fail together. One fails alone. With none, the base itself fails."""

    items: list[str]
    check: str
    output: str
