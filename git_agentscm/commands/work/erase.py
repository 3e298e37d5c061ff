"""Delete a conversation, here and where it is shared."""

from git_agentscm.changes import change, lookups
from git_agentscm.changes.conversations import sharing, spool
from git_agentscm.changes.conversations.spool import Spool
from git_agentscm.commands._work.readings import WorkShowArguments
from git_agentscm.core.command import Context, Effects, Write
from git_agentscm.core.terminal import Terminal
from git_agentscm.git import refs
from git_agentscm.git.errors import count
from git_agentscm.store import push
from git_agentscm.store.journal import RefUpdate
from git_agentscm.store.model import Model
from git_agentscm.store.push import Parcel


class Erased(Model):
    """`texts` counts those of this clone. `remote` is where a shared copy is removed."""

    work_id: str
    texts: int
    remote: str | None


def run(ctx: Context, args: WorkShowArguments) -> Write[Erased]:
    """Deletes its text in this clone, and its ref here and on agentscm.conversationRemote. Other clones lose
    their copies at their next `sync`. The agent's own transcript stays.
    """
    repo, store = ctx.repo, Spool(ctx.repo)
    work = lookups.find_work(change.read(ctx), args.work_id, ctx.me).id
    own, ref, remote = store.of_work(work), spool.REFS + work, sharing.remote_of(repo)
    theirs = remote.value(ref) if remote else None
    updates = [RefUpdate(ref=ref, old=old, new=None)] if (old := refs.get(repo, ref)) else []
    texts = sum(each.text is not None for each in own)
    facts = Erased(work_id=work, texts=texts, remote=remote.name if remote and theirs else None)

    def apply() -> None:
        store.amend(own, text=None, truncated=False, shareable=False)
        refs.swap(repo, [update.swap for update in updates], "erase")
        if remote and theirs:
            push.send(remote, Parcel([(remote.name_of(ref), theirs, None)]))

    writes = [f"{ref} on {facts.remote}"] if facts.remote else []
    return Write.of(facts, Effects(writes=writes, ref_updates=updates), apply)


def show(out: Terminal, result: Erased) -> None:
    verb = out.did("Deleted", "Would delete")
    there = f", and its shared copy on {result.remote}" if result.remote else ""
    out.line(f"{verb} {count(result.texts, 'text')} of the conversation of {result.work_id}{there}.")
