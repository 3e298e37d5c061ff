"""Taking what looks like a secret out of a text that may leave this clone. No set of rules finds them all.

A text is scrubbed as it comes in, so that a record, its digest and its signature never had the secret.
"""

import re
from collections.abc import Mapping
from functools import cache
from typing import Any

HIDDEN = "[secret]"
# The arguments, of any command that writes, that are free text. What goes into a commit or a file is not.
FREE_TEXT = frozenset(
    {"blockers", "body", "decision", "description", "detail", "events", "intent", "next_action", "override"}
    | {"ran", "reason", "source_issue", "source_refs", "summary", "text", "title", "url"}
)

_NAME = (
    r"(?i:secret|token|pass(?:w(?:or)?d|phrase)|_pass|pwd(?!=/)|credentials?"
    r"|(?:api|access|account|private|auth)[_-]?key|(?-i:\bPASS(?==)|_KEY(?==)))(?:[_A-Z0-9]\w{0,30})?"
)
_BARE = r"""(?P<value>[^\s"'`\\]{5,}?[^\s"'`\\;,.)])(?=[;,.)]*(?:[\s"'`\\]|$)|[;,&]\w[\w ]{0,30}=|</)"""
# detect-secrets finds only the first line of a key, and no password in a URL that has punctuation. Its rule
# for names takes the rest of the line. Each pattern here takes the value alone.
_VALUES = (
    r"(?P<value>-----BEGIN [A-Z ]{0,30}PRIVATE KEY[A-Z ]{0,10}-----(?s:.*?)(?:-----END [A-Z ]+-----|\Z))",
    r"://[^\s/:@]{0,100}:(?P<value>[^\s/]{1,500})@",
    r"""(?i:cookie): *(?P<value>[\w.-]{1,100}=[^\n"'`\\]+)""",
    r"""[?&](?i:sig|[\w-]{0,20}signature)=(?P<value>[^\s&"'`\\]{8,})""",
    r"""\b[A-Z_]{0,30}PASSWORD=(?P<value>[^\s"'`\\=]{1,5})(?!\S)""",
    r"""(?:curl [^\n]{0,300}?(?:-u|--user)[ =]["']?[\w.@-]{1,100}:|sshpass -p ?)(?P<value>[^\s"'\\]+)""",
    r"""(?:mysql\w* [^\n]{0,300}?(?<= )-p|login [^\n]{0,300}?(?<= )-p )["']?(?P<value>[^\s"'\\]+)""",
    rf"""{_NAME}\\?["']?\]?[ \t]*(?:[:=]|:=|=>|(?<= )is)[ \t]*"""
    r"""\\?(["'`])(?!\\?\1)(?P<value>[^\n]{1,200}?)\\?\1""",
    rf"{_NAME}(?:=| += +(?![a-z_]+\.)|>(?=[^\s<]{{1,200}}</))(?!=){_BARE}",
    rf"(?m)^[ \t]*\w{{0,30}}?(?:(?i:passw(?:or)?d)|secret|_token|api_key): +{_BARE}$",
)
# After these, prose goes on as often as a secret does.
_VALUES_UNLESS_WORDS = (
    rf"""{_NAME}\\?["']?[ \t]*(?::(?!:)|=| is )[ \t]*{_BARE}""",
    rf"""(?:--[\w-]{{0,30}}?{_NAME}|\b(?i:bearer|authorization: (?:basic|token))) +\\?["']?{_BARE}""",
)
_WORDS = r"(?:[^\W\d]|[./'\u2019-])+[:!?]?"
# It only says where the secret is: a variable, a placeholder, a call, a name or a path.
_NO_SECRET = (
    r"(?i:true|false|enabled|disabled)|\$[A-Z_]+|\$[({].*|[{<].*[}>]|\[secret\]|[a-z_.]+[(\[](?!.*[)\]]\w).*"
    r"|(?:[a-z]+[._])*(?:token|password|secret|key)|[~.]*(?:/[a-z\d_.-]+)+|[\w/-]+/[\w-]+\.[a-z]{1,4}(?::\d+)?"
)
# Issuers that detect-secrets has no rule for.
_ISSUERS = r"(?:github_pat_|\bsk-|\b[sr]k_test_|\bnpm_|\bhf_|\bAIza|\bxoxe[.-])(?=[a-z_-]*[A-Z\d])[\w-]{16,}"
_LONG_WORD = r"[\w-]{20,}(?:[.+/][\w-]+)*|\bSG(?:\.[\w-]{20,}){2}"
# How far before a word a rule may find its name, and how much of the word it sees.
_BEFORE, _WITHIN = 80, 1000


def scrubbed(text: str, environment: Mapping[str, str]) -> str:
    """Also of the value of each variable whose name says that it is one."""
    for name, value in environment.items():
        if len(value) >= 8 and value in text and value[0] != "/" and re.search(f"(?:{_NAME}|_KEY)$", name):
            text = text.replace(value, HIDDEN)
    for pattern in _VALUES:
        text = _without(pattern, _NO_SECRET, text)
    for pattern in _VALUES_UNLESS_WORDS:
        text = _without(pattern, f"{_NO_SECRET}|{_WORDS}", text)
    return re.sub(_LONG_WORD, lambda word: HIDDEN if _is_issued(word) else word[0], text)


def scrubbed_arguments(arguments: Mapping[str, object], environment: Mapping[str, str]) -> dict[str, object]:
    def of(value: object) -> object:
        if isinstance(value, Mapping):
            return scrubbed_arguments(value, environment)
        if isinstance(value, list):
            return list(map(of, value))
        return scrubbed(value, environment) if isinstance(value, str) else value

    return {name: of(value) if name in FREE_TEXT else value for name, value in arguments.items()}


def _without(pattern: str, unless: str, text: str) -> str:
    def hide(found: re.Match[str]) -> str:
        if re.fullmatch(unless, found["value"]):
            return found[0]
        return text[found.start() : found.start("value")] + HIDDEN + text[found.end("value") : found.end()]

    return re.sub(pattern, hide, text)


def _is_issued(word: re.Match[str]) -> bool:
    """The rules see only the surroundings of a long word, since some take quadratic time."""
    start, end = word.span()
    near = word.string, max(start - _BEFORE, 0), min(end, start + _WITHIN) + 1
    return any(found.end() > start + 1 for rule in _rules() for found in rule.finditer(*near))


@cache
def _rules() -> list[re.Pattern[str]]:
    """Only the patterns of detect-secrets. Its plugins' `verify`, which asks the issuer, is never called."""
    from detect_secrets.core.plugins.util import get_mapping_from_secret_type_to_class

    plugins: Mapping[str, Any] = get_mapping_from_secret_type_to_class()
    unwanted = ("Basic Auth Credentials", "Private Key", "Public IP (ipv4)")
    wanted = [plugin for name, plugin in plugins.items() if name not in unwanted]
    return [re.compile(_ISSUERS), *(rule for plugin in wanted for rule in getattr(plugin, "denylist", ()))]
