from git_agentscm.git.errors import count
from git_agentscm.interfaces.render import lists
from git_agentscm.interfaces.render.series import restack
from git_agentscm.interfaces.terminal import Terminal
from git_agentscm.series.commands.documents import ContractResult


def contract_edit(out: Terminal, result: ContractResult) -> None:
    has = out.did("has", "would have")
    out.line(f"The series {has} {count(len(result.required_text), 'required text')}.")
    lists.some(out, [f"{each.path}: {each.contains}" for each in result.required_text], "    ")
    restack.done(out, result)
