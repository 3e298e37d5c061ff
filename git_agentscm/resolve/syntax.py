"""What a file's grammar says against a suggestion: a syntax error, a name that is defined twice, or lines
that have come into another block.

A grammar knows no macros or templates, so good files have flaws too. Only those beyond the sides' count.
"""

import ast
import functools
import importlib
import re
import warnings
from bisect import bisect_left
from collections import Counter
from collections.abc import Sequence
from itertools import chain, pairwise
from pathlib import PurePosixPath
from typing import TYPE_CHECKING

from git_agentscm.git.merging.hunks import Lines

if TYPE_CHECKING:
    from tree_sitter import Node, Parser, Tree

# The wheel, its function, and the endings of the files that it reads.
_GRAMMARS = (
    ("bash", "language", ".sh .bash"),
    ("c", "language", ".c"),
    ("cpp", "language", ".h .cc .cpp .cxx .hh .hpp .hxx"),
    ("go", "language", ".go"),
    ("java", "language", ".java"),
    ("javascript", "language", ".js .jsx .mjs .cjs"),
    ("json", "language", ".json"),
    ("python", "language", ".py .pyi"),
    ("ruby", "language", ".rb .rake .gemspec Gemfile Rakefile"),
    ("rust", "language", ".rs"),
    ("toml", "language", ".toml Cargo.lock uv.lock poetry.lock"),
    ("typescript", "language_typescript", ".ts .mts .cts"),
    ("typescript", "language_tsx", ".tsx"),
    ("yaml", "language", ".yml .yaml"),
)
# The scanner for YAML overruns its buffer at some 250 levels, which ends the process.
_TOO_DEEP = re.compile(rb"(?:[ \t]|[-?:][ \t]){120}")
_ERROR = b"(error)"
# The last word of each type of node that defines a name, and the fields that lead to the name.
_DEFINING = {"definition", "declaration", "declarator", "def", "item", "spec", "specifier", "enumerator"}
_DEFINING |= {"class", "method", "pair", "table", "argument", "signature", "variant", "constant"}
_NAMING = ("name", "key", "declarator", "definition", "declaration")
# These have no such field, and begin with what they define.
_UNLABELLED = {"pair", "table", "lexical_declaration", "var_declaration", "const_declaration"}
_UNLABELLED |= {"type_declaration"}


@functools.cache
def _parser(wheel: str, function: str) -> "Parser":
    from tree_sitter import Language, Parser

    return Parser(Language(getattr(importlib.import_module(f"tree_sitter_{wheel}"), function)()))


class Syntax:
    """Judges new versions of a file that went from `base` to `sides`. Without a grammar, all are allowed."""

    def __init__(self, path: str, base: Lines, *sides: Lines) -> None:
        name = PurePosixPath(path)
        known = (row[:2] for row in _GRAMMARS if {name.suffix.lower(), name.name} & set(row[2].split()))
        self.grammar = next(known, None)
        if self.grammar == ("yaml", "language") and any(map(_TOO_DEEP.search, chain(base, *sides))):
            self.grammar = None
        self._old_pairs, self._sides = set(pairwise([b"", *base, b""])), sides
        self._last: tuple[Lines, Tree] | None = None

    def allows(self, lines: Lines, sides: Sequence[Lines] = ()) -> bool:
        """Whether each flaw of `lines` is as often in one of `sides`, which are the file's own by default."""
        flaws = self._flaws(lines) if self.grammar else Counter()
        for side in sides or self._sides:
            if flaws:
                known = self._flaws(side)
                flaws = Counter({flaw: times for flaw, times in flaws.items() if times > known[flaw]})
        return not flaws

    def errors(self, lines: Lines) -> int:
        return self._flaws(lines)[_ERROR] if self.grammar else 0

    def encloses(self, lines: Lines, start: int, seam: int) -> bool:
        """Whether the code from line `seam` on is part of something that the lines from `start` opened."""
        offset, rest = sum(map(len, lines[:seam])), b"".join(lines[seam:])
        offset += len(rest) - len(rest.lstrip())
        node = self._parsed(lines).descendant_for_byte_range(offset, offset + 1)
        while node and node.is_extra and node.next_sibling:
            node = node.next_sibling
        while node and (parent := node.parent) and (row := parent.start_point.row) >= start:
            # A mere list of statements or entries has no keyword, bracket or field of its own.
            has_head = not parent.children[0].is_named or parent.field_name_for_child(0)
            if row < seam and (has_head or parent.field_name_for_child(parent.children.index(node))):
                return True
            node = parent
        return False

    def defines(self, before: Lines, lines: Lines, after: Lines) -> bool:
        """Whether all the code that begins in `lines` is definitions with a body."""
        rows = range(len(before), len(before + lines))
        found, nodes = [], [self._parsed(before + lines + after)] if self.grammar else []
        for node in nodes:
            if not node.parent or node.start_point.row < rows.start <= node.end_point.row:
                nodes += node.named_children
            elif node.start_point.row in rows and not node.is_extra:
                inner = node.child_by_field_name("definition") or node
                found.append(_definition(inner) and inner.child_by_field_name("body"))
        return bool(found) and all(found)

    def _parsed(self, lines: Lines) -> "Node":
        """Versions differ little, so only what lies between their common beginning and end is read again."""
        assert self.grammar
        source, parser = b"".join(lines), _parser(*self.grammar)
        if self._last:
            old, tree = self._last
            start = _shared(old, lines)
            end = _shared(old[start:][::-1], lines[start:][::-1])
            parts = (old[:start], old[: len(old) - end], lines[: len(lines) - end])
            first, was, now = (b"".join(part) for part in parts)
            tree.edit(len(first), len(was), len(now), _end(first), _end(was), _end(now))
        self._last = lines, parser.parse(source, tree) if self._last else parser.parse(source)
        return self._last[1].root_node

    def _flaws(self, lines: Lines) -> Counter[bytes]:
        """Only nodes with an error or a change are entered, since a large file has too many."""
        # Each row that follows another than it did, so that a removal counts too.
        new = [row for row, pair in enumerate(pairwise([b"", *lines, b""])) if pair not in self._old_pairs]
        found, nodes = Counter[bytes](), [self._parsed(lines)]
        while nodes:
            node = nodes.pop()
            children = node.children
            if node.is_error or node.is_missing or (node.has_error and not children):
                found[_ERROR] += 1
            if self.grammar == ("python", "language"):
                found[_ERROR] += _python_errors(node)
            if len(names := list(filter(None, map(_definition, children)))) > len(set(names)):
                found += Counter(names) - Counter(set(names))
            for child in children:
                first, last = child.start_point.row, child.end_point.row
                if child.has_error or bisect_left(new, first) < bisect_left(new, last + 2):
                    nodes.append(child)
        return +found


def _shared(one: Lines, other: Lines) -> int:
    pairs = enumerate(zip(one, other, strict=False))
    return next((number for number, (a, b) in pairs if a != b), min(len(one), len(other)))


def _end(text: bytes) -> tuple[int, int]:
    return text.count(b"\n"), len(text.rpartition(b"\n")[2])


def _definition(node: "Node") -> bytes | None:
    """The name that it defines, with what tells overloads apart."""
    if node.type == "expression_statement" and node.parent and node.parent.type == "module":
        target = node.children[0].child_by_field_name("left")
        return target.text if target and node.children[0].type == "assignment" else None
    if node.type.rpartition("_")[2] not in _DEFINING and node.type != "export_statement":
        return None
    inner = next(filter(None, map(node.child_by_field_name, _NAMING)), None)
    if not inner and node.type in _UNLABELLED:
        inner = node.named_child(0)
    if not inner:
        return None
    fields = ["receiver"]
    if node.type in ("method_declaration", "constructor_declaration", "function_declarator"):
        fields.append("parameters")
    marks = [part.text or b"" for part in map(node.child_by_field_name, fields) if part]
    return b" ".join([_definition(inner) or (inner.text or b"").strip(b"\"'"), *marks])


def _python_errors(block: "Node") -> int:
    """What its grammar lets pass: arguments out of order, an empty or uneven block, a late future import."""
    if block.type in ("argument_list", "parameters"):
        try:
            with warnings.catch_warnings(action="ignore"):
                ast.parse((b"def f%s: 0" if block.type == "parameters" else b"f%s") % block.text)
        except (SyntaxError, ValueError, RecursionError, MemoryError):
            return 1
    if block.type not in ("module", "block"):
        return 0
    statements = [node for node in block.named_children if not node.is_extra]
    columns = {node.start_point.row: node.start_point.column for node in reversed(statements)}
    kinds = [node.type for node in statements if not node.children or node.children[0].type != "string"]
    future = kinds.count("future_import_statement")
    is_late = set(kinds[:future]) - {"future_import_statement"}
    return abs(len(set(columns.values())) - 1) + bool(is_late)
