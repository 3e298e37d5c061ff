"""What we parse, mutated at random and made hostile. The answer is a result or a named error, never a
crash.
"""

import hashlib
import json
import os
import random
import tomllib

import pytest
import tomli_w
from served import POLICY

from git_agentscm.interfaces.protocol import invocation
from git_agentscm.interfaces.protocol.dispatch import Caller

ROUNDS = int(os.environ.get("AGENTSCM_TEST_SEEDS", "3"))
ESCAPE = "\x1b]0;owned\x07\u202e"
ODD = [
    None,
    True,
    -1,
    0,
    1 << 70,
    1.5,
    "",
    "-x",
    "--upload-pack=touch owned",
    "../../owned",
    ESCAPE,
    "f" * 40,
]
ODD += ["\0", "x" * 70_000, [], [[]], {}, {"": None}, "\ud800", "2020-13-45T99:99:99Z"]
PIECES = [
    b"\0",
    b"\r",
    b"\n\n",
    b"\xff",
    b"\xef\xbb\xbf",
    b'"',
    b"[" * 3000,
    b"../",
    b" -p9 ",
    b"-R",
    b"\x1b[2J",
    b"9" * 5000,
]


def mutated_bytes(chance, content):
    for _ in range(chance.randint(1, 3)):
        start = chance.randrange(len(content) + 1)
        end = start + chance.choice([0, 0, 1, 8, len(content)])
        content = content[:start] + chance.choice([*PIECES, b"", content[:start][-40:]]) + content[end:]
    return content


def mutated_data(chance, data):
    """One value replaced, or one field gone."""
    if not data or not isinstance(data, dict | list) or chance.random() < 0.05:
        return chance.choice(ODD)
    key, copy = chance.choice(list(data) if isinstance(data, dict) else range(len(data))), data.copy()
    if chance.random() < 0.1:
        del copy[key]
    else:
        copy[key] = mutated_data(chance, copy[key])
    return copy


def survives(repo, *commands, about):
    for command in commands:
        done = repo.run(*command.split())
        assert done.status != 3 and not {"\x1b", "\u202e"} & set(done.out + done.err), (
            command,
            about,
            done.err[-1500:],
        )
    assert not list(repo.path.parent.rglob("owned"))


FILES = {
    ".agentscm.toml": ("doctor", "workflow list", "memory list", "verify -n"),
    "agentscm-skills.lock.json": ("skill list",),
    "../quilt/series": ("import ../quilt -n",),
    "../quilt/patch": ("import ../quilt -n",),
    "../mailbox": ("import ../mailbox -n",),
    "../manifest.json": ("import ../manifest.json -n",),
}


@pytest.mark.parametrize("name", FILES)
def test_a_file(busy, name):
    busy.git("clean", "-f")
    mail = busy.git("format-patch", "-1", "--stdout", "rival") + "\n"
    for each, text in {"mailbox": mail, "quilt/patch": mail, "quilt/series": "# Ours\npatch -p1\n"}.items():
        busy.write(f"../{each}", text)
    if "manifest" in name:
        busy.ok("documents", "--manifest", "manifest.json")
        busy.write(name, busy.read("manifest.json"))
    busy.policy(
        POLICY + '[review]\napprovals = 1\n[memory]\nuse = ["ops/"]\n[hooks]\nscope = "warn"', commit=False
    )
    busy.git("commit", "-qam", "More policy")
    original, chance = (busy.path / name).read_bytes(), random.Random(name)
    for _ in range(ROUNDS):
        busy.write(name, content := mutated_bytes(chance, original))
        survives(busy, *FILES[name], about=content[:2000])


def test_a_request(busy):
    chance = random.Random(1)
    operation = {"action": "update", "resource": {"path": "a"}, "content": {"content": "new"}}
    requests = {
        "lease.acquire": {"paths": ["a"], "ttl": "5m", "reason": "why", "identity": "me"},
        "draft.create": {"operations": [operation], "title": "Title", "into": "main"},
        "patch.create": {
            "name": "n",
            "scope": ["*"],
            "checks": [{"name": "c", "run": "true"}],
            "message": "m",
        },
        "work.start": {"title": "Title", "scope": ["a"], "source_refs": ["version:1"], "branch": "b"},
        "memory.store": {"document": "a.md", "content": "text"},
        "land": {"branches": ["rival"], "into": "main"},
        "evidence.record": {"name": "n", "result": "passed", "summary": "s", "rev": "HEAD"},
    }
    for command, arguments in list(requests.items()) * ROUNDS:
        request = {
            "protocol_version": 1,
            "mode": "plan",
            "request": {"command": command, "arguments": arguments},
        }
        changed = request | {"request": {"command": command, "arguments": mutated_data(chance, arguments)}}
        for text in (json.dumps(changed).encode(), mutated_bytes(chance, json.dumps(request).encode())):
            error = invocation.call(text, Caller(busy.path)).model_dump().get("error", {})
            assert error.get("code") != "internal_error", (text[:1000], error["causes"][-6:])


RECORDS = {
    "refs/agentscm/series/main": ("status", "log", "patch show patch-a", "publish -n"),
    "refs/agentscm/leases": ("lease list --events",),
    "refs/agentscm/work": (
        "work list --all",
        "work show wrk_",
        "work brief",
        "skill status --branch agent/far",
    ),
    "refs/agentscm/reviews": (
        "review list --all",
        "draft list --all",
        "review diff",
        "memory list",
        "land rev_ -n",
    ),
    "refs/agentscm/memory": ("memory list", "memory search roll"),
    "refs/agentscm/publications": ("pr list --all", "pr status 1", "status"),
    "refs/notes/agentscm/evidence": ("evidence list --all", "gate status --rev HEAD"),
}


def with_file(repo, commit, old, new, content):
    """The same commit, but for one file."""
    env = {"GIT_INDEX_FILE": str(repo.path / ".git/scratch-index")}
    blob = repo.git("hash-object", "-w", "--stdin", stdin=content)
    repo.git("read-tree", commit, env=env)
    repo.git(
        "update-index", "--index-info", stdin=f"0 {'0' * 40}\t{old}\n100644 {blob}\t{new}\n".encode(), env=env
    )
    parents = [word for parent in repo.git("rev-parse", f"{commit}^@").split() for word in ("-p", parent)]
    return repo.git("commit-tree", "-m", "Changed", repo.git("write-tree", env=env), *parents)


@pytest.mark.parametrize("ref", RECORDS)
def test_a_record_that_came_from_elsewhere(busy, forge_for, ref):
    if "publications" in ref:
        forge_for("github", busy.origin, busy)
        busy.ok("pr", "create", "rival")
    commit, chance = busy.rev(ref), random.Random(ref)
    names = [
        name for name in busy.git("ls-tree", "-r", "--name-only", commit).split() if not name.endswith(".md")
    ]
    for _ in range(ROUNDS):
        text = busy.git("show", f"{commit}:{(name := chance.choice(names))}")
        is_toml, is_event = name.endswith(".toml"), name.count("/") == 2
        data = mutated_data(
            chance,
            tomllib.loads(text) if is_toml else json.loads(text.splitlines()[-1] if "/" in name else text),
        )
        try:
            content = (tomli_w.dumps(data) if is_toml else json.dumps(data)).encode()
        except (TypeError, AttributeError, UnicodeError):
            content = mutated_bytes(chance, text.encode())
        new = (
            f"{name.rpartition('/')[0]}/{hashlib.sha256(content).hexdigest()[:16]}.json" if is_event else name
        )
        busy.git("update-ref", ref, with_file(busy, commit, name, new, content + b"\n"))
        survives(busy, *RECORDS[ref], "doctor", about=content[:1500])


HOSTILE = {
    "a huge blob": lambda series: series | {"padding": "x" * (17 << 20)},
    "a path that escapes": lambda series: (
        series | {"documents": {"patch": "p", "name": "n", "ledger": "../owned"}}
    ),
    "a branch with a dash": lambda series: series | {"branch": "--output=owned"},
    "a remote with a dash": lambda series: (
        series | {"upstream": series["upstream"] | {"url": "--upload-pack=touch owned"}}
    ),
    "an escape in a name": lambda series: series | {"patches": [series["patches"][0] | {"name": ESCAPE}]},
    "a newer format": lambda series: series | {"format": 4},
}


@pytest.mark.parametrize("kind", HOSTILE)
def test_a_hostile_series_on_the_remote_is_refused_by_name_and_changes_nothing(series, kind):
    series.ok("publish")
    ref, fresh = "refs/agentscm/series/main", series.origin.clone("fresh")
    data = HOSTILE[kind](tomllib.loads(series.git("show", f"{ref}:series.toml")))
    series.git(
        "push",
        "-f",
        "origin",
        f"{with_file(series, ref, 'series.toml', 'series.toml', tomli_w.dumps(data).encode())}:{ref}",
    )
    for repo, command in ((series, "sync"), (fresh, "init")):
        before = repo.refs(), repo.read(".git/config")
        said = repo.says(command, status=1)
        assert f"{ref} on origin" in said and "\x1b" not in said
        assert (repo.refs(), repo.read(".git/config")) == before
    assert not list(series.path.parent.rglob("owned"))


NEW_FILE = b"--- /dev/null\r\n+++ b/sub/new\r\n@@ -0,0 +1 @@\r\n+text"


@pytest.mark.parametrize(
    ("listed", "patch", "cause"),
    [
        ("one.patch", NEW_FILE, None),
        ("sub\\one.patch", NEW_FILE, "/ between folders"),
        ("one.patch", NEW_FILE.replace(b"sub/", b"sub\\"), "/ between folders"),
        ("one.patch", "Description: Caf\xe9\r\n".encode("cp1252") + NEW_FILE, "not UTF-8"),
    ],
)
def test_a_quilt_series_from_windows(series, listed, patch, cause):
    series.write("../quilt/series", listed + "\r\n")
    (series.path.parent / "quilt/one.patch").write_bytes(patch)
    before, done = series.rev("main"), series.run("import", "../quilt")
    if cause:
        assert cause in done.err and series.rev("main") == before
    else:
        assert (series.path / "sub/new").read_bytes() == b"text\n"
