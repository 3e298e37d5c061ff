"""The nightly job's own steps, night after night against a real Gitea, with a maintainer in between."""

import itertools
import shutil

import gitea as server
import nightly
import pytest
from gitea import PASSWORD, until
from world import Repo

pytestmark = [pytest.mark.slow, pytest.mark.skipif(not shutil.which("gitea"), reason="needs gitea")]
# Each line of a *.uses file must be a line of `offers`.
POLICY = """
[checks.links]
run = "echo x >> $RUNS; ! cat *.uses | grep -vxFf offers"
[gates]
checks = ["links"]
"""
PROPOSAL = "agentscm-proposal/main"


@pytest.fixture(scope="module")
def gitea():
    with server.running() as found:
        yield found


class Hosted:
    """A private fork with a policy and the patches a, b, c and greet."""

    def __init__(self, fork, gitea):
        self.ann, self.upstream, self.gitea = fork, fork.upstream, gitea
        self.name, self.token, self.count = gitea.new_repository("ann"), gitea.token("ann"), itertools.count()
        self.url = f"{gitea.url}/{self.name}.git"
        self.api("PATCH", "", {"private": True})
        file = fork.path.parent / "credentials"
        file.write_text(gitea.url.replace("//", f"//ann:{PASSWORD}@") + "\n")
        self.helper = f"store --file {file}"
        fork.git("config", "credential.helper", self.helper)
        fork.git("config", "agentscm.forge.provider", "gitea")
        fork.git("remote", "set-url", "origin", self.url)
        self.upstream.commit("Offer", {"offers": "greet\n"})
        fork.git("pull", "upstream", "main")
        fork.policy(POLICY)
        for name in "abc":
            fork.edit(name, {3: "fork"}, f"Patch {name}")
        fork.commit("Greet", {"fork.uses": "greet\n"})
        for words in (["init", "--upstream", "upstream/main"], ["verify"], ["publish"]):
            fork.ok(*words)
        until(lambda: not self.api("GET", "")["empty"])

    def api(self, method, path, *body, **how):
        return self.gitea.ask("ann", method, f"/repos/{self.name}{path}", *body, **how)

    def clone(self, *options):
        path = self.ann.path.with_name(f"clone{next(self.count)}")
        provider = ("-c", "agentscm.forge.provider=gitea")
        self.ann.git("clone", *provider, "-c", f"credential.helper={self.helper}", *options, self.url, path)
        return Repo(path)

    def night(self, *, fails=False):
        """The job summary, which the one open request has too."""
        runner, log, failed = self.clone(), "", False
        runner.git("config", "--unset", "credential.helper")
        runs = self.ann.runs()
        for name, has_token, done in nightly.steps(runner.path, self.gitea.url, self.token):
            log += f"== {name}\n{done.stdout}{done.stderr}"
            failed = failed or bool(done.returncode)
            assert not has_token or self.ann.runs() == runs, "a check ran in a step that has the token"
            runs = self.ann.runs()
        summary = nightly.summary_of(runner.path).read_text()
        nightly.summary_of(runner.path).with_suffix(".log").write_text(log)
        assert failed == fails, log
        if not fails:
            bodies = [each["body"] for each in self.api("GET", "/pulls?state=open")]
            assert [summary.strip() in body for body in bodies] == ([] if "up to date" in summary else [True])
        return summary

    def branches(self):
        return self.ann.git("ls-remote", "--heads", "origin")

    def proposed(self, path):
        self.ann.git("fetch", "origin", PROPOSAL)
        return self.ann.git("show", f"FETCH_HEAD:{path}").splitlines()


def headings(text):
    return [row[3:] for row in text.splitlines() if row.startswith("## ")]


def test_a_proposal_grows_over_the_nights_and_keeps_what_people_did(fork, gitea):
    hosted = Hosted(fork, gitea)
    upstream = hosted.upstream
    taker = upstream.edit("a", {3: "fork"}, "Take a | <b>@eve</b> closes #1")
    upstream.edit("b", {3: "upstream"}, "Rewrite b")
    upstream.edit("c", {4: "upstream"}, "Beside c")
    cause = upstream.commit("Rename the greeting", {"offers": "welcome\n"})
    upstream.commit("Release 2", {"news": "2\n"})
    upstream.git("tag", "v2")
    upstream.commit("Not released", {"news": "later\n"})

    first = hosted.night()
    needs = ["Patches that wait", "Guesses", "Checks that did not pass"]
    assert headings(first) == [*needs, "What upstream took", "The proposal"]
    assert "| ` patch-b ` |" in first and "| ` patch-c ` | ` c ` | ` neighbours ` |" in first
    assert (
        f"| ` links ` | ` fails first at the patch greet ` | ` {cause[:10]} Rename the greeting ` |" in first
    )
    assert f"| ` patch-a ` | ` {taker[:10]} Take a \\| <b>@eve</b> closes #1 ` |" in first
    before = hosted.branches()
    assert hosted.night() == first and hosted.branches() == before and hosted.proposed("news") == ["2"]

    bob = hosted.clone()
    bob.git("switch", PROPOSAL)
    bob.ok("init")
    bob.fails("patches_waiting", "publish", "--promote")
    bob.stage("c", {3: "corrected"})
    bob.ok("patch", "refresh", "patch-c")
    bob.ok("resolve", "--reviewed", "--all")
    bob.fails("operation_conflict", "patch", "enable", "patch-b")
    bob.resolve("b", {3: "both"})
    bob.ok("rebase", "--continue")
    bob.ok("publish", "--propose")
    eve = hosted.clone("--branch", PROPOSAL)
    eve.commit("Follow the rename", {"fork.uses": "welcome\n"})
    eve.git("push")
    upstream.git("tag", "v3")

    assert headings(hosted.night()) == ["What upstream took", "The proposal"]
    kept = [hosted.proposed("b")[2], hosted.proposed("c")[2], *hosted.proposed("fork.uses")]
    assert kept == ["both", "corrected", "welcome"] and hosted.proposed("news") == ["later"]
    assert len(hosted.api("GET", "/pulls?state=all")) == 1
    fork.ok("sync")
    assert [gate["state"] for gate in fork.ok("publish", "--promote")["gates"]] == ["passed"]
    assert "up to date" in hosted.night()


@pytest.mark.parametrize("how", ["merge", "squash", "plain git"])
def test_the_job_goes_on_after_a_release_was_merged_without_it(fork, gitea, how):
    hosted, names = Hosted(fork, gitea), fork.names()
    hosted.upstream.git("tag", "v2", hosted.upstream.commit("Release 2", {"news": "2\n"}))
    hosted.night()
    if how == "plain git":
        fork.git("pull", "--no-rebase", "--no-edit", "upstream", "v2")
        fork.git("push", "origin", "main")
    else:
        until(lambda: hosted.api("POST", "/pulls/1/merge", {"Do": how}, check=False))
    hosted.upstream.git("tag", "v3", hosted.upstream.commit("Release 3", {"news": "3\n"}))
    assert headings(hosted.night())[-1] == "The proposal"
    bob = hosted.clone("--branch", PROPOSAL)
    bob.ok("init")
    assert (bob.names(), bob.read("news")) == (names, "3\n")


def test_a_fork_that_merges_hears_of_its_conflict_and_of_a_failed_night(fork, gitea):
    hosted = Hosted(fork, gitea)
    upstream = hosted.upstream
    upstream.commit("Some work", {"news": "1\n"})
    for words in (["rebase", "--merge"], ["verify"], ["publish"]):
        fork.ok(*words)
    cause = upstream.edit("b", {3: "upstream"}, "Rewrite b")
    upstream.git("tag", "v2")

    first, before = hosted.night(), hosted.branches()
    assert headings(first) == ["A conflict needs you"]
    assert "| ` b ` |" in first and f"| ` {cause[:10]} Rewrite b ` |" in first
    assert hosted.night() == first and hosted.branches() == before
    fork.fails("not_found", "publish", "--promote")
    fork.ok("sync", "--proposal")
    fork.fails("operation_conflict", "rebase", "--onto", "v2", "--resolve")
    fork.resolve("b", {3: "both"})
    fork.ok("rebase", "--continue")
    assert fork.ok("publish", "--propose")["action"] == "updated"

    upstream.git("tag", "v3", upstream.edit("c", {3: "upstream"}, "Rewrite c"))
    later = hosted.night()
    assert headings(later) == ["A conflict needs you", "Checks that did not pass", "The proposal"]
    assert "| ` c ` |" in later and "| ` links ` | ` missing ` |" in later
    assert hosted.proposed("b")[2] == "both" and len(hosted.api("GET", "/pulls?state=all")) == 1
    upstream.path.rename(upstream.path.with_name("away"))
    assert headings(hosted.night(fails=True)) == ["The job failed"]
