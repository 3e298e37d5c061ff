"""The effective view: the published documents that a project uses, with its own open drafts on top."""

import hashlib
from typing import Literal, NamedTuple

from pydantic import Field

from git_agentscm.core import actor, policy
from git_agentscm.core.command import Acting, Context
from git_agentscm.git.errors import Error, command_line
from git_agentscm.review import authority as authorities
from git_agentscm.review import documents, draft_revisions, operations, review_log
from git_agentscm.review.authority import MEMORY
from git_agentscm.review.documents import MemoryContent
from git_agentscm.review.review_log import ReviewLog
from git_agentscm.review.state import Draft
from git_agentscm.store.model import Model, Oid


class Viewing(Acting):
    published: bool = Field(False, description="Only reviewed text, without the project's drafts.")


class Document(NamedTuple):
    id: str
    path: str
    blob: str
    # Those that change it.
    drafts: list[Draft]
    selected: bool


class DocumentView(Model):
    """`content_hash` is the SHA-256 of its bytes. With the source `draft`, it has unreviewed text."""

    id: str
    path: str
    title: str | None
    content_hash: str
    size: int
    source: Literal["published", "draft"]
    draft_ids: list[str]
    selected: bool


class Origin(Model):
    """`commit_id` is the memory's head as of the last `sync`. `repository` is null for this one's own."""

    commit_id: Oid | None
    repository: str | None


class View:
    def __init__(self, ctx: Context, log: ReviewLog, me: str, *, published: bool = False) -> None:
        self._repo, self.authority = ctx.repo, log.authority(MEMORY)
        content, project = self.authority.content, authorities.project(ctx.repo)
        assert isinstance(content, MemoryContent)
        tree, changers = self.authority.tree(self.authority.head), dict[str, list[Draft]]()
        content.items(tree)
        ours = [d for d in log.drafts.values() if (d.first.authority, d.first.project) == (MEMORY, project)]
        for draft in sorted(ours, key=lambda d: (d.author != me, d.first.position, d.id)):
            rejected = draft.author != me and draft.review and draft.review.phase == "rejected"
            if draft.live and not published and not rejected and (after := self._with(ctx, draft, tree)):
                for changed in content.changes(tree, after):
                    changers.setdefault(str(changed.id), []).append(draft)
                tree = after
        selects = operations.selection(ctx.repo)
        self.every = {
            key: Document(key, path, entry.oid, changers.get(key, []), key in changers or selects(key, path))
            for key, (path, entry) in sorted(content.items(tree).items(), key=lambda pair: pair[1].path)
            if path != policy.FILE
        }
        self.used = {key: each for key, each in self.every.items() if each.selected}
        self.origin = Origin(commit_id=self.authority.head, repository=log.home.shown)

    def _with(self, ctx: Context, draft: Draft, tree: str) -> str | None:
        authority, latest = self.authority, draft.latest
        try:
            draft_revisions.refuse_rivals(authority, draft)
            after, conflicts = authority.content.compare(
                authority.tree(latest.base), tree, authority.tree(latest.head)
            )
            if not conflicts:
                return after
            problem = f"it conflicts in {conflicts[0].path}"
        except Error as error:
            if error.code not in ("version_conflict", "manifest_invalid", "unsupported_format"):
                raise
            problem = error.message
        ctx.notice("draft_left_out", f"{draft.id} of {draft.author} is not in the view: {problem}.")
        return None

    def find(self, name: str) -> Document:
        """By id or path."""
        found = documents.named(self.every, name)
        if not found or not found[1].selected:
            unused = f"; `use` under [memory] in {policy.FILE} does not select it" if found else ""
            raise Error(
                "not_found",
                f"this project has no document {name[:200]}{unused}",
                suggest=command_line("memory", "list", *(["--all"] if found else [])),
            )
        return found[1]

    def contents(self, some: list[Document]) -> list[bytes]:
        return self._repo.objects.read_many([each.blob for each in some])


def read(ctx: Context, args: Viewing) -> View:
    log = review_log.read(ctx, authorities.memory_home(ctx.repo))
    if log.home.repository and not log.commit:
        again = command_line("sync")
        ctx.notice(
            "remote_unreadable", f"Nothing of {log.home.repository} is here yet. `{again}` fetches it."
        )
    return View(ctx, log, actor.identify(ctx.repo, args.identity).name, published=args.published)


def digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def shown(document: Document, content: bytes) -> DocumentView:
    rows = content.decode("utf-8-sig", errors="replace").splitlines()
    return DocumentView(
        id=document.id,
        path=document.path,
        title=next((row.removeprefix("# ").strip()[:200] for row in rows if row.startswith("# ")), None),
        content_hash=digest(content),
        size=len(content),
        source="draft" if document.drafts else "published",
        draft_ids=[draft.id for draft in document.drafts],
        selected=document.selected,
    )
