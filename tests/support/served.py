"""A real `serve` on a free port, and a repository that has something for each of its routes."""

import contextlib
import os
import subprocess
from html.parser import HTMLParser

import httpx
from world import Fork, numbered

TOKEN = "t" * 32
BRANCH, TITLE = (
    "<img/src=x/onerror=document.title='hacked'>",
    '<script>document.title="hacked"</script> & "co"',
)
POLICY = """
[checks.test]
run = "echo ran >> $RUNS"
[gates]
checks = ["test"]
[workflows.ci.steps.test]
"""


class Page(HTMLParser):
    """`texts` is by section."""

    def __init__(self, markup):
        super().__init__()
        self.tags, self.links, self._texts, self._part = set(), set(), {}, "head"
        self.feed(markup)
        self.texts = {part: " ".join("".join(some).split()) for part, some in self._texts.items()}

    def handle_starttag(self, tag, attrs):
        self.tags.add(tag)
        self.links |= {value for name, value in attrs if name in ("href", "src")}
        self._part = dict(attrs).get("id", self._part)

    def handle_data(self, data):
        self._texts.setdefault(self._part, []).append(data)


@contextlib.contextmanager
def serving(repo, *words, token=None):
    env = os.environ | ({"AGENTSCM_SERVE_READ_TOKEN": token} if token else {})
    command = ["git-agentscm", "serve", "--bind", "127.0.0.1:0", *map(str, words)]
    with (repo.path.parent / "log").open("w") as log:
        process = subprocess.Popen(
            command, cwd=repo.path, env=env, stdout=subprocess.PIPE, stderr=log, text=True
        )
    try:
        url = process.stdout.readline().split()[-1]
        headers = {"Authorization": f"Bearer {token}"} if token else {}
        with httpx.Client(base_url=url, headers=headers, trust_env=False, timeout=60) as client:
            client.pid = process.pid
            yield client
    finally:
        process.terminate()
        assert process.wait(30) == 0


def busy(root):
    """A fork whose series will conflict with upstream, with three branches and one of each record."""
    fork = Fork(root)
    fork.policy(POLICY, commit=False)
    fork.ok("skill", "adopt", "pr-gate")
    fork.commit("Set the policy")
    fork.edit("a", {3: "fork"}, "Patch a")
    fork.ok("init")
    fork.ok("verify")
    fork.ok("publish")
    fork.upstream.edit("a", {3: "upstream"}, "Upstream a")
    fork.git("fetch", "upstream")
    for name, changes in ((BRANCH, {3: "one"}), ("rival", {3: "two"}), ("agent/far", {15: "three"})):
        fork.git("switch", "-c", name, "main")
        fork.commit(f"Change b on {name}", {"b": numbered(changes)})
    fork.work = fork.ok("work", "start", TITLE, "--session", "s1", "--issue", "123", "--next", "Test it")[
        "work"
    ]["id"]
    fork.ok("workflow", "run", "ci")
    fork.ok("skill", "evidence", "pr-gate", "ci", "--head", "HEAD", "-m", TITLE)
    fork.git("switch", "main")
    fork.ok("lease", "acquire", "b", "--as", TITLE, "-m", TITLE)
    fork.review = fork.submit(BRANCH, "-t", TITLE)
    fork.publish_drafts(fork.store("ops/a.md", f"# {TITLE}\nRoll back.\n"))
    fork.write("new", "uncommitted")
    fork.ok("timeline", "capture")
    return fork
