"""The JSON protocol."""

import json
import os
import subprocess
import tomllib

import ckdl
import jsonschema
import jsonschema_rs
import pytest
from running import check_response, published_schema, validator
from world import Repo


def program(repo, *words, **options):
    return subprocess.run(["git", "agentscm", *words], cwd=repo.path, capture_output=True, **options)


def call(repo, request):
    done = repo.run(
        "api", "call", stdin=request if isinstance(request, bytes) else json.dumps(request).encode()
    )
    assert done.err == ""
    response = json.loads(done.out)
    check_response(response)
    return done.status, response


def invocation(command, arguments=None, mode="execute", **more):
    return {
        "protocol_version": 1,
        "mode": mode,
        "request": {"command": command, "arguments": arguments or {}},
        **more,
    }


def test_the_round_trip_as_requests(fork):
    fork.git("remote", "remove", "upstream")
    fork.edit("a", {3: "fork"}, "Mine")
    fork.upstream.edit("b", {3: "up"}, "Theirs")
    settings = {
        "upstream_remote": "upstream",
        "upstream_url": str(fork.upstream.path),
        "upstream_ref": "refs/heads/main",
        "downstream_remote": "origin",
        "downstream_branch": "main",
        "base": "refs/heads/main",
    }
    for command, arguments in (("init", settings), ("rebase", {"onto": "refs/heads/main"}), ("publish", {})):
        for mode, kind in (("plan", f"{command}_plan"), ("execute", command)):
            request = invocation(command, arguments, mode)
            validator("invocation").validate(request)
            status, response = call(fork, request)
            assert (status, response["command"], response["mode"]) == (0, command, mode)
            assert response["result"]["type"] == kind
            assert (response["operation_id"] is None) == (mode == "plan")
    assert fork.origin.rev("main^") == fork.upstream.rev("main")


def test_the_lifecycle_in_forkctls_requests(fork):
    """Each is planned, then executed, with the manifest beside it as forkctl's clients send it."""

    def ask(command, arguments, *, writes=True):
        for mode in ("plan", "execute")[not writes :]:
            request = invocation(command, arguments, mode, manifest="patches/fork.json")
            validator("invocation").validate(request)
            status, response = call(fork, request)
            assert status == 0, response
            assert response["result"]["type"] == command.replace(".", "_") + "_plan" * (mode == "plan")
            assert "manifest_unused" not in str(response["notices"])
        return response["result"]

    remotes = {
        "upstream_remote": "upstream",
        "upstream_url": str(fork.upstream.path),
        "downstream_remote": "origin",
    }
    places = {"upstream_ref": "refs/heads/main", "downstream_branch": "main", "base": "refs/heads/main"}
    documents = {"ledger": "PATCHES.md", "exports": "patches/downstream", "bookkeeping_patch": "fork-tooling"}
    ask("init", remotes | places | documents | {"bookkeeping_scope": ["FORK.md"]})
    about = {"kind": "source", "purpose": "Why", "upstream_status": "not-submitted", "drop_when": "Never"}
    ask("patch.create", {"name": "busy-close", "scope": ["src/**/*.c"], **about})
    for scope in (
        {"mode": "set", "patterns": ["src/**"]},
        {"mode": "add_remove", "add": ["a"], "remove": ["old/**"]},
    ):
        ask("patch.edit", {"patch": None, **dict.fromkeys(about), "scope": scope})
    for number, capture in enumerate(
        [{"source": "staged"}, {"source": "all"}, {"source": "paths", "pathspecs": ["a", "no"]}]
    ):
        (fork.change if number else fork.stage)("a", {3: f"take {number}"})
        ask("check", {"scope": "staged", "patch": None}, writes=False)
        refreshed = ask("patch.refresh", {"patch": None, "capture": capture})
        assert (refreshed["capture"], refreshed["captured_paths"]) == (capture, ["a"])
        assert "patches/downstream/0001-busy-close.patch" in refreshed["generated_paths"]
    assert ask("patch.show", {"patch": None}, writes=False)["scope"] == ["src/**", "a"]
    ask("patch.select", {"patch": "busy-close"})
    ask("patch.finish", {"patch": None})
    ask("rebase", {"onto": "refs/heads/main"})
    ask("publish", {})
    assert ask("check", {"scope": "repository", "patch": None}, writes=False)["ok"]
    assert not ask("init", {})["changed"]
    assert json.loads(fork.read("patches/fork.json"))["patches"][0]["purpose"] == "Why"


def test_instructions_and_the_usage_spec_need_no_repository(tmp_path):
    nowhere = Repo(tmp_path)
    assert "git agentscm patch refresh" in nowhere.ok("instructions")["markdown"]
    spec = ckdl.parse(nowhere.says("--usage-spec"))
    (patch,) = (node for node in spec.nodes if node.args == ["patch"])
    (refresh,) = (node for node in patch.children if node.args == ["refresh"])
    assert ["-p --path <PATH>"] in [node.args for node in refresh.children]


def test_the_command_line_and_the_api_give_the_same_envelope(series):
    request = json.dumps(invocation("patch.show", {"patch": "patch-a"})).encode()
    done = program(series, "api", "call", input=request)
    assert (done.returncode, done.stderr) == (0, b"")
    expected = json.loads(done.stdout)
    for words in (
        "--json patch show patch-a",
        "patch --format json show patch-a",
        "patch show patch-a --format=json",
    ):
        assert json.loads(series.run(*words.split()).out) == expected
    assert series.envelope("-n", "rebase")["mode"] == series.envelope("rebase", "--dry-run")["mode"] == "plan"


BAD = {
    "empty": b"",
    "not JSON": b"{",
    "two documents": json.dumps(invocation("status")).encode() * 2,
    "not UTF-8": b'{"mode": "\xe9"}',
    "an array": b"[]",
    "deep": b"[" * 200_000,
    "huge number": b'{"protocol_version": ' + b"9" * 9000 + b"}",
    "oversized": json.dumps(invocation("status")).encode() + b" " * (1 << 20),
    "a field twice": json.dumps(invocation("publish")).encode()[:-1] + b', "mode": "plan"}',
    "version as a boolean": invocation("status", protocol_version=True),
    "no mode": {"protocol_version": 1, "request": {"command": "status", "arguments": {}}},
    "unknown field": invocation("status", colour=1),
    "unknown argument": invocation("status", {"colour": 1}),
    "unknown command": invocation("explode"),
    "wrong type": invocation("publish", {"append": "yes"}),
    "an option as a revision": invocation("rebase", {"onto": "--exec=x"}),
    "a NUL": invocation("rebase", {"onto": "a\0b"}),
    "half a character": invocation("rebase", {"onto": "\ud800"}),
    "a plan of a read": invocation("status", mode="plan"),
}


@pytest.mark.parametrize("name", BAD)
def test_a_bad_request_is_invalid(series, name):
    before = series.refs()
    status, response = call(series, BAD[name])
    assert (status, response["error"]["code"], response["error"]["details"]["type"]) == (
        2,
        "invalid_request",
        "request",
    )
    assert series.refs() == before
    if name in (
        "no mode",
        "unknown field",
        "unknown argument",
        "unknown command",
        "wrong type",
        "a plan of a read",
    ):
        assert not validator("invocation").is_valid(BAD[name])


def test_another_protocol_version_is_unsupported(fork):
    assert (
        call(fork, invocation("status", protocol_version=2, new=1))[1]["error"]["code"]
        == "unsupported_protocol"
    )


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_request_saved_on_windows_is_read(series, encoding):
    text = json.dumps(invocation("status", manifest="patches/fork.json"), indent=1).replace("\n", "\r\n")
    assert [notice["code"] for notice in call(series, text.encode(encoding))[1]["notices"]] == [
        "manifest_unused"
    ]


@pytest.mark.parametrize(
    "words", ["rebase --nonsense", "nonsense", "patch", "rebase --skip --onto v1", "log --limit x"]
)
def test_a_usage_error_is_an_envelope_too(fork, words):
    fork.fails("invalid_request", *words.split())
    outcome = fork.run(*words.split())
    assert (outcome.status, outcome.out) == (2, "")


def test_the_bundle_holds_each_valid_schema(fork):
    bundle = json.loads(program(fork, "api", "schema").stdout)
    assert bundle["forkctl_protocol_version"] == 1
    assert list(bundle["schemas"]) == ["manifest", "invocation", "response", "active_state", "operation"]
    for name, schema in bundle["schemas"].items():
        assert schema["$schema"] == bundle["$schema"] == "https://json-schema.org/draft/2020-12/schema"
        jsonschema_rs.meta.validate(schema)
        assert schema == published_schema(name.replace("_", "-"))


def test_a_name_of_any_script_fits_the_schema_in_each_kind_of_validator(series):
    series.ok("patch", "rename", "patch-a", "\u044f" * 60)
    record = tomllib.loads(series.git("show", "refs/agentscm/series/main:series.toml"))
    validators = validator("manifest"), jsonschema.Draft202012Validator(published_schema("manifest"))
    assert [each.is_valid(record) for each in validators] == [True, True]
    record["patches"][0]["name"] += " x"
    assert [each.is_valid(record) for each in validators] == [False, False]


def test_the_response_schema_rejects_what_we_do_not_send(series):
    good = series.envelope("patch", "list")
    for change in (
        {"extra": 1},
        {"command": "status"},
        {"mode": "plan"},
        {"result": good["result"] | {"extra": 1}},
    ):
        assert not validator("response").is_valid(good | change)


@pytest.mark.parametrize("unbuffered", ["", "1"])
@pytest.mark.parametrize(
    "words", ["patch list", "patch list --json", "api schema -k manifest", "-h", "completion bash"]
)
def test_a_broken_pipe_is_quiet(series, words, unbuffered):
    reader, writer = os.pipe()
    os.close(reader)
    env = os.environ | {"PYTHONUNBUFFERED": unbuffered}
    done = subprocess.run(
        ["git-agentscm", *words.split()], cwd=series.path, env=env, stdout=writer, stderr=subprocess.PIPE
    )
    os.close(writer)
    assert (done.returncode, done.stderr) == (0, b"")


def test_an_interrupt_exits_130_with_an_envelope(series):
    series.hook("pre-rebase", "kill -INT 0")
    old = series.rev("HEAD")
    done = subprocess.run(
        ["git-agentscm", "rebase", "--json"], cwd=series.path, capture_output=True, start_new_session=True
    )
    assert (done.returncode, done.stderr, json.loads(done.stdout)["error"]["code"]) == (
        130,
        b"",
        "interrupted",
    )
    assert series.rev("HEAD") == old
