"""Each rule, on conflicts that plain git has made. The answers are written by hand."""

import os
import random

import pytest

LONG = "".join(f"    total += weigh(parcel_number_{n})\n" for n in range(8))
FILLER = "".join(f"filler {n}\n" for n in range(12))
TEST = "def test_%s():\n    box = prepare()\n    assert box.ready\n"
ONE_NAME = {
    "c": ("int f(void) { return alpha; }\n", "long f(void) { return omega; }\n"),
    "cpp": ("struct S { int alpha; };\n", "struct S { long omega; };\n"),
    "go": ("func f() { alpha() }\n", "func f() { omega() }\n"),
    "java": ("class A { int alpha; }\n", "class A { long omega; }\n"),
    "js": ("function f() { alpha(); }\n", "export const f = () => omega;\n"),
    "mjs": ("function f() { alpha(); }\n", "function f() { omega(too); }\n"),
    "py": ("def f():\n    alpha()\n", "@cache\ndef f():\n    omega()\n"),
    "rb": ("def f; alpha; end\n", "def f; omega_too; end\n"),
    "rs": ("fn f() { alpha() }\n", "pub fn f() { omega() }\n"),
    "sh": ("f() { alpha; }\n", "f() { omega; }\n"),
    "toml": ("[t]\nalpha = 1\n", "[t]\nomega = 2\n"),
    "ts": ("class A { alpha: string }\n", "class A { omega: number }\n"),
    "yml": ("alpha: 1\nk: 2\n", "omega: 3\nk: 4\n"),
}


def added(base, ours, theirs, rule=None):
    """Both add to the end. With `attached`, theirs must go first."""
    both = theirs + ours if rule == "attached" else ours + theirs
    return (base, base + ours, base + theirs, *((base + both, rule) if rule else ()))


# The base, ours, theirs, the answer, and its rule. Without an answer, it must stay open.
CASES = {
    "neighbours": ("one\ntwo\n", "ONE\ntwo\n", "one\nTWO\n", "ONE\nTWO\n", "neighbours"),
    "no-last-newline": ("one\ntwo", "ONE\ntwo", "one\nTWO", "ONE\nTWO", "neighbours"),
    "crlf": ("one\r\ntwo\r\n", "ONE\r\ntwo\r\n", "one\r\nTWO\r\n", "ONE\r\nTWO\r\n", "neighbours"),
    "bom": ("\ufeffä\nö\n", "\ufeffÄ\nö\n", "\ufeffä\nÖ\n", "\ufeffÄ\nÖ\n", "neighbours"),
    "inside-a-changed-block": (
        "red = 1\ngreen = 2\n",
        "red = 1, u\ngreen = 2, u\n",
        "red = 1\nblue\ngreen = 2\n",
        "red = 1, u\nblue\ngreen = 2, u\n",
        "neighbours",
    ),
    "sorted": ("ant\nyak\n", "ant\nowl\nyak\n", "ant\nbee\nyak\n", "ant\nbee\nowl\nyak\n", "sorted_list"),
    "unsorted": ("yak\nant\n", "yak\nowl\nant\n", "yak\nbee\nant\n", "yak\nowl\nbee\nant\n", "both_inserted"),
    "contained": ("a\nz\n", "a\nnew\nz\n", "a\nnew\nmore\nz\n", "a\nnew\nmore\nz\n", "contained"),
    "removed": ("a\nb\nc\nd\ne\n", "a\nd\ne\n", "a\nb\ne\n", "a\ne\n", "both_removed"),
    "words": ("call(one, two)\n", "call(ONE, two)\n", "call(one, TWO)\n", "call(ONE, TWO)\n", "words"),
    "items": ("use a\n", "use a, c\n", "use a, b\n", "use a, b, c\n", "words"),
    "version": (
        "version 1.2.3\n",
        "version 1.10.0\n",
        "version 1.2.4\n",
        "version 1.10.0\n",
        "newer_version",
    ),
    "renamed": (
        f"open(old_name)\n{FILLER}",
        f"open(new_name)\n{FILLER}",
        f"open(old_name)\nlock(old_name)\n{FILLER}close(old_name)\n",
    ),
    "reindented": ("if:\n\tgo(1)\n", "if:\n    go(1)\n", "if:\n\tgo(2)\n", "if:\n    go(2)\n", "reformatted"),
    "indented-around": (
        "def f():\n    first()\n    second()\n",
        "def f():\n    if x:\n        first()\n        second()\n",
        "def f():\n    first()\n    mine()\n    second()\n",
        "def f():\n    if x:\n        first()\n        mine()\n        second()\n",
        "reformatted",
    ),
    "continued": (
        "S = a.c \\\n\tb.c\n",
        "S = a.c \\\n\tb.c \\\n\tup.c\n",
        "S = a.c \\\n\tb.c \\\n\tfork.c\n",
        "S = a.c \\\n\tb.c \\\n\tup.c \\\n\tfork.c\n",
        "both_inserted",
    ),
    "sorted-without-a-last-comma.json": (
        '[\n  "ant",\n  "bee"\n]\n',
        '[\n  "ant",\n  "bee",\n  "yak"\n]\n',
        '[\n  "ant",\n  "bee",\n  "owl"\n]\n',
        '[\n  "ant",\n  "bee",\n  "owl",\n  "yak"\n]\n',
        "sorted_list",
    ),
    "line-ends": ("a\nb\n", "a\r\nb\r\n", "a\nb\nc\n", "a\r\nb\r\nc\r\n", "reformatted"),
    "moved": (
        LONG + FILLER,
        FILLER + LONG,
        LONG.replace("number_4", "number_44") + FILLER,
        FILLER + LONG.replace("number_4", "number_44"),
        "moved",
    ),
    "decorator.py": (
        "def f(): ...\n",
        "@guard\ndef f(): ...\n",
        "def g(): ...\n\ndef f(): ...\n",
        "def g(): ...\n\n@guard\ndef f(): ...\n",
        "attached",
    ),
    "else.py": (
        "value = call()\n",
        "value = call()\nwait(value)\n",
        "if ready:\n    value = call()\n\n# Why.\nelse:\n    skip()\n",
        "if ready:\n    value = call()\n\n# Why.\nelse:\n    skip()\nwait(value)\n",
        "attached",
    ),
    "last-entry.json": (
        '{\n "m": 1\n}\n',
        '{\n "m": 1,\n "foo": true\n}\n',
        '{\n "m": 1,\n "zed": [2]\n}\n',
        '{\n "m": 1,\n "foo": true,\n "zed": [2]\n}\n',
        "both_inserted",
    ),
    "first-items.json": (
        "[\n]\n",
        '[\n "up"\n]\n',
        '[\n "fork"\n]\n',
        '[\n "up",\n "fork"\n]\n',
        "both_inserted",
    ),
    "strings.py": (
        *(f'x = [\n "z",\n "y"{new}\n]\n' for new in ("", ',\n "up"', ',\n "fork"', ',\n "up",\n "fork"')),
        "both_inserted",
    ),
    "future.py": (
        "import sys\n",
        "import re\nimport sys\n",
        "from __future__ import annotations\n\nimport sys\n",
        "from __future__ import annotations\n\nimport re\nimport sys\n",
        "attached",
    ),
    "block.py": added("class A:\n    a = 1\n", "def f():\n    go()\n", "    # Why.\n    b = 2\n", "attached"),
    "own-else.py": added("if a:\n    b()\n", "if c:\n    d()\n", "else:\n    e()\n", "attached"),
    "block.yml": added("a:\n  b:\n    c: 1\n", "  d:\n    e: 2\n", "    f: 3\n", "attached"),
    "deep.yml": added("".join(" " * n + "k:\n" for n in range(600)), "up: 1\n", "fork: 2\n", "both_inserted"),
    "block.toml": added("[a]\nb = 1\n", "[c]\nd = 2\n", "e = 3\n", "attached"),
    "Makefile": added("all:\n\tcc\n", "clean:\n\trm\n", "\tstrip\n", "attached"),
    "overload.java": (
        *(f"class A {{\n{new}}}\n" for new in ("", "void f(int count) {}\n", "void f(String name) {}\n")),
        "class A {\nvoid f(int count) {}\nvoid f(String name) {}\n}\n",
        "both_inserted",
    ),
    "receivers.go": added("package p\n", "func (Apple) F() {}\n", "func (Orange) F() {}\n", "both_inserted"),
    "already-broken.c": added("int a = = 1;\n", "long up;\n", "char fork;\n", "both_inserted"),
    "releases": added("News\n", "## Version 1.1\nFixes\n", "## Version 1.2\nFixes\n", "both_inserted"),
    "directives": added("Text\n", ".. confval:: root\n", ".. confval:: mark\n", "both_inserted"),
    "rival-types": added("module M\n", "f :: Int\n", "f :: Boolean\n"),
    "two-tests.py": added("import a\n", *(TEST % name for name in ("up", "fork")), "both_inserted"),
    "one-test.py": added("import a\n", TEST % "up", (TEST % "up").replace("ready", "done")),
    "keyword.py": (*(f"f(\n a,\n{new})\n" for new in ("", " k=1,\n", " c,\n", " c,\n k=1,\n")), "attached"),
    "default.py": (
        *(f"def f(\n a,\n{new}): ...\n" for new in ("", " **rest,\n", " j=1,\n", " j=1,\n **rest,\n")),
        "attached",
    ),
    "stages": (
        *(f"version {n}\n" for n in ("3.1-rc1", "next-3.2", "3.1-rc2-dev", "next-3.2")),
        "newer_version",
    ),
    "minified": tuple(f"{a};{'step();' * 300}{b}\n" for a, b in ("ab", "Ab", "aB")),
    "only-a-gap": ("a\nz\n", "a\n\nz\n", "a\nnew\nz\n", "a\nnew\nz\n", "contained"),
    "unended": ("a\n", "a\nb\nc\n", "a\nc", "a\nb\nc\n", "contained"),
    "left-behind": (f"lock(door)\n{FILLER}", f"{FILLER}lock(door)\n", f"lock(door)\nleave()\n{FILLER}"),
    "blank-line": ("a\n", "fixed\n", "fixed\n\n", "fixed\n", "contained"),
    "added-twice": ("a\nz\n", "a\nb\nz\n", "a\npop\npop\nz\n", "a\nb\npop\npop\nz\n", "sorted_list"),
    "same-test-twice": ("if (room(box))\n", "if (room(box) && empty)\n", "if (empty && room(box))\n"),
    "no-comma.json": tuple(f'{{"needs": {{{new}}}}}\n' for new in ("", '"left": 1', '"right": 2')),
    "emptied.py": tuple(f"if x:\n{body}z()\n" for body in ("  a()\n  b()\n", "  a()\n", "  b()\n")),
    **{f"twice.{kind}": added("\n", *pair) for kind, pair in ONE_NAME.items()},
    "both-negated": ("if one == two:\n", "if one != two:\n", "if not one == two:\n"),
    "rival-values": ("timeout = 10\n", "timeout = 30\n", "timeout = 60\n"),
    "rival-decimals": ("ratio = 1.1\n", "ratio = 1.2\n", "ratio = 1.3\n"),
    "rival-settings": ("[a]\n", "[a]\ncolour = red\n", "[a]\ncolour = ultramarine\n"),
    "rival-endings": ("line 5\n", "line 5 topic\n", "line 5 main\n"),
    "rival-additions": ("a\n", "a\nfoo()\nbar()\nbaz(1)\n", "a\nfoo()\nbar()\nbaz(2)\n"),
    "removed-and-changed": ("a\nkeep the door shut\nz\n", "a\nz\n", "a\nkeep the door open\nz\n"),
    "uses-what-is-gone": ("a\nspare = 1\nz\n", "a\nz\n", "a\nspare = 1\nprint(spare)\nz\n"),
    "both-created": (None, "one thing\n", "something else\n"),
}


def conflict(repo, base, ours, theirs, verb="merge"):
    """Each is a dictionary of files."""
    repo.commit("Base", {name: text for name, text in base.items() if text is not None})
    repo.git("switch", "-c", "theirs")
    repo.commit("Their change", theirs)
    repo.git("switch", "-")
    repo.commit("Our change", ours)
    assert repo.git(*verb.split(), "theirs", check=False) is None


def by_path(result):
    return {file["path"]: file for file in result["files"]}


def test_each_rule_gives_the_answer_and_knows_when_to_give_none(empty):
    conflict(empty, *({name: case[side] for name, case in CASES.items()} for side in range(3)))
    before = empty.git("ls-files", "--stage"), empty.git("diff")
    files = by_path(empty.ok("resolve"))
    assert (empty.git("ls-files", "--stage"), empty.git("diff")) == before
    assert {name: next((s["rule"] for s in file["suggestions"]), None) for name, file in files.items()} == {
        name: case[4] if case[3:] else None for name, case in CASES.items()
    }
    assert empty.git("cat-file", "blob", files["unsorted"]["suggestions"][1]["blob"]) == "yak\nbee\nowl\nant"
    left = empty.ok("resolve", "--accept")["unmerged"]
    assert left == sorted(name for name, case in CASES.items() if not case[3:])
    assert sorted(set(empty.git("diff", "--name-only").split())) == left
    solved = {name: case[3].encode() for name, case in CASES.items() if case[3:]}
    assert {name: (empty.path / name).read_bytes() for name in solved} == solved


@pytest.mark.parametrize("verb", ["merge", "cherry-pick -n"])
def test_a_change_follows_its_lines_into_another_file(empty, verb):
    other = LONG.replace("parcel", "letter")
    changed = {"a.py": LONG.replace("_4", "_44") + FILLER, "gone.py": other.replace("_2", "_22")}
    moved = {"a.py": FILLER, "gone.py": None, "b.py": FILLER * 5 + LONG + "\n" + other}
    conflict(empty, {"a.py": LONG + FILLER, "gone.py": other}, moved, changed, verb)
    empty.write("b.py", "mine")
    assert empty.ok("resolve", "--accept")["unmerged"] == ["a.py", "gone.py"]
    assert empty.read("b.py") == "mine"
    empty.git("restore", "b.py")
    empty.ok("resolve", "--accept")
    assert empty.git("status", "--short") == "M  b.py"
    assert empty.read("b.py") == moved["b.py"].replace("parcel_number_4", "parcel_number_44").replace(
        "letter_number_2", "letter_number_22"
    )


def test_a_hunk_that_would_break_its_file_has_no_answer_though_another_has_one(empty):
    def file(first, second, rival):
        gap = "".join(f"    step_{n}()\n" for n in range(9))
        return {"a.py": f"def f():\n{first}{gap}    if x:\n{second}{gap}    wait = {rival}\n"}

    a, b = "        a()\n", "        b()\n"
    conflict(empty, file("", a + b, 1), file("    up()\n", a, 2), file("    fork()\n", b, 3))
    assert [hunk["rule"] for hunk in empty.ok("resolve")["files"][0]["hunks"]] == [
        "both_inserted",
        None,
        None,
    ]


def test_what_is_not_text_stays_open_with_the_reason(empty):
    def side(number, first, second):
        (empty.path / "link").unlink(missing_ok=True)
        (empty.path / "link").symlink_to(f"target{number}")
        empty.git("update-index", "--add", "--cacheinfo", f"160000,{str(number) * 40},module")
        (empty.path / "module").mkdir(exist_ok=True)
        text = f"{first}\n{second}\n".encode()
        return {"binary": b"\0" + text, "latin": b"\xe9\n" + text, "locked": text, os.fsdecode(b"\xff"): text}

    empty.commit("Base", side(1, "a", "b") | {"deleted": "a\n", ".gitattributes": "locked -merge\n"})
    empty.git("switch", "-c", "theirs")
    empty.commit("Theirs", side(2, "A", "b") | {"deleted": None})
    empty.git("switch", "-")
    empty.commit("Ours", side(3, "a", "B") | {"deleted": "A\n"})
    empty.git("merge", "theirs", check=False)
    assert {path: file["reason"] for path, file in by_path(empty.ok("resolve", "--accept")).items()} == {
        "binary": "it is binary, or its attributes say so",
        "locked": "it is binary, or its attributes say so",
        "latin": "it is not UTF-8",
        "link": "it is a symbolic link",
        "module": "it is a submodule",
        "deleted": "theirs deleted it, and ours changed it",
        os.fsdecode(b"\xff"): None,
    }


def test_edits_of_different_lines_are_all_kept_however_close(empty):
    chance, sides, answers = random.Random(15), ({}, {}, {}), {}
    for name in map(str, range(40)):
        texts, answer = ([], [], []), []
        for number in range(12):
            line, owner = f"row{number} holds thing{number}\n", chance.choice([0, 0, 1, 2])
            new = chance.choice([[], [line.replace("holds", f"got{number}")]]) if owner else [line]
            for side, text in enumerate(texts):
                text += new if side == owner else [line]
            answer += new
        for side, text in zip(sides, texts, strict=True):
            side[name] = "".join(text)
        answers[name] = "".join(answer)
    conflict(empty, *sides)
    result = empty.ok("resolve", "--accept")
    assert len(result["files"]) > 20
    assert {name: empty.read(name) for name in answers} == answers


def test_the_commits_are_found_for_many_files_with_many_hunks_and_across_a_rename(empty):
    def files(word):
        return {f"file{n}": f"{n} = {word}\n{FILLER}b = {word}\n{FILLER}" for n in range(9)}

    ours = files("ours")
    ours["renamed"], ours["file0"] = ours["file0"], None
    conflict(empty, files("base"), ours, files("theirs"))
    found = empty.ok("resolve")["files"]
    assert [[c["subject"] for c in file["upstream_commits"]] for file in found] == [["Their change"]] * 9
