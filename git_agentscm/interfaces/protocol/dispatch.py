"""Running one request. Every interface comes through here, and no exception gets out."""

import os
import traceback
from collections.abc import Mapping
from dataclasses import dataclass, fields
from functools import partial
from pathlib import Path

from pydantic import ValidationError

from git_agentscm.commands import _guard
from git_agentscm.core import actor, secrets
from git_agentscm.core.command import (
    Acting,
    Checking,
    Circumstances,
    Committing,
    Context,
    Intent,
    Notice,
    NoticeDetails,
)
from git_agentscm.git.checkout import paths
from git_agentscm.git.errors import Error, as_before, command_line, invalid, unmet
from git_agentscm.git.repository import Repository
from git_agentscm.git.text import escaped, shell_word
from git_agentscm.interfaces.protocol import registry
from git_agentscm.interfaces.protocol.envelope import Mode, Response, Success, failure
from git_agentscm.store import cache
from git_agentscm.store.model import first_problem

# Unlike `status`, it needs no series.
_WHAT_IS_LEFT = command_line("operation", "status")
# The arguments that name files or branches, at any depth. Other text is recorded as it was given.
_NAMES = {"path", "paths", "new_path", "place", "directory", "moves", "document", "exports", "manifest"}
_NAMES |= {"scope", "bookkeeping_scope", "glob", "add", "remove", "ledger", "documents", "rev", "revision"}
_NAMES |= {"branch", "branches", "downstream_branch", "into", "base", "onto", "upstream", "upstream_ref"}
_NAMES |= {"target", "change", "on", "revert", "work_id", "review_id", "draft_id", "drafts"}


@dataclass
class Caller(Circumstances):
    """Where a request runs, and who is there."""

    directory: Path = Path()
    can_prompt: bool = False


def dispatch(name: str, mode: Mode, arguments: Mapping[str, object], caller: Caller) -> Response:
    try:
        return _run(registry.load(name), mode, arguments, caller)
    except Error as error:
        error.suggest = error.suggest and as_before(error.suggest, name, arguments.get("identity"))
        return failure(error, name, mode)
    except MemoryError:
        return failure(Error("io_failed", "there is not enough memory", suggest=_WHAT_IS_LEFT), name, mode)
    except KeyboardInterrupt:
        return failure(Error("interrupted", "interrupted", suggest=_WHAT_IS_LEFT), name, mode)
    except OSError as error:
        return failure(Error("io_failed", str(error), suggest=_WHAT_IS_LEFT), name, mode)
    except Exception as error:
        if refusal := _unfit_name(error):
            return failure(refusal, name, mode)
        causes = "".join(traceback.format_exception(error)).splitlines()
        message = f"a bug in git agentscm: {type(error).__name__}"
        return failure(Error("internal_error", message, causes=causes, suggest=_WHAT_IS_LEFT), name, mode)


def _unfit_name(error: Exception) -> Error | None:
    """Git allows names that a record cannot hold: of any length, and in any encoding."""
    if isinstance(error, UnicodeEncodeError):
        text, issue = error.object[max(error.start - 40, 0) : error.end + 40], "it is not UTF-8"
    elif isinstance(error, ValidationError) and isinstance(text := error.errors()[0]["input"], str):
        issue = first_problem(error)[1]
    else:
        return None
    return unmet(f"'{escaped(text[:200])}' cannot be recorded: {issue}; rename it")


def _run(command: registry.Command, mode: Mode, arguments: Mapping[str, object], caller: Caller) -> Success:
    if mode == "plan" and command.planned is None:
        raise invalid("mode", f"{command.name} only reads, so it has no plan mode")
    given = secrets.scrubbed_arguments(arguments, os.environ) if command.planned else arguments
    if given != arguments:
        said = f"What looks like a secret is recorded as {secrets.HIDDEN}."
        caller.notices.append(Notice(code="secret_hidden", message=said, details=NoticeDetails()))
    try:
        args = command.arguments.model_validate(given)
    except ValidationError as error:
        name, issue = first_problem(error)
        raise invalid(name, f"{name}: {issue}") from None
    if not command.needs_repository:
        result = command.result_of(command.handler(None, args))
        return Success(command=command.name, mode=mode, operation_id=None, result=result, notices=[])
    with Repository(caller.directory.absolute(), prompts=caller.can_prompt) as repo:
        cache.recall_git_release(repo, may_write=mode != "plan" and command.planned is not None)
        repo.require_recent_git()
        if (composed := _precomposed(repo, given)) != given:
            args = command.arguments.model_validate(composed)
        circumstances = {each.name: getattr(caller, each.name) for each in fields(Circumstances)}
        ctx = Context(repo, mode == "plan", **circumstances)
        ctx.identity = args.identity if isinstance(args, Acting) else None
        if isinstance(args, Acting) and command.planned is None:
            actor.keep_if_used(repo)
        is_checking = isinstance(args, Checking) and args.check
        if (ctx.planning or command.planned is None) and not is_checking:
            repo.quarantine()
        repo.verifies = not ctx.planning and not (isinstance(args, Committing) and args.no_verify)
        repo.guard = partial(_guard.refuse_undecided, ctx)
        try:
            found = command.handler(ctx, args)
            if ctx.planning:
                result = command.plan_of(found.plan())
            else:
                result = command.result_of(found.apply() if isinstance(found, Intent) else found)
        except (Error, OSError) as error:
            raise _read_only(repo, error) or error from None
        finally:
            for hook, said in repo.hook_output:
                ctx.notice("hook_output", f"The {hook} hook said:\n{said[-4000:]}")
    return Success(
        command=command.name, mode=mode, operation_id=ctx.operation_id, result=result, notices=ctx.notices
    )


def _precomposed(repo: Repository, given: object, *, is_name: bool = False) -> object:
    if isinstance(given, Mapping):
        return {k: _precomposed(repo, each, is_name=is_name or k in _NAMES) for k, each in given.items()}
    if isinstance(given, list):
        return [_precomposed(repo, each, is_name=is_name) for each in given]
    return paths.precomposed(repo, given, repo.start) if is_name and isinstance(given, str) else given


def _read_only(repo: Repository, error: Error | OSError) -> Error | None:
    is_refusal = isinstance(error, Error) and error.code not in ("subprocess_failed", "io_failed")
    if is_refusal or os.access(repo.common_dir, os.W_OK):
        return None
    causes = [str(error)]
    if "CODEX_SESSION_ID" in repo.env:
        causes = [
            "Codex's sandbox protects it, so `git commit` fails here too",
            "the agentscm MCP tools run outside the sandbox: use those",
            f"or have the user start Codex with --add-dir {shell_word(str(repo.common_dir))}",
        ]
    return Error("io_failed", f"the git directory {repo.common_dir} is read-only here", causes=causes)
