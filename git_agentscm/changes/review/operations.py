"""Create, update, rename and delete: how they are asked for, and what they make of a tree."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, Field, model_validator

from git_agentscm.changes.review import rules
from git_agentscm.changes.review.authority import Authority, Scope, memory_home
from git_agentscm.changes.review.content import ContentItem
from git_agentscm.core import globs, policy
from git_agentscm.core.command import Arguments, Cli, Context, Pair
from git_agentscm.core.declarations import option
from git_agentscm.git import parsing, trees
from git_agentscm.git.errors import Error, command_line, invalid, not_found, unmet
from git_agentscm.git.repository import Repository
from git_agentscm.git.trees import Entry

MOST = 200
MAX_FILE_BYTES = 16 << 20


def _encodable(text: str) -> str:
    try:
        text.encode()
    except UnicodeEncodeError as error:
        raise ValueError(f"it is not Unicode text, at character {error.start}") from None
    return text


Unicode = Annotated[str, AfterValidator(_encodable)]


class Resource(Arguments):
    """A file by its path, or a document by its id or path."""

    id: str | None = None
    path: str | None = None
    scope: Scope | None = None

    @model_validator(mode="after")
    def _names_something(self) -> Self:
        if not self.id and not self.path:
            raise ValueError("a resource needs a path or an id")
        return self


class Text(Arguments):
    content: Unicode


class DraftOperation(Arguments):
    action: Literal["create", "update", "rename", "delete"]
    resource: Resource
    content: Text | None = None
    new_path: str | None = None

    @model_validator(mode="after")
    def _has_what_it_needs(self) -> Self:
        if (self.action in ("create", "update")) != bool(self.content):
            raise ValueError("create and update need content, and the other actions take none")
        if (self.action == "rename") != bool(self.new_path):
            raise ValueError("rename needs new_path, and the other actions take none")
        if self.action == "create" and (self.resource.id or not self.resource.path):
            raise ValueError("create needs a path, and chooses the id itself")
        return self


class _OperationOptions(Arguments):
    delete: list[str] = option([], "PATH", "Delete PATH.")
    rename: list[Pair] = option([], "PATH NEW", "Rename PATH.")
    create: list[Pair] = option([], "PATH FILE", "Add PATH, with the text of FILE.")
    update: list[Pair] = option(
        [], "PATH FILE", "Give PATH the text of FILE. These four can be repeated, and apply in this order."
    )


def _from_options(given: dict[str, Any]) -> object:
    return [
        *({"action": "delete", "resource": {"path": path}} for path in given.get("delete", ())),
        *({"action": "rename", "resource": {"path": a}, "new_path": b} for a, b in given.get("rename", ())),
        *(
            {"action": action, "resource": {"path": path}, "content": {"content": read_text(file)}}
            for action in ("create", "update")
            for path, file in given.get(action, ())
        ),
    ]


Operations = Annotated[
    list[DraftOperation], Cli(parts=_OperationOptions, build=_from_options), Field(max_length=MOST)
]


def read_text(file: str) -> str:
    """Exactly as it is, with any byte order mark and line ending. `-` is standard input."""
    try:
        with Path("/dev/stdin" if file == "-" else file).open("rb") as stream:
            content = stream.read(MAX_FILE_BYTES + 1)
        if len(content) > MAX_FILE_BYTES:
            raise invalid("content", f"{file} is larger than the limit of {MAX_FILE_BYTES} bytes")
        return content.decode()
    except OSError as error:
        raise invalid("content", f"{file} cannot be read: {error.strerror}") from None
    except UnicodeDecodeError as error:
        raise invalid("content", f"{file} is not UTF-8 text, at byte {error.start}") from None


def read_json(file: str) -> Any:
    try:
        return parsing.json_value(read_text(file).removeprefix("\ufeff"))
    except ValueError as error:
        raise invalid(None, f"{file} is not JSON: {error}") from None


def selection(repo: Repository) -> Callable[[str, str], bool]:
    """Whether this project uses the document with an id and a path."""
    use = rules.memory(repo).use
    matches = globs.matcher(use or [])
    return lambda key, path: use is None or key in use or matches(path)


def locate(authority: Authority, tree: str, resource: Resource) -> tuple[str, ContentItem] | None:
    name = resource.id or str(resource.path)
    return authority.content.find(tree, name if authority.is_memory else authority.content.path(name))


def applied(
    ctx: Context,
    authority: Authority,
    base: str | None,
    head: str | None,
    todo: Sequence[DraftOperation],
    seed: str,
) -> str:
    """The tree of a draft at `head`, after these operations."""
    tree = authority.tree(head)
    for number, operation in enumerate(todo):
        tree = _apply(ctx, authority, base, tree, operation, f"{seed} {number}")
    return tree


def _apply(
    ctx: Context, authority: Authority, base: str | None, tree: str, operation: DraftOperation, seed: str
) -> str:
    """`seed` decides the id of a new document."""
    content, text = authority.content, operation.content.content.encode() if operation.content else b""
    if operation.resource.scope == "project" != authority.scope:
        raise invalid("resource", f"the scope of this draft is {authority.scope}")
    if operation.action == "create":
        path = content.path(str(operation.resource.path))
        key = content.key_for(path, seed)
        if content.find(tree, key):
            raise unmet(f"{path} already exists; update it instead")
        _mention_unselected(ctx, authority, key, path)
        return content.edit(tree, {key: ContentItem(path, Entry(trees.FILE, content.blob(path, text)))})
    if not (found := locate(authority, tree, operation.resource)):
        name = operation.resource.id or operation.resource.path
        raise not_found(
            f"there is no {str(name)[:200]} to {operation.action}, in {authority.name} as the draft has it"
        )
    key, item = found
    _require_selected(authority, base, key)
    if operation.action == "delete":
        return content.edit(tree, {key: None})
    if operation.action == "rename":
        path = content.path(str(operation.new_path))
        if (new := content.key_for(path, seed, key)) != key and content.find(tree, new):
            raise unmet(f"the path {path} is taken")
        _mention_unselected(ctx, authority, key, path)
        return content.edit(tree, {key: None} | {new: item._replace(path=path)})
    if not item.entry.mode.startswith("100"):
        raise invalid("resource", f"{item.path} is a link or a submodule, and has no text to update")
    entry = Entry(item.entry.mode, content.blob(item.path, text))
    return content.edit(tree, {key: item._replace(entry=entry)})


def _is_selective(authority: Authority) -> bool:
    """A project has all of its own documents that lie on top of a shared memory."""
    return authority.is_memory and authority.home == memory_home(authority.repo)


def _require_selected(authority: Authority, base: str | None, key: str) -> None:
    found = authority.content.find(authority.tree(base), key) if _is_selective(authority) else None
    if found and found[1].path != policy.FILE and not selection(authority.repo)(key, found[1].path):
        raise Error(
            "forbidden",
            f"this project does not use {found[1].path}, so it cannot propose to change it",
            causes=[f"`use` under [memory] in {policy.FILE} selects the documents"],
            suggest=command_line("memory", "list", "--all"),
        )


def _mention_unselected(ctx: Context, authority: Authority, key: str, path: str) -> None:
    if _is_selective(authority) and path != policy.FILE and not selection(ctx.repo)(key, path):
        ctx.notice(
            "not_selected",
            f"[memory] does not select {path}, so this project will not see it once it is published.",
            paths=[path],
        )
