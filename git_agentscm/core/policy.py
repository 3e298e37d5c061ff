"""`.agentscm.toml`: what a team has agreed on. Each capability reads its own tables."""

from collections.abc import Mapping, Sequence

from git_agentscm.git import parsing
from git_agentscm.git.errors import Error
from git_agentscm.git.repository import Repository

FILE = ".agentscm.toml"
MAX_BYTES = 1 << 20
TABLES = (
    "hooks",
    "checks",
    "gates",
    "workflows",
    "review",
    "land",
    "memory",
    "work",
    "conversations",
    "resolve",
)
# What each key of [hooks] can be. The first is its default.
_HOOKS: Mapping[str, Sequence[str]] = {
    "scope": ("block", "warn", "off"),
    "leases": ("warn", "block", "off"),
    "collisions": ("warn", "block", "off"),
    "stop": ("off", "block"),
}


def hooks(repo: Repository) -> dict[str, str]:
    given = read(repo).get("hooks", {})
    if not isinstance(given, dict):
        raise invalid("hooks must be a table, [hooks]")
    for key, value in given.items():
        if key not in _HOOKS:
            raise invalid(f"[hooks] has no key {key[:80]}; it has {', '.join(_HOOKS)}")
        if value not in _HOOKS[key]:
            raise invalid(f"hooks.{key} is {str(value)[:80]!r}, and can be {', '.join(_HOOKS[key])}")
    return {key: given.get(key, words[0]) for key, words in _HOOKS.items()}


def content(repo: Repository, file: str, tree: str | None) -> str | None:
    """The text of a file at the top of a commit or tree, or of the working tree. Raises ValueError."""
    if tree:
        info = repo.objects.info(f"{tree}:{file}")
        size = info.size if info and info.kind == "blob" else None
    else:
        size = (repo.cwd / file).stat().st_size if (repo.cwd / file).is_file() else None
    if size is None:
        return None
    if size > MAX_BYTES:
        raise ValueError(f"it is larger than the limit of {MAX_BYTES} bytes")
    raw = repo.objects.read(f"{tree}:{file}") if tree else (repo.cwd / file).read_bytes()
    return raw.decode("utf-8-sig")


def read(
    repo: Repository, tree: str | None = None, owner: str | None = None, *, file: str = FILE
) -> dict[str, object]:
    """The copy in a commit or tree, which errors call `owner`'s, or else the working tree's."""
    try:
        if (text := content(repo, file, tree)) is None:
            return {}
        data = parsing.toml_table(text)
    except ValueError as error:
        raise invalid(str(error), owner) from None
    # Other tables may be a later release's, but these can only be slips.
    for key, value in data.items():
        if key not in TABLES and key.lower().removesuffix("s") in (name.removesuffix("s") for name in TABLES):
            raise invalid(f"[{key}] is no table; the tables are {', '.join(TABLES)}", owner)
        if not isinstance(value, dict) and key != "format":
            raise invalid(f"{key[:80]} is outside any table", owner)
    return data


def invalid(problem: str, owner: str | None = None) -> Error:
    return Error("policy_invalid", f"{FILE}{f' of {owner}' if owner else ''} cannot be used: {problem}")
