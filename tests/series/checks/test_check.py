"""The audit, declared checks, and trusting them."""

import time

import pytest


def findings(repo):
    return [(f["code"], f["subject"]) for f in repo.fails("check_failed", "check")["details"]["findings"]]


def test_a_sound_series_passes_and_a_patch_that_plain_git_removed_is_only_a_warning(series):
    before = series.everything()
    assert (series.ok("check")["source_tree"], series.everything()) == (series.tree(), before)
    series.git("reset", "--hard", "HEAD~")
    assert [(f["code"], f["severity"]) for f in series.ok("check")["findings"]] == [
        ("patch_missing", "warning")
    ]


@pytest.mark.parametrize(
    ("scope", "outside"),
    [
        ("new/**", ["d"]),
        ("d", ["new/deep/d"]),
        ("*", ["new/deep/d"]),
        ("new/*", ["d", "new/deep/d"]),
        ("**/d", []),
    ],
)
def test_a_scope_must_cover_both_sides_of_a_rename(series, scope, outside):
    series.commit("Rename", {"d": None, "new/deep/d": series.read("d")})
    found = series.ok("patch", "edit", "rename", "--scope", scope)["check"]["findings"]
    assert [path for finding in found for path in finding["paths"]] == outside
    assert series.run("check").status == bool(outside)


def test_recovery_tags_are_verified_and_sync_makes_a_lost_one_again(series):
    tag = series.ok("rebase")["recovery_tag"]
    series.git("update-ref", tag, "v1")
    assert findings(series) == [("recovery_tag_mismatch", tag)]
    series.git("update-ref", "-d", tag)
    assert findings(series) == [("recovery_tag_missing", tag)]
    series.ok("sync")
    series.ok("check")


def test_required_text(series):
    series.ok("contract", "edit", "-r", "a=fork", "-r", "d=line 3")
    series.ok("check")
    assert not series.ok("rebase")["check"]["ok"]
    assert findings(series) == [("required_text_missing", "d")]
    series.ok("contract", "edit", "--clear")
    series.ok("check")
    series.fails("invalid_request", "contract", "edit", "-r", "../a=x")


def test_an_empty_index_needs_no_patch(series):
    series.ok("check", "-s")
    series.fails("invalid_request", "check", "-p", "patch-a")
    series.stage("a", {9: "more"})
    series.fails("active_patch_required", "check", "-s")
    assert series.ok("check", "-s", "-p", "patch-a")["patch"] == "patch-a"


def test_a_check_sees_the_series_or_its_own_patch_in_a_checkout_of_its_own(series):
    series.change("c", {3: "uncommitted"})
    spoil = 'grep -q fork {files} && rm a && git tag spoilt && test -z "$(git remote)"'
    series.ok("patch", "edit", "patch-a", "-C", f"whole={spoil}", "-g", "whole=c", "-C", "next=test -f a")
    before = series.everything()
    assert series.ok("check")["declared_checks"] == ["patch-a: whole", "patch-a: next"]
    assert series.everything() == before
    series.ok(
        "patch", "edit", "patch-a", "-C", "whole=grep fork c || ! echo absent", "--check-at", "whole=patch"
    )
    (finding,) = series.fails("check_failed", "check")["details"]["findings"]
    assert (finding["code"], finding["output"]) == ("declared_check_failed", "absent")
    series.ok("patch", "select", "patch-a")
    series.fails("check_failed", "patch", "finish")


def test_file_names_stay_names(series, tmp_path):
    names = ["-n.odd", "$(touch pwned).odd", "a b;'\".odd", "new\nline.odd"]
    series.commit("Odd", dict.fromkeys(names, "1\n"))
    series.ok("patch", "edit", "odd", "-C", f"list=printf '%s\\0' {{files}} > {tmp_path}/seen")
    series.ok("check")
    assert sorted((tmp_path / "seen").read_text().split("\0")[:-1]) == sorted(["./-n.odd", *names[1:]])


def test_a_glob_that_matches_nothing_is_stale(series):
    series.ok("patch", "edit", "patch-a", "-C", "guard=true", "-g", "guard=a", "-g", "guard=gone/**")
    assert findings(series) == [("check_glob_stale", "patch-a: guard")]


def test_a_timeout_ends_the_checks_children_too(series, tmp_path):
    command = f"slow=(sleep 2; touch {tmp_path}/late) & wait"
    series.ok("patch", "edit", "patch-a", "-C", command, "--check-timeout", "slow=1")
    assert findings(series) == [("declared_check_failed", "patch-a: slow")]
    time.sleep(1.5)
    assert not (tmp_path / "late").exists()


def test_a_fetched_command_waits_for_trust_each_time_it_changes(series, tmp_path):
    clone = series.origin.clone("clone")
    for name in ("first", "second"):
        series.ok("patch", "edit", "patch-a", "-C", f"mark=touch {tmp_path}/{name}")
        series.ok("publish")
        clone.git("pull")
        clone.ok("init" if name == "first" else "sync")
        assert f"touch {tmp_path}/{name}" in clone.says("trust")
        assert findings(clone) == [("check_untrusted", "patch-a: mark")]
        assert not (tmp_path / name).exists()
        clone.ok("trust", "-y")
        clone.ok("check")
        assert (tmp_path / name).exists()
