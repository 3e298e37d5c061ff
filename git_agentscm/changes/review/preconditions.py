"""The three preconditions, and the values for them that the command line's user was last shown."""

from typing import Annotated, Any, Literal

from pydantic import Field, StringConstraints

from git_agentscm.changes.review.authority import NONE, Authority
from git_agentscm.changes.review.state import Draft, Review
from git_agentscm.checks.record import Digest
from git_agentscm.core.command import Cli, Context
from git_agentscm.git.error_details import PreconditionDetails, VersionDetails
from git_agentscm.git.errors import Error, command_line, invalid, unmet
from git_agentscm.store import cache, events, unions
from git_agentscm.store.model import Word

_FOLDER = "seen"
_SHOWN = "On the command line, the default is what you were last shown."

ReviewId = Annotated[
    Word | None,
    Cli(positional=True, metavar="REVIEW"),
    Field(
        description="Its id, the start of that, or its branch. Default: this branch's, or the only open one."
    ),
]
Version = Annotated[
    Annotated[int, Field(ge=1)] | None, Cli(metavar="N"), Field(description=f"Its version. {_SHOWN}")
]
Commit = Annotated[
    Annotated[str, StringConstraints(pattern=rf"^([0-9a-f]{{40}}([0-9a-f]{{24}})?|{NONE})$")] | None,
    Cli(metavar="COMMIT"),
    Field(description=f"The full id of the authority's head, or {NONE} if it has none. {_SHOWN}"),
]
Hash = Annotated[Digest | None, Cli(metavar="HASH"), Field(description=f"Its content hash. {_SHOWN}")]
Fact = Literal["version", "commit", "hash", "candidate"]


class Expectations:
    """A request of the API has seen nothing, and leaves no trace here."""

    def __init__(self, ctx: Context) -> None:
        self._ctx, self.me = ctx, ctx.me
        self._pending: dict[str, dict[Fact, Any]] = {}

    def seen(self, subject: str, fact: Fact) -> Any:
        """What was looked at without a name counts for whoever then gives one in the same worktree."""
        if not self._ctx.command_line:
            return None
        known = (
            cache.read(self._ctx.repo, self._file(name, subject), _FOLDER)
            for name in (self.me, self._ctx.actor.worktree)
        )
        return next((facts[fact] for facts in known if facts and fact in facts), None)

    def show(self, subject: str, facts: dict[Fact, Any]) -> None:
        """It counts from `remember` on."""
        self._pending.setdefault(subject, {}).update(facts)

    def show_draft(self, draft: Draft) -> None:
        self.show(draft.id, {"version": draft.version})
        self.show(draft.authority.local_ref, {"commit": draft.authority.head or NONE})

    def remember(self) -> None:
        for subject, facts in self._pending.items() if self._ctx.command_line else ():
            file = self._file(self.me, subject)
            cache.write(
                self._ctx.repo, file, (cache.read(self._ctx.repo, file, _FOLDER) or {}) | facts, _FOLDER
            )

    def _file(self, name: str, subject: str) -> str:
        return events.digest(unions.encode({subject: [name, self._ctx.repo.worktree_name]}))

    def version(self, subject: Draft | Review, given: int | None) -> None:
        entity: Literal["draft", "review"] = "draft" if isinstance(subject, Draft) else "review"
        look = command_line(entity, "show", subject.id)
        unseen = subject.version if entity == "draft" else None
        expected = self._expected(subject.id, "version", given, f"expected_{entity}_version", look, unseen)
        if expected != subject.version:
            raise Error(
                "version_conflict",
                f"{subject.id} has changed: version {expected} was expected, and it is at {subject.version}",
                details=VersionDetails(entity, subject.id, expected, subject.version),
                suggest=look,
            )

    def head(self, authority: Authority, given: str | None, look: str, review: Review | None = None) -> None:
        """An author has seen the head with any of their drafts, and whoever merges a `review` with that."""
        actual = authority.head or NONE
        subject, unseen = (review.id, None) if review else (authority.local_ref, actual)
        if (expected := self._expected(subject, "commit", given, "expected_commit", look, unseen)) != actual:
            raise unmet(
                f"{authority.name} has moved: {expected[:10]} was expected, and it is at {actual[:10]}",
                look,
                details=PreconditionDetails("authority_commit", authority.ref, expected, actual),
            )

    def content(self, review: Review, given: str | None) -> None:
        """The version already changes with the content, so a request of the API need not give this."""
        look = command_line("review", "show", review.id)
        if given or self._ctx.command_line:
            expected = self._expected(review.id, "hash", given, "expected_hash", look)
            require_hash(review.id, expected, review.content_hash, look)

    def _expected(
        self, subject: str, fact: Fact, given: Any, field: str, look: str, unseen: Any = None
    ) -> Any:
        """`unseen` will do on the command line if nothing was shown: authors need not look at their own."""
        if expected := given or self.seen(subject, fact) or (self._ctx.command_line and unseen):
            return expected
        if self._ctx.command_line:
            raise invalid(field, "you have not looked at its current version yet; show it first", look)
        raise invalid(field, f"{field} is required")


def require_hash(subject: str, expected: str, actual: str, look: str) -> None:
    if expected != actual:
        raise unmet(
            f"the content of {subject} has changed: its hash is {actual[:10]}, and not {expected[:10]}",
            look,
            details=PreconditionDetails("content_hash", subject, expected, actual),
        )
