"""A file's header once its patch has another message or author, with all that the commit does not replace."""

import re
from difflib import SequenceMatcher
from textwrap import indent

from git_agentscm.git.commits import Commit
from git_agentscm.git.repository import Repository
from git_agentscm.series.files import headers
from git_agentscm.series.model import trailers

_A_FIELD = rf"(?i:{trailers.DEP3}|{'|'.join(trailers.KEYS.values())}):.*(?:\n[ \t]+\S.*)*"
_IN_THE_COMMIT = rf"(?i)({headers.DERIVED}|{trailers.DEP3}):"
_NOTES = rb"(?m)^---[ \t]*\n"


def revised(repo: Repository, old: bytes, name: str, commit: Commit) -> bytes:
    words, *notes = re.split(_NOTES, old, maxsplit=1)
    rest = old[len(words) :]
    if edited := _with_other_fields(repo, words, commit):
        return edited + rest
    new = headers.written(old, name, commit)
    if "mail" in headers.style_of(old):
        return _in_old_envelope(words, new).removesuffix(b"---\n") + (rest or b"---\n")
    return new.removesuffix(b"\n") + rest if notes else new


def _with_other_fields(repo: Repository, words: bytes, commit: Commit) -> bytes | None:
    """The same text, if the commit differs from it only in fields."""
    said, style = headers.read(repo, words), headers.style_of(words)
    is_recoded = not commit.message.isascii() and re.search(rb"(?i)charset=\W?(?!utf-8)\w", words)
    if said.exact or said.name or is_recoded or (said.author or said.email) not in commit.author_name:
        return None
    old, new = (re.findall(rf"(?m)^(?:{_A_FIELD}|.*\S.*)", text) for text in (said.message, commit.message))
    new = new[1:] if said.message.startswith("\n") else new  # Its subject came from the file's name.
    edits = [
        each for each in SequenceMatcher(None, old, new, autojunk=False).get_opcodes() if each[0] != "equal"
    ]
    removed = [row for _, start, end, _, _ in edits for row in old[start:end]]
    added = [row for *_, start, end in edits for row in new[start:end]]
    text = words.decode(errors="surrogateescape")
    is_indented = style == "fields" and re.match(r"commit [0-9a-f]{7}", text)  # As by `git show`.
    prefix = "# " if style == "commented" else "    " if is_indented else ""
    if not all(re.match(_A_FIELD, row) for row in removed + added):
        return None
    rest = f"\n{text.rstrip()}\n"
    for field in (f"\n{indent(each, prefix)}\n" for each in removed):
        if field not in rest:
            return None
        rest = rest.replace(field, "\n", 1)
    rows = rest[1:-1].split("\n")
    is_prose = "mail" in style or is_indented or text.startswith("# HG")
    if is_prose and added and not ("" in rows and re.match(r"\s*[\w-]+: ", rows[-1])):
        rows.append("")
    edited = "\n".join([*rows, *(indent(row, prefix) for row in added)]).lstrip("\n") + "\n"
    return (edited + "\n" * (len(text) - len(text.rstrip("\n")) - 1)).encode(errors="surrogateescape")


def _in_old_envelope(old: bytes, new: bytes) -> bytes:
    """The new mail with the first line of the old one, the tag of its subject, and its other headers."""
    (was, _, _), (head, gap, body) = old.partition(b"\n\n"), new.partition(b"\n\n")
    fields = re.findall(rb"(?m)^[\w-]+:.*(?:\n[ \t].*)*", was)
    kept = [field for field in fields if not re.match(_IN_THE_COMMIT.encode(), field) and field not in body]
    if re.match(headers.ENVELOPE, was):
        head = was.partition(b"\n")[0] + b"\n" + head.partition(b"\n")[2]
    if tag := re.search(rb"(?m)^Subject: \[[^]\n]*PATCH[^]\n]*\]", was):
        head = head.replace(b"Subject: [PATCH]", tag[0], 1)
    return b"\n".join([head, *kept]) + gap + body
