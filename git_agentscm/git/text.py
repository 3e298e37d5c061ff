"""Text that other people wrote: which characters may be shown, and how a word is written for a shell."""

import re

# Controls except tab, line and direction marks, and bytes that were not UTF-8.
_CONTROLS = "[\x00-\x08\x0a-\x1f\x7f-\x9f\u061c\u200e\u200f\u2028-\u202e\u2066-\u2069\ud800-\udfff]"
# Tags, and runs of variation selectors, spell out text that a model reads and a person does not see.
_HIDDEN = "[\U000e0000-\U000e007f]|[\ufe00-\ufe0f\U000e0100-\U000e01ef]{2,}"
_UNSAFE = f"{_CONTROLS}|{_HIDDEN}"
_URL = r"\b([A-Za-z][\w+.-]{0,30}://)(?:([^/\s]*)@)?([^\s'\"?#]*)(?:[?#][^\s'\"]*)?"
# What git trims. Python's own white space has the spaces of other scripts too, which indent a paragraph.
BLANKS = " \t\r\n"
_NAME_LENGTH = 50


def rows_of(text: str) -> list[str]:
    """To show it. Python's other line ends are none to git or a shell, and are left to be escaped."""
    return re.split(r"\r?\n", text.removesuffix("\n").removesuffix("\r")) if text else []


def escaped(text: str) -> str:
    """For a terminal or an agent: each unsafe character is written as its escape."""
    return re.sub(_UNSAFE, _escape, text)


def revealed(text: str) -> str:
    """Exactly as it is, except for hidden text."""
    return re.sub(_HIDDEN, _escape, text)


def revealed_json(document: str) -> str:
    """The same JSON value, with hidden text written in escapes."""
    import json

    return re.sub(_HIDDEN, lambda found: json.dumps(found[0])[1:-1], document)


def _escape(found: re.Match[str]) -> str:
    return ascii(found[0])[1:-1].replace("\\udc", "\\x")


def one_line(text: str, most_bytes: int | None = None) -> str:
    """Line ends become spaces, and other unsafe characters go. Every script keeps its spaces and joiners."""
    spaced = re.sub("[\t-\r\x85\u2028\u2029]+", " ", text)
    return re.sub(_UNSAFE, "", spaced).encode()[:most_bytes].decode(errors="ignore").strip(BLANKS)


def printable(path: str) -> str:
    """For a record, which can hold no byte that is not UTF-8."""
    return path.encode(errors="backslashreplace").decode()


def squeezed(text: str) -> str:
    """On one line, with single spaces. The spaces of other scripts stay as they are."""
    return re.sub("[\t-\r\x85\u2028\u2029 ]+", " ", text).strip(" ")


def blanked(text: str) -> str:
    """With a space for each unsafe character, and all else in its place."""
    return re.sub(_UNSAFE, " ", text)


def is_plain(text: str) -> bool:
    return "\t" not in text and not re.search(_UNSAFE, text)


def without_credentials(text: str) -> str:
    """Each URL loses its login, query and fragment. The name of an SSH user is no secret, and is needed."""

    def bare(found: re.Match[str]) -> str:
        scheme, login, rest = found.groups()
        user = login.partition(":")[0] + "@" if login and "ssh" in scheme else ""
        return scheme + user + rest

    return re.sub(_URL, bare, text) if "://" in text else text


def shell_word(word: str) -> str:
    """Quoted for any POSIX shell. printf spells what a terminal would not show as it is."""
    import os
    import shlex

    if is_plain(word):
        # zsh takes a bare =word for the path of that program.
        return f"'{word}'" if word[:1] == "=" and shlex.quote(word) == word else shlex.quote(word)
    body = word.rstrip("\n")
    octal = re.sub(rb"[^\w./]", lambda found: b"\\%03o" % found[0][0], os.fsencode(body)).decode()
    # A command's output loses the newlines at its end.
    return f"\"$(printf '{octal}')\"" + "$'\\n'" * (len(word) - len(body))


def slug(subject: str) -> str:
    """A subject or a title, as the name of a patch or a branch."""
    import unicodedata

    text = unicodedata.normalize("NFKC", subject[: 10 * _NAME_LENGTH]).lower().replace("'", "")
    # Letters and digits as Unicode 3.2 had them, so that every Python gives the same name.
    kept = (
        c if c == "_" or unicodedata.ucd_3_2_0.category(c)[0] == "L" or c.isdecimal() else " " for c in text
    )
    name = "-".join("".join(kept).split())
    if len(name) > _NAME_LENGTH:
        name = re.sub(r"-[^-]*$", "", name[: _NAME_LENGTH + 1])[:_NAME_LENGTH]
    return name or "patch"


def claim_name(wanted: str, taken: set[str]) -> str:
    name, number = wanted, 1
    while name in taken:
        number += 1
        name = f"{wanted}-{number}"
    taken.add(name)
    return name
