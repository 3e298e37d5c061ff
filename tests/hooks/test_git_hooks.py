"""Git's hooks, run by git itself, by pre-commit and by lefthook."""

import json
import os
import re
import shutil

import pytest
import yaml
from world import ROOT, Repo, numbered

pytestmark = pytest.mark.slow


def natively(repo):
    repo.ok("hook", "install")


def with_pre_commit(repo):
    """Our own manifest's hooks, run from the installed package so that no environment has to be built."""
    hooks = [
        hook | {"language": "system"}
        for hook in yaml.safe_load((ROOT / ".pre-commit-hooks.yaml").read_text())
    ]
    repo.commit(
        "Hooks", {".pre-commit-config.yaml": json.dumps({"repos": [{"repo": "local", "hooks": hooks}]})}
    )
    assert repo.process("pre-commit", "install", "-t", "pre-commit", "-t", "pre-push").status == 0


def with_lefthook(repo):
    if not shutil.which("lefthook"):
        pytest.skip("lefthook is not installed")
    shutil.copytree(ROOT / "hooks/lefthook", repo.path / ".lefthook")
    repo.commit("Hooks", {"lefthook.yml": (ROOT / "hooks/lefthook.yml").read_text()})
    assert repo.process("lefthook", "install").status == 0


managers = pytest.mark.parametrize("install", [natively, with_pre_commit, with_lefthook])


def test_pre_commit_accepts_our_manifest(team):
    assert team.process("pre-commit", "validate-manifest", ROOT / ".pre-commit-hooks.yaml").status == 0


def git(repo, *args, **options):
    outcome = repo.process("git", *args, **options)
    return outcome.status, outcome.out + outcome.err


def change(repo, file, changes):
    repo.write(file, numbered({1: f"the file {file}", **changes}))


def stage(repo, file, changes):
    change(repo, file, changes)
    repo.git("add", file)


@managers
@pytest.mark.parametrize(
    ("form", "linked"), [("staged", False), ("-a", True), ("path", False), ("path", True)]
)
def test_pre_commit_warns_of_what_this_commit_holds_and_no_more(team, install, linked, form):
    team.branch("rival", b={5: "rival"}, d={5: "rival"})
    install(team)
    team.ok("lease", "acquire", "--as", "ada", "a", "-m", "her reason")
    team.ok("lease", "acquire", "--as", "bob", "d")
    neighbour, repo = team.worktree("neighbour"), team.worktree("agent") if linked else team
    change(neighbour, "c", {5: "neighbour"})
    for file in "abc" if form == "-a" else "abcd":
        change(repo, file, {5: "mine"})
    if form != "-a":
        repo.git("add", *("abc" if form == "staged" else "d"))
    status, said = git(
        repo, "commit", "-m", "Mine", *{"staged": [], "-a": ["-a"], "path": ["a", "b", "c"]}[form]
    )
    assert status == 0, said
    for words in (
        "ada holds a",
        "her reason",
        "conflicts with rival",
        "b  line 5",
        f"worktree:{neighbour.path}",
    ):
        assert words in said
    assert "bob" not in said
    assert "d  line" not in said
    assert repo.git("show", "--name-only", "--format=") == "a\nb\nc"
    assert repo.git("status", "--short") == {"staged": " M d", "-a": "", "path": "M  d"}[form]
    assert neighbour.git("status", "--short") == " M c"
    repo.git("fsck")


@managers
@pytest.mark.parametrize(("policy", "file"), [('leases = "block"', "a"), ('collisions = "block"', "b")])
def test_pre_commit_blocks_only_what_the_policy_says(team, install, policy, file):
    team.branch("rival", b={5: "rival"})
    team.commit("Policy", {".agentscm.toml": f"\ufeff[hooks]\r\n\r\n{policy}\r\n"})
    install(team)
    team.ok("lease", "acquire", "--as", "ada", "a")
    stage(team, "b" if file == "a" else "a", {5: "mine"})
    assert git(team, "commit", "-m", "Only warned of")[0] == 0
    stage(team, file, {5: "mine"})
    status, said = git(team, "commit", "-m", "Blocked")
    assert (status, ".agentscm.toml" in said) == (1, True)


def test_pre_commit_is_silent_about_ones_own_leases_and_branch(team):
    natively(team)
    team.ok("lease", "acquire", "a")
    team.git("switch", "-c", "mine")
    for words in (["-m", "First"], ["-m", "Second"], ["--amend", "-m", "Amended"]):
        stage(team, "a", {5: words[-1]})
        assert git(team, "commit", "-q", *words) == (0, "")


def test_the_first_commit_of_a_repository_is_checked_for_leases(team):
    natively(team)
    team.ok("lease", "acquire", "--as", "ada", "a")
    team.git("checkout", "--orphan", "new")
    status, said = git(team, "commit", "-q", "-m", "Root")
    assert (status, said.count("warning"), "ada holds a" in said) == (0, 1, True)


@pytest.mark.parametrize(
    ("text", "named"),
    [
        ("[hooks\n", "line 1"),
        ('[hooks]\nleases = "Block"\n', "Block"),
        ("[Hooks]\n", "Hooks"),
        ("[hooks]\nlease = 1\n", "lease"),
    ],
)
def test_a_faulty_policy_is_named_and_blocks_nothing(team, text, named):
    natively(team)
    team.write(".agentscm.toml", text)
    stage(team, "a", {5: "mine"})
    status, said = git(team, "commit", "-q", "-m", "Mine")
    assert (status, ".agentscm.toml cannot be used" in said, named in said) == (0, True, True)


@pytest.mark.parametrize(("level", "status"), [("warn", 0), ("block", 1)])
def test_leases_that_cannot_be_read_are_not_taken_for_free(team, level, status):
    natively(team)
    team.git("remote", "add", "origin", team.path.parent / "nowhere")
    team.git("config", "agentscm.leaseRemote", "origin")
    team.write(".agentscm.toml", f'[hooks]\nleases = "{level}"\n')
    stage(team, "a", {5: "mine"})
    outcome = git(team, "commit", "-q", "-m", "Mine")
    assert (outcome[0], "no lease could be checked" in outcome[1]) == (status, True)


@managers
@pytest.mark.parametrize("linked", [False, True], ids=["main", "linked"])
def test_pre_push_stops_a_raw_rewrite_and_lets_publish_through(series, install, linked):
    install(series)
    series.ok("publish")
    published, repo = series.rev("HEAD"), series
    if linked:
        series.git("switch", "--detach")
        series.git("worktree", "add", "../linked", "main")
        repo = Repo(series.path.parent / "linked")
    repo.ok("rebase")
    status, said = git(repo, "push", "--force", "origin", "main")
    assert (status, "Patch b" in said, "git agentscm publish" in said) == (1, True, True)
    assert series.origin.rev("main") == published
    repo.ok("publish")
    repo.commit("More", {"x": "1\n"})
    assert git(repo, "push", "origin", "main")[0] == 0


@managers
def test_pre_push_sees_a_published_tip_that_this_clone_never_fetched(series, install):
    stranger = series.origin.clone("stranger")
    series.ok("publish")
    install(stranger)
    status, said = git(stranger, "push", "--force", "origin", "main")
    assert (status, "erase 3 commits" in said) == (1, True)


@pytest.mark.parametrize("install", [natively, with_lefthook])
@pytest.mark.parametrize("words", [["--force", "HEAD~2:main"], [":main"], [":refs/agentscm/series/main"]])
def test_pre_push_stops_rewinding_and_deleting(series, install, words):
    install(series)
    series.origin.git("config", "receive.denyDeleteCurrent", "ignore")
    series.ok("publish")
    before = series.origin.refs()
    status, said = git(series, "push", "origin", *words)
    assert (status, "this push would" in said, series.origin.refs()) == (1, True, before)


def test_pre_push_is_silent_about_input_that_nobody_reads(team):
    natively(team)
    tip = team.rev("HEAD")
    updates = f"HEAD {tip} refs/heads/topic {'0' * len(tip)}\n" * 2000
    script = "trap '' PIPE; .git/hooks/pre-push origin ../origin"
    done = team.process("sh", "-c", script, stdin=updates.encode())
    assert (done.status, done.err) == (0, "")


def test_the_script_of_an_earlier_release_is_in_order_and_is_replaced_without_a_copy(team):
    natively(team)
    hook, before = team.path / ".git/hooks/pre-push", set(team.path.glob(".git/hooks/*"))
    current = hook.read_text()
    last = re.sub(r" 2>/dev/null \|\| \{\n[^}]*\}", "", current)
    for earlier in (last, re.sub(r"\t# A newer git.*\n", "", last).replace(" 2>/dev/null; }", "; }")):
        hook.write_text(earlier)
        assert earlier != current and team.ok("doctor")["problems"] == []
        natively(team)
        assert (hook.read_text(), set(team.path.glob(".git/hooks/*"))) == (current, before)


def test_pre_push_lets_other_branches_be_rewritten(series):
    natively(series)
    series.ok("publish")
    for spec in ("HEAD:refs/heads/topic", "+HEAD~:topic", ":topic"):
        assert git(series, "push", "-q", "origin", spec) == (0, "")


@pytest.mark.parametrize("kind", ["sh", "guarded", "python", "link"])
def test_an_existing_hook_still_runs_with_its_input_and_comes_back(fork, tmp_path, kind):
    log, hook = tmp_path / "log", fork.path / ".git/hooks/pre-push"
    script = f'#!/usr/bin/env bash\necho "$1 $(cat)" >{log}; test -e {log}.allow\n'
    if kind in ("guarded", "link"):
        script = script.replace(
            "\necho", '\n[[ ${BASH_SOURCE[0]} == "$0" && $0 == */pre-push ]] || exit 0\necho'
        )
    if kind == "python":
        script = (
            "#!/usr/bin/env python3\nimport os, sys\n"
            f"print(sys.argv[1], input(), file=open('{log}', 'w'), flush=True)\n"
            f"sys.exit(not os.path.exists('{log}.allow'))\n"
        )
    fork.write("script" if kind == "link" else hook, script)
    if kind == "link":
        hook.symlink_to("../../script")
    hook.chmod(0o755)
    assert fork.ok("hook", "install")["files"][1]["kept"] == ".git/hooks/pre-push.before-agentscm"
    assert {file["action"] for file in fork.ok("hook", "install")["files"]} == {"unchanged"}
    old, new = fork.rev("HEAD"), fork.commit("More")
    assert git(fork, "push")[0] == 1
    assert log.read_text() == f"origin refs/heads/main {new} refs/heads/main {old}\n"
    log.with_suffix(".allow").touch()
    assert git(fork, "push")[0] == 0
    fork.ok("hook", "uninstall")
    assert (hook.read_text(), hook.is_symlink()) == (script, kind == "link")
    assert [file.name for file in hook.parent.iterdir() if file.suffix != ".sample"] == ["pre-push"]


def test_hooks_path_is_honoured_and_a_kept_script_keeps_its_name(team):
    team.git("config", "core.hooksPath", ".hooks")
    team.write(".hooks/h", 'echo "ran as $(basename "$0")"')
    team.hook("pre-commit", '. "$(dirname "$0")/h"')
    before = team.everything()
    assert team.ok("hook", "install", "-n")["writes"][:2] == [".hooks/pre-commit", ".hooks/pre-push"]
    assert team.everything() == before
    natively(team)
    team.ok("lease", "acquire", "--as", "ada", "a")
    stage(team, "a", {5: "mine"})
    said = git(team, "commit", "-q", "-m", "Mine")[1]
    assert said.startswith("ran as pre-commit\n")
    assert "ada holds a" in said
    team.git("config", "core.hooksPath", os.devnull)
    team.fails("precondition_failed", "hook", "install")


def test_ours_and_pre_commits_hooks_can_be_installed_over_each_other(team):
    with_pre_commit(team)
    natively(team)
    assert team.process("pre-commit", "install").status == 0
    assert team.ok("hook", "install")["files"][0]["action"] == "unchanged"
    for step in ("installed", "uninstalled"):
        stage(team, "a", {5: step})
        assert git(team, "commit", "-m", step)[0] == 0
        team.ok("hook", "uninstall")


def test_two_different_foreign_hooks_are_never_overwritten(team):
    team.hook("pre-push", "echo first")
    natively(team)
    team.hook("pre-push", "echo second")
    before = team.everything()
    team.fails("precondition_failed", "hook", "install")
    assert team.everything() == before


def test_the_hook_finds_us_without_our_path_and_passes_once_we_are_gone(team):
    natively(team)
    team.ok("lease", "acquire", "--as", "ada", "a")
    folders = os.environ["PATH"].split(os.pathsep)
    bare = {"PATH": os.pathsep.join(f for f in folders if not shutil.which("git-agentscm", path=f))}
    stage(team, "a", {5: "one"})
    assert "ada holds a" in git(team, "commit", "-m", "One", env=bare)[1]
    team.git("config", "agentscm.program", "/gone")
    stage(team, "a", {5: "two"})
    status, said = git(team, "commit", "-m", "Two", env=bare)
    assert (status, "was skipped" in said) == (0, True)


def test_a_merge_is_not_stopped_for_what_has_landed(team):
    team.branch("mine", b={5: "mine"})
    team.edit("a", {5: "landed"}, "Landed")
    natively(team)
    team.write(".agentscm.toml", '[hooks]\nleases = "block"\n')
    team.ok("lease", "acquire", "--as", "ada", "a")
    team.git("switch", "mine")
    team.git("merge", "--no-commit", "main")
    assert git(team, "commit", "-qm", "Merge") == (0, "")


def test_an_edit_of_our_script_is_kept_when_it_is_replaced(team):
    natively(team)
    team.write(".git/hooks/pre-commit", team.read(".git/hooks/pre-commit") + "echo mine\n")
    assert team.read(team.ok("hook", "uninstall")["files"][0]["kept"]).endswith("echo mine\n")
    assert "agentscm" not in team.read(".git/config")
