"""Which bundles go to a remote. Their events are in the ref of work, so both go in one parcel."""

from git_agentscm.changes.work import sharing
from git_agentscm.memory.bundles import FOLDER, Bundle, BundleEvent
from git_agentscm.store import events, unions
from git_agentscm.store.outbox import Outbox
from git_agentscm.store.push import Parcel
from git_agentscm.store.remote import Remote


def parcel(remote: Remote, commit: str | None) -> Parcel:
    """A bundle is described as it is now, and stays here if it was deleted before the remote knew of it."""
    box, deleted = Outbox(remote, unions.WORK, commit), []
    for key, some in events.read(box.repo, commit, FOLDER, BundleEvent, box.subjects).subjects.items():
        bundle, subject = Bundle(key), f"{FOLDER}/{key}"
        for event in some.values():
            bundle.take(event)
        box.present[subject]["description"] = bundle.description
        if not bundle.exists and not box.is_there(subject):
            deleted.append(subject)
    return sharing.choose(remote, box, commit, without=deleted)
