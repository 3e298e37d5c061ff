"""A checkout is looked at when it is changed, and a branch that git has reserved does not move."""

import pytest
from world import numbered

# Someone else at work in the repository, while a hook or a check runs.
OUTSIDE = "unset $(git rev-parse --local-env-vars); cd {}; "
ELSEWHERE = "git switch -qc next; echo next >next; git add next; git commit -qnm Next"
PAUSED = {"GIT_SEQUENCE_EDITOR": "sed -i 1ibreak"}


def reserve(repo, branch, how):
    """In a worktree of its own, whose HEAD then is on no branch."""
    was = repo.git("branch", "--show-current")
    repo.git("switch", "--detach")
    repo.git("worktree", "add", place := repo.path.parent / "busy", branch)
    if how == "update-refs":
        repo.git("-C", place, "switch", "-c", "above")
        repo.git("-C", place, "commit", "--allow-empty", "-m", "Above")
    if how == "bisect":
        repo.git("-C", place, "bisect", "start")
        repo.git("-C", place, "checkout", "--detach")
    else:
        repo.git("-C", place, "rebase", "-i", "--update-refs", "--root", env=PAUSED)
    assert repo.process("git", "branch", "-f", branch, branch).status
    repo.git("symbolic-ref", "HEAD", f"refs/heads/{was}")


@pytest.mark.parametrize("how", ["bisect", "rebase", "update-refs"])
def test_no_command_moves_a_reserved_branch(published, how):
    published.ok("patch", "reword", "patch-a", "-m", "Better")
    published.git(
        "branch", "topic", published.git("commit-tree", "-p", "main", "-m", "Topic", "main~^{tree}")
    )
    reserve(published, "main", how)
    before = published.refs("refs/heads", "refs/agentscm/series", "refs/agentscm/journal")
    for command in ("rebase", "patch drop patch-a", "undo", "publish --append", "land topic --into main"):
        published.fails("operation_in_progress", *command.split())
    assert published.refs("refs/heads", "refs/agentscm/series", "refs/agentscm/journal") == before


def test_a_rebase_leaves_a_dependent_that_is_reserved(series):
    series.git("branch", "topic", series.git("commit-tree", "-p", "main", "-m", "Topic", "main~^{tree}"))
    reserve(series, "topic", "bisect")
    tip = series.rev("topic")
    assert "dependent_not_moved" in series.ok("rebase", "--dependents")["notices"]
    assert series.rev("topic") == tip


@pytest.mark.parametrize("start", ["main", "topic"])
def test_a_landing_finds_the_checkout_as_it_is_after_the_check(team, start):
    meanwhile = OUTSIDE.format(team.path) + (ELSEWHERE if start == "main" else "git switch -q main")
    team.policy(f"[gates]\nchecks = ['test']\n[checks.test]\nrun = '{meanwhile}'\n")
    team.branch("topic", a={5: "topic"})
    team.git("switch", start)
    team.ok("land", "topic")
    assert team.git("show", "main:a") == team.git("show", "topic:a")
    assert team.git("status", "--short", "--branch") == ("## next" if start == "main" else "## main")


@pytest.mark.parametrize(
    ("hook", "command"), [("pre-rebase", "rebase"), ("commit-msg", "patch reword patch-a -m Better")]
)
def test_a_rewrite_changes_nothing_if_head_has_left_during_a_hook(series, hook, command):
    series.hook(hook, OUTSIDE.format(series.path) + 'rm "$0"; ' + ELSEWHERE)
    before = series.refs("refs/heads/main", "refs/agentscm")
    assert series.run(*command.split()).status == 1
    assert series.refs("refs/heads/main", "refs/agentscm") == before
    assert series.git("status", "--short", "--branch") == "## next"


def test_an_autostash_has_what_was_edited_during_a_hook(series):
    series.change("a", {15: "before"})
    series.hook("pre-rebase", "sed -i 's/line 15/during/' d")
    series.ok("rebase", "--autostash")
    assert series.git("status", "--short") == " M a\n M d"
    assert series.read("d") == numbered({1: "the file d", 3: "upstream", 15: "during"})


@pytest.mark.parametrize("way", ["continue", "abort -y"])
def test_the_way_out_of_a_landing_leaves_a_user_who_has_gone_elsewhere(team, way):
    with team.on("topic"):
        team.commit("Data", {"m.bin": "data\n"})
    team.git("branch", "next")
    team.write(".git/info/attributes", "*.bin filter=fetch\n")
    for key, value in {"clean": "cat", "smudge": "false", "required": "true"}.items():
        team.git("config", f"filter.fetch.{key}", value)
    team.fails("subprocess_failed", "land", "topic")
    team.git("symbolic-ref", "HEAD", "refs/heads/next")
    team.ok("operation", *way.split())
    assert team.git("status", "--short", "--branch") == "## next"
    assert (team.rev("main") == team.rev("next")) == (way != "continue")


def test_a_refused_refresh_stages_nothing(series):
    series.change("a", {9: "more"})
    series.hook("pre-commit", "exit 1")
    series.fails("subprocess_failed", "patch", "refresh", "patch-a", "--all")
    assert series.git("status", "--short") == " M a"


def test_a_refused_continue_leaves_the_conflict_as_it_was(stopped):
    stopped.git("checkout", "--theirs", ".")
    stopped.git("add", ".")
    stopped.git("update-index", "--assume-unchanged", *"abcd")
    for name in "abcd":
        stopped.change(name, {18: "hidden"})
    assert stopped.run("operation", "continue").status == 1
    assert stopped.rev("REBASE_HEAD") and all("hidden" in stopped.read(name) for name in "abcd")


def test_an_edit_that_comes_in_the_way_as_the_branch_moves_is_not_replaced(team):
    team.branch("topic", a={5: "topic"})
    hook = team.hook("reference-transaction", "if grep -q refs/heads/main; then echo mine >a; fi")
    team.fails("subprocess_failed", "land", "topic")
    assert team.read("a") == "mine\n"
    hook.unlink()
    saved = team.ok("operation", "abort", "-y")["notices"]["work_saved"]["details"]["commit"]
    assert team.git("show", f"{saved}:a") == "mine"


def test_publish_leaves_a_branch_that_was_reserved_during_the_push(published):
    published.ok("patch", "reword", "patch-a", "-m", "Better")
    tip = published.rev("main")
    published.hook("pre-push", "git bisect start")
    assert "branch_not_moved" in published.ok("publish", "--append")["notices"]
    assert published.rev("main") == published.origin.rev("main^") == tip
    assert published.ok("log")["operations"][0]["kind"] == "publish"


@pytest.mark.parametrize("mark", ["--skip-worktree", "--assume-unchanged"])
def test_resolve_writes_no_file_with_a_hidden_edit(team, mark):
    block = "".join(f"setting_number_{n} = a rather long value {n}\n" for n in range(6))
    team.commit("Settings", {"old.conf": numbered() + block, "new.conf": numbered({1: "new"})})
    with team.on("topic"):
        team.commit("Tune", {"old.conf": numbered() + block.replace("value 3", "value tuned")})
    team.commit("Move", {"old.conf": numbered(), "new.conf": numbered({1: "new"}) + block})
    team.git("merge", "topic", check=False)
    assert "new.conf" in team.ok("resolve", "--accept", "-n")["writes"]
    team.git("update-index", mark, "new.conf")
    team.write("new.conf", mine := numbered({1: "mine"}) + block)
    team.ok("resolve", "--accept")
    assert team.read("new.conf") == mine


def test_a_refused_publish_changes_no_ref(published):
    published.git("commit", "--amend", "-m", "Better")
    published.hook("pre-push", "exit 1")
    before = published.refs()
    assert (published.run("publish").status, published.refs()) == (1, before)
