"""What is offered as a request. Its branch is pushed under a lease, so that nobody's commits are erased."""

from dataclasses import dataclass, field

from git_agentscm.forge import descriptions
from git_agentscm.forge.publication_log import PublicationLog
from git_agentscm.forge.records import Manifest, Place, Purpose
from git_agentscm.forge.site import Site
from git_agentscm.git import commits, history, refs
from git_agentscm.git.error_details import RemoteDetails
from git_agentscm.git.errors import Error, count
from git_agentscm.git.repository import Repository
from git_agentscm.store import journal, recovery
from git_agentscm.store.push import Parcel, send
from git_agentscm.store.remote import Remote


@dataclass
class Offer:
    """`there` is the remote's branch now, and `replaceable` the tips, beside those of earlier publications of
    a branch that we made up, that it may have. `words` is the author's part of the body, and `more` ours.
    """

    site: Site
    purpose: Purpose
    place: Place
    manifest: Manifest
    there: str | None
    replaceable: list[str] = field(default_factory=list)
    words: str | None = None
    more: str = ""
    retitle: bool = True
    draft: bool = False
    originals: list[str] = field(default_factory=list)

    @property
    def parcel(self) -> Parcel:
        update = (refs.HEADS + self.place.branch, self.there, self.manifest.head)
        return Parcel([update], originals=self.originals, for_review=self.purpose == "proposal")

    @property
    def keep(self) -> list[str]:
        return [self.manifest.head, *([self.manifest.proposal.state] if self.manifest.proposal else [])]

    def body(self, publication: str, earlier: str = "") -> str:
        own = descriptions.without_ours(earlier) if self.words is None else self.words
        return descriptions.body(own, publication, self.manifest, self.more)

    def require_pushable(self, repo: Repository, known: PublicationLog) -> None:
        own = [head for each in known.at(self.place) if self.purpose != "branch" for head in each.heads]
        ours = [each for each in {self.manifest.head, *self.replaceable, *own} if repo.objects.info(each)]
        if self.there and (lost := history.walk(repo, [self.there], sorted(ours))):
            remote, branch, named = self.site.remote, self.place.branch, commits.summaries(repo, lost[:50])
            raise Error(
                "remote_advanced",
                f"{remote}/{branch} has {count(len(lost), 'commit')} that this push would erase",
                causes=["nothing was pushed; pull those commits, or use another branch"],
                details=RemoteDetails(remote, refs.HEADS + branch, None, self.there, commits=named),
            )

    def push(self, repo: Repository) -> None:
        if self.there == self.manifest.head:
            return
        if self.there and not history.reaches(repo, [self.manifest.head], self.there):
            reason = f"{self.site.remote}/{self.place.branch} before a push"
            refs.swap(repo, [recovery.tag(repo, journal.new_id(), self.there, reason).swap], "pr")
        try:
            send(Remote(repo, self.site.remote), self.parcel)
        except Error as error:
            error.causes.append("no request was opened")
            raise


def place(site: Site, branch: str, base: str) -> Place:
    return Place(**site._asdict(), branch=branch, base=base)


def tip(repo: Repository, site: Site, branch: str) -> str | None:
    """As the remote has it now, with its objects."""
    there = Remote(repo, site.remote)
    there.fetch(refs.HEADS + branch)
    return there.value(refs.HEADS + branch)
