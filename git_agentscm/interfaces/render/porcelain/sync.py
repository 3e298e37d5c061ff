from git_agentscm.git.errors import command_line, count
from git_agentscm.interfaces.render import lists
from git_agentscm.interfaces.render.series import restack
from git_agentscm.interfaces.terminal import Terminal
from git_agentscm.porcelain.sync.command import SyncResult


def sync(out: Terminal, result: SyncResult) -> lists.Hints:
    _news(out, result)
    received = [f"{result.resolutions_received} received"] if result.resolutions_received else []
    if traffic := ", ".join([*received, *(["yours sent"] if result.resolutions_sent else [])]):
        lists.labelled(out, "resolutions", [traffic])
    lists.findings(out, result.check.findings if result.check else [])
    restack.stop(out, result.stops_at)
    if result.leaving:
        lists.leaving(out, result.leaving)
    return [(command_line("publish"), "to publish your side")] if result.unpublished else []


def _news(out: Terminal, facts: SyncResult) -> None:
    verb = out.did("Took in", "Would take in")
    series = facts.series
    if series is None:
        moved = any(each.received or each.sent or each.unsent or each.unreadable for each in facts.records)
        moved |= bool(facts.conversations and (facts.conversations.sent or facts.conversations.received))
        done = f"{out.did('Synced', 'Would sync')} with {facts.remote}."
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
        going = out.did("went", "would go")
        rows = [
            f"{count(number, 'event')} of {work} {going} to {said.remote}"
            for work, number in said.sent.items()
        ]
        lists.labelled(
            out, "conversation", rows + [f"of {work}, from {said.remote}" for work in said.received]
        )
    for each in facts.records:
        words = {
            out.did("received", "to receive"): each.received,
            out.did("sent", "to send"): each.sent,
            "not sent": each.unsent,
        }
        if traffic := ", ".join(word for word, happened in words.items() if happened):
            lists.labelled(out, each.kind, [traffic + (f" ({each.repository})" if each.repository else "")])
