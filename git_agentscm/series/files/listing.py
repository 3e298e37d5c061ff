"""The file that lists a folder's patches: quilt's `series`, or Electron's `.patches`."""

import os
import re
from collections.abc import Collection, Mapping
from difflib import SequenceMatcher
from pathlib import PurePosixPath

from git_agentscm.series.files.unified_diff import BadPatchFile

NAMES = ("series", ".patches")
_BOM = "\ufeff"


def entries(content: bytes) -> dict[str, list[str]]:
    """Each file's options, in order. Raises BadPatchFile."""
    if b"\0" in content:
        raise BadPatchFile("is not UTF-8 text")
    found = {}
    for number, row in enumerate(os.fsdecode(content).removeprefix(_BOM).splitlines(), 1):
        if not (words := _words(row)):
            continue
        name, *options = words
        problem = None
        if unknown := [option for option in options if not re.fullmatch(r"-p[0-9]{1,2}|-R", option)]:
            problem = f"{unknown[0]} is neither -pN nor -R"
        elif "\\" in name:
            problem = f"write {name} with / between folders"
        elif name.startswith("/") or ".." in PurePosixPath(name).parts:
            problem = f"{name} is outside the series' folder"
        elif _name(row) in found:
            problem = f"{name} is listed twice"
        if problem:
            raise BadPatchFile(f"cannot be used at line {number}: {problem}")
        found[_name(row)] = options
    return found


def commented_out(content: bytes) -> set[str]:
    """What may be the names of files that are kept, and not applied."""
    return {
        _name(row.lstrip("# \t")) for row in os.fsdecode(content).splitlines() if row.lstrip().startswith("#")
    }


def _words(row: str) -> list[str]:
    return re.split(r"(?:^|\s)#", row)[0].split()


def _name(row: str) -> str:
    """Empty for a comment."""
    return "".join(str(PurePosixPath(word)) for word in _words(row)[:1])


def updated(
    content: bytes, wanted: Mapping[str, list[str]], disabled: Collection[str], dropped: Collection[str]
) -> bytes:
    """With these entries in this order. All other lines stay, and a disabled entry is commented out.

    An entry that was commented out goes once its file is among the `dropped`.
    """
    text = os.fsdecode(content)
    rows, end = text.removeprefix(_BOM).splitlines(keepends=True), "\r\n" if "\r\n" in text else "\n"
    have, names = list(filter(None, map(_name, rows))), list(wanted)
    stale = [row for row in rows if re.match(r"#\S", row) and _name(row[1:]) in dropped]
    if have == names and not stale:
        return content
    rows = [row if row.endswith("\n") else row + end for row in rows if row not in stale]
    own = {_name(row.removeprefix("#")): row.removeprefix("#") for row in rows}
    blocks = SequenceMatcher(None, have, names, autojunk=False).get_matching_blocks()
    staying = {"", *(name for start, _, size in blocks for name in have[start : start + size])}
    rows = [
        f"#{row}" if _name(row) in disabled else row for row in rows if _name(row) in {*staying, *disabled}
    ]
    for number, name in enumerate(names):
        if name in staying:
            continue
        line = own.get(name) or " ".join([name, *wanted[name]]) + end
        places = {_name(row): place for place, row in enumerate(rows)}
        after = places[names[number - 1]] + 1 if number else 0
        before = next((places[each] for each in names[number + 1 :] if each in places), len(rows))
        if f"#{line}" in rows[after:before]:
            rows[rows.index(f"#{line}", after)] = line
        else:
            rows.insert(after if number else before, line)
    return os.fsencode((_BOM if text.startswith(_BOM) else "") + "".join(rows))
