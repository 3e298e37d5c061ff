"""The short text beside a result: our own words, numbers and codes, and nothing that others wrote."""

import re
from collections import Counter
from collections.abc import Iterable
from typing import Any

from git_agentscm.git.errors import count

Data = dict[str, Any]


def tally(words: Iterable[str]) -> str:
    return ", ".join(f"{number} {word}" for word, number in Counter(words).items()) or "none"


def those(items: Iterable[Data], flag: str) -> int:
    return sum(each[flag] for each in items)


def record_id(text: str) -> str:
    """Another clone can have given a record any name."""
    return text if re.fullmatch(r"[a-z]{3}_[0-9a-f]{12}", text) else "in the result"


def of_run(run: Data) -> str:
    rows = [
        f"{gate['id']}: {gate['state']}"
        + (" [self-reported]" if gate["state"] == "passed" and gate["assurance"] == "self_reported" else "")
        for gate in run["gates"]
    ]
    blocked = f"Finishing is {'blocked' if run['finishing_blocked'] else 'not blocked'}."
    return "\n".join([*rows, *([f"Next: {run['next_action']}"] if run["next_action"] else []), blocked])


def of_draft(draft: Data) -> str:
    state = f"{draft['status']}, {draft['coordination']['freshness']}, version {draft['version']}"
    return f"The draft {record_id(draft['draft_id'])} is {state}."


def of_work(work: Data) -> str:
    return f"The work {record_id(work['id'])} is {work['state']}, in generation {work['generation']}."


def of_documents(data: Data) -> str:
    found = data.get("items") or data.get("documents", [])
    drafts = sum(each["source"] == "draft" for each in found)
    more = " More follow." if data.get("has_more") else ""
    return f"{count(len(found), 'document')}, {drafts} with unreviewed text.{more}"


def of_series(data: Data) -> str:
    status, forecast = data["status"], data["forecast"]
    return (
        f"{count(status['patch_count'], 'patch')}, and {'one is' if status['active'] else 'none is'} active."
        + (" An operation is not finished." if status["operation"] else "")
        + (f" A rebase: {tally(each['fate'] for each in forecast['patches'])}." if forecast else "")
    )
