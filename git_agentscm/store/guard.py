"""What the features above the store ask of the commits in every push. The dispatcher puts it in place."""

from collections.abc import Callable, Sequence

from git_agentscm.git.repository import Repository


class Guard:
    # Gets the tips that are to leave, the commits that their place already has, and the refs that move.
    # Raises if they must stay.
    check: Callable[[Sequence[str], Sequence[str], Sequence[str]], None]

    def __init__(self, repo: Repository) -> None:
        pass
