from git_agentscm.git.errors import count
from git_agentscm.interfaces.render import lists
from git_agentscm.interfaces.render.series import restack
from git_agentscm.interfaces.terminal import Terminal
from git_agentscm.series.commands.documents import DocumentsPlan, DocumentsResult


def documents(out: Terminal, result: DocumentsResult) -> lists.Hints:
    if result.documents is None:
        out.line("The series keeps no documents.")
        return restack.done(out, result.model_copy(update={"generated_paths": []}))
    out.line("The documents are " + ("now" if result.recovery_tag else "already") + " up to date.")
    return restack.done(out, result)


def documents_plan(out: Terminal, plan: DocumentsPlan) -> None:
    out.line(f"Would change {count(len(plan.generated_paths), 'generated file')}.")
    restack.planned(out, plan)
