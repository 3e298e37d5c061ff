"""Taking what looks like a secret out of a text that may be shared. No list of patterns finds them all."""

import re
from collections.abc import Mapping

_HIDDEN = "[secret]"
_NAME = r"(?i:secret|token|pass(?:w(?:or)?d|phrase)|_pass\b|credential|(?:api|access|private|auth)[_-]?key)"
# Where a pattern has a group, that stays.
_PATTERNS = (
    r"()-----BEGIN [A-Z ]{0,30}PRIVATE KEY[A-Z ]{0,10}-----(?s:.*?)(?:-----END [A-Z ]{1,50}-----|\Z)",
    r"()(?:gh[pousr]_|github_pat_|glpat-|xox[abeoprs]-|\bsk-|\b[sr]k_(?:live|test)_|npm_|pypi-|hf_|AIza)[\w-]{16,}",
    r"()(?:AKIA|ASIA)[A-Z0-9]{16}",
    r"()\beyJ[\w-]{8,}+\.[\w-]{8,}+\.[\w-]+",
    r"(://[^\s/:@]{1,100}:)[^\s/@]{1,500}(?=@)",
    r"(\b(?i:bearer|basic) )[\w.~+/=-]{16,}",
    rf"""({_NAME}\w{{0,30}}\\?["']? ?[:=] ?\\?["'])[^\n"'\\]{{6,200}}(?=\\?["'])""",
    rf"""({_NAME}\w{{0,30}}\\?["']?(?: ?[:=] ?| is )\\?["']?)[^\s"'\\]{{6,}}""",
)


def scrubbed(text: str, environment: Mapping[str, str]) -> str:
    """Also of the value of each variable whose name says that it is one."""
    for name, value in environment.items():
        if len(value) >= 8 and re.search(f"{_NAME}|_KEY$", name):
            text = text.replace(value, _HIDDEN)
    for pattern in _PATTERNS:
        text = re.sub(pattern, rf"\1{_HIDDEN}", text)
    return text
