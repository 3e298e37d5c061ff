from git_agentscm.git.errors import count
from git_agentscm.interfaces.render import lists
from git_agentscm.interfaces.terminal import Terminal
from git_agentscm.series.commands.export import Exported, ExportPlan


def export(out: Terminal, result: Exported, verb: str = "Wrote") -> None:
    what = "a mailbox" if result.kind == "mbox" else "a folder"
    out.line(f"{verb} {count(len(result.patches), 'patch')} as {what}: ", ("bold", result.path))
    if result.kind != "mbox" and result.changed != result.files:
        for label, paths in (("changed", result.changed or ["nothing"]), ("removed", result.removed)):
            lists.labelled(out, label, [path.removeprefix(f"{result.path}/") for path in paths], 10)
    lists.labelled(out, "applies to", [result.base[:10]])


def export_plan(out: Terminal, plan: ExportPlan) -> None:
    export(out, plan, "Would write")
