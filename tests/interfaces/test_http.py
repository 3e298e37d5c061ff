"""The HTTP API, from a real server."""

import base64
import os
import re
import socket

import pytest
from running import eventually
from served import TOKEN, serving
from world import ROOT, numbered

HUB, EXPLORER = "/v1/hub/repos/owner%2Fname", "/v1/local/explorer"


def statuses(client, *paths, **options):
    return [client.get(path, **options).status_code for path in paths]


def pages(client, path, items, cursor="next_cursor", field="cursor", **params):
    found = []
    while True:
        page = client.get(path, params=params).raise_for_status().json()
        found += page[items]
        if not page[cursor]:
            return found
        params[field] = page[cursor]


def test_revisions_files_and_the_explorer_agree_with_git(team):
    (team.path / "link").symlink_to("/etc/passwd")
    (team.path / "b").chmod(0o755)
    files = {"bin": b"\xff\0", "dir/x y": "needle\nno\nneedle -e\r\n", os.fsdecode(b"\xe9"): "needle"}
    team.commit(
        "Second", files | {"c": None, "huge": b"needle\n" + b"x" * (8 << 20), "large": "x" * (5 << 20)}
    )
    team.git("branch", "with/file")
    with serving(team) as client:
        shown = client.get("/v1/revisions/with%2Ffile").json()
        assert (shown["id"], shown["tree"], shown["parents"]) == (
            team.rev("HEAD"),
            team.tree(),
            [team.rev("HEAD~")],
        )
        for path, content, kind in (
            ("bin", b"\xff\0", "regular"),
            ("link", b"/etc/passwd", "symlink"),
            ("b", team.read("b").encode(), "executable"),
            ("%E9", b"needle", "regular"),
        ):
            got = client.get(f"/v1/revisions/HEAD/file?path={path}")
            assert (got.content, got.headers["X-Agentscm-Entry-Kind"]) == (content, kind)
        file = "/v1/revisions/HEAD/file?path="
        assert statuses(client, *(file + p for p in ("huge", "../a", "/etc/passwd", "", "%00"))) == [400] * 5
        assert statuses(client, file + "dir", file + "link/x", "/v1/revisions/nothing") == [404] * 3
        assert statuses(client, file + "large", f"{EXPLORER}/file?path=large") == [200, 400]
        option = f"--output={team.path}/written"
        assert client.get("/v1/diff", params={"left": option, "right": "HEAD"}).status_code == 400
        assert statuses(client, "/v1/revisions/--all", f"{EXPLORER}/history?revision=-1") == [400, 400]

        entries = pages(client, "/v1/diff", "entries", left="HEAD~", right="HEAD", limit=3)
        assert [e["path"] for e in entries] == team.git(
            "diff", "--name-only", "--no-renames", "-z", "HEAD~"
        ).split("\0")[:-1]
        blob = team.rev("HEAD:b")
        assert entries[0] == {"path": "b", "before": blob, "after": blob, "after_kind": "executable"}
        tree = pages(client, f"{EXPLORER}/tree", "entries", limit=4)
        assert [e["path"] for e in tree] == team.git("ls-tree", "--name-only", "-z", "HEAD").split("\0")[:-1]
        log = pages(client, f"{EXPLORER}/history", "commits", limit=1)
        assert [e["id"] for e in log] == team.git("rev-list", "HEAD").split()
        matches = pages(client, f"{EXPLORER}/search", "matches", q="needle", limit=1)
        assert [(e["path"], e["line"]) for e in matches] == [("dir/x y", 1), ("dir/x y", 3), ("\udce9", 1)]
        assert client.get(f"{EXPLORER}/search?q=needle").json()["skipped"] == ["huge"]
        assert [e["text"] for e in client.get(f"{EXPLORER}/search?q=-e").json()["matches"]] == ["needle -e"]
        assert (
            client.get(f"{EXPLORER}/file?path=bin").json()["base64"] == base64.b64encode(b"\xff\0").decode()
        )


def test_routes_give_what_the_commands_do_and_change_nothing(busy):
    def stored():
        kept = {
            f: c for f, c in busy.everything().items() if not re.search("agentscm/(cache|activity)", str(f))
        }
        return kept, busy.runs()

    same = {
        "/v1/local/collisions": "collisions --worktrees",
        "/v1/local/skill-workflows": "workflow list",
        "/v1/local/skill-workflows/1/handoff": "workflow handoff 1",
        "/v1/local/workspace/timeline?limit=1": "timeline list --limit 1",
        "/v1/local/workspace/timeline/2": "timeline show 2",
        "/v1/local/workspace/diff?left=1&right=2": "timeline diff 1 2",
        f"{EXPLORER}/evidence": "evidence list HEAD",
        "/v1/local/leases": "lease list",
        "/v1/local/drafts?all=true": "draft list --all",
        f"/v1/local/reviews/{busy.review}/diff": f"review diff {busy.review}",
        "/v1/local/memory/ops%2Fa.md": "memory load ops/a.md",
        "/v1/local/memory/search?q=roll": "memory search roll",
        f"{HUB}/change-records/{busy.work}": f"work show {busy.work}",
        f"{HUB}/change-records/current?session_id=s1": f"work show {busy.work}",
        "/v1/hub/skills?repo=owner/name": "skill list",
        "/v1/hub/standup/work?q=%20%23123": "work list",
    }
    expected = {path: busy.envelope(*words.split())["result"] for path, words in same.items()}
    assert expected["/v1/local/workspace/diff?left=1&right=2"].pop("next") is None
    # A request has been shown nothing, so it is never told to approve.
    diff = expected[f"/v1/local/reviews/{busy.review}/diff"]
    diff["verdict"]["next"] = f"git agentscm review diff {busy.review}"
    before = stored()
    with serving(busy, "--collisions-repo", busy.path) as client:
        assert "next_before" not in client.get("/v1/local/workspace/timeline").json()
        assert {path: client.get(path).json() for path in same} == expected
        older = pages(client, f"{EXPLORER}/evidence", "records", all="true", limit=1)
        assert older[::-1] == busy.ok("evidence", "list", "HEAD", "--all")["records"] and len(older) == 2
        assert client.get("/v1/workflow").json()["run"]["state"] == "passed"
        (changed,) = client.get("/v1/workflow/inspection").json()["entries"]
        assert (changed["before_text"], changed["after_text"]) == (numbered(), numbered({15: "three"}))
        library = client.get(
            "/v1/local/skill-workflow-library", params={"change": busy.work, "library": ".agentscm.toml"}
        )
        assert [each["name"] for each in library.json()["workflows"]] == ["ci"]
        assert client.get("/v1/local/changes").json()["changes"] == [{"id": busy.work, "version": 1}]
        assert client.get(f"/v1/local/changes?after={busy.work}").json()["changes"] == []
        found = [
            client.get("/v1/local/skill-workflows", params={"q": q}).json()["runs"]
            for q in ("PASS", "#1", "%")
        ]
        assert list(map(len, found)) == [1, 1, 0]
        (run,) = client.get(f"{HUB}/skills/runs?state=open").json()["runs"]
        for path in (run["id"], "by-branch?branch=agent/far"):
            assert client.get(f"{HUB}/skills/runs/{path}").json()["gates"] == run["gates"]
        assert client.get("/v1/hub/standup/insights").json()["items"][0]["usage"]["input_tokens"] is None
        forecast = client.get("/v1/local/series").json()["forecast"]["patches"]
        assert [each["fate"] for each in forecast] == ["clean", "conflict"]
        absent = (
            f"{HUB}/change-records/wrk_0x",
            f"{HUB}/skills/runs/by-branch?branch=main",
            "/v1/local/reviews/rev_000000000000",
        )
        assert statuses(client, *absent, "/v1/local/skill-workflows/9/handoff") == [404] * 4
        assert statuses(
            client,
            "/",
            "/v1/local/gates?revision=%5EHEAD",
            "/v1/local/workspace/diff?left=1&right=2&after=ff",
        ) == [200, 404, 400]
        assert stored() == before

        tag = client.get("/v1/local/leases").headers["ETag"]
        unchanged = client.get("/v1/local/leases", headers={"If-None-Match": f'"other", W/{tag}'})
        assert (unchanged.status_code, unchanged.content, unchanged.headers["ETag"]) == (304, b"", tag)
        busy.ok("lease", "acquire", "c")
        assert statuses(client, "/v1/local/leases", headers={"If-None-Match": tag}) == [200]


def test_the_boundaries(team):
    origin, local = "http://127.0.0.1:7332", "/v1/local/changes"
    with serving(team, "--browser-origin", origin, token=TOKEN) as client:
        some = ("/", "/health", local, "/v1/revisions/HEAD", "/v1/hub/skills", "/nowhere")
        for host in ("rebound.example", "127.0.0.1.example", "localhost@rebound.example", ""):
            assert statuses(client, *some, headers={"Host": host}) == [421] * 6
        assert statuses(client, *some, headers={"Host": "[::1]:1"}) == [200] * 5 + [404]
        for wrong in ("", f"Bearer {TOKEN}x", f"Basic {TOKEN}", "Bearer é".encode()):
            assert statuses(client, *some, headers={"Authorization": wrong}) == [401, 200, 401, 401, 401, 401]
        assert client.get(local, headers={"Authorization": ""}).headers["WWW-Authenticate"] == "Bearer"
        assert statuses(client, "/", local, auth=("", TOKEN)) == [200, 401]
        for method in ("POST", "PUT", "DELETE", "HEAD", "OPTIONS"):
            assert client.request(method, local).status_code == 405
        queries = (
            "x=1",
            "limit=1&limit=1",
            "limit=0",
            "limit=101",
            "limit=+1",
            "limit=",
            "after=" + "x" * 4096,
        )
        assert statuses(client, *(f"{local}?{query}" for query in queries)) == [400] * 7
        searches = ("q=%07", "q=" + "é" * 101, "cursor=1:wrk_0", "limit=51")
        assert statuses(client, *(f"/v1/hub/standup/work?{query}" for query in searches)) == [400] * 4
        assert (
            statuses(client, "/health?x", "/v1/workflow?limit=1", f"{EXPLORER}/tree?limit=201") == [400] * 3
        )
        assert statuses(client, "/v1/collisions", "/v1/local/series") == [404, 404]

        asked = client.options(local, headers={"Origin": origin, "Authorization": ""})
        assert (asked.status_code, asked.headers["Access-Control-Allow-Headers"]) == (204, "authorization")
        assert "Access-Control-Allow-Credentials" not in asked.headers
        for method, path, sent, status, allowed in (
            ("GET", local, origin, 200, origin),
            ("GET", local, origin + "0", 200, None),
            ("OPTIONS", local, origin + "0", 403, None),
            ("GET", f"{EXPLORER}/summary", "null", 403, None),
            ("GET", "/v1/workflow", origin, 200, None),
        ):
            got = client.request(method, path, headers={"Origin": sent})
            assert (got.status_code, got.headers.get("Access-Control-Allow-Origin")) == (status, allowed)
            fixed = ("X-Content-Type-Options", "Referrer-Policy", "Cache-Control")
            assert [got.headers[name] for name in fixed] == ["nosniff", "no-referrer", "no-store"]
            assert "default-src 'none'" in got.headers["Content-Security-Policy"]

        team.write(".git/config", "[broken")
        failed = client.get(local)
        assert (failed.status_code, str(team.path) in failed.text) == (500, False)
        assert "bad config" in (team.path.parent / "log").read_text()


def test_what_it_refuses_to_start_with(team, monkeypatch):
    def refusal(*words, **env):
        with monkeypatch.context() as patch:
            for name, value in env.items():
                patch.setenv(name, value)
            done = team.run("serve", *words)
        assert done.status in (1, 2)
        return done.err

    assert "--public" in refusal("--bind", "0.0.0.0:0")
    assert "32 bytes" in refusal(AGENTSCM_SERVE_READ_TOKEN="short")
    assert "needs AGENTSCM_SERVE_READ_TOKEN" in refusal("--browser-origin", "http://localhost:1")
    assert "no origin" in refusal("--browser-origin", "*", AGENTSCM_SERVE_READ_TOKEN=TOKEN)
    with serving(team, "--public") as client:
        assert statuses(client, "/v1/workflow", "/v1/local/changes", headers={"Host": "proxy.example"}) == [
            200,
            421,
        ]
        assert statuses(client, f"{EXPLORER}/summary") == [404]
        assert "cannot listen" in refusal("--bind", f"127.0.0.1:{client.base_url.port}")


def test_a_scan_keeps_its_slot_after_its_client_has_gone_and_never_blocks_a_command(team, tmp_path):
    team.branch("one", a={3: "one"})
    team.branch("two", a={15: "two"})
    team.write(".git/info/attributes", "a merge=slow")
    team.git(
        "config",
        "merge.slow.driver",
        f"touch {tmp_path}/in; until test -e {tmp_path}/out; do sleep 0.05; done",
    )
    with serving(team, "--collisions-repo", ".") as client:
        with socket.create_connection(("127.0.0.1", client.base_url.port)) as gone:
            gone.sendall(b"GET /v1/collisions HTTP/1.1\r\nHost: localhost\r\n\r\n")
            eventually((tmp_path / "in").exists)
        assert statuses(client, "/v1/workflow", "/health") == [503, 200]
        team.ok("lease", "acquire", "a")
        team.commit("Meanwhile", {"b": "changed"})
        (tmp_path / "out").touch()
        eventually(lambda: statuses(client, "/v1/workflow") == [200])
        team.git("branch", "-m", "main", "stable")
        assert statuses(client, "/v1/collisions") == [503]


def test_a_report_is_cut_to_its_size_and_keeps_the_conflicts(team):
    for number in range(6):
        team.branch(f"branch-{number}", a={3 if number < 2 else 3 * number: f"by {number}"})
    whole, cut = (team.envelope("collisions", *words)["result"] for words in ((), ("--max-bytes", "4096")))
    assert (whole["truncated"], cut["truncated"], cut["collisions"][0]["level"]) == (False, True, "conflict")
    assert len(repr(cut)) <= 4096 and cut["collisions"] == whole["collisions"][: len(cut["collisions"])]
    assert {name for pair in cut["collisions"] for name in pair["items"]} <= {e["id"] for e in cut["items"]}


@pytest.mark.slow
def test_every_response_fits_the_openapi_document(busy):
    with serving(busy, "--collisions-repo", ".", "--max-concurrency", 2) as client:
        paths = client.get("/openapi.json").json()["paths"]
        draft = busy.ok("draft", "list")["items"][0]["draft_id"]
        run = client.get(f"{HUB}/skills/runs").json()["runs"][0]["id"]
        real = {"revision": "HEAD", "path": "a", "left": "1", "right": "2", "id": 1, "q": "line", "repo": "r"}
        real |= {"work_id": busy.work, "review_id": busy.review, "draft_id": draft, "documents": "ops%2Fa.md"}
        real |= {
            "publication": "pub_000000000000",
            "change": "main",
            "library": ".agentscm.toml",
            "session_id": "s1",
            "digest": "0" * 64,
            "branch": "agent/far",
        }
        busy.git("tag", "1", "HEAD~")
        busy.git("tag", "2")

        import schemathesis

        schema = schemathesis.openapi.from_url(f"{client.base_url}openapi.json")

        def found(path):
            values = real | {"run_id": run if "hub" in path else 1}
            needed = [each for each in paths[path]["get"]["parameters"] if each["required"]]
            where = {
                place: {each["name"]: values[each["name"]] for each in needed if each["in"] == place}
                for place in ("path", "query")
            }
            response = client.get(path.format(**where["path"]), params=where["query"])
            schema[path]["GET"].validate_response(response)
            return response.status_code

        assert {path: status for path in paths if (status := found(path)) != 200} == {
            "/v1/hub/repos/{repo}/publications/{publication}": 404,
            **{path: 403 for path in paths if "conversation" in path},
        }
        checks = (
            "not_a_server_error,status_code_conformance,content_type_conformance,response_schema_conformance"
        )
        fuzzed = busy.process(
            *("schemathesis", "run", f"{client.base_url}openapi.json", "--checks", checks, "--seed", "1"),
            *("--phases", "fuzzing", "--max-examples", os.environ.get("AGENTSCM_TEST_SEEDS", "2")),
            *("--generation-database", "none", "--suppress-health-check", "all"),
        )
        assert fuzzed.status == 0, fuzzed.out
    manual = (ROOT / "man/http.md").read_text()
    assert [path for path in paths if path.rpartition("/")[2] not in manual] == []


def test_the_collisions_have_agentscms_shape_under_its_name(busy):
    with serving(busy, "--collisions-repo", ".") as client:
        report = client.get("/v1/collisions").json()
    assert (report["profile"], report["truncated"]) == ("agentscm-git-collisions/v1", None)
    assert report["base"] == {"name": "origin/main", "commit": busy.rev("origin/main")}
    assert (report["git_version"], report["inactive_refs_excluded"]) == (busy.git("version"), 0)
    assert [each["kind"] for each in report["items"]] == ["ref", "ref", "ref", "worktree"]
    assert [(each["shared_paths_total"], each["git_merge"]) for each in report["collisions"][:2]] == [
        (1, {"result": "conflict", "conflicted_paths_total": 1, "conflicted_paths": ["b"]}),
        (1, {"result": "clean"}),
    ]
