from git_agentscm.git.errors import count
from git_agentscm.interfaces.render import lists
from git_agentscm.interfaces.terminal import Terminal
from git_agentscm.series.commands.export import ExportResult


def export(out: Terminal, result: ExportResult) -> None:
    verb = out.did("Wrote", "Would write")
    what, patches = "a mailbox" if result.kind == "mbox" else "a folder", count(len(result.patches), "patch")
    if result.changed or result.removed:
        out.line(f"{verb} {patches} as {what}: ", ("bold", result.path))
    else:
        out.line(("bold", result.path), f" is up to date, with {patches}.")
    changed = result.changed if result.changed != result.files else []
    for label, paths in (("changed", changed), ("removed", result.removed)):
        lists.labelled(out, label, [path.removeprefix(f"{result.path}/") for path in paths], 10)
    lists.labelled(out, "applies to", [result.base[:10]])
