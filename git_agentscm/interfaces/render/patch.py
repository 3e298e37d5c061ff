from git_agentscm.interfaces.render import lists
from git_agentscm.interfaces.terminal import Terminal
from git_agentscm.series.commands.patch import PatchList, PatchShow


def patch_list(out: Terminal, result: PatchList) -> None:
    if not result.patches:
        out.line(f"{result.branch} has no patches on {lists.at(result.base, result.base_name)}.")
    width = max((len(patch.name) for patch in result.patches), default=0)
    for patch in result.patches:
        out.line(("yellow", patch.commit[:10]), " ", ("bold", patch.name.ljust(width)), "  ", patch.subject)


def patch_show(out: Terminal, result: PatchShow) -> None:
    out.line(("bold", result.name), f" (patch {result.position}, id {result.id})")
    out.line("Commit: ", ("yellow", result.commit))
    out.line("Author: ", result.author)
    out.line("Date:   ", result.author_date)
    out.line()
    for row in result.message.rstrip().split("\n"):
        out.line("    ", row.removesuffix("\r"))
    out.gap()
    lists.diff(out, result.diff)
