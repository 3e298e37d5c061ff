"""What a person must decide before it leaves: guesses, and patches that wait.

At a review of guesses the marks go, and what still stands is recorded as a resolution.
"""

from collections.abc import Sequence
from dataclasses import replace

from git_agentscm.core.command import Context
from git_agentscm.core.forks import binding
from git_agentscm.git import commits, diffs, history, refs, trees
from git_agentscm.git.commits import Commit
from git_agentscm.git.errors import Error, command_line, count
from git_agentscm.git.merging import rerere
from git_agentscm.git.merging.merge import Merge, Merger
from git_agentscm.git.repository import Repository
from git_agentscm.git.text import printable
from git_agentscm.series.model import current, new_root, record
from git_agentscm.series.model.current import StoredSeries
from git_agentscm.series.model.record import DisabledPatch, Guess, Series
from git_agentscm.series.remote import published, shared_resolutions


def conflict_of(repo: Repository, guess: Guess) -> Merge:
    return repo.shared(Merger).pick(commits.read(repo, guess.source), commits.tree_of(repo, guess.onto))


def record_resolutions(repo: Repository, series: Series, guesses: Sequence[Guess]) -> None:
    """Not for a file that the patch has changed in another way since, since the guess was then wrong. Nor for
    moved lines or an agent's changes in further files, since rerere would replay only the file in conflict.
    """
    patches = {patch.id: patch.commit for patch in series.patches}
    for guess in guesses if rerere.is_on(repo) else ():
        merge, conflicts = conflict_of(repo, guess), []
        now = commits.read(repo, patches.get(guess.patch, guess.commit))
        by_agent = {path for path, rule in guess.rules.items() if rule == "agent"}
        for path in merge.conflicts if by_agent <= set(map(printable, merge.conflicts)) else ():
            marked, answer = (
                trees.entry_at(repo, t, path) for t in (merge.tree, commits.tree_of(repo, guess.commit))
            )
            is_recordable = guess.rules.get(printable(path), "moved") != "moved"
            if marked and answer and is_recordable and stands(repo, guess, now, path):
                conflicts.append(rerere.record(repo, marked, answer))
        source = commits.read(repo, guess.source)
        paths = sorted({*merge.paths, *diffs.changed_paths(repo, [source.oid])[source.oid]})
        old_bases = (
            rewrite.old_base for rewrite in series.history if rewrite.old_base not in (None, rewrite.new_base)
        )
        shared_resolutions.keep(
            repo, conflicts, series.id, paths, [*filter(None, list(old_bases)[-2:]), series.base]
        )


def stands(repo: Repository, guess: Guess, now: Commit, path: str) -> bool:
    """Whether the patch, which is `now`, still changes the file as the guess did."""
    if now.oid == guess.commit:
        return True
    guessed = diffs.changed_lines(repo, guess.onto, guess.commit, path)
    return guessed == diffs.changed_lines(repo, new_root.below(repo, now)[0], now.oid, path)


def guessed_among(
    ctx: Context, tips: Sequence[str], there: Sequence[str], moving: Sequence[str] = ()
) -> list[str]:
    """The guessed patches and merges, of any series here, that `tips` have or have a copy of, and `there`
    lack. A series whose ref is among `moving` goes with all its guesses.
    """
    repo, names, quiet = ctx.repo, [], replace(ctx, notices=[])
    found = ((bound, record.stored(repo, bound.series)) for bound in binding.everywhere(repo).values())
    every = [StoredSeries(bound, *stored) for bound, stored in found if stored]
    every = [each for each in every if not _is_promoted(repo, each, every)]
    if not any(each.record.guesses + each.record.shelved for each in every):
        return []
    nows = [current.follow(quiet, e).series if refs.get(repo, e.binding.ref) else e.record for e in every]
    if whole := [now for now in nows if any(ref.endswith(f"/series/{now.id}") for ref in moving)]:
        return whole[0].guessed
    leaving = set(history.walk(repo, tips, [*there, *(now.base for now in nows)]))
    changes = set(diffs.patch_ids(repo, list(leaving)).values())
    for stored, now in zip(every, nows, strict=True):
        for series in (stored.record, now):
            names += [series.name_of(guess) for guess in series.shelved if guess.commit in leaving]
            for guess in series.guesses:
                copies = (p.commit for p in (*series.patches, *now.patches) if p.id == guess.patch)
                versions = [guess.commit, *copies]
                if leaving & set(versions) or changes & set(diffs.patch_ids(repo, versions).values()):
                    names.append(series.name_of(guess))
    return list(dict.fromkeys(names))


def _is_promoted(repo: Repository, stored: StoredSeries, every: Sequence[StoredSeries]) -> bool:
    """Whether all its guesses are those of a proposal that has been published, which was their review."""
    had = published.last_proposed(repo, stored.binding) if stored.record.guesses else None
    if not had or had.record.id == stored.record.id or had.record.guesses != stored.record.guesses:
        return False
    public = (published.last_exchanged(repo, each.binding) for each in every)
    return history.reaches(repo, [each.state for each in public if each], had.state)


def waiting_behind(
    ctx: Context, tips: Sequence[str], there: Sequence[str], moving: Sequence[str]
) -> list[DisabledPatch]:
    """The patches that wait on a base, or in a proposal, to which this push would take a fork's branch."""
    if any("/series/" in ref for ref in moving):  # It goes with its own record, which has been asked.
        return []
    repo, found = ctx.repo, []
    every = (record.stored(repo, key) for key in binding.everywhere(repo))
    for series in (stored[1] for stored in every if stored and stored[1].waiting):
        fork = series.branch.removeprefix(binding.PROPOSALS)
        mark = series.base if fork == series.branch else series.tip
        is_gained = history.reaches(repo, tips, mark) and not history.reaches(repo, there, mark)
        if is_gained and refs.HEADS + fork in moving:
            found += series.waiting
    return found


def refuse_waiting(waiting: Sequence[DisabledPatch]) -> None:
    if waiting:
        raise Error(
            "patches_waiting",
            f"nothing was sent: the series lacks {count(len(waiting), 'waiting patch')}",
            causes=[*(f"{p.name}: {p.reason}" for p in waiting[:20]), "enable, drop or disable each"],
            suggest=command_line("patch", "enable", waiting[0].name),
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
