"""A remote gets only what the user meant for it."""

import shutil

import pytest
from world import Repo, numbered

SECRET = "TOKEN=made-up-value"
SCANNER = """while read -r _ new _ _; do
    if git grep -q TOKEN= "$new"; then echo "a secret in $new"; echo "on stderr" >&2; exit 1; fi
done"""


@pytest.fixture
def private(series):
    remote = Repo(series.path.parent / "private.git")
    series.git("init", "--bare", remote.path)
    series.git("remote", "add", "private", remote.path)
    return remote


@pytest.mark.parametrize("how", ["drop", "amend", "refresh", "undo", "failed push", "proposal"])
def test_a_commit_that_was_never_published_and_is_gone_stays_here(published, forge_for, how):
    old = published.rev("HEAD")
    secret = published.commit("Add settings", {"settings": f"{SECRET}\n"})
    if how == "failed push":
        hook = published.origin.hook("pre-receive", "exit 1")
        published.fails("publication_rejected", "publish")
        hook.unlink()
    published.ok("rebase")
    if how == "amend":
        published.commit("Add settings", {"settings": "clean\n"}, "--amend")
    elif how == "refresh":
        published.write("settings", "clean\n")
        published.ok("patch", "refresh", "add-settings", "--all")
    elif how == "undo":
        published.ok("undo")
        published.git("reset", "--hard", "HEAD~")
        published.commit("Other", {"other": "1\n"})
    else:
        published.ok("patch", "drop", "add-settings")
    if how == "proposal":
        forge_for("github", published.origin, published)
    published.ok("publish", *["--propose"] * (how == "proposal"))
    assert not published.origin.holds(SECRET)
    assert how in ("amend", "refresh") or not published.origin.holds("add-settings")
    published.forget_the_unreachable()
    assert published.git("show", f"{secret}:settings") == SECRET
    assert published.origin.git("for-each-ref", "--contains", old)
    clone = published.origin.clone("clone")
    assert clone.ok("init")["check"]["ok"]
    if how != "proposal":
        assert clone.names() == published.names()
        assert published.ok("status")["downstream"]["state"] == "published"
        assert published.ok("publish")["up_to_date"]


def test_a_disabled_patch_goes_only_as_it_was_published(published):
    published.commit("For zebra", {"new": "zebra\n"})
    published.stage("a", {10: "zebra"})
    published.ok("patch", "refresh", "patch-a")
    published.ok("patch", "disable", "patch-a", "for-zebra", "-r", "Later")
    assert "for-zebra" in published.ok("publish")["notices"]["patches_withheld"]["message"]
    assert not published.origin.holds("zebra")
    assert published.ok("status")["downstream"]["state"] == "published"
    clone = published.origin.clone("clone")
    clone.ok("init")
    clone.ok("patch", "enable", "patch-a")
    assert clone.read("a") == numbered({3: "fork"})
    clone.ok("patch", "rename", "patch-b", "second")
    clone.ok("patch", "disable", "patch-a")
    clone.ok("publish")
    published.ok("sync")
    published.ok("patch", "enable", "patch-a", "for-zebra")
    assert (published.read("a"), published.read("new")) == (numbered({3: "fork", 10: "zebra"}), "zebra\n")


@pytest.mark.parametrize(
    "script",
    [
        "git commit --allow-empty -m zebra; rebase; git commit --amend --allow-empty -m Other",
        "patch rename patch-a zebra; patch move zebra --position 3; patch rename zebra first",
        "patch rename patch-a zebra; patch reword zebra -m zebra; patch drop zebra",
        "git commit --allow-empty -m zebra; patch drop zebra patch-a -r zebra",
        "patch drop patch-a -r zebra; undo",
        "patch rename patch-a zebra; patch rename zebra first; git commit --amend -m Other",
        "git branch zebra upstream/main; git branch -m zebra-too; rebase --onto zebra",
        "git fetch upstream; git tag zebra upstream/main; rebase --onto zebra; git tag -d zebra",
    ],
)
def test_no_earlier_name_of_a_series_leaves(published, script):
    old = published.rev("HEAD")
    for words in map(str.split, script.split(";")):
        published.git(*words[1:]) if words[0] == "git" else published.ok(*words)
    published.ok("publish")
    assert not published.origin.holds("zebra")
    clone = published.origin.clone("clone")
    assert clone.ok("init")["check"]["ok"] and clone.names() == published.names()
    assert published.ok("publish")["up_to_date"]
    assert published.origin.git("for-each-ref", "--contains", old, "refs/heads", "refs/agentscm/recovery")


def test_a_series_is_first_published_under_the_name_that_its_branch_has_now(series):
    series.git("switch", "-c", "zebra")
    series.ok("init")
    old = series.rev("HEAD")
    series.upstream.edit("b", {4: "upstream"}, "Upstream b")
    series.ok("rebase", "--resolve")
    series.ok("resolve", "--reviewed", "--all")
    series.ok("patch", "select", "patch-a")
    series.git("branch", "-m", "public")
    before = series.everything()
    assert series.ok("status")["downstream"]["branch"] == series.ok("publish", "-n")["branch"] == "public"
    assert series.everything() == before
    series.ok("publish")
    assert series.origin.refs("refs/heads/public") and not series.origin.holds("zebra")
    assert series.origin.refs("refs/agentscm/resolutions")
    assert series.ok("status")["active"]["name"] == "patch-a"
    assert series.ok("undo")["new_tip"] == old


def test_a_name_that_was_chosen_for_the_remote_outlasts_a_rename(series):
    series.git("switch", "-c", "public")
    series.git("branch", "-m", "zebra")
    series.ok("init", "--downstream-branch", "public")
    assert series.ok("publish")["branch"] == "public" and not series.origin.holds("zebra")


@pytest.mark.parametrize("how", ["reword zebra -m Other", "disable zebra"])
def test_generated_documents_do_not_take_out_what_the_record_keeps_back(published, how):
    published.commit("Zebra", {"new": "1\n"})
    published.ok("documents", "--ledger", "PATCHES.md")
    published.ok("patch", *how.split())
    published.fails("precondition_failed", "publish")


@pytest.mark.parametrize("how", ["drop", "disable", "disable drop"])
def test_a_folder_goes_without_the_file_of_a_patch_that_stays_here(series, how):
    folder = series.path.parent / "patches"
    series.git("format-patch", "-1", "-o", folder)
    series.commit("Zebra", {"new": "zebra\n"})
    series.git("format-patch", "-1", "--start-number=2", "-o", folder)
    (folder / "series").write_text("".join(f"{file.name}\n" for file in sorted(folder.iterdir())))
    series.git("switch", "-c", "packaging", "v1")
    series.ok("import", str(folder), "--onto", "v1")
    name = series.names()[-1]
    series.ok("patch", how.split()[0], name)
    series.ok("export", str(folder))
    if how == "disable drop":
        series.ok("patch", "drop", name)
    series.ok("publish")
    assert not series.origin.holds("zebra") and not series.origin.holds("Zebra")
    assert series.ok("status")["downstream"]["state"] == "published"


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


def test_a_colleagues_metadata_survives_a_publication_that_left_something_out(published):
    published.commit("Add settings", {"settings": f"{SECRET}\n"})
    published.ok("patch", "drop", "add-settings")
    published.commit("More", {"more": "1\n"})
    published.ok("publish")
    colleague = published.origin.clone("colleague")
    colleague.ok("init")
    colleague.ok("patch", "rename", "patch-a", "first")
    colleague.ok("publish")
    published.ok("init")
    published.ok("publish")
    colleague.ok("sync")
    assert published.names()[0] == colleague.names()[0] == "first"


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


def test_what_came_from_one_remote_does_not_go_to_another(series, private):
    series.git("push", "private", "main")
    insider = private.clone("insider")
    insider.git("switch", "-c", "inside", "origin/main")
    insider.commit("Inside", {"inside": f"{SECRET}\n"})
    insider.ok("draft", "create", "--into", "main")
    insider.ok("work", "start", "A secret plan")
    insider.ok("evidence", "record", "qa", "--result", "passed", "-m", "A secret finding")
    insider.publish_drafts(insider.store("guide.md", "A secret guide"))
    insider.ok("sync")
    series.git("switch", "-c", "plain", "origin/main")
    series.ok("sync", "--remote", "private")
    series.git("remote", "rename", "private", "renamed")
    series.commit("Own", {"own": "meant for origin\n"})
    series.ok("draft", "create")
    series.ok("sync", "--remote", "origin")
    assert series.origin.holds("meant for origin")
    assert not series.origin.holds(SECRET) and not series.origin.holds("A secret")


def test_nothing_of_a_series_goes_to_another_series_remote(series, private):
    series.git("switch", "-c", "internal", "v1")
    series.edit("d", {3: "internal", 10: SECRET}, "Internal")
    series.ok("init", "--upstream", "upstream/main", "--downstream-remote", "private")
    series.git("push", "private", "internal")
    series.fails("operation_conflict", "rebase")
    series.resolve("d", {1: "the file d", 3: "both", 10: SECRET})
    series.ok("rebase", "--continue")
    series.ok("work", "start", "A secret plan")
    series.git("switch", "-c", "on-top")
    series.commit("More", {"more": "1\n"})
    series.ok("draft", "create", "--into", "internal")
    series.ok("draft", "create", "--into", "main")
    series.git("switch", "main")
    series.ok("publish")
    series.ok("sync")
    assert not series.origin.holds(SECRET) and not series.origin.holds("A secret plan")
    series.git("switch", "internal")
    assert series.ok("sync")["resolutions_sent"]
    assert private.holds("A secret plan") and private.refs("refs/agentscm/reviews")


def test_a_resolution_that_took_an_unpublished_line_out_stays_here(published):
    published.edit("d", {3: SECRET}, "Oops")
    published.fails("operation_conflict", "rebase")
    published.resolve("d", {1: "the file d", 3: "both"})
    published.ok("rebase", "--continue")
    published.ok("sync")
    published.ok("publish")
    assert published.refs("refs/agentscm/resolutions") and not published.origin.holds(SECRET)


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


@pytest.mark.parametrize("command", ["publish", "land topic --push", "pr create topic"])
def test_what_the_pre_push_hook_prints_is_shown(published, forge_for, command):
    forge_for("github", published.origin, published)
    published.git("branch", "topic", published.git("commit-tree", "-p", "HEAD", "-m", "Topic", "v1^{tree}"))
    if command == "publish":
        published.commit("More")
    published.hook("pre-push", "echo to stdout; echo to stderr >&2; test -e ../allow")
    said = published.says(*command.split(), status=1)
    assert "to stdout" in said and "to stderr" in said
    published.write("../allow", "")
    assert "to stdout" in published.says(*command.split())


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


@pytest.mark.parametrize(
    "setting", ["push.recurseSubmodules=only", "remote.origin.mirror=true", "push.default=nothing"]
)
def test_success_means_that_the_refs_have_moved(series, setting):
    series.git("config", *setting.split("="))
    series.ok("publish")
    series.ok("work", "start", "Something")
    series.ok("sync")
    wanted = ("refs/heads/main", "refs/agentscm/work")
    assert series.origin.refs(*wanted) == series.refs(*wanted)


def test_plans_list_what_would_leave(published):
    more = published.commit("More", {"more": "1\n"})
    assert [each["commit"] for each in published.ok("publish", "-n")["leaving"]["commits"]] == [more]
    published.git("switch", "-c", "topic", "origin/main")
    topic = published.commit("A topic", {"topic": "1\n"})
    published.ok("draft", "create", "--into", "main")
    before = published.origin.refs()
    leaving = published.ok("sync", "-n")["leaving"]
    assert [each["commit"] for each in leaving["commits"]] == [topic]
    assert list(leaving["records"]) == ["refs/agentscm/reviews"]
    assert f"{topic[:10]} A topic" in published.says("sync", "-n") and published.origin.refs() == before


def test_a_publication_takes_its_evidence_and_no_other(published):
    published.policy('[checks.t]\nrun = "true"\n[gates]\nchecks = ["t"]\n')
    published.ok("evidence", "record", "qa", "--rev", "v1", "--result", "passed", "-m", "Unrelated")
    published.ok("rebase")
    published.ok("verify")
    published.ok("publish")
    assert published.origin.notes("main")[-1]["result"] == "passed"
    assert not published.origin.holds("Unrelated")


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


def test_a_pick_that_was_undone_leaves_no_name(series):
    series.ok("publish")
    series.git("switch", "-c", "private")
    series.commit("For a customer", {"new": "1\n"})
    series.git("switch", "main")
    series.ok("patch", "pick", "private:for-a-customer")
    series.ok("undo")
    series.ok("publish")
    assert not series.origin.holds("customer")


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
