"""Push a branch, and open its pull or merge request once."""

from git_agentscm.changes import lookups
from git_agentscm.changes.review import authority
from git_agentscm.commands.pr import _offers, _text
from git_agentscm.commands.pr._offers import Offered, OfferPlan, RequestArguments
from git_agentscm.core.command import Context, Intent
from git_agentscm.core.declarations import Tool, argument, option
from git_agentscm.core.forks import binding
from git_agentscm.forge import attempts, branches, descriptions, sharing, statuses
from git_agentscm.forge import site as sites
from git_agentscm.forge.branches import Offer
from git_agentscm.forge.records import Manifest
from git_agentscm.git import commits, history, refs
from git_agentscm.git.errors import command_line, invalid, not_found, unmet
from git_agentscm.series.remote import published
from git_agentscm.store.model import Word


class RequestCreateArguments(RequestArguments):
    branch: Word | None = argument(None, "BRANCH", "Or any id of its change. Default: the one checked out.")
    base: Word | None = option(
        None, "BRANCH", "The branch that it is for. Default: its open request's, or the base of collisions."
    )
    remote: Word | None = option(None, "REMOTE", "Default: the one that git would push to.")


def run(ctx: Context, args: RequestCreateArguments) -> Intent[OfferPlan, Offered]:
    """Binds the branch's last commit and its evidence, pushes the branch under a lease, and opens a pull or
    merge request that lists the evidence. If the branch has an open one, that is brought up to date.

    It never opens two. If the forge's reply is lost, the error is `publication_uncertain`, and from then on
    this only searches for the request, as `pr recover` does.
    """
    repo = ctx.repo
    branch = lookups.branch_of(ctx, args.branch)
    if not branch or not (head := refs.get(repo, refs.HEADS + branch)):
        raise not_found(f"there is no branch {branch}" if branch else "HEAD is detached; name a branch")
    site = sites.find(repo, branch, args.remote)
    there, known = branches.tip(repo, site, branch), sharing.take_in(ctx, site.remote)
    live = (each.place for each in known.live)
    earlier = next((p.base for p in live if (p.repository, p.branch) == (site.repository, branch)), None)
    given = args.base.removeprefix(f"{site.remote}/") if args.base else earlier
    base = authority.of_branch(repo, given, "base").removeprefix(refs.HEADS)
    bound = binding.of_branch(repo, branch)
    if branch == base and site.source == site.repository:
        hint = command_line("publish", "--propose") if bound else "git switch -c BRANCH"
        raise invalid("branch", f"{branch} is the base itself; a request needs a branch of its own", hint)
    aim = statuses.target(repo, site, base)
    if not aim and site.source == site.repository:
        raise not_found(f"{site.remote} has no branch {base}; name the base with --base")
    if bound and there not in (None, head) and published.last_exchanged(repo, bound):
        raise unmet(f"{branch} carries a series, so it is pushed by `publish`", command_line("publish"))
    tree = commits.tree_of(repo, head)
    own = history.walk(repo, [head], [aim.commit], "--no-merges") if aim else [head]
    title = args.title or _offers.title_of(commits.read(repo, (own or [head])[-1]).subject)
    offer = Offer(
        site,
        "branch",
        branches.place(site, branch, base),
        Manifest(title=title, head=head, tree=tree, evidence=descriptions.evidence(ctx, tree, aim)),
        there,
        refs.reflog(repo, refs.HEADS + branch),
        args.body,
        retitle=bool(args.title),
        draft=args.draft,
    )
    if aim and history.reaches(repo, [aim.commit], head) and not attempts.latest(known, offer):
        raise invalid("branch", f"{branch} has no commit that {aim.name} lacks")
    return _offers.change(ctx, known, offer)


show = _text.show_request


show_plan = _text.show_plan


TOOL = Tool(
    "branch base title body draft identity",
    "Push a branch and open a pull or merge request for it, or bring its open one up to date. It never "
    "opens two: after publication_uncertain, call agentscm_pr_recover.",
    lambda d: f"The request is {d['state']}: {d['action']}.",
    runs=True,
    on_forge=True,
)
