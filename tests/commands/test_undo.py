"""`undo`, `log` and `range-diff`."""

from world import numbered


def state(repo):
    return (
        repo.rev("HEAD"),
        repo.patches(),
        repo.ok("status")["base"],
        repo.read("b"),
        repo.git("status", "-s"),
    )


def test_one_undo_reverts_a_rebase_with_conflicts_and_can_itself_be_undone(stopped):
    stopped.ok("rebase", "--abort")
    before = state(stopped)
    stopped.fails("operation_conflict", "rebase")
    stopped.ok("rebase", "--skip")
    after = state(stopped)
    untouched = stopped.everything()
    assert stopped.ok("undo", "-n")["new_tip"] == stopped.old_tip
    assert stopped.everything() == untouched
    stopped.ok("undo")
    assert state(stopped) == before
    stopped.forget_the_unreachable()
    stopped.ok("undo")
    assert state(stopped) == after
    assert [(entry["kind"], entry["outcome"]) for entry in stopped.ok("log")["operations"]] == [
        ("undo", "done"),
        ("undo", "done"),
        ("rebase", "done"),
        ("rebase", "aborted"),
        ("init", "done"),
    ]
    assert stopped.ok("log", "--limit", "2")["truncated"]


def test_undo_returns_to_what_plain_git_had_made_since_init(series):
    series.edit("c", {9: "more"}, "Reworded", "--amend")
    series.commit("Newest")
    before = state(series)
    series.ok("rebase")
    series.ok("undo")
    assert state(series) == before


def test_an_earlier_operation_is_undone_by_its_id(series):
    before = state(series)
    first = series.envelope("rebase")["operation_id"]
    series.upstream.commit("More")
    series.ok("rebase")
    series.fails("precondition_failed", "undo", first)
    series.ok("undo")
    series.ok("undo", first)
    assert state(series) == before
    series.fails("not_found", "undo", "nonsense")


def test_undo_never_discards_newer_work(series):
    series.ok("rebase")
    series.write("a", numbered({3: "fork", 15: "mine"}))
    series.fails("dirty_worktree", "undo")
    series.ok("undo", "--autostash")
    assert series.read("a") == numbered({3: "fork", 15: "mine"})
    newer = series.commit("Newer")
    series.fails("precondition_failed", "undo")
    assert series.rev("HEAD") == newer


def test_undoing_init_forgets_the_series_until_that_is_undone(series):
    before = state(series)
    series.ok("undo")
    series.fails("not_initialized", "status")
    series.ok("undo")
    assert state(series) == before
    series.ok("undo")
    series.ok("init")
    assert state(series) == before


def test_a_published_rebase_is_undone_here_and_then_published(series):
    old = series.rev("HEAD")
    series.ok("rebase")
    published = series.ok("publish")["head"]
    assert "remote_unchanged" in series.ok("undo")["notices"]
    assert series.origin.rev("main") == published
    series.ok("publish")
    assert series.origin.rev("main") == old


def test_range_diff_pairs_by_identity_however_much_changed(stopped):
    stopped.git("checkout", "--ours", "b")
    stopped.write("elsewhere", "rewritten from scratch\n" * 30)
    stopped.git("add", ".")
    stopped.ok("rebase", "--continue")
    stopped.git("reset", "--hard", "HEAD^")
    stopped.commit("Patch e", {"e": "e\n"})
    pairs = stopped.ok("range-diff")["patches"]
    assert [(pair["name"], pair["change"]) for pair in pairs] == [
        ("patch-a", "same"),
        ("patch-b", "changed"),
        ("patch-c", "dropped"),
        ("patch-e", "added"),
    ]
    assert (pairs[1]["old_commit"], pairs[1]["new_commit"]) == (
        stopped.rev(f"{stopped.old_tip}^"),
        stopped.rev("HEAD^"),
    )
    assert {"-+fork", "++rewritten from scratch"} <= set(pairs[1]["diff"].split("\n"))


def test_range_diff_tells_moved_context_from_a_change(series):
    series.fails("not_found", "range-diff")
    series.upstream.edit("a", {5: "near"}, "Nearby")
    series.ok("rebase")
    assert [pair["change"] for pair in series.ok("range-diff")["patches"]] == ["context", "same", "same"]
