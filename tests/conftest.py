import copy
import gc
import os
import shutil
import signal
import sysconfig
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings
from world import Crew, Fork, Repo, Team

# A shell starts a background job with Ctrl-C ignored, and the commands that tests interrupt would inherit
# that.
signal.signal(signal.SIGINT, signal.default_int_handler)

# As in the program itself. The models and schemas are many objects, and none of them is garbage.
gc.set_threshold(100_000)

settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


@pytest.fixture
def tmp_path(tmp_path):
    """One path for every test of a process, so that copied repositories still name each other."""
    here = tmp_path.with_name("here")
    tmp_path.rename(here)
    yield here
    here.rename(tmp_path)


@pytest.fixture(scope="session")
def git_template(tmp_path_factory):
    """Without git's sample hooks, which every test would copy."""
    folder = tmp_path_factory.mktemp("git-template")
    for name in ("hooks", "info"):
        (folder / name).mkdir()
    (folder / "info/exclude").touch()
    return folder


@pytest.fixture(autouse=True)
def sealed(tmp_path, monkeypatch, git_template):
    """No test sees the user's configuration, identity or editor."""
    for name in list(os.environ):
        if name.startswith(
            ("GIT_", "XDG_", "AGENTSCM_", "CLAUDE", "CODEX_", "PRE_COMMIT", "LEFTHOOK")
        ) or name in (
            "EMAIL",
            "GITHUB_TOKEN",
            "GH_TOKEN",
            "GH_ENTERPRISE_TOKEN",
            "GITHUB_API_URL",
            "GITLAB_TOKEN",
            "NO_COLOR",
            "SSH_AUTH_SOCK",
        ):
            monkeypatch.delenv(name)
    home = tmp_path / "home"
    home.mkdir()
    (home / ".gitconfig").write_text(
        "[user]\nname = Maintainer\nemail = maintainer@example.com\n[init]\ndefaultBranch = main\n"
        "[gc]\nauto = 0\n[maintenance]\nauto = false\n[core]\nfsync = none\n"
    )
    monkeypatch.setenv("HOME", str(home))
    monkeypatch.setenv("LC_ALL", "C")  # Git starts sooner without a locale to load.
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")
    monkeypatch.setenv("GIT_TEMPLATE_DIR", str(git_template))
    monkeypatch.setenv("GIT_EDITOR", "true")
    monkeypatch.setenv("GIT_CEILING_DIRECTORIES", str(tmp_path))
    monkeypatch.setenv("PATH", sysconfig.get_path("scripts") + os.pathsep + os.environ["PATH"])


@pytest.fixture(scope="session")
def templates():
    return {}


@pytest.fixture
def built_once(tmp_path, tmp_path_factory, templates):
    """Build a fixture's repositories for the first test that asks, and give each later test a copy."""

    def build(make, *folders):
        if make.__qualname__ not in templates:
            made, kept = make(), tmp_path_factory.mktemp("template")
            for folder in folders:
                shutil.copytree(tmp_path / folder, kept / folder)
            templates[make.__qualname__] = (copy.deepcopy(made), kept)
            return made
        made, kept = templates[make.__qualname__]
        shutil.copytree(kept, tmp_path, dirs_exist_ok=True)
        return copy.deepcopy(made)

    return build


@pytest.fixture
def empty(sealed, git_repo):
    """One plain repository, without a commit."""
    return Repo(Path(git_repo.workspace))


FORK = ("upstream", "origin.git", "fork")


@pytest.fixture
def fork(tmp_path, built_once):
    return built_once(lambda: Fork(tmp_path), *FORK)


@pytest.fixture
def series(tmp_path, built_once):
    """Three adopted patches, on a base that upstream has left without touching their files."""

    def make():
        fork = Fork(tmp_path)
        fork.edit("a", {3: "fork"}, "Patch a")
        fork.edit("b", {3: "fork"}, "Patch b")
        fork.edit("c", {3: "fork"}, "Patch c")
        fork.upstream.edit("d", {3: "upstream"}, "Upstream d")
        fork.ok("init")
        return fork

    return built_once(make, *FORK)


@pytest.fixture
def stopped(series):
    """A rebase that has stopped at the second of those patches."""
    series.upstream.edit("b", {3: "upstream"}, "Upstream b")
    series.old_tip = series.rev("main")
    series.fails("operation_conflict", "rebase")
    return series


@pytest.fixture
def team(tmp_path, built_once):
    return built_once(lambda: Team(tmp_path / "team"), "team")


@pytest.fixture
def crew(tmp_path, built_once):
    return built_once(lambda: Crew(tmp_path), "origin.git", "ann", "bob")


@pytest.fixture
def busy(tmp_path, built_once):
    import served

    return built_once(lambda: served.busy(tmp_path), *FORK)


@pytest.fixture
def world(tmp_path, built_once, monkeypatch):
    import writers

    monkeypatch.setenv("AGENTSCM_AGENT", "ann")
    return built_once(lambda: writers.make_world(tmp_path), *FORK, "colleague")


@pytest.fixture
def forge_for(monkeypatch):
    """Starts a stand-in for a bare repository, and sets clones up to use it."""
    from forges import TOKEN, StandIn

    started = []

    def start(provider, origin, *clones, upstream=None):
        started.append(forge := StandIn(provider, origin, upstream))
        monkeypatch.setenv(f"{provider.upper()}_TOKEN", TOKEN)
        for clone in clones:
            forge.set_up(clone)
        return forge

    yield start
    for forge in started:
        forge.stop()
