"""What a capability needs to declare a command.

A command is one function. Its second parameter's type is the arguments model, its return type the result,
and its docstring the help. One that writes returns a `Write`, so plan mode can stop before `apply`.
"""

import threading
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Annotated, Any, Generic, Literal, TypeVar

from pydantic import ConfigDict, Field, Strict
from pydantic.json_schema import SkipJsonSchema

from git_agentscm.core.actor import Actor, identify
from git_agentscm.git import refs
from git_agentscm.git.commits import Writer, private_writer
from git_agentscm.git.errors import count
from git_agentscm.git.repository import Repository
from git_agentscm.git.text import without_credentials
from git_agentscm.store import unions
from git_agentscm.store.journal import RefUpdate
from git_agentscm.store.model import Model, Oid, T, Word

NoticeCode = Literal[
    "upstream_patch_dropped",
    "active_patch_retained",
    "hook_modified_index",
    "no_changes_captured",
    "autostash_conflict",
    "coverage_partial",
    "base_moved",
    "base_uncertain",
    "base_unpublished",
    "branch_not_moved",
    "commits_left_behind",
    "dependent_not_moved",
    "draft_left_out",
    "draft_outdated",
    "extra_missing",
    "files_left_out",
    "files_left_over",
    "gates_overridden",
    "guesses_exported",
    "hand_edits_kept",
    "history_flattened",
    "hook_failed",
    "hook_output",
    "hooks_shared",
    "leases_not_released",
    "leases_shared",
    "manifest_unused",
    "memory_reopened",
    "name_unknown",
    "no_longer_ignored",
    "not_selected",
    "nothing_matched",
    "outcomes_unread",
    "patch_dropped",
    "patch_empty",
    "patch_fuzzy",
    "patch_identity_ambiguous",
    "patch_paths_lost",
    "patch_renamed",
    "patches_not_exported",
    "patches_withdrawn",
    "patches_withheld",
    "record_unreadable",
    "records_not_sent",
    "remote_unchanged",
    "remote_unreadable",
    "request_not_updated",
    "resolutions_not_sent",
    "resolver_failed",
    "same_git_user",
    "secret_hidden",
    "series_behind",
    "setup_not_run",
    "signatures_dropped",
    "signer_unknown",
    "similar_commits_found",
    "status_not_posted",
    "uncommitted_work",
    "upstream_patch_reverted",
    "upstream_url_differs",
    "work_fenced",
    "task_ready",
    "work_saved",
]


class Arguments(Model):
    model_config = ConfigDict(strict=True)


class NoArguments(Arguments):
    pass


@dataclass(frozen=True)
class Cli:
    """How a field of an arguments model appears on the command line, if not as `--field-name`."""

    flags: tuple[str, ...] = ()
    metavar: str | None = None
    positional: bool = False
    # Only the API has it.
    hidden: bool = False
    # The value of an option that is given without one.
    bare: str | None = None
    # For a nested value: any other options that spell it, and what makes the value of what is given.
    parts: type[Arguments] | None = None
    build: Callable[[Any], object] | None = None


# The two values of an option that takes two.
Pair = Annotated[tuple[str, str], Strict(False)]


class Acting(Arguments):
    """The arguments of a command for which it matters who runs it. It reads that from `Context.actor`."""

    identity: Word | None = Field(None, description="Who acts; `--as` on the command line.")


class Committing(Arguments):
    """The arguments of a command that can make a commit with a new message."""

    no_verify: bool = Field(default=False, description="Do not run the hooks that could refuse a commit.")


class Checking(Acting):
    """The arguments of a command that only looks, unless it is to run checks and record their evidence."""

    check: bool = Field(False, description="Run the checks on the result, and bisect a failure to its cause.")
    jobs: Annotated[int, Cli(("-j", "--jobs"), "N")] = Field(
        1, ge=1, le=64, description="With --check, how many checks run at once."
    )


class NoticeDetails(Model):
    patch: str | None = None
    commit: Oid | None = None
    upstream_commit: Oid | None = None
    recovery_tag: str | None = None
    commits: list[Oid] = []
    paths: list[str] = []


class Notice(Model):
    code: NoticeCode
    message: str
    details: NoticeDetails


class Effects(Model):
    """What every plan reports."""

    reads: list[str] = []
    writes: list[str] = []
    hooks: list[str] = []
    ref_updates: list[RefUpdate] = []
    requires_confirmation: bool = False


class Findings(Model):
    """A result whose command has `--exit-code`."""

    @property
    def failing(self) -> bool:
        raise NotImplementedError

    @property
    def idle_state(self) -> object:
        """If there was nothing to do, all that a person is then told. A watch does not say it twice."""
        return None


PlanT = TypeVar("PlanT")
ResultT = TypeVar("ResultT", bound=Model)

# An outcome's field that only the result has, or only the plan. It needs a default, which is never printed.
ResultOnly = Annotated[T, "result only"]
PlanOnly = Annotated[T, "plan only", Field(exclude=True)]
# The default of such a field, if it is never null where it is printed.
Absent = SkipJsonSchema[None]

# The outcome as it would be. The plan's model and `type` are derived from the outcome's.
Planned = tuple[ResultT, Effects]


@dataclass(frozen=True)
class Intent(Generic[PlanT, ResultT]):
    """Effects that are computed and checked, and can now be either described or applied.

    A plan that is another report than the result is declared, as a model that extends `Effects`.
    """

    plan: Callable[[], PlanT]
    apply: Callable[[], ResultT]


class Write(Intent[Planned[ResultT], ResultT]):
    """An intent whose plan and result are one outcome."""

    @staticmethod
    def of(outcome: ResultT, effects: Effects, carry_out: Callable[[], object]) -> "Write[ResultT]":
        """For an outcome that is known beforehand."""

        def apply() -> ResultT:
            carry_out()
            return outcome

        return Write(lambda: (outcome, effects), apply)

    @staticmethod
    def updating(
        repo: Repository, ref: str, reason: str, edit: Callable[[str | None], tuple[str | None, ResultT]]
    ) -> "Write[ResultT]":
        """For one ref of records. `edit` gives its next value and the outcome, as for `unions.update`."""

        def plan() -> Planned[ResultT]:
            new, outcome = edit(old := refs.get(repo, ref))
            return outcome, Effects(writes=[ref] if new != old else [])

        return Write(plan, lambda: unions.update(repo, ref, reason, edit))

    def take(self, ctx: "Context") -> Planned[ResultT]:
        """As one step of another command, which is either planned or applied."""
        return self.plan() if ctx.planning else (self.apply(), Effects())


Progress = Callable[[str, int, int], None]


@dataclass(kw_only=True)
class Circumstances:
    """What a command is given by its caller. `notices` fills as it runs, and so outlives a failure."""

    progress: Progress = lambda *_: None
    notices: list[Notice] = field(default_factory=list)
    # What a request of forkctl's gives beside the command.
    manifest: str | None = None
    # The request was typed, so what it does not say it expects is what its user was last shown.
    command_line: bool = False
    # Set when the caller no longer waits. It ends the checks that are running.
    stop: threading.Event = field(default_factory=threading.Event)
    # Says a line to a person who sees no progress bar.
    announce: Callable[[str], None] = lambda _: None
    # Under `--watch`: what the command keeps from one run to the next.
    watched: set[str] | None = None
    # The branch whose series is read, if that need not be the one checked out.
    branch: str | None = None


@dataclass
class Context(Circumstances):
    """One command's repository, and what it has to tell besides its result."""

    repo: Repository
    planning: bool = False
    # Of the drafts that a remote has never had, only these are to be sent.
    new_drafts: Collection[str] | None = None
    # Its steps are then open to whoever works in the change's worktree.
    proposing: bool = False
    operation_id: str | None = None
    # What the request gave as `--as`.
    identity: str | None = None

    @cached_property
    def actor(self) -> Actor:
        return identify(self.repo, self.identity)

    @property
    def me(self) -> str:
        return self.actor.name

    def writer(self, branch: str | None = None) -> Writer:
        """For commits on the user's branch. Those of a plan need no identity, signature or hook."""
        from git_agentscm.git import committing

        return private_writer(self.repo) if self.planning else committing.history_writer(self.repo, branch)

    def mention_unreadable(self, problems: Mapping[str, str], ref: str) -> None:
        """`problems` has, by path, what is wrong with each record of `ref` that was ignored."""
        if problems:
            path, problem = next(iter(problems.items()))
            number = count(len(problems), "unreadable record")
            self.notice("record_unreadable", f"Ignored {number} in {ref}; {path[:200]}: {problem}.")

    def notice_once(self, code: NoticeCode, message: str) -> None:
        if all(notice.code != code for notice in self.notices):
            self.notice(code, message)

    def notice(self, code: NoticeCode, message: str, **details: str | list[str] | None) -> None:
        about = NoticeDetails.model_validate(details)
        self.notices.append(Notice(code=code, message=without_credentials(message), details=about))
