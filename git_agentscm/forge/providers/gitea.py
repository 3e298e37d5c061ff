"""The REST API of Gitea and Forgejo, version 1. It is modelled on GitHub's, and has no deployments."""

import base64
import os
import re
from collections.abc import Iterator, Mapping
from datetime import datetime
from itertools import count, takewhile
from typing import Any
from urllib.parse import SplitResult, quote

from git_agentscm.forge.provider import CiRun, Dialect, Found, Outcome, Request, Token
from git_agentscm.forge.providers import github
from git_agentscm.forge.site import is_loopback, is_named_by
from git_agentscm.git.errors import Error

# A title that begins so makes a draft, unless the server is set up with other words.
_DRAFT = r"(?i)(WIP:|\[WIP\])\s*"
# Its list of requests has no filter for the branch, and by default 50 rows a page.
_PAGES = 400
_OUTCOMES: dict[object, Outcome] = github.OUTCOMES | {"blocked": "pending", "running": "running"}


def _headers(token: Token | None) -> dict[str, str]:
    """As a password, it takes a token too."""
    if token and token.user:
        pair = base64.b64encode(os.fsencode(f"{token.user}:{token.secret}")).decode()
        return {"Authorization": f"Basic {pair}"}
    return {"Authorization": f"token {token.secret}"} if token else {}


def _token_variables(env: Mapping[str, str], api: SplitResult) -> tuple[str, ...]:
    host = api.hostname or ""
    is_named = is_named_by(env, host, "GITHUB_SERVER_URL", "FORGEJO_SERVER_URL", "GITEA_INSTANCE_URL")
    return ("GITEA_TOKEN", "FORGEJO_TOKEN") if is_named or is_loopback(host) else ()


class Gitea(github.PullsApi):
    def create(self, branch: str, base: str, title: str, body: str, *, draft: bool) -> Request:
        return self._create(branch, base=base, title=f"WIP: {title}" if draft else title, body=body)

    def search(self, branch: str, base: str, since: datetime) -> list[Found]:
        found = []
        for row in self._candidates(branch, base, since):
            if self._is_from(row["head"], branch):
                found.append(_found(row))
                if (row["state"], row["base"]["ref"]) == ("open", base):
                    break
        return found

    def _candidates(self, branch: str, base: str, since: datetime) -> Iterator[dict[str, Any]]:
        """Asked by branch, it gives any one request, perhaps long closed, and before 1.22 none. So what has
        changed lately follows, and then what is open.
        """
        pulls = f"{self._root}/pulls"
        try:
            yield self._client.get(f"{pulls}/{quote(base, safe='')}/{quote(self._head(branch), safe='/:')}")
        except Error as error:
            error.raise_unless("not_found")
        rows = self._client.pages(pulls, most=_PAGES, state="all", sort="recentupdate")
        yield from takewhile(lambda row: datetime.fromisoformat(row["updated_at"]) >= since, rows)
        yield from self._client.pages(pulls, most=_PAGES, state="open")

    def _is_from(self, head: dict[str, Any], branch: str) -> bool:
        """`label` is the branch's name, even once that is deleted."""
        source = (head.get("repo") or {}).get("full_name", "")
        return bool(head["label"] == branch and source.lower() == self._site.source.lower())

    def read(self, number: int) -> Found:
        return _found(self._client.get(f"{self._root}/pulls/{number}"))

    def runs(self, commit: str) -> Iterator[CiRun]:
        """Forgejo has names of its own for some fields."""
        for row in self._runs(commit):
            if (row.get("head_sha") or row["commit_sha"]) == commit:
                yield CiRun(
                    run_id=row["id"],
                    attempt=row.get("run_attempt") or None,
                    branch=row.get("head_branch") or row.get("prettyref"),
                    name=row.get("path", "").partition("@")[0] or row.get("workflow_id"),
                    outcome=_OUTCOMES.get(row.get("conclusion") or row["status"], "unknown"),
                    provider_updated_at=row.get("completed_at") or row.get("updated"),
                    html_url=row.get("html_url"),
                )

    def _runs(self, commit: str) -> Iterator[dict[str, Any]]:
        """Their pages have no links. A repository without Actions has none, and answers 404."""
        if not self._client.get(self._root).get("has_actions"):
            return
        seen = 0
        for page in count(1):
            reply = self._client.get(f"{self._root}/actions/runs", head_sha=commit, page=page, limit=50)
            rows = reply["workflow_runs"] or []
            yield from rows
            seen += len(rows)
            if seen >= reply["total_count"]:
                return
            if not rows or page == 10:
                raise Error("forge_unavailable", f"{self._site.host} gave only some of the runs")


def _found(row: dict[str, Any]) -> Found:
    marked = re.match(_DRAFT, row["title"])
    return github.found_in(row)._replace(prefix=marked[0] if marked else "")


DIALECT = Dialect(
    Gitea,
    _headers,
    _token_variables,
    hosts=("gitea.com", "codeberg.org"),
    api_path="/api/v1",
    token_advice="GITEA_TOKEN with GITEA_INSTANCE_URL=https://{host}",
    other_names=("forgejo",),
    can_be_in_a_folder=True,
    takes_passwords=True,
    page_size_parameter="limit",
)
