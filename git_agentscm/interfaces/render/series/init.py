from git_agentscm.git.errors import command_line, count
from git_agentscm.interfaces.render import lists
from git_agentscm.interfaces.terminal import Terminal
from git_agentscm.series.commands.init.command import InitResult


def init(out: Terminal, result: InitResult) -> lists.Hints:
    patches, base = count(len(result.patches), "patch"), lists.at(result.base, result.base_name)
    verb = out.did("Adopted", "Would adopt") if result.created else out.did("Fetched", "Would fetch")
    if result.created:
        out.line(f"{verb} {patches} of ", ("bold", result.branch), f" on {base}.")
    elif result.hydrated:
        out.line(f"{verb} the series of ", ("bold", result.branch), f": {patches} on {base}.")
    else:
        out.line(
            ("bold", result.branch), f" {'has' if result.changed else 'already has'} {patches} on {base}."
        )
    added = f" (new remote: {result.upstream_url})" if result.added_remote else ""
    lists.labelled(out, "upstream", [result.upstream + added])
    remote = result.downstream_remote
    lists.labelled(out, "publishes to", [f"{remote}/{result.downstream_branch}" if remote else "nowhere yet"])
    if result.recovery_tags:
        lists.labelled(out, "recovery", [count(len(result.recovery_tags), "tag")])
    lists.labelled(out, "generated", result.generated_paths, limit=4)
    if result.merges:
        kept = "; `rebase` takes upstream by another" if result.method == "merge" else ""
        lists.labelled(out, "merges", [f"{result.merges}{kept}"])
    return [
        (command_line("patch", "list"), "to see the patches"),
        (command_line("rebase", "-n"), "to forecast a rebase on upstream's tip"),
    ]
