"""Show which patches another branch has the same, otherwise or not at all."""

from collections import Counter
from typing import Literal

from git_agentscm.core import lists
from git_agentscm.core.command import Arguments, Context, Findings
from git_agentscm.core.declarations import argument, flag
from git_agentscm.core.terminal import Hints, Terminal
from git_agentscm.git import commits, diffs
from git_agentscm.git.errors import command_line
from git_agentscm.series.model import current, siblings
from git_agentscm.series.model.record import Patch
from git_agentscm.series.rewrite import upstreamed
from git_agentscm.store.model import Model, Oid, Word


class CompareArguments(Arguments):
    branch: Word = argument(..., "BRANCH", "The branch to compare this one with.")
    all: bool = flag("Also show the patches that are the same.")


class ComparedPatch(Model):
    """`same` means the same lines added and removed, wherever in the files. `diff` says how one `differs`.

    One that is `in_base_here` is a patch only there, and this branch's base has its change.
    """

    name: str
    state: Literal["same", "differs", "only_here", "only_there", "in_base_here", "in_base_there"]
    subject: str
    here: Oid | None
    there: Oid | None
    diff: str = ""


class BranchComparison(Findings):
    branch: str
    other: str
    all: bool
    patches: list[ComparedPatch]

    @property
    def failing(self) -> bool:
        """If some patch differs, or one branch lacks its change."""
        return any(patch.state in ("differs", "only_here", "only_there") for patch in self.patches)


def run(ctx: Context, args: CompareArguments) -> BranchComparison:
    """Patches are paired by their ids, and otherwise as after plain git has rewritten them. The other branch
    needs no series of its own.
    """
    repo, now = ctx.repo, current.load(ctx)
    other = siblings.of(ctx, args.branch, now).series
    ours, theirs = ([p for p in each.patches if not each.is_bookkeeping(p)] for each in (now.series, other))
    twins = siblings.paired(repo, theirs, ours)
    ids = diffs.patch_ids(repo, [patch.commit for patch in (*ours, *theirs)], context=0)
    only_ours = [patch for patch in ours if patch.id not in twins]
    only_theirs = [patch for patch in theirs if patch not in twins.values()]
    in_base = dict.fromkeys(upstreamed.in_base(repo, now.series.base, only_ours, other.base), "in_base_there")
    in_base |= dict.fromkeys(
        upstreamed.in_base(repo, other.base, only_theirs, now.series.base), "in_base_here"
    )

    def compared(here: Patch | None, there: Patch | None) -> ComparedPatch:
        patch = here or there
        assert patch
        found = ComparedPatch(
            name=patch.name,
            subject=patch.subject,
            state="same" if here and there else "only_here" if here else "only_there",
            here=here.commit if here else None,
            there=there.commit if there else None,
        )
        if not here or not there:
            return found.replacing(state=in_base.get(patch.id, found.state))
        if ids.get(here.commit) == ids.get(there.commit):
            return found
        old, new = commits.read_many(repo, [there.commit, here.commit])
        return found.replacing(state="differs", diff=diffs.range_diff(repo, old, new))

    patches = [compared(patch, twins.get(patch.id)) for patch in ours]
    patches += [compared(None, patch) for patch in only_theirs]
    return BranchComparison(branch=now.binding.branch, other=args.branch, all=args.all, patches=patches)


def show(out: Terminal, result: BranchComparison) -> Hints:
    words = {
        "differs": "differ",
        "only_here": f"only on {result.branch}",
        "only_there": f"only on {result.other}",
        "in_base_here": f"in the base of {result.branch}",
        "in_base_there": f"in the base of {result.other}",
        "same": "the same",
    }
    counts = Counter[str](patch.state for patch in result.patches)
    tally = ", ".join(f"{counts[state]} {said}" for state, said in words.items() if counts[state])
    out.line(("bold", result.branch), f" against {result.other}: {tally or 'no patches'}.")
    for state in words:
        for patch in (each for each in result.patches if each.state == state):
            if state != "same" or result.all or len(result.patches) <= lists.SCREEN:
                out.line(
                    ("dim" if state == "same" else "yellow", f"{state.replace('_', ' '):<14}"),
                    ("bold", patch.name),
                    f"  {patch.subject}",
                )
                out.diff(patch.diff, "    ")
    first = {patch.state: f"{result.other}:{patch.name}" for patch in reversed(result.patches)}
    hints = []
    if "only_there" in first:
        hints.append((command_line("patch", "pick", first["only_there"]), "to bring one over"))
    if "differs" in first:
        hints.append(
            (command_line("patch", "pick", "--update", first["differs"]), "to bring a newer version")
        )
    return hints
