"""`rebase --resolve`, and what becomes of its guesses."""

import pytest
from maintainers import colleague_of
from world import numbered

BOTH = numbered({3: "fork", 4: "upstream"})


@pytest.fixture
def near(series):
    """Upstream has changed the line beside that of patch-b."""
    series.upstream.edit("b", {4: "upstream"}, "Upstream b")
    return series


def format_of(repo):
    return repo.git("show", "refs/agentscm/series/main:series.toml").partition("\n")[0]


def test_nothing_is_guessed_unasked(near):
    assert near.forecast()["patch-b"]["suggested_paths"] == ["b"]
    assert [near.run("rebase", "-n", "--exit-code", *more).status for more in ([], ["--resolve"])] == [1, 0]
    assert near.fails("operation_conflict", "rebase")["details"]["suggested_paths"] == ["b"]
    assert near.rev("REBASE_HEAD") == near.rev("main^")
    assert [each["subject"] for each in near.ok("resolve", "--accept")["files"][0]["upstream_commits"]] == [
        "Upstream b"
    ]
    near.ok("rebase", "--continue")
    assert (near.read("b"), near.ok("status")["guessed"]) == (BOTH, [])
    assert near.git("rev-parse", "--verify", "--quiet", "REBASE_HEAD", check=False) is None


def test_a_guess_is_published_recorded_and_shared_only_once_reviewed(near):
    colleague = colleague_of(near)
    assert near.ok("rebase", "--resolve")["guessed"] == ["patch-b"]
    assert (near.read("b"), format_of(near)) == (BOTH, "format = 2")
    before = near.origin.refs()
    near.fails("guesses_unreviewed", "publish")
    near.ok("sync")
    assert near.origin.refs() == before
    assert not list(near.path.glob(".git/rr-cache/*/postimage*"))
    [pair] = near.ok("range-diff", "--guessed")["patches"]
    assert (pair["name"], pair["guesses"], "-<<<<<<<" in pair["diff"]) == (
        "patch-b",
        {"b": "neighbours"},
        True,
    )
    near.fails("patch_not_found", "resolve", "--reviewed", "patch-a")
    near.ok("resolve", "--reviewed", "patch-b")
    near.ok("sync", "--records-only")
    colleague.ok("sync", "--records-only")
    result = colleague.ok("rebase", "--resolve")
    assert ([each["resolution"] for each in result["patches"]], result["guessed"]) == (
        [None, "recorded", None],
        [],
    )
    near.ok("publish")
    assert (colleague.tree(), format_of(near.origin)) == (near.tree(), "format = 1")


def test_no_push_takes_a_guess_or_a_copy_of_it(near, forge_for):
    forge_for("github", near.origin, near)
    near.git("config", "agentscm.forge.upstreamRepository", "up/stream")
    near.ok("rebase", "--resolve")
    near.git("push", "origin", "upstream/main:refs/heads/next")
    near.git("switch", "-c", "next", "upstream/main")
    near.git("switch", "-c", "copy")
    near.git("cherry-pick", "main^")
    assert "guesses" in near.ok("propose", "--into", "next")["notices"]["records_not_sent"]["message"]
    near.git("switch", "-c", "unguessed", "next")
    near.edit("a", {9: "unguessed"}, "Unguessed")
    near.ok("propose", "--into", "next", "--local")
    assert "guesses" in near.ok("sync", "--records-only")["notices"]["records_not_sent"]["message"]
    assert near.origin.holds("unguessed")
    near.git("switch", "main")
    for words in ("pr create copy --base next", "land copy --into next --push", "patch submit patch-b"):
        near.fails("guesses_unreviewed", *words.split())
        near.fails("guesses_unreviewed", *words.split(), "-n")
    assert not near.origin.holds("fork\nupstream")
    near.ok("patch", "submit", "patch-c", "-n")


def test_the_mark_survives_later_rewrites_and_a_corrected_guess_is_not_recorded(near):
    near.ok("rebase", "--resolve")
    near.ok("patch", "rename", "patch-b", "renamed")
    near.git("rebase", "--force-rebase", "upstream/main")
    assert near.ok("status")["guessed"] == ["renamed"]
    near.ok("patch", "squash", "renamed")
    near.upstream.commit("More")
    assert near.ok("rebase")["guessed"] == ["patch-a"]
    near.ok("patch", "drop", "patch-a")
    assert near.ok("status")["guessed"] == []
    near.ok("undo")
    near.git("switch", "-c", "release")
    near.ok("init")
    near.fails("guesses_unreviewed", "publish")
    near.stage("b", {3: "corrected"})
    near.ok("patch", "refresh", "patch-a")
    assert near.ok("resolve", "--reviewed", "--all")["reviewed"] == ["patch-a"]
    assert not list(near.path.glob(".git/rr-cache/*/postimage*"))


def test_a_check_that_fails_on_the_guess_is_a_stop_and_so_is_what_is_open(near):
    near.upstream.edit("a", {4: "upstream"}, "Upstream a")
    near.upstream.edit("c", {3: "rival"}, "Upstream c")
    near.ok("patch", "edit", "patch-a", "-C", "both=grep -q upstream a && grep -q fork a")
    near.ok("patch", "edit", "patch-b", "-C", "alone=! grep upstream b")
    details = near.fails("operation_conflict", "rebase", "--resolve")["details"]
    assert (details["patch"], details["findings"][0]["output"]) == ("patch-b", "upstream")
    assert "<<<<<<<" in near.read("b")
    assert (
        near.fails("operation_conflict", "rebase", "--disable", "--reason", "Later")["details"]["patch"]
        == "patch-c"
    )
    assert near.ok("rebase", "--skip", "-r", "Theirs will do")["result"]["guessed"] == ["patch-a"]
    assert [(off["name"], off["reason"]) for off in near.ok("patch", "list")["disabled"]] == [
        ("patch-b", "Later")
    ]
    assert near.ok("log")["operations"][0]["reason"] == "patch-b: Later; patch-c: Theirs will do"
    near.forget_the_unreachable()
    near.fails("operation_conflict", "patch", "enable", "patch-b")
    near.ok("resolve", "--accept")
    near.ok("operation", "continue")
    assert (near.names(), near.read("b")) == (["patch-a", "patch-b"], BOTH)


def test_a_guess_that_leaves_nothing_of_a_patch_is_marked_too(series):
    series.upstream.edit("b", {3: "fork\nand more"}, "Something else")
    series.git("config", "agentscm.resolver", "exit 1")
    assert series.ok("rebase", "--resolve")["guessed"] == ["patch-b"]
    assert series.names() == ["patch-a", "patch-c"]
    series.fails("guesses_unreviewed", "publish")


def test_the_resolvers_answer_is_a_guess_and_a_proposal_lists_it(series, forge_for):
    forge = forge_for("github", series.origin, series)
    series.ok("publish")
    series.upstream.edit("b", {3: "rival"}, "Upstream b")
    series.git("config", "agentscm.resolver", "cp %B %A")
    assert series.forecast("--resolve")["patch-b"]["suggested_paths"] == []
    assert series.ok("rebase", "--resolve")["guessed"] == ["patch-b"]
    series.ok("publish", "--propose")
    assert "| ` patch-b ` | ` b ` | ` resolver ` |" in forge.requests[0]["body"]
    series.ok("publish", "--promote")
    assert (series.origin.rev("main"), series.ok("status")["guessed"]) == (series.rev("HEAD"), [])


@pytest.mark.parametrize("way", ["undo", "drop"])
def test_a_guess_that_plain_git_brings_back_is_marked_again(near, way):
    near.ok("rebase", "--resolve")
    guessed = near.rev("HEAD")
    near.ok(*(["undo"] if way == "undo" else ["patch", "drop", "patch-b"]))
    near.ok("publish")
    assert near.origin.git("show", "refs/agentscm/series/main:series.toml").startswith("format = 1\n")
    near.git(*(["reset", "--hard", guessed] if way == "undo" else ["cherry-pick", f"{guessed}^"]))
    near.fails("guesses_unreviewed", "publish")
    near.ok("resolve", "--reviewed", "patch-b")
    near.ok("publish")


@pytest.mark.parametrize("strategy", ["merge", "squash"])
def test_landing_a_branch_does_not_push_the_guess_beneath_it(near, strategy):
    near.ok("publish")
    near.ok("rebase", "--merge", "--resolve")
    assert "(guessed)" in near.says("patch", "list")
    near.git("switch", "-c", "topic")
    near.commit("Topic", {"new": "new\n"})
    near.git("switch", "main")
    before = near.origin.refs()
    assert (
        near.ok("land", "topic", "--push", "--strategy", strategy)["refused"][0]["reason"] == "cannot_merge"
    )
    near.git("branch", "--force", "topic")
    near.fails("guesses_unreviewed", "land", "topic", "--push", "--strategy", strategy)
    assert near.origin.refs() == before


def test_a_review_shows_how_a_guess_was_corrected(near):
    near.ok("rebase", "--resolve")
    near.stage("b", {3: "corrected"})
    near.ok("patch", "refresh", "patch-b")
    [pair] = near.ok("range-diff", "--guessed")["patches"]
    assert "++corrected" in pair["corrections"]


def test_the_hook_stops_a_plain_push_of_guesses(near):
    near.ok("hook", "install")
    near.ok("rebase", "--resolve")
    near.git("tag", "-a", "mine", "-m", "One")
    before = near.origin.refs()
    for what in ("main:refs/heads/other", "mine"):
        refused = near.process("git", "push", "origin", what)
        assert refused.status == 1 and "patch-b" in refused.err and near.origin.refs() == before
    near.git("push", "origin", "main~2:refs/heads/below")
    near.ok("resolve", "--reviewed", "--all")
    near.git("push", "origin", "main:refs/heads/other")


@pytest.mark.parametrize("how", ["ours", "committed", "plain git"])
def test_a_resolution_in_another_file_is_never_replayed_by_half(fork, how):
    code = "".join(f"total += weigh(parcel_number_{n})\n" for n in range(8))
    changed = code.replace("number_4", "number_44")
    fork.upstream.commit("Code", {"old.py": code + numbered()})
    fork.git("pull", "upstream", "main")
    before = fork.commit("Change it", {"old.py": changed + numbered()})
    fork.upstream.commit("Move it", {"old.py": numbered(), "new.py": code})
    fork.git("config", "rerere.enabled", "true")
    fork.ok("init")
    if how == "plain git":
        fork.git("pull", "--rebase", "upstream", "main", check=False)
    else:
        fork.fails("operation_conflict", "rebase")
    fork.write("old.py", numbered())
    fork.write("new.py", changed)
    fork.git("add", "--all")
    if how != "ours":
        fork.git("commit", "--no-edit")
    if how == "plain git":
        fork.git("rebase", "--continue")
    else:
        fork.ok("rebase", "--continue")
        assert not list(fork.path.glob(".git/rr-cache/*/postimage*"))
    fork.git("reset", "--hard", before)
    assert (fork.ok("rebase", "--resolve")["guessed"], fork.read("new.py")) == (["change-it"], changed)


@pytest.mark.parametrize("taking", ["cherry-pick -x main~", "merge --no-ff --no-edit main"])
def test_the_mark_follows_a_patch_that_plain_git_takes_to_another_series(near, taking):
    near.ok("rebase", "--resolve")
    near.git("switch", "-c", "release", "upstream/main")
    near.ok("init", "--upstream", "upstream/main")
    near.git(*taking.split())
    near.fails("guesses_unreviewed", "publish")
    near.ok("hook", "install")
    assert "guesses" in near.process("git", "push", "origin", "release").err
    near.ok("resolve", "--reviewed", "patch-b")
    near.commit("More", {"more": "1\n"})
    near.ok("publish")


def test_a_stop_says_that_the_resolver_failed(series):
    series.upstream.edit("b", {3: "rival"}, "Upstream b")
    series.git("config", "agentscm.resolver", "echo No licence; exit 3")
    assert "the resolver exited with 3: No licence" in series.says("rebase", "--resolve", status=1)


def test_a_guess_in_a_commit_without_a_parent_can_be_reviewed(near):
    near.ok("rebase", "--resolve")
    subject = near.git("log", "-1", "--format=%s", "HEAD^")
    root = near.git("commit-tree", "-m", subject, "HEAD^{tree}")
    near.git("reset", "--hard", "upstream/main")
    near.git("merge", "--allow-unrelated-histories", "-Xtheirs", "-m", "Merge", root)
    assert near.ok("resolve", "--reviewed", "--all")["reviewed"] == ["patch-b"]


@pytest.mark.parametrize("way", [[], ["--merge"]])
def test_a_stop_takes_what_has_an_answer_and_that_stays_a_guess(series, way):
    series.stage("a", {10: "fork"})
    series.stage("c", {10: "fork", 16: "fork"})
    series.git("commit", "-m", "Wide")
    series.upstream.edit("a", {11: "upstream"}, "Beside")
    series.upstream.edit("c", {11: "upstream", 16: "rival"}, "Beside and against")
    assert series.fails("operation_conflict", "rebase", "--resolve", *way)["details"]["paths"] == ["c"]
    series.git("reset", "--hard")
    series.fails("operation_conflict", "rebase", "--continue")
    assert series.git("show", ":a") + "\n" == numbered({3: "fork", 10: "fork", 11: "upstream"})
    assert (series.read("c").count("<<<<<<<"), "fork\nupstream\n" in series.read("c")) == (1, True)
    series.call("resolve", choices=[{"path": "c", "hunk": 2, "take": "text", "text": "agreed"}])
    series.ok("rebase", "--continue")
    assert series.read("c") == numbered({3: "fork", 10: "fork", 11: "upstream", 16: "agreed"})
    series.fails("guesses_unreviewed", "publish")
    assert not list(series.path.glob(".git/rr-cache/*/postimage*"))
    [pair] = series.ok("range-diff", "--guessed")["patches"]
    assert (pair["guesses"], pair["new_commit"]) == (dict.fromkeys("ac", "neighbours"), series.rev("main"))
    assert "+agreed" in pair["diff"]
    series.ok("resolve", "--reviewed", "--all")
    assert len(list(series.path.glob(".git/rr-cache/*/postimage*"))) == 2
    series.ok("publish")


def test_what_was_taken_of_a_patch_that_is_then_skipped_is_no_guess(near):
    near.stage("b", {16: "fork"})
    near.ok("patch", "refresh", "patch-b")
    near.upstream.edit("b", {16: "rival"}, "Against")
    near.fails("operation_conflict", "rebase", "--resolve")
    assert near.read("b").count("<<<<<<<") == 1
    assert near.ok("rebase", "--skip", "-r", "Theirs will do")["result"]["guessed"] == []
