"""Random trees and changes of the kinds that patch files get wrong, for the oracles of import and export."""

import os
from pathlib import Path

from world import Repo

FILE, PROGRAM, LINK = "100644", "100755", "120000"
PLAIN_NAMES = ["a", "b", "c.txt", "src/d.c", "src/e.c", "src/deep/f", "doc/g"]
ODD_NAMES = ["with space", "doc/café", "-dash", "a b/c d", "star*", 'quo"te', "back\\slash", "tab\there"]
PEOPLE = ["Ann Example <ann@example.com>", "Zoë Sample <zoe@example.com>", "Bo <bo@example.com>"]
FIELDS = ["Origin: upstream, https://example.com/1", "Bug-Debian: 7", "Forwarded: not-needed", "X-Own: kept"]


def lines(chance, count):
    """Mostly from few different ones, so that a hunk fits in several places."""
    words = chance.choice(["ab", "abc", "abcdefghijklmnop", ["a", "", "-- b", "++ c", "\td"]])
    return [word.encode() for word in chance.choices(words, k=count)]


def text(chance):
    end = b"\r\n" if chance.random() < 0.1 else b"\n"
    whole = b"".join(line + end for line in lines(chance, chance.choice([0, 1, 4, 15, 30, 30, 30, 30])))
    return whole.removesuffix(end) if chance.random() < 0.15 else whole


def edited(chance, content):
    rows, end = content.splitlines(keepends=True), b"\r\n" if b"\r\n" in content else b"\n"
    for _ in range(chance.randint(1, 3)):
        place = chance.randrange(len(rows) + 1)
        rows[place : place + chance.randrange(3)] = [
            line + end for line in lines(chance, chance.randrange(3))
        ]
    return b"".join(rows)


def name(chance):
    return chance.choice(ODD_NAMES if chance.random() < 0.12 else PLAIN_NAMES)


def put(files, path, entry):
    """It takes the place of whatever is in its way."""
    for other in list(files):
        if other.startswith(f"{path}/") or path.startswith(f"{other}/"):
            del files[other]
    files[path] = entry


def tree(chance):
    """Each path's mode and content."""
    files = {name(chance): (FILE, text(chance)) for _ in range(6)}
    return files | {"link": (LINK, b"a")} if chance.random() < 0.2 else files


def changed(chance, files, odd=0.4):
    files = dict(files)
    for _ in range(chance.randint(1, 3)):
        path = chance.choice(sorted(files) or ["a"])
        mode, content = files.get(path, (FILE, b""))
        kinds = ["add", "add", "delete", "delete", "mode", "mode", "rename", "copy", "empty", "link", "swap"]
        kind = chance.choice([*kinds, "binary"]) if chance.random() < odd else "edit"
        if mode == LINK and kind != "delete":
            files[path] = chance.choice([(LINK, b"other"), (FILE, text(chance))])
        elif kind == "edit":
            files[path] = mode, edited(chance, content)
        elif kind == "add":
            put(files, name(chance), (chance.choice([FILE, PROGRAM]), text(chance)))
        elif kind == "delete":
            files.pop(path, None)
        elif kind == "mode":
            files[path] = PROGRAM if mode == FILE else FILE, content
        elif kind in ("rename", "copy"):
            files[path] = mode, edited(chance, content)
            if kind == "rename":
                del files[path]
            put(files, name(chance), (mode, chance.choice([content, edited(chance, content)])))
        elif kind == "swap":
            put(files, path.rpartition("/")[0] or f"{path}/inner", (FILE, text(chance)))
        else:
            new = {"empty": (mode, b""), "link": (LINK, b"target"), "binary": (mode, b"\0" + content)}[kind]
            put(files, chance.choice([path, name(chance)]), new)
    return files


def commit(branch, files, message="Change\n", author=PEOPLE[0], parent=None):
    """For `git fast-import`."""
    rows = [f"commit refs/heads/{branch}", f"author {author} 1700000000 +0000"]
    rows += [f"committer {author} 1700000000 +0000", f"data {len(message.encode())}", message]
    rows += [f"from {parent}"] if parent else []
    stream = "\n".join([*rows, "deleteall\n"]).encode()
    for path, (mode, content) in files.items():
        quoted = "".join(f"\\{byte:03o}" for byte in path.encode())
        stream += f'M {mode} inline "{quoted}"\ndata {len(content)}\n'.encode() + content + b"\n"
    return stream


def repository(path, stream):
    """On `main`, as a series that follows `up`."""
    path.mkdir()
    repo = Repo(path)
    repo.git("init")
    repo.git("fast-import", "--quiet", stdin=stream)
    repo.git("reset", "--hard")
    assert repo.run("init", "--upstream", "up").status == 0
    return repo


def unpacked(place, files):
    place.mkdir()
    for path, (mode, content) in files.items():
        (file := place / path).parent.mkdir(parents=True, exist_ok=True)
        if mode == LINK:
            file.symlink_to(os.fsdecode(content))
        else:
            file.write_bytes(content)
            file.chmod(0o755 if mode == PROGRAM else 0o644)
    return Repo(place)


def found_in(place):
    files = {}
    for folder, inner, names in os.walk(place):
        inner[:] = [each for each in inner if each not in (".git", ".pc", "debian")]
        for file in (Path(folder, each) for each in (*inner, *names)):
            path = str(file.relative_to(place))
            if file.is_symlink():
                files[path] = LINK, os.fsencode(file.readlink())
            elif file.is_file():
                files[path] = PROGRAM if file.stat().st_mode & 0o100 else FILE, file.read_bytes()
    return files


def header(chance, subject):
    """In one of the usual forms, with all that must be kept of it."""
    people, fields = chance.sample(PEOPLE, chance.randint(1, 3)), chance.sample(FIELDS, chance.randrange(4))
    sentence = "It is needed for a reason."
    authors = [f"Author: {each}" for each in people]
    dep3 = [
        f"Description: {subject}",
        f" {sentence}",
        *chance.sample(authors + fields, len(authors + fields)),
    ]
    mail = [
        *(f"From: {each}" for each in people),
        f"Subject: [PATCH] {subject}",
        *fields,
        "",
        sentence,
        "---",
    ]
    indent = chance.choice(["", "    "])
    shown = [f"commit {'1' * 40}", *authors, "", *(indent + row for row in (subject, "", sentence, *fields))]
    rows = chance.choice(
        [
            dep3,
            [f"# {row}" for row in dep3],
            mail,
            [f"From {'1' * 40} Mon Sep 17 00:00:00 2001", *mail],
            shown,
            [subject, "", sentence, *authors, *fields],
        ]
    )
    addresses = [each.partition("<")[2][:-1] for each in people]
    return "\n".join([*rows, "", ""]).encode(), [subject, sentence, *addresses, *fields]
