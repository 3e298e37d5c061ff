"""What keeps the code and the manual in order."""

import re
import subprocess
import typing
from collections import Counter

from world import ROOT

from git_agentscm.core.command import NoticeCode
from git_agentscm.git.errors import ErrorCode
from git_agentscm.interfaces import manpages
from git_agentscm.store import kinds


def test_imports_keep_to_the_layers():
    done = subprocess.run(["lint-imports", "--no-cache"], cwd=ROOT, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout


def test_the_man_pages_are_current():
    committed = {page.name: page.read_text() for page in (ROOT / "man/man1").iterdir()}
    assert committed == manpages.pages(), "run: python -m git_agentscm.interfaces.manpages man/man1"


def test_the_manual_explains_every_code():
    explained = set(re.findall(r"`(\w+)`", (ROOT / "man/protocol.md").read_text()))
    assert {*typing.get_args(ErrorCode), *typing.get_args(NoticeCode)} - explained == set()


def test_no_folder_has_more_than_20_modules_and_no_class_name_is_used_twice():
    modules = list((ROOT / "git_agentscm").rglob("*.py"))
    assert max(Counter(module.parent for module in modules if "commands" not in module.parts).values()) <= 20
    classes = Counter(
        name for module in modules for name in re.findall(r"(?m)^class (\w+)", module.read_text())
    )
    assert [name for name, uses in classes.items() if uses > 1] == []


def test_all_that_the_table_of_records_names_exists():
    for kind in kinds.KINDS.values():
        for name in filter(None, (*kind.models.values(), kind.reader, kind.parcel)):
            assert callable(kinds.load(name))
