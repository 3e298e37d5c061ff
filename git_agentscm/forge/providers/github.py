"""GitHub's REST API."""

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
    Requirement,
    StatusSource,
    StatusState,
    Token,
)
from git_agentscm.forge.site import is_loopback, is_named_by

if TYPE_CHECKING:
    from git_agentscm.forge.providers.client import Client

# A later version has no `merge_commit_sha`.
_VERSION = "2022-11-28"
OUTCOMES: dict[object, Outcome] = {
    **dict.fromkeys(("queued", "requested", "waiting", "pending", "action_required"), "pending"),
    **dict.fromkeys(("failure", "error", "timed_out", "startup_failure"), "failed"),
    **dict.fromkeys(("stale", "inactive"), "superseded"),
    "in_progress": "running",
    "success": "succeeded",
    "cancelled": "cancelled",
}


def _headers(token: Token | None) -> dict[str, str]:
    fixed = {"Accept": "application/vnd.github+json", "X-GitHub-Api-Version": _VERSION}
    return fixed | ({"Authorization": f"Bearer {token.secret}"} if token else {})


def _token_variables(env: Mapping[str, str], api: SplitResult) -> tuple[str, ...]:
    host = api.hostname or ""
    public, enterprise = ("GH_TOKEN", "GITHUB_TOKEN"), ("GH_ENTERPRISE_TOKEN", "GITHUB_ENTERPRISE_TOKEN")
    if host == "api.github.com" or host.endswith(".ghe.com"):
        return public
    if is_named_by(env, host, "GITHUB_API_URL") or (is_loopback(host) and api.path in ("", "/api/v3")):
        return *enterprise, *public
    return enterprise


class PullsApi(Forge):
    """The calls that Gitea has taken over unchanged."""

    def __init__(self, client: "Client") -> None:
        self._client, self._site = client, client.site
        self._root, self._owner = f"/repos/{client.site.repository}", client.site.source.partition("/")[0]

    def _head(self, branch: str) -> str:
        return branch if self._site.source == self._site.repository else f"{self._owner}:{branch}"

    def _create(self, branch: str, **fields: object) -> Request:
        asked = {"head": self._head(branch), **fields}
        return found_in(self._client.write("POST", f"{self._root}/pulls", asked)).request

    def edit(self, number: int, title: str | None, body: str) -> None:
        asked = {"body": body} | ({"title": title} if title else {})
        self._client.write("PATCH", f"{self._root}/pulls/{number}", asked)

    def close(self, number: int) -> None:
        self._client.write("PATCH", f"{self._root}/pulls/{number}", {"state": "closed"})

    def post_status(self, commit: str, branch: str | None, state: StatusState, description: str) -> None:
        asked = {"state": state, "context": CONTEXT, "description": description}
        self._client.write("POST", f"{self._root}/statuses/{commit}", asked)


class GitHub(PullsApi):
    def create(self, branch: str, base: str, title: str, body: str, *, draft: bool) -> Request:
        fork = {} if self._site.source == self._site.repository else {"head_repo": self._site.source}
        return self._create(branch, base=base, title=title, body=body, draft=draft, **fork)

    def search(self, branch: str, base: str, since: datetime) -> list[Found]:
        """GitHub ignores a filter that it cannot use, so each row is looked at."""
        rows = self._client.pages(f"{self._root}/pulls", head=f"{self._owner}:{branch}", state="all")
        return [found_in(row) for row in rows if self._is_from(row.get("head") or {}, branch)]

    def _is_from(self, head: dict[str, Any], branch: str) -> bool:
        owner = (head.get("label") or f"{self._owner}:").partition(":")[0]
        return head.get("ref", branch) == branch and owner.lower() == self._owner.lower()

    def read(self, number: int) -> Found:
        return found_in(self._client.get(f"{self._root}/pulls/{number}"))

    def runs(self, commit: str) -> Iterator[CiRun]:
        for row in self._client.pages(f"{self._root}/actions/runs", "workflow_runs", head_sha=commit):
            if row["head_sha"] == commit:
                telling = "conclusion" if row["status"] == "completed" else "status"
                yield CiRun(
                    run_id=row["id"],
                    attempt=row.get("run_attempt"),
                    branch=row.get("head_branch"),
                    name=row.get("name"),
                    outcome=OUTCOMES.get(row.get(telling), "unknown"),
                    provider_updated_at=row.get("updated_at"),
                    html_url=row.get("html_url"),
                )

    def deployments(self, commit: str, since: str) -> Iterator[Deployment]:
        for row in self._client.pages(f"{self._root}/deployments", sha=commit):
            if row["sha"] == commit:
                statuses = self._client.pages(f"{self._root}/deployments/{int(row['id'])}/statuses")
                last = max(statuses, key=lambda status: status["id"], default={"state": "pending"})
                yield Deployment(
                    run_id=row["id"],
                    environment=row.get("environment"),
                    name=row.get("task"),
                    outcome=OUTCOMES.get(last["state"], "unknown"),
                    provider_updated_at=last.get("updated_at") or row.get("updated_at"),
                    html_url=last.get("log_url") or last.get("target_url"),
                )

    def requirement(self, base: str) -> Requirement:
        """The weakest rule counts. Classic branch protection is not read: that takes an administrator."""
        sources = [
            check.get("integration_id")
            for rule in self._client.pages(f"{self._root}/rules/branches/{quote(base, safe='')}")
            if rule["type"] == "required_status_checks"
            for check in rule["parameters"]["required_status_checks"]
            if check["context"] == CONTEXT
        ]
        if not all(sources) or not sources:
            return "required_any_source" if sources else "not_required"
        return "required_from_another_source" if self._login else "unknown"

    def status_source(self, commit: str) -> StatusSource:
        rows = self._client.pages(f"{self._root}/commits/{commit}/statuses")
        if not (newest := next((row for row in rows if row["context"] == CONTEXT), None)):
            return "absent"
        return "hub" if newest["creator"]["login"] == self._login else "another_account"

    @cached_property
    def _login(self) -> str:
        """An app's token has none, and is refused."""
        return str(self._client.get("/user")["login"])


def found_in(row: dict[str, Any]) -> Found:
    """Until it is merged, `merge_commit_sha` is a trial."""
    merged = bool(row.get("merged_at") or row.get("merged"))
    request = Request(
        number=row["number"],
        url=row.get("html_url"),
        state="merged" if merged else "closed" if row.get("state") == "closed" else "open",
        draft=bool(row.get("draft")),
        base=(row.get("base") or {}).get("ref"),
        head_sha=(row.get("head") or {}).get("sha"),
        merge_commit=row.get("merge_commit_sha") if merged else None,
    )
    return Found(request, str(row.get("body") or ""), row.get("created_at"))


DIALECT = Dialect(
    GitHub,
    _headers,
    _token_variables,
    hosts=("github.com",),
    api_path="/api/v3",
    api_prefix="api.",
    queue_branches="gh-readonly-queue",
)
