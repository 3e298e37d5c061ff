"""Choose the documents that this project uses."""

import tomlkit

from git_agentscm.changes.review import rules
from git_agentscm.core import globs, policy
from git_agentscm.core.command import Arguments, Context, Effects, Write
from git_agentscm.core.declarations import argument, option
from git_agentscm.core.terminal import Hints, Terminal
from git_agentscm.git.errors import git_command, invalid, unmet
from git_agentscm.memory import view
from git_agentscm.store.model import Model, Word

_BOM = "\ufeff"


class MemorySelectArguments(Arguments):
    add: list[Word] = argument([], "PATTERN", "Paths, folders, globs or ids to use.", max_length=1000)
    remove: list[Word] = option(
        [], "PATTERN", "Take this entry out of the list. Can be repeated.", max_length=1000
    )


class DocumentsSelected(Model):
    """With a `use` of null, the project uses every document."""

    use: list[str] | None
    changed: bool


def run(ctx: Context, args: MemorySelectArguments) -> Write[DocumentsSelected]:
    """Edits the working tree's .agentscm.toml, and keeps its comments. Until the first entry, a project uses
    every document. Without arguments it shows the list.
    """
    repo, file = ctx.repo, ctx.repo.cwd / policy.FILE
    before = rules.memory(repo).use
    added, removed = globs.checked(args.add, "add"), globs.checked(args.remove, "remove")
    if absent := [each for each in removed if each not in (before or ())]:
        listed = f"it has {', '.join(before)}" if before else "nothing is selected yet"
        raise invalid("remove", f"{absent[0][:200]} is not an entry of `use`: {listed}")
    every = view.read(ctx).every if added else {}
    for each in added:
        if each not in every and not any(map(globs.matcher([each]), (one.path for one in every.values()))):
            ctx.notice("nothing_matched", f"No document is {each[:200]} yet.")
    after = list(dict.fromkeys([*(each for each in before or () if each not in removed), *added]))
    changed = after != (before or [])
    if changed and (repo.bare or file.is_symlink()):
        raise unmet(f"there is no plain file {policy.FILE} here to edit")
    facts = DocumentsSelected(use=after if changed else before, changed=changed)

    def apply() -> None:
        if changed:
            text = file.read_bytes().decode() if file.exists() else ""
            file.write_bytes(_edited(text, removed, args.add).encode())

    writes = [policy.FILE] if changed else []
    return Write.of(facts, Effects(writes=writes), apply)


def _edited(text: str, remove: list[str], add: list[str]) -> str:
    document = tomlkit.parse(text.removeprefix(_BOM).replace("\r\n", "\n"))
    table = document.setdefault("memory", tomlkit.table())
    use = table.setdefault("use", tomlkit.array())
    for each in [each for each in use if globs.checked([each], "use")[0] in remove]:
        use.remove(each)
    for each in add:
        if globs.checked([each], "add")[0] not in globs.checked(use, "use"):
            use.append(each)
    edited = tomlkit.dumps(document).replace("\n", "\r\n" if "\r\n" in text else "\n")
    return _BOM + edited if text.startswith(_BOM) else edited


def show(out: Terminal, result: DocumentsSelected) -> Hints:
    if result.use is None:
        out.line("This project uses every document.")
    else:
        out.line("This project uses only:" if result.use else "This project uses no document.")
        out.some(result.use, "  ", 200)
    commit = git_command("commit", f":/{policy.FILE}")
    return [(commit, "to share this choice with the team")] if result.changed else []
