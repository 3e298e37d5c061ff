"""Which local branch carries which series, and this clone's names for its remotes.

It is kept in the branch's own section of the configuration, which `git branch -m` carries along.
"""

from typing import NamedTuple

from git_agentscm.git import refs, remotes
from git_agentscm.git.repository import Repository
from git_agentscm.store.documents import PREFIX

# As in `branch.<name>.remote`: upstream is a branch of this repository.
LOCAL = "."
# As for `gbp pq`, this before a packaging branch's name gives the branch that has its patches applied.
QUEUE = "patch-queue/"
# Where the record of a series is, and the newest format of that record.
SERIES = f"{PREFIX}/series/"
FILE = "series.toml"
NEWEST_FORMAT = 3
# Where the branch of a proposal is.
PROPOSALS = "agentscm-proposal/"


class Binding(NamedTuple):
    branch: str
    series: str
    upstream_remote: str
    downstream_remote: str | None

    @property
    def ref(self) -> str:
        return refs.HEADS + self.branch


def everywhere(repo: Repository) -> dict[str, Binding]:
    """By series. `git branch -c` copies the section to a later place, and the copy carries no series."""
    found: dict[str, Binding] = {}
    for key, series in repo.settings.items():
        if key.startswith("branch.") and key.endswith(".agentscmseries"):
            section = key.removesuffix(".agentscmseries")
            upstream = repo.settings.get(f"{section}.agentscmupstream", LOCAL)
            downstream = repo.settings.get(f"{section}.agentscmdownstream") or None
            found.setdefault(series, Binding(section.removeprefix("branch."), series, upstream, downstream))
    return found


def of_branch(repo: Repository, branch: str | None) -> Binding | None:
    return next((found for found in everywhere(repo).values() if found.branch == branch), None)


def save(repo: Repository, binding: Binding) -> None:
    section = f"branch.{binding.branch}"
    repo.configure(f"{section}.agentscmUpstream", binding.upstream_remote)
    repo.configure(f"{section}.agentscmDownstream", binding.downstream_remote or "")
    repo.configure(f"{section}.agentscmSeries", binding.series)


def chosen_name(repo: Repository, branch: str) -> str | None:
    """The name to publish under, if the user gave one."""
    return repo.settings.get(f"branch.{branch}.agentscmdownstreambranch")


def choose_name(repo: Repository, branch: str, name: str) -> None:
    repo.configure(f"branch.{branch}.agentscmDownstreamBranch", name)


def forget(repo: Repository, branch: str) -> None:
    for name in ("Series", "Upstream", "Downstream", "DownstreamBranch"):
        repo.run("config", "--local", "--unset-all", f"branch.{branch}.agentscm{name}", ok=(0, 5))
    repo.forget_settings()


def likely_downstream(repo: Repository, branch: str, upstream_remote: str | None) -> str | None:
    """The remote that `git push` would use, preferring any other to upstream's own."""
    known = remotes.names(repo)
    chosen = (f"branch.{branch}.pushremote", "remote.pushdefault")
    if explicit := [repo.settings[key] for key in chosen if repo.settings.get(key) in known]:
        return explicit[0]
    others = [name for name in known if name not in (upstream_remote, "upstream")]
    usual = [repo.settings.get(f"branch.{branch}.remote"), "origin"]
    candidates = [name for name in usual if name in others] + (others if len(others) == 1 else [])
    return next(iter(candidates), "origin" if "origin" in known else None)


def downstream(repo: Repository, binding: Binding) -> str | None:
    """A series that had nowhere to publish at `init` takes the remote that was added since."""
    return binding.downstream_remote or likely_downstream(repo, binding.branch, binding.upstream_remote)


def series_id(branch: str) -> str:
    """One ref component, so that the series of `a` and of `a/b` cannot collide."""
    return branch.replace("%", "%25").replace("/", "%2F")
