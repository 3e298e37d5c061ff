"""Show what a rebase changed in each patch."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Literal

from git_agentscm.core import lists
from git_agentscm.core.command import Arguments, Context
from git_agentscm.core.declarations import argument, flag
from git_agentscm.core.terminal import Hints, Style, Terminal
from git_agentscm.git import commits, diffs, history, trees
from git_agentscm.git.errors import command_line, not_found
from git_agentscm.git.merging.merge import Merge, Merger
from git_agentscm.git.repository import Repository
from git_agentscm.git.text import printable
from git_agentscm.resolve.rules import EXPLANATIONS
from git_agentscm.series.model import current, record
from git_agentscm.series.model.current import Current
from git_agentscm.series.model.record import DroppedPatch, Guess, Patch, Rewrite, Series
from git_agentscm.series.remote import reviewing
from git_agentscm.store.model import Model, Oid, Word


class RangeDiffArguments(Arguments):
    operation: Word | None = argument(
        None, "OPERATION", "The id, from `log`, of the rewrite to look back before. Default: the last."
    )
    guessed: bool = flag("Only the guesses that wait for a review, each against its conflict.")
    all: bool = flag("Also show the patches whose lines are the same.")


class ResolvedFile(Model):
    """`diff` is against git's own merge. `kept` is whose file the merge has, or else `edited`."""

    path: str
    conflict: bool
    kept: Literal["fork", "upstream", "edited"]
    diff: str


class PatchPair(Model):
    """`context` means that the patch adds and removes the same lines, among other neighbours.

    `guesses` has the rule for each file in which a suggestion was taken, and has not been reviewed.
    With --guessed, `explanation` is what an agent said of its answer.
    `corrections` is how the patch has changed in those files since. A merge of upstream is `added`, with the
    resolutions of its conflicts as its `diff`, and by file as its `resolutions`.
    """

    id: str
    name: str
    subject: str
    change: Literal["same", "context", "changed", "dropped", "added"]
    old_commit: Oid | None
    new_commit: Oid | None
    dropped: DroppedPatch | None = None
    diff: str = ""
    guesses: dict[str, str] = {}
    explanation: str = ""
    corrections: str = ""
    resolutions: list[ResolvedFile] = []


class RangeDiff(Model):
    operation: str
    summary: str
    old_base: Oid
    old_tip: Oid
    new_base: Oid
    new_tip: Oid
    patches: list[PatchPair]
    only_guessed: bool
    all: bool


def run(ctx: Context, args: RangeDiffArguments) -> RangeDiff:
    """Compares the series before a rewrite with the series now. Patches are paired by identity, so one that
    a resolution changed beyond recognition is still shown against its old self. After a merge of upstream,
    ours or plain git's, it shows the resolutions by file.
    """
    repo, now = ctx.repo, current.load(ctx)
    new, summary = now.series, ""
    if args.guessed:
        since, old, pairs = None, new, of_guesses(repo, new)
    elif not args.operation and (merge := _unrecorded_merge(repo, now)):
        since, summary, pairs = None, merge.subject, _merges(repo, now, {merge.oid})
        old = new.replacing(
            tip=merge.parents[0], base=history.common_ancestor(repo, merge.parents) or new.base
        )
    else:
        rewrites = [each for each in new.history if each.before and args.operation in (None, each.id)]
        if not rewrites:
            problem = f"no rewrite {args.operation}" if args.operation else "not been rebased yet"
            raise not_found(f"the series has {problem}", command_line("log"))
        since = rewrites[-1]
        old = record.read(repo, str(since.before), f"the series before {since.id}")
        pairs = between(repo, old, new, new.history[new.history.index(since) :])
        pairs += _merges(repo, now, set(history.walk(repo, [new.tip], [old.tip, new.base])))
    return RangeDiff(
        operation=since.id if since else "",
        summary=since.summary if since else summary,
        old_base=old.base,
        old_tip=old.tip,
        new_base=new.base,
        new_tip=new.tip,
        only_guessed=args.guessed,
        all=args.all,
        patches=pairs,
    )


def of_guesses(repo: Repository, series: Series) -> list[PatchPair]:
    """Each guess as the change from git's conflict markers to what took their place."""
    from git_agentscm.resolve.standing import Standing
    from git_agentscm.series.rewrite import agent_guesses

    present = {patch.id: patch.commit for patch in (*series.patches, *series.disabled)}
    standing = Standing(repo, series.tip)

    def marked(guess: Guess) -> str:
        """A standing answer is no guess, and a lock file would bury those that are."""
        merge, made = reviewing.conflict_of(repo, guess), commits.tree_of(repo, guess.commit)
        if len(sides := commits.read(repo, guess.source).parents) == 2:  # As a proposal names a merge's.
            merge = repo.shared(Merger).of_commits(*sides)
        settled = (path for path in standing.answers(merge) if printable(path) not in guess.rules)
        return trees.edit(repo, merge.tree, {path: trees.entry_at(repo, made, path) for path in settled})

    return [
        PatchPair(
            id=guess.patch,
            name=series.name_of(guess),
            subject=commits.read(repo, guess.source).subject,
            change="changed" if guess.commit != guess.onto else "dropped",
            old_commit=guess.source,
            new_commit=present.get(guess.patch, guess.commit) if guess.commit != guess.onto else None,
            guesses=guess.rules,
            explanation=agent_guesses.explanation(repo, guess),
            diff=diffs.text_between(repo, marked(guess), guess.commit),
            corrections=_corrections(repo, guess, present.get(guess.patch, guess.commit)),
        )
        for guess in series.guesses
    ]


def _corrections(repo: Repository, guess: Guess, commit: str) -> str:
    now = commits.read(repo, commit)
    if all(reviewing.stands(repo, guess, now, path) for path in guess.rules):
        return ""
    return diffs.range_diff(repo, commits.read(repo, guess.commit), now)


def _unrecorded_merge(repo: Repository, now: Current) -> commits.Commit | None:
    """The newest merge of upstream, if plain git has made it since the last rewrite."""
    merges = (oid for oid, above in now.own.parents.items() if set(above[1:]) - now.own.parents.keys())
    if not now.has_merged or not (last := history.newest(repo, list(merges))):
        return None
    recorded = [each.new_tip for each in now.series.history if each.before][-1:]
    return None if recorded and history.reaches(repo, recorded, last) else commits.read(repo, last)


def _resolutions(repo: Repository, plain: Merge, merge: commits.Commit) -> list[ResolvedFile]:
    """A conflict counts even where git's file has stayed, as when one side deleted it."""
    sides = [commits.tree_of(repo, parent) for parent in merge.parents]
    found = []
    for path in sorted({*plain.paths, *trees.changed(repo, plain.tree, merge.tree)}):
        ours, theirs, result = (trees.entry_at(repo, tree, path) for tree in (*sides, merge.tree))
        found.append(
            ResolvedFile(
                path=path,
                conflict=path in plain.paths,
                kept="fork" if result == ours else "upstream" if result == theirs else "edited",
                diff=diffs.text_between(repo, plain.tree, merge.tree, f":(literal){path}"),
            )
        )
    return found


def _merges(repo: Repository, now: Current, new: set[str]) -> list[PatchPair]:
    """Merges of upstream change no patch, but their resolutions can change or lose what a patch did."""
    pairs = []
    for merge in now.graph(repo).merges.values():
        parents = now.own.parents[merge.commit]
        if merge.commit not in new or len(parents) != 2 or parents[1] in now.own.parents:
            continue
        plain = repo.shared(Merger).of_commits(*parents)
        pairs.append(
            PatchPair(
                id=merge.id,
                name=merge.name,
                subject=merge.subject,
                change="added",
                old_commit=None,
                new_commit=merge.commit,
                diff=diffs.text_between(repo, plain.tree, merge.commit),
                resolutions=_resolutions(repo, plain, commits.read(repo, merge.commit)),
                guesses=_rules(guess for guess in now.series.guesses if guess.commit == merge.commit),
            )
        )
    return pairs


def between(repo: Repository, old: Series, new: Series, rewrites: Sequence[Rewrite]) -> list[PatchPair]:
    dropped = {patch.id: patch for rewrite in rewrites for patch in rewrite.dropped}
    pairs = _paired(old.patches, new.patches)
    oids = list({patch.commit for patch in (*old.patches, *new.patches)})
    found = {commit.oid: commit for commit in commits.read_many(repo, oids)}
    whole, bare = diffs.patch_ids(repo, oids), diffs.patch_ids(repo, oids, context=0)

    def compare(before: Patch | None, after: Patch | None) -> PatchPair:
        patch = after or before
        assert patch
        pair = PatchPair(
            id=patch.id,
            name=patch.name,
            subject=patch.subject,
            change="same" if before and after else "dropped" if before else "added",
            old_commit=before.commit if before else None,
            new_commit=after.commit if after else None,
            dropped=None if after else dropped.get(patch.id),
            guesses=_rules(guess for guess in new.guesses if guess.patch == patch.id),
        )
        if not before or not after:
            return pair
        was, now = found[before.commit], found[after.commit]
        same_words = (was.author_name, was.message) == (now.author_name, now.message)
        if same_words and whole.get(was.oid) == whole.get(now.oid):
            return pair
        change = "context" if same_words and bare.get(was.oid) == bare.get(now.oid) else "changed"
        diff = diffs.range_diff(repo, was, now)
        return pair.replacing(change=change, diff=diff)

    return [compare(before, after) for before, after in pairs]


def _rules(guesses: Iterable[Guess]) -> dict[str, str]:
    return {path: rule for guess in guesses for path, rule in guess.rules.items()}


def _paired(old: list[Patch], new: list[Patch]) -> list[tuple[Patch | None, Patch | None]]:
    """In the new order, with each dropped patch after the one that it followed."""
    olds, kept = {patch.id: patch for patch in old}, {patch.id for patch in new}
    gone_after: dict[str | None, list[tuple[Patch | None, Patch | None]]] = {}
    previous = None
    for patch in old:
        if patch.id in kept:
            previous = patch.id
        else:
            gone_after.setdefault(previous, []).append((patch, None))
    pairs = gone_after.get(None, [])
    for patch in new:
        pairs += [(olds.get(patch.id), patch), *gone_after.get(patch.id, [])]
    return pairs


_SIGNS: dict[str, tuple[Style, str, str]] = {
    "same": ("dim", "=", "the same"),
    "context": ("cyan", "~", "with other context only"),
    "changed": ("yellow", "!", "changed"),
    "dropped": ("red", "<", "dropped"),
    "added": ("green", ">", "added"),
}


EXPLAINED = {str(rule): words for rule, words in EXPLANATIONS.items()}


def show(out: Terminal, result: RangeDiff) -> Hints:
    counts = Counter[str](pair.change for pair in result.patches)
    tally = ", ".join(
        f"{counts[change]} {words}" for change, (_, _, words) in _SIGNS.items() if counts[change]
    )
    if result.only_guessed:
        out.line(f"Guesses that wait for a review: {len(result.patches) or 'none'}.")
    else:
        out.line(f"Against the series before '{result.summary}': {tally or 'no patches'}.")
    everything = result.all or len(result.patches) <= lists.SCREEN
    shown = [
        each
        for each in result.patches
        if everything or each.guesses or each.change not in ("same", "context")
    ]
    out.gap()
    for pair in shown:
        _pair(out, pair)
    hints = []
    if shown != result.patches:
        hints.append((command_line("range-diff", "--all"), "to list the other patches too"))
    guessed = any(pair.guesses for pair in result.patches)
    return hints + (lists.REVIEW_GUESSES[result.only_guessed :] if guessed else [])


def _show_resolutions(out: Terminal, files: list[ResolvedFile]) -> None:
    kept = {"fork": "kept as the fork had it", "upstream": "as upstream has it", "edited": "edited"}
    titles = [f"{f.path}: {'conflict' if f.conflict else 'no conflict'}, {kept[f.kept]}" for f in files]
    out.labelled("resolved", titles, len(titles))
    for title, file in zip(titles, files, strict=True):
        if file.diff:
            out.paragraph("    ", ("bold", title))
            out.diff(file.diff, "    ")


def _pair(out: Terminal, pair: PatchPair) -> None:
    style, sign, _ = _SIGNS[pair.change]
    old, new = ((oid or "-" * 10)[:10] for oid in (pair.old_commit, pair.new_commit))
    why = ""
    if pair.dropped:
        taker = pair.dropped.upstream_commit
        why = f" (upstream took it in {taker[:10]})" if taker else f" ({pair.dropped.reason})"
    out.line((style, f"{old} {sign} {new} {pair.name}"), why)
    out.labelled("guessed", [f"{path}: {EXPLAINED.get(rule, rule)}" for path, rule in pair.guesses.items()])
    out.text("agent said", pair.explanation)
    if pair.resolutions:
        _show_resolutions(out, pair.resolutions)
    elif pair.diff and (pair.change != "context" or pair.guesses):
        out.diff(pair.diff, "    ")
    if pair.corrections:
        out.line(("yellow", "    The patch has changed since that guess:"))
        out.diff(pair.corrections, "    ")
