"""Fixtures whose repositories are built for the first test that asks. Every test gets a copy."""

import copy
import inspect
import shutil

import pytest


def built_once(make):
    """In place of `pytest.fixture`, for one that changes nothing but the files below `tmp_path`.

    A copy has another default identity, so whatever must stay its own needs `--as`. The first test gets a
    copy too, or it would pass or fail by its place in the run.
    """
    templates = {}

    def fixture(request, tmp_path, tmp_path_factory):
        given = [request.getfixturevalue(name) for name in inspect.signature(make).parameters]
        # Other fixtures may have been there first.
        before = frozenset((file, file.read_bytes()) for file in tmp_path.rglob("*") if file.is_file())
        if before not in templates:
            made, kept = make(*given), tmp_path_factory.mktemp("template")
            shutil.copytree(tmp_path, kept, symlinks=True, dirs_exist_ok=True)
            templates[before] = (copy.deepcopy(made), kept)
        made, kept = templates[before]
        shutil.rmtree(tmp_path)
        shutil.copytree(kept, tmp_path, symlinks=True)
        return copy.deepcopy(made)

    return pytest.fixture(fixture, name=make.__name__)
