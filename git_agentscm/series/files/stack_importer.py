"""Importing a StGit stack or a forkctl manifest, whose commits the branch may have already."""

from collections import defaultdict
from pathlib import Path

from git_agentscm.git import commits, text, trees
from git_agentscm.git.commits import Commit
from git_agentscm.git.merging.merge import Merger
from git_agentscm.series.files import sources
from git_agentscm.series.files.importer import Importer, misfit, usable_name
from git_agentscm.series.files.stgit_and_forkctl import ForkctlManifest, ForkctlPatch, Stack
from git_agentscm.series.generated import document_settings
from git_agentscm.series.generated.document_settings import DocumentArguments
from git_agentscm.series.model import patch_identity, trailers
from git_agentscm.series.model.record import DisabledPatch


class StackImporter(Importer):
    def stack(self, stack: Stack) -> None:
        """Applied patches that the branch has get their names, and others are picked. The rest become
        disabled.
        """
        made = {name: self._commit(name, patch.oid) for name, patch in stack.patches.items()}
        found = patch_identity.match(self.repo, self.series.patches, [made[n] for n in stack.applied]).found
        ids = {name: found[made[name].oid].id for name in stack.applied if made[name].oid in found}
        self._name(ids)
        for name in stack.applied:
            if name in ids:
                self.taken.append(ids[name])
            else:
                self._pick(made[name], name)
        after = self.taken[-1] if self.taken else None
        for name in (*stack.unapplied, *stack.hidden):
            reason = f"{'hidden' if name in stack.hidden else 'unapplied'} in StGit"
            after = self._disable(made[name], name, reason, after)

    def manifest(self, manifest: ForkctlManifest, file: Path) -> None:
        ids = self._match(manifest)
        self._name(ids)
        for patch in manifest.patches:
            if patch.name in ids:
                self.taken.append(ids[patch.name])
            elif exported := _export_of(manifest, file, patch):
                ids[patch.name] = self.apply(sources.from_file(self.repo, exported, exported.name))
                self._name({patch.name: ids[patch.name]})
            elif patch.name != manifest.bookkeeping_patch:
                raise misfit(
                    patch.name, patch.name, ["the branch has no such commit, and there is no export of it"]
                )
            if patch.name in ids:
                self._describe(ids[patch.name], patch)
        for off in manifest.disabled_patches:
            before = self.taken[: off.position]
            commit = self._commit(off.patch.name, off.commit)
            patch_id = self._disable(commit, off.patch.name, off.reason, before[-1] if before else None)
            self.job.describe(patch_id, off.patch.metadata)
        contracts = [*self.job.after.required_text, *manifest.contracts.required_text]
        self.job.change(required_text=list(dict.fromkeys(contracts)))
        self._take_over_documents(manifest, ids)

    def _take_over_documents(self, manifest: ForkctlManifest, ids: dict[str, str]) -> None:
        repo, job, places = self.repo, self.job, manifest.documents
        tree = commits.tree_of(repo, self.series.tip)
        bookkeeping = ids.get(manifest.bookkeeping_patch or "")
        if job.after.documents or not bookkeeping or not trees.entry_at(repo, tree, places.ledger or ""):
            return
        wanted = DocumentArguments.model_validate(
            {key: str(repo.cwd / path) for key, path in places if path}
            | {"bookkeeping_patch": job.todo[job.place(bookkeeping)].patch.name}
        )
        named = job.after.replacing(patches=[item.patch for item in job.todo])
        job.after = document_settings.choose(repo, named, wanted)

    def _match(self, manifest: ForkctlManifest) -> dict[str, str]:
        """Patch ids by the manifest's names: by name, by subject or purpose, and last by position."""
        patches = self.series.patches
        ids_by_key = defaultdict[tuple[int, str | None], list[str]](list)
        for patch, commit in zip(
            patches, commits.read_many(self.repo, [p.commit for p in patches]), strict=True
        ):
            purpose = trailers.read(commit.message)["purpose"]
            for key in enumerate((patch.name, patch.subject, text.slug(patch.subject), purpose)):
                ids_by_key[key].append(patch.id)
        found: dict[str, str] = {}
        for wanted in manifest.patches:
            for key in enumerate((wanted.name, wanted.name, text.slug(wanted.name), wanted.purpose)):
                if key[1] and len(fits := ids_by_key[key]) == 1 and fits[0] not in found.values():
                    found.setdefault(wanted.name, fits[0])
        in_order = {wanted.name: patch.id for wanted, patch in zip(manifest.patches, patches, strict=False)}
        is_in_order = len(patches) == len(manifest.patches) and found.items() <= in_order.items()
        return in_order if is_in_order else found

    def _describe(self, patch_id: str, patch: ForkctlPatch) -> None:
        job = self.job
        item = job.todo[place := job.place(patch_id)]
        commit = commits.read(self.repo, item.source)
        words = trailers.reworded(
            self.repo, commit, trailers.edited(self.repo, commit.message, patch.trailers)
        )
        job.todo[place] = item.replacing(words=words or item.words)
        job.describe(patch_id, patch.metadata)

    def _pick(self, commit: Commit, name: str) -> None:
        merge = self.repo.shared(Merger).pick(commit, commits.tree_of(self.repo, self.top))
        if not merge.clean:
            raise misfit(name, name, [f"it conflicts in {path}" for path in merge.paths])
        self.top = commits.private_writer(self.repo).copy(commit, merge.tree, [self.top])
        self.add(commits.read(self.repo, self.top), name)

    def _disable(self, commit: Commit, name: str, reason: str, after: str | None) -> str:
        job = self.job
        # A patch keeps the start of its first commit as its id, also once it is enabled.
        held = (*job.after.disabled, *self.series.patches)
        if known := next((p for p in held if p.commit == commit.oid or p.id == commit.oid[:12]), None):
            return known.id
        patch = DisabledPatch(**dict(self.new_patch(commit, name)), reason=reason, after=after)
        job.kept.append(commit.oid)
        job.change(disabled=[*job.after.disabled, patch])
        return patch.id

    def _name(self, ids: dict[str, str]) -> None:
        job = self.job
        taken = {item.patch.name for item in job.todo if item.patch.id not in ids.values()}
        for name, patch_id in ids.items():
            item = job.todo[place := job.place(patch_id)]
            renamed = item.patch.replacing(name=text.claim_name(usable_name(name), taken))
            job.todo[place] = item.replacing(patch=renamed)

    def _commit(self, name: str, oid: str) -> Commit:
        if not (info := self.repo.objects.info(oid)) or info.kind != "commit":
            raise misfit(name, name, [f"this clone lacks its commit, {oid}; fetch the tags that keep it"])
        return commits.read(self.repo, oid)


def _export_of(manifest: ForkctlManifest, file: Path, patch: ForkctlPatch) -> Path | None:
    """The manifest names its exports from the root of the repository that it lies in."""
    folders = (parent / manifest.documents.exports for parent in file.parents if manifest.documents.exports)
    found = (each for folder in folders if folder.is_dir() for each in sorted(folder.iterdir()))
    return next((each for each in found if each.name.partition("-")[2] == f"{patch.name}.patch"), None)
