"""Nothing lands that was not approved, checked and allowed, whoever is asked."""

import json
import shutil

import pytest
from agents import caller, session
from templates import built_once
from world import Repo, numbered

pytestmark = pytest.mark.slow

APPROVALS = "[review]\napprovals = 1\n"


@built_once
def approved(team):
    team.branch("topic", a={5: "reviewed"})
    team.review = team.submit("topic", "--as", "ann")
    team.approve(team.review, "--as", "bob")
    return team


def review_gate(repo, branch):
    """As `gate status` and the page have it, which must agree."""
    status = repo.ok("gate", "status", "--rev", branch)
    (shown,) = [each["status"] for each in repo.ok("report")["gates"] if each["branch"] == branch]
    assert (shown["review"], shown["satisfied"]) == (status["review"], status["satisfied"])
    return status["review"]["state"], status["satisfied"]


@pytest.mark.parametrize("then", [None, "draft update", "rename"])
def test_a_later_commit_does_not_land_on_an_approval(approved, then):
    approved.branch("topic", b={5: "late"})
    if then == "draft update":
        approved.ok("draft", "update", "topic", "--as", "ann", "--expected-draft-version", "2")
    elif then == "rename":
        approved.git("branch", "-m", "topic", "other")
    name = "other" if then == "rename" else "topic"
    assert review_gate(approved, name) == ("review_required", False)
    assert approved.land(name) == ([], {name: "review_required"})


def test_merging_what_was_approved_keeps_the_work_and_its_leases(approved):
    there = approved.worktree("topic")
    there.ok("work", "start", "Topic", "--as", "ann")
    there.ok("lease", "acquire", "b", "--as", "ann")
    there.edit("b", {5: "late"}, "After the approval")
    merged = approved.ok("review", "merge", "topic", "--as", "bob")
    assert "topic has later commits" in merged["notices"]["commits_left_behind"]["message"]
    assert "late" not in approved.read("b") and approved.holders() == {"b": "ann"}
    assert [each["state"] for each in approved.ok("work", "list")["items"]] == ["active"]


def test_an_approval_holds_under_another_name(approved):
    approved.policy(APPROVALS)
    with approved.on("copy"):
        approved.git("cherry-pick", "topic")
    assert review_gate(approved, "copy") == ("passed", True)
    assert approved.ok("land", "copy")["landed"][0]["review_id"] == approved.review


@pytest.mark.parametrize("how", ["copy", "part", "merged", "picked", "squashed", "amended", "new review"])
def test_a_rejection_holds_for_its_commits_under_another_name(crew, how):
    ann = crew.ann
    crew.origin.ok("hook", "install", "--server")
    ann.branch("topic", a={5: "bad", 15: "tpyo"})
    ann.branch("topic", b={5: "second"})
    review = ann.submit("topic")
    ann.ok("review", "show", review, "--as", "rex")
    ann.ok("review", "reject", review, "--as", "rex")
    ann.ok("sync")
    with ann.on("other", {"copy": "topic", "part": "topic~", "amended": "topic~"}.get(how, "main")):
        if how == "merged":
            ann.git("merge", "--no-ff", "topic")
        elif how in ("picked", "new review"):
            ann.edit("c", {5: "first"}, "First")
            ann.git("cherry-pick", "topic~")
        elif how == "squashed":
            ann.git("merge", "--squash", "topic")
            ann.commit("All in one")
        if how == "amended":
            ann.stage("a", {15: "typo"})
            ann.git("commit", "--amend", "--no-edit")
        elif how != "copy":
            ann.edit("a", {15: "typo"}, "Fix a typo")
    second = ann.submit("other") if how == "new review" else None
    assert ann.ok("gate", "status", "--rev", "other")["review"]["state"] == "review_rejected"
    assert ann.land("other", "--strategy", "squash") == ([], {"other": "review_rejected"})
    assert "rex has rejected" in ann.process("git", "push", "origin", "other:main").err
    if second:
        ann.approve(second, "--as", "rex")
        assert ann.land("other", "--push") == (["other"], {})


def test_an_approval_is_spent_by_a_plain_squash(crew):
    ann = crew.ann
    crew.policy(APPROVALS)
    crew.origin.ok("hook", "install", "--server")

    def approve(branch):
        ann.approve(ann.submit(branch), "--as", "bob")
        ann.ok("sync")

    ann.branch("topic", a={5: "risky"})
    approve("topic")
    ann.git("merge", "--squash", "topic")
    ann.commit("Risky, squashed")
    ann.git("push")
    with ann.on("back"):
        ann.git("revert", "--no-edit", "HEAD")
    approve("back")
    ann.git("merge", "--no-ff", "back")
    ann.git("push")
    assert review_gate(ann, "topic") == ("review_required", False)
    assert "landed once before" in ann.ok("land", "topic")["refused"][0]["message"]
    shown = ann.process("git", "agentscm", "review", "show", "topic").out
    assert "does not count, since it is spent" in shown
    ann.git("merge", "--squash", "topic")
    ann.commit("Risky again")
    assert ann.git("push", check=False) is None


def test_deleting_the_caches_forgets_nothing_that_was_shown(approved):
    approved.ok("review", "show", "topic", "--as", "cy")
    approved.collisions()
    shutil.rmtree(approved.path / ".git/agentscm/cache")
    assert approved.ok("review", "approve", "topic", "--as", "cy")["review"]["approvals_counted"] == 2


@pytest.mark.parametrize("run", ["verify", "workflow run ci"])
def test_a_pass_that_needed_an_ignored_file_opens_no_gate(team, run):
    team.commit("Start", {"main.sh": "true\n", ".gitignore": "lib/\n"})
    team.policy('[checks.t]\nrun = "sh main.sh"\n[gates]\nchecks = ["t"]\n[workflows.ci.steps]\nt = {}\n')
    team.git("switch", "-c", "topic")
    team.commit("Use a helper", {"lib/helper.sh": "true\n", "main.sh": ". ./lib/helper.sh\n"})
    assert "without your ignored files" in team.says(*run.split(), status=1)
    assert team.gates() == {"t": "failed"}
    assert team.land("topic", "--into", "main") == ([], {"topic": "check_failed"})


def test_a_pass_beside_ignored_files_does_not_count_for_a_gate_that_only_the_target_has(team):
    check = '[checks.t]\nrun = "test -e lib/helper"\n'
    team.commit("Ignore", {".gitignore": "lib/\n", "lib/helper": "1\n"})
    team.policy(check + '[gates]\nchecks = ["t"]\n')
    team.git("switch", "-c", "topic")
    team.policy(check)
    team.ok("verify")
    status = team.ok("gate", "status")
    assert (status["satisfied"], status["next_action"]) == (False, "git agentscm verify t --rev HEAD")
    assert team.land("topic", "--into", "main") == ([], {"topic": "target_red"})


def test_an_ignored_file_that_a_gate_does_not_need_costs_no_second_run(team):
    team.commit("Ignore", {".gitignore": "build/\n", "build/out": "1\n"})
    checks = '[checks.t]\nrun = "echo t >> $RUNS"\n[checks.u]\nrun = "test -e build/out"\n'
    team.policy(checks + '[gates]\nchecks = ["t"]\n')
    team.git("switch", "-c", "topic")
    team.edit("a", {5: "topic"}, "Topic")
    team.ok("verify")
    assert [each["cached"] for each in team.ok("verify")["checks"]] == [True, True]
    assert team.land("topic", "--into", "main") == (["topic"], {}) and team.runs() == ["t"]
    team.fails("check_failed", "verify", "u", "--rev", "HEAD")


def test_pre_merge_commit_sees_the_merge_that_it_may_refuse(team):
    team.branch("good", a={5: "good"})
    team.branch("bad", b={5: "bad"})
    team.hook("pre-merge-commit", "git branch --show-current; git diff --cached --name-only; ! grep -q bad b")
    result = team.ok("land", "good", "bad")
    assert result["notices"]["hook_output"]["message"].endswith("main\na")
    assert [(each["branch"], each["reason"]) for each in result["refused"]] == [("bad", "hook_refused")]
    assert team.land("bad", "--no-verify") == (["bad"], {})


@pytest.mark.parametrize(
    "command",
    [
        "patch refresh",
        "patch edit patch-c --purpose Why",
        "patch squash patch-c",
        "documents --ledger PATCHES.md",
        "publish --append",
        "land topic --into main --exit-code",
        "land topic --into main --exit-code --strategy squash",
    ],
)
def test_a_new_message_goes_through_commit_msg(series, command):
    series.ok("publish")
    series.ok("rebase")
    series.git("branch", "topic", series.git("commit-tree", "-p", "HEAD", "-m", "Topic", "v1^{tree}"))
    if command == "patch refresh":
        series.ok("patch", "create", "new")
        series.write("new", "1\n")
        series.git("add", "new")
    tip = series.rev("HEAD")
    series.hook("commit-msg", 'echo "not conventional"; exit 1')
    assert "not conventional" in series.says(*command.split(), status=1) and series.rev("HEAD") == tip
    series.hook("commit-msg", 'printf "\\nChange-Id: I0123\\n" >>"$1"')
    series.says(*command.split())
    assert series.git("log", "-1", "--format=%B").endswith("Change-Id: I0123")
    if not command.startswith("publish"):
        series.ok("undo")
        if command == "patch refresh":
            series.ok("patch", "select", "new")
        series.says(*command.split(), "--no-verify")
        assert series.rev("HEAD") != tip and "Change-Id" not in series.git("log", "-1", "--format=%B")


def test_a_clone_that_has_synced_respects_the_leases_on_the_remote(crew):
    crew.ann.ok("lease", "acquire", "a", "--remote", "origin", "--as", "ann")
    crew.bob.ok("lease", "acquire", "b", "--as", "bob")
    assert "leases_shared" in crew.bob.ok("sync")["notices"]
    crew.bob.fails("lease_held", "lease", "acquire", "a", "--as", "bob")
    assert crew.ann.holders("--remote", "origin") == {"a": "ann", "b": "bob"}


def test_a_tool_acts_where_the_agent_works_or_refuses(team):
    team.ok("hook", "install", "--agent", "claude")
    team.policy('[checks.t]\nrun = "! grep -q broken a"\n')
    there = team.path / ".claude/worktrees/feat"
    team.git("worktree", "add", "-b", "feat", there)
    (there / "a").write_text(numbered({5: "broken"}))

    async def talk(client):
        async def verify(call, cwd=None):
            if cwd:
                event = {"hook_event_name": "PreToolUse", "cwd": str(cwd), "tool_use_id": call}
                message = json.dumps(
                    event | {"tool_name": "mcp__agentscm__agentscm_verify", "tool_input": {}}
                )
                assert (
                    team.process("git-agentscm", "hook", "agent", "claude", stdin=message.encode()).out
                    == "{}\n"
                )
            result = await client.call_tool("agentscm_verify", {}, meta={"claudecode/toolUseId": call})
            return result.structured_content.get("error", {}).get("code")

        assert await verify("toolu_1", there) == "check_failed"
        assert await verify("toolu_2", team.path) is None
        assert await verify("toolu_3") == "invalid_request"
        call = caller(client, {})
        assert (await call("verify", worktree=str(there)))["code"] == "check_failed"
        assert (await call("verify", worktree=str(team.path.parent)))["code"] == "invalid_request"

    session(team, talk)


def test_others_hear_of_a_landing_only_once_they_can_have_it(crew):
    ann, bob = crew.ann, crew.bob
    ann.branch("topic", a={5: "feature"})
    with ann.on("topic"):
        work = ann.ok("work", "start", "Feature")["work"]["id"]
    review = ann.submit("topic")
    assert ann.land("topic")[0] == ["topic"]
    seen = []
    for _ in range(2):
        ann.ok("sync")
        bob.ok("sync")
        seen.append(
            (
                bob.ok("review", "show", review)["review"]["status"],
                bob.ok("work", "show", work)["state"],
            )
        )
        ann.git("push", "origin", "main")
    assert seen == [("open", "active"), ("merged", "done")]


def test_a_rejected_line_does_not_land_in_a_squash_with_an_edit_beside_it(team):
    team.branch("topic", a={5: "bad"})
    review = team.submit("topic", "--as", "ann")
    team.ok("review", "show", review, "--as", "bob")
    team.ok("review", "reject", review, "--as", "bob")
    team.branch("other", a={5: "bad", 6: "beside it"})
    team.branch("unrelated", a={15: "good"})
    assert team.land("other", "unrelated") == (["unrelated"], {"other": "review_rejected"})


@pytest.mark.parametrize("how", ["commits", "merge", "side branch", "below", "above", "rebased"])
def test_content_that_a_later_commit_takes_back_does_not_land_on_an_approval(crew, how):
    ann = crew.ann
    crew.policy(APPROVALS)
    crew.origin.ok("hook", "install", "--server")
    ann.branch("topic", a={5: "draft"})
    ann.branch("topic", a={5: "reviewed"})
    ann.branch("ahead", c={5: "ahead"})
    for branch in ("topic", "ahead"):
        ann.approve(ann.submit(branch), "--as", "bob")
    ann.ok("sync")
    ann.land("ahead", "--push")

    def stray():
        ann.commit("Unreviewed", {"key": "hunter2\n"})
        ann.commit("Take it out", {"key": None})

    if how == "side branch":
        with ann.on("side"):
            stray()
    elif how == "below":
        stray()
    with ann.on("topic"):
        if how == "merge":
            ann.git("merge", "--no-commit", "main")
        elif how != "commits":
            ann.git(*{"side branch": ["merge", "side"]}.get(how, ["rebase", "main"]))
        if how in ("commits", "merge"):
            stray()
    if how not in ("above", "rebased"):
        assert ann.land("topic", "--push")[0] == []
    ann.git("merge", "--no-ff", "topic")
    if how == "above":
        stray()
    assert ("no approval covers" in ann.process("git", "push").err) == (how != "rebased")
    assert ("reviewed" in crew.origin.git("show", "main:a")) == (how == "rebased")


@pytest.mark.parametrize("where", ["ann", "bob"])
def test_a_rejection_during_a_check_stops_the_push(crew, where):
    ann, place = crew.ann, getattr(crew, where)
    steps = ["review show topic", "review reject topic", *(["sync"] if where == "bob" else [])]
    rejecting = " && ".join(f"git-agentscm {step} --as rex" for step in steps)
    crew.policy(f'[gates]\nchecks = ["t"]\n[checks.t]\nrun = "cd {place.path} && {rejecting}"')
    ann.branch("topic", a={5: "bad"})
    ann.submit("topic")
    ann.ok("sync")
    place.ok("sync")
    ann.branch("other", "topic", b={5: "more"})
    assert ann.land("other", "--push") == ([], {"other": "review_rejected"})


@pytest.mark.parametrize("what", ["line endings", "mode", "nested repository"])
def test_a_pass_on_files_that_a_clone_would_not_get_opens_no_gate(team, what):
    team.policy('[checks.t]\nrun = "sh main.sh"\n[gates]\nchecks = ["t"]\n')
    team.git("switch", "-c", "topic")
    if what == "line endings":
        files = {
            ".gitattributes": "*.txt text=auto\n",
            "w.txt": "x\r\n",
            "main.sh": "test $(wc -c <w.txt) = 3",
        }
    elif what == "mode":
        team.git("config", "core.fileMode", "false")
        team.write("x.sh", "true\n")
        (team.path / "x.sh").chmod(0o755)
        files = {"main.sh": "./x.sh"}
    else:
        team.git("init", "dep")
        Repo(team.path / "dep").commit("Helper", {"helper.sh": "true\n"})
        files = {"main.sh": ". ./dep/helper.sh"}
    team.commit("Change", files)
    assert team.process("sh", "main.sh").status == 0
    team.fails("check_failed", "verify")
    assert team.land("topic", "--into", "main") == ([], {"topic": "target_red"})


def test_an_author_resubmits_after_an_update_without_looking_again(team):
    team.branch("topic", a={5: "first"})
    review = team.submit("topic", "--as", "ann")
    team.ok("review", "show", review, "--as", "bob")
    team.ok("review", "reject", review, "--as", "bob")
    team.ok("review", "show", review, "--as", "ann")
    with team.on("topic"):
        team.edit("a", {5: "second"}, "A better subject", "--amend")
    assert team.ok("draft", "update", "topic", "--as", "ann")["draft"]["title"] == "A better subject"
    team.ok("review", "resubmit", review, "--as", "ann")


def test_a_stack_lands_from_below_and_a_branch_is_not_taken_for_an_id(crew):
    crew.ann.branch("rev_1", a={5: "lower"})
    with crew.ann.on("upper", "rev_1"):
        crew.ann.edit("b", {5: "upper"}, "Upper")
    for branch in ("rev_1", "upper"):
        crew.ann.submit(branch)
    crew.ann.ok("sync")
    crew.bob.ok("sync")
    assert crew.bob.land("upper", "rev_1") == (["rev_1", "upper"], {})
