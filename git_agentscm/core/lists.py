"""Pieces that several results show alike."""

import re
from collections.abc import Mapping, Sequence

from git_agentscm.core import times
from git_agentscm.core.command import Effects
from git_agentscm.core.terminal import Hints, Part, Style, Terminal
from git_agentscm.git.error_details import CheckRun, DraftConflict, Finding
from git_agentscm.git.errors import command_line, count
from git_agentscm.git.text import shell_word

# A series of up to this many patches is shown whole.
SCREEN = 20
_STATES: dict[str, Style] = {"passed": "green", "done": "green", "active": "green", "failed": "red"}
REVIEW_GUESSES = [
    (command_line("range-diff", "--guessed"), "to read the guesses"),
    (command_line("resolve", "--reviewed", "--all"), "after reading them, so that they can be published"),
]


def at_a_conflict(kind: str, skip_drops: str | None) -> Hints:
    purposes = {
        "resolve": "to see the conflict, and any suggestions",
        "rebase --continue": "once the files are resolved and added",
    }
    if skip_drops:
        purposes["rebase --skip"] = f"to drop {skip_drops}" + (
            "; with --disable, to keep it for later" if skip_drops.startswith("the whole") else ""
        )
    purposes["rebase --abort"] = f"to go back to before the {kind}"
    return [(command_line(*verb.split()), purpose) for verb, purpose in purposes.items()]


def remedy(status: str | None, answer: str | None = None) -> str:
    """What to add to a path that is in conflict."""
    if answer:
        return f"  (has the standing answer resolve.{answer})"
    return {"recorded": "  (has a recorded resolution)", "suggested": "  (has a suggestion)"}.get(
        status or "", ""
    )


def with_remedies(
    paths: Sequence[str], recorded: Sequence[str], suggested: Sequence[str], answers: Mapping[str, str] = {}
) -> list[str]:
    """Those that have none come first, since a long list is cut."""
    statuses = dict.fromkeys(suggested, "suggested") | dict.fromkeys(recorded, "recorded")
    ordered = sorted(paths, key=lambda path: path in statuses or path in answers)
    return [path + remedy(statuses.get(path), answers.get(path)) for path in ordered]


def at(commit: str, name: str | None) -> str:
    return f"{name} ({commit[:10]})" if name and not commit.startswith(name) else commit[:10]


def few(names: Sequence[str], limit: int = 3) -> str:
    return ", ".join(names[:limit]) + (f" and {len(names) - limit} more" if len(names) > limit else "")


def next_page(cursor: str | None) -> Hints:
    return [(f"--cursor {shell_word(cursor)}", "for the next page")] if cursor else []


def draft_conflicts(out: Terminal, found: Sequence[DraftConflict]) -> None:
    words = {
        "content": "both changed the same lines",
        "path": "each gave it another path",
        "existence": "one deleted it, and the other changed it",
        "occupied_path": "something else is now at its path",
    }
    out.labelled("conflicts", [f"{each.path}: {words[each.kind]}" for each in found], 50)


def commits(out: Terminal, label: str, subjects: Mapping[str, str]) -> None:
    out.labelled(label, [f"{oid[:10]} {subject}" for oid, subject in subjects.items()], limit=4)


def conflict(
    out: Terminal, paths: Sequence[str], changed: Mapping[str, str], similar: Mapping[str, str]
) -> None:
    out.labelled("in", paths)
    commits(out, "changed by", changed)
    commits(out, "similar to", similar)


def findings(out: Terminal, found: Sequence[Finding]) -> None:
    for finding in found:
        code: Part = ("red" if finding.severity == "error" else "yellow", finding.code)
        out.line("  ", code, "  ", ("bold", finding.subject), " ", finding.message)
        out.some([*finding.paths, *output_rows(finding.output)[-15:]], "      ", 35)


def output_rows(output: str) -> list[str]:
    """A command's output without its colours."""
    return re.sub(r"\x1b\[[0-9;]*[mK]", "", output).splitlines()


def state(word: str) -> Part:
    return _STATES.get(word, "yellow"), word


def check_runs(out: Terminal, runs: Sequence[CheckRun], unrun: str = "not run") -> None:
    def how(run: CheckRun) -> str:
        done = f"reused: {run.reused.replace('_', ' ')}" if run.reused else f"{run.seconds} s"
        flaky = f", after {count(run.earlier_failures, 'failure')}" if run.earlier_failures else ""
        flaky += " (flaky)" if run.flaky else ""
        return f"{run.assurance}, {done}{flaky}" if run.record else ""

    out.table(
        [
            (
                state(run.result if run.record else unrun),
                ("bold", run.name),
                f"{run.commit[:10]} {run.subject[:50]}" if run.commit and run.subject else "",
                ("dim", how(run)),
            )
            for run in runs
        ]
    )


def lease(out: Terminal, holder: str, paths: Sequence[str], reason: str, expires_at: str) -> None:
    out.line("  ", ("bold", holder), f" until {expires_at} ({times.remaining(expires_at)})")
    out.labelled("holds", paths)
    out.labelled("reason", [reason] if reason else [])


def effects(out: Terminal, plan: Effects) -> None:
    out.paragraph("Nothing was changed." + (" This would:" if plan.ref_updates or plan.writes else ""))
    for update in plan.ref_updates:
        verb = "create" if not update.old else "delete" if not update.new else "move"
        out.line(f"  {verb} {update.ref}", f" to {update.new[:10]}" if update.old and update.new else "")
    for written in plan.writes:
        out.line(f"  write {written}")
