"""The two verbs, and what `report` and `status` say on the way."""

from world import numbered


def line(repo):
    [found] = repo.ok("report")["agents"]
    return found["blocker"], found["next_action"]


def test_one_command_proposes_again_and_again_and_one_accepts_what_was_shown(crew):
    ann, bob = crew.ann, crew.bob
    ann.git("switch", "-c", "topic")
    ann.ok("work", "start", "A topic")
    ann.edit("a", {5: "first"}, "First")
    before = ann.refs()
    assert (ann.ok("propose", "-n")["steps"], ann.refs()) == (
        ["draft.create", "review.create", "sync"],
        before,
    )
    assert ann.ok("propose")["steps"] == ["draft.create", "review.create", "sync"]
    assert ann.ok("propose")["steps"] == ["sync"]
    ann.fails("forbidden", "accept", "topic")
    bob.ok("sync")
    bob.fails("invalid_request", "accept", "topic")
    bob.ok("review", "diff", "topic")
    bob.ok("review", "reject", "topic", "-m", "Not so")
    assert line(bob)[0].endswith(": Not so")
    bob.edit("b", {5: "main"}, "Move on")
    bob.git("push")
    bob.ok("sync")
    ann.git("fetch")
    ann.edit("a", {5: "second"}, "Second")
    ann.write("left-out", "x")
    again = ann.ok("propose")
    assert again["steps"] == ["draft.update", "draft.rebase", "review.resubmit", "sync"]
    assert "uncommitted_work" in again["notices"] and "wait for a review" in ann.says("status")
    bob.ok("sync")
    bob.fails("version_conflict", "accept", "topic")
    bob.ok("review", "diff", "topic")
    assert [each["branch"] for each in bob.ok("accept", "topic", "-n")["landed"]] == ["topic"]
    bob.ok("accept", "topic", "--push")
    assert crew.origin.git("show", "main:a") + "\n" == numbered({1: "the file a", 5: "second"})


def test_a_conflict_stops_both_with_nothing_lost(team):
    team.branch("topic", a={5: "topic"})
    team.branch("late", a={5: "late"})
    team.ok("propose", "topic", "--as", "ann")
    team.edit("a", {5: "main"}, "Move on")
    tips = team.refs("refs/heads")
    assert (
        team.fails("reconciliation_required", "propose", "late")["suggested_command"]
        == "git rebase main late"
    )
    assert line(team) == ("it conflicts with main in 1 file: a", "git rebase main topic")
    team.ok("review", "diff", "topic")
    team.fails("precondition_failed", "accept", "topic")
    assert (team.refs("refs/heads"), team.ok("review", "show", "topic")["review"]["approvals_counted"]) == (
        tips,
        1,
    )
    assert [each["kind"] for each in team.ok("inbox", "list", "--as", "ann")["messages"]] == [
        "approval",
        "refusal",
    ]
    team.fails("precondition_failed", "accept", "topic")
    assert len(team.ok("review", "show", "topic")["review"]["approvals"]) == 1


def test_an_unreachable_remote_leaves_the_proposal_here(crew):
    crew.ann.branch("topic", a={5: "topic"})
    crew.ann.git("remote", "set-url", "origin", "../gone")
    done = crew.ann.ok("propose", "topic")
    assert (done["review"]["status"], done["shared_with"], list(done["notices"])) == (
        "open",
        None,
        ["records_not_sent"],
    )


def test_unpushed_commits_of_the_target_go_with_no_branch(crew):
    ann = crew.ann
    ann.branch("before", a={5: "before"})
    ann.commit("Not to be pushed", {"notes": "a private note\n"})
    ann.branch("after", b={5: "after"})
    ann.branch("plain", c={5: "plain"})
    ann.branch("stacked", "after", d={5: "stacked"})
    assert {ann.ok("propose", name)["shared_with"] for name in ("before", "after", "stacked")} == {None}
    assert ann.land("plain", "--push")[1] == {"plain": "cannot_merge"}
    ann.ok("draft", "discard", "stacked")
    ann.ok("draft", "discard", "after")
    ann.ok("sync")
    assert not crew.origin.holds("a private note")
    ann.git("push")
    assert ann.ok("propose", "before")["shared_with"] == "origin"


def test_it_sends_no_other_new_draft_and_withdraws_that_of_an_earlier_name(crew):
    ann = crew.ann
    ann.branch("kept", a={5: "not yet for others"})
    ann.branch("first", b={5: "topic"})
    ann.ok("propose", "kept", "--local")
    ann.ok("propose", "first")
    ann.git("branch", "-m", "first", "second")
    assert ann.ok("propose", "second")["shared_with"] == "origin"
    crew.bob.ok("sync")
    assert [each["branch"] for each in crew.bob.ok("draft", "list")["items"]] == ["second"]
    assert len(crew.bob.ok("review", "list")["items"]) == 1 and not crew.origin.holds("not yet for others")


def test_what_was_proposed_locally_leaves_only_by_its_proposers_sync(crew):
    ann = crew.ann
    for words in ("the first secret", "the second secret"):  # A new draft, then one that the remote has.
        ann.branch("kept", a={5: words})
        ann.ok("propose", "kept", "--local", "--as", "ada")
        assert "records_not_sent" in ann.ok("sync", "--as", "rex")["notices"]
        if "first" in words:
            ann.branch("above", "kept", b={5: "above"})
            assert ann.ok("propose", "above", "--as", "rex")["shared_with"] is None
        assert not crew.origin.holds(words)
        ann.ok("sync", "--as", "ada")
        assert crew.origin.holds(words)
    ann.ok("review", "comment", "kept", "-m", "A remark", "--as", "rex")
    ann.ok("sync", "--as", "rex")
    assert crew.origin.holds("A remark")


def test_what_a_draft_builds_on_goes_with_it(crew):
    ann = crew.ann
    ann.branch("low", a={5: "low"})
    ann.branch("up", "low", b={5: "up"})
    ann.branch("squashed", c={5: "first"})
    ann.ok("propose", "low", "--local")
    ann.ok("propose", "up")
    crew.bob.ok("sync")
    assert len(crew.bob.ok("review", "list")["items"]) == 2
    ann.land("squashed", "--strategy", "squash", "--push", "--no-verify")
    ann.branch("squashed", d={5: "second"})
    ann.ok("draft", "create", "squashed")
    ann.ok("sync")
    assert ann.ok("draft", "show", "squashed")["sync_state"] == "synced"


def test_accepting_again_names_the_push_that_is_left(crew):
    crew.ann.branch("topic", a={5: "topic"})
    crew.ann.ok("propose", "topic", "--as", "author")
    crew.ann.ok("review", "diff", "topic")
    crew.ann.ok("accept", "topic")
    assert "git push origin main" in crew.ann.says("status")
    crew.ann.git(
        *crew.ann.fails("invalid_request", "accept", "topic", "--push")["suggested_command"].split()[1:]
    )
    assert crew.origin.rev("main") == crew.ann.rev("main")


def test_records_leave_in_one_push_and_one_that_is_refused_stops_no_other(crew, tmp_path):
    ann, origin, pushes = crew.ann, crew.origin, tmp_path / "pushes"
    ann.git("switch", "-c", "topic")
    ann.ok("work", "start", "A topic")
    ann.edit("a", {5: "first"}, "First")
    origin.hook("post-receive", f"echo $(cut -d' ' -f3 | grep -v probe | sort) >>{pushes}")
    ann.ok("propose")
    assert pushes.read_text().strip() == "refs/agentscm/reviews refs/agentscm/work"
    origin.hook("pre-receive", "! grep -q reviews")
    ann.edit("a", {5: "second"}, "Second")
    ann.ok("work", "checkpoint", "--summary", "Half done")
    assert ann.ok("propose")["shared_with"] is None
    assert pushes.read_text().strip().split("\n")[1:] == ["refs/agentscm/work"]
    origin.hook("pre-receive", "true")
    origin.hook("post-receive", 'mv "$PWD" "$PWD.away"; kill -9 $PPID')
    assert "may not have reached origin" in ann.ok("sync")["notices"]["records_not_sent"]["message"]
