"""A remote gets only what the user meant for it."""

import pytest
from planted import SECRET
from world import Repo, numbered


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


def test_a_pick_that_was_undone_leaves_no_name(series):
    series.ok("publish")
    series.git("switch", "-c", "private")
    series.commit("For a customer", {"new": "1\n"})
    series.git("switch", "main")
    series.ok("patch", "pick", "private:for-a-customer")
    series.ok("undo")
    series.ok("publish")
    assert not series.origin.holds("customer")
