"""After any commands in two clones, every command gives one verdict, which `land -n` bears out."""

import logging
import os
import random
import shlex

import pytest

pytestmark = pytest.mark.slow

FIRST = int(os.environ.get("AGENTSCM_TEST_FIRST_SEED", "0"))
SEEDS = range(FIRST, FIRST + int(os.environ.get("AGENTSCM_TEST_SEEDS", "2")))
STEPS = 10
# A failure shows the story so far.
LOG = logging.getLogger(__name__)
LOG.setLevel(logging.INFO)
GATE = '[checks.suite]\nrun = "! grep -q BAD a b c d"\n[gates]\nchecks = ["suite"]\n'
REVIEWS = ["", "approvals = 0", "approvals = 1", "approvals = 1\nkeep_after_rebase = false"]
# Only an edit mends these, and no command can be suggested that makes it.
NEED_AN_EDIT = {"check_failed", "landing_refused"}


class Story:
    """Each clone leads one change at a time, on a branch that it has checked out."""

    def __init__(self, crew, seed):
        self.random, self.clones, self.branches = random.Random(seed), [crew.ann, crew.bob], {}
        self.number = 0
        pick = self.random.choice
        strategy = pick(["merge", "squash", "rebase"])
        crew.policy(f'{pick(["", GATE, GATE])}[review]\n{pick(REVIEWS)}\n[land]\nstrategy = "{strategy}"\n')
        LOG.info(crew.ann.read(".agentscm.toml"))
        for clone in self.clones:
            self.begin(clone, None)

    def step(self):
        lead, other = self.random.sample(self.clones, 2)
        moves = [self.edit, self.amend, self.propose, self.approve, self.approve, self.reject, self.verify]
        moves += [self.move_main, self.fetch, self.land, self.land, self.block, self.abandon, self.advance]
        move = self.random.choice(moves)
        LOG.info("== %s, for %s", move.__name__, self.branches[lead])
        move(lead, other)
        branch, clone = self.branches[lead], self.random.choice([lead, lead, other])
        verdict = self.agreed(clone, branch, leads=clone is lead)
        if verdict and self.random.random() < 0.6:
            self.follow(clone, branch, verdict, leads=clone is lead)
        if verdict and verdict["state"] in ("landed", "abandoned"):
            self.begin(lead, other)

    def attempt(self, clone, *words):
        """It may be refused, but must not break."""
        outcome = clone.run(*words)
        LOG.info("%s: %s exits with %s", clone.path.name, " ".join(words), outcome.status)
        assert outcome.status in (0, 1, 2), outcome

    def text(self):
        self.number += 1
        return f"{self.random.choice(['BAD', 'good', 'good', 'good'])} {self.number}"

    def begin(self, lead, other):
        self.number += 1
        self.branches[lead] = f"{lead.path.name}{self.number}"
        lead.git("switch", "--no-track", "-c", self.branches[lead], "origin/main")
        lead.ok("work", "start", "A change")
        self.edit(lead, other)
        self.propose(lead, other)

    def edit(self, lead, _, *options):
        lead.edit(self.random.choice("abc"), {5: self.text()}, self.branches[lead], *options)

    def amend(self, lead, other):
        if lead.subjects("origin/main..HEAD"):
            self.edit(lead, other, "--amend")

    def propose(self, lead, _):
        self.attempt(lead, "propose")

    def decide(self, lead, other, *words):
        other.ok("sync")
        self.attempt(other, "review", "diff", self.branches[lead])
        self.attempt(other, "review", *words, self.branches[lead])
        other.ok("sync")
        lead.ok("sync")

    def approve(self, lead, other):
        self.decide(lead, other, "approve")

    def reject(self, lead, other):
        self.decide(lead, other, "reject", "-m", "Not so")

    def advance(self, lead, other):
        self.propose(lead, other)
        self.approve(lead, other)

    def verify(self, lead, _):
        self.attempt(lead, "verify")

    def move_main(self, lead, other):
        other.git("fetch")
        other.git("switch", "--detach", "origin/main")
        self.number += 1
        other.edit(self.random.choice("add"), {5: f"main {self.number}"}, "Move on")
        other.git("push", "origin", "HEAD:main")
        other.git("switch", self.branches[other])
        if self.random.random() < 0.7:
            lead.git("fetch")

    def fetch(self, lead, other):
        for clone in (lead, other):
            clone.git("fetch")
            clone.ok("sync")

    def land(self, lead, other):
        what = self.random.choice([self.branches[lead], "--approved"])
        self.attempt(self.random.choice([lead, other]), "land", what, *self.random.choice([[], ["--push"]]))

    def block(self, lead, _):
        self.attempt(lead, "work", "checkpoint", "--blocker", "It waits for a decision")

    def abandon(self, lead, _):
        self.attempt(lead, "work", "finish", "--abandon", "-m", "Not needed")

    def verdict(self, clone, branch):
        return clone.envelope("work", "show", branch).get("result", {}).get("verdict")

    def agreed(self, clone, branch, *, leads):
        """The verdict, if the clone knows of the change."""
        if not (verdict := self.verdict(clone, branch)):
            return None
        LOG.info("%s: %s", clone.path.name, verdict)
        listed = clone.ok("review", "list", "--all")["items"]
        said = [each for each in listed if each["title"] == branch][:1]
        review = said[0]["review_id"] if said else None
        if self.random.random() < 0.3:  # It is slow, since it also looks for collisions.
            said += [line for line in clone.ok("report")["agents"] if line["branch"] == branch]
        if leads:
            said += [line for line in clone.ok("work", "status")["own"] if line["branch"] == branch]
            said.append(clone.ok("gate", "status"))
        assert [each["verdict"] for each in said] == [verdict] * len(said)
        self.borne_out(clone, branch, review, verdict)
        return verdict

    def borne_out(self, clone, branch, review, verdict):
        state, codes = verdict["state"], [each["code"] for each in verdict["blockers"]]
        if "no_commits" in codes or "not_fetched" in codes:
            return
        plan = clone.envelope("land", "-n", branch if "not_proposed" in codes or not review else review)
        if "error" in plan:
            assert state != "ready" and plan["error"]["code"] == "not_found", plan
            return
        lands, reasons = plan["result"]["landed"], [each["reason"] for each in plan["result"]["refused"]]
        if codes == ["target_red"]:
            assert (state, reasons) == ("ready", codes)
        elif state == "ready" or codes[:1] == ["landing_refused"]:
            assert lands or reasons == ["review_required"] == codes[1:2]
        elif state == "working":
            assert all(reason.startswith("review_") for reason in reasons)
        elif state in ("in_review", "blocked"):
            assert reasons and (reasons[0] in codes or "not_proposed" in codes)
        else:
            assert not lands

    def follow(self, clone, branch, verdict, *, leads):
        """As the one whose turn it is."""
        state, codes = verdict["state"], {each["code"] for each in verdict["blockers"]}
        is_turn = {"in_review": not leads, "working": leads, "blocked": leads}.get(state, True)
        if not verdict["next"] or not is_turn:
            assert verdict["next"] or not leads or not codes - {"no_commits", "target_red"}
            return
        clone.git("fetch")
        clone.ok("sync")
        if self.verdict(clone, branch) != verdict:  # It was true of what the clone had known.
            return
        LOG.info("following %s", verdict["next"])
        words = shlex.split(verdict["next"])
        outcome = clone.run(*words[2:]) if words[1] == "agentscm" else clone.process(*words)
        if outcome.status and words[1] == "rebase":
            assert "CONFLICT" in outcome.out, outcome
            while clone.git("rev-parse", "--verify", "REBASE_HEAD", check=False) and clone.git(
                "ls-files", "-u"
            ):
                clone.git("checkout", "--theirs", ".")
                clone.git("add", "--all")
                clone.git("rebase", "--continue", check=False, env={"GIT_EDITOR": "true"})
        elif not codes & NEED_AN_EDIT or words[1] == "rebase":
            assert outcome.status == 0 or (state == "ready" and "did not pass" in outcome.out), outcome
        else:
            return
        assert self.verdict(clone, branch) != verdict, outcome


@pytest.mark.parametrize("seed", SEEDS)
def test_all_commands_give_the_verdict_of_land_and_the_next_one_changes_it(crew, seed):
    story = Story(crew, seed)
    for _ in range(STEPS):
        story.step()
