"""Taking patches, their newer versions and whole topics from another branch's series."""

from git_agentscm.core.command import Context
from git_agentscm.git import commits, text
from git_agentscm.git.errors import Error, command_line, unmet
from git_agentscm.git.merging import cherry_pick, containment
from git_agentscm.series.model import active_patch, new_root, siblings
from git_agentscm.series.model.current import Current
from git_agentscm.series.model.operation import Todo
from git_agentscm.series.model.record import Metadata, Patch, PickedVersion, Series
from git_agentscm.series.remote.removals import Side
from git_agentscm.series.remote.three_way import ThreeWay
from git_agentscm.series.remote.versions import Version
from git_agentscm.series.rewrite import restack, upstreamed
from git_agentscm.series.rewrite.steps.topics import Beside


class Picking:
    """Edits `job`. `taken` has the names of the patches that it adds or updates, by their ids here."""

    def __init__(
        self, ctx: Context, job: restack.Restack, now: Current, *, update: bool, prefer: Side | None
    ) -> None:
        self._ctx, self._job, self._now, self._update, self._prefer = ctx, job, now, update, prefer
        self._held = [*now.series.patches, *now.series.disabled]
        # What the next patch would go onto. An update makes that unknown.
        self._tree: str | None = commits.tree_of(ctx.repo, now.series.tip)
        self.taken: dict[str, str] = {}

    def take(self, branch: str, other: Current, name: str) -> None:
        repo, series = self._ctx.repo, other.series
        graph = other.graph(repo)
        topic = graph.topic_called(name)
        patches = [p for p in series.patches if p.id in topic] or [
            active_patch.find(repo, series.patches, name)
        ]
        twins = siblings.paired(repo, self._held, patches)
        in_base = upstreamed.in_base(repo, series.base, patches, self._now.series.base)
        for patch in patches:
            restack.refuse_bookkeeping(series, patch)
            if not (here := twins.get(patch.id)):
                self._add(other, patch, in_base=patch.id in in_base)
            elif here.id in self.taken:
                continue
            elif self._update and here in self._now.series.patches:
                self._renew(branch, other, patch, here)
            elif not topic:
                message = f"{patch.name} is already in this series" + (
                    f", as {here.name}" if here.name != patch.name else ""
                )
                is_off = here in self._now.series.disabled
                remedy = ["enable", here.name] if is_off else ["pick", "--update", f"{branch}:{name}"]
                raise unmet(message, command_line("patch", *remedy))
        if new := [p.id for p in patches if topic and p.id in self.taken and p.id not in twins]:
            self._job.shape = self._job.shape or self._now.graph(repo)
            for node in self._job.shape.take_topic(graph, topic, new):
                self._job.beside[node] = Beside("kept")
            self._carry_guesses(series, topic[-1], topic[-1])

    def _add(self, other: Current, patch: Patch, *, in_base: bool) -> None:
        repo, commit = self._ctx.repo, commits.read(self._ctx.repo, patch.commit)
        needless, tree = in_base, self._tree
        if tree and not cherry_pick.was_empty(repo, commit):
            merge = containment.by_lines(repo, tree, commit.oid, since=new_root.below(repo, commit)[0])
            # A conflict can mean that upstream has edited the lines since it took them.
            needless, tree = merge.tree == tree if merge.clean else in_base, merge.tree
        if needless:
            message = f"Left out {patch.name}, whose change this branch has already."
            self._ctx.notice("patch_empty", message, patch=patch.name)
            return
        self._tree = tree
        self._held.append(
            own := patch.replacing(name=text.claim_name(patch.name, {p.name for p in self._held}))
        )
        self._job.todo.append(Todo(patch=own, source=patch.commit))
        self._note(own, other.series.metadata.get(patch.id, Metadata()), other, patch)

    def _renew(self, branch: str, other: Current, patch: Patch, here: Patch) -> None:
        repo, job = self._ctx.repo, self._job

        def version(series: Series, held: Patch) -> Version:
            about = series.metadata.get(held.id, Metadata())
            alone = series.replacing(metadata={here.id: about}, history=[], disabled=[])
            return Version(alone, {here.id: Todo(patch=held, source=held.commit)})

        ours, theirs = version(self._now.series, here), version(other.series, patch)
        shared = siblings.last_shared(repo, self._now, here, other, patch)
        # Without a shared version, the side that is not preferred counts as unchanged.
        old = version(*shared) if shared else theirs if self._prefer == "ours" else ours
        merge = ThreeWay(repo, [old, ours, theirs], self._prefer)
        steps, about = merge.one(here.id, {p.name for p in self._held if p != here})
        if not self._prefer and (merge.rivals or not shared):
            unknown = "this clone has no version that both have had, to tell who changed what"
            raise Error(
                "operation_conflict",
                f"{here.name} cannot be merged with its version on {branch}; nothing was changed",
                causes=[
                    *([f"both have changed {each}" for each in merge.rivals] or [unknown]),
                    "choose which to keep: --prefer ours for this branch's, or --prefer theirs",
                ],
                suggest=command_line("patch", "compare", branch),
            )
        if not self._prefer and (steps, about) == ([ours.todo[here.id]], ours.metadata(here.id)):
            self._ctx.notice("patch_empty", f"{branch} has nothing newer for {here.name}.", patch=here.name)
            return
        own, place = steps[0].patch.replacing(commit=here.commit), job.place(here.id)
        job.todo[place : place + 1] = [step.replacing(patch=own) for step in steps]
        self._held[self._held.index(here)] = own
        self._tree = None
        self._note(own, about, other, patch)

    def _note(self, own: Patch, about: Metadata, other: Current, patch: Patch) -> None:
        origin = PickedVersion(series=siblings.mark(other.series), state=other.state, commit=patch.commit)
        self._job.describe(own.id, about.replacing(picked=origin))
        self._carry_guesses(other.series, patch.id, own.id)
        self.taken[own.id] = own.name

    def _carry_guesses(self, other: Series, there: str, here: str) -> None:
        known = self._job.after.guesses
        guesses = (guess.replacing(patch=here) for guess in other.guesses if guess.patch == there)
        self._job.change(guesses=[*known, *(guess for guess in guesses if guess not in known)])
