"""The text for a request, and for a list of requests."""

from git_agentscm.commands.pr._offers import Offered, OfferPlan
from git_agentscm.core import lists
from git_agentscm.core.terminal import Hints, Part, Style, Terminal
from git_agentscm.forge.provider import dialect
from git_agentscm.forge.records import BoundEvidence
from git_agentscm.forge.views import External, ForgeCheck, RequestDetail, RequestItem
from git_agentscm.git.errors import command_line

_STYLES: dict[str, Style] = {"open": "green", "merged": "cyan", "promoted": "cyan", "uncertain": "yellow"}
_VERBS = {"created": "Opened", "adopted": "Found", "updated": "Updated", "unchanged": "Nothing is new for"}


def show_plan(out: Terminal, plan: OfferPlan) -> None:
    what = {
        "create": "Would open a request",
        "update": f"Would update {plan.publication}, if it is still open,",
        "search": f"Would only search for {plan.publication}, which is uncertain,",
        "none": f"{plan.publication} has ended, so nothing would be opened",
    }[plan.action]
    out.line(f"{what} in {plan.repository}, from ", ("bold", plan.branch), f" into {plan.base}: {plan.title}")
    out.text("commit", plan.head[:10])
    out.labelled("evidence", list(map(_evidence, plan.evidence)) or ["none"])
    lists.effects(out, plan)


def show_request(out: Terminal, result: RequestDetail) -> Hints:
    if isinstance(result, Offered):
        out.line(f"{_VERBS[result.action]} ", ("bold", _name(result)), f": {result.title}")
        return _facts(out, result)
    out.line(("bold", _name(result)), " ", _state(result), f": {result.title}")
    again = command_line("pr", "status", str(result.number), "--refresh")
    asking = [(again, f"to ask the forge; this is as of {result.observed_at}")] if result.number else []
    return _facts(out, result) or asking


def rows(out: Terminal, items: list[RequestItem]) -> None:
    if not items:
        out.line("No requests found.")
    out.table([(_name(e), _state(e), f"{e.branch} into {e.repository}:{e.base}", e.title) for e in items])


def _name(item: RequestItem) -> str:
    return f"{dialect(item.provider).number_sign}{item.number}" if item.number else item.id


def _state(item: RequestItem) -> Part:
    return _STYLES.get(item.state, "red"), "draft" if item.draft else item.state


def _evidence(each: BoundEvidence) -> str:
    assurance = f" ({each.assurance})" if each.assurance else ""
    return f"{each.name} {each.state}{assurance}" + (", a gate" if each.required else "")


def _facts(out: Terminal, found: RequestDetail) -> Hints:
    out.text("url", found.url)
    out.text("branch", f"{found.branch} into {found.base} of {found.repository}, {_state(found)[1]}")
    commit = found.head[:10]
    if found.forge_head and found.forge_head != found.head:
        commit += f"; the forge has {found.forge_head[:10]}, which this evidence does not cover"
    out.text("commit", commit)
    out.labelled("evidence", list(map(_evidence, found.evidence)) or ["none"])
    out.text("reason", found.reason)
    if found.forge_check:
        _check(out, found.forge_check)
    if found.external:
        _external(out, found.external)
    if found.state == "uncertain":
        return [
            (command_line("pr", "recover", found.id), "to search the forge for it"),
            (command_line("pr", "abandon", found.id), "to allow a new request, if the forge has none"),
        ]
    if found.lease and found.state == "open":  # A request that only names a conflict has none.
        promote = command_line("pr", "promote", "--expect", found.head[:12])
        return [(promote, "once it is reviewed, and no patch waits")]
    if found.state == "closed":
        return [(command_line("pr", "abandon", found.id), "to allow a new request for this commit")]
    return []


def _check(out: Terminal, check: ForgeCheck) -> None:
    if check.enabled or check.state:
        last = f"{check.state}, {check.posting}" if check.state else "none posted"
        stale = [f"{commit[:10]} may still show a success" for commit in check.success_may_be_visible]
        out.labelled("status", [f"{last}; branch protection is unverified", *stale])
    groups = check.merge_queue.groups if check.merge_queue else []
    rows = [
        f"{g.group_sha[:10]} {g.ended_reason or 'queued'}; status {g.state or 'not posted'}"
        + (f"; behind {', '.join(f'#{number}' for number in g.stacked_on)}" if g.stacked_on else "")
        for g in groups
    ]
    out.labelled("merge queue", rows)


def _external(out: Terminal, found: External) -> None:
    said = {
        "unobserved": "its runs have not been read",
        "incomplete": "only some of its runs could be read",
        "observed": "no run or deployment was found, which is not a success"
        if not found.ci and not found.deployments
        else "these ran after the merge, and do not count as evidence",
    }[found.state]
    out.text("merged as", f"{found.merge_commit[:10]}; {said}")
    out.labelled("runs", [f"{run.outcome:<10} {run.name or run.run_id}" for run in found.ci])
    out.labelled("deployments", [f"{e.outcome:<10} {e.environment or e.run_id}" for e in found.deployments])
