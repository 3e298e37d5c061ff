"""Stand-ins for GitHub and GitLab on loopback, over real bare repositories, that can fail at any request."""

import json
import re
import ssl
import threading
import time
import traceback
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, unquote, urlencode, urlsplit

import forge_schema

TOKEN = "secret-token-0123456789"
NAMES = {"team/app": 1, "up/app": 2}
PAGE = 2


class StandIn:
    """`fault(method, path)` can give an action for before the request is handled, and `late` one for after:
    "drop", "garbage", "hang", a status, or a status with headers. It refuses no duplicate unless `strict`.
    """

    def __init__(self, provider, origin, upstream=None, tls=None):
        self.github, self.provider, self.origin, self.upstream = (
            provider == "github",
            provider,
            origin,
            upstream,
        )
        self.requests, self.calls, self.statuses, self.runs, self.deployments = [], [], [], [], []
        self.fault = self.late = lambda method, path: None
        self.strict, self.mistakes, self.released = False, [], threading.Event()
        handler = type("Handler", (_Handler,), {"forge": self})
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), handler)
        self.port, self.rules, self.poster = self._server.server_port, [], "us"
        self.url = f"{'https' if tls else 'http'}://127.0.0.1:{self.port}"
        if tls:
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.load_cert_chain(*tls)
            self._server.socket = context.wrap_socket(self._server.socket, server_side=True)
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()

    def set_up(self, clone):
        settings = {"provider": self.provider, "url": self.url, "repository": "team/app"}
        for name, value in (settings | ({"upstreamRepository": "up/app"} if self.upstream else {})).items():
            clone.git("config", f"agentscm.forge.{name}", value)

    def stop(self):
        self.released.set()
        self._server.shutdown()
        self._server.server_close()
        assert not self.mistakes, self.mistakes[0]

    def once(self, when, method, action):
        left = [action]
        setattr(self, when, lambda asked, path: left.pop() if left and asked == method else None)

    def add(self, branch, base="main", **more):
        now = time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime())
        facts = {
            "repository": "team/app",
            "title": "",
            "body": "",
            "state": "open",
            "merge": None,
            "created": now,
        }
        self.requests.append(
            facts | {"number": len(self.requests) + 1, "branch": branch, "base": base} | more
        )
        return self.requests[-1]

    def shown(self):
        """The last status of each commit."""
        return {commit: state.replace("failed", "failure") for commit, state in self.statuses}

    def handle(self, method, path, query, body):
        if path == "/user":
            return 200, {"login": "us"}
        found = re.fullmatch(
            r"/repos/([^/]+/[^/]+)(.*)" if self.github else r"/api/v4/projects/([^/]+)(.*)", path
        )
        if not found or (repository := unquote(found[1])) not in NAMES:
            return 404, {"message": "Not Found"}
        kind, key, *_ = [*found[2].split("/")[1:], None, None]
        if kind in ("pulls", "merge_requests"):
            return self._requests(method, repository, key, query, body)
        if kind == "statuses":
            if not self.github and body["state"] == "pending" == self.shown().get(key):
                return 400, {"message": "Cannot transition status via :enqueue from :pending"}
            assert body["state"] in (
                "success",
                "pending",
                *(("failure", "error") if self.github else ("failed",)),
            )
            self.statuses.append((key, body["state"]))
            return 201, {"state" if self.github else "status": body["state"]}
        if kind == "rules":
            return 200, self.rules
        if kind == "commits":
            newest = {"context": "agentscm/gates", "creator": {"login": self.poster}}
            return 200, [newest] if key in self.shown() else []
        if kind in ("actions", "pipelines"):
            return 200, [
                self._run(n, *each) for n, each in enumerate(self.runs, 1) if each[0] in query.values()
            ]
        if kind == "deployments":
            return 200, self._deployments(key, query)
        return 200, {"id": NAMES[repository]}

    def _requests(self, method, repository, key, query, body):
        if method == "POST":
            return self._create(repository, body)
        ours = [each for each in self.requests if each["repository"] == repository]
        if not key:
            branch = query["head"].removeprefix("team:") if self.github else query["source_branch"]
            assert query["state"] == "all"
            return 200, [self._request(each) for each in ours if each["branch"] == branch]
        (request,) = [each for each in ours if each["number"] == int(key)]
        if body:
            closed = body.get("state") == "closed" or body.get("state_event") == "close"
            text = body.get("body", body.get("description", request["body"]))
            request.update(
                title=body.get("title", request["title"]), body=text, **{"state": "closed"} if closed else {}
            )
        return 200, self._request(request)

    def _create(self, repository, body):
        if self.github:
            assert body["head"].startswith("team:") == (repository == "up/app")
            branch, base, text = body["head"].removeprefix("team:"), body["base"], body["body"]
        else:
            assert repository == "team/app"
            repository = "up/app" if body.get("target_project_id") == 2 else repository
            branch, base, text = body["source_branch"], body["target_branch"], body["description"]
        self.origin.rev(f"refs/heads/{branch}")
        if self.strict and any((each["branch"], each["state"]) == (branch, "open") for each in self.requests):
            github = {
                "message": "Validation Failed",
                "errors": [{"message": "A pull request already exists"}],
            }
            return (
                (422, github)
                if self.github
                else (409, {"message": ["Another open merge request already exists"]})
            )
        return 201, self._request(
            self.add(branch, base, repository=repository, title=body["title"], body=text)
        )

    def _request(self, each):
        if each["state"] == "open" or "sha" not in each:
            each["sha"] = self.origin.rev(f"refs/heads/{each['branch']}")
        link, common = (
            f"https://forge.example/{each['number']}",
            {"title": each["title"], "created_at": each["created"]},
        )
        if self.github:
            return common | {
                "number": each["number"],
                "html_url": link,
                "state": "open" if each["state"] == "open" else "closed",
                "body": each["body"],
                "head": {"ref": each["branch"], "sha": each["sha"], "label": f"team:{each['branch']}"},
                "base": {"ref": each["base"]},
                "merged_at": each["created"] if each["state"] == "merged" else None,
                "merge_commit_sha": each["merge"] or "7" * 40,
            }
        return common | {
            "id": 1000 + each["number"],
            "iid": each["number"],
            "web_url": link,
            "state": each["state"].replace("open", "opened"),
            "description": each["body"],
            "sha": each["sha"],
            "source_branch": each["branch"],
            "target_branch": each["base"],
            "source_project_id": 1,
            "target_project_id": NAMES[each["repository"]],
            "merge_commit_sha": each["merge"],
            "squash_commit_sha": None,
        }

    def _run(self, number, commit, name, word):
        if not self.github:
            return {
                "id": number,
                "sha": commit,
                "name": name,
                "status": word,
                "web_url": "javascript:alert(1)",
            }
        done = word not in ("queued", "in_progress")
        state = {"status": "completed" if done else word, "conclusion": word if done else None}
        return {
            "id": number,
            "head_sha": commit,
            "name": name,
            "run_attempt": 1,
            "html_url": "javascript:alert(1)",
        } | state

    def _deployments(self, key, query):
        rows = list(enumerate(self.deployments, 1))
        if not self.github:
            assert query["order_by"] == "updated_at" and query["updated_after"]
            return [
                {"id": n, "sha": c, "environment": {"name": place}, "status": word}
                for n, (c, place, word) in rows
            ]
        if key:
            return [{"id": 2, "state": self.deployments[int(key) - 1][2]}, {"id": 1, "state": "queued"}]
        return [{"id": n, "sha": c, "environment": place} for n, (c, place, _) in rows if c == query["sha"]]


class _Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def serve(self):
        try:
            self._serve(self.forge, urlsplit(self.path))
        except ConnectionError:
            pass
        except Exception:
            self.forge.mistakes.append(traceback.format_exc())

    do_GET = do_POST = do_PATCH = do_PUT = serve

    def _serve(self, forge, url):
        size, query = int(self.headers.get("Content-Length", 0)), dict(parse_qsl(url.query))
        body = json.loads(self.rfile.read(size)) if size else None
        offered = self.headers.get("PRIVATE-TOKEN") or self.headers.get("Authorization", "").removeprefix(
            "Bearer "
        )
        forge.calls.append((self.command, url.path))
        assert "agentscm" in self.headers["User-Agent"] and forge.github == (
            "X-GitHub-Api-Version" in self.headers
        )
        if offered != TOKEN:
            return self._send(401, {"message": f"Bad credentials: {offered}"})
        if action := forge.fault(self.command, self.path):
            return self._fail(action)
        status, reply = forge.handle(self.command, url.path, query, body)
        headers = {}
        if isinstance(reply, list):
            page, most = int(query.get("page", 1)), PAGE if len(reply) < 20 else int(query["per_page"])
            if reply[page * most :]:
                headers["Link"] = (
                    f'<{forge.url}{url.path}?{urlencode(query | {"page": page + 1})}>; rel="next"'
                )
            reply = reply[(page - 1) * most : page * most]
            reply = (
                {"total_count": len(forge.runs), "workflow_runs": reply} if "/actions/" in url.path else reply
            )
        if forge.github:
            reply = forge_schema.checked(self.command, url.path, query, body, status, reply)
        if action := forge.late(self.command, self.path):
            return self._fail(action)
        return self._send(status, reply, headers)

    def _fail(self, action):
        if action == "hang":
            self.forge.released.wait(30)
        elif action == "garbage":
            self._send(200, ["unlike", "the", "API"])
        elif action != "drop":
            status, headers = action if isinstance(action, tuple) else (action, {})
            self._send(status, {"message": {"base": ["It went wrong"]}} if status >= 300 else [], headers)

    def _send(self, status, reply, headers=None):
        content = json.dumps(reply).encode()
        self.send_response(status)
        for name, value in ({"Content-Length": len(content)} | (headers or {})).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(content)
