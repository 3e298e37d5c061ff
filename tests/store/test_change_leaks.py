"""What of drafts, reviews, work and evidence reaches a remote, and what stays in the clone."""

import shutil

import pytest
from planted import SCANNER, SECRET


@pytest.mark.parametrize("ending", ["proposed", "discarded"])
def test_a_draft_a_review_and_work_leave_in_their_present_words(crew, ending):
    ann, bob = crew.ann, crew.bob
    ann.git("switch", "-c", "topic")
    ann.commit("Good", {"good": "1\n"})
    if ending == "discarded":
        ann.ok("draft", "create")
        ann.ok("sync")
    ann.ok("work", "start", "Something", "--intent", "zebra", "--scope", "zebra")
    ann.commit("For zebra", {"zebra": "1\n"}, "--amend")
    ann.ok("propose", "--local", "-m", "zebra")
    ann.ok("review", "comment", "-m", "Not this file", "--path", "zebra")
    ann.ok("memory", "bundle", "create", "zebra")
    ann.ok("memory", "bundle", "delete", "zebra")
    ann.ok("work", "finish", "--abandon", ann.ok("work", "start", "For zebra")["work"]["id"])
    ann.ok("work", "checkpoint", "--intent", "Better", "--scope", "good")
    if ending == "discarded":
        ann.ok("draft", "discard")
    else:
        ann.commit("Good", {"zebra": None}, "--amend")
        ann.ok("propose", "--local", "-m", "Why")
    crew.sync()
    assert not crew.origin.holds("zebra")
    assert bob.ok("work", "show", "--as", "ann", ann.ok("work", "list")["items"][0]["id"])["notices"] == {}
    seen = bob.ok("review", "list", "--all")
    assert ([each["title"] for each in seen["items"]], seen["notices"]) == (["Good"], {})
    assert not any(each["sent"] for each in ann.ok("sync")["records"])
    if ending == "proposed":
        ann.git("switch", "main")
        assert ann.land("topic", "--push") == (["topic"], {})
        assert not crew.origin.holds("zebra")


def test_a_renamed_branch_leaves_under_its_present_name(crew):
    ann = crew.ann
    ann.git("switch", "-c", "zebra")
    ann.commit("Good", {"good": "1\n"})
    ann.ok("work", "start", "Something")
    ann.ok("evidence", "record", "qa", "--result", "passed", "-m", "Fine")
    ann.ok("propose", "--local")
    ann.git("branch", "-m", "topic")
    crew.sync()
    assert not crew.origin.holds("zebra")
    assert [each["branch"] for each in crew.bob.ok("draft", "list")["items"]] == ["topic"]
    assert len(ann.ok("evidence", "list")["records"]) == 1
    assert not any(each["sent"] for each in ann.ok("sync")["records"])
    ann.git("switch", "main")
    ann.approve(review := ann.ok("review", "list")["items"][0]["review_id"], "--as", "rex")
    assert ann.land(review, "--push")[1] == {}
    assert not crew.origin.holds("zebra")


@pytest.mark.parametrize("way", ["land", "finish, then land", "clean"])
def test_a_renamed_branch_that_has_landed_and_is_gone_leaves_under_its_last_name(crew, way):
    ann = crew.ann
    ann.git("switch", "-c", "zebra")
    ann.ok("work", "start", "Something")
    ann.commit("Good", {"good": "1\n"})
    ann.ok("propose", "--local")
    if "finish" in way:
        ann.ok("work", "finish")
    ann.git("branch", "-m", "topic")
    ann.git("switch", "main")
    assert ann.land("topic")[1] == {}
    if way == "clean":
        ann.git("branch", "-m", "topic", "last")
        ann.worktree("last").commit("More", {"more": "1\n"})
        ann.git("merge", "last")
        assert ann.ok("work", "clean")["removed"]
    else:
        ann.git("branch", "-d", "topic")
    ann.git("push")
    crew.sync()
    assert not crew.origin.holds("zebra")
    assert crew.origin.holds('"last"' if way == "clean" else '"topic"')


@pytest.mark.parametrize("pushed", [False, True])
def test_a_refusal_names_paths_only_if_the_remote_has_what_was_judged(crew, pushed):
    ann, bob = crew.ann, crew.bob
    bob.branch("topic", a={5: "topic"})
    bob.ok("propose", "topic")
    ann.ok("sync")
    ann.git("mv", "a", "zebra")
    ann.edit("zebra", {5: "main"}, "Move")
    if pushed:
        ann.git("push")
    assert list(ann.land(ann.ok("review", "list")["items"][0]["review_id"])[1].values()) == ["conflict"]
    crew.sync()
    assert "did not land" in (said := bob.says("inbox", "list"))
    assert ("zebra" in said) == crew.origin.holds("zebra") == pushed


@pytest.mark.parametrize("synced", [False, True])
@pytest.mark.parametrize("how", ["discard", "update", "amend"])
def test_a_draft_sends_only_its_present_commits(crew, how, synced):
    ann, bob = crew.ann, crew.bob
    ann.git("switch", "-c", "topic")
    ann.commit("Good", {"good": "1\n"})
    review = ann.submit("topic")
    if synced:
        ann.ok("sync")
    ann.commit("Add settings", {"settings": f"{SECRET}\n"})
    ann.ok("draft", "update")
    ann.ok("review", "show", review, "--as", "rex")
    ann.ok("review", "reject", review, "--as", "rex")
    ann.ok("draft", "show")
    if how == "discard":
        ann.ok("draft", "discard")
    else:
        ann.commit("Add settings", {"settings": "clean\n"}, "--amend")
    if how == "update":
        ann.ok("draft", "update")
    assert ("draft_outdated" in ann.ok("sync")["notices"]) == (how == "amend")
    assert not crew.origin.holds(SECRET)
    bob.ok("sync")
    listed = bob.ok("draft", "list", "--all")
    assert listed["notices"] == {}
    seen = [(each["status"], each["commit"]) for each in listed["items"]]
    if how == "update":
        assert seen == [("open", ann.rev("topic"))]
        assert bob.ok("review", "diff", review)["review"]["status"] == "rejected"
    else:
        assert seen == [("discarded" if how == "discard" else "submitted", ann.rev("topic~"))] * synced
    assert not any(each["sent"] for each in ann.ok("sync")["records"])


def test_an_approval_from_before_a_rebase_counts_in_another_clone(crew):
    ann = crew.ann
    ann.branch("topic", a={5: "topic"})
    ann.approve(review := ann.submit("topic"), "--as", "rex")
    ann.edit("b", {5: "main"}, "Move on")
    ann.git("push")
    ann.ok("draft", "reconcile", "topic")
    ann.ok("draft", "rebase", "topic")
    crew.sync()
    crew.bob.git("pull")
    assert [each["state"] for each in crew.bob.ok("review", "show", review)["review"]["approvals"]] == [
        "rebased"
    ]


def test_an_approval_does_not_take_along_a_message_that_was_amended(crew):
    ann = crew.ann
    ann.git("switch", "-c", "topic")
    ann.commit("For zebra", {"good": "1\n"})
    ann.approve(ann.submit("topic"), "--as", "rex")
    ann.commit("Good", None, "--amend")
    ann.ok("propose")
    assert crew.origin.holds("Good") and not crew.origin.holds("zebra")


def test_a_landing_sends_no_other_draft(crew):
    ann = crew.ann
    with ann.on("other"):
        ann.commit("Add settings", {"settings": f"{SECRET}\n"})
    ann.ok("draft", "create", "other")
    ann.branch("topic", a={5: "topic"})
    review = ann.submit("topic")
    assert ann.land("topic", "--push") == (["topic"], {})
    assert not crew.origin.holds(SECRET)
    crew.bob.ok("sync")
    assert crew.bob.ok("review", "show", review)["review"]["status"] == "merged"


def test_the_pre_push_hook_sees_a_drafts_commits_and_the_other_records_still_go(crew):
    ann = crew.ann
    ann.hook("pre-push", SCANNER)
    ann.git("switch", "-c", "topic")
    secret = ann.commit("Add settings", {"settings": f"{SECRET}\n"})
    ann.ok("draft", "create")
    ann.ok("work", "start", "Settings")
    said = ann.says("sync")
    assert f"a secret in {secret}" in said and "on stderr" in said
    assert not crew.origin.holds(SECRET) and crew.origin.refs("refs/agentscm/work")
    ann.commit("Add settings", {"settings": "clean\n"}, "--amend")
    ann.ok("draft", "update")
    assert ann.ok("sync")["notices"] == {}
    assert crew.origin.git("show", f"{ann.rev('HEAD')}:settings") == "clean"


@pytest.mark.skipif(not shutil.which("git-lfs"), reason="needs git-lfs")
def test_a_drafts_large_files_arrive(crew):
    ann, bob = crew.ann, crew.bob
    for member in (ann, bob):
        member.git("lfs", "install", "--local")
    ann.git("switch", "-c", "topic")
    ann.git("lfs", "track", "*.bin")
    head = ann.commit("Add data", {"data.bin": "large content\n"})
    assert ann.git("show", "HEAD:data.bin").startswith("version https://git-lfs")
    ann.ok("draft", "create")
    crew.sync()
    bob.git("switch", "--detach", head)
    assert bob.read("data.bin") == "large content\n"


@pytest.mark.parametrize("how", ["amended", "discarded", "undone"])
def test_a_stacked_draft_does_not_take_along_what_was_dropped_below_it(crew, how):
    ann = crew.ann
    with ann.on("lower"):
        ann.commit("Lower", {"key": "hunter2\n", "lower": "1\n"})
    if how == "undone":
        ann.land("lower")
    else:
        ann.ok("draft", "create", "lower")
    with ann.on("upper", "main" if how == "undone" else "lower"):
        ann.commit("Upper", {"upper": "1\n"})
    ann.ok("draft", "create", "upper")
    if how == "amended":
        with ann.on("lower"):
            ann.commit("Lower", {"key": None}, "--amend")
            ann.ok("draft", "update")
    else:
        ann.ok(*(["undo"] if how == "undone" else ["draft", "discard", "lower"]))
    assert "builds on commits" in ann.ok("sync")["notices"]["draft_outdated"]["message"]
    assert not crew.origin.holds("hunter2")


@pytest.mark.parametrize("how", ["deleted", "renamed and amended", "renamed"])
def test_a_draft_goes_only_while_some_branch_has_its_commit(crew, how):
    ann = crew.ann
    with ann.on("topic"):
        ann.commit("Topic", {"key": "hunter2\n"})
        ann.ok("draft", "create")
    ann.git("branch", *(["-D", "topic"] if how == "deleted" else ["-m", "topic", "other"]))
    if "amended" in how:
        with ann.on("other"):
            ann.commit("Topic", {"key": "none\n"}, "--amend")
    ann.ok("sync")
    assert crew.origin.holds("hunter2") == (how == "renamed")


@pytest.mark.parametrize("pushed", [True, False])
def test_a_sync_from_a_branch_of_another_remote_takes_no_draft_of_this_one(crew, pushed):
    ann, public = crew.ann, crew.origin.clone("public.git", "--bare")
    ann.git("remote", "add", "-f", "public", public.path)
    with ann.on("internal"):
        ann.commit("Internal", {"key": "hunter2\n"})
        ann.ok("draft", "create")
    if pushed:
        ann.git("push", "-u", "origin", "internal")
    ann.git("switch", "-c", "fix", "public/main")
    assert ann.ok("sync")["remote"] == "public" and not public.holds("hunter2")


def test_evidence_leaves_without_the_earlier_name_of_a_deleted_branch(crew):
    ann = crew.ann
    ann.git("switch", "-c", "zebra")
    ann.ok("evidence", "record", "qa", "--result", "passed", "-m", "Fine")
    ann.git("branch", "-m", "topic")
    ann.ok("sync")
    ann.git("switch", "main")
    ann.git("branch", "-D", "topic")
    crew.sync()
    assert not crew.origin.holds("zebra")
    assert [len(each.ok("evidence", "list")["records"]) for each in (ann, crew.bob)] == [1, 1]
