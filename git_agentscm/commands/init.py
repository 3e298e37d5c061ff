"""Adopt this branch's commits as a series, or fetch a published one."""

from typing import Literal

from git_agentscm.core import lists
from git_agentscm.core.command import Absent, Committing, Context, Effects, Planned, ResultOnly, Write
from git_agentscm.core.declarations import flag
from git_agentscm.core.forks import binding
from git_agentscm.core.terminal import Hints, Terminal
from git_agentscm.git import refs, remotes
from git_agentscm.git.errors import command_line, count, invalid, unmet
from git_agentscm.series.adoption import from_remote, own_branch
from git_agentscm.series.adoption.own_branch import InitRequest, SeriesSetup
from git_agentscm.series.checks import audit
from git_agentscm.series.checks.audit import CheckSummary
from git_agentscm.series.generated import document_settings
from git_agentscm.series.generated.document_settings import DocumentArguments
from git_agentscm.series.model import current, operation, upstream
from git_agentscm.series.model.record import Patch, Series
from git_agentscm.series.remote import shared_resolutions
from git_agentscm.series.rewrite import restack
from git_agentscm.store import namespace, transition
from git_agentscm.store.documents import PREFIX
from git_agentscm.store.journal import in_sequence
from git_agentscm.store.model import Model, Oid


class InitArguments(InitRequest, Committing, DocumentArguments):
    reconfigure: bool = flag(
        "Change these settings of an existing series, which keeps its names and history."
    )


class InitResult(Model):
    """`created`: adopted from the branch. `hydrated`: fetched from the remote that it is published on."""

    created: bool
    hydrated: bool
    changed: bool
    series: str
    branch: str
    upstream: str
    upstream_remote: str
    upstream_url: str | None
    upstream_ref: str
    downstream_remote: str | None
    downstream_branch: str
    added_remote: bool
    base: Oid
    base_name: str | None
    tip: Oid
    merges: int
    method: Literal["rebase", "merge"]
    patches: list[Patch]
    recovery_tags: list[str]
    generated_paths: list[str] = []
    bookkeeping_commit: ResultOnly[Oid | None] = None
    check: ResultOnly[CheckSummary | Absent] = None


def run(ctx: Context, args: InitArguments) -> Write[InitResult]:
    """The branch's own commits become its patches, named from their subjects. No commit is rewritten and no
    file is added, unless you ask for documents. Topic merges are kept, and a branch that has merged upstream
    goes on doing so. One that was cut from another series keeps its patches' names, scopes and checks.

    In a clone of a published fork, init without options fetches the series and its recovery tags, and adds
    upstream's remote. Run it again to take in what a colleague has published since.
    """
    manifest, ctx.manifest = ctx.manifest, None
    return change(ctx, prepare(ctx, args), args, manifest)


def change(
    ctx: Context, setup: SeriesSetup, args: InitArguments, manifest: str | None = None
) -> Write[InitResult]:
    repo, now, bound = ctx.repo, setup.now, setup.now.binding
    wanted = _with_documents(ctx, setup, args, manifest)
    job = restack.regeneration(ctx, now, wanted) if wanted.documents != now.series.documents else None
    # Even when it is to be done, since a fault there must come before anything is written.
    forecast, effects = restack.regeneration(ctx, now, wanted).plan() if job else (None, Effects())
    updates = [update for update in setup.updates if update.old != update.new]
    rebound = binding.of_branch(repo, bound.branch) != bound
    facts = InitResult(
        created=setup.how == "created",
        hydrated=setup.how == "hydrated",
        changed=bool(updates or rebound or setup.add_remote),
        series=bound.series,
        branch=bound.branch,
        upstream=now.link.name,
        upstream_remote=bound.upstream_remote,
        upstream_url=now.series.upstream.url,
        upstream_ref=now.series.upstream.ref,
        downstream_remote=bound.downstream_remote,
        downstream_branch=now.series.branch,
        added_remote=setup.add_remote is not None,
        base=now.series.base,
        base_name=now.series.base_name,
        tip=now.series.tip,
        merges=now.own.merges,
        method=now.series.method or "rebase",
        generated_paths=forecast.generated_paths if forecast else [],
        patches=now.series.patches,
        recovery_tags=[update.ref for update in updates if update.ref.startswith(f"{PREFIX}/recovery/")],
    )

    def plan() -> Planned[InitResult]:
        writes = [f"config branch.{bound.branch}"] if rebound else []
        writes += [f"remote {bound.upstream_remote}"] if facts.added_remote else []
        moves = in_sequence([*updates, *effects.ref_updates])
        return facts, Effects(reads=[bound.ref, now.link.tracking], writes=writes, ref_updates=moves)

    def apply() -> InitResult:
        if setup.add_remote:
            remotes.add(repo, bound.upstream_remote, setup.add_remote)
        if setup.prefix not in (None, PREFIX, namespace.configured(repo)):
            repo.configure(namespace.SETTING, str(setup.prefix))
        if rebound:
            binding.save(repo, bound)
        if args.downstream_branch:
            binding.choose_name(repo, bound.branch, now.series.branch)
        if updates:
            new = any(update.ref == now.series.ref and update.old is None for update in updates)
            kind = "reconfigure" if args.reconfigure else "init" if new else "follow"
            source = f"from {bound.downstream_remote}" if facts.hydrated else f"on {now.link.name}"
            summary = f"{'take the series' if kind == 'follow' else kind} {source}"
            journal = operation.begin(repo, bound, kind, summary, now.series.tip)
            journal.save(ref_updates=updates)
            ctx.operation_id = journal.operation.id
            transition.complete(journal, None)
        shared_resolutions.install(repo)
        upstream.keep_bytes(repo, now.series.base)
        done, series = job.apply() if job else None, job.result if job else now.series
        return facts.replacing(
            tip=series.tip,
            patches=series.patches,
            generated_paths=done.generated_paths if done else [],
            bookkeeping_commit=next((p.commit for p in series.patches if series.is_bookkeeping(p)), None),
            check=done.check if done else audit.summary(repo, series),
        )

    return Write(plan, apply)


def _with_documents(ctx: Context, setup: SeriesSetup, args: InitArguments, manifest: str | None) -> Series:
    """A request's own `manifest` counts only for a new series, since forkctl's clients send it every time."""
    repo, series = ctx.repo, setup.now.series
    given = args.model_dump(include=set(DocumentArguments.model_fields), exclude_defaults=True)
    if setup.how != "created":
        if given:
            message = "the series exists already; its documents are set by another command"
            raise invalid(next(iter(given)), message, command_line("documents", "-h"))
        return series
    if manifest and not args.manifest:
        given["manifest"] = str(repo.cwd / manifest)
    return document_settings.choose(repo, series, DocumentArguments(**given))


def prepare(ctx: Context, args: InitArguments) -> SeriesSetup:
    repo, branch = ctx.repo, refs.current_branch(ctx.repo)
    bound = current.bound(repo)
    operation.refuse_unfinished(repo, bound.series if bound else None)
    if branch is None:
        raise unmet("HEAD is detached, and a series needs a branch", "git branch")
    current.tip_of(repo, branch)
    own = current.find(repo)
    stored = own or own_branch.unclaimed(repo, branch, args)
    if args.reconfigure:
        if stored is None:
            raise current.not_initialized(repo)
        return own_branch.adopt(ctx, branch, args, stored)
    if stored and (extra := [name for name in args.given if own or not name.startswith("downstream_")]):
        suggest = command_line("init", "--reconfigure", *args.as_options())
        raise invalid(extra[0], f"{branch} already has a series", suggest)
    if hydrated := from_remote.hydrate(ctx, branch, args, stored):
        return hydrated
    if stored:
        return SeriesSetup("existing", current.follow(ctx, stored), [])
    return own_branch.adopt(ctx, branch, args, None)


def show(out: Terminal, result: InitResult) -> Hints:
    patches, base = count(len(result.patches), "patch"), lists.at(result.base, result.base_name)
    verb = out.did("Adopted", "Would adopt") if result.created else out.did("Fetched", "Would fetch")
    if result.created:
        out.line(f"{verb} {patches} of ", ("bold", result.branch), f" on {base}.")
    elif result.hydrated:
        out.line(f"{verb} the series of ", ("bold", result.branch), f": {patches} on {base}.")
    else:
        out.line(
            ("bold", result.branch), f" {'has' if result.changed else 'already has'} {patches} on {base}."
        )
    added = f" (new remote: {result.upstream_url})" if result.added_remote else ""
    out.labelled("upstream", [result.upstream + added])
    remote = result.downstream_remote
    out.labelled("publishes to", [f"{remote}/{result.downstream_branch}" if remote else "nowhere yet"])
    if result.recovery_tags:
        out.labelled("recovery", [count(len(result.recovery_tags), "tag")])
    out.labelled("generated", result.generated_paths, limit=4)
    if result.merges:
        kept = "; `rebase` takes upstream by another" if result.method == "merge" else ""
        out.labelled("merges", [f"{result.merges}{kept}"])
    return [
        (command_line("patch", "list"), "to see the patches"),
        (command_line("rebase", "-n"), "to forecast a rebase on upstream's tip"),
    ]
