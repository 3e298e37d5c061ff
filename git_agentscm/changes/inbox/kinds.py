"""The kinds of message. All that shows one goes by this table."""

from typing import NamedTuple


class MessageKind(NamedTuple):
    # As an agent is told of it.
    heading: str
    # Another record implies it, so it is never stored as a letter.
    implied: bool = False
    is_setback: bool = False
    # It is answered by a fix, which is then proposed.
    wants_fix: bool = False
    # The command that tells more, if that is always the same.
    look: tuple[str, ...] = ()


KINDS = {
    "rejection": MessageKind("A rejection of your review", implied=True, is_setback=True, wants_fix=True),
    "approval": MessageKind("An approval of your review", implied=True),
    "landing": MessageKind("The landing of your change", implied=True),
    "comment": MessageKind("A comment", implied=True),
    "refusal": MessageKind("A refused landing", is_setback=True, wants_fix=True),
    "revert": MessageKind("The revert of your landing", is_setback=True, wants_fix=True),
    "conflict": MessageKind("A new conflict", implied=True, is_setback=True),
    "waiting": MessageKind("A request for paths that you hold", look=("lease", "list", "--mine")),
    "handover": MessageKind("A change of lead"),
    "message": MessageKind("A message"),
}
