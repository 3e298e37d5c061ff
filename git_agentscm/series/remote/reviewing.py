"""What a review of guesses does: the marks go, and what still stands is recorded as a resolution."""

from collections.abc import Sequence

from git_agentscm.git import commits, diffs, trees
from git_agentscm.git.errors import Error, command_line, count
from git_agentscm.git.merging import rerere
from git_agentscm.git.merging.merge import Merge, Merger
from git_agentscm.git.repository import Repository
from git_agentscm.git.text import printable
from git_agentscm.series.model.record import Guess, Series
from git_agentscm.series.remote import shared_resolutions


def conflict_of(repo: Repository, merger: Merger, guess: Guess) -> Merge:
    return merger.pick(commits.read(repo, guess.source), commits.tree_of(repo, guess.onto))


def record_resolutions(repo: Repository, series: Series, guesses: Sequence[Guess]) -> None:
    """Not for a file that the patch has changed in another way since, since the guess was then wrong. Nor for
    moved lines, since rerere would replay only the file that they left.
    """
    merger, patches = Merger(repo), {patch.id: patch.commit for patch in series.patches}
    for guess in guesses if rerere.is_on(repo) else ():
        merge, conflicts = conflict_of(repo, merger, guess), []
        now = commits.read(repo, patches.get(guess.patch, guess.commit))
        for path in merge.conflicts:
            marked, answer = (
                trees.entry_at(repo, t, path) for t in (merge.tree, commits.tree_of(repo, guess.commit))
            )
            stands = now.oid == guess.commit or diffs.changed_lines(
                repo, guess.onto, guess.commit, path
            ) == diffs.changed_lines(repo, now.parents[0], now.oid, path)
            if marked and answer and stands and guess.rules.get(printable(path), "moved") != "moved":
                conflicts.append(rerere.record(repo, marked, answer))
        source = commits.read(repo, guess.source)
        paths = sorted({*merge.paths, *diffs.changed_paths(repo, [source.oid])[source.oid]})
        old_bases = (
            rewrite.old_base for rewrite in series.history if rewrite.old_base not in (None, rewrite.new_base)
        )
        shared_resolutions.keep(
            repo, conflicts, series.id, paths, [*filter(None, list(old_bases)[-2:]), series.base]
        )


def refuse_unreviewed(names: Sequence[str]) -> None:
    if names:
        raise Error(
            "guesses_unreviewed",
            f"nothing was sent: nobody has reviewed the guesses in {count(len(names), 'patch')}",
            causes=[
                ", ".join(names[:20]) + (", ..." if names[20:] else ""),
                "once you have read them: "
                f"{command_line('resolve', '--reviewed', *(['--all'] if names[1:] else names))}",
            ],
            suggest=command_line("range-diff", "--guessed"),
        )
