"""`.agentscm.toml`: what a team has agreed on. Each capability reads its own table."""

from collections.abc import Mapping, Sequence

from git_agentscm.errors import Error
from git_agentscm.git.repository import Repository

FILE = ".agentscm.toml"
MAX_BYTES = 1 << 20
TABLES = ("hooks",)


def choices(repo: Repository, table: str, allowed: Mapping[str, Sequence[str]]) -> dict[str, str]:
    """A table of the working tree's file, in which each key is one of some words. The first is
    its default.
    """
    given = _read(repo).get(table, {})
    if not isinstance(given, dict):
        raise _invalid(f"{table} must be a table, [{table}]")
    for key, value in given.items():
        if key not in allowed:
            raise _invalid(f"[{table}] has no key {key[:80]}; it has {', '.join(allowed)}")
        if value not in allowed[key]:
            raise _invalid(f"{table}.{key} is {str(value)[:80]!r}, and can be {', '.join(allowed[key])}")
    return {key: given.get(key, words[0]) for key, words in allowed.items()}


def _read(repo: Repository) -> dict[str, object]:
    file = repo.cwd / FILE
    if not file.is_file():
        return {}
    if file.stat().st_size > MAX_BYTES:
        raise _invalid(f"it is larger than the limit of {MAX_BYTES} bytes")
    import tomllib

    try:
        data = tomllib.loads(file.read_text(encoding="utf-8-sig"))
    except (ValueError, RecursionError) as error:
        raise _invalid(str(error)) from None
    # Other tables may be a later release's, but these can only be slips.
    for key, value in data.items():
        if key not in TABLES and (key.lower() in TABLES or f"{key.lower()}s" in TABLES):
            raise _invalid(f"[{key}] is no table; the tables are {', '.join(TABLES)}")
        if not isinstance(value, dict) and key != "format":
            raise _invalid(f"{key[:80]} is outside any table")
    return data


def _invalid(problem: str) -> Error:
    return Error("policy_invalid", f"{FILE} cannot be used: {problem}")
