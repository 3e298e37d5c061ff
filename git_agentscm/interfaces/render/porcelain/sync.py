from git_agentscm.git.errors import command_line, count
from git_agentscm.interfaces.render import lists
from git_agentscm.interfaces.render.series import restack
from git_agentscm.interfaces.terminal import Terminal
from git_agentscm.porcelain.sync.command import Synced, SyncPlan, SyncResult


def sync(out: Terminal, result: SyncResult) -> lists.Hints:
    _news(out, result, "Took in")
    received = [f"{result.resolutions_received} received"] if result.resolutions_received else []
    if traffic := ", ".join([*received, *(["yours sent"] if result.resolutions_sent else [])]):
        lists.labelled(out, "resolutions", [traffic])
    lists.findings(out, result.check.findings if result.check else [])
    return [(command_line("publish"), "to publish your side")] if result.unpublished else []


def sync_plan(out: Terminal, plan: SyncPlan) -> None:
    _news(out, plan, "Would take in")
    restack.stop(out, plan.stops_at)
    lists.leaving(out, plan.leaving)
    lists.effects(out, plan)


def _news(out: Terminal, facts: Synced, verb: str) -> None:
    series = facts.series
    if series is None:
        moved = any(each.received or each.sent or each.unsent or each.unreadable for each in facts.records)
        moved |= bool(facts.conversations and (facts.conversations.sent or facts.conversations.received))
        done = f"{'Synced' if verb == 'Took in' else 'Would sync'} with {facts.remote}."
        out.line(done if moved else f"The records are the same here as on {facts.remote}.")
    elif series.up_to_date:
        out.line(f"{facts.remote} has nothing new for ", ("bold", series.branch), ".")
    else:
        out.line(f"{verb} what {facts.remote} has for ", ("bold", series.branch), ".")
        lists.labelled(out, "new base", [series.new_base[:10]] if series.new_base else [])
        for label in ("arrived", "changed", "disabled", "removed"):
            lists.labelled(out, label, getattr(series, label), limit=10)
        lists.labelled(out, "renamed", [f"{old} to {new}" for old, new in series.renamed.items()], limit=10)
    if said := facts.conversations:
        going = "went" if verb == "Took in" else "would go"
        rows = [
            f"{count(number, 'event')} of {work} {going} to {said.remote}"
            for work, number in said.sent.items()
        ]
        lists.labelled(
            out, "conversation", rows + [f"of {work}, from {said.remote}" for work in said.received]
        )
    for each in facts.records:
        words = ("received", "sent") if verb == "Took in" else ("to receive", "to send")
        traffic = (
            ([words[0]] if each.received else [])
            + ([words[1]] if each.sent else [])
            + (["not sent"] if each.unsent else [])
        )
        lists.labelled(
            out,
            each.kind,
            [", ".join(traffic) + (f" ({each.repository})" if each.repository else "")] if traffic else [],
        )
