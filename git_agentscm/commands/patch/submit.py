"""Send one patch upstream, as a request."""

from git_agentscm.commands.pr import _offers, _text
from git_agentscm.commands.pr._offers import Offered, OfferPlan, RequestArguments
from git_agentscm.core import markdown
from git_agentscm.core.command import Context, Intent
from git_agentscm.core.declarations import option
from git_agentscm.forge import branches, descriptions, publication_log, sharing
from git_agentscm.forge import site as sites
from git_agentscm.forge.branches import Offer
from git_agentscm.forge.records import Manifest
from git_agentscm.forge.site import Site
from git_agentscm.git import commits, diffs, refs, remotes
from git_agentscm.git.commits import Commit
from git_agentscm.git.error_details import PathDetails
from git_agentscm.git.errors import Error, command_line, invalid, not_found, unmet
from git_agentscm.git.merging.containment import has_change
from git_agentscm.git.merging.merge import Merger
from git_agentscm.git.repository import Repository
from git_agentscm.git.text import BLANKS
from git_agentscm.series.model import active_patch, current, new_root, trailers
from git_agentscm.series.model.patch_arguments import PatchTarget
from git_agentscm.series.model.upstream import UpstreamLink
from git_agentscm.series.remote import public_record, published
from git_agentscm.store.model import Word
from git_agentscm.store.remote import Remote


class SubmitArguments(RequestArguments, PatchTarget):
    base: Word | None = option(None, "BRANCH", "Upstream's branch. Default: the one that the series follows.")


def run(ctx: Context, args: SubmitArguments) -> Intent[OfferPlan, Offered]:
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
    site = _upstream(repo, sites.find(repo, now.binding.branch), link)
    base = link.ref.removeprefix(refs.HEADS)
    if not (tip := link.fetch(ctx)):
        raise not_found(f"upstream has no branch {base}")
    named = (p for p in publication_log.read(ctx).publications.values() if p.manifest.patch_id == patch.id)
    last = published.last_exchanged(repo, now.binding)
    name = public_record.outdated_names(Remote(repo, site.remote), now.series, last).get(patch.id, patch.name)
    branch = next((p.place.branch for p in named if p.purpose == "patch"), f"submit/{name}")
    if not refs.is_valid(repo, refs.HEADS + branch) or not branch.startswith("submit/"):
        raise invalid("patch", f"{branch} cannot be the name of a branch; rename the patch")
    there, known = branches.tip(repo, site, branch), sharing.take_in(ctx, site.remote)
    place, original = branches.place(site, branch, base), commits.read(repo, patch.commit)
    alone = original.saying(trailers.without(original.message))
    sent = [each.manifest.head for each in known.at(place) if each.state not in ("refused", "abandoned")]
    head = _as_sent(repo, alone, [*sent[-1:], *filter(None, [there])]) or _on(
        ctx, alone, tip.commit, patch.name
    )
    tree, description = commits.tree_of(repo, head), alone.message.strip(BLANKS).partition("\n\n")[2]
    title = args.title or _offers.title_of(original.subject)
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
    return _offers.change(ctx, known, offer)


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
            again = repo.shared(Merger).pick(patch, commits.tree_of(repo, commit.parents[0]))
            if again.clean and again.tree == commit.tree:
                return commit.oid
    return None


def _on(ctx: Context, patch: Commit, tip: str, name: str) -> str:
    repo = ctx.repo
    if has_change(repo, tip, patch.oid, since=new_root.below(repo, patch)[0]):
        raise unmet(f"upstream already has {name}", command_line("rebase"))
    merge = repo.shared(Merger).pick(patch, commits.tree_of(repo, tip), drivers=False)
    if not merge.clean:
        raise unmet(
            f"{name} does not apply to upstream on its own",
            command_line("rebase", "-n"),
            causes=["it builds on a patch below it, or upstream has changed those lines"],
            details=PathDetails(merge.paths),
        )
    return ctx.writer().copy(patch, merge.tree, [tip])


show = _text.show_request


show_plan = _text.show_plan
