"""Find text in a commit's files."""

import os
from collections.abc import Iterator
from itertools import islice
from typing import Annotated

from pydantic import AfterValidator, Field

from git_agentscm.commands.source import _views
from git_agentscm.commands.source._views import MAX_FILE_BYTES, SourceQuery, Versioned
from git_agentscm.core.command import Context
from git_agentscm.core.declarations import EXPLORER, Route
from git_agentscm.git import commits, trees
from git_agentscm.git.repository import Repository
from git_agentscm.store.model import Model, Oid

_LINE = 500


def _one_line(text: str) -> str:
    if not 0 < len(os.fsencode(text)) <= 200 or "\n" in text or "\0" in text:
        raise ValueError("it must have 1 to 200 bytes, on one line")
    return text


class SourceSearchArguments(SourceQuery):
    q: Annotated[str, AfterValidator(_one_line)] = Field(description="Exactly this text, in this case.")
    cursor: Annotated[str, Field(pattern=r"^[0-9a-f]{40,64}:([0-9a-f]{2})+:[0-9]{1,9}$")] | None = Field(
        None, description="The last page's `next_cursor`. It keeps to the commit that the first page had."
    )


class SourceMatch(Model):
    """`text` is at most 500 bytes of the line."""

    path: str
    line: int
    text: str


class SourceMatches(Versioned):
    """`skipped` has files that match, and are larger than 8 MiB."""

    revision: Oid
    matches: list[SourceMatch]
    skipped: list[str]
    next_cursor: str | None


def run(ctx: Context, args: SourceSearchArguments) -> SourceMatches:
    """In committed text files, by path and line."""
    repo, (pinned, name, number) = ctx.repo, (args.cursor or "::0").split(":")
    commit, start, skipped = _views.commit(repo, pinned or args.revision), bytes.fromhex(name), list[str]()

    def matches() -> Iterator[SourceMatch]:
        for path in _files_with(repo, commit, args):
            if os.fsencode(path) < start:
                continue
            entry = trees.entry_at(repo, commits.tree_of(repo, commit), path)
            if not entry or _views.size(repo, entry) > MAX_FILE_BYTES:
                skipped.append(path)
                continue
            for line, row in enumerate(repo.objects.read(entry.oid).split(b"\n"), 1):
                at = row.find(os.fsencode(args.q))
                if at >= 0 and (os.fsencode(path), line) > (start, int(number)):
                    first = max(min(at - _LINE // 3, len(row) - _LINE), 0)
                    text = row[first : first + _LINE].decode(errors="replace").removesuffix("\r")
                    yield SourceMatch(path=path, line=line, text=text)

    found = list(islice(matches(), args.limit + 1))
    last = found[args.limit - 1] if found[args.limit :] else None
    following = f"{commit}:{os.fsencode(last.path).hex()}:{last.line}" if last else None
    return SourceMatches(revision=commit, matches=found[: args.limit], skipped=skipped, next_cursor=following)


def _files_with(repo: Repository, commit: str, args: SourceSearchArguments) -> list[str]:
    plain = ("-l", "-z", "-I", "-F", "--no-color", "--no-textconv", "--no-recurse-submodules", "--full-name")
    where = (commit, "--", *filter(None, [args.path]))
    found = repo.fields("--literal-pathspecs", "grep", *plain, "-e", args.q, *where, ok=(0, 1))
    return sorted((name.removeprefix(f"{commit}:") for name in found), key=os.fsencode)


ROUTES = [Route(f"{EXPLORER}search", "q revision path limit cursor")]
