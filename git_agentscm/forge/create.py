"""The commands that open a request: for a branch, and for one patch of a series."""

from typing import Annotated, Literal

from pydantic import Field

from git_agentscm.core import actor, markdown
from git_agentscm.core.command import Acting, Change, Cli, Context, Effects
from git_agentscm.forge import attempts, branches, descriptions, publication_log, sharing, statuses, views
from git_agentscm.forge import site as sites
from git_agentscm.forge.attempts import Action, Offer
from git_agentscm.forge.publication_log import PublicationLog
from git_agentscm.forge.records import BoundEvidence, Manifest
from git_agentscm.forge.site import Site
from git_agentscm.forge.views import RequestDetail
from git_agentscm.git import commits, diffs, history, refs, remotes, trees
from git_agentscm.git.commits import Commit
from git_agentscm.git.error_details import PathDetails
from git_agentscm.git.errors import Error, command_line, invalid
from git_agentscm.git.merging.containment import has_change
from git_agentscm.git.merging.merge import Merger
from git_agentscm.git.repository import Repository
from git_agentscm.git.text import BLANKS, one_line
from git_agentscm.review import authority
from git_agentscm.series.model import active_patch, binding, current, trailers
from git_agentscm.series.model.patch_arguments import PatchTarget
from git_agentscm.series.model.upstream import UpstreamLink
from git_agentscm.series.remote import public_record, published
from git_agentscm.store import push
from git_agentscm.store.model import Oid, Word, text_of
from git_agentscm.store.remote import Remote


class RequestArguments(Acting):
    title: Annotated[Annotated[str, text_of(255)] | None, Cli(("-t", "--title"), "TEXT")] = Field(
        None, description="Default: the subject of the first commit."
    )
    body: Annotated[Annotated[str, text_of(20_000, lines=True)] | None, Cli(("-m", "--body"), "TEXT")] = (
        Field(None, description="Markdown. The evidence is listed below it.")
    )
    draft: bool = Field(False, description="Open it as a draft, if it is new.")


class RequestCreateArguments(RequestArguments):
    branch: Annotated[Word | None, Cli(positional=True, metavar="BRANCH")] = Field(
        None, description="Default: the one checked out."
    )
    base: Annotated[Word | None, Cli(metavar="BRANCH")] = Field(
        None, description="The branch that it is for. Default: its open request's, or the base of collisions."
    )
    remote: Annotated[Word | None, Cli(metavar="REMOTE")] = Field(
        None, description="Default: the one that git would push to."
    )


class SubmitArguments(RequestArguments, PatchTarget):
    base: Annotated[Word | None, Cli(metavar="BRANCH")] = Field(
        None, description="Upstream's branch. Default: the one that the series follows."
    )


class Offered(RequestDetail):
    """`action` says what this command did about the request."""

    type: Literal["pr_change"] = "pr_change"
    action: Action


class OfferPlan(Effects):
    """The forge is not asked. `publication` is the one that would be searched for, updated or left as it
    is.
    """

    type: Literal["pr_plan"] = "pr_plan"
    action: Literal["create", "search", "update", "none"]
    publication: str | None
    repository: str
    branch: str
    base: str
    head: Oid
    lease: Oid | None
    title: str
    body: str
    evidence: list[BoundEvidence]


def change(
    ctx: Context, identity: str | None, known: PublicationLog, offer: Offer
) -> Change[OfferPlan, Offered]:
    def plan() -> OfferPlan:
        earlier, place = attempts.latest(known, offer), offer.place
        action = {None: "create", "uncertain": "search", "open": "update"}.get(
            earlier.state if earlier else None, "none"
        )
        if writes := action in ("create", "update"):
            attempts.require_pushable(ctx, known, offer)
            push.check(Remote(ctx.repo, offer.site.remote), offer.parcel)
        return OfferPlan.model_validate(
            offer.manifest.model_dump(include={"head", "title", "evidence"})
            | place.model_dump(include={"repository", "branch", "base"})
            | {
                "action": action,
                "publication": earlier.id if earlier else None,
                "lease": offer.there,
                "body": offer.body(earlier.id if earlier else "pub_0"),
                "writes": [
                    publication_log.REF,
                    f"{refs.HEADS}{place.branch} on {offer.site.remote}",
                    f"a request in {place.repository}",
                ]
                if writes
                else [],
                "hooks": ["pre-push"] if writes and offer.there != offer.manifest.head else [],
            }
        )

    def apply() -> Offered:
        found, action = attempts.submit(ctx, actor.identify(ctx.repo, identity).name, known, offer)
        return Offered(**dict(views.detail(publication_log.read(ctx), found)), action=action)

    return Change(plan, apply)


def title_of(text: str) -> str:
    return one_line(text, 240) or "Untitled"


def create(ctx: Context, args: RequestCreateArguments) -> Change[OfferPlan, Offered]:
    """Binds the branch's last commit and its evidence, pushes the branch under a lease, and opens a pull or
    merge request that lists the evidence. If the branch has an open one, that is brought up to date.

    It never opens two. If the forge's reply is lost, the error is `publication_uncertain`, and from then on
    this only searches for the request, as `pr recover` does.
    """
    repo = ctx.repo
    branch = (args.branch or refs.current_branch(repo) or "").removeprefix(refs.HEADS)
    if not branch or not (head := refs.get(repo, refs.HEADS + branch)):
        raise Error(
            "not_found", f"there is no branch {branch}" if branch else "HEAD is detached; name a branch"
        )
    site = sites.find(repo, branch, args.remote)
    there, known = branches.tips(repo, site.remote, branch)[0], sharing.take_in(ctx, site.remote)
    live = (p.place for p in known.publications.values() if p.state in ("open", "uncertain"))
    earlier = next((p.base for p in live if (p.repository, p.branch) == (site.repository, branch)), None)
    given = args.base.removeprefix(f"{site.remote}/") if args.base else earlier
    base = authority.of_branch(repo, given, "base").removeprefix(refs.HEADS)
    if branch == base and site.source == site.repository:
        hint = (
            command_line("publish", "--propose")
            if binding.of_branch(repo, branch)
            else "git switch -c BRANCH"
        )
        raise invalid("branch", f"{branch} is the base itself; a request needs a branch of its own", hint)
    aim = statuses.target(repo, site, base)
    if not aim and site.source == site.repository:
        raise Error("not_found", f"{site.remote} has no branch {base}; name the base with --base")
    bound = binding.of_branch(repo, branch)
    if bound and there not in (None, head) and published.last_exchanged(repo, bound):
        message = f"{branch} carries a series, so it is pushed by `publish`"
        raise Error("precondition_failed", message, suggest=command_line("publish"))
    tree = commits.tree_of(repo, head)
    own = history.walk(repo, [head], [aim.commit], "--no-merges") if aim else [head]
    title = args.title or title_of(commits.read(repo, (own or [head])[-1]).subject)
    offer = Offer(
        site,
        "branch",
        attempts.place(site, branch, base),
        Manifest(title=title, head=head, tree=tree, evidence=descriptions.evidence(ctx, tree, aim)),
        there,
        refs.reflog(repo, refs.HEADS + branch),
        args.body,
        retitle=bool(args.title),
        draft=args.draft,
    )
    if aim and history.reaches(repo, [aim.commit], head) and not attempts.latest(known, offer):
        raise invalid("branch", f"{branch} has no commit that {aim.name} lacks")
    return change(ctx, args.identity, known, offer)


def submit_patch(ctx: Context, args: SubmitArguments) -> Change[OfferPlan, Offered]:
    """Puts the patch alone on upstream's tip, without the fork's own trailers, pushes that to the fork as
    submit/NAME, and opens a request upstream. After an edit of the patch, it brings that up to date.

    `status` then shows whether it is open, closed or merged, as of the last `pr refresh`.
    """
    repo, now = ctx.repo, current.load(ctx)
    patch = active_patch.target(repo, now.series, args.patch).patch
    if not patch or now.series.is_bookkeeping(patch):
        raise invalid("patch", "a draft, or the patch of the generated documents, cannot be submitted")
    link = UpstreamLink(now.link.remote, refs.HEADS + args.base) if args.base else now.link
    if not link.ref.startswith(refs.HEADS):
        raise invalid("base", "the series follows a tag; name upstream's branch with --base")
    site, base = (
        _upstream(repo, sites.find(repo, now.binding.branch), link),
        link.ref.removeprefix(refs.HEADS),
    )
    if not (tip := link.fetch(ctx)):
        raise Error("not_found", f"upstream has no branch {base}")
    named = (p for p in publication_log.read(ctx).publications.values() if p.manifest.patch_id == patch.id)
    last = published.last_exchanged(repo, now.binding)
    name = public_record.outdated_names(Remote(repo, site.remote), now.series, last).get(patch.id, patch.name)
    branch = next((p.place.branch for p in named if p.purpose == "patch"), f"submit/{name}")
    if not refs.is_valid(repo, refs.HEADS + branch) or not branch.startswith("submit/"):
        raise invalid("patch", f"{branch} cannot be the name of a branch; rename the patch")
    there, known = branches.tips(repo, site.remote, branch)[0], sharing.take_in(ctx, site.remote)
    place, original = attempts.place(site, branch, base), commits.read(repo, patch.commit)
    alone = original.saying(trailers.without(original.message))
    sent = [each.manifest.head for each in known.at(place) if each.state not in ("refused", "abandoned")]
    head = _as_sent(repo, alone, [*sent[-1:], *filter(None, [there])]) or _on(
        ctx, alone, tip.commit, patch.name
    )
    tree, description = commits.tree_of(repo, head), alone.message.strip(BLANKS).partition("\n\n")[2]
    title = args.title or title_of(original.subject)
    offer = Offer(
        site,
        "patch",
        place,
        Manifest(
            title=title,
            head=head,
            tree=tree,
            evidence=descriptions.evidence(ctx, tree, None),
            patch_id=patch.id,
            patch_digest=diffs.patch_ids(repo, [patch.commit], context=0).get(patch.commit),
        ),
        there,
        originals=[patch.commit, *(f"^{parent}" for parent in original.parents)],
        words=args.body,
        more=markdown.block(description[:20_000]) if description else "",
        retitle=bool(args.title),
        draft=args.draft,
    )
    return change(ctx, args.identity, known, offer)


def _upstream(repo: Repository, site: Site, link: UpstreamLink) -> Site:
    """A request can only go to a repository on the fork's own forge."""
    named = sites.setting(repo, "upstreamRepository")
    address = sites.locate(repo, link.remote) if link.remote in remotes.names(repo) else None
    path = site.repository_at(address) if address and site.is_at(address.host) else ""
    if not named and not path:
        message = f"upstream's URL names no repository on {site.host}"
        raise Error(
            "forge_unknown", message, suggest=f"git config {sites.SETTINGS}.upstreamRepository OWNER/NAME"
        )
    return site._replace(repository=sites.checked(named or path, site.provider))


def _as_sent(repo: Repository, patch: Commit, sent: list[str]) -> str | None:
    """A patch that has not changed is not pushed again, though upstream has moved."""
    for commit in (commits.read(repo, head) for head in sent if repo.objects.info(head)):
        if (commit.author, commit.message) == (patch.author, patch.message) and commit.parents:
            again = Merger(repo).pick(patch, commits.tree_of(repo, commit.parents[0]))
            if again.clean and again.tree == commit.tree:
                return commit.oid
    return None


def _on(ctx: Context, patch: Commit, tip: str, name: str) -> str:
    repo = ctx.repo
    if has_change(repo, tip, patch.oid, since=patch.parents[0] if patch.parents else trees.empty(repo)):
        raise Error("precondition_failed", f"upstream already has {name}", suggest=command_line("rebase"))
    merge = Merger(repo).pick(patch, commits.tree_of(repo, tip), drivers=False)
    if not merge.clean:
        raise Error(
            "precondition_failed",
            f"{name} does not apply to upstream on its own",
            causes=["it builds on a patch below it, or upstream has changed those lines"],
            details=PathDetails(merge.paths),
            suggest=command_line("rebase", "-n"),
        )
    writer = commits.private_writer(repo) if ctx.planning else commits.history_writer(repo)
    return writer.copy(patch, merge.tree, [tip])
