"""GitLab's REST API, version 4."""

from collections.abc import Iterator, Mapping
from datetime import datetime
from functools import cached_property
from typing import TYPE_CHECKING, Any
from urllib.parse import SplitResult, quote

from git_agentscm.forge.provider import (
    CONTEXT,
    CiRun,
    Deployment,
    Dialect,
    Forge,
    Found,
    Outcome,
    Request,
    StatusState,
    Token,
)
from git_agentscm.forge.site import is_loopback, is_named_by
from git_agentscm.git.errors import Error

if TYPE_CHECKING:
    from git_agentscm.forge.providers.client import Client

_DRAFT = "Draft: "
_OUTCOMES: dict[object, Outcome] = {
    **dict.fromkeys(("created", "waiting_for_resource", "waiting_for_callback", "preparing"), "pending"),
    **dict.fromkeys(("pending", "scheduled", "manual", "blocked"), "pending"),
    **dict.fromkeys(("running", "canceling"), "running"),
    "success": "succeeded",
    "failed": "failed",
    "canceled": "cancelled",
}


def _headers(token: Token | None) -> dict[str, str]:
    """A helper can have an OAuth token, which only the second form takes."""
    if token and token.origin == "GITLAB_TOKEN":
        return {"PRIVATE-TOKEN": token.secret}
    return {"Authorization": f"Bearer {token.secret}"} if token else {}


def _token_variables(env: Mapping[str, str], api: SplitResult) -> tuple[str, ...]:
    host = api.hostname or ""
    usual = host == "gitlab.com" and not env.get("GITLAB_HOST")
    meant = usual or is_named_by(env, host, "GITLAB_HOST", "CI_SERVER_URL") or is_loopback(host)
    return ("GITLAB_TOKEN",) if meant else ()


class GitLab(Forge):
    def __init__(self, client: "Client") -> None:
        self._client, site = client, client.site
        self._root, self._source = (
            f"/projects/{quote(name, safe='')}" for name in (site.repository, site.source)
        )

    @cached_property
    def _ids(self) -> tuple[int, int] | None:
        """Of the target and the source, if they are two projects."""
        if self._root == self._source:
            return None
        return int(self._client.get(self._root)["id"]), int(self._client.get(self._source)["id"])

    def prepare(self) -> None:
        self._ids  # noqa: B018

    def create(self, branch: str, base: str, title: str, body: str, *, draft: bool) -> Request:
        """It is asked of the source, and gets its number in the target."""
        asked: dict[str, object] = {"source_branch": branch, "target_branch": base, "description": body}
        asked["title"] = _DRAFT + title if draft else title
        if self._ids:
            asked["target_project_id"] = self._ids[0]
        return _found(self._client.write("POST", f"{self._source}/merge_requests", asked)).request

    def search(self, branch: str, base: str, since: datetime) -> list[Found]:
        def is_ours(row: dict[str, Any]) -> bool:
            source = self._ids[1] if self._ids else row.get("target_project_id", row.get("source_project_id"))
            return bool(row.get("source_branch", branch) == branch and row.get("source_project_id") == source)

        rows = self._client.pages(f"{self._root}/merge_requests", source_branch=branch, state="all")
        return [_found(row) for row in rows if is_ours(row)]

    def read(self, number: int) -> Found:
        return _found(self._client.get(f"{self._root}/merge_requests/{number}"))

    def edit(self, number: int, title: str | None, body: str) -> None:
        asked = {"description": body} | ({"title": title} if title else {})
        self._client.write("PUT", f"{self._root}/merge_requests/{number}", asked)

    def close(self, number: int) -> None:
        self._client.write("PUT", f"{self._root}/merge_requests/{number}", {"state_event": "close"})

    def post_status(self, commit: str, branch: str | None, state: StatusState, description: str) -> None:
        """It belongs to the branch's own project. GitLab refuses to make what is pending pending again."""
        said = "failed" if state in ("failure", "error") else state
        asked = {"state": said, "name": CONTEXT, "description": description} | (
            {"ref": branch} if branch else {}
        )
        try:
            self._client.write("POST", f"{self._source}/statuses/{commit}", asked)
        except Error as error:
            if state != "pending" or not any("Cannot transition status" in cause for cause in error.causes):
                raise

    def runs(self, commit: str) -> Iterator[CiRun]:
        for row in self._client.pages(f"{self._root}/pipelines", sha=commit):
            if row["sha"] == commit:
                yield CiRun(
                    run_id=row["id"],
                    branch=row.get("ref"),
                    name=row.get("name") or row.get("source"),
                    outcome=_OUTCOMES.get(row.get("status"), "unknown"),
                    provider_updated_at=row.get("updated_at"),
                    html_url=row.get("web_url"),
                )

    def deployments(self, commit: str, since: str) -> Iterator[Deployment]:
        """They cannot be asked for by commit."""
        path = f"{self._root}/deployments"
        for row in self._client.pages(path, updated_after=since, order_by="updated_at", sort="asc"):
            if row["sha"] == commit:
                job = row.get("deployable") or {}
                yield Deployment(
                    run_id=row["id"],
                    environment=(row.get("environment") or {}).get("name"),
                    name=job.get("name"),
                    outcome=_OUTCOMES.get(row.get("status"), "unknown"),
                    provider_updated_at=row.get("updated_at"),
                    html_url=job.get("web_url"),
                )


def _found(row: dict[str, Any]) -> Found:
    """A fast-forward makes no merge commit. `locked` is the moment of merging."""
    state = row.get("state")
    landed = row.get("merge_commit_sha") or row.get("squash_commit_sha") or row.get("sha")
    request = Request(
        number=row["iid"],
        url=row.get("web_url"),
        state=state if state in ("merged", "closed") else "open",
        draft=bool(row.get("draft")),
        base=row.get("target_branch"),
        head_sha=row.get("sha"),
        merge_commit=landed if state == "merged" else None,
    )
    prefix = _DRAFT if request.draft else ""
    return Found(request, str(row.get("description") or ""), row.get("created_at"), prefix)


DIALECT = Dialect(
    GitLab,
    _headers,
    _token_variables,
    hosts=("gitlab.com",),
    api_path="/api/v4",
    token_advice="GITLAB_TOKEN with GITLAB_HOST={host}",
    has_subgroups=True,
    number_sign="!",
)
