"""`resolve --reviewed`."""

from collections.abc import Sequence

from git_agentscm.commands._resolve.results import ResolveResult
from git_agentscm.core.command import Context, Effects, Write
from git_agentscm.git import refs
from git_agentscm.git.error_details import PatchDetails
from git_agentscm.git.errors import Error, command_line
from git_agentscm.git.merging import rerere
from git_agentscm.series.model import active_patch, current, operation, record
from git_agentscm.series.remote import reviewing
from git_agentscm.store import unions
from git_agentscm.store.journal import RefUpdate


def change(ctx: Context, names: Sequence[str] | None) -> Write[ResolveResult]:
    """None stands for all."""
    repo, now = ctx.repo, current.load(ctx)
    series = now.series
    operation.refuse_unfinished(repo, series.id)
    wanted = list(series.guessed)
    if names is not None:
        wanted = [
            name if name in wanted else active_patch.find(repo, series.patches, name).name for name in names
        ]
    if unmarked := [name for name in wanted if name not in series.guessed]:
        details, show = PatchDetails(unmarked[0], series.guessed), command_line("range-diff", "--guessed")
        raise Error("patch_not_found", f"{unmarked[0]} has no guess to review", details=details, suggest=show)
    done = [guess for guess in series.guesses if series.name_of(guess) in wanted]
    after = series.replacing(guesses=[guess for guess in series.guesses if guess not in done])
    new = record.write(repo, after, [now.state], "review") if done else None
    updates = [RefUpdate(ref=series.ref, old=now.state, new=new)] if new else []

    def apply() -> None:
        reviewing.record_resolutions(repo, series, done)
        refs.swap(repo, [update.swap for update in updates], "review")

    recorded = rerere.is_on(repo) and any(rule != "moved" for each in done for rule in each.rules.values())
    effects = Effects(writes=[unions.RESOLUTIONS] if recorded else [], ref_updates=updates)
    return Write.of(ResolveResult(reviewed=wanted, guessed=after.guessed), effects, apply)
