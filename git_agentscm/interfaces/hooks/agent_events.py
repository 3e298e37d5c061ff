"""What each event of an agent does in one worktree. Only what an event needs is loaded for it."""

from contextlib import suppress
from pathlib import Path

from git_agentscm.core import actor, sessions
from git_agentscm.core.actor import Actor
from git_agentscm.git.checkout.paths import from_root
from git_agentscm.git.errors import Error
from git_agentscm.git.repository import Repository
from git_agentscm.hooks.agents import mcp_calls, usage
from git_agentscm.hooks.agents.dialects import HookEvent
from git_agentscm.interfaces.hooks import agent_text


def take(event: HookEvent, top: str, files: list[str]) -> list[str]:
    """Returns what to tell the agent."""
    with Repository(Path(top)) as repo:
        paths = _inside(repo, files) if event.kind in ("edit", "edited") else None
        if paths == []:
            return []
        if event.kind == "start" and event.session:
            sessions.begin(repo, event.session)
        me = actor.of_hook(repo, event.session)
        usage.note_fired(top, event.client)
        sharing = Path(usage.sharing(str(repo.common_dir)))
        if sharing.exists() and repo.settings.get("agentscm.capture", "").lower() != "shared":
            sharing.unlink(missing_ok=True)
        if paths:
            return _edits(repo, me, paths, done=event.kind == "edited")
        if event.kind == "call":
            mcp_calls.note(top, event.call, me.name if me.name != me.worktree else "")
            return []
        if event.kind in ("command", "commanded"):
            return _command(repo, me, event)
        from git_agentscm.interfaces.hooks import agent_turns

        return agent_turns.take(repo, me, event)


def _inside(repo: Repository, files: list[str]) -> list[str]:
    paths = set()
    for file in (file for file in files if not Path(file).is_dir()):
        with suppress(Error):  # It is not among the files of the working tree.
            paths.add(from_root(repo, file))
    return sorted(paths)


def _edits(repo: Repository, me: Actor, paths: list[str], *, done: bool) -> list[str]:
    from git_agentscm.hooks.agents import edit_leases

    held = edit_leases.edit(repo, me, paths, done=done)
    return [agent_text.refusal(held, done=done)] if held else []


def _command(repo: Repository, me: Actor, event: HookEvent) -> list[str]:
    from git_agentscm.changes.inbox import seen
    from git_agentscm.hooks.agents import shell_commands

    if event.kind == "command":
        shell_commands.before(repo, me)
        return []
    said = _edits(repo, me, paths, done=True) if (paths := shell_commands.after(repo, me)) else []
    if seen.may_have_news(repo, me.name):
        said += agent_text.news(repo, me.name, conflicts=False)
    return said
