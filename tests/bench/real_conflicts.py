"""How often the first suggestion is what a project's maintainers made of a real conflict.

    real_conflicts.py releases CLONE TAG TAG...    a fork's patches, from each release to the next
    real_conflicts.py merges CLONE REV             the merges in a history that conflict; --newest N of them

Each conflict is made with plain git in a worktree of its own, and `git agentscm resolve` is asked about it.
With --in-memory the rules are called directly, which is quicker and measures no time. If mergiraf is on PATH,
it gets the same conflicts. This needs git 2.40, and writes objects into CLONE.
"""

import argparse
import json
import shutil
import statistics
import tempfile
from collections import Counter
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

from harness import run, seconds

from git_agentscm.git import commits
from git_agentscm.git.merging.merge import Merger
from git_agentscm.git.repository import Repository
from git_agentscm.resolve.advice import Adviser

WHO = ("-c", "user.name=Bench", "-c", "user.email=bench@example.com", "-c", "rerere.enabled=false")


class Case(NamedTuple):
    verb: str
    ours: str
    theirs: str
    answer: str


def patches(clone, tag):
    """By subject, those above the merge with which the fork begins each release anew."""
    start = run(
        clone, "git", "log", "--first-parent", "-1", "--format=%H", "--grep=^Start the merging-rebase", tag
    )
    rows = [
        row.partition(" ")
        for row in run(clone, "git", "log", "--no-merges", "--format=%H %s", f"{start}..{tag}").split("\n")
    ]
    uses = Counter(subject for _, _, subject in rows)
    return {subject: commit for commit, _, subject in rows if uses[subject] == 1}


def cases(repo, kind, revisions):
    if kind == "merges":
        for row in repo.rows("rev-list", "--parents", "--min-parents=2", "--max-parents=2", *revisions):
            answer, ours, theirs = row.split()
            yield Case("merge", ours, theirs, answer)
        return
    for old, new in pairwise(patches(repo.cwd, tag) for tag in revisions):
        for subject in sorted(old.keys() & new.keys()):
            yield Case("cherry-pick", commits.read(repo, new[subject]).parents[0], old[subject], new[subject])


def in_memory(repo, merger, case):
    """The merge, and the commit that it began from."""
    if case.verb == "cherry-pick":
        patch = commits.read(repo, case.theirs)
        return merger.pick(patch, commits.tree_of(repo, case.ours)), patch.parents[0]
    base = run(repo.cwd, "git", "merge-base", case.ours, case.theirs, check=False)
    return merger.of_commits(case.ours, case.theirs) if base else None, base


def from_rules(repo, merge, base):
    """For each file, the rule and the blob of its first suggestion; None if it is open."""
    found = {}
    for advice in Adviser(repo, merge, base).advise():
        found[advice.path] = None
        for rules, files, *_ in advice.candidates[:1]:
            found[advice.path] = rules[0], files[advice.path] and files[advice.path].oid
    return found


def from_command(place, case, times):
    run(place, "git", "checkout", "--force", "--detach", case.ours)
    run(place, "git", *WHO, case.verb, case.theirs, check=False)
    took, said = seconds(place, "git", "agentscm", "resolve", "--json")
    times.append(took)
    run(place, "git", case.verb, "--abort", check=False)
    files = json.loads(said)["result"]["files"]
    return {f["path"]: next(((s["rule"], s["blob"]) for s in f["suggestions"]), None) for f in files}


def from_mergiraf(repo, merge):
    found = dict.fromkeys(merge.conflicts)
    for path, stages in merge.conflicts.items():
        if len(stages) == 3:
            files = [repo.scratch / f"{stage}{Path(path).suffix}" for stage in stages]
            for file, entry in zip(files, stages.values(), strict=True):
                file.write_bytes(repo.objects.read(entry.oid))
            if (
                run(repo.scratch, "mergiraf", "merge", "--git", *map(str, files), "-p", path, check=False)
                is not None
            ):
                found[path] = "mergiraf", repo.objects.write("blob", files[1].read_bytes())
    return found


def verdict(repo, proposed, committed):
    if proposed == committed:
        return "same"
    if not proposed or not committed:
        return "differs"
    one, other = (
        sorted(filter(bytes.strip, repo.objects.read(oid).splitlines())) for oid in (proposed, committed)
    )
    return "reordered" if one == other else "differs"


class Score:
    def __init__(self, name):
        self.name, self.conflicts, self.rules = name, Counter(), Counter()

    def add(self, repo, case, found):
        verdicts = []
        for path, first in found.items():
            if first:
                answer = repo.objects.info(f"{case.answer}:{path}")
                verdicts.append(verdict(repo, first[1], answer and answer.oid))
                self.rules[first[0], verdicts[-1]] += 1
        whole = next((each for each in ("differs", "reordered") if each in verdicts), "same")
        self.conflicts[whole if found and len(verdicts) == len(found) else "open"] += 1

    def show(self):
        total = self.conflicts.total()
        complete = total - self.conflicts["open"]
        print(f"{self.name}: {total} conflicts, {complete} complete proposals")
        for title, same in (
            ("byte for byte", self.conflicts["same"]),
            ("but for order and blank lines", self.conflicts["same"] + self.conflicts["reordered"]),
        ):
            print(
                f"  {title}: {same} are the maintainer's answer ({same / total:.0%}), "
                f"and {complete - same} proposals differ ({(complete - same) / max(complete, 1):.0%})"
            )
        for rule in sorted({rule for rule, _ in self.rules}):
            counts = (f"{self.rules[rule, each]:4} {each}" for each in ("same", "reordered", "differs"))
            print(f"  files by {rule:<14}", *counts)


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("kind", choices=["releases", "merges"])
    parser.add_argument("clone", type=Path)
    parser.add_argument("revisions", nargs="+")
    parser.add_argument("--in-memory", action="store_true")
    parser.add_argument("--newest", type=int)
    args, times = parser.parse_args(), []
    ours, peer = Score("git agentscm"), Score("mergiraf") if shutil.which("mergiraf") else None
    with Repository(args.clone.resolve()) as repo, tempfile.TemporaryDirectory() as folder:
        merger, place = Merger(repo), Path(folder)
        if not args.in_memory:
            run(place, "git", "clone", "--shared", "--no-checkout", str(repo.common_dir), ".")
        for case in cases(repo, args.kind, args.revisions):
            if ours.conflicts.total() == args.newest:
                break
            merge, base = in_memory(repo, merger, case)
            if merge and merge.conflicts:
                ours.add(
                    repo,
                    case,
                    from_rules(repo, merge, base) if args.in_memory else from_command(place, case, times),
                )
                if peer:
                    peer.add(repo, case, from_mergiraf(repo, merge))
    for score in filter(None, (ours, peer)):
        score.show()
    if times:
        print(
            f"`resolve` took {statistics.median(times):.2f} s in the median, and at most {max(times):.2f} s."
        )


if __name__ == "__main__":
    main()
