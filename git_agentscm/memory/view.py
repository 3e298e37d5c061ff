"""The effective view: the published documents that a project uses, with its own open drafts on top."""

import hashlib
from typing import Literal, NamedTuple

from git_agentscm.changes.review import authority as authorities
from git_agentscm.changes.review import documents, operations, review_log
from git_agentscm.changes.review.authority import MEMORY, Home, Scope
from git_agentscm.changes.review.documents import Items, MemoryContent, Places
from git_agentscm.changes.review.review_log import ReviewLog
from git_agentscm.changes.review.state import Draft
from git_agentscm.core import policy
from git_agentscm.core.command import Acting, Context
from git_agentscm.core.declarations import flag, option
from git_agentscm.git import refs
from git_agentscm.git.errors import Error, command_line, not_found
from git_agentscm.memory import bundles, sections
from git_agentscm.store.model import Model, Name, Oid
from git_agentscm.store.unions import REVIEWS


class Narrowing(Acting):
    published: bool = flag("Only reviewed text, without the project's drafts.")
    bundle: Name | None = option(None, "NAME", "Only the documents of this bundle of yours.")


class Document(NamedTuple):
    id: str
    path: str
    blob: str
    # Those that change it.
    drafts: list[Draft]
    selected: bool
    scope: Scope


class DocumentView(Model):
    """`content_hash` is the SHA-256 of its bytes. With the source `draft`, it has unreviewed text.

    Its `scope` is `project` if it is this repository's own, on top of a memory that another one keeps.
    """

    id: str
    path: str
    title: str | None
    content_hash: str
    size: int
    source: Literal["published", "draft"]
    draft_ids: list[str]
    selected: bool
    scope: Scope


class Origin(Model):
    """`commit_id` is the memory's head as of the last `sync`. `repository` is null for this one's own.

    `projection_id` changes when, and only when, the ids, paths or texts of the documents in view do.
    """

    commit_id: Oid | None
    repository: str | None
    projection_id: str


class View:
    """The documents of one home."""

    def __init__(self, ctx: Context, log: ReviewLog, *, published: bool = False) -> None:
        self._repo, self.authority = ctx.repo, log.authority(MEMORY)
        content = self.authority.content
        assert isinstance(content, MemoryContent)
        is_on_top, project = self.authority.scope == "project", self.authority.project
        items = content.items(self.authority.tree(self.authority.head))
        changers = dict[str, list[Draft]]()
        ours = [d for d in log.current_drafts() if (d.first.authority, d.first.project) == (MEMORY, project)]
        for draft in sorted(ours, key=lambda d: (d.author != ctx.me, d.first.position, d.id)):
            rejected = draft.author != ctx.me and draft.review and draft.review.phase == "rejected"
            if draft.live and not published and not rejected:
                below, items = items, _laid_over(ctx, content, draft, items)
                for key in (key for key, item in items.items() if item != below.get(key)):
                    changers.setdefault(key, []).append(draft)
        selects = operations.selection(ctx.repo)
        self.every = {
            key: Document(
                key,
                path,
                entry.oid,
                changers.get(key, []),
                is_on_top or key in changers or selects(key, path),
                self.authority.scope,
            )
            for key, (path, entry) in sorted(items.items(), key=lambda pair: pair[1].path)
            if path != policy.FILE
        }

    @property
    def used(self) -> dict[str, Document]:
        return {key: each for key, each in self.every.items() if each.selected}

    @property
    def origin(self) -> Origin:
        listing = "".join(f"{each.id} {each.blob} {each.path}\n" for each in self.used.values())
        home, head = self.authority.home, self.authority.head
        return Origin(commit_id=head, repository=home.shown, projection_id=digest(listing.encode()))

    def put_under(self, own: "View") -> None:
        """The project's own document hides a shared one that has its id, or is in the way of its path."""
        places = Places(each.path for each in own.every.values())
        shared = {k: e for k, e in self.every.items() if k not in own.every and not places.rival_of(e.path)}
        self.every = dict(sorted((shared | own.every).items(), key=lambda pair: pair[1].path))

    def get(self, name: str) -> Document | None:
        """By id or path, even if it is not selected."""
        paths = ((each.id, each.path) for each in self.every.values())
        return self.every.get(name) or self.every.get(documents.id_at(name, paths) or "")

    def find(self, name: str) -> Document:
        if not (found := self.get(name)) or not found.selected:
            unused = f"; `use` under [memory] in {policy.FILE} does not select it" if found else ""
            raise not_found(
                f"this project has no document {name[:200]}{unused}",
                command_line("memory", "list", *(["--all"] if found else [])),
            )
        return found

    def contents(self, some: list[Document]) -> list[bytes]:
        return self._repo.objects.read_many([each.blob for each in some])


def _laid_over(ctx: Context, content: MemoryContent, draft: Draft, items: Items) -> Items:
    base, head = map(draft.authority.tree, (draft.latest.base, draft.latest.head))
    try:
        draft.refuse_rivals()
        merged, conflicts = content.merged(base, head, items)
        if not conflicts:
            return merged
        problem = f"it conflicts in {conflicts[0].path}"
    except Error as error:
        error.raise_unless("version_conflict", "manifest_invalid", "unsupported_format")
        problem = error.message
    ctx.notice("draft_left_out", f"{draft.id} of {draft.author} is not in the view: {problem}.")
    return items


def read(ctx: Context, args: Narrowing | None = None) -> View:
    """With the project's drafts and all of its documents, unless the arguments say otherwise."""
    log = review_log.read(ctx, authorities.memory_home(ctx.repo))
    if log.home.repository and not log.commit:
        again = command_line("sync")
        ctx.notice(
            "remote_unreadable", f"Nothing of {log.home.repository} is here yet. `{again}` fetches it."
        )
    published = bool(args and args.published)
    seen = View(ctx, log, published=published)
    if log.home.repository and (refs.get(ctx.repo, MEMORY) or refs.get(ctx.repo, REVIEWS)):
        seen.put_under(View(ctx, review_log.read(ctx, Home()), published=published))
    if args and args.bundle:
        members = bundles.find(ctx.repo, ctx.me, args.bundle).documents
        seen.every = {key: each for key, each in seen.every.items() if key in members}
    return seen


def digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def shown(document: Document, content: bytes) -> DocumentView:
    return DocumentView(
        id=document.id,
        path=document.path,
        title=sections.title(content),
        content_hash=digest(content),
        size=len(content),
        source="draft" if document.drafts else "published",
        draft_ids=[draft.id for draft in document.drafts],
        selected=document.selected,
        scope=document.scope,
    )
