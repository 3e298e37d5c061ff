import gc
import os
import signal
import sysconfig
from pathlib import Path

import isolation
import pytest
from hypothesis import HealthCheck, settings
from templates import built_once
from world import Crew, Fork, Repo, Team

# A shell starts a background job with Ctrl-C ignored, and `nohup` with a hang-up ignored. The commands that
# tests interrupt would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)
signal.signal(signal.SIGHUP, signal.SIG_DFL)

isolation.adopt_orphans()

# As in the program itself. The models and schemas are many objects, and none of them is garbage.
gc.set_threshold(100_000)

settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


def pytest_collection_finish():
    gc.freeze()


@pytest.fixture
def tmp_path(tmp_path):
    with isolation.at_the_shared_path(tmp_path) as here:
        yield here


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
        "[gc]\nauto = 0\n[maintenance]\nauto = false\n[core]\nfsync = none\n[receive]\nautogc = false\n"
    )
    monkeypatch.setenv("HOME", str(home))
    monkeypatch.setenv("LC_ALL", "C")  # Git starts sooner without a locale to load.
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")
    monkeypatch.setenv("GIT_TEMPLATE_DIR", str(git_template))
    monkeypatch.setenv("GIT_EDITOR", "true")
    monkeypatch.setenv("GIT_CEILING_DIRECTORIES", str(tmp_path))
    monkeypatch.setenv("PATH", sysconfig.get_path("scripts") + os.pathsep + os.environ["PATH"])


@pytest.fixture
def empty(sealed, git_repo):
    """One plain repository, without a commit."""
    return Repo(Path(git_repo.workspace))


@built_once
def fork(tmp_path):
    return Fork(tmp_path)


@built_once
def series(tmp_path):
    """Three adopted patches, on a base that upstream has left without touching their files."""
    fork = Fork(tmp_path)
    fork.edit("a", {3: "fork"}, "Patch a")
    fork.edit("b", {3: "fork"}, "Patch b")
    fork.edit("c", {3: "fork"}, "Patch c")
    fork.upstream.edit("d", {3: "upstream"}, "Upstream d")
    fork.ok("init")
    return fork


@built_once
def stopped(series):
    """A rebase that has stopped at the second of those patches."""
    series.upstream.edit("b", {3: "upstream"}, "Upstream b")
    series.old_tip = series.rev("main")
    series.fails("operation_conflict", "rebase")
    return series


@built_once
def published(series):
    series.ok("publish")
    return series


@built_once
def both(published):
    """The maintainer of that series, and a colleague who has cloned it."""
    colleague = published.origin.clone("colleague")
    colleague.ok("init")
    return published, colleague


@built_once
def team(tmp_path):
    return Team(tmp_path / "team")


@built_once
def crew(tmp_path):
    return Crew(tmp_path)


@built_once
def busy(tmp_path):
    import served

    return served.busy(tmp_path)


@pytest.fixture
def as_ann(monkeypatch):
    monkeypatch.setenv("AGENTSCM_AGENT", "ann")


@built_once
def world(tmp_path, as_ann):
    import writers

    return writers.make_world(tmp_path)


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
