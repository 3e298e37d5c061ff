"""Each route, and the command that answers it. A request can give no argument that is not named here."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal

from git_agentscm.interfaces.protocol import registry

MEBIBYTE = 1 << 20
LOCAL, EXPLORER = "/v1/local/", "/v1/local/explorer/"
_HUB = "/v1/hub/repos/{repo}"


@dataclass(frozen=True)
class Route:
    """`query` names the fields, as `field` or `field:argument`; a `!` after one makes it required. A field
    without an argument of the command, such as the hub's `repo`, is accepted and means nothing.

    `fixed` are arguments that a request may override only if `query` has them. `most` lowers a limit.
    """

    path: str
    command: str
    query: str = ""
    fixed: Mapping[str, object] = field(default_factory=dict)
    most: int | None = None
    body: Literal["json", "file"] = "json"
    checkout: Literal["own", "collisions", "timeline"] = "own"
    max_bytes: int = 4 * MEBIBYTE
    # It is served only if the server asks for a token.
    private: bool = False
    # A field of the result that the reference leaves out, where the command has null.
    sparse: str | None = None

    @cached_property
    def parameters(self) -> dict[str, "Parameter"]:
        model = registry.load(self.command).arguments.model_json_schema()
        inside = [part[1:-1] for part in self.path.split("/") if part.startswith("{")]
        found = {}
        for word in (*inside, *self.query.split()):
            name, _, argument = word.removesuffix("!").partition(":")
            declared = model["properties"].get(argument or name)
            schema = _without_null(declared or {"type": "string", "description": "It is ignored."})
            if name == "limit" and self.most:
                schema |= {"maximum": self.most, "default": self.fixed.get("limit", schema["default"])}
            needed = (argument or name) in model.get("required", ()) and name not in self.fixed
            required = word in inside or word.endswith("!") or needed
            found[name] = Parameter(
                (argument or name) if declared else None, schema, required, word in inside
            )
        return found


@dataclass(frozen=True)
class Parameter:
    argument: str | None
    schema: dict[str, Any]
    required: bool
    in_path: bool


def _without_null(schema: dict[str, Any]) -> dict[str, Any]:
    """A query leaves a field out instead."""
    kinds = [each for each in schema.get("anyOf", ()) if each != {"type": "null"}]
    own = {key: value for key, value in schema.items() if key not in ("anyOf", "title") and value is not None}
    return own | next(iter(kinds), {})


ROUTES = (
    Route("/v1/revisions/{revision}", "source.show"),
    Route("/v1/revisions/{revision}/file", "source.file", "path", body="file", max_bytes=8 * MEBIBYTE),
    Route("/v1/diff", "source.diff", "left right limit cursor"),
    Route("/v1/workflow", "workflow.subject"),
    Route("/v1/workflow/inspection", "workflow.changes", "limit"),
    Route("/v1/collisions", "source.collisions", checkout="collisions"),
    Route(f"{LOCAL}skill-workflow-library", "workflow.library", "change library"),
    Route(f"{LOCAL}skill-workflows", "workflow.list", "before q"),
    Route(LOCAL + "skill-workflows/{run_id}/handoff", "workflow.handoff"),
    Route(f"{LOCAL}changes", "work.versions", "limit after"),
    Route(
        f"{LOCAL}workspace/timeline",
        "timeline.list",
        "limit before",
        checkout="timeline",
        max_bytes=MEBIBYTE,
        sparse="next_before",
    ),
    Route(LOCAL + "workspace/timeline/{id}", "timeline.show", checkout="timeline", max_bytes=MEBIBYTE),
    Route(
        f"{LOCAL}workspace/diff",
        "timeline.diff",
        "left right! limit after",
        checkout="timeline",
        sparse="next",
    ),
    Route(f"{EXPLORER}summary", "source.summary"),
    Route(f"{EXPLORER}tree", "source.tree", "revision path limit cursor"),
    Route(f"{EXPLORER}file", "source.file", "revision path"),
    Route(f"{EXPLORER}history", "source.history", "revision path limit cursor"),
    Route(f"{EXPLORER}diff", "source.diff", "left right limit cursor", {"limit": 200}, most=200),
    Route(f"{EXPLORER}search", "source.search", "q revision path limit cursor"),
    Route(f"{EXPLORER}evidence", "evidence.list", "revision:rev all limit cursor", {"rev": "HEAD"}, most=100),
    Route(f"{EXPLORER}conversation", "work.conversation", "work:work_id digest limit cursor", private=True),
    Route(
        f"{LOCAL}collisions",
        "collisions",
        fixed={"worktrees": True, "timeout": 60, "max_bytes": 4 * MEBIBYTE},
        checkout="collisions",
    ),
    Route(f"{LOCAL}series", "series.outlook"),
    Route(f"{LOCAL}gates", "gate.status", "revision:rev target", {"rev": "HEAD"}),
    Route(f"{LOCAL}leases", "lease.list", "events"),
    Route(f"{LOCAL}drafts", "draft.list", "status all limit cursor"),
    Route(LOCAL + "drafts/{draft_id}", "draft.show", "patch"),
    Route(f"{LOCAL}reviews", "review.list", "status all limit cursor"),
    Route(LOCAL + "reviews/{review_id}", "review.show", "limit cursor"),
    Route(LOCAL + "reviews/{review_id}/diff", "review.diff"),
    Route(f"{LOCAL}memory", "memory.list", "published all limit cursor"),
    Route(f"{LOCAL}memory/search", "memory.search", "q:query published limit cursor"),
    Route(f"{LOCAL}memory/status", "memory.status", "local_commit_id"),
    Route(LOCAL + "memory/{documents}", "memory.load", "published"),
    Route(_HUB + "/change-records/current", "work.session", "session_id"),
    Route(_HUB + "/change-records/{work_id}", "work.show"),
    Route(
        _HUB + "/change-records/{work_id}/conversation",
        "work.shared-conversation",
        "limit cursor",
        private=True,
    ),
    Route(_HUB + "/change-records/{work_id}/conversation/{digest}", "work.shared-conversation", private=True),
    Route(f"{_HUB}/activity", "activity", "q before limit"),
    Route(f"{LOCAL}activity", "activity", "q before limit"),
    Route("/v1/hub/skills", "skill.list", "repo"),
    Route(f"{_HUB}/skills/runs", "skill.runs", "state limit"),
    Route(f"{_HUB}/skills/runs/by-branch", "skill.run", "branch!"),
    Route(_HUB + "/skills/runs/{run_id}", "skill.run"),
    Route(f"{_HUB}/publications", "pr.list", "q limit before", {"all": True}),
    Route(_HUB + "/publications/{publication}", "pr.status"),
    Route("/v1/hub/standup/work", "work.search", "q limit cursor", {"q": ""}),
    Route("/v1/hub/standup/insights", "work.insights", "limit cursor"),
    Route("/v1/hub/standup/work/{work_id}/insights", "work.insight"),
)
