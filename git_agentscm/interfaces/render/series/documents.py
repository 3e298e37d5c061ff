from git_agentscm.git.errors import count
from git_agentscm.interfaces.render import lists
from git_agentscm.interfaces.render.series import restack
from git_agentscm.interfaces.terminal import Terminal
from git_agentscm.series.commands.documents import DocumentsResult


def documents(out: Terminal, result: DocumentsResult) -> lists.Hints:
    if out.planning:
        out.line(f"Would change {count(len(result.generated_paths), 'generated file')}.")
    elif result.documents is None:
        out.line("The series keeps no documents.")
        return restack.done(out, result.model_copy(update={"generated_paths": []}))
    else:
        out.line("The documents are " + ("now" if result.recovery_tag else "already") + " up to date.")
    return restack.done(out, result)
