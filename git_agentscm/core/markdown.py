"""Other people's text in Markdown, where it must stay text."""

import re

from git_agentscm.git.text import blanked, one_line


def text(words: str) -> str:
    """On one line."""
    escaped = one_line(words).replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")
    return re.sub(r"[\\`*\[\]|~]|(?<![^\W_])_|_(?![^\W_])", r"\\\g<0>", escaped)


def _ticks(words: str, least: int) -> str:
    return "`" * max([least, *(len(run) + 1 for run in re.findall("`+", words))])


def cell(words: str) -> str:
    """As code, since a forge would make a mention, a link or a closing keyword of plain text."""
    visible = one_line(words).replace("|", "\\|")
    return f"{_ticks(visible, 1)} {visible} {_ticks(visible, 1)}" if visible else ""


def block(words: str, language: str = "text") -> str:
    """Indented inside its fence, since GitLab runs a line that begins with a slash as a command."""
    rows = (blanked(row) for row in words.split("\n"))
    body = "\n".join((" " if row.startswith("/") else "") + row.rstrip() for row in rows).strip("\n")
    return f"{_ticks(body, 3)}{language}\n{body}\n{_ticks(body, 3)}"
